/* The words that each engine does not take for a name without quotes. A test checks them against the servers. */
#ifndef AGENTDB_GUARD_SQL_RESERVED_H
#define AGENTDB_GUARD_SQL_RESERVED_H

#include "guard/words.h"

INTERNAL SortedWords sql_reserved_by_postgres(void);
INTERNAL SortedWords sql_reserved_by_mysql(void);
INTERNAL SortedWords sql_reserved_by_sqlite(void);
INTERNAL SortedWords sql_reserved_by_oracle(void);

#endif
