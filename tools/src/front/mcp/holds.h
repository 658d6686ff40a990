/* A hold is a statement that needs a person. It waits and runs on a thread of its own, so that it outlives the
 * calls that wait for it, and it keeps its outcome for them to collect. Unless it says otherwise, each function
 * here needs the server's lock. */
#ifndef AGENTDB_FRONT_MCP_HOLDS_H
#define AGENTDB_FRONT_MCP_HOLDS_H

#include "approval/queue.h"
#include "front/mcp/tools.h"

#ifndef AGENTDB_OMIT_MAIN

/* The client's own prompt for a hold. */
typedef struct {
    char token[QUEUE_ID_LENGTH + 34]; /* the request's id, a dot and a nonce, good for one answer; or empty */
    bool is_sent;                     /* as a request of the server's, with the token for its id */
    bool was_dismissed;
} McpPrompt;

struct McpHold {
    McpHold *next;
    McpServer *server;
    Sha256 key;
    pthread_t thread;
    Cancel cancel;
    Job job; /* the thread's alone */

    bool is_queued;
    RequestId id;
    Str request;
    Names ids; /* one for each time that it was queued: a write that outgrows its request is asked about again */

    bool has_ended; /* nor these */
    McpResult result;
    int64_t ended_at;

    McpPrompt prompt;
    bool is_abandoned;     /* every call that waited for it was cancelled */
    bool has_said_pending; /* so the agent has had its chance to tell the user */
    bool is_collected;     /* the same call without the id is a new request now */
};

/* Without the lock: what calls share when they ask for the same statement on the same connection. */
INTERNAL Sha256 mcp_key_of(const McpRequest *);

INTERNAL McpHold *mcp_hold_by_id(const McpServer *, Str id);
INTERNAL McpHold *mcp_uncollected_hold(const McpServer *, const Sha256 *key);

/* NULL, with the cause in errno, if it could not be started. */
INTERNAL McpHold *mcp_start_hold(const McpRequest *, const Sha256 *key);

/* Whether a person can still answer it. */
INTERNAL bool mcp_hold_is_undecided(const McpHold *);

/* Withdraws it, or stops its statement, unless a call that was not cancelled waits for it. */
INTERNAL void mcp_abandon_hold_if_unwanted(McpServer *, McpHold *);

/* Frees the outcomes that are too old or too many. */
INTERNAL void mcp_sweep_holds(McpServer *);

INTERNAL bool mcp_has_live_holds(const McpServer *);
INTERNAL void mcp_stop_holds(McpServer *, bool running_ones_too);

/* Without the lock, after mcp_stop. */
INTERNAL void mcp_free_holds(McpServer *);

#endif
#endif
