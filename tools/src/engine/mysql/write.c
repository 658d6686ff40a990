#include "engine/mysql/write.h"

#ifndef AGENTDB_OMIT_MYSQL

#include "engine/mysql/checks.h"
#include "engine/mysql/query.h"
#include "engine/writes.h"

#include <inttypes.h>

typedef struct {
    MydbSession session;
    const Statement *parts; /* the statement itself, unless it is a script */
    size_t part_count;
    uint64_t new_id;
    bool has_run;
    bool may_have_committed; /* DDL commits by itself, and so may a procedure */

    const Column *columns; /* of the first result that has some, and is to be shown */
    size_t column_count;
    bool sink_has_begun, sink_is_full;
} MydbWrite;

static bool mydb_verb_is(const Statement *statement, const char *verb) {
    return str_is(str_of(statement->verdict.verb), verb);
}

static bool mydb_counts_rows(const Statement *statement) {
    return mydb_verb_is(statement, "insert") || mydb_verb_is(statement, "update") ||
           mydb_verb_is(statement, "delete") || mydb_verb_is(statement, "replace");
}

static bool mydb_stays_in_transaction(const Statement *statement) {
    return mydb_counts_rows(statement) || statement->verdict.is_query || statement->verdict.class == CLASS_READ;
}

static bool mydb_can_be_limited(MydbWrite *write) {
    for (size_t i = 0; i < write->part_count; i++) {
        const Statement *part = &write->parts[i];
        if (part->verdict.class == CLASS_READ)
            continue;
        if (!mydb_counts_rows(part))
            return write_cannot_be_limited(
                write->session.call, "only INSERT, UPDATE, DELETE and REPLACE count their rows and can be undone");
        if (!mydb_check_can_roll_back(&write->session, part))
            return false;
    }
    return true;
}

static void mydb_count(MydbWrite *write, int64_t rows) {
    int64_t *total = &write->session.run->affected_rows;
    *total = (*total < 0 ? 0 : *total) + rows;
}

/* Where a statement can give several results, each with columns of its own, its rows go as documents. */
static void mydb_show_row(MydbWrite *write, const MydbRow *row, bool as_document) {
    RowSink *sink = write->session.run->sink;
    if (write->sink_is_full)
        return;
    if (as_document)
        write->sink_is_full = !sink->document(sink, row->columns, row->values, row->count);
    else
        write->sink_is_full =
            !(write->sink_has_begun || sink->columns(sink, row->columns, row->count)) || !sink->row(sink, row->values);
    write->sink_has_begun = true;
}

static bool mydb_take_rows(MydbWrite *write, MydbQuery *query, bool is_shown) {
    if (!mydb_query_open_rows(query, write->session.run->sink->cell_bytes))
        return false;
    if (is_shown && !write->columns) {
        write->columns = query->row.columns;
        write->column_count = query->row.count;
    }
    bool has_more_results = mysql_more_results(query->conn->mysql);
    int64_t count = 0;
    for (; mydb_query_next_row(query) && call_continues(query->call); count++)
        if (is_shown)
            mydb_show_row(write, &query->row, has_more_results || mydb_verb_is(query->statement, "call"));
    if (mydb_counts_rows(query->statement)) /* RETURNING */
        mydb_count(write, count);
    return call_ok(query->call);
}

static bool mydb_take_result(MydbWrite *write, MydbQuery *query, bool is_shown) {
    if (mydb_query_has_columns(query))
        return mydb_take_rows(write, query, is_shown);
    if (mydb_counts_rows(query->statement) || mydb_verb_is(query->statement, "load")) {
        mydb_count(write, mydb_query_affected_rows(query));
        if (mydb_query_new_id(query) && !mydb_verb_is(query->statement, "update"))
            write->new_id = mydb_query_new_id(query);
    }
    return true;
}

static bool mydb_write_part(MydbWrite *write, const Statement *part, bool is_shown) {
    Call *call = write->session.call;
    MydbQuery query = { .call = call, .conn = write->session.conn, .statement = part };
    if (mydb_query_prepare(&query) && call_continues(call)) {
        write->has_run = true;
        write->may_have_committed |= !mydb_stays_in_transaction(part);
        for (bool more = mydb_query_execute(&query); more && mydb_take_result(write, &query, is_shown);)
            more = mydb_query_next_result(&query);
    }
    mydb_query_close(&query);
    return call_ok(call);
}

static bool mydb_got_no_answer(const MydbWrite *write) {
    const Error *error = &write->session.call->error;
    return error->kind == ERROR_CONNECTION || (error->kind == ERROR_TIMEOUT && !error->code);
}

static void mydb_add_hint(Call *call, const char *sentence) {
    const char *rest = call->error.hint;
    call->error.hint = rest ? arena_printf(&call->arena, "%s %s", sentence, rest) : sentence;
}

/* After a failure before the commit: rolls back, and says what is left. Returns whether that is nothing. */
static bool mydb_undo(MydbWrite *write) {
    Call *call = write->session.call;
    MYSQL *mysql = write->session.conn->mysql;
    if (!write->has_run)
        return true;
    if (mydb_got_no_answer(write) && write->may_have_committed)
        return write_outcome_is_unknown(call, call->error.message);
    if (mydb_got_no_answer(write) || mysql_query(mysql, "ROLLBACK")) {
        write->session.conn->base.is_spent = true;
        mydb_add_hint(call, "No commit was sent, so the server rolls the write back, unless its table has no "
                            "transactions (as with MyISAM).");
    } else if (mysql_warning_count(mysql)) {
        if (call->error.kind == ERROR_POLICY)
            call->error.hint = NULL; /* it says that nothing was changed */
        mydb_add_hint(call, "Changes to a table without transactions (as with MyISAM) could not be rolled back. "
                            "Read the data before you repeat this.");
        return false;
    }
    return !write->may_have_committed;
}

static bool mydb_commit(MydbWrite *write) {
    Call *call = write->session.call;
    if (mydb_session_command(&write->session, "COMMIT"))
        return true;
    return mydb_got_no_answer(write) && write_outcome_is_unknown(call, call->error.message);
}

static bool mydb_write_parts(MydbWrite *write) {
    Call *call = write->session.call;
    Run *run = write->session.run;
    for (size_t i = 0; i < write->part_count; i++)
        if (!mydb_write_part(write, &write->parts[i], i + 1 == write->part_count))
            return write_script_failed(call, run, i, mydb_undo(write));
    if (write_is_within_limit(call, run) && call_continues(call))
        return mydb_commit(write);
    mydb_undo(write);
    return false;
}

static void mydb_report(MydbWrite *write) {
    Run *run = write->session.run;
    if (!write->columns)
        write_report(
            run, str_of(write->new_id ? arena_printf(&write->session.call->arena, "%" PRIu64, write->new_id) : NULL));
    else if (!write->sink_has_begun)
        run->sink->columns(run->sink, write->columns, write->column_count);
}

bool mydb_write(Call *call, Conn *conn, Run *run) {
    const Statement *statement = run->statement;
    MydbWrite write = {
        .session = { .call = call, .conn = (MydbConn *)conn, .run = run },
        .parts = statement->part_count ? statement->parts : statement,
        .part_count = statement->part_count ? statement->part_count : 1,
    };
    bool is_done = mydb_session_begin(&write.session, false) &&
                   (run->max_affected_rows < 0 || mydb_can_be_limited(&write)) && mydb_write_parts(&write);
    /* Such a statement can hide a USE or a SET ROLE, or drop the current database, and a reset mends none of that. */
    conn->is_spent |= statement->verdict.class > CLASS_WRITE;
    mydb_session_end(&write.session);
    if (is_done)
        mydb_report(&write);
    return call_ok(call);
}

#endif
