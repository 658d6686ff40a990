/* A query as it is typed into MongoDB's shell, turned into the arguments that mean the same. */
#ifndef AGENTDB_GUARD_MONGODB_SHELL_H
#define AGENTDB_GUARD_MONGODB_SHELL_H

#include "base/call.h"
#include "base/json.h"

/* Takes db.users.find({age: {$gt: 30}}).limit(5), or a value alone, and gives an object of db_query's arguments. The
 * text is UTF-8, and its only NUL follows it. NULL, with the call failed (validation), if it is neither. */
INTERNAL const Json *shell_to_arguments(Call *, Str text);

#endif
