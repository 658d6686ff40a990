/* The MCP server on standard input and output. */
#ifndef AGENTDB_FRONT_MCP_STDIO_H
#define AGENTDB_FRONT_MCP_STDIO_H

#include "front/mcp/mcp.h"

#ifndef AGENTDB_OMIT_MAIN

/* Serves until the input ends, the output closes, or the call is cancelled; it must have a Cancel. The two streams
 * are the protocol's from here on: what anything else prints goes to standard error. */
INTERNAL bool mcp_serve_stdio(Call *, McpOptions);

#endif
#endif
