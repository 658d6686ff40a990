/* The planner's guess at how many rows a write would affect, for the person who must decide on it. */
#ifndef AGENTDB_TOOL_QUERY_ESTIMATE_H
#define AGENTDB_TOOL_QUERY_ESTIMATE_H

#include "tool/job.h"

/* Negative unless it can be had quickly and without running anything. A failure to get it is not the call's. */
INTERNAL int64_t estimate_affected_rows(Job *, const Statement *);

#endif
