/* The REGEXP operator, which the sqlite3 shell has and the library leaves to its user. It takes the shell's syntax. */
#ifndef AGENTDB_ENGINE_SQLITE_REGEXP_H
#define AGENTDB_ENGINE_SQLITE_REGEXP_H

#include "base/base.h"

#ifndef AGENTDB_OMIT_SQLITE
#include <sqlite3.h>

/* False leaves the reason in the handle. */
INTERNAL bool lite_add_regexp(sqlite3 *);
#endif

#endif
