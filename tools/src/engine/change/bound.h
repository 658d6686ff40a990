/* Holds a write to what the person was shown, or to what a grant covers. */
#ifndef AGENTDB_ENGINE_CHANGE_BOUND_H
#define AGENTDB_ENGINE_CHANGE_BOUND_H

#include "engine/change/impact.h"
#include "engine/transaction.h"

/* Starts as { .shown, .most_rows }. */
typedef struct {
    Observer observer;
    const Impact *shown; /* each counted change may grow by a tenth */
    int64_t most_rows;   /* in all tables together; negative for no such bound */

    /* Once the write has been stopped for it: "it would delete 6,000 rows of orders, where 5,000 were shown". */
    const char *outgrowth;

    Impact recount;
    int64_t *tallies; /* for each step of the recount's walk, what the server had counted before the statement */
    size_t next_part; /* of a file: the first that has not run */
} Bound;

/* Before session_write. The statement is counted again when its turn has come, inside its transaction where it has
 * one; a file is, before it starts. Then what it really changed is checked too. Past the bound, the call fails (policy)
 * and the write is rolled back or never sent. */
INTERNAL bool bound_watch(Bound *, Session *, Run *);

#endif
