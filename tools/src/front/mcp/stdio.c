/* Threads take turns at reading. One that reads a tool call runs it and answers it itself, so no call waits for
 * another thread to wake; meanwhile the next one reads on. The main thread only waits for the end. */
#include "front/mcp/stdio.h"

#ifndef AGENTDB_OMIT_MAIN

#include "base/thread.h"
#include "front/mcp/server.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

enum {
    STDIO_MAX_THREADS = 256, /* with that many calls unanswered, the input waits */
    STDIO_READ_BYTES = 64 * 1024,
    STDIO_GRACE_MS = 1500, /* the official clients send a signal two seconds after they close the input */
};

typedef struct {
    int fd;
    Arena arena;
    Buffer bytes;
    size_t start, scanned; /* of the line being read, and how far it is known to have no end */
} StdioInput;

typedef struct {
    McpServer *server;
    Cancel *stop;
    int output;
    atomic_bool has_input_ended, is_output_broken;
    StdioInput input; /* the reader's alone */

    pthread_mutex_t lock; /* of all that follows */
    pthread_cond_t vacancy;
    bool has_reader, is_over;
    size_t idle_count, thread_count;
    pthread_t threads[STDIO_MAX_THREADS];
} Stdio;

/* ---- Bytes. Either stream may have been left non-blocking by whoever started us. */

static void stdio_write(void *subject, Str bytes) {
    Stdio *stdio = subject;
    while (bytes.len && !stdio->is_output_broken) {
        ssize_t written = write(stdio->output, bytes.ptr, bytes.len);
        if (written >= 0) {
            bytes = str_skip(bytes, (size_t)written);
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){ stdio->output, POLLOUT, 0 }, 1, -1);
        } else if (errno != EINTR) {
            stdio->is_output_broken = true;
            cancel_request(stdio->stop);
        }
    }
}

/* Drops the lines that have been taken, the memory of a long one, and the middle of one that is past the limit. */
static void stdio_make_room(StdioInput *input) {
    Buffer *bytes = &input->bytes;
    if (input->start) {
        bytes->len -= input->start;
        memmove(bytes->data, bytes->data + input->start, bytes->len);
        input->start = 0;
    }
    if (!bytes->len && bytes->capacity > 4 * STDIO_READ_BYTES) {
        arena_free(&input->arena);
        *bytes = (Buffer){ .arena = &input->arena };
    }
    if (bytes->len > MCP_MAX_MESSAGE_BYTES + MCP_TAIL_BYTES) {
        memmove(bytes->data + MCP_MAX_MESSAGE_BYTES, bytes->data + bytes->len - MCP_TAIL_BYTES, MCP_TAIL_BYTES);
        bytes->len = MCP_MAX_MESSAGE_BYTES + MCP_TAIL_BYTES;
    }
    input->scanned = bytes->len;
}

/* False at the end of the input, and when the server must stop. */
static bool stdio_read_more(Stdio *stdio) {
    StdioInput *input = &stdio->input;
    stdio_make_room(input);
    char *room = buffer_reserve(&input->bytes, STDIO_READ_BYTES);
    Call call = { .cancel = stdio->stop };
    ssize_t got = -1;
    while (room && call_wait(&call, input->fd, POLLIN)) {
        got = read(input->fd, room, STDIO_READ_BYTES);
        if (got >= 0 || (errno != EAGAIN && errno != EINTR))
            break;
    }
    arena_free(&call.arena);
    stdio->has_input_ended = got == 0;
    input->bytes.len += got > 0 ? (size_t)got : 0;
    return got > 0;
}

/* The line is valid until the next is read. The last one needs no line feed. */
static bool stdio_read_line(Stdio *stdio, Str *line) {
    StdioInput *input = &stdio->input;
    const Buffer *bytes = &input->bytes;
    while (!stdio->has_input_ended) {
        size_t unseen = bytes->len - input->scanned;
        const char *end = unseen ? memchr(bytes->data + input->scanned, '\n', unseen) : NULL;
        if (end) {
            *line = (Str){ bytes->data + input->start, (size_t)(end - bytes->data) - input->start };
            input->start = input->scanned = input->start + line->len + 1;
            return true;
        }
        if (!stdio_read_more(stdio)) {
            *line = buffer_text(&input->bytes);
            return stdio->has_input_ended;
        }
    }
    return false;
}

/* ---- Threads */

static void *stdio_work(void *);

/* With the lock held. Returns an errno value. */
static int stdio_add_thread(Stdio *stdio) {
    int cause = thread_start(&stdio->threads[stdio->thread_count], stdio_work, stdio);
    stdio->thread_count += !cause;
    return cause;
}

static bool stdio_become_reader(Stdio *stdio) {
    pthread_mutex_lock(&stdio->lock);
    stdio->idle_count++;
    while (stdio->has_reader && !stdio->is_over)
        pthread_cond_wait(&stdio->vacancy, &stdio->lock);
    stdio->idle_count--;
    bool reads = !stdio->is_over;
    stdio->has_reader = true;
    pthread_mutex_unlock(&stdio->lock);
    return reads;
}

/* Where no thread can be had, the first to finish its call reads on. */
static void stdio_resign(Stdio *stdio) {
    pthread_mutex_lock(&stdio->lock);
    stdio->has_reader = false;
    if (!stdio->idle_count && !stdio->is_over && stdio->thread_count < STDIO_MAX_THREADS)
        stdio_add_thread(stdio);
    pthread_mutex_unlock(&stdio->lock);
    pthread_cond_signal(&stdio->vacancy);
}

static void *stdio_work(void *subject) {
    Stdio *stdio = subject;
    while (stdio_become_reader(stdio)) {
        McpMessage *message = NULL;
        for (Str line; !message && stdio_read_line(stdio, &line);)
            message = mcp_receive(stdio->server, line);
        if (!message)
            break;
        stdio_resign(stdio);
        mcp_run(message);
    }
    cancel_request(stdio->stop);
    return NULL;
}

static void stdio_wait_for_end(Stdio *stdio) {
    while (poll(&(struct pollfd){ stdio->stop->pipe[0], POLLIN, 0 }, 1, -1) < 0 && errno == EINTR) {
    }
    pthread_mutex_lock(&stdio->lock);
    stdio->is_over = true;
    pthread_cond_broadcast(&stdio->vacancy);
    pthread_mutex_unlock(&stdio->lock);
    mcp_stop(stdio->server, stdio->has_input_ended ? STDIO_GRACE_MS : 0);
    for (size_t i = 0; i < stdio->thread_count; i++)
        pthread_join(stdio->threads[i], NULL);
}

/* Moves the protocol to descriptors that no client library and no child process knows of. */
static bool stdio_claim_streams(Stdio *stdio) {
    stdio->input.fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    stdio->output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int nothing = stdio->input.fd >= 0 && stdio->output >= 0 ? open("/dev/null", O_RDONLY | O_CLOEXEC) : -1;
    if (nothing >= 0) {
        dup2(nothing, STDIN_FILENO);
        close(nothing);
    }
    return stdio->input.fd >= 0 && stdio->output >= 0 && dup2(STDERR_FILENO, STDOUT_FILENO) >= 0;
}

bool mcp_serve_stdio(Call *call, McpOptions options) {
    Stdio stdio = { .stop = call->cancel, .lock = PTHREAD_MUTEX_INITIALIZER, .vacancy = PTHREAD_COND_INITIALIZER };
    stdio.input.bytes.arena = &stdio.input.arena;
    if (!stdio_claim_streams(&stdio))
        return call_fail(call, ERROR_INTERNAL, NULL, "could not use standard input and output: %s",
                         error_system_text(&call->arena, errno));
    options.write = stdio_write;
    options.subject = &stdio;
    if (!(stdio.server = mcp_open(options)))
        return call_out_of_memory(call);

    pthread_mutex_lock(&stdio.lock);
    int cause = stdio_add_thread(&stdio);
    pthread_mutex_unlock(&stdio.lock);
    if (cause)
        call_fail(call, ERROR_INTERNAL, NULL, "could not start a thread: %s", error_system_text(&call->arena, cause));
    else
        stdio_wait_for_end(&stdio);
    call->arena.exhausted |= stdio.input.arena.exhausted;
    mcp_close(stdio.server);
    arena_free(&stdio.input.arena);
    return call_ok(call);
}

#endif
