#include "base/call.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

bool cancel_open(Cancel *cancel) {
    atomic_init(&cancel->requested, false);
    return file_open_pipe(cancel->pipe, true);
}

void cancel_request(Cancel *cancel) {
    int saved = errno;
    atomic_store(&cancel->requested, true);
    /* Only a full pipe fails, and that one is readable already. */
    while (write(cancel->pipe[1], "", 1) < 0 && errno == EINTR) {
    }
    errno = saved;
}

void cancel_clear(Cancel *cancel) {
    char drained[64];
    if (atomic_exchange(&cancel->requested, false))
        while (read(cancel->pipe[0], drained, sizeof drained) > 0) {
        }
}

void cancel_close(Cancel *cancel) {
    close(cancel->pipe[0]);
    close(cancel->pipe[1]);
}

bool call_fail_with(Call *call, Error error) {
    if (call->error.kind == ERROR_NONE)
        call->error = error;
    return call_ok(call);
}

bool call_fail(Call *call, ErrorKind kind, const char *hint, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vprintf(&call->arena, format, arguments);
    va_end(arguments);
    call_fail_with(call, (Error){ .kind = kind, .message = message, .hint = hint });
    return false;
}

bool call_out_of_memory(Call *call) {
    call->arena.exhausted = true;
    return call_ok(call);
}

const char *call_memory_hint(const Call *call) {
    static const char *const hints[] = {
        [EFFECT_NONE] = CALL_HINT_NO_MEMORY,
        [EFFECT_POSSIBLE] = CALL_HINT_POSSIBLE,
        [EFFECT_COMMITTED] = CALL_HINT_COMMITTED,
        [EFFECT_SAVED] = "The change was saved; only its report was lost.",
    };
    return hints[call->effect];
}

bool call_ok(Call *call) {
    if (call->arena.exhausted)
        call->error = (Error){ .kind = ERROR_INTERNAL, .message = "out of memory", .hint = call_memory_hint(call) };
    return call->error.kind == ERROR_NONE;
}

void call_set_timeout(Call *call, int64_t timeout_ms) {
    call->timeout_ms = timeout_ms;
    call->deadline = timeout_ms ? clock_steady_ms() + timeout_ms : 0;
}

int call_time_left(const Call *call) {
    if (!call->deadline)
        return -1;
    int64_t left = call->deadline - clock_steady_ms();
    return left < 0 ? 0 : left > INT_MAX ? INT_MAX : (int)left;
}

static bool call_is_cancelled(const Call *call) {
    return call->cancel && atomic_load(&call->cancel->requested);
}

bool call_must_stop(const Call *call) {
    return call_is_cancelled(call) || call_time_left(call) == 0;
}

bool call_continues(Call *call) {
    if (!call_must_stop(call))
        return true;
    if (call_is_cancelled(call))
        return call_fail(call, ERROR_TIMEOUT, NULL, "cancelled");
    const char *hint =
        arena_printf(&call->arena, "Narrow the statement, check its plan with %s, or raise %s.",
                     call->speaks_flags ? "agentdb explain" : "db_explain", call_argument_name(call, "timeout"));
    return call_fail(call, ERROR_TIMEOUT, hint, "timed out after %lld ms", (long long)call->timeout_ms);
}

bool call_poll(Call *call, int fd, short events, int ms) {
    struct pollfd watched[] = { { fd, events, 0 }, { call->cancel ? call->cancel->pipe[0] : -1, POLLIN, 0 } };
    int left = call_time_left(call);
    if (poll(watched, COUNT_OF(watched), left < 0 || (ms >= 0 && ms < left) ? ms : left) < 0 && errno != EINTR)
        return call_fail(call, ERROR_INTERNAL, NULL, "could not wait: %s", error_system_text(&call->arena, errno));
    /* A request that raced with cancel_clear can leave its byte behind. */
    char stale;
    if (watched[1].revents && !call_is_cancelled(call) && read(watched[1].fd, &stale, 1) < 0)
        return false;
    return watched[0].revents != 0;
}

bool call_wait(Call *call, int fd, short events) {
    for (ErrorKind before = call->error.kind; call->error.kind == before && call_continues(call);)
        if (call_poll(call, fd, events, -1))
            return true;
    return false;
}

bool call_sleep(Call *call, int ms) {
    for (int64_t end = clock_steady_ms() + ms; call_continues(call); ms = (int)(end - clock_steady_ms())) {
        if (ms <= 0)
            return true;
        call_poll(call, -1, 0, ms);
    }
    return false;
}

bool call_forgive_refusal(Call *call) {
    if (call->error.kind == ERROR_DATABASE)
        call->error = (Error){ .kind = ERROR_NONE };
    return call_ok(call);
}

CallAside call_begin_aside(Call *call, int64_t timeout_ms) {
    CallAside aside = { call->error, call->timeout_ms, call->deadline };
    call->error = (Error){ .kind = ERROR_NONE };
    call_set_timeout(call, call->timeout_ms && call->timeout_ms < timeout_ms ? call->timeout_ms : timeout_ms);
    return aside;
}

void call_end_aside(Call *call, CallAside aside) {
    call->error = aside.error;
    call->timeout_ms = aside.timeout_ms;
    call->deadline = aside.deadline;
}

const char *call_argument_name(Call *call, const char *argument) {
    return call->speaks_flags ? arena_printf(&call->arena, "--%s", text_in_kebab_case(&call->arena, argument))
                              : argument;
}

const char *error_kind_name(ErrorKind kind) {
    static const char *const names[] = {
        [ERROR_NONE] = "none",         [ERROR_DATABASE] = "database",     [ERROR_VALIDATION] = "validation",
        [ERROR_POLICY] = "policy",     [ERROR_CONNECTION] = "connection", [ERROR_TIMEOUT] = "timeout",
        [ERROR_INTERNAL] = "internal", [ERROR_PENDING] = "pending",
    };
    return names[kind];
}

const char *error_remains_name(Remains remains) {
    return remains == REMAINS_SOME ? "partial" : remains == REMAINS_UNKNOWN ? "unknown" : NULL;
}

const char *error_system_text(Arena *arena, int number) {
    char room[128] = "";
#ifdef __GLIBC__
    return arena_string(arena, str_of(strerror_r(number, room, sizeof room)));
#else
    (void)strerror_r(number, room, sizeof room);
    return arena_string(arena, str_of(room));
#endif
}
