#include "front/mcp/prompt.h"

#ifndef AGENTDB_OMIT_MAIN

#include "approval/view.h"
#include "base/file.h"
#include "front/mcp/holds.h"
#include "front/mcp/output.h"

#include <stdio.h>

/* A dialog may cut what is longer, and nobody should approve what they could not read. */
enum { MCP_MAX_PROMPT_BYTES = 8192 };

/* ---- Answers */

McpHold *mcp_hold_of_token(const McpServer *server, Str token) {
    Str id, nonce;
    return str_cut(token, '.', &id, &nonce) ? mcp_hold_by_id(server, id) : NULL;
}

/* Clients with nobody at them cancel, fail, or accept with an empty form. None of that is a decision. */
static bool mcp_heed(McpHold *hold, Str token, const Json *answer) {
    if (!token.len || !str_is(token, hold->prompt.token) || hold->is_abandoned)
        return false;
    Str action = str_of(json_string(json_get(answer, "action")));
    const Json *approve = str_is(action, "accept") ? json_get(json_get(answer, "content"), "approve") : NULL;
    bool is_yes = json_is(approve, JSON_TRUE), is_no = json_is(approve, JSON_FALSE) || str_is(action, "decline");
    Call call = { 0 };
    Sha256 digest = sha256_of(hold->request);
    bool has_decided = (is_yes || is_no) && queue_answer(&call, hold->server->options.context->state_folder,
                                                         hold->id.text, digest.hex, is_yes);
    arena_free(&call.arena);
    hold->prompt = (McpPrompt){ .was_dismissed = !has_decided };
    pthread_cond_broadcast(&hold->server->changed);
    return true;
}

void mcp_heed_response(McpServer *server, const Json *id, const Json *result) {
    Str token = str_of(json_string(id));
    pthread_mutex_lock(&server->lock);
    McpHold *hold = mcp_hold_of_token(server, token);
    if (hold)
        mcp_heed(hold, token, result);
    pthread_mutex_unlock(&server->lock);
}

/* ---- Questions */

/* The params of elicitation/create, or nothing if the request is too long for it. Some clients render Markdown,
 * hence the fence, which no line of the view can close: each starts with a margin of ours. */
static Str mcp_question(Arena *arena, Str request) {
    Buffer message = { .arena = arena }, params = { .arena = arena };
    buffer_add(&message, STR("Execute this on the database?\n```\n"));
    view_add_text(&message, json_parse(arena, request, NULL), 0, 0);
    buffer_add(&message, STR("```"));
    buffer_add(&params, STR("{\"mode\":\"form\",\"message\":"));
    json_add_string(&params, buffer_text(&message));
    buffer_add(&params, STR(",\"requestedSchema\":{\"type\":\"object\",\"properties\":{\"approve\":{\"type\":"
                            "\"boolean\",\"title\":\"Execute\",\"default\":false}},\"required\":[\"approve\"]}}"));
    return arena->exhausted || message.len > MCP_MAX_PROMPT_BYTES ? STR("") : buffer_text(&params);
}

static bool mcp_open_prompt(McpHold *hold) {
    unsigned long long nonce[2];
    hold->prompt.was_dismissed = false;
    if (!*hold->prompt.token && file_random_bytes(nonce, sizeof nonce))
        (void)snprintf(hold->prompt.token, sizeof hold->prompt.token, "%s.%016llx%016llx", hold->id.text, nonce[0],
                       nonce[1]);
    return *hold->prompt.token != '\0';
}

static void mcp_require_input(const McpRequest *request, const char *token, Str question) {
    const McpPiece pieces[] = {
        { .bytes = STR("\"requestState\":\"") },
        { .bytes = str_of(token) },
        { .bytes = STR("\",\"inputRequests\":{\"approval\":{\"method\":\"elicitation/create\",\"params\":") },
        { .bytes = question },
        { .bytes = STR("}}") },
    };
    mcp_reply_in_pieces(request, "input_required", pieces, COUNT_OF(pieces));
}

bool mcp_prompt(McpRequest *request) {
    McpHold *hold = request->hold;
    const Json *answer = json_get(json_get(request->params, "inputResponses"), "approval");
    if (answer && mcp_heed(hold, str_of(json_string(json_get(request->params, "requestState"))), answer))
        return false;
    if (!request->client.can_prompt || hold->prompt.is_sent || !mcp_hold_is_undecided(hold))
        return false;
    Str question = mcp_question(&request->message->arena, hold->request);
    if (!question.len || !mcp_open_prompt(hold))
        return false;

    bool is_stateless = request->client.revision->is_stateless;
    hold->prompt.is_sent = !is_stateless;
    McpPrompt prompt = hold->prompt;
    pthread_mutex_unlock(&hold->server->lock);
    if (is_stateless)
        mcp_require_input(request, prompt.token, question);
    else
        mcp_send(request->message->peer, prompt.token, "elicitation/create", question);
    pthread_mutex_lock(&hold->server->lock);
    return is_stateless;
}

#endif
