/* Tool calls in flight: their turns to run, and their cancellation. */
#ifndef AGENTDB_FRONT_MCP_CALLS_H
#define AGENTDB_FRONT_MCP_CALLS_H

#include "front/mcp/server.h"

#ifndef AGENTDB_OMIT_MAIN

/* Leaves a call for mcp_run. From here on it can be cancelled. */
INTERNAL void mcp_admit_call(McpRequest *);

/* An unknown or finished id is ignored. */
INTERNAL void mcp_cancel_call(const McpMessage *notification, const Json *id);
INTERNAL void mcp_cancel_calls_if(McpServer *, bool (*is_unwanted)(const McpRequest *));

/* With the lock held: stops the statements of all calls, which still get their answers. */
INTERNAL void mcp_stop_calls(McpServer *);

#endif
#endif
