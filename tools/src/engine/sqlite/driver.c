/* SQLite. Reads use a handle that is opened read-only and kept; each write opens a handle of its own, so that no
 * setting outlives it. */
#include "engine/sqlite/collation.h"
#include "engine/sqlite/engine.h"

#ifndef AGENTDB_OMIT_SQLITE

#include "engine/sqlite/query.h"
#include "engine/sqlite/write.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

typedef struct {
    Conn conn;
    sqlite3 *reader;
} LiteConn;

static bool lite_is_in_memory(const Target *target) {
    return strcmp(target->database, ":memory:") == 0;
}

static bool lite_find_file(Call *call, const Target *target) {
    struct stat status;
    if (stat(target->database, &status) == 0)
        return S_ISREG(status.st_mode) || target_fail(call, target, "it is not a file", "Name a SQLite database file.");
    if (errno != ENOENT || !target->may_create)
        return target_fail(call, target, error_system_text(&call->arena, errno),
                           "Check the path. A new database is made only for a sqlite: URI with ?mode=rwc, by a call "
                           "that may write and may be destructive.");
    Lite maker = { .call = call, .target = target };
    bool made = lite_open_handle(&maker, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
    sqlite3_close(maker.db);
    return made;
}

static void lite_close(Conn *conn) {
    sqlite3_close(((LiteConn *)conn)->reader);
    free(conn);
}

static Conn *lite_open(Call *call, const Target *target, const Tls *tls) {
    (void)tls;
    if (!lite_is_in_memory(target) && !lite_find_file(call, target))
        return NULL;
    LiteConn *opened = calloc(1, sizeof *opened);
    if (!opened)
        call_out_of_memory(call);
    return opened ? &opened->conn : NULL;
}

static bool lite_is_alive(Conn *conn) {
    int has_moved = 0;
    sqlite3 *reader = ((LiteConn *)conn)->reader;
    return reader && sqlite3_file_control(reader, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved) == SQLITE_OK &&
           !has_moved;
}

static bool lite_read(Call *call, Conn *conn, Run *run) {
    LiteConn *own = (LiteConn *)conn;
    Lite lite = { .call = call, .target = run->target, .db = own->reader, .lock_timeout_ms = run->lock_timeout_ms };
    if (!lite.db && !lite_open_reader(&lite)) {
        sqlite3_close(lite.db);
        return false;
    }
    own->reader = lite.db;
    run->timezone = "UTC"; /* of 'now' and CURRENT_TIMESTAMP */
    sqlite3_stmt *statement = NULL;
    lite_serve(&lite);
    bool done = lite_prepare_with_stand_ins(&lite, run->statement, &statement, &run->notice) &&
                lite_step(&lite, statement, run->sink, false);
    lite_finalize(&lite, statement);
    lite_rest(&lite);
    conn->is_spent |= run->notice != NULL;
    return done;
}

const Driver *sqlite_driver(void) {
    static const Driver driver = {
        .open = lite_open, .read = lite_read, .steps = lite_steps, .is_alive = lite_is_alive, .close = lite_close
    };
    return &driver;
}

#endif
