/* What PostgreSQL's type numbers stand for: common types from a table, the rest from the catalog. */
#ifndef AGENTDB_ENGINE_POSTGRES_TYPES_H
#define AGENTDB_ENGINE_POSTGRES_TYPES_H

#include "engine/postgres/link.h"

#ifndef AGENTDB_OMIT_POSTGRES
/* Completes each type, which starts as { .oid }, if it is known already. Returns whether all were. */
INTERNAL bool postgres_types_recall(const PostgresConn *, PostgresType *, size_t count);

/* Completes the rest in one round trip, on a link with nothing under way. One that is not found stays nameless text. */
INTERNAL bool postgres_types_look_up(PostgresLink *, PostgresType *, size_t count);

INTERNAL void postgres_types_forget(PostgresConn *);
#endif

#endif
