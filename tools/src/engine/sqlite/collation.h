/* Collations that a file names and only its own program defines, such as Android's LOCALIZED. */
#ifndef AGENTDB_ENGINE_SQLITE_COLLATION_H
#define AGENTDB_ENGINE_SQLITE_COLLATION_H

#include "engine/sqlite/handle.h"

#ifndef AGENTDB_OMIT_SQLITE
/* lite_prepare for a read, with a stand-in for each such collation that it needs. Then *notice says so, and the handle
 * must serve no other call. */
INTERNAL bool lite_prepare_with_stand_ins(Lite *, const Statement *, sqlite3_stmt **, const char **notice);
#endif

#endif
