#include "front/http/server.h"

#ifndef AGENTDB_OMIT_MAIN

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    HTTP_MAX_CLIENTS = 128,
    HTTP_MAX_WORKERS = 48,
    HTTP_PATIENCE_MS = 30000, /* for a request to arrive, and again for its response to be taken */
    HTTP_LINGER_MS = 2000,
    HTTP_TICK_MS = 1000,
    HTTP_READ_BYTES = 64 * 1024,
    HTTP_STACK_BYTES = 8 * 1024 * 1024, /* as the main thread has: some systems give others far less */
};

typedef enum {
    HTTP_VACANT,
    HTTP_READING_HEAD,
    HTTP_READING_BODY,
    HTTP_WORKING,   /* its thread owns call and bytes */
    HTTP_LINGERING, /* refused: closing with bytes unread would reset the connection and lose the refusal */
} HttpPhase;

typedef struct HttpServer HttpServer;

typedef struct {
    Call call; /* first, since a stream finds its client by it */
    HttpServer *server;
    HttpPhase phase;
    int socket;
    int64_t deadline;
    Cancel cancel;
    Buffer bytes;
    size_t whole_size; /* of head and body */
    pthread_t thread;
    atomic_bool is_done;
    bool is_deaf; /* something could not be sent, so nothing after it may be */
} HttpClient;

struct HttpServer {
    const HttpSite *site;
    int wake[2]; /* a pipe, written to by each thread that is done */
    size_t worker_count;
    HttpClient clients[HTTP_MAX_CLIENTS];
};

/* ---- Responses */

static const struct HttpMeaning {
    HttpStatus status;
    const char *phrase, *explanation;
} http_meanings[] = {
    { HTTP_OK, "OK", "" },
    { HTTP_ACCEPTED, "Accepted", "" },
    { HTTP_UNAUTHORIZED, "Unauthorized", "" },
    { HTTP_BAD_REQUEST, "Bad Request", "The request is malformed." },
    { HTTP_FORBIDDEN, "Forbidden", "Open the whole address that \"agentdb ui\" printed. It is new at each start." },
    { HTTP_NOT_FOUND, "Not Found", "There is nothing at this address." },
    { HTTP_BAD_METHOD, "Method Not Allowed", "Only GET and POST are served." },
    { HTTP_LENGTH_REQUIRED, "Length Required", "A body needs a Content-Length." },
    { HTTP_BODY_TOO_LARGE, "Content Too Large", "The request is larger than the limit of 32 MiB." },
    { HTTP_HEAD_TOO_LARGE, "Request Header Fields Too Large", "The headers are larger than the limit of 64 KiB." },
    { HTTP_BUSY, "Service Unavailable", "Too many requests are running. Try again in a moment." },
    { HTTP_INTERNAL_ERROR, "Internal Server Error", "agentdb ran out of memory." },
};

static const struct HttpMeaning *http_meaning(HttpStatus status) {
    const struct HttpMeaning *meaning = http_meanings;
    while (meaning->status != status && meaning->status != HTTP_INTERNAL_ERROR)
        meaning++;
    return meaning;
}

static Buffer http_head(Arena *arena, const HttpSite *site, HttpStatus status, const char *type, const char *headers) {
    Buffer out = { .arena = arena };
    buffer_printf(&out, "HTTP/1.1 %d %s\r\nContent-Type: %s; charset=utf-8\r\nConnection: close\r\n%s%s%s\r\n",
                  (int)status, http_meaning(status)->phrase, type,
                  status == HTTP_UNAUTHORIZED ? "WWW-Authenticate: Bearer\r\n" : "", headers, site->headers);
    return out;
}

static Str http_format(Arena *arena, const HttpSite *site, HttpResponse response) {
    Str body = response.type ? response.body : str_of(http_meaning(response.status)->explanation);
    Buffer out = http_head(arena, site, response.status, response.type ? response.type : "text/plain",
                           arena_printf(arena, "Content-Length: %zu\r\n", body.len));
    buffer_add(&out, body);
    return arena->exhausted ? STR("") : buffer_text(&out);
}

static bool http_would_block(void) {
    return errno == EAGAIN || errno == EWOULDBLOCK || errno == EINTR;
}

void http_stream(Call *call, Str bytes) {
    HttpClient *client = (HttpClient *)call;
    Call sending = { .cancel = &client->cancel };
    call_set_timeout(&sending, HTTP_PATIENCE_MS);
    while (bytes.len && !client->is_deaf) {
        ssize_t sent = send(client->socket, bytes.ptr, bytes.len, MSG_NOSIGNAL);
        if (sent >= 0)
            bytes = str_skip(bytes, (size_t)sent);
        else
            client->is_deaf = !http_would_block() || !call_wait(&sending, client->socket, POLLOUT);
    }
    arena_free(&sending.arena);
}

void http_begin_stream(Call *call, HttpStatus status, const char *type, const char *headers) {
    HttpClient *client = (HttpClient *)call;
    Buffer head = http_head(&call->arena, client->server->site, status, type, headers);
    client->is_deaf = call->arena.exhausted;
    http_stream(call, buffer_text(&head));
}

static void http_send(HttpClient *client, HttpResponse response) {
    Arena arena = { 0 };
    http_stream(&client->call, http_format(&arena, client->server->site, response));
    arena_free(&arena);
}

/* A refusal is small enough for the empty buffer of a new socket, so this never waits. */
static void http_refuse(HttpClient *client, HttpResponse refusal) {
    Arena arena = { 0 };
    Str text = http_format(&arena, client->server->site, refusal);
    (void)send(client->socket, text.ptr, text.len, MSG_NOSIGNAL);
    arena_free(&arena);
    shutdown(client->socket, SHUT_WR);
    client->phase = HTTP_LINGERING;
    client->deadline = clock_steady_ms() + HTTP_LINGER_MS;
}

/* ---- A request's own thread */

static void *http_work(void *subject) {
    HttpClient *client = subject;
    const HttpSite *site = client->server->site;
    Str bytes = { client->bytes.data, client->bytes.len };
    HttpRequest request;
    http_parse_head(bytes, &request); /* again, since the bytes may have moved as the body arrived */
    Str body = { bytes.ptr + request.head_size, request.body_size };
    HttpResponse response = site->respond(site->subject, &client->call, &request, body);
    if (response.status != HTTP_INCOMPLETE)
        http_send(client, client->call.arena.exhausted ? (HttpResponse){ .status = HTTP_INTERNAL_ERROR } : response);
    atomic_store(&client->is_done, true);
    (void)file_write_all(client->server->wake[1], STR("."));
    return NULL;
}

static bool http_spawn(HttpClient *client) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    pthread_attr_setstacksize(&attributes, HTTP_STACK_BYTES);
    bool has_started = pthread_create(&client->thread, &attributes, http_work, client) == 0;
    pthread_attr_destroy(&attributes);
    return has_started;
}

static bool http_start_work(HttpClient *client) {
    if (client->server->worker_count == HTTP_MAX_WORKERS || !cancel_open(&client->cancel))
        return false;
    client->call.cancel = &client->cancel;
    if (!http_spawn(client)) {
        cancel_close(&client->cancel);
        return false;
    }
    client->server->worker_count++;
    client->phase = HTTP_WORKING;
    return true;
}

/* ---- The reading thread */

static void http_release(HttpClient *client) {
    if (client->phase == HTTP_VACANT)
        return;
    if (client->phase == HTTP_WORKING) {
        pthread_join(client->thread, NULL);
        cancel_close(&client->cancel);
        client->server->worker_count--;
    }
    close(client->socket);
    arena_free(&client->call.arena);
    client->phase = HTTP_VACANT;
}

static void http_advance(HttpClient *client) {
    const HttpSite *site = client->server->site;
    if (client->bytes.failed) {
        http_refuse(client, (HttpResponse){ .status = HTTP_INTERNAL_ERROR });
    } else if (client->phase == HTTP_READING_HEAD) {
        HttpRequest request;
        HttpResponse verdict = { .status = http_parse_head(buffer_text(&client->bytes), &request) };
        if (verdict.status == HTTP_OK)
            verdict = site->admit(site->subject, &request);
        if (verdict.status == HTTP_OK)
            client->phase = HTTP_READING_BODY;
        else if (verdict.status != HTTP_INCOMPLETE)
            http_refuse(client, verdict);
        client->whole_size = request.head_size + request.body_size;
    }
    if (client->phase == HTTP_READING_BODY && client->bytes.len >= client->whole_size && !http_start_work(client))
        http_refuse(client, (HttpResponse){ .status = HTTP_BUSY });
}

static void http_read(HttpClient *client) {
    char piece[HTTP_READ_BYTES];
    ssize_t got = recv(client->socket, piece, sizeof piece, 0);
    bool has_hung_up = got == 0 || (got < 0 && !http_would_block());
    if (has_hung_up && client->phase == HTTP_WORKING) {
        const HttpSite *site = client->server->site;
        cancel_request(&client->cancel);
        if (site->on_hang_up)
            site->on_hang_up(site->subject);
    } else if (has_hung_up) {
        http_release(client);
    } else if (got > 0 && (client->phase == HTTP_READING_HEAD || client->phase == HTTP_READING_BODY)) {
        buffer_add(&client->bytes, (Str){ piece, (size_t)got });
        http_advance(client);
    }
}

/* Who loses their place first when there is none left: those not admitted, and of those the nearest to its deadline. */
static bool http_yields_to(const HttpClient *a, const HttpClient *b) {
    bool a_is_admitted = a->phase == HTTP_READING_BODY, b_is_admitted = b->phase == HTTP_READING_BODY;
    return a_is_admitted != b_is_admitted ? b_is_admitted : a->deadline < b->deadline;
}

/* There is always a place to be had, since there are more of them than workers. */
static HttpClient *http_make_room(HttpServer *server) {
    HttpClient *first = NULL;
    for (HttpClient *client = server->clients; client < server->clients + HTTP_MAX_CLIENTS; client++) {
        if (client->phase == HTTP_VACANT)
            return client;
        if (client->phase != HTTP_WORKING && (!first || http_yields_to(client, first)))
            first = client;
    }
    if (first)
        http_release(first);
    return first;
}

static bool http_prepare_socket(int fd) {
    return fcntl(fd, F_SETFD, FD_CLOEXEC) == 0 && fcntl(fd, F_SETFL, O_NONBLOCK) == 0;
}

static void http_accept(HttpServer *server, int listener) {
    int fd = accept(listener, NULL, NULL);
    if (fd < 0) {
        if (errno == EMFILE || errno == ENFILE) /* the listener stays readable, so do not spin */
            poll(NULL, 0, HTTP_TICK_MS / 10);
        return;
    }
    HttpClient *client = http_prepare_socket(fd) ? http_make_room(server) : NULL;
    if (!client) {
        close(fd);
        return;
    }
    *client = (HttpClient){ .server = server,
                            .phase = HTTP_READING_HEAD,
                            .socket = fd,
                            .deadline = clock_steady_ms() + HTTP_PATIENCE_MS,
                            .bytes.arena = &client->call.arena };
}

static void http_sweep(HttpServer *server) {
    int64_t now = clock_steady_ms();
    for (HttpClient *client = server->clients; client < server->clients + HTTP_MAX_CLIENTS; client++)
        if (client->phase == HTTP_WORKING ? atomic_load(&client->is_done) : now >= client->deadline)
            http_release(client);
}

static void http_take_turn(Call *call, HttpServer *server, int listener) {
    enum { LISTENER = HTTP_MAX_CLIENTS, WAKE, STOP, WATCHED };
    struct pollfd watched[WATCHED] = {
        [LISTENER] = { listener, POLLIN, 0 },
        [WAKE] = { server->wake[0], POLLIN, 0 },
        [STOP] = { call->cancel->pipe[0], POLLIN, 0 },
    };
    for (size_t i = 0; i < HTTP_MAX_CLIENTS; i++) {
        HttpClient *client = &server->clients[i];
        bool is_gone = client->phase == HTTP_WORKING && atomic_load(&client->cancel.requested);
        watched[i] = (struct pollfd){ client->phase == HTTP_VACANT || is_gone ? -1 : client->socket, POLLIN, 0 };
    }
    if (poll(watched, WATCHED, HTTP_TICK_MS) < 0 && errno != EINTR)
        call_fail(call, ERROR_INTERNAL, NULL, "could not wait for requests: %s",
                  error_system_text(&call->arena, errno));
    for (size_t i = 0; i < HTTP_MAX_CLIENTS; i++)
        if (watched[i].revents)
            http_read(&server->clients[i]);
    for (char signs[HTTP_MAX_WORKERS]; read(server->wake[0], signs, sizeof signs) > 0;) {
    }
    http_sweep(server);
    if (watched[LISTENER].revents)
        http_accept(server, listener);
}

bool http_serve(Call *call, int listener, const HttpSite *site) {
    HttpServer *server = ARENA_NEW(&call->arena, HttpServer);
    if (!server || !file_open_pipe(server->wake, true))
        return call_fail(call, ERROR_INTERNAL, NULL, "could not start the server: %s",
                         error_system_text(&call->arena, errno));
    server->site = site;
    while (call_ok(call) && !call_must_stop(call))
        http_take_turn(call, server, listener);

    if (site->on_stop)
        site->on_stop(site->subject);
    for (size_t i = 0; i < HTTP_MAX_CLIENTS; i++)
        if (server->clients[i].phase == HTTP_WORKING)
            cancel_request(&server->clients[i].cancel);
    for (size_t i = 0; i < HTTP_MAX_CLIENTS; i++)
        http_release(&server->clients[i]);
    close(server->wake[0]);
    close(server->wake[1]);
    return call_ok(call);
}

int http_listen(Call *call, int *port) {
    struct sockaddr_in address = { .sin_family = AF_INET,
                                   .sin_port = htons((uint16_t)*port),
                                   .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (listener >= 0 && http_prepare_socket(listener) &&
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) == 0 &&
        bind(listener, (struct sockaddr *)&address, size) == 0 && listen(listener, SOMAXCONN) == 0 &&
        getsockname(listener, (struct sockaddr *)&address, &size) == 0) {
        *port = ntohs(address.sin_port);
        return listener;
    }
    call_fail(call, ERROR_CONNECTION, *port ? "Name another with --port or --http; 0 is a free one." : NULL,
              "could not listen on 127.0.0.1:%d: %s", *port, error_system_text(&call->arena, errno));
    if (listener >= 0)
        close(listener);
    return -1;
}

#endif
