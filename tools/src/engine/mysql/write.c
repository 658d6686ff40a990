#include "engine/mysql/write.h"

#ifndef AGENTDB_OMIT_MYSQL

#include "engine/mysql/checks.h"
#include "engine/mysql/query.h"
#include "engine/steps.h"
#include "engine/writes.h"

#include <inttypes.h>

#define MYDB_COUNTED_VERBS "insert update delete replace"
#define MYDB_NOT_ROLLED_BACK                                                              \
    "Changes to a table without transactions (as with MyISAM) could not be rolled back. " \
    "Read the data before you repeat this."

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
        if (!execution->is_own && !execution->step && mydb_query_new_id(query) &&
            !statement_verb_in(query->statement, "update"))
            execution->new_id = arena_printf(&query->call->arena, "%" PRIu64, mydb_query_new_id(query));
    }
    return true;
}

/* ---- The steps */

static bool mydb_attach(Transaction *transaction) {
    MydbSession *session = transaction_new_link(transaction, sizeof *session);
    if (!session)
        return false;
    *session = (MydbSession){ .call = transaction->call,
                              .conn = (MydbConn *)transaction->conn,
                              .run = transaction->run,
                              .autocommits = transaction->is_file };
    return mydb_session_begin(session, transaction->is_read_only);
}

static void mydb_detach(Transaction *transaction) {
    const Statement *statement = transaction->run->statement;
    /* Such a statement can hide a USE or a SET ROLE, or drop the current database, and a reset mends none of that. */
    transaction->conn->is_spent |= transaction->is_file || (statement && statement->verdict.class > CLASS_WRITE);
    mydb_session_end(transaction->link);
}

/* DDL commits by itself, and so may a procedure. */
static Enclosure mydb_enclosure(const Statement *statement) {
    bool stays_inside = statement_verb_in(statement, MYDB_COUNTED_VERBS) || statement->verdict.is_query ||
                        statement->verdict.class == CLASS_READ;
    return stays_inside ? ENCLOSURE_INSIDE : ENCLOSURE_BREAKS;
}

/* With autocommit off, the first statement begins one, and so does the first after DDL. */
static bool mydb_begin(Transaction *transaction) {
    MydbSession *session = transaction->link;
    return !session->autocommits || mydb_session_command(session, "SET autocommit = 0");
}

static bool mydb_got_no_answer(Transaction *transaction) {
    const Error *error = &transaction->call->error;
    return error->kind == ERROR_CONNECTION || (error->kind == ERROR_TIMEOUT && !error->code);
}

/* A file's statements go as text, as the engine's client sends them, which halves the round trips. Only rows need the
 * binary protocol. */
static bool mydb_needs_preparing(const Execution *execution) {
    const Statement *statement = execution->statement;
    return !execution->step ||
           (execution->step->role == ROLE_STATEMENT &&
            (statement->verdict.is_query || statement->verdict.class == CLASS_READ ||
             statement_verb_in(statement, "call") || str_contains_nocase(statement->text, STR("returning"))));
}

static bool mydb_run(Transaction *transaction, Execution *execution) {
    MydbSession *session = transaction->link;
    Call *call = session->call;
    MydbResults results = { .query = { .call = call, .conn = session->conn, .statement = execution->statement },
                            .execution = execution };
    MydbQuery *query = &results.query;
    if (mydb_session_suit(session, execution->statement) &&
        (!mydb_needs_preparing(execution) || mydb_query_prepare_capped(query, execution_row_cap(execution))) &&
        call_continues(call)) {
        execution->was_sent = true;
        if (transaction->is_read_only && execution->statement->verdict.is_query && !mydb_query_has_columns(query))
            call_fail(call, ERROR_POLICY, NULL, "cannot run this as a read: it gives no rows, so it may write");
        for (bool more = call_ok(call) && mydb_query_execute(query); more && mydb_take_result(&results);)
            more = mydb_query_next_result(query);
    }
    mydb_query_close(query);
    execution->has_rows = results.columns != NULL;
    if (call_ok(call) && results.columns && !results.sink_has_begun)
        execution->sink->columns(execution->sink, results.columns, results.column_count);
    return call_ok(call);
}

/* Whatever a file of reads begins or sets, the session stays read-only. */
static bool mydb_run_read_only(Transaction *transaction, Execution *execution) {
    MydbSession *session = transaction->link;
    ScriptRole role = execution_role(execution);
    if (role == ROLE_BEGIN)
        return (execution->was_sent = mydb_session_command(session, mydb_begin_read(session->conn)));
    if (role == ROLE_STATEMENT && mydb_check_reading(session->call, execution->statement) == MYDB_NO_READ)
        return false;
    return mydb_run(transaction, execution) && (role != ROLE_SETTING || !mydb_has_read_only_session(session->conn) ||
                                                mydb_session_command(session, MYDB_SET_READ_ONLY));
}

/* Each answer says whether a transaction is under way, but an error does not. DDL that fails may or may not have
 * committed what came before it, so there the server is asked. */
static void mydb_follow_transaction(Transaction *transaction, Execution *execution) {
    Call *call = transaction->call;
    MYSQL *mysql = ((MydbConn *)transaction->conn)->mysql;
    const ScriptStep *step = execution->step;
    if (str_is(str_of(call->error.code), "1213")) { /* a deadlock, after which the server has rolled back */
        transaction->fatal = call->error;
        return;
    }
    bool breaks = mydb_enclosure(execution->statement) == ENCLOSURE_BREAKS;
    if (execution->is_own ||
        (!call_ok(call) && (!breaks || mydb_got_no_answer(transaction) || mysql_query(mysql, "DO 0"))))
        return;
    bool is_under_way = mysql->server_status & SERVER_STATUS_IN_TRANS;
    transaction->is_open = is_under_way || !(mysql->server_status & SERVER_STATUS_AUTOCOMMIT);
    if (step && step->role == ROLE_ROLLBACK)
        execution->commits = mysql_warning_count(mysql) > 0;
    else
        execution->commits = (!is_under_way && (breaks || step)) ||
                             (call_ok(call) && step && (step->commits_implicitly || step->role == ROLE_BEGIN));
}

/* Where no table with transactions has been touched, only the failure's own warnings tell of it, not the ROLLBACK's. */
static void mydb_find_remains(Transaction *transaction, Execution *execution) {
    MYSQL *mysql = ((MydbConn *)transaction->conn)->mysql;
    if (execution->is_own || transaction->is_read_only || !transaction->call->error.code ||
        mydb_got_no_answer(transaction) || mysql_query(mysql, "SHOW WARNINGS"))
        return;
    MYSQL_RES *result = mysql_store_result(mysql);
    for (MYSQL_ROW row; result && mysql_num_fields(result) > 1 && (row = mysql_fetch_row(result));)
        execution->stays_in_part |= str_is(str_of(row[1]), "1196");
    mysql_free_result(result);
    if (execution->stays_in_part)
        write_add_hint(transaction->call, MYDB_NOT_ROLLED_BACK);
}

static bool mydb_execute(Transaction *transaction, Execution *execution) {
    (transaction->is_read_only ? mydb_run_read_only : mydb_run)(transaction, execution);
    if (execution->was_sent) {
        mydb_find_remains(transaction, execution);
        mydb_follow_transaction(transaction, execution);
    }
    return mydb_session_pass_warnings_on(transaction->link, execution->is_own ? NULL : transaction->run->sink);
}

static bool mydb_find_modes(Transaction *transaction, unsigned *modes) {
    return mydb_session_find_modes(transaction->link, modes);
}

static bool mydb_commit(Transaction *transaction) {
    return mydb_session_command(transaction->link, "COMMIT");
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
    if (!str_contains(str_of(call->error.hint), MYDB_NOT_ROLLED_BACK))
        write_add_hint(call, MYDB_NOT_ROLLED_BACK);
    return false;
}

const TransactionSteps *mydb_steps(void) {
    static const TransactionSteps steps = {
        .counted_verbs = MYDB_COUNTED_VERBS,
        .attach = mydb_attach,
        .detach = mydb_detach,
        .enclosure = mydb_enclosure,
        .begin = mydb_begin,
        .execute = mydb_execute,
        .find_modes = mydb_find_modes,
        .commit = mydb_commit,
        .roll_back = mydb_roll_back,
        .got_no_answer = mydb_got_no_answer,
    };
    return &steps;
}

#endif
