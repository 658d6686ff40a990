/* A statement about documents is an action, with more arguments than its text. */
#ifndef AGENTDB_GUARD_ACTIONS_H
#define AGENTDB_GUARD_ACTIONS_H

#include "base/call.h"
#include "guard/statement.h"

/* Those that callers can name, then NULL. */
INTERNAL const char *const *action_names(void);

/* NULL where the statement has none. */
INTERNAL const char *action_name_of(const Statement *);
INTERNAL const char *action_collection_of(const Statement *);

/* False, and nothing is set, if there is none of that name. */
INTERNAL bool action_find(Str name, MongoAction *);

/* Sets the action. Fails the call (validation) if there is none of that name. */
INTERNAL bool action_choose(Call *, Statement *, const char *name);

/* What the statement's action makes of one of db_query's arguments. */
typedef enum { ACTION_IGNORES, ACTION_HEEDS, ACTION_NEEDS } ActionUse;
INTERNAL ActionUse action_use_of(const Statement *, const char *argument);

/* Takes the action and what goes with it from db_query's arguments. Fails the call (validation) if it cannot. */
INTERNAL bool action_take_arguments(Call *, Statement *, const Json *arguments);

/* For a query in the shell's syntax, an object of db_query's arguments that say the same with an action and JSON. Their
 * types are yet to be checked. Otherwise NULL, with the call failed (validation) if the text is not JSON either. */
INTERNAL const Json *action_read_shell(Call *, Str text);

#endif
