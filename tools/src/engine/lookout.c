#include "engine/lookout.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/thread.h"
#include "guard/classify.h"

#include <poll.h>

enum {
    LOOKOUT_SHORTEST_PAUSE_MS = 20,
    LOOKOUT_LONGEST_PAUSE_MS = 250,
    LOOKOUT_LEAD_MS = 1000,   /* without a lock timeout, it looks only this long before the call's deadline */
    LOOKOUT_ASKING_MS = 2000, /* to connect and ask */
    LOOKOUT_MEMORY_MS = 2500, /* an older sighting is about another wait */
    LOOKOUT_QUOTED_CHARS = 300,
};

struct Lookout {
    Call *call; /* the caller's, which the thread never touches */
    const Driver *driver;
    const BlockerSource *source;
    const char *const *queries;
    const Target *target;
    const Tls *tls;
    int64_t session_id, pause_ms, first_pause_ms;
    bool has_bound;    /* the run has a lock timeout */
    bool hides_values; /* another's statement may hold what the connection's masks keep back */
    bool hides_names;  /* or name a hidden table, which only the server could tell */
    atomic_uint progress;
    bool is_running;
    pthread_t thread;
    Cancel stop;

    /* The thread's, until it has been joined. */
    Conn *conn;
    Arena memory;
    const char *blocker; /* as last seen */
    int64_t seen_at;
};

/* ---- On the thread */

static void lookout_add_statement(Buffer *out, const Lookout *lookout, Str text) {
    Buffer redacted = { .arena = out->arena };
    if (lookout->hides_values) {
        classify_add_redacted(&redacted, &(Statement){ .engine = lookout->target->engine, .text = text });
        text = buffer_text(&redacted);
    }
    Str shown = utf8_prefix(text = str_trim(text), LOOKOUT_QUOTED_CHARS);
    for (size_t i = 0; i < shown.len; i++)
        if (!char_is_space(shown.ptr[i]) || !char_is_space(shown.ptr[i - 1]))
            buffer_add_char(out, char_is_space(shown.ptr[i]) ? ' ' : shown.ptr[i]);
    buffer_add_string(out, shown.len < text.len ? "…" : "");
}

static void lookout_remember(Lookout *lookout, const Row *row) {
    Str user = row_text(row, "user"), state = row_text(row, "state"), statement = row_text(row, "statement");
    arena_reset(&lookout->memory);
    Buffer out = { .arena = &lookout->memory };
    buffer_printf(&out, "%s by session %s", row_get(row, "guess") ? "probably blocked" : "blocked",
                  row_text(row, "session").ptr);
    if (user.len)
        buffer_printf(&out, " of user \"%s\"", user.ptr);
    if (state.len)
        buffer_printf(&out, " (%s)", state.ptr);
    if (statement.len && !lookout->hides_names) {
        buffer_add_string(&out, ", whose latest statement is: ");
        lookout_add_statement(&out, lookout, statement);
    }
    lookout->blocker = lookout->memory.exhausted ? NULL : buffer_text(&out).ptr;
    lookout->seen_at = clock_steady_ms();
}

static bool lookout_ask(Lookout *lookout, Call *call, const char *sql) {
    const char *id = arena_printf(&call->arena, "[%lld]", (long long)lookout->session_id);
    Statement statement = { .engine = lookout->target->engine,
                            .text = str_of(sql),
                            .params = json_parse(&call->arena, str_of(id), NULL) };
    classify(&call->arena, &statement, NULL);
    Rows rows;
    rows_start(&rows, &call->arena, 0);
    Run run = { .target = lookout->target, .statement = &statement, .sink = &rows.sink };
    bool is_found = call_ok(call) && lookout->driver->read(call, lookout->conn, &run) && call_ok(call) && rows.count;
    if (is_found)
        lookout_remember(lookout, &rows.items[0]);
    return is_found;
}

/* Whether it is worth looking again. */
static bool lookout_look(Lookout *lookout) {
    Call call = { .cancel = &lookout->stop };
    call_set_timeout(&call, LOOKOUT_ASKING_MS);
    for (const char *const *sql = lookout->queries; *sql && call_forgive_refusal(&call); sql++) {
        if (lookout->conn && lookout->conn->is_spent) {
            lookout->driver->close(lookout->conn);
            lookout->conn = NULL;
        }
        if (!lookout->conn)
            lookout->conn = lookout->driver->open(&call, lookout->target, lookout->tls);
        if (!lookout->conn || lookout_ask(lookout, &call, *sql))
            break;
    }
    arena_free(&call.arena);
    return lookout->conn != NULL;
}

static bool lookout_pause(Lookout *lookout, int64_t ms) {
    poll(&(struct pollfd){ lookout->stop.pipe[0], POLLIN, 0 }, 1, (int)ms);
    return !atomic_load(&lookout->stop.requested);
}

static void *lookout_keep(void *subject) {
    Lookout *lookout = subject;
    bool goes_on = lookout_pause(lookout, lookout->first_pause_ms);
    while (goes_on) {
        unsigned before = atomic_load(&lookout->progress);
        goes_on = lookout_pause(lookout, lookout->pause_ms) &&
                  (before != atomic_load(&lookout->progress) || lookout_look(lookout));
    }
    if (lookout->conn)
        lookout->driver->close(lookout->conn);
    return NULL;
}

/* ---- For the caller */

Lookout *lookout_begin(Session *session, const Run *run) {
    Call *call = session->call;
    const Driver *driver = session->engine->driver();
    const Settings *settings = session->settings;
    Lookout *lookout = driver->blockers ? ARENA_NEW(&call->arena, Lookout) : NULL;
    if (!lookout)
        return NULL;
    const BlockerSource *source = driver->blockers();
    int64_t left = call_time_left(call), wait_ms = run->lock_timeout_ms ? run->lock_timeout_ms : left;
    int64_t pause_ms = (wait_ms < source->unit_ms ? source->unit_ms : wait_ms) / 4;
    *lookout = (Lookout){
        .call = call,
        .driver = driver,
        .source = source,
        .queries = source->queries(session->conn),
        .target = run->target,
        .tls = &session->tls,
        .session_id = source->session_id(session->conn),
        .pause_ms = pause_ms < LOOKOUT_SHORTEST_PAUSE_MS  ? LOOKOUT_SHORTEST_PAUSE_MS
                    : pause_ms > LOOKOUT_LONGEST_PAUSE_MS ? LOOKOUT_LONGEST_PAUSE_MS
                                                          : pause_ms,
        .first_pause_ms = run->lock_timeout_ms || left < LOOKOUT_LEAD_MS ? 0 : left - LOOKOUT_LEAD_MS,
        .has_bound = run->lock_timeout_ms != 0,
        .hides_values = settings && settings->mask,
        .hides_names = settings && settings->hide,
    };
    if (wait_ms > 0 && cancel_open(&lookout->stop)) {
        lookout->is_running = thread_start(&lookout->thread, lookout_keep, lookout) == 0;
        if (!lookout->is_running)
            cancel_close(&lookout->stop);
    }
    return lookout;
}

void lookout_note_progress(Lookout *lookout) {
    if (lookout)
        atomic_fetch_add_explicit(&lookout->progress, 1, memory_order_relaxed);
}

static const char *lookout_hint(Call *call) {
    return arena_printf(&call->arena,
                        "Try again once the lock is free, or ask the user to end the transaction that holds it. A "
                        "longer %s would keep others waiting behind this statement.",
                        call_argument_name(call, "lockTimeout"));
}

void lookout_end(Lookout *lookout) {
    if (!lookout)
        return;
    if (lookout->is_running) {
        cancel_request(&lookout->stop);
        pthread_join(lookout->thread, NULL);
        cancel_close(&lookout->stop);
    }
    Call *call = lookout->call;
    Error *error = &call->error;
    bool is_seen = lookout->blocker && clock_steady_ms() - lookout->seen_at < LOOKOUT_MEMORY_MS;
    bool has_waited = str_is(str_of(error->code), lookout->source->timeout_code);
    if (has_waited && (is_seen || lookout->has_bound))
        error->kind = ERROR_TIMEOUT;
    if (is_seen && error->kind == ERROR_TIMEOUT)
        error->message = arena_printf(&call->arena, "%s; %s", error->message, lookout->blocker);
    if ((has_waited || (is_seen && error->kind == ERROR_TIMEOUT)) && error->remains == REMAINS_NOTHING)
        error->hint = lookout_hint(call);
    arena_free(&lookout->memory);
}
