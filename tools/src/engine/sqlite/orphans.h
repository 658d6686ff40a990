/* Rows whose foreign key leads nowhere. While keys are not enforced, these are counted before and after. */
#ifndef AGENTDB_ENGINE_SQLITE_ORPHANS_H
#define AGENTDB_ENGINE_SQLITE_ORPHANS_H

#include "engine/sqlite/handle.h"

#ifndef AGENTDB_OMIT_SQLITE
typedef struct {
    const char *child, *parent;
    int64_t count;
} LiteOrphanCount;

typedef struct {
    LiteOrphanCount *counts; /* one for each pair of tables that has any */
    size_t pair_count;
} LiteOrphans;

/* A key to a table that does not exist is left out: dropping a table is no way to delete another's rows. */
INTERNAL bool lite_count_orphans(Lite *, LiteOrphans *);

/* Counts again, and fails the call if some table has more than it had. Otherwise these become the counts. */
INTERNAL bool lite_check_orphans(Lite *, LiteOrphans *);
#endif

#endif
