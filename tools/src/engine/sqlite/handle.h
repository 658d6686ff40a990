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
    int64_t lock_timeout_ms; /* 0 for none */
    int64_t waiting_since;
} Lite;

/* The caller closes lite->db, after a failure too. */
INTERNAL bool lite_open_handle(Lite *, int mode);
INTERNAL bool lite_open_reader(Lite *); /* read-only, and confined */

/* Between these two the handle heeds the call's deadline, cancellation and lock timeout. Opening one does the first. */
INTERNAL void lite_serve(Lite *);
INTERNAL void lite_rest(Lite *);

/* Has a read-only handle refuse transactions and settings too, or ends that. */
INTERNAL void lite_confine(Lite *, bool is_confined);

/* Runs statements of our own that give no rows. */
INTERNAL bool lite_execute(Lite *, const char *sql);

/* Records the handle's last error. sql is the statement that failed, if it was the caller's. */
INTERNAL bool lite_fail(Lite *, const char *sql);

/* Notes in the error the table or column that its message says is missing. */
INTERNAL void lite_note_unknown_name(Error *);
#endif

#endif
