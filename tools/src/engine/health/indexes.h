/* Indexes that cost without serving, and those that are missing. */
#ifndef AGENTDB_ENGINE_HEALTH_INDEXES_H
#define AGENTDB_ENGINE_HEALTH_INDEXES_H

#include "engine/health/checkup.h"

/* Finds what the catalog alone shows: duplicate and invalid indexes, and foreign keys without one. */
INTERNAL bool indexes_judge(Checkup *);

/* An index that the server has counted no use of, for so many seconds. */
typedef struct {
    const CatalogTable *table;
    const char *name;
    double bytes, seconds;
} IdleIndex;

/* After indexes_judge. One that enforces or serves a key is never called unused, and young statistics give only a note.
 */
INTERNAL void indexes_judge_idle(Checkup *, const IdleIndex *, size_t count);

/* The same for the rows of a query with the columns home, name, index_name, bytes and seconds. */
INTERNAL void indexes_judge_idle_rows(Checkup *, const Rows *);

/* "(a, b)", with quotes where the engine needs them. */
INTERNAL const char *indexes_column_list(Arena *, EngineId, Names columns);

#endif
