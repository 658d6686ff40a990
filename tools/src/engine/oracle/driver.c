/* Oracle: the driver's table, and its reads, plans and writes. A session cannot be reset, so it serves one call. */
#include "engine/oracle/engine.h"

#ifndef AGENTDB_OMIT_ORACLE

#include "engine/oracle/address.h"
#include "engine/oracle/errors.h"
#include "engine/oracle/rows.h"
#include "engine/steps.h"

/* A read-only transaction cannot see a table for about three seconds after its definition has changed. */
enum { ORACLE_SETTLE_ATTEMPTS = 10, ORACLE_SETTLE_MS = 500 };

/* Otherwise these follow this process's zone and NLS_LANG. With them, a value from an answer works as a param. */
static const char oracle_pins[] = "ALTER SESSION SET TIME_ZONE = '+00:00' NLS_CALENDAR = 'GREGORIAN'"
                                  " NLS_NUMERIC_CHARACTERS = '.,' NLS_DATE_FORMAT = 'YYYY-MM-DD\"T\"HH24:MI:SS'"
                                  " NLS_TIMESTAMP_FORMAT = 'YYYY-MM-DD\"T\"HH24:MI:SS.FF'"
                                  " NLS_TIMESTAMP_TZ_FORMAT = 'YYYY-MM-DD\"T\"HH24:MI:SS.FFTZH:TZM'";
static const char oracle_pinned_zone[] = "UTC";

static Conn *oracle_open(Call *call, const Target *target, const Tls *tls) {
    const char *schema = target->search_path ? oracle_schema_name(call, target) : NULL;
    OracleConn *conn = call_ok(call) ? oracle_connect(call, target, tls) : NULL;
    if (!conn)
        return NULL;
    OracleLink link;
    if (oracle_link_begin(&link, call, target, conn) && oracle_execute(&link, oracle_pins) && schema)
        oracle_execute(&link, arena_printf(&call->arena, "ALTER SESSION SET CURRENT_SCHEMA = %s", schema));
    /* A logon trigger may have begun a transaction, and SET TRANSACTION must come first in one. */
    oracle_link_end(&link);
    if (call_ok(call) && call_continues(call) && conn->base.is_spent)
        target_fail(call, target, "the new session could not be rolled back", "Try again.");
    if (call_ok(call))
        return &conn->base;
    if (call->error.kind == ERROR_DATABASE) {
        Error cause = call->error;
        call->error = (Error){ .kind = ERROR_NONE };
        target_fail(call, target, cause.message, schema ? "Check schema=. Unquoted, it is read in upper case." : NULL);
        call->error.code = cause.code;
    }
    oracle_disconnect(conn);
    return NULL;
}

/* ---- Reading */

/* DDL would commit the read-only transaction and run, and PL/SQL can end it: only a query is sent. */
static void oracle_read_query(OracleLink *link, Run *run) {
    OracleQuery query;
    if (oracle_query_prepare_statement(&query, link, run->statement)) {
        if (!query.gives_rows)
            call_fail(link->call, ERROR_POLICY, NULL, "cannot run this as a read: it is not a query");
        else if (oracle_execute(link, "SET TRANSACTION READ ONLY") && oracle_query_execute(&query))
            oracle_deliver_rows(&query, run->sink, false);
    }
    oracle_query_close(&query);
}

/* EXPLAIN PLAN runs nothing, but adds rows to the plan table, which a read-only transaction refuses. They are
 * read back and rolled back. It takes no values for its placeholders. */
static void oracle_read_plan(OracleLink *link, Run *run, Str subject) {
    static const char explain[] = "EXPLAIN PLAN SET STATEMENT_ID = 'agentdb' FOR ";
    static const char display[] = "SELECT plan_table_output FROM TABLE(SYS.DBMS_XPLAN.DISPLAY(NULL, 'agentdb'))";
    OracleQuery query;
    bool is_prepared = oracle_query_prepare(
        &query, link, str_of(arena_printf(&link->call->arena, "%s%.*s", explain, STR_ARG(subject))));
    query.shift = (subject.ptr - run->statement->text.ptr) - (int64_t)strlen(explain);
    bool is_planned = is_prepared && oracle_query_execute(&query);
    oracle_query_close(&query);
    if (is_planned && oracle_query_prepare(&query, link, str_of(display)) && oracle_query_execute(&query))
        oracle_deliver_rows(&query, run->sink, false);
    oracle_query_close(&query);
}

static bool oracle_read(Call *call, Conn *conn, Run *run) {
    run->timezone = oracle_pinned_zone;
    Str subject = run->statement->verdict.body;
    bool is_plan = str_take_nocase(&subject, "EXPLAIN PLAN FOR ");
    for (int attempt = 1;; attempt++) {
        OracleLink link;
        if (oracle_link_begin(&link, call, run->target, (OracleConn *)conn) && is_plan)
            oracle_read_plan(&link, run, subject);
        else
            oracle_read_query(&link, run);
        oracle_link_end(&link);
        if (link.last_code != ORA_DEFINITION_CHANGED || attempt == ORACLE_SETTLE_ATTEMPTS || run->sink->has_begun ||
            conn->is_spent)
            return call_ok(call);
        call->error = (Error){ .kind = ERROR_NONE };
        if (!call_sleep(call, ORACLE_SETTLE_MS))
            return false;
    }
}

/* ---- Writing */

static bool oracle_attach(Transaction *transaction) {
    OracleLink *link = transaction_new_link(transaction, sizeof *link);
    transaction->run->timezone = oracle_pinned_zone;
    transaction->is_open = true;
    return link &&
           oracle_link_begin(link, transaction->call, transaction->run->target, (OracleConn *)transaction->conn);
}

static void oracle_detach(Transaction *transaction) {
    oracle_link_end(transaction->link);
}

#define ORACLE_COUNTED_VERBS "insert update delete merge"
#define ORACLE_COMMITTING_VERBS \
    "alter analyze audit comment create drop flashback grant noaudit purge rename revoke truncate"

/* DDL commits before it runs and after, and PL/SQL may. */
static Enclosure oracle_enclosure(const Statement *statement) {
    return statement->verdict.is_query || statement_verb_in(statement, ORACLE_COUNTED_VERBS) ? ENCLOSURE_INSIDE
                                                                                             : ENCLOSURE_BREAKS;
}

/* One is always open, or opens with the next statement. */
static bool oracle_begin(Transaction *transaction) {
    return call_ok(transaction->call);
}

/* Each query has a read-only transaction to itself, so a file's own add nothing. */
static bool oracle_execute_read(Transaction *transaction, Execution *execution) {
    OracleLink *link = transaction->link;
    ScriptRole role = execution_role(execution);
    execution->was_sent = true;
    if (role == ROLE_SETTING)
        return oracle_execute(link, arena_string(&link->call->arena, execution->statement->verdict.body));
    if (role != ROLE_STATEMENT)
        return true;
    execution->has_rows = true;
    oracle_read_query(link, &(Run){ .statement = execution->statement, .sink = execution->sink });
    return call_ok(link->call) && oracle_execute(link, "ROLLBACK");
}

static bool oracle_execute_step(Transaction *transaction, Execution *execution) {
    OracleLink *link = transaction->link;
    OracleQuery query;
    uint64_t count = 0;
    if (transaction->is_read_only)
        return oracle_execute_read(transaction, execution);
    if (oracle_query_prepare_statement(&query, link, execution->statement) && oracle_query_execute(&query)) {
        execution->has_rows = execution->sink && query.gives_rows;
        if (query.gives_rows)
            oracle_deliver_rows(&query, execution->sink, true);
        else if ((execution->is_own || statement_verb_in(execution->statement, ORACLE_COUNTED_VERBS)) &&
                 oracle_get(link, query.handle, OCI_HTYPE_STMT, OCI_ATTR_UB8_ROW_COUNT, &count))
            execution->affected_rows = (int64_t)count;
    }
    oracle_query_close(&query);
    execution->was_sent = query.was_sent;
    execution->commits = query.was_sent && execution_role(execution) == ROLE_STATEMENT && !execution->is_own &&
                         statement_verb_in(execution->statement, ORACLE_COMMITTING_VERBS);
    if (query.compiled_with_errors)
        transaction->run->notice = "The code was stored, but has compilation errors. Read them from USER_ERRORS.";
    return call_ok(link->call);
}

static bool oracle_commit(Transaction *transaction) {
    OracleLink *link = transaction->link;
    OracleConn *conn = link->conn;
    if (!oracle_may_send(link) || !oracle_ok(link, conn->oci.TransCommit(conn->service, conn->error, OCI_DEFAULT)))
        return false;
    conn->has_transaction = false;
    return true;
}

/* After a failure, the rollback is left to oracle_link_end, which first waits for a break that is on its way. */
static bool oracle_roll_back(Transaction *transaction) {
    if (call_ok(transaction->call))
        oracle_execute(transaction->link, "ROLLBACK");
    return true;
}

static bool oracle_got_no_answer(Transaction *transaction) {
    const OracleLink *link = transaction->link;
    return link->conn->is_lost || link->call->error.kind == ERROR_TIMEOUT || link->last_code == ORA_CANCELLED;
}

static const TransactionSteps *oracle_steps(void) {
    static const TransactionSteps steps = {
        .counted_verbs = ORACLE_COUNTED_VERBS,
        .attach = oracle_attach,
        .detach = oracle_detach,
        .enclosure = oracle_enclosure,
        .begin = oracle_begin,
        .execute = oracle_execute_step,
        .commit = oracle_commit,
        .roll_back = oracle_roll_back,
        .got_no_answer = oracle_got_no_answer,
    };
    return &steps;
}

/* None is ever idle. */
static bool oracle_is_alive(Conn *conn) {
    (void)conn;
    return false;
}

static void oracle_close(Conn *conn) {
    oracle_disconnect((OracleConn *)conn);
}

const Driver *oracle_driver(void) {
    static const Driver driver = { .open = oracle_open,
                                   .read = oracle_read,
                                   .steps = oracle_steps,
                                   .is_alive = oracle_is_alive,
                                   .close = oracle_close };
    return &driver;
}

#endif
