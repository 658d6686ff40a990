/* db_schema with joinTo. */
#ifndef AGENTDB_TOOL_SCHEMA_JOIN_ANSWER_H
#define AGENTDB_TOOL_SCHEMA_JOIN_ANSWER_H

#include "engine/catalog/catalog.h"
#include "tool/job.h"

INTERNAL bool schema_give_join(Job *, Catalog *, const char *start, const char *goal, size_t max_bytes);

#endif
