/* What the parts of the MCP server share. */
#ifndef AGENTDB_FRONT_MCP_SERVER_H
#define AGENTDB_FRONT_MCP_SERVER_H

#include "front/mcp/mcp.h"
#include "tool/job.h"

#ifndef AGENTDB_OMIT_MAIN

#include <pthread.h>

/* More calls than this wait their turn, so that a burst cannot use up a server's connections. */
enum { MCP_TURNS = 16 };

typedef struct McpHold McpHold;
typedef struct McpRequest McpRequest;

typedef struct {
    const char *version;
    bool is_stateless, has_batches, has_structured_results, has_elicitation;
} McpRevision;

/* From initialize, or in the stateless revision from each request. */
typedef struct {
    const McpRevision *revision;
    const char *name; /* as a person and the audit log see it */
    bool can_prompt;
} McpClient;

/* The right to run a call, with the means to stop it. */
typedef struct {
    Cancel cancel;
    bool is_open, is_taken;
} McpTurn;

struct McpServer {
    McpOptions options;

    /* The receiving thread's alone. */
    McpClient initialized; /* its revision is NULL until then */
    Arena initialized_arena;

    pthread_mutex_t output_lock; /* never taken together with the other */
    Arena output_arena;
    Buffer output;

    pthread_mutex_t lock; /* of all that follows */
    pthread_cond_t changed;
    McpRequest *in_flight;
    McpTurn turns[MCP_TURNS];
    McpHold *holds; /* the newest first */
    bool is_stopping, has_stopped;
};

/* One line of input. It lives in its own arena. */
struct McpMessage {
    Arena arena;
    McpServer *server;
    McpRequest *calls, **last_call;
    bool is_batch;
    Buffer batch; /* the replies so far */
};

struct McpRequest {
    McpMessage *message;
    const Json *id, *params; /* either may be NULL */
    McpClient client;

    /* A tool call. */
    const Tool *tool;
    const Json *arguments;
    McpRequest *next_call; /* in the same batch */
    atomic_bool is_cancelled;

    /* Under the server's lock. */
    McpRequest *next_in_flight;
    McpTurn *turn;
    McpHold *hold; /* the approval that it waits for */
};

/* With the lock held: waits for a change, but not past a time on clock_steady_ms. False once that has come. */
INTERNAL bool mcp_wait_until(McpServer *, int64_t deadline);

#endif
#endif
