#include "engine/postgres/link.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "engine/watch.h"
#include "engine/writes.h"

#ifndef AGENTDB_OMIT_POSTGRES
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

enum {
    POSTGRES_GRACE_MS = 400,   /* how long past its deadline a call may spend on stopping the server's work */
    POSTGRES_RECANCEL_MS = 60, /* between cancels that have no effect */
};

const char *postgres_first_line(Arena *arena, const char *message) {
    Str line, rest;
    str_cut(str_of(message), '\n', &line, &rest);
    return arena_string(arena, str_trim(line));
}

/* ---- Cancelling takes a connection of its own, which may hang. Before libpq 17 it is never encrypted. */

#ifdef LIBPQ_HAS_ASYNC_CANCEL
static void *postgres_cancel_new(PGconn *pg) {
    return PQcancelCreate(pg);
}

static void postgres_cancel_deliver(void *request) {
    PQcancelBlocking(request);
}

static void postgres_cancel_free(void *request) {
    PQcancelFinish(request);
}
#else
static void *postgres_cancel_new(PGconn *pg) {
    return PQgetCancel(pg);
}

static void postgres_cancel_deliver(void *request) {
    char ignored[256];
    PQcancel(request, ignored, sizeof ignored);
}

static void postgres_cancel_free(void *request) {
    PQfreeCancel(request);
}
#endif

/* A cancel can arrive late and hit another statement, so the connection is not used again. */
static void postgres_cancel(PostgresLink *link) {
    link->conn->base.is_spent = true;
    if (!link->grace_end)
        link->grace_end = clock_steady_ms() + POSTGRES_GRACE_MS;
    Call grace = { .deadline = link->grace_end };
    void *request = postgres_cancel_new(link->conn->pg);
    if (request && watch_run_abandonable(&grace, postgres_cancel_deliver, postgres_cancel_free, request))
        postgres_cancel_free(request);
    arena_free(&grace.arena);
}

void postgres_abandon(PostgresLink *link) {
    if (!link->grace_end && !link->is_lost)
        postgres_cancel(link);
    link->is_lost = true;
}

/* ---- Errors */

static void postgres_lose(PostgresLink *link, const char *code, const char *message) {
    Call *call = link->call;
    link->is_lost = link->conn->base.is_spent = true;
    if (link->is_tidying || !call_ok(call))
        return;
    if (!code && (str_contains(str_of(message), "out of memory") || str_contains(str_of(message), "allocate memory"))) {
        call_out_of_memory(call);
        return;
    }
    call_fail(call, ERROR_CONNECTION, "Check that the server is up, then try again.", "lost the connection to %s: %s",
              target_describe(&call->arena, link->target), postgres_first_line(&call->arena, message));
    call->error.code = code;
}

/* The name in: relation "t" does not exist; column "c" of relation "t" does not exist; column t.c does not exist. */
static void postgres_find_unknown_name(Arena *arena, Error *error) {
    Str name = str_of(error->message), rest;
    if (str_is(str_of(error->code), "42P01") && (str_take(&name, "relation ") || str_take(&name, "table ")))
        error->unknown = UNKNOWN_TABLE;
    else if (str_is(str_of(error->code), "42703") && str_take(&name, "column "))
        error->unknown = UNKNOWN_COLUMN;
    else
        return;
    char end = str_take(&name, "\"") ? '"' : ' ';
    str_cut(name, end, &name, &rest);
    error->unknown_name = arena_string(arena, name);
}

static const char *postgres_error_field(Arena *arena, const PGresult *result, int field) {
    const char *text = PQresultErrorField(result, field);
    return text ? arena_string(arena, str_of(text)) : NULL;
}

static Error postgres_read_error(const PostgresLink *link, const PGresult *result) {
    Arena *arena = &link->call->arena;
    Error error = {
        .kind = ERROR_DATABASE,
        .message = postgres_error_field(arena, result, PG_DIAG_MESSAGE_PRIMARY),
        .hint = postgres_error_field(arena, result, PG_DIAG_MESSAGE_HINT),
        .code = postgres_error_field(arena, result, PG_DIAG_SQLSTATE),
        .detail = postgres_error_field(arena, result, PG_DIAG_MESSAGE_DETAIL),
    };
    int64_t position;
    if (number_to_integer(str_of(PQresultErrorField(result, PG_DIAG_STATEMENT_POSITION)), &position))
        error.position = (size_t)position;
    /* Only this says which line of a COPY's data it is about. */
    if (!error.detail && str_starts_with(str_of(PQresultErrorField(result, PG_DIAG_CONTEXT)), "COPY "))
        error.detail = postgres_error_field(arena, result, PG_DIAG_CONTEXT);
    if (str_is(str_of(error.code), "57014") && str_contains(str_of(error.message), "timeout")) {
        error.kind = ERROR_TIMEOUT;
        error.hint = "The server's own statement_timeout ended it. Narrow the statement.";
    }
    postgres_find_unknown_name(arena, &error);
    return error;
}

static void postgres_note_error(PostgresLink *link, const PGresult *result) {
    Str severity = str_of(PQresultErrorField(result, PG_DIAG_SEVERITY_NONLOCALIZED));
    if (!severity.len)
        severity = str_of(PQresultErrorField(result, PG_DIAG_SEVERITY));
    Error error = postgres_read_error(link, result);
    if (!error.code || !error.message || str_is(severity, "FATAL") || str_is(severity, "PANIC"))
        postgres_lose(link, error.code, error.message ? error.message : PQresultErrorMessage(result));
    else if (link->is_tidying)
        link->conn->base.is_spent = true;
    else if (!str_is(str_of(error.code), "57014") || call_continues(link->call))
        call_fail_with(link->call, error);
}

/* ---- Notices */

static void postgres_pass_notice_on(void *subject, const PGresult *notice) {
    const PostgresLink *link = subject;
    if (!link || !link->listener || link->is_tidying)
        return;
    const char *level = PQresultErrorField(notice, PG_DIAG_SEVERITY_NONLOCALIZED);
    sink_tell(link->listener, (ServerMessage){ .level = str_of(level ? level : "notice"),
                                               .code = str_of(PQresultErrorField(notice, PG_DIAG_SQLSTATE)),
                                               .text = str_of(PQresultErrorField(notice, PG_DIAG_MESSAGE_PRIMARY)),
                                               .detail = str_of(PQresultErrorField(notice, PG_DIAG_MESSAGE_DETAIL)) });
}

void postgres_listen(PostgresConn *conn, PostgresLink *link) {
    PQsetNoticeReceiver(conn->pg, postgres_pass_notice_on, link);
}

/* ---- Sending */

void postgres_check(PostgresLink *link, bool has_worked) {
    if (!has_worked)
        postgres_lose(link, NULL, PQerrorMessage(link->conn->pg));
}

void postgres_send_bound(PostgresLink *link, const char *sql, int param_count, const char *const *params) {
    postgres_check(link,
                   link->is_lost || PQsendQueryParams(link->conn->pg, sql, param_count, NULL, params, NULL, NULL, 0));
}

void postgres_send(PostgresLink *link, const char *sql) {
    postgres_send_bound(link, sql, 0, NULL);
}

void postgres_send_parse(PostgresLink *link, const char *sql) {
    postgres_check(link, link->is_lost || PQsendPrepare(link->conn->pg, "", sql, 0, NULL));
}

void postgres_send_describe(PostgresLink *link) {
    postgres_check(link, link->is_lost || PQsendDescribePrepared(link->conn->pg, ""));
}

void postgres_send_sync(PostgresLink *link) {
    postgres_check(link, link->is_lost || PQpipelineSync(link->conn->pg));
    link->open_syncs++;
}

void postgres_cork(PostgresLink *link, bool is_corked) {
#ifdef __linux__
    (void)setsockopt(PQsocket(link->conn->pg), IPPROTO_TCP, TCP_CORK, &(int){ is_corked }, sizeof(int));
#else
    (void)link;
    (void)is_corked;
#endif
}

/* ---- Receiving */

/* Moves bytes both ways until there is a result; false if the deadline (0 for none) or the cancel comes first. */
static bool postgres_pump(PostgresLink *link, int64_t deadline, Cancel *cancel) {
    PGconn *pg = link->conn->pg;
    Call wait = { .deadline = deadline, .cancel = cancel };
    bool in_time = true;
    while (in_time && !link->is_lost && PQisBusy(pg)) {
        int unsent = PQflush(pg);
        if (unsent >= 0 && PQisBusy(pg))
            in_time = call_wait(&wait, PQsocket(pg), unsent ? POLLIN | POLLOUT : POLLIN);
        /* A server's last words may be waiting in libpq's buffer when the socket fails. */
        if (in_time && (!PQconsumeInput(pg) || unsent < 0))
            postgres_check(link, !PQisBusy(pg));
    }
    arena_free(&wait.arena);
    return in_time;
}

bool postgres_answers_by(PostgresLink *link, int64_t until) {
    return clock_steady_ms() < until && postgres_pump(link, until, NULL);
}

/* The server forgets a cancel that it has not acted on by the end of a message, as when it is still planning. */
static bool postgres_pump_cancelled(PostgresLink *link) {
    while (clock_steady_ms() < link->grace_end - POSTGRES_RECANCEL_MS) {
        if (postgres_pump(link, clock_steady_ms() + POSTGRES_RECANCEL_MS, NULL))
            return true;
        postgres_cancel(link);
    }
    return postgres_pump(link, link->grace_end, NULL);
}

static bool postgres_await(PostgresLink *link) {
    Call *call = link->call;
    if (link->is_lost || !PQisBusy(link->conn->pg))
        return !link->is_lost;
    if (!link->grace_end && !postgres_pump(link, call->deadline, call->cancel)) {
        postgres_cancel(link);
        if (!link->is_committing && !link->is_tidying)
            call_continues(call);
    }
    if (link->grace_end && !postgres_pump_cancelled(link)) {
        if (!link->is_tidying)
            call_continues(call);
        postgres_lose(link, NULL, "the server did not answer");
    }
    return !link->is_lost;
}

PGresult *postgres_next(PostgresLink *link) {
    for (PGresult *result; link->open_syncs && postgres_await(link) && (result = PQgetResult(link->conn->pg));) {
        switch (PQresultStatus(result)) {
        case PGRES_PIPELINE_SYNC:
            link->open_syncs--;
            PQclear(result);
            return NULL;
        case PGRES_PIPELINE_ABORTED: break;
        case PGRES_FATAL_ERROR:
        case PGRES_BAD_RESPONSE: postgres_note_error(link, result); break;
        case PGRES_COPY_IN:
        case PGRES_COPY_OUT:
        case PGRES_COPY_BOTH:
            write_cannot_copy(link->call);
            postgres_abandon(link);
            break;
        default: return result;
        }
        PQclear(result);
    }
    postgres_check(link, link->is_lost || PQstatus(link->conn->pg) == CONNECTION_OK);
    return NULL;
}

PGresult *postgres_next_unpiped(PostgresLink *link) {
    for (PGresult *result; postgres_await(link) && (result = PQgetResult(link->conn->pg)); PQclear(result)) {
        if (PQresultStatus(result) != PGRES_FATAL_ERROR && PQresultStatus(result) != PGRES_BAD_RESPONSE)
            return result;
        postgres_note_error(link, result);
    }
    return NULL;
}

/* The server may be writing too, and would stop reading if nobody listened. */
bool postgres_flush(PostgresLink *link) {
    PGconn *pg = link->conn->pg;
    for (int unsent; !link->is_lost && (unsent = PQflush(pg)) != 0;) {
        if (unsent > 0 && !call_wait(link->call, PQsocket(pg), POLLIN | POLLOUT))
            postgres_abandon(link);
        else
            postgres_check(link, unsent > 0 && PQconsumeInput(pg));
    }
    return !link->is_lost;
}

bool postgres_skip(PostgresLink *link, int command_count) {
    for (int i = 0; i < command_count; i++)
        for (PGresult *result; (result = postgres_next(link));)
            PQclear(result);
    return call_ok(link->call);
}

bool postgres_skip_to_sync(PostgresLink *link) {
    for (int before = link->open_syncs; before && link->open_syncs == before && !link->is_lost;)
        postgres_skip(link, 1);
    return call_ok(link->call);
}

PGresult *postgres_last_before_sync(PostgresLink *link) {
    PGresult *result = postgres_next(link);
    if (postgres_skip_to_sync(link))
        return result;
    PQclear(result);
    return NULL;
}
#endif
