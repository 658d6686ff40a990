/* One statement, from its text to its execution. */
#ifndef AGENTDB_ENGINE_ORACLE_QUERY_H
#define AGENTDB_ENGINE_ORACLE_QUERY_H

#include "engine/oracle/conn.h"

#ifndef AGENTDB_OMIT_ORACLE

typedef struct {
    OracleLink *link;
    Str sql;
    int64_t shift; /* makes a character's place in sql its place in the caller's text */
    void *handle;
    bool gives_rows;
    bool was_sent;
    bool compiled_with_errors; /* stored code was created, and is invalid */
} OracleQuery;

/* These two ask the server nothing. oracle_query_close must follow, after a failure too. */
INTERNAL bool oracle_query_prepare(OracleQuery *, OracleLink *, Str sql);
INTERNAL bool oracle_query_prepare_statement(OracleQuery *, OracleLink *, const Statement *); /* and binds */

INTERNAL bool oracle_query_execute(OracleQuery *);
INTERNAL void oracle_query_close(OracleQuery *);

/* All of that, for a statement of our own that gives no rows. */
INTERNAL bool oracle_execute(OracleLink *, const char *sql);

#endif
#endif
