/* The query that shows a table's first rows, on any engine. */
#ifndef AGENTDB_TOOL_SCHEMA_PREVIEW_H
#define AGENTDB_TOOL_SCHEMA_PREVIEW_H

#include "tool/job.h"

/* It serves the command line, and is not among the tools that a caller can name. */
INTERNAL const Tool *preview_tool(void);

#endif
