/* MCP's revisions and methods. */
#ifndef AGENTDB_FRONT_MCP_METHODS_H
#define AGENTDB_FRONT_MCP_METHODS_H

#include "front/mcp/server.h"

#ifndef AGENTDB_OMIT_MAIN

/* Answers a well-formed request, or admits it as a tool call. */
INTERNAL void mcp_dispatch(McpRequest *, Str method);

#endif
#endif
