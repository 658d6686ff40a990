/* The PostgreSQL driver: what surrounds a statement. Nothing may rely on an earlier transaction or stay for a
 * later one, since behind a pooler each can meet another server process. */
#include "engine/postgres/engine.h"

#include "base/text.h"
#include "engine/postgres/connect.h"
#include "engine/postgres/pins.h"
#include "engine/postgres/rows.h"
#include "engine/postgres/types.h"
#include "engine/postgres/values.h"
#include "engine/writes.h"
#include "guard/sql/tokenizer.h"

#ifndef AGENTDB_OMIT_POSTGRES
#include <poll.h>

enum { POSTGRES_MAX_PARAMS = 65535 };

typedef struct {
    int count;
    const char **values;
} PostgresParams;

/* ---- Leaving nothing behind */

static bool postgres_is_in_transaction(const PostgresLink *link) {
    return PQtransactionStatus(link->conn->pg) != PQTRANS_IDLE;
}

/* Reads what is outstanding and ends a transaction that an error left open. Until it ends, a pooler keeps us
 * on the same server process, so the reset reaches the right one. */
static void postgres_tidy(PostgresLink *link) {
    link->is_tidying = true;
    while (link->open_syncs && !link->is_lost)
        postgres_skip_to_sync(link);
    if (!link->is_lost && postgres_is_in_transaction(link)) {
        postgres_send(link, "ROLLBACK");
        postgres_send_reset(link);
        postgres_send_sync(link);
        postgres_skip_to_sync(link);
    }
    link->conn->base.is_spent |= postgres_is_in_transaction(link);
    link->is_tidying = false;
}

static bool postgres_end_run(PostgresLink *link, Run *run) {
    const char *zone = PQparameterStatus(link->conn->pg, "TimeZone");
    run->timezone = zone ? arena_string(&link->call->arena, str_of(zone)) : NULL;
    return call_ok(link->call);
}

/* ---- Parameters */

/* Only the server knows whether a JSON array is meant as an array or as JSON. Asking runs nothing. */
static bool postgres_ask_param_types(PostgresLink *link, const char *sql, PostgresType *types, size_t count) {
    int opening = postgres_send_begin_read(link);
    postgres_send_parse(link, sql);
    postgres_send_describe(link);
    postgres_send(link, "ROLLBACK");
    postgres_send_sync(link);
    postgres_await_begin(link, opening);
    postgres_skip(link, 1);
    PGresult *description = postgres_last_before_sync(link);
    for (int i = 0; i < (int)count && i < PQnparams(description); i++)
        types[i].oid = PQparamtype(description, i);
    PQclear(description);
    postgres_tidy(link);
    return call_ok(link->call) && postgres_types_look_up(link, types, count);
}

static bool postgres_bind(PostgresLink *link, const Statement *statement, PostgresParams *params) {
    Call *call = link->call;
    const Json *given = statement->params;
    if (!given || !given->count)
        return true;
    if (given->count > POSTGRES_MAX_PARAMS)
        return call_fail(call, ERROR_VALIDATION, "Pass the values as one array, as in: id = ANY($1).",
                         "cannot bind more than %d parameters", POSTGRES_MAX_PARAMS);
    if (statement->part_count)
        return call_fail(call, ERROR_VALIDATION, "Send the statements one at a time.",
                         "cannot bind parameters to several statements");
    bool has_array = false;
    for (const Json *node = given->first; node; node = json_walk(given, node)) {
        has_array |= node->type == JSON_ARRAY && node->parent == given;
        if (node->type == JSON_STRING && !json_string(node))
            return call_fail(call, ERROR_VALIDATION, "PostgreSQL's text cannot hold NUL. Pass bytes as \\x and hex.",
                             "cannot bind a parameter that holds a NUL character");
    }
    PostgresType *types = ARENA_ARRAY(&call->arena, PostgresType, given->count);
    params->values = ARENA_ARRAY(&call->arena, const char *, given->count);
    if (!types || !params->values ||
        (has_array && !postgres_ask_param_types(link, statement->text.ptr, types, given->count)))
        return call_ok(call);
    JSON_EACH (value, given) {
        params->values[params->count] = postgres_parameter(&call->arena, &types[params->count], value);
        params->count++;
    }
    return call_ok(call);
}

/* ---- Reads */

#define POSTGRES_CAP_OPENING "SELECT * FROM ("

/* From the first token to the last, without the semicolons and comments around them. */
static Str postgres_body(Str text) {
    Tokenizer tokenizer = { .engine = ENGINE_POSTGRES, .at = text.ptr };
    Str body = { text.ptr, 0 };
    Token token;
    for (tokenizer_next(&tokenizer, &token); token.kind != TOKEN_END; tokenizer_next(&tokenizer, &token)) {
        if (token.kind == TOKEN_SEMICOLON)
            continue;
        if (!body.len)
            body.ptr = token.text.ptr;
        body.len = (size_t)(token.text.ptr - body.ptr) + token.text.len;
    }
    return body;
}

/* Unlike a cursor, a LIMIT keeps parallel plans, and lets a sort keep only its top rows. */
static const char *postgres_capped(Arena *arena, Str body, size_t row_count) {
    return arena_printf(arena, POSTGRES_CAP_OPENING "%.*s) agentdb LIMIT %zu", STR_ARG(body), row_count);
}

static bool postgres_read(Call *call, Conn *conn, Run *run) {
    const Statement *statement = run->statement;
    PostgresLink link = { .call = call, .conn = (PostgresConn *)conn, .target = run->target };
    PostgresParams params = { 0 };
    Str body = statement->verdict.is_query && run->sink->fetch_rows ? postgres_body(statement->text) : STR("");
    const char *capped = body.len ? postgres_capped(&call->arena, body, run->sink->fetch_rows) : NULL;
    if (!postgres_bind(&link, statement, &params) || !call_ok(call))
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
    return postgres_end_run(&link, run);
}

/* ---- Writes */

#define POSTGRES_COUNTED_VERBS "delete insert merge update"

static bool postgres_verb_is_one_of(const Statement *statement, const char *verbs) {
    return statement->verdict.verb && words_contain(verbs, str_of(statement->verdict.verb));
}

/* Only a statement that starts with WITH can hold another write. FOR UPDATE is none. */
static bool postgres_writes_in_with(Str text) {
    Tokenizer tokenizer = { .engine = ENGINE_POSTGRES, .at = postgres_body(text).ptr };
    Token token;
    tokenizer_next(&tokenizer, &token);
    if (token.keyword != KEYWORD_WITH)
        return false;
    for (int depth = 0; token.kind != TOKEN_END;) {
        bool is_lock = token_in(&token, "for key");
        depth += (token.kind == TOKEN_OPEN) - (token.kind == TOKEN_CLOSE);
        tokenizer_next(&tokenizer, &token);
        if (depth > 0 && !is_lock && token_in(&token, POSTGRES_COUNTED_VERBS))
            return true;
    }
    return false;
}

static bool postgres_can_be_limited(Call *call, const Statement *statement) {
    if (!postgres_verb_is_one_of(statement, POSTGRES_COUNTED_VERBS))
        return write_cannot_be_limited(call, "only INSERT, UPDATE, DELETE and MERGE report the rows that they change");
    if (postgres_writes_in_with(statement->text))
        return write_cannot_be_limited(call, "the server does not count the rows that a WITH clause changes");
    return true;
}

/* Runs one statement of the open transaction, and adds its count to the run's. */
static bool postgres_write_part(PostgresRows *rows, Run *run, const Statement *part, const PostgresParams *params,
                                bool is_first) {
    PostgresLink *link = rows->link;
    if (is_first)
        postgres_send(link, "BEGIN");
    postgres_send_local_pins(link);
    postgres_send_bound(link, part->text.ptr, params->count, params->values);
    postgres_send_sync(link);
    if (postgres_skip(link, is_first ? 2 : 1)) {
        postgres_rows_receive(rows);
        if (rows->changed_rows >= 0)
            run->affected_rows = rows->changed_rows + (run->affected_rows < 0 ? 0 : run->affected_rows);
    }
    postgres_skip_to_sync(link);
    return postgres_rows_end(rows) && write_is_within_limit(link->call, run);
}

/* Follows what commits. The reset has a sync of its own, so that an error does not skip it, and leaves in the
 * same packet, so that a pooler has not yet given the server process to another client. */
static void postgres_send_ending(PostgresLink *link) {
    link->is_committing = true;
    postgres_cork(link, true);
    postgres_send_sync(link);
    postgres_send_reset(link);
    postgres_send_sync(link);
    postgres_cork(link, false);
}

/* Only the server's own answer says what became of a commit. */
static void postgres_await_ending(PostgresLink *link) {
    const Error *error = &link->call->error;
    postgres_skip_to_sync(link);
    link->is_committing = false;
    if (link->open_syncs > 1)
        write_outcome_is_unknown(link->call, error->message ? error->message : "the server did not answer");
}

/* Only the last statement's rows are shown. Returns whether there were any, or at least their columns. */
static bool postgres_write_in_transaction(PostgresLink *link, Run *run, const PostgresParams *params) {
    const Statement *statement = run->statement;
    size_t count = statement->part_count ? statement->part_count : 1;
    PostgresRows rows = { 0 };
    for (size_t i = 0; i < count && call_ok(link->call); i++) {
        rows = (PostgresRows){ .link = link, .sink = i + 1 == count ? run->sink : NULL };
        if (!postgres_write_part(&rows, run, statement->part_count ? &statement->parts[i] : statement, params, i == 0))
            write_script_failed(link->call, run, i, true);
    }
    if (call_ok(link->call) && call_continues(link->call)) {
        postgres_send(link, "COMMIT");
        postgres_send_ending(link);
        postgres_await_ending(link);
    } else if (link->call->error.kind == ERROR_CONNECTION) {
        link->call->error.hint = "The write was not committed. Check that the server is up, then try again.";
    }
    postgres_tidy(link);
    return rows.has_columns;
}

/* For what commits by itself, or cannot be in a transaction. */
static bool postgres_write_alone(PostgresLink *link, Run *run, const PostgresParams *params) {
    int opening = postgres_send_session_pins(link);
    postgres_send_bound(link, run->statement->text.ptr, params->count, params->values);
    postgres_send_ending(link);

    PostgresRows rows = { .link = link, .sink = run->sink };
    if (postgres_skip(link, opening))
        postgres_rows_receive(&rows);
    postgres_await_ending(link);
    postgres_tidy(link);
    /* It has happened, so a failure to name its columns' types must not say otherwise. */
    link->is_tidying = true;
    postgres_rows_end(&rows);
    return rows.has_columns;
}

/* The server refuses these before it starts on them, and knows best which forms they are: VACUUM, CREATE INDEX
 * CONCURRENTLY, CREATE DATABASE, ALTER SYSTEM and more. */
static bool postgres_wants_no_transaction(const PostgresLink *link, const Statement *statement) {
    return str_is(str_of(link->call->error.code), "25001") && !statement->part_count && !link->conn->base.is_spent &&
           postgres_verb_is_one_of(statement, "alter cluster create drop reindex vacuum");
}

static bool postgres_write(Call *call, Conn *conn, Run *run) {
    const Statement *statement = run->statement;
    PostgresLink link = { .call = call, .conn = (PostgresConn *)conn, .target = run->target };
    PostgresParams params = { 0 };
    for (size_t i = 0; run->max_affected_rows >= 0 && (i == 0 || i < statement->part_count); i++)
        if (!postgres_can_be_limited(call, statement->part_count ? &statement->parts[i] : statement))
            return false;
    if (!postgres_bind(&link, statement, &params))
        return false;

    bool is_alone = !statement->part_count && postgres_verb_is_one_of(statement, "call do");
    bool has_rows = !is_alone && postgres_write_in_transaction(&link, run, &params);
    if (is_alone || postgres_wants_no_transaction(&link, statement)) {
        call->error = (Error){ .kind = ERROR_NONE };
        has_rows = postgres_write_alone(&link, run, &params);
    }
    if (!call_ok(call))
        run->affected_rows = -1;
    else if (!has_rows)
        write_report(run, STR(""));
    postgres_types_forget(link.conn);
    return postgres_end_run(&link, run);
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
        .write = postgres_write,
        .is_alive = postgres_is_alive,
        .close = postgres_close,
    };
    return &driver;
}
#endif
