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
    sqlite3_stmt *kept; /* its last query, at rest: compiling costs more than a lookup does */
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
    sqlite3_finalize(((LiteConn *)conn)->kept);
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

/* The kept query, if it has this text. Its first step compiles it anew after a change of schema. */
static sqlite3_stmt *lite_take_kept(LiteConn *conn, Str text) {
    sqlite3_stmt *kept = conn->kept;
    conn->kept = NULL;
    if (kept && str_is(text, sqlite3_sql(kept)))
        return kept;
    sqlite3_finalize(kept);
    return NULL;
}

/* A plan and a pragma are worked out while they are compiled, and old-style strings are allowed only for one call. */
static bool lite_may_keep(Lite *lite, const Statement *source, sqlite3_stmt *statement) {
    int is_lenient = 0;
    sqlite3_db_config(lite->db, SQLITE_DBCONFIG_DQS_DML, -1, &is_lenient);
    return source->verdict.is_query && !sqlite3_stmt_isexplain(statement) && !is_lenient;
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
    sqlite3_stmt *statement = lite_take_kept(own, run->statement->text);
    lite_serve(&lite);
    bool done = (statement ? lite_bind(&lite, statement, run->statement->params)
                           : lite_prepare_with_stand_ins(&lite, run->statement, &statement, &run->notice)) &&
                lite_step(&lite, statement, run->sink, false);
    if (done && !run->notice && lite_may_keep(&lite, run->statement, statement)) {
        sqlite3_reset(statement);
        sqlite3_clear_bindings(statement);
        own->kept = statement;
    } else {
        lite_finalize(&lite, statement);
    }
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
