/* The query that shows a table's first rows, on any engine. */
#ifndef AGENTDB_TOOL_SCHEMA_PREVIEW_H
#define AGENTDB_TOOL_SCHEMA_PREVIEW_H

#include "tool/job.h"

/* Finds the table as catalog_find does, and adds db_query's arguments to an open object: "query", with the name
 * safely quoted, and for MongoDB "collection" and "limit". Redis takes a key, or a pattern whose keys are then listed.
 */
INTERNAL bool preview_add_arguments(Job *, const char *table, int64_t rows, Buffer *arguments);

/* Runs that query. It serves the command line, and is not among the tools that a caller can name. */
INTERNAL const Tool *preview_tool(void);

#endif
