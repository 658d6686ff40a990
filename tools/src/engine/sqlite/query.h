/* One statement on SQLite, from its text to its last row. */
#ifndef AGENTDB_ENGINE_SQLITE_QUERY_H
#define AGENTDB_ENGINE_SQLITE_QUERY_H

#include "engine/sqlite/handle.h"

#ifndef AGENTDB_OMIT_SQLITE
/* Compiles and binds. lite_finalize must follow, after a failure too. */
INTERNAL bool lite_prepare(Lite *, const Statement *, sqlite3_stmt **);
INTERNAL void lite_finalize(Lite *, sqlite3_stmt *);

/* Gives a compiled statement its values, which must last until they are cleared. */
INTERNAL bool lite_bind(Lite *, sqlite3_stmt *, const Json *params);

/* Steps through it, giving its rows to the sink, which may be NULL. Only a write goes on once that is full. */
INTERNAL bool lite_step(Lite *, sqlite3_stmt *, RowSink *, bool is_write);
#endif

#endif
