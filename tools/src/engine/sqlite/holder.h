/* Who has a database file locked. SQLite does not say, but Linux does. */
#ifndef AGENTDB_ENGINE_SQLITE_HOLDER_H
#define AGENTDB_ENGINE_SQLITE_HOLDER_H

#include "base/arena.h"

/* Such as: process 812 (sqlite3). NULL if it cannot be told. */
INTERNAL const char *lite_find_lock_holder(Arena *, const char *path);

#endif
