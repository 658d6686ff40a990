/* What the parts of the MCP server share. */
#ifndef AGENTDB_FRONT_MCP_SERVER_H
#define AGENTDB_FRONT_MCP_SERVER_H

#include "front/http/request.h"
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
    bool can_prompt, has_roots;
} McpClient;

/* The right to run a call, with the means to stop it. */
typedef struct {
    Cancel cancel;
    bool is_open, is_taken;
} McpTurn;

/* The other end: the one client of standard input, or that of one HTTP request. Zero but for its first three members,
 * and then mcp_open_peer. */
typedef struct {
    void (*write)(void *subject, Str bytes);
    void *subject;
    const HttpRequest *http; /* or NULL */

    /* The receiving thread's alone. */
    McpClient initialized; /* its revision is NULL until then */
    Arena initialized_arena;

    pthread_mutex_t output_lock; /* of all that follows; never taken together with the server's */
    Arena output_arena;
    Buffer output;
    bool is_replying; /* the line being written is a reply, and not a message of the server's own */
    int error_code;   /* of that reply, or 0 */
} McpPeer;

/* The project that the client's roots lead to. */
typedef struct {
    Arena arena;
    Context **contexts; /* one for each folder so far, since calls in flight may still use an earlier one */
    size_t count;
    const Context *current;
    int64_t awaited_until, asked_at; /* on clock_steady_ms */
} McpRoots;

struct McpServer {
    McpOptions options;
    McpPeer peer; /* mcp_receive's */

    pthread_mutex_t lock; /* of all that follows */
    pthread_cond_t changed;
    McpRequest *in_flight;
    McpTurn turns[MCP_TURNS];
    McpHold *holds; /* the newest first */
    McpRoots roots;
    bool is_stopping, has_stopped;
};

/* One line of input. It lives in its own arena. */
struct McpMessage {
    Arena arena;
    McpServer *server;
    McpPeer *peer;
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
    const Context *context;
    const Json *arguments;
    McpRequest *next_call; /* in the same batch */
    atomic_bool is_cancelled;

    /* Under the server's lock. */
    McpRequest *next_in_flight;
    McpTurn *turn;
    McpHold *hold; /* the approval that it waits for */
};

/* False when memory runs out; it must be closed all the same. */
INTERNAL bool mcp_open_peer(McpPeer *);
INTERNAL void mcp_close_peer(McpPeer *);

/* mcp_receive for another peer, which must last until the message has run. Several threads may each do this for their
 * own. */
INTERNAL McpMessage *mcp_receive_from(McpServer *, McpPeer *, Str line);

/* With the lock held: waits for a change, but not past a time on clock_steady_ms. False once that has come. */
INTERNAL bool mcp_wait_until(McpServer *, int64_t deadline);

#endif
#endif
