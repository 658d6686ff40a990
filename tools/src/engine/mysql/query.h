/* One statement on MySQL or MariaDB, from its text to its last result. It is prepared, since only the binary
 * protocol binds values and keeps a FLOAT's digits; the few that cannot be prepared go as text. */
#ifndef AGENTDB_ENGINE_MYSQL_QUERY_H
#define AGENTDB_ENGINE_MYSQL_QUERY_H

#include "engine/mysql/values.h"

#ifndef AGENTDB_OMIT_MYSQL

/* Starts as { .call, .conn, .statement }. A function that returns false has failed the call, unless it says
 * otherwise. The caller keeps watch. */
typedef struct {
    Call *call;
    MydbConn *conn;
    const Statement *statement;
    MYSQL_STMT *prepared; /* NULL for the text protocol */
    MYSQL_RES *result;
    MydbRow row;
} MydbQuery;

/* These run nothing. The second asks for no more than so many rows where it can; 0 is all. */
INTERNAL bool mydb_query_prepare(MydbQuery *);
INTERNAL bool mydb_query_prepare_capped(MydbQuery *, size_t fetch_rows);

INTERNAL bool mydb_query_execute(MydbQuery *);

/* About the current result. */
INTERNAL bool mydb_query_has_columns(MydbQuery *);
INTERNAL int64_t mydb_query_affected_rows(MydbQuery *);
INTERNAL uint64_t mydb_query_new_id(MydbQuery *);

/* Describes a result that has columns, in row. */
INTERNAL bool mydb_query_open_rows(MydbQuery *, size_t cell_bytes);
/* False at the end too. */
INTERNAL bool mydb_query_next_row(MydbQuery *);
/* Once the rows are read. False at the end too. */
INTERNAL bool mydb_query_next_result(MydbQuery *);

/* Reads and drops whatever the server has yet to send. It records no error. */
INTERNAL void mydb_query_close(MydbQuery *);

#endif
#endif
