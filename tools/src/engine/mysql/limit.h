/* Passes a cap on to MySQL or MariaDB as a LIMIT. Their sql_select_limit would also cut the cursors inside stored
 * functions, and so change values. */
#ifndef AGENTDB_ENGINE_MYSQL_LIMIT_H
#define AGENTDB_ENGINE_MYSQL_LIMIT_H

#include "guard/statement.h"

#ifndef AGENTDB_OMIT_MYSQL

/* The query with its outermost LIMIT lowered to rows, or given one. NULL where there is no need, or no safe way.
 * The result has the same first rows, or else a syntax error, as after FOR UPDATE. */
INTERNAL Statement *mydb_with_limit(Arena *, const Statement *query, size_t rows);

#endif
#endif
