/* The one way that anything but a read runs: begin, execute, check, commit or roll back, and say which it was.
 * Drivers supply the steps. Others take part as observers. */
#ifndef AGENTDB_ENGINE_TRANSACTION_H
#define AGENTDB_ENGINE_TRANSACTION_H

#include "engine/session.h"

/* While there is one, the session's reads (session_ask and the like) run inside it, as transaction_try does. */
struct Transaction {
    Call *call;
    Session *session;
    Conn *conn;
    Run *run; /* the caller's; its statement is NULL under transaction_run */

    /* All of the run is one transaction, which a failure or a veto takes back. Not so where a statement commits by
     * itself (MySQL's DDL, CALL, VACUUM) or a file has its own COMMIT: an observer that needs this must look. */
    bool is_atomic;

    bool is_file;
    bool is_read_only; /* a file of reads */

    void *link; /* the driver's own state */

    const TransactionSteps *steps; /* NULL for an engine that has none */
    bool is_open;                  /* begun, and not yet ended */
    bool has_pending;              /* a statement of the caller's has reached the server since then */
    bool has_committed;            /* some of the caller's work stays, or may, whatever follows */
    bool is_in_doubt;              /* what may have committed got no answer */
    bool is_half_undone;           /* the rollback left something of what was pending */
    bool has_last_word;            /* the observers have had it */
    Error fatal;                   /* the failure of an own statement that the transaction cannot survive */
    bool has_rows;                 /* the sink was given a statement's own */
    const char *new_id;
    struct Lookout *lookout;
};

/* Embed one as the first member of a larger struct, and put it on a run with run_add_observer. Observers are called
 * in the order in which they were added, and any method may be NULL. One that returns false must have failed the
 * call: nothing more runs, and the transaction is rolled back. All but after_ending may ask statements of their own. */
struct Observer {
    /* Around each of the caller's statements, which is classified, and lasts only until after_statement returns.
     * That follows only a success. affected_rows is this statement's, and negative where it has no count. */
    bool (*before_statement)(Observer *, Transaction *, const Statement *);
    bool (*after_statement)(Observer *, Transaction *, const Statement *, int64_t affected_rows);

    /* The last word: every statement has run, and is within maxAffectedRows. */
    bool (*before_commit)(Observer *, Transaction *);

    /* Exactly once for each session_write or transaction_run, even if nothing was begun, and while the driver's state
     * is still there if it ever was (link is not NULL). It must not fail the call. */
    void (*after_ending)(Observer *, Transaction *, Ending);

    Observer *next;
};

INTERNAL void run_add_observer(Run *, Observer *);

/* Runs a statement of agentdb's own inside the transaction. Only its text and params are looked at: it is not
 * classified, gated, masked or observed, and the caller's rows, counts and messages stay as they were. Its rows are
 * streamed to sink (NULL drops them), whose methods must not ask anything. affected_rows may be NULL. A failure fails
 * the call, and must not be forgiven. */
INTERNAL bool transaction_ask(Transaction *, Statement, RowSink *, int64_t *affected_rows);

/* The same, but the transaction survives the server's refusal, so that call_forgive_refusal may follow. */
INTERNAL bool transaction_try(Transaction *, Statement, RowSink *, int64_t *affected_rows);

/* transaction_ask for plain text, keeping all rows in rows (which may be NULL). params is NULL or a JSON array's text.
 */
INTERNAL bool transaction_ask_sql(Transaction *, const char *sql, const char *params, Rows *rows);

/* session_read's way for a file of reads, which needs a session of its own as a write does. */
INTERNAL bool transaction_read_file(Session *, Run *);

/* Before a person is asked: fails the call if the statement is sure to be refused. */
INTERNAL bool transaction_could_run(Session *, const Statement *, int64_t max_affected_rows);

/* A whole transaction of the caller's making: begins, calls body, and commits if that returns true with the call still
 * well. The run needs no statement, and may have no sink; with one, it gets the row of counts. */
INTERNAL bool transaction_run(Session *, Run *, bool (*body)(Transaction *, void *subject), void *subject);

#endif
