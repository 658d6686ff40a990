/* What a statement's text leaves open, the server's catalog can settle. */
#ifndef AGENTDB_ENGINE_WITNESS_H
#define AGENTDB_ENGINE_WITNESS_H

#include "engine/session.h"

/* A statement that is unproven only for its functions becomes a read if the catalog vouches for them all. Where the
 * catalog cannot be asked, it stays as it is. With the setting guard=strict, a read becomes unproven if it reaches
 * code that the catalog does not vouch for, and a catalog that cannot be asked fails the call. */
INTERNAL bool witness_settle(Session *, Statement *);

/* For a read of agentdb's own making that names a user's table: fails the call (policy) where guard=strict would not
 * let a caller run it. */
INTERNAL bool witness_admit_own(Session *, const Statement *);

#endif
