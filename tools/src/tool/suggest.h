/* "Did you mean", from the real schema. */
#ifndef AGENTDB_TOOL_SUGGEST_H
#define AGENTDB_TOOL_SUGGEST_H

#include "tool/job.h"

/* If the statement has failed for an unknown table, collection or column, the hint gains the nearest real name. The
 * error stays as it is, whatever becomes of the look at the catalog. */
INTERNAL void suggest_after(Job *, const Statement *);

/* After a run that succeeded: a notice for each name in it that the server let pass although it is not there. */
INTERNAL void suggest_after_success(Job *, const Run *);

#endif
