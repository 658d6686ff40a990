/* The MCP server's life, and its threads' common needs. */
#include "front/mcp/server.h"

#ifndef AGENTDB_OMIT_MAIN

#include "base/clock.h"
#include "front/mcp/calls.h"
#include "front/mcp/holds.h"
#include "front/mcp/roots.h"

#include <stdlib.h>
#include <time.h>

enum { MCP_LONGEST_NAP_MS = 1000 };

McpServer *mcp_open(McpOptions options) {
    McpServer *server = calloc(1, sizeof *server);
    if (!server)
        return NULL;
    server->options = options;
    server->peer = (McpPeer){ .write = options.write, .subject = options.subject };
    server->roots.current = options.context;
    pthread_mutex_init(&server->lock, NULL);
    pthread_cond_init(&server->changed, NULL);
    if (mcp_open_peer(&server->peer))
        return server;
    mcp_close(server);
    return NULL;
}

void mcp_stop(McpServer *server, int grace_ms) {
    int64_t deadline = clock_steady_ms() + grace_ms;
    pthread_mutex_lock(&server->lock);
    server->is_stopping = true;
    mcp_stop_holds(server, false);
    while ((server->in_flight || mcp_has_live_holds(server)) && mcp_wait_until(server, deadline)) {
    }
    server->has_stopped = true;
    mcp_stop_holds(server, true);
    mcp_stop_calls(server);
    pthread_mutex_unlock(&server->lock);
}

void mcp_close(McpServer *server) {
    mcp_free_holds(server);
    for (McpTurn *turn = server->turns; turn < server->turns + MCP_TURNS; turn++)
        if (turn->is_open)
            cancel_close(&turn->cancel);
    mcp_close_roots(&server->roots);
    mcp_close_peer(&server->peer);
    pthread_cond_destroy(&server->changed);
    pthread_mutex_destroy(&server->lock);
    free(server);
}

/* A condition is timed by the wall clock, which can be set, so the steady one is consulted between short naps. */
bool mcp_wait_until(McpServer *server, int64_t deadline) {
    int64_t left = deadline - clock_steady_ms();
    if (left <= 0)
        return false;
    int64_t end = clock_wall_ms() + (left < MCP_LONGEST_NAP_MS ? left : MCP_LONGEST_NAP_MS);
    struct timespec until = { .tv_sec = end / 1000, .tv_nsec = end % 1000 * 1000000 };
    (void)pthread_cond_timedwait(&server->changed, &server->lock, &until); /* NOLINT(*-spuriously-*,cert-con*) */
    return true;
}

#endif
