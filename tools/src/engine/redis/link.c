#include "engine/redis/link.h"

#ifndef AGENTDB_OMIT_REDIS

#include "base/clock.h"
#include "base/text.h"
#include "connection/host.h"
#include "engine/watch.h"
#include "net/peer.h"

#include <errno.h>
#include <fcntl.h>
#include <hiredis/hiredis.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { REDIS_MAX_ADDRESSES = 8, REDIS_ADDRESS_BYTES = 64, REDIS_TLS_PATIENCE_MS = 700 };

static const char redis_unreachable_hint[] = "Check the host and port, and that the server is running.";

static bool redis_link_fail(Call *call, const char *hint, const char *cause) {
    return call_fail(call, ERROR_CONNECTION, hint, "%s", cause);
}

/* After a socket call has failed: waits if that is all it needs. */
static bool redis_socket_wait(Call *call, int fd, short events) {
    if (errno == EAGAIN || errno == EINTR)
        return call_wait(call, fd, events);
    return redis_link_fail(call, NULL, error_system_text(&call->arena, errno));
}

static bool redis_socket_send(Call *call, int fd, Str bytes) {
    while (bytes.len) {
        ssize_t sent = send(fd, bytes.ptr, bytes.len, MSG_NOSIGNAL);
        if (sent >= 0)
            bytes = str_skip(bytes, (size_t)sent);
        else if (!redis_socket_wait(call, fd, POLLOUT))
            return false;
    }
    return true;
}

/* The number of bytes that are now in chunk, or 0 after a failure. */
static size_t redis_socket_receive(Call *call, RedisLink *link) {
    while (call_continues(call)) {
        ssize_t count = recv(link->fd, link->chunk, sizeof link->chunk, 0);
        if (count > 0)
            return (size_t)count;
        if (count == 0)
            return redis_link_fail(call, NULL, "the server closed the connection");
        if (!redis_socket_wait(call, link->fd, POLLIN))
            break;
    }
    return 0;
}

/* ---- Connecting. hiredis is given numeric addresses only, since nothing bounds its own look-up. */

typedef struct {
    char addresses[REDIS_MAX_ADDRESSES][REDIS_ADDRESS_BYTES];
    int count, failure;
    char name[];
} RedisLookup;

static void redis_look_up(void *subject) {
    RedisLookup *lookup = subject;
    struct addrinfo *found;
    lookup->failure = getaddrinfo(lookup->name, NULL, &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &found);
    if (lookup->failure)
        return;
    for (const struct addrinfo *each = found; each && lookup->count < REDIS_MAX_ADDRESSES; each = each->ai_next)
        lookup->count += getnameinfo(each->ai_addr, each->ai_addrlen, lookup->addresses[lookup->count],
                                     REDIS_ADDRESS_BYTES, NULL, 0, NI_NUMERICHOST) == 0;
    freeaddrinfo(found);
}

/* The number of addresses, or 0 after a failure. */
static int redis_resolve(Call *call, const char *name, const char *addresses[REDIS_MAX_ADDRESSES]) {
    if (name[0] == '/' || host_is_address(name)) {
        addresses[0] = name;
        return 1;
    }
    /* A static build may have no hosts file, and this name is trusted with plain text. */
    if (str_is_nocase(str_of(name), "localhost")) {
        addresses[0] = "127.0.0.1";
        addresses[1] = "::1";
        return 2;
    }
    size_t size = strlen(name) + 1;
    RedisLookup *lookup = calloc(1, sizeof *lookup + size);
    if (!lookup) {
        call_out_of_memory(call);
        return 0;
    }
    memcpy(lookup->name, name, size);
    if (!watch_run_abandonable(call, redis_look_up, free, lookup))
        return 0;
    int count = lookup->count;
    for (int i = 0; i < count; i++)
        addresses[i] = arena_string(&call->arena, str_of(lookup->addresses[i]));
    if (!count)
        call_fail(call, ERROR_CONNECTION, "Check the host name.", "could not look up the name: %s",
                  gai_strerror(lookup->failure));
    free(lookup);
    return call_ok(call) ? count : 0;
}

static bool redis_connect_address(Call *call, RedisLink *link, const char *address, int port) {
    bool is_tcp = address[0] != '/';
    if (strlen(address) >= sizeof((struct sockaddr_un){ 0 }).sun_path)
        return redis_link_fail(call, "Reach the socket by a shorter path.", "the socket's path is too long");
    redisContext *context = is_tcp ? redisConnectNonBlock(address, port) : redisConnectUnixNonBlock(address);
    if (!context)
        return call_out_of_memory(call);
    if (context->err) {
        redis_link_fail(call, redis_unreachable_hint, context->errstr);
        redisFree(context);
        return false;
    }
    if (is_tcp) {
        redisEnableKeepAlive(context);
        setsockopt(context->fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
    }
    link->fd = redisFreeKeepFd(context);
    link->is_open = true;
    fcntl(link->fd, F_SETFD, FD_CLOEXEC);

    int cause = 0;
    if (!call_wait(call, link->fd, POLLOUT))
        return false;
    getsockopt(link->fd, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){ sizeof cause });
    return !cause || redis_link_fail(call, redis_unreachable_hint, error_system_text(&call->arena, cause));
}

/* Each address gets its share of the time, so that a silent one does not hide the next. */
static bool redis_connect_host(Call *call, RedisLink *link, const Host *host) {
    const char *addresses[REDIS_MAX_ADDRESSES];
    int count = redis_resolve(call, host->name, addresses);
    int64_t deadline = call->deadline;
    Error first = { .kind = ERROR_NONE };
    for (int i = 0; i < count && !call_must_stop(call); i++) {
        if (deadline)
            call->deadline = clock_steady_ms() + call_time_left(call) / (count - i);
        bool is_connected = redis_connect_address(call, link, addresses[i], host->port);
        call->deadline = deadline;
        if (is_connected)
            return true;
        redis_link_close(link);
        if (first.kind != ERROR_CONNECTION)
            first = call->error;
        call->error = (Error){ .kind = ERROR_NONE };
    }
    if (call_continues(call))
        call_fail_with(call, first);
    return false;
}

/* ---- TLS. OpenSSL works on memory and never sees the socket, so it can neither block nor raise SIGPIPE. */

static bool redis_tls_flush(Call *call, RedisLink *link) {
    BIO *outgoing = SSL_get_wbio(link->ssl);
    char *bytes;
    long count = BIO_get_mem_data(outgoing, &bytes);
    bool is_sent = redis_socket_send(call, link->fd, (Str){ bytes, (size_t)count });
    (void)BIO_reset(outgoing);
    return is_sent;
}

/* After an operation that gave result: if it wants more of the server's bytes, gets them. */
static bool redis_tls_advance(Call *call, RedisLink *link, int result) {
    int need = SSL_get_error(link->ssl, result);
    if (need == SSL_ERROR_ZERO_RETURN)
        return redis_link_fail(call, NULL, "the server closed the connection");
    if (need != SSL_ERROR_WANT_READ)
        return peer_fail(call, NULL, "TLS failed");
    size_t count = redis_tls_flush(call, link) ? redis_socket_receive(call, link) : 0;
    return count && (BIO_write(SSL_get_rbio(link->ssl), link->chunk, (int)count) > 0 || call_out_of_memory(call));
}

static bool redis_tls_prepare(Call *call, RedisLink *link, const Target *target, const Tls *tls) {
    link->ssl = peer_new_tls(call, target, tls);
    if (!link->ssl)
        return false;
    SSL_set_bio(link->ssl, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    return (SSL_get_rbio(link->ssl) && SSL_get_wbio(link->ssl)) || peer_fail(call, NULL, "could not set up TLS");
}

/* Whether the host answers a PING in plain text, on a connection that carries nothing else. */
static bool redis_host_speaks_plainly(const Call *call, const Host *host) {
    Call probe = { .cancel = call->cancel, .deadline = clock_steady_ms() + REDIS_TLS_PATIENCE_MS };
    if (call->deadline && call->deadline < probe.deadline)
        probe.deadline = call->deadline;
    RedisLink link = { 0 };
    bool does = redis_connect_host(&probe, &link, host) && redis_socket_send(&probe, link.fd, STR("PING\r\n")) &&
                redis_socket_receive(&probe, &link) && (link.chunk[0] == '+' || link.chunk[0] == '-');
    redis_link_close(&link);
    arena_free(&probe.arena);
    return does;
}

/* A server without TLS takes our greeting for the start of a command and waits for the rest, just as a slow one
 * would. So after a short silence we find out which it is, rather than wait for the deadline. */
static bool redis_tls_greet(Call *call, RedisLink *link, const Host *host) {
    return redis_tls_flush(call, link) &&
           (call_poll(call, link->fd, POLLIN, REDIS_TLS_PATIENCE_MS) || !redis_host_speaks_plainly(call, host) ||
            redis_link_fail(call, NULL, "the server answers in plain text, not TLS"));
}

static bool redis_tls_shake_hands(Call *call, RedisLink *link, const Target *target, const Tls *tls) {
    int result = SSL_connect(link->ssl);
    if (!SSL_want_read(link->ssl) || redis_tls_greet(call, link, host_way_to(target, target->hosts)))
        while (result != 1 && redis_tls_advance(call, link, result))
            result = SSL_connect(link->ssl);
    link->is_shaking_hands = result != 1;
    if (result == 1)
        return redis_tls_flush(call, link);
    peer_explain_handshake(call, link->ssl, target, tls);
    return false;
}

/* ---- The link */

bool redis_link_open(Call *call, RedisLink *link, const Target *target, const Tls *tls) {
    if (!redis_connect_host(call, link, host_way_to(target, target->hosts)))
        return false;
    return tls->level == TLS_OFF ||
           (redis_tls_prepare(call, link, target, tls) && redis_tls_shake_hands(call, link, target, tls));
}

bool redis_link_send(Call *call, RedisLink *link, Str bytes) {
    if (!link->ssl)
        return redis_socket_send(call, link->fd, bytes);
    while (bytes.len) {
        ERR_clear_error();
        int count = SSL_write(link->ssl, bytes.ptr, bytes.len < REDIS_LINK_CHUNK ? (int)bytes.len : REDIS_LINK_CHUNK);
        if (count > 0 ? !redis_tls_flush(call, link) : !redis_tls_advance(call, link, count))
            return false;
        bytes = str_skip(bytes, count > 0 ? (size_t)count : 0);
    }
    return true;
}

static size_t redis_tls_receive(Call *call, RedisLink *link) {
    for (;;) {
        ERR_clear_error();
        int count = SSL_read(link->ssl, link->chunk, sizeof link->chunk);
        if (count > 0)
            return (size_t)count;
        if (!redis_tls_advance(call, link, count))
            return 0;
    }
}

bool redis_link_receive(Call *call, RedisLink *link) {
    if (!link->received.len)
        link->received =
            (Str){ link->chunk, link->ssl ? redis_tls_receive(call, link) : redis_socket_receive(call, link) };
    return link->received.len > 0;
}

bool redis_link_is_quiet(const RedisLink *link) {
    return link->is_open && !link->received.len && !(link->ssl && BIO_ctrl_pending(SSL_get_rbio(link->ssl))) &&
           poll(&(struct pollfd){ link->fd, POLLIN, 0 }, 1, 0) == 0;
}

void redis_link_close(RedisLink *link) {
    if (link->ssl)
        SSL_free(link->ssl);
    if (link->is_open)
        close(link->fd);
    link->is_open = link->is_shaking_hands = false;
    link->ssl = NULL;
    link->received = STR("");
}

#endif
