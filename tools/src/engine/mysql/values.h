/* Values on their way to MySQL and MariaDB, and back. */
#ifndef AGENTDB_ENGINE_MYSQL_VALUES_H
#define AGENTDB_ENGINE_MYSQL_VALUES_H

#include "engine/mysql/conn.h"

#ifndef AGENTDB_OMIT_MYSQL

/* One binding for each element of a JSON array, or NULL with the call failed. */
INTERNAL MYSQL_BIND *mydb_bind_parameters(Call *, const Json *params);

typedef struct MydbCell MydbCell;

/* One result set, with its current row in values. */
typedef struct {
    Arena *arena;
    size_t count;
    size_t cell_bytes; /* as in RowSink */
    Column *columns;
    Value *values;
    MydbCell *cells;
    MYSQL_BIND *bindings;
} MydbRow;

/* These return false when memory runs out. */
INTERNAL bool mydb_row_start(MydbRow *, Arena *, MYSQL_RES *description, size_t cell_bytes);

/* Converts the row that mysql_stmt_fetch has put in the bindings. */
INTERNAL bool mydb_row_take_bound(MydbRow *, MYSQL_STMT *);

/* Converts a row of the text protocol, in place. */
INTERNAL void mydb_row_take_text(MydbRow *, MYSQL_ROW, const unsigned long *lengths);

#endif
#endif
