/* The steps of a write, as a SQL driver supplies them. In what order they come, and what a failure means, is decided
 * in engine/transaction.c. A step that returns false has failed the call. */
#ifndef AGENTDB_ENGINE_STEPS_H
#define AGENTDB_ENGINE_STEPS_H

#include "engine/transaction.h"

/* How a statement gets along with a transaction. */
typedef enum {
    ENCLOSURE_INSIDE,  /* a rollback takes it back */
    ENCLOSURE_BREAKS,  /* it commits, or may commit, itself and whatever came before */
    ENCLOSURE_OUTSIDE, /* by itself it runs without one; among others it must put up with theirs */
} Enclosure;

/* One statement on its way through a driver. */
typedef struct {
    const Statement *statement;
    RowSink *sink; /* NULL drops the rows; a full one never cuts the statement short */
    bool is_own;   /* agentdb's, and not classified */
    bool is_a_try; /* the transaction must survive its refusal */

    bool was_sent;
    bool has_rows;         /* the sink was given its columns */
    int64_t affected_rows; /* stays negative where the server gives no count */
    const char *new_id;    /* in digits, or NULL */
} Execution;

struct TransactionSteps {
    const char *counted_verbs; /* those that report the rows that they change, as words_contain takes them */

    /* Sets the transaction's link, and readies the session. Once there is a link, detach follows, whatever happens:
     * it leaves the connection as good as new, or spent, and records no error. */
    bool (*attach)(Transaction *);
    void (*detach)(Transaction *);

    Enclosure (*enclosure)(const Statement *);

    /* Optional. For a counted verb: whether its count is whole, and a rollback would take all of it back. */
    bool (*can_be_limited)(Transaction *, const Statement *);

    /* Optional. Whether the failure means that the server runs this statement only outside a transaction. */
    bool (*wants_no_transaction)(Transaction *, const Statement *);

    bool (*begin)(Transaction *);
    bool (*execute)(Transaction *, Execution *);
    bool (*commit)(Transaction *);

    /* Records no error, but may add to the hint. Whether all that the open transaction did is gone. */
    bool (*roll_back)(Transaction *);

    /* After a step has failed: whether the server may have finished it all the same. */
    bool (*got_no_answer)(Transaction *);
};

/* Whether its verb is among the words. */
INTERNAL bool statement_verb_in(const Statement *, const char *verbs);

/* Zeroed memory for a driver's state, which becomes the transaction's link; or NULL, with the call failed. */
INTERNAL void *transaction_new_link(Transaction *, size_t size);

#endif
