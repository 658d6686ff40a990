/* The tools as MCP has them: their list, a call as a job, and a job as a result. */
#ifndef AGENTDB_FRONT_MCP_TOOLS_H
#define AGENTDB_FRONT_MCP_TOOLS_H

#include "front/mcp/server.h"

#ifndef AGENTDB_OMIT_MAIN

/* Adds the member "tools". */
INTERNAL void mcp_add_tools(Buffer *, const McpRequest *);

INTERNAL Job mcp_job(const McpRequest *);

/* It points into the job's arena, and any number of threads may send it. */
typedef struct {
    bool is_error;
    Str notices, text; /* the text block */
    Str answer, rows;  /* the structured result without its last brace; empty for a client that gets none */
} McpResult;

/* Of a job that has run. */
INTERNAL McpResult mcp_result_of(Job *);
INTERNAL void mcp_reply_result(const McpRequest *, const McpResult *);

/* Answers a tool call that ran nothing. approval may be NULL. */
INTERNAL void mcp_reply_failure(const McpRequest *, Error, const char *approval);

#endif
#endif
