/* What MySQL, MariaDB and their libraries report, as errors that fix the next try. */
#ifndef AGENTDB_ENGINE_MYSQL_ERRORS_H
#define AGENTDB_ENGINE_MYSQL_ERRORS_H

#include "engine/mysql/conn.h"

#ifndef AGENTDB_OMIT_MYSQL

typedef struct {
    unsigned number;
    const char *text; /* the library's, valid until its next call */
} MydbError;

INLINE MydbError mydb_last_error(MYSQL *mysql) {
    return (MydbError){ mysql_errno(mysql), mysql_error(mysql) };
}

/* Both fail the call and return false. */
INTERNAL bool mydb_fail_login(Call *, const Target *, MydbError);
/* sql is the caller's statement, or empty for one of ours. A lost connection becomes spent. */
INTERNAL bool mydb_fail(Call *, MydbConn *, MydbError, Str sql);

/* Whether a login failed because nothing accepts connections at the address. */
INTERNAL bool mydb_nobody_listened(const Error *);

#endif
#endif
