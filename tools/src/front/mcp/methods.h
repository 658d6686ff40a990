/* MCP's revisions and methods. */
#ifndef AGENTDB_FRONT_MCP_METHODS_H
#define AGENTDB_FRONT_MCP_METHODS_H

#include "front/mcp/server.h"

#ifndef AGENTDB_OMIT_MAIN

/* A version that we do not know gets the newest of its kind. */
INTERNAL const McpRevision *mcp_revision(Str version, bool is_stateless);

/* Answers a well-formed request, or admits it as a tool call. */
INTERNAL void mcp_dispatch(McpRequest *, Str method);

#endif
#endif
