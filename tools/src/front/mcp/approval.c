#include "front/mcp/approval.h"

#ifndef AGENTDB_OMIT_MAIN

#include "base/clock.h"
#include "front/mcp/holds.h"
#include "front/mcp/output.h"
#include "front/mcp/prompt.h"
#include "tool/arguments.h"

#include <errno.h>

/* Without a prompt, the user may not know of the request until the agent has had an answer and can say so. */
enum { MCP_UNANNOUNCED_WAIT_MS = 10000 };

#define MCP_WHERE_TO_ANSWER "in a terminal with \"agentdb approve\", or on the page of \"agentdb ui\""

/* ---- Waiting, with the lock held */

static bool mcp_must_wait(const McpRequest *request) {
    return !request->is_cancelled && !request->hold->has_ended;
}

static void mcp_report_progress(const McpRequest *request) {
    const Json *token = json_get(json_get(request->params, "_meta"), "progressToken");
    if (!json_is(token, JSON_STRING) && !json_is(token, JSON_NUMBER))
        return;
    Buffer params = { .arena = &request->message->arena };
    buffer_add(&params, STR("{\"progress\":0,\"progressToken\":"));
    json_add_value(&params, token);
    json_add_string_member(&params, "message", "Waiting for your approval " MCP_WHERE_TO_ANSWER ".");
    buffer_add_char(&params, '}');
    McpServer *server = request->message->server;
    pthread_mutex_unlock(&server->lock);
    mcp_send(request->message->peer, NULL, "notifications/progress", buffer_text(&params));
    pthread_mutex_lock(&server->lock);
}

/* Until the hold ends or is queued again, or for as long as a call may wait; but the first call gives up early where
 * nobody seems to be looking. */
static void mcp_wait_for_outcome(McpServer *server, const McpRequest *request, int64_t start, size_t round) {
    const McpHold *hold = request->hold;
    int64_t deadline = start + server->options.wait_ms, early = start + MCP_UNANNOUNCED_WAIT_MS;
    if (!hold->has_said_pending) {
        while (mcp_must_wait(request) && hold->ids.count == round && !hold->prompt.was_dismissed &&
               mcp_wait_until(server, hold->prompt.is_sent || deadline < early ? deadline : early)) {
        }
        if (mcp_hold_is_undecided(hold))
            return;
    }
    while (mcp_must_wait(request) && hold->ids.count == round && mcp_wait_until(server, deadline)) {
    }
}

static Error mcp_pending(const McpHold *hold, Arena *arena) {
    const char *again = arena_printf(arena, "repeat this call with approval \"%s\" to get the outcome", hold->id.text);
    if (!mcp_hold_is_undecided(hold))
        return (Error){ .kind = ERROR_PENDING,
                        .message = "the user has answered, and the outcome is not there yet",
                        .hint = arena_printf(arena, "Do not send it anew; %s.", again) };
    return (Error){ .kind = ERROR_PENDING,
                    .message = "the statement is waiting for the user's approval",
                    .hint = arena_printf(arena,
                                         "Nothing has run yet. Ask the user to answer it " MCP_WHERE_TO_ANSWER
                                         ". It runs once, as soon as they approve; %s.",
                                         again) };
}

/* Sees the call through to its answer. The lock is released while anything is sent. */
static void mcp_attend(McpServer *server, McpRequest *request, McpHold *hold) {
    int64_t start = clock_steady_ms();
    request->hold = hold;
    while (mcp_must_wait(request) && !hold->is_queued)
        pthread_cond_wait(&server->changed, &server->lock);
    for (size_t round = 0; mcp_must_wait(request) && round != hold->ids.count;) {
        round = hold->ids.count;
        if (mcp_prompt(request))
            return;
        if (!request->is_cancelled && mcp_hold_is_undecided(hold))
            mcp_report_progress(request);
        mcp_wait_for_outcome(server, request, start, round);
    }
    if (request->is_cancelled)
        return;

    bool has_ended = hold->has_ended;
    Error pending = has_ended ? (Error){ 0 } : mcp_pending(hold, &request->message->arena);
    *(has_ended ? &hold->is_collected : &hold->has_said_pending) = true;
    pthread_mutex_unlock(&server->lock);
    if (has_ended)
        mcp_reply_result(request, &hold->result);
    else
        mcp_reply_failure(request, pending, hold->id.text);
    pthread_mutex_lock(&server->lock);
}

/* ---- Finding the call's hold */

/* One that is being withdrawn may yet have run, so its end is awaited. */
static McpHold *mcp_hold_of_same_call(McpServer *server, const McpRequest *request, const Sha256 *key) {
    const char *state = json_string(json_get(request->params, "requestState"));
    McpHold *hold = mcp_hold_of_token(server, str_of(state));
    if (hold && strcmp(hold->key.hex, key->hex) == 0)
        return hold;
    while ((hold = mcp_uncollected_hold(server, key)) && hold->is_abandoned && !hold->has_ended)
        pthread_cond_wait(&server->changed, &server->lock);
    return hold;
}

static bool mcp_has_holds(McpServer *server) {
    pthread_mutex_lock(&server->lock);
    mcp_sweep_holds(server);
    bool has_holds = server->holds != NULL;
    pthread_mutex_unlock(&server->lock);
    return has_holds;
}

/* False if the call has no hold and is not to start one. */
static bool mcp_attend_hold(McpRequest *request, bool may_start) {
    McpServer *server = request->message->server;
    const char *id = json_string(json_get(request->arguments, "approval"));
    Sha256 key = mcp_key_of(request);
    if (request->message->arena.exhausted) {
        mcp_reply_error(request, MCP_INTERNAL_ERROR, NULL, NULL);
        return true;
    }

    Error error = { .kind = ERROR_NONE };
    pthread_mutex_lock(&server->lock);
    McpHold *hold = id ? mcp_hold_by_id(server, str_of(id)) : mcp_hold_of_same_call(server, request, &key);
    if (!hold && may_start && !request->is_cancelled && !(hold = mcp_start_hold(request, &key))) {
        Arena *arena = &request->message->arena;
        error = (Error){ .kind = ERROR_INTERNAL, .hint = "Nothing ran." };
        error.message = arena_printf(arena, "could not ask for approval: %s", error_system_text(arena, errno));
    } else if (hold && strcmp(hold->key.hex, key.hex) != 0) {
        error = (Error){ .kind = ERROR_VALIDATION,
                         .message = "that approval is for another statement, other arguments or another connection",
                         .hint = "Repeat the call that answered pending unchanged, or leave approval out." };
    } else if (hold) {
        mcp_attend(server, request, hold);
        request->hold = NULL;
    }
    pthread_mutex_unlock(&server->lock);
    if (error.kind)
        mcp_reply_failure(request, error, NULL);
    return hold || may_start;
}

static bool mcp_has_valid_arguments(const McpRequest *request) {
    Call call = { 0 };
    bool is_valid = arguments_check(&call, request->tool, request->arguments);
    request->message->arena.exhausted |= call.arena.exhausted;
    arena_free(&call.arena);
    return is_valid || request->message->arena.exhausted;
}

bool mcp_join_approval(McpRequest *request) {
    bool may_have_asked = json_is(json_get(request->arguments, "readOnly"), JSON_FALSE) ||
                          json_string(json_get(request->arguments, "approval"));
    return request->tool->can_write && may_have_asked && mcp_has_holds(request->message->server) &&
           mcp_has_valid_arguments(request) && mcp_attend_hold(request, false);
}

void mcp_seek_approval(McpRequest *request) {
    mcp_attend_hold(request, true);
}

#endif
