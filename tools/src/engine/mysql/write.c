#include "engine/mysql/write.h"

#ifndef AGENTDB_OMIT_MYSQL

#include "engine/mysql/checks.h"
#include "engine/mysql/query.h"
#include "engine/steps.h"
#include "engine/writes.h"

#include <inttypes.h>

#define MYDB_COUNTED_VERBS "insert update delete replace"

/* ---- One statement's results, of which a CALL can have several */

typedef struct {
    MydbQuery query;
    Execution *execution;
    const Column *columns; /* of the first result that has some */
    size_t column_count;
    bool sink_has_begun, sink_is_full;
} MydbResults;

static void mydb_count(Execution *execution, int64_t rows) {
    execution->affected_rows = (execution->affected_rows < 0 ? 0 : execution->affected_rows) + rows;
}

/* Where a statement can give several results, each with columns of its own, its rows go as documents. */
static void mydb_show_row(MydbResults *results, bool as_document) {
    RowSink *sink = results->execution->sink;
    const MydbRow *row = &results->query.row;
    if (as_document)
        results->sink_is_full = !sink->document(sink, row->columns, row->values, row->count);
    else
        results->sink_is_full = !(results->sink_has_begun || sink->columns(sink, row->columns, row->count)) ||
                                !sink->row(sink, row->values);
    results->sink_has_begun = true;
}

static bool mydb_take_rows(MydbResults *results) {
    MydbQuery *query = &results->query;
    RowSink *sink = results->execution->sink;
    if (!mydb_query_open_rows(query, sink ? sink->cell_bytes : 1))
        return false;
    if (sink && !results->columns) {
        results->columns = query->row.columns;
        results->column_count = query->row.count;
    }
    bool as_documents = mysql_more_results(query->conn->mysql) || statement_verb_in(query->statement, "call");
    int64_t count = 0;
    for (; mydb_query_next_row(query) && call_continues(query->call); count++)
        if (sink && !results->sink_is_full)
            mydb_show_row(results, as_documents);
    if (statement_verb_in(query->statement, MYDB_COUNTED_VERBS)) /* RETURNING */
        mydb_count(results->execution, count);
    return call_ok(query->call);
}

static bool mydb_take_result(MydbResults *results) {
    MydbQuery *query = &results->query;
    Execution *execution = results->execution;
    if (mydb_query_has_columns(query))
        return mydb_take_rows(results);
    if (execution->is_own || statement_verb_in(query->statement, MYDB_COUNTED_VERBS " load")) {
        mydb_count(execution, mydb_query_affected_rows(query));
        if (!execution->is_own && mydb_query_new_id(query) && !statement_verb_in(query->statement, "update"))
            execution->new_id = arena_printf(&query->call->arena, "%" PRIu64, mydb_query_new_id(query));
    }
    return true;
}

/* ---- The steps */

static bool mydb_attach(Transaction *transaction) {
    MydbSession *session = transaction_new_link(transaction, sizeof *session);
    if (!session)
        return false;
    *session =
        (MydbSession){ .call = transaction->call, .conn = (MydbConn *)transaction->conn, .run = transaction->run };
    return mydb_session_begin(session, false);
}

static void mydb_detach(Transaction *transaction) {
    const Statement *statement = transaction->run->statement;
    /* Such a statement can hide a USE or a SET ROLE, or drop the current database, and a reset mends none of that. */
    transaction->conn->is_spent |= statement && statement->verdict.class > CLASS_WRITE;
    mydb_session_end(transaction->link);
}

/* DDL commits by itself, and so may a procedure. */
static Enclosure mydb_enclosure(const Statement *statement) {
    bool stays_inside = statement_verb_in(statement, MYDB_COUNTED_VERBS) || statement->verdict.is_query ||
                        statement->verdict.class == CLASS_READ;
    return stays_inside ? ENCLOSURE_INSIDE : ENCLOSURE_BREAKS;
}

static bool mydb_can_be_limited(Transaction *transaction, const Statement *statement) {
    return mydb_check_can_roll_back(transaction->link, statement);
}

/* With autocommit off, the first statement begins one. */
static bool mydb_begin(Transaction *transaction) {
    return call_ok(transaction->call);
}

static bool mydb_execute(Transaction *transaction, Execution *execution) {
    enum { DEADLOCK = 1213 };
    MydbSession *session = transaction->link;
    Call *call = session->call;
    MydbResults results = { .query = { .call = call, .conn = session->conn, .statement = execution->statement },
                            .execution = execution };
    MydbQuery *query = &results.query;
    if (mydb_query_prepare(query) && call_continues(call)) {
        execution->was_sent = true;
        for (bool more = mydb_query_execute(query); more && mydb_take_result(&results);)
            more = mydb_query_next_result(query);
    }
    if (execution->is_a_try && query->prepared && mysql_stmt_errno(query->prepared) == DEADLOCK)
        transaction->fatal = call->error; /* the server has rolled back */
    mydb_query_close(query);
    execution->has_rows = results.columns != NULL;
    if (call_ok(call) && results.columns && !results.sink_has_begun)
        execution->sink->columns(execution->sink, results.columns, results.column_count);
    return call_ok(call);
}

static bool mydb_commit(Transaction *transaction) {
    return mydb_session_command(transaction->link, "COMMIT");
}

static bool mydb_got_no_answer(Transaction *transaction) {
    const Error *error = &transaction->call->error;
    return error->kind == ERROR_CONNECTION || (error->kind == ERROR_TIMEOUT && !error->code);
}

static bool mydb_roll_back(Transaction *transaction) {
    Call *call = transaction->call;
    MYSQL *mysql = ((MydbConn *)transaction->conn)->mysql;
    if (mydb_got_no_answer(transaction) || mysql_query(mysql, "ROLLBACK")) {
        transaction->conn->is_spent = true;
        if (transaction->has_pending)
            write_add_hint(call, "No commit was sent, so the server rolls the write back, unless its table has no "
                                 "transactions (as with MyISAM).");
        return true;
    }
    if (!mysql_warning_count(mysql))
        return true;
    if (call->error.kind == ERROR_POLICY)
        call->error.hint = NULL; /* it says that nothing was changed */
    write_add_hint(call, "Changes to a table without transactions (as with MyISAM) could not be rolled back. "
                         "Read the data before you repeat this.");
    return false;
}

const TransactionSteps *mydb_steps(void) {
    static const TransactionSteps steps = {
        .counted_verbs = MYDB_COUNTED_VERBS,
        .attach = mydb_attach,
        .detach = mydb_detach,
        .enclosure = mydb_enclosure,
        .can_be_limited = mydb_can_be_limited,
        .begin = mydb_begin,
        .execute = mydb_execute,
        .commit = mydb_commit,
        .roll_back = mydb_roll_back,
        .got_no_answer = mydb_got_no_answer,
    };
    return &steps;
}

#endif
