/* The client's roots, which say where the project is when the server was started somewhere else. */
#ifndef AGENTDB_FRONT_MCP_ROOTS_H
#define AGENTDB_FRONT_MCP_ROOTS_H

#include "front/mcp/server.h"

#ifndef AGENTDB_OMIT_MAIN

#define MCP_ROOTS_ID "roots"

/* None of these needs the lock. */

/* Asks an initialized client, if there is reason to. */
INTERNAL void mcp_ask_for_roots(const McpMessage *);

/* result is NULL for an error. */
INTERNAL void mcp_heed_roots(McpServer *, const Json *result);

/* Gives a call its context, after a short wait for roots that were asked for. False if the call has been answered
 * instead: with the question, as in the stateless revision, or with a failure. */
INTERNAL bool mcp_settle_project(McpRequest *);

INTERNAL void mcp_close_roots(McpRoots *);

#endif
#endif
