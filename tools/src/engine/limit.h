/* What can be known, before a write runs, of whether it would be refused. Each fails the call if so. */
#ifndef AGENTDB_ENGINE_LIMIT_H
#define AGENTDB_ENGINE_LIMIT_H

#include "engine/session.h"

/* Whether a statement, script or file could be held to so many rows. A negative limit is none. */
INTERNAL bool limit_can_be_kept(Session *, const Statement *, int64_t max_affected_rows);

/* Before a person is asked: that, and whatever else is sure to be refused. */
INTERNAL bool write_could_run(Session *, const Statement *, int64_t max_affected_rows);

#endif
