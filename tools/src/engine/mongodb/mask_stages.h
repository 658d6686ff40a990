/* Which fields of a collection are masked, and the stages that replace them. */
#ifndef AGENTDB_ENGINE_MONGODB_MASK_STAGES_H
#define AGENTDB_ENGINE_MONGODB_MASK_STAGES_H

#include "engine/session.h"

/* The path that a rule masks in this collection, or else a NULL ptr. A rule is path, collection.path or
 * database.collection.path. */
INTERNAL Str mask_path_of_rule(const Session *, Str rule, const char *collection);

/* Those of all the rules. */
INTERNAL Names mask_paths_of(Session *, const char *collection);

/* Whether a field's path is a masked one, lies within it or, with above, holds it. Places in arrays do not count. */
INTERNAL bool mask_path_meets(Str masked, Str field, bool above);

/* Adds to an open pipeline a stage for each path, which lies within the field under (or NULL). */
INTERNAL void mask_add_stages(Buffer *, const char *secret, const char *under, Names paths);

#endif
