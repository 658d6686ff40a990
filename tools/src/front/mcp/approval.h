/* A call that needs a person: it finds or starts its hold, waits a while, and answers the outcome or pending. */
#ifndef AGENTDB_FRONT_MCP_APPROVAL_H
#define AGENTDB_FRONT_MCP_APPROVAL_H

#include "front/mcp/server.h"

#ifndef AGENTDB_OMIT_MAIN

/* False, having answered nothing, unless the call repeats one that has asked already. */
INTERNAL bool mcp_join_approval(McpRequest *);

/* Asks, unless the same call has asked meanwhile. */
INTERNAL void mcp_seek_approval(McpRequest *);

#endif
#endif
