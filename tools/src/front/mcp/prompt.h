/* Asking the person through the client's own prompt, which MCP calls elicitation. */
#ifndef AGENTDB_FRONT_MCP_PROMPT_H
#define AGENTDB_FRONT_MCP_PROMPT_H

#include "front/mcp/server.h"

#ifndef AGENTDB_OMIT_MAIN

/* For a call whose hold is queued: heeds the answer that the call brings, or else prompts if the client can. True
 * if that has ended the call, as a prompt does in the stateless revision. It needs the lock, and releases it while
 * it sends. */
INTERNAL bool mcp_prompt(McpRequest *);

/* With the lock: the hold that a prompt's token is or was about, or NULL. */
INTERNAL McpHold *mcp_hold_of_token(const McpServer *, Str token);

/* Without the lock: the client's response to a request of ours. result is NULL for an error. */
INTERNAL void mcp_heed_response(McpServer *, const Json *id, const Json *result);

#endif
#endif
