/* What takes the room, what wastes it, and which keys are running out. */
#ifndef AGENTDB_ENGINE_HEALTH_STORAGE_H
#define AGENTDB_ENGINE_HEALTH_STORAGE_H

#include "engine/health/checkup.h"

enum { STORAGE_SURVEY_MS = 3000 }; /* for what must be asked of each table or key by itself */

/* A figure that is unknown is 0. */
typedef struct {
    const char *subject;
    double bytes, index_bytes; /* the first includes the second */
    double rows, dead_rows, free_bytes;
    const char *reclaim; /* the statement that would free what is wasted */
} StoredSize;

/* Names the largest, and finds the bloated. */
INTERNAL void storage_judge_sizes(Checkup *, StoredSize *, size_t count);
INTERNAL void storage_judge_waste(Checkup *, const StoredSize *);

/* The same for the rows of a query with the columns home, name, bytes, index_bytes, live_rows, dead_rows and
 * free_bytes. A table's label follows `reclaim`, which may be NULL. */
INTERNAL void storage_judge_size_rows(Checkup *, const Rows *, const char *reclaim);

/* The statements that give a column more room. sequence is NULL if none is known to feed it. */
typedef const char *StorageWidener(Arena *, const CatalogTable *, const CatalogColumn *, const char *sequence);

/* Finds counters and integer keys near their end. The rows have the columns value and, as far as they apply, home,
 * name, column_name, sequence_name and ceiling. A key that they do not cover is looked up in its index. */
INTERNAL bool storage_judge_keys(Checkup *, const Rows *counters, StorageWidener *);

#endif
