#include "engine/postgres/rows.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "engine/postgres/connect.h"
#include "engine/postgres/types.h"
#include "engine/postgres/values.h"

#ifndef AGENTDB_OMIT_POSTGRES
enum {
    POSTGRES_REFCURSOR = 1790,
    POSTGRES_CHUNK_ROWS = 32,              /* few, since a chunk of huge rows is in memory at once */
    POSTGRES_HOLD_BYTES = 6 * 1024 * 1024, /* of results that wait for their types */
    POSTGRES_ASIDE_MS = 3000,              /* for a second connection to look those up */
    POSTGRES_DRAIN_MS = 3,                 /* for unwanted rows to end by themselves, which saves the connection */
};

#define POSTGRES_CAP_OPENING "SELECT * FROM ("

/* Unlike a cursor, a LIMIT keeps parallel plans, and lets a sort keep only its top rows. */
const char *postgres_capped(Arena *arena, const Statement *statement, size_t row_count) {
    Str body = statement->verdict.body;
    if (!statement->verdict.is_query || !body.len || !row_count)
        return NULL;
    return arena_printf(arena, POSTGRES_CAP_OPENING "%.*s) agentdb LIMIT %zu", STR_ARG(body), row_count);
}

void postgres_uncap_position(Error *error, const Statement *statement) {
    Str before = { statement->text.ptr, (size_t)(statement->verdict.body.ptr - statement->text.ptr) };
    if (error->position)
        error->position += utf8_count(before) - strlen(POSTGRES_CAP_OPENING);
}

static void postgres_deliver_columns(PostgresRows *rows, const PGresult *result) {
    Column *columns = ARENA_ARRAY(&rows->link->call->arena, Column, rows->column_count + 1);
    for (size_t i = 0; columns && i < rows->column_count; i++)
        columns[i] = (Column){ str_of(PQfname(result, (int)i)), rows->types[i].name };
    rows->is_full = !columns || !rows->sink->columns(rows->sink, columns, rows->column_count);
}

static void postgres_deliver_rows(PostgresRows *rows, const PGresult *result) {
    RowSink *sink = rows->sink;
    for (size_t i = 0; rows->link->keeps_formats && i < rows->column_count; i++)
        if (rows->types[i].form == POSTGRES_DATE || rows->types[i].form == POSTGRES_INTERVAL)
            rows->types[i].form = POSTGRES_TEXT;
    for (int row = 0, count = PQntuples(result); row < count && !rows->is_full; row++) {
        for (int i = 0; i < (int)rows->column_count; i++) {
            Str text = { PQgetvalue(result, row, i), (size_t)PQgetlength(result, row, i) };
            if (!text.len && PQgetisnull(result, row, i))
                rows->values[i] = (Value){ .kind = VALUE_NULL, .text = text };
            else
                postgres_read_value(&rows->values[i], &rows->scratch, &rows->types[i], text, sink->cell_bytes);
        }
        if (rows->scratch.exhausted)
            call_out_of_memory(rows->link->call);
        rows->is_full = rows->scratch.exhausted || !sink->row(sink, rows->values);
        arena_reset(&rows->scratch);
    }
}

/* ---- Types that are new to the connection. Holding the rows back spares every other read a round trip. */

static void postgres_release_held(PostgresRows *rows) {
    for (size_t i = 0; i < rows->held_count; i++) {
        if (i == 0 && call_ok(rows->link->call))
            postgres_deliver_columns(rows, rows->held[0]);
        if (call_ok(rows->link->call))
            postgres_deliver_rows(rows, rows->held[i]);
        PQclear(rows->held[i]);
    }
    rows->held_count = 0;
    rows->is_holding = false;
}

/* Asks on a second connection. Where there is none to be had, the rows go on being held. */
static void postgres_look_up_aside(PostgresRows *rows) {
    const PostgresLink *link = rows->link;
    int left = call_time_left(link->call);
    Call aside = { .cancel = link->call->cancel };
    call_set_timeout(&aside, left < 0 || left / 2 > POSTGRES_ASIDE_MS ? POSTGRES_ASIDE_MS : left / 2 + 1);
    Conn *conn = postgres_open(&aside, link->target, &link->conn->tls);
    PostgresLink second = { .call = &aside, .conn = (PostgresConn *)conn, .target = link->target };
    if (conn && postgres_types_look_up(&second, rows->types, rows->column_count) &&
        postgres_types_recall(second.conn, rows->types, rows->column_count)) {
        for (size_t i = 0; i < rows->column_count; i++)
            rows->types[i].name = arena_string(&link->call->arena, str_of(rows->types[i].name));
        postgres_release_held(rows);
    }
    for (size_t i = 0; rows->is_holding && i < rows->column_count; i++)
        rows->types[i] = (PostgresType){ .oid = rows->types[i].oid };
    postgres_close(conn);
    arena_free(&aside.arena);
}

static void postgres_hold(PostgresRows *rows, PGresult *result) {
    PGresult **slot = ARENA_PUSH(&rows->link->call->arena, rows->held, rows->held_count);
    if (!slot) {
        PQclear(result);
        return;
    }
    *slot = result;
    bool had_room = rows->held_bytes <= POSTGRES_HOLD_BYTES;
    rows->held_bytes += PQresultMemorySize(result);
    if (had_room && rows->held_bytes > POSTGRES_HOLD_BYTES)
        postgres_look_up_aside(rows);
}

/* ---- Receiving */

static void postgres_take_columns(PostgresRows *rows, const PGresult *result) {
    Arena *arena = &rows->link->call->arena;
    rows->has_columns = true;
    rows->column_count = (size_t)PQnfields(result);
    rows->types = ARENA_ARRAY(arena, PostgresType, rows->column_count + 1);
    rows->values = ARENA_ARRAY(arena, Value, rows->column_count + 1);
    if (!rows->types || !rows->values)
        return;
    for (size_t i = 0; i < rows->column_count; i++)
        rows->types[i].oid = PQftype(result, (int)i);
    rows->is_holding = !postgres_types_recall(rows->link->conn, rows->types, rows->column_count);
    if (!rows->is_holding)
        postgres_deliver_columns(rows, result);
}

static void postgres_take_completion(PostgresRows *rows, PGresult *result) {
    /* A SELECT's count is of changed rows only where it sends none: SELECT INTO and CREATE TABLE AS. */
    bool only_reads =
        PQresultStatus(result) == PGRES_TUPLES_OK && str_starts_with(str_of(PQcmdStatus(result)), "SELECT");
    rows->has_completed = true;
    if (!only_reads)
        number_to_integer(str_of(PQcmdTuples(result)), &rows->changed_rows);
}

static void postgres_take_result(PostgresRows *rows, PGresult *result) {
    Call *call = rows->link->call;
    ExecStatusType status = PQresultStatus(result);
    bool has_rows = status != PGRES_COMMAND_OK && status != PGRES_EMPTY_QUERY;
    if (!has_rows || status == PGRES_TUPLES_OK)
        postgres_take_completion(rows, result);
    /* libpq's input buffer never shrinks. */
    if (PQresultMemorySize(result) > POSTGRES_HOLD_BYTES)
        rows->link->conn->base.is_spent = true;

    bool is_wanted = has_rows && rows->sink && !rows->is_full && call_ok(call) &&
                     (!rows->sink->fetch_rows || rows->row_count < rows->sink->fetch_rows);
    rows->row_count += (size_t)PQntuples(result);
    if (is_wanted && !rows->has_columns) {
        postgres_take_columns(rows, result);
        is_wanted = call_ok(call);
    }
    if (is_wanted && rows->is_holding) {
        postgres_hold(rows, result);
        return;
    }
    if (is_wanted)
        postgres_deliver_rows(rows, result);
    PQclear(result);
}

/* What goes wrong beyond the cap is no part of the answer. */
static void postgres_leave_the_rest(PostgresRows *rows) {
    PostgresLink *link = rows->link;
    link->is_tidying = true;
    bool is_at_end = rows->has_completed || (rows->ends_at_cap && rows->row_count >= rows->sink->fetch_rows);
    for (int64_t until = clock_steady_ms() + POSTGRES_DRAIN_MS; is_at_end || postgres_answers_by(link, until);) {
        PGresult *result = postgres_next(link);
        if (!result)
            return;
        PQclear(result);
    }
    postgres_abandon(link);
}

void postgres_rows_receive(PostgresRows *rows) {
    PostgresLink *link = rows->link;
    rows->changed_rows = -1;
#ifdef LIBPQ_HAS_CHUNK_MODE
    /* A capped read goes row by row, so that it ends at the very row which fills the sink. */
    PQsetChunkedRowsMode(link->conn->pg, rows->sink && rows->sink->fetch_rows ? 1 : POSTGRES_CHUNK_ROWS);
#else
    PQsetSingleRowMode(link->conn->pg);
#endif
    for (PGresult *result; (result = postgres_next(link));) {
        postgres_take_result(rows, result);
        if (rows->stops_when_full && (rows->is_full || !call_ok(link->call))) {
            postgres_leave_the_rest(rows);
            return;
        }
    }
}

bool postgres_rows_end(PostgresRows *rows) {
    PostgresLink *link = rows->link;
    if (rows->is_holding && call_ok(link->call))
        postgres_types_look_up(link, rows->types, rows->column_count);
    postgres_release_held(rows);
    arena_free(&rows->scratch);
    return call_ok(link->call);
}

const char *postgres_rows_notice(const PostgresRows *rows) {
    Call *call = rows->link->call;
    for (size_t i = 0; rows->types && i < rows->column_count; i++)
        if (rows->types[i].oid == POSTGRES_REFCURSOR)
            return arena_printf(
                &call->arena,
                "A refcursor is only the name of a cursor, and that was closed with the transaction. For "
                "its rows, send the statement and then FETCH ALL FROM \"that name\" as one file, with %s.",
                call->speaks_flags ? "agentdb run" : "script: true");
    return NULL;
}
#endif
