/* Holds a write to what the person was shown, or to what a grant covers. */
#ifndef AGENTDB_ENGINE_CHANGE_BOUND_H
#define AGENTDB_ENGINE_CHANGE_BOUND_H

#include "engine/change/impact.h"
#include "engine/transaction.h"

/* Starts as { .shown, .most_rows }. */
typedef struct {
    Observer observer;
    const Impact *shown; /* each counted change may grow by a tenth; NULL if nothing was shown */
    int64_t most_rows;   /* in all tables together; negative for no such bound */

    /* Once the write has been stopped for it: "orders would have 6,000 rows deleted, and 5,000 were shown". */
    const char *outgrowth;

    struct BoundTally *tallies; /* what the server had counted before the statement */
    size_t tally_count;
} Bound;

/* Before session_write. The statement is counted again, by Engine.impact, when its turn has come and inside its
 * transaction where it has one; then what it really changed is checked too. Past the bound, the call fails (policy)
 * and the write is rolled back or never sent. */
INTERNAL void bound_watch(Bound *, Run *);

#endif
