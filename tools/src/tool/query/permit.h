/* The step of the query path at which a grant answers for the person. */
#ifndef AGENTDB_TOOL_QUERY_PERMIT_H
#define AGENTDB_TOOL_QUERY_PERMIT_H

#include "tool/query/preview.h"

/* Sets job->grant to a live grant that covers the statement, or to NULL. Where the connection has any for this asker,
 * shown gets the impact, unless it has one already. False has failed the call. */
INTERNAL bool permit_find(Job *, const Statement *, Impact *shown);

/* Adds "grantable" to a request that a grant of the usual size would have covered. */
INTERNAL void permit_add_offer(Buffer *request, Job *, const Impact *);

#endif
