/* The MCP server over Streamable HTTP, at /mcp on the loopback address. */
#ifndef AGENTDB_FRONT_MCP_HTTP_H
#define AGENTDB_FRONT_MCP_HTTP_H

#include "front/mcp/mcp.h"

#ifndef AGENTDB_OMIT_MAIN

/* Serves those who bear the token, until the call is cancelled; it must have a Cancel. */
INTERNAL bool mcp_serve_http(Call *, McpOptions, int listener, const char *token);

#endif
#endif
