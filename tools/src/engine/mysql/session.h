/* What surrounds each statement on MySQL or MariaDB: settings before it, a watch during it, a reset after it. */
#ifndef AGENTDB_ENGINE_MYSQL_SESSION_H
#define AGENTDB_ENGINE_MYSQL_SESSION_H

#include "engine/mysql/conn.h"
#include "engine/watch.h"

#ifndef AGENTDB_OMIT_MYSQL

#define MYDB_SET_READ_ONLY "SET SESSION TRANSACTION READ ONLY"

/* TiDB refuses READ ONLY, and Vitess heeds it only for a transaction. */
INLINE bool mydb_has_read_only_session(const MydbConn *conn) {
    return conn->base.relative == RELATIVE_NONE;
}

INLINE const char *mydb_begin_read(const MydbConn *conn) {
    return conn->base.relative == RELATIVE_TIDB ? "START TRANSACTION" : "START TRANSACTION READ ONLY";
}

/* Starts as { .call, .conn, .run }, and perhaps .autocommits. */
typedef struct {
    Call *call;
    MydbConn *conn;
    Run *run;
    bool autocommits;
    const char *callers_mode, *plain_mode, *current_mode; /* values of sql_mode */
    Watch watch;
    bool is_watched;
} MydbSession;

/* Pins what the classifier and the values depend on. mydb_session_end must follow,
 * whatever this returns. */
INTERNAL bool mydb_session_begin(MydbSession *, bool is_read_only);

/* Runs a statement of our own that gives no rows. */
INTERNAL bool mydb_session_command(MydbSession *, const char *sql);

/* Puts the session in the sql_mode that the statement was classified for. */
INTERNAL bool mydb_session_suit(MydbSession *, const Statement *);

/* Asks the server for the modes that a statement of the caller's has left the session in. They are the caller's from
 * then on. */
INTERNAL bool mydb_session_find_modes(MydbSession *, unsigned *modes);

/* Once a statement's results are all read: gives its warnings to the sink, which may be NULL. */
INTERNAL bool mydb_session_pass_warnings_on(MydbSession *, RowSink *);

/* Rolls back, and leaves the connection as good as new, or spent. It records no error. */
INTERNAL void mydb_session_end(MydbSession *);

#endif
#endif
