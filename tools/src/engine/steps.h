/* The steps of a write, as a SQL driver supplies them. In what order they come, and what a failure means, is decided
 * in engine/transaction.c. A step that returns false has failed the call. */
#ifndef AGENTDB_ENGINE_STEPS_H
#define AGENTDB_ENGINE_STEPS_H

#include "engine/transaction.h"
#include "guard/script/script.h"

/* How a statement gets along with a transaction. */
typedef enum {
    ENCLOSURE_INSIDE,  /* a rollback takes it back */
    ENCLOSURE_BREAKS,  /* it commits, or may commit, itself and whatever came before */
    ENCLOSURE_OUTSIDE, /* by itself it runs without one; among others it must put up with theirs */
} Enclosure;

/* One statement on its way through a driver. */
typedef struct {
    const Statement *statement;
    const ScriptStep *step; /* where it is a file's */
    RowSink *sink;          /* NULL drops the rows; a full one never cuts the statement short */
    bool is_own;            /* agentdb's, and not classified */
    bool is_a_try;          /* the transaction must survive its refusal */
    bool is_sent_ahead;

    bool was_sent;
    /* It has committed what came before, and itself unless it failed. Where is_open shows that, the driver need not
     * say so. For a ROLLBACK: it could not take everything back. */
    bool commits;
    bool stays_in_part;      /* it failed, and the server could not take back what it had done by then */
    bool may_have_committed; /* unseen, as stored code can. The driver does not set this */
    bool has_rows;           /* the sink was given its columns */
    int64_t affected_rows;   /* stays negative where the server gives no count */
    const char *new_id;      /* in digits, or NULL */
} Execution;

/* How many rows are worth asking the server for, or 0 for all: only a file's proven query may stop early. */
INLINE size_t execution_row_cap(const Execution *execution) {
    const Verdict *verdict = &execution->statement->verdict;
    return execution->step && execution->sink && verdict->class == CLASS_READ && verdict->is_query
               ? execution->sink->fetch_rows
               : 0;
}

INLINE ScriptRole execution_role(const Execution *execution) {
    return execution->step ? execution->step->role : ROLE_STATEMENT;
}

struct TransactionSteps {
    const char *counted_verbs; /* those that report the rows that they change, as words_contain takes them */

    /* Sets the transaction's link, and readies the session. Once there is a link, detach follows, whatever happens:
     * it leaves the connection as good as new, or spent, and records no error. */
    bool (*attach)(Transaction *);
    void (*detach)(Transaction *);

    Enclosure (*enclosure)(const Statement *);

    /* Optional. Whether the failure means that the server runs this statement only outside a transaction. */
    bool (*wants_no_transaction)(Transaction *, const Statement *);

    bool (*begin)(Transaction *);
    bool (*commit)(Transaction *);

    /* Runs it under the modes that it was classified for, and corrects is_open where it began or ended a transaction.
     * The server's messages about a statement of the caller's go to the run's sink. Where the transaction is_read_only,
     * the engine itself must refuse writes, whatever a file has set or begun. */
    bool (*execute)(Transaction *, Execution *);

    /* Optional. Sends a plain write of the open transaction before its turn, to save a round trip; execute follows for
     * each, in order. After one has failed, the server must not run the rest. */
    void (*send_ahead)(Transaction *, const Statement *);

    /* Optional. The modes that the session is in after a file's statement, which may have changed them unseen. */
    bool (*find_modes)(Transaction *, unsigned *modes);

    /* Records no error, but may add to the hint. Whether all that the open transaction did is gone. */
    bool (*roll_back)(Transaction *);

    /* After a step has failed: whether the server may have finished it all the same. */
    bool (*got_no_answer)(Transaction *);
};

/* Whether its verb is among the words. */
INTERNAL bool statement_verb_in(const Statement *, const char *verbs);

/* Whether it is of those that go with a data fix and change no rows, although they are no reads. */
INLINE bool statement_leaves_rows_alone(const Statement *statement) {
    return statement->engine == ENGINE_POSTGRES && statement_verb_in(statement, "lock analyze analyse");
}

/* Zeroed memory for a driver's state, which becomes the transaction's link; or NULL, with the call failed. */
INTERNAL void *transaction_new_link(Transaction *, size_t size);

/* ---- For engine/file, which puts the same steps together for a file */

INTERNAL bool transaction_begin(Transaction *);

/* Runs a statement of the caller's: observed, counted and held to the limit. */
INTERNAL bool transaction_perform(Transaction *, Execution *);

/* Asks the observers whether it may commit. */
INTERNAL bool transaction_ask_last_word(Transaction *);

/* Commits if the call is well, and otherwise rolls back and makes the error say what remains. */
INTERNAL Ending transaction_end(Transaction *);

#endif
