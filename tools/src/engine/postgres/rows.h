/* One statement's results, on their way from the server to a sink. */
#ifndef AGENTDB_ENGINE_POSTGRES_ROWS_H
#define AGENTDB_ENGINE_POSTGRES_ROWS_H

#include "engine/postgres/link.h"

#ifndef AGENTDB_OMIT_POSTGRES
/* Starts as { .link, .sink }; without a sink the rows are dropped. */
typedef struct {
    PostgresLink *link;
    RowSink *sink;
    bool stops_when_full; /* a read: what the sink does not want is not waited for */
    bool ends_at_cap;     /* the server sends no more than the sink's fetch_rows */

    bool has_completed; /* the server said so */
    bool has_columns, is_full;
    int64_t changed_rows; /* negative unless the statement completed with such a count */

    PostgresType *types;
    Value *values;
    size_t column_count, row_count;
    Arena scratch;
    bool is_holding; /* some type is unknown, and the connection is too busy to be asked */
    PGresult **held;
    size_t held_count, held_bytes;
} PostgresRows;

/* The query's text with a LIMIT around it, or NULL if it is no query or row_count is 0; and what makes the position of
 * an error in that text one in the query's own. */
INTERNAL const char *postgres_capped(Arena *, const Statement *, size_t row_count);
INTERNAL void postgres_uncap_position(Error *, const Statement *);

/* Reads the results of the command that is next on the link. */
INTERNAL void postgres_rows_receive(PostgresRows *);

/* Once the link has nothing under way: delivers what was held back, and frees it. Returns whether the call is well. */
INTERNAL bool postgres_rows_end(PostgresRows *);

/* Sentences that must go with the rows of a statement that ran by itself, or NULL. */
INTERNAL const char *postgres_rows_notice(const PostgresRows *);
#endif

#endif
