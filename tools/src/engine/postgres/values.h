/* PostgreSQL's text for a value, and ours: results in one direction, parameters in the other. */
#ifndef AGENTDB_ENGINE_POSTGRES_VALUES_H
#define AGENTDB_ENGINE_POSTGRES_VALUES_H

#include "engine/postgres/link.h"

#ifndef AGENTDB_OMIT_POSTGRES
/* The value points into text or into scratch. Bytes are decoded up to max_bytes (0 for all). */
INTERNAL void postgres_read_value(Value *, Arena *scratch, const PostgresType *, Str text, size_t max_bytes);

/* NULL for null. The type matters only to an array, which is sent as JSON unless the server expects an array. */
INTERNAL const char *postgres_parameter(Arena *, const PostgresType *, const Json *);
#endif

#endif
