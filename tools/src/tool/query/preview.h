/* The impact of a caller's statement: for a dry run, and for the person who must decide on it. */
#ifndef AGENTDB_TOOL_QUERY_PREVIEW_H
#define AGENTDB_TOOL_QUERY_PREVIEW_H

#include "engine/change/impact.h"
#include "tool/job.h"

/* Works out all that may be shown of it, from reads alone. */
INTERNAL bool preview_assess(Job *, const Statement *, Impact *);

/* Makes the impact the job's answer, which has no rows. */
INTERNAL void preview_answer(Job *, const Impact *);

/* The members that it gives a request for approval. */
INTERNAL void preview_add_to_request(Buffer *, const Impact *);

#endif
