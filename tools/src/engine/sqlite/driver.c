/* SQLite. Reads use a handle that is opened read-only and kept; each write opens a handle of its own, so that no
 * setting outlives it. */
#include "engine/sqlite/engine.h"

#ifndef AGENTDB_OMIT_SQLITE

#include "engine/sqlite/query.h"
#include "engine/sqlite/write.h"
#include "guard/words.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

typedef struct {
    Conn conn;
    sqlite3 *reader;
} LiteConn;

static bool lite_pragma_only_reads(const char *name, const char *argument) {
    static const char acting[] = "incremental_vacuum optimize shrink_memory wal_checkpoint";
    static const char asking_about[] = "foreign_key_check foreign_key_list index_info index_list index_xinfo "
                                       "integrity_check quick_check table_info table_list table_xinfo";
    return argument ? words_contain(asking_about, str_of(name)) : !words_contain(acting, str_of(name));
}

/* The second layer, for what a read-only handle would still do. Changes to rows pass here, since virtual tables
 * prepare some while they start and EXPLAIN only plans them; the handle refuses to run them. */
static int lite_authorize_read(void *unused, int action, const char *first, const char *second, const char *database,
                               const char *view) {
    static const char impure[] = "fts3_tokenizer load_extension";
    (void)unused, (void)database, (void)view;
    switch (action) {
    case SQLITE_SELECT:
    case SQLITE_READ:
    case SQLITE_RECURSIVE:
    case SQLITE_INSERT:
    case SQLITE_UPDATE:
    case SQLITE_DELETE: return SQLITE_OK;
    case SQLITE_FUNCTION: return words_contain(impure, str_of(second)) ? SQLITE_DENY : SQLITE_OK;
    case SQLITE_PRAGMA: return lite_pragma_only_reads(first, second) ? SQLITE_OK : SQLITE_DENY;
    default: return SQLITE_DENY;
    }
}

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
    Lite maker = { call, target, NULL };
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

static bool lite_open_reader(Lite *lite) {
    /* Asking for the version reads the header, so that a file which is no database fails even SELECT 1. */
    if (!lite_open_handle(lite, SQLITE_OPEN_READONLY) || !lite_execute(lite, "PRAGMA query_only=1;PRAGMA user_version"))
        return false;
    sqlite3_limit(lite->db, SQLITE_LIMIT_ATTACHED, 0); /* VACUUM INTO attaches its copy */
    sqlite3_set_authorizer(lite->db, lite_authorize_read, NULL);
    return true;
}

static bool lite_read(Call *call, Conn *conn, Run *run) {
    LiteConn *own = (LiteConn *)conn;
    Lite lite = { call, run->target, own->reader };
    if (!lite.db && !lite_open_reader(&lite)) {
        sqlite3_close(lite.db);
        return false;
    }
    own->reader = lite.db;
    run->timezone = "UTC"; /* of 'now' and CURRENT_TIMESTAMP */
    sqlite3_stmt *statement = NULL;
    lite_serve(lite.db, call);
    bool done = lite_prepare(&lite, run->statement, &statement) && lite_step(&lite, statement, run->sink, false);
    lite_finalize(&lite, statement);
    lite_serve(lite.db, NULL);
    return done;
}

const Driver *sqlite_driver(void) {
    static const Driver driver = {
        .open = lite_open, .read = lite_read, .steps = lite_steps, .is_alive = lite_is_alive, .close = lite_close
    };
    return &driver;
}

#endif
