/* Oracle: the driver's table, and its reads, plans and writes. A session cannot be reset, so it serves one call. */
#include "engine/oracle/engine.h"

#ifndef AGENTDB_OMIT_ORACLE

#include "engine/oracle/address.h"
#include "engine/oracle/errors.h"
#include "engine/oracle/rows.h"
#include "engine/writes.h"
#include "guard/words.h"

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

typedef struct {
    OracleLink link;
    Run *run;
    bool has_rows;
    bool may_have_committed; /* DDL commits before it runs and after, and PL/SQL may */
} OracleWrite;

static bool oracle_counts_rows(const Statement *statement) {
    return words_contain("insert update delete merge", str_of(statement->verdict.verb));
}

/* After a failure: whether the server may have finished the work all the same. */
static bool oracle_got_no_answer(const OracleLink *link) {
    return link->conn->is_lost || link->call->error.kind == ERROR_TIMEOUT || link->last_code == ORA_CANCELLED;
}

static bool oracle_add_count(OracleWrite *write, const OracleQuery *query) {
    int64_t *total = &write->run->affected_rows;
    uint64_t count = 0;
    if (!oracle_get(&write->link, query->handle, OCI_HTYPE_STMT, OCI_ATTR_UB8_ROW_COUNT, &count))
        return false;
    *total = (*total < 0 ? 0 : *total) + (int64_t)count;
    return write_is_within_limit(write->link.call, write->run);
}

static bool oracle_write_part(OracleWrite *write, const Statement *part, bool is_last) {
    OracleLink *link = &write->link;
    OracleQuery query;
    if (oracle_query_prepare_statement(&query, link, part) && oracle_query_execute(&query)) {
        write->has_rows = is_last && query.gives_rows;
        if (query.gives_rows)
            oracle_deliver_rows(&query, is_last ? write->run->sink : NULL, true);
        else if (oracle_counts_rows(part))
            oracle_add_count(write, &query);
    }
    oracle_query_close(&query);
    if (query.compiled_with_errors)
        write->run->notice = "The code was stored, but has compilation errors. Read them from USER_ERRORS.";
    write->may_have_committed |= query.was_sent && !query.gives_rows && !oracle_counts_rows(part);
    if (!call_ok(link->call) && write->may_have_committed && oracle_got_no_answer(link))
        write_outcome_is_unknown(link->call, link->call->error.message);
    return call_ok(link->call);
}

static bool oracle_commit(OracleWrite *write) {
    OracleLink *link = &write->link;
    OracleConn *conn = link->conn;
    bool is_sent = oracle_may_send(link);
    if (is_sent && oracle_ok(link, conn->oci.TransCommit(conn->service, conn->error, OCI_DEFAULT))) {
        conn->has_transaction = false;
        return true;
    }
    if ((is_sent || write->may_have_committed) && oracle_got_no_answer(link))
        write_outcome_is_unknown(link->call, link->call->error.message);
    return false;
}

static bool oracle_write_parts(OracleWrite *write, const Statement *parts, size_t count) {
    Call *call = write->link.call;
    for (size_t i = 0; write->run->max_affected_rows >= 0 && i < count; i++)
        if (!oracle_counts_rows(&parts[i]) && parts[i].verdict.class != CLASS_READ)
            return write_cannot_be_limited(call,
                                           "only INSERT, UPDATE, DELETE and MERGE count their rows and can be undone");
    for (size_t i = 0; i < count; i++)
        if (!oracle_write_part(write, &parts[i], i + 1 == count))
            return write_script_failed(call, write->run, i, !write->may_have_committed);
    return oracle_commit(write);
}

static bool oracle_write(Call *call, Conn *conn, Run *run) {
    const Statement *statement = run->statement;
    OracleWrite write = { .run = run };
    run->timezone = oracle_pinned_zone;
    bool done = oracle_link_begin(&write.link, call, run->target, (OracleConn *)conn) &&
                (statement->part_count ? oracle_write_parts(&write, statement->parts, statement->part_count)
                                       : oracle_write_parts(&write, statement, 1));
    oracle_link_end(&write.link);
    if (done && !write.has_rows)
        write_report(run, STR(""));
    return done;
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
                                   .write = oracle_write,
                                   .is_alive = oracle_is_alive,
                                   .close = oracle_close };
    return &driver;
}

#endif
