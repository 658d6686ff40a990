/* The PostgreSQL driver: its table, and its read path. Nothing may rely on an earlier transaction or stay for a
 * later one, since behind a pooler each can meet another server process. */
#include "engine/postgres/blockers.h"
#include "engine/postgres/engine.h"

#include "base/text.h"
#include "engine/postgres/connect.h"
#include "engine/postgres/leaving.h"
#include "engine/postgres/params.h"
#include "engine/postgres/pins.h"
#include "engine/postgres/rows.h"
#include "engine/postgres/write.h"
#include "guard/sql/outline.h"
#include "guard/sql/tokenizer.h"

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

/* A text must stand by itself before it is wrapped. In parentheses that it leaves balanced, what starts with a
 * reserved word can only be the query that it would be alone; any other the server must parse first. One that has no
 * outline was put together by agentdb, from a text whose outline was whole. */
static bool postgres_may_need_its_wrapping(const Statement *statement) {
    Tokenizer tokenizer = { .engine = ENGINE_POSTGRES, .at = statement->verdict.body.ptr };
    Token first;
    tokenizer_next(&tokenizer, &first);
    return statement->outline && (statement->outline->unplaced || !token_in(&first, "select with"));
}

/* A syntax error may be about the wrapping, so the server is asked what it says of the text alone. */
static void postgres_reword_syntax_error(PostgresLink *link, const Statement *statement) {
    Call *call = link->call;
    Error wrapped = call->error;
    call->error = (Error){ .kind = ERROR_NONE };
    PQclear(postgres_describe_for_read(link, statement->text.ptr));
    if (call->error.kind != ERROR_DATABASE)
        call->error = wrapped;
}

static bool postgres_read(Call *call, Conn *conn, Run *run) {
    const Statement *statement = run->statement;
    PostgresLink link = { .call = call,
                          .conn = (PostgresConn *)conn,
                          .target = run->target,
                          .modes = statement->server.modes,
                          .lock_timeout_ms = run->lock_timeout_ms };
    PostgresParams params = { 0 };
    const char *capped = postgres_capped(&call->arena, statement, run->sink->fetch_rows);
    if (!postgres_bind(&link, statement, postgres_describe_for_read, &params) || !call_ok(call))
        return false;

    int opening = postgres_send_begin_read(&link);
    bool is_checked = capped && postgres_may_need_its_wrapping(statement);
    if (is_checked)
        postgres_send_parse(&link, statement->text.ptr);
    postgres_send_bound(&link, capped ? capped : statement->text.ptr, params.count, params.values);
    postgres_send_end_of_read(&link);
    postgres_send_sync(&link);

    PostgresRows rows = { .link = &link, .sink = run->sink, .stops_when_full = true, .ends_at_cap = capped };
    if (postgres_await_begin(&link, opening) && postgres_skip(&link, is_checked ? 1 : 0)) {
        link.listener = run->sink;
        postgres_listen(link.conn, &link);
        postgres_rows_receive(&rows);
        postgres_listen(link.conn, NULL);
        if (capped)
            postgres_uncap_position(&call->error, statement);
    }
    postgres_tidy(&link);
    postgres_rows_end(&rows);
    if (capped && !is_checked && !conn->is_spent && str_is(str_of(call->error.code), "42601"))
        postgres_reword_syntax_error(&link, statement);
    run->timezone = postgres_time_zone(&link);
    run->notice = postgres_rows_notice(&rows);
    return call_ok(call);
}

/* A relative gives no process number by which to tell a pooler, and lacks the catalogs that we ask behind one. */
static void postgres_recognize(PostgresConn *conn) {
    conn->base.relative = PQparameterStatus(conn->pg, "crdb_version")   ? RELATIVE_COCKROACH
                          : PQparameterStatus(conn->pg, "padb_version") ? RELATIVE_REDSHIFT
                                                                        : RELATIVE_NONE;
    conn->is_direct = conn->base.relative != RELATIVE_NONE;
    conn->own_modes = postgres_modes(conn);
}

static Conn *postgres_open_session(Call *call, const Target *target, const Tls *tls) {
    Conn *conn = postgres_open(call, target, tls);
    /* A pooler takes no options at login. There the pins carry their settings. */
    if (!conn && target_option(target, "options") &&
        str_contains(str_of(call->error.message), "unsupported startup parameter")) {
        Target plain = target_copy(&call->arena, target);
        for (size_t i = 0; i < plain.option_count; i++)
            if (str_is(str_of(plain.options[i].name), "options"))
                plain.options[i].value = "";
        call->error = (Error){ .kind = ERROR_NONE };
        conn = call_ok(call) ? postgres_open(call, &plain, tls) : NULL;
    }
    if (conn)
        postgres_recognize((PostgresConn *)conn);
    return conn;
}

/* An idle server says nothing, except goodbye. */
static bool postgres_is_alive(Conn *conn) {
    PGconn *pg = ((PostgresConn *)conn)->pg;
    return PQstatus(pg) == CONNECTION_OK && poll(&(struct pollfd){ PQsocket(pg), POLLIN, 0 }, 1, 0) == 0;
}

static ServerReading postgres_reading(const Conn *conn) {
    return (ServerReading){ .modes = ((const PostgresConn *)conn)->own_modes };
}

const Driver *postgres_driver(void) {
    static const Driver driver = {
        .open = postgres_open_session,
        .read = postgres_read,
        .steps = postgres_steps,
        .reading = postgres_reading,
        .blockers = postgres_blockers,
        .is_alive = postgres_is_alive,
        .close = postgres_close,
    };
    return &driver;
}
#endif
