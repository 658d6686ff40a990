/* What MySQL and MariaDB cannot be left to refuse by themselves. A check that fails has failed the call. */
#ifndef AGENTDB_ENGINE_MYSQL_CHECKS_H
#define AGENTDB_ENGINE_MYSQL_CHECKS_H

#include "engine/mysql/session.h"

#ifndef AGENTDB_OMIT_MYSQL

typedef enum {
    MYDB_NO_READ,
    MYDB_QUERY,         /* without columns, it has an INTO */
    MYDB_REPORT,        /* SHOW, EXPLAIN and the like, whose columns may be unknown until they run */
    MYDB_PLAN_OF_WRITE, /* EXPLAIN of a write that calls only pure built-ins, which read-only mode would refuse */
} MydbReading;

/* Whether the read path may have a statement, by its verb: SET STATEMENT, CALL and compound statements
 * can leave read-only mode, and KILL, FLUSH and SET GLOBAL work inside it. */
INTERNAL MydbReading mydb_check_reading(Call *, const Statement *);

/* A view can call a stored function, and planning can run that. */
INTERNAL bool mydb_check_names_no_view(MydbSession *, const Statement *);

/* Whether every table that an INSERT, UPDATE, DELETE or REPLACE may change has transactions. */
INTERNAL bool mydb_check_can_roll_back(struct Session *, const Statement *, int64_t max_affected_rows);

#endif
#endif
