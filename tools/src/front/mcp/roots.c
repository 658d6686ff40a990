#include "front/mcp/roots.h"

#ifndef AGENTDB_OMIT_MAIN

#include "base/clock.h"
#include "connection/uri.h"
#include "discover/discover.h"
#include "front/mcp/output.h"

enum {
    MCP_ROOTS_PATIENCE_MS = 3000,
    MCP_ROOTS_LAST_MS = 60000, /* a stateless client cannot announce a change */
    MCP_MAX_PROJECTS = 256,
};

void mcp_ask_for_roots(const McpMessage *message) {
    McpServer *server = message->server;
    if (!server->options.follows_roots || !message->peer->initialized.has_roots)
        return;
    pthread_mutex_lock(&server->lock);
    server->roots.awaited_until = clock_steady_ms() + MCP_ROOTS_PATIENCE_MS;
    pthread_mutex_unlock(&server->lock);
    mcp_send(message->peer, MCP_ROOTS_ID, "roots/list", STR("{}"));
}

/* The first root that is a project, or else the first that is a folder; or NULL. */
static const char *mcp_choose_root(Call *call, const Json *roots) {
    const char *chosen = NULL;
    JSON_EACH (root, roots) {
        Project project;
        const char *folder = uri_file_path(call, str_of(json_string(json_get(root, "uri"))));
        if (folder && project_find(call, folder, &project)) {
            if (discover_is_project(call, &project))
                return folder;
            chosen = chosen ? chosen : folder;
        }
        call->error = (Error){ .kind = ERROR_NONE };
    }
    return chosen;
}

/* With the lock held. It shares the first context's connections. NULL if it cannot be made. */
static const Context *mcp_context_in(McpServer *server, const char *folder) {
    McpRoots *roots = &server->roots;
    for (size_t i = 0; i < roots->count; i++)
        if (strcmp(roots->contexts[i]->folder, folder) == 0)
            return roots->contexts[i];
    Context *context = roots->count < MCP_MAX_PROJECTS ? ARENA_NEW(&roots->arena, Context) : NULL;
    const char *copy = context ? arena_string(&roots->arena, str_of(folder)) : "";
    Context **place = *copy ? (Context **)ARENA_PUSH(&roots->arena, roots->contexts, roots->count) : NULL;
    if (!place)
        return NULL;
    *context = *server->options.context;
    context->folder = copy;
    context->profile_cache = NULL;
    context->journal_cache = NULL;
    context_forget_files(context); /* without caches it is only slower */
    return *place = context;
}

void mcp_heed_roots(McpServer *server, const Json *result) {
    if (!server->options.follows_roots)
        return;
    Call call = { 0 };
    const char *folder = mcp_choose_root(&call, json_get(result, "roots"));
    pthread_mutex_lock(&server->lock);
    server->roots.current = !call_ok(&call) ? NULL : folder ? mcp_context_in(server, folder) : server->options.context;
    server->roots.awaited_until = 0;
    server->roots.asked_at = clock_steady_ms();
    pthread_cond_broadcast(&server->changed);
    pthread_mutex_unlock(&server->lock);
    arena_free(&call.arena);
}

bool mcp_settle_project(McpRequest *request) {
    static const char question[] = "\"requestState\":\"" MCP_ROOTS_ID "\",\"inputRequests\":{\"" MCP_ROOTS_ID
                                   "\":{\"method\":\"roots/list\",\"params\":{}}}";
    McpServer *server = request->message->server;
    McpRoots *roots = &server->roots;
    const char *state = json_string(json_get(request->params, "requestState"));
    if (str_is(str_of(state), MCP_ROOTS_ID))
        mcp_heed_roots(server, json_get(json_get(request->params, "inputResponses"), MCP_ROOTS_ID));
    pthread_mutex_lock(&server->lock);
    while (!request->is_cancelled && !server->is_stopping && roots->awaited_until &&
           mcp_wait_until(server, roots->awaited_until)) {
    }
    request->context = roots->current;
    bool must_ask = server->options.follows_roots && request->client.has_roots &&
                    request->client.revision->is_stateless && !state &&
                    (!roots->asked_at || clock_steady_ms() - roots->asked_at > MCP_ROOTS_LAST_MS);
    pthread_mutex_unlock(&server->lock);
    if (must_ask)
        mcp_reply_in_pieces(request, "input_required", &(McpPiece){ .bytes = str_of(question) }, 1);
    else if (!request->context) /* any other project would have other databases */
        mcp_reply_error(
            request, MCP_INTERNAL_ERROR,
            "could not open the client's root: out of memory, or more than 256 projects. Start agentdb again.", NULL);
    return !must_ask && request->context;
}

void mcp_close_roots(McpRoots *roots) {
    for (size_t i = 0; i < roots->count; i++) {
        roots->contexts[i]->pool = NULL;
        context_close(roots->contexts[i]);
    }
    arena_free(&roots->arena);
}

#endif
