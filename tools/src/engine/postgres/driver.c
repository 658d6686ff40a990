/* The PostgreSQL driver: its table, and its read path. Nothing may rely on an earlier transaction or stay for a
 * later one, since behind a pooler each can meet another server process. */
#include "engine/postgres/engine.h"

#include "base/text.h"
#include "engine/postgres/connect.h"
#include "engine/postgres/params.h"
#include "engine/postgres/pins.h"
#include "engine/postgres/rows.h"
#include "engine/postgres/write.h"

#ifndef AGENTDB_OMIT_POSTGRES
#include <poll.h>

static PGresult *postgres_describe_for_read(PostgresLink *link, const char *sql) {
    int opening = postgres_send_begin_read(link);
    postgres_send_parse(link, sql);
    postgres_send_describe(link);
    postgres_send(link, "ROLLBACK");
    postgres_send_sync(link);
    postgres_await_begin(link, opening);
    postgres_skip(link, 1);
    PGresult *description = postgres_last_before_sync(link);
    postgres_tidy(link);
    return description;
}

#define POSTGRES_CAP_OPENING "SELECT * FROM ("

/* Unlike a cursor, a LIMIT keeps parallel plans, and lets a sort keep only its top rows. */
static const char *postgres_capped(Arena *arena, Str body, size_t row_count) {
    return arena_printf(arena, POSTGRES_CAP_OPENING "%.*s) agentdb LIMIT %zu", STR_ARG(body), row_count);
}

static bool postgres_read(Call *call, Conn *conn, Run *run) {
    const Statement *statement = run->statement;
    PostgresLink link = { .call = call, .conn = (PostgresConn *)conn, .target = run->target };
    PostgresParams params = { 0 };
    Str body = statement->verdict.is_query && run->sink->fetch_rows ? statement->verdict.body : STR("");
    const char *capped = body.len ? postgres_capped(&call->arena, body, run->sink->fetch_rows) : NULL;
    if (!postgres_bind(&link, statement, postgres_describe_for_read, &params) || !call_ok(call))
        return false;

    int opening = postgres_send_begin_read(&link);
    /* The text must stand by itself before it is wrapped, and its errors are then about it alone. */
    if (capped)
        postgres_send_parse(&link, statement->text.ptr);
    postgres_send_bound(&link, capped ? capped : statement->text.ptr, params.count, params.values);
    /* These two outlive a rollback. Before it, a failure in them still leaves a transaction to tidy up. */
    postgres_send(&link, "SELECT pg_catalog.pg_advisory_unlock_all()");
    postgres_send(&link, "DEALLOCATE ALL");
    postgres_send(&link, "ROLLBACK");
    postgres_send_sync(&link);

    PostgresRows rows = { .link = &link, .sink = run->sink, .stops_when_full = true, .ends_at_cap = capped };
    if (postgres_await_begin(&link, opening) && postgres_skip(&link, capped ? 1 : 0)) {
        postgres_rows_receive(&rows);
        if (capped && call->error.position) {
            Str before = { statement->text.ptr, (size_t)(body.ptr - statement->text.ptr) };
            call->error.position += utf8_count(before) - strlen(POSTGRES_CAP_OPENING);
        }
    }
    postgres_tidy(&link);
    postgres_rows_end(&rows);
    run->timezone = postgres_time_zone(&link);
    return call_ok(call);
}

/* An idle server says nothing, except goodbye. */
static bool postgres_is_alive(Conn *conn) {
    PGconn *pg = ((PostgresConn *)conn)->pg;
    return PQstatus(pg) == CONNECTION_OK && poll(&(struct pollfd){ PQsocket(pg), POLLIN, 0 }, 1, 0) == 0;
}

const Driver *postgres_driver(void) {
    static const Driver driver = {
        .open = postgres_open,
        .read = postgres_read,
        .steps = postgres_steps,
        .is_alive = postgres_is_alive,
        .close = postgres_close,
    };
    return &driver;
}
#endif
