/* A SQLite handle in use by a call. A function that returns false has failed the call. */
#ifndef AGENTDB_ENGINE_SQLITE_HANDLE_H
#define AGENTDB_ENGINE_SQLITE_HANDLE_H

#include "engine/driver.h"

#ifndef AGENTDB_OMIT_SQLITE
#include <sqlite3.h>

typedef struct {
    Call *call;
    const Target *target;
    sqlite3 *db;
} Lite;

/* The caller closes lite->db, after a failure too. */
INTERNAL bool lite_open_handle(Lite *, int mode);

/* Makes the handle heed a call's deadline and cancellation; NULL ends that. */
INTERNAL void lite_serve(sqlite3 *, Call *);

/* Runs statements of our own that give no rows. */
INTERNAL bool lite_execute(Lite *, const char *sql);

/* Records the handle's last error. sql is the statement that failed, if it was the caller's. */
INTERNAL bool lite_fail(Lite *, const char *sql);

/* Notes in the error the table or column that its message says is missing. */
INTERNAL void lite_note_unknown_name(Error *);
#endif

#endif
