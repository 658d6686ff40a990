/* A query's rows, fetched in batches. */
#ifndef AGENTDB_ENGINE_ORACLE_ROWS_H
#define AGENTDB_ENGINE_ORACLE_ROWS_H

#include "engine/oracle/query.h"

#ifndef AGENTDB_OMIT_ORACLE

/* Gives an executed query's rows to the sink, which may be NULL, and closes the query. Oracle works only as far
 * as rows are fetched, so a write goes on to the end once the sink is full. */
INTERNAL bool oracle_deliver_rows(OracleQuery *, RowSink *, bool is_write);

#endif
#endif
