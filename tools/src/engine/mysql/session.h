/* What surrounds each statement on MySQL or MariaDB: settings before it, a watch during it, a reset after it. */
#ifndef AGENTDB_ENGINE_MYSQL_SESSION_H
#define AGENTDB_ENGINE_MYSQL_SESSION_H

#include "engine/mysql/conn.h"
#include "engine/watch.h"

#ifndef AGENTDB_OMIT_MYSQL

/* Starts as { .call, .conn, .run }. */
typedef struct {
    Call *call;
    MydbConn *conn;
    Run *run;
    Watch watch;
    bool is_watched;
} MydbSession;

/* Pins what the classifier and the values depend on, and turns autocommit off. mydb_session_end must follow,
 * whatever this returns. */
INTERNAL bool mydb_session_begin(MydbSession *, bool is_read_only);

/* Runs a statement of our own that gives no rows. */
INTERNAL bool mydb_session_command(MydbSession *, const char *sql);

/* Rolls back, and leaves the connection as good as new, or spent. It records no error. */
INTERNAL void mydb_session_end(MydbSession *);

#endif
#endif
