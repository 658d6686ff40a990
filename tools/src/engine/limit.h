/* Whether maxAffectedRows can be promised, which is known before a write runs. */
#ifndef AGENTDB_ENGINE_LIMIT_H
#define AGENTDB_ENGINE_LIMIT_H

#include "engine/session.h"

/* Fails the call (policy) unless a statement, script or file could be held to so many rows. A negative limit is none.
 */
INTERNAL bool limit_can_be_kept(Session *, const Statement *, int64_t max_affected_rows);

#endif
