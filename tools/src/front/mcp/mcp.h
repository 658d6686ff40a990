/* An MCP server without its transport: lines come in, and lines go out through a callback. */
#ifndef AGENTDB_FRONT_MCP_MCP_H
#define AGENTDB_FRONT_MCP_MCP_H

#include "tool/context.h"

#ifndef AGENTDB_OMIT_MAIN

enum { MCP_MAX_MESSAGE_BYTES = 32 * 1024 * 1024, MCP_TAIL_BYTES = 256 };

typedef struct {
    const Context *context;
    bool is_compact;
    int64_t wait_ms;    /* how long a call waits for a person before it answers pending */
    bool follows_roots; /* the context's folder is no project, so the client is asked for one */
    /* Takes the output of mcp_receive's client piece by piece, from one thread at a time. */
    void (*write)(void *subject, Str bytes);
    void *subject;
} McpOptions;

typedef struct McpServer McpServer;
typedef struct McpMessage McpMessage;

/* NULL when memory runs out. */
INTERNAL McpServer *mcp_open(McpOptions);

/* Takes the next line, which is not kept: one thread at a time, in the order of arrival. Whatever needs no
 * database is answered here. If tool calls remain, the message is returned and mcp_run must follow. Of a line
 * past the limit, all may be left out between the limit and the last MCP_TAIL_BYTES. */
INTERNAL McpMessage *mcp_receive(McpServer *, Str line);

/* Runs a message's tool calls, answers them, and frees it. Any number of threads may be in here, while another
 * receives. */
INTERNAL void mcp_run(McpMessage *);

/* Withdraws what waits for a person, gives what runs that long to finish, and then cancels it. Every mcp_run
 * returns soon afterwards. */
INTERNAL void mcp_stop(McpServer *, int grace_ms);

/* After mcp_stop, once no thread is in the functions above. */
INTERNAL void mcp_close(McpServer *);

#endif
#endif
