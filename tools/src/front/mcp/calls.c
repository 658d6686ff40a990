#include "front/mcp/calls.h"

#ifndef AGENTDB_OMIT_MAIN

#include "front/mcp/approval.h"
#include "front/mcp/holds.h"
#include "front/mcp/output.h"
#include "front/mcp/roots.h"
#include "front/mcp/tools.h"

#include <errno.h>

void mcp_admit_call(McpRequest *request) {
    McpMessage *message = request->message;
    *message->last_call = request;
    message->last_call = &request->next_call;
    McpServer *server = message->server;
    pthread_mutex_lock(&server->lock);
    request->next_in_flight = server->in_flight;
    server->in_flight = request;
    pthread_mutex_unlock(&server->lock);
}

static void mcp_dismiss_call(McpServer *server, McpRequest *request) {
    pthread_mutex_lock(&server->lock);
    McpRequest **link = &server->in_flight;
    while (*link != request)
        link = &(*link)->next_in_flight;
    *link = request->next_in_flight;
    if (server->is_stopping)
        pthread_cond_broadcast(&server->changed);
    pthread_mutex_unlock(&server->lock);
}

/* With the lock held. */
static void mcp_cancel(McpServer *server, McpRequest *request) {
    request->is_cancelled = true;
    if (request->turn)
        cancel_request(&request->turn->cancel);
    if (request->hold)
        mcp_abandon_hold_if_unwanted(server, request->hold);
    pthread_cond_broadcast(&server->changed);
}

/* Over HTTP each client counts its own ids, and only its session tells it from the others. */
static bool mcp_is_same_client(const McpPeer *a, const McpPeer *b) {
    return a == b ||
           (a->http && b->http && a->http->mcp_session.len && str_equal(a->http->mcp_session, b->http->mcp_session));
}

void mcp_cancel_call(const McpMessage *message, const Json *id) {
    McpServer *server = message->server;
    pthread_mutex_lock(&server->lock);
    for (McpRequest *request = server->in_flight; request; request = request->next_in_flight)
        if (json_is(id, request->id->type) && str_equal(id->text, request->id->text) &&
            mcp_is_same_client(message->peer, request->message->peer))
            mcp_cancel(server, request);
    pthread_mutex_unlock(&server->lock);
}

void mcp_cancel_calls_if(McpServer *server, bool (*is_unwanted)(const McpRequest *)) {
    pthread_mutex_lock(&server->lock);
    for (McpRequest *request = server->in_flight; request; request = request->next_in_flight)
        if (is_unwanted(request))
            mcp_cancel(server, request);
    pthread_mutex_unlock(&server->lock);
}

void mcp_stop_calls(McpServer *server) {
    for (McpRequest *request = server->in_flight; request; request = request->next_in_flight)
        if (request->turn)
            cancel_request(&request->turn->cancel);
}

/* ---- Turns */

static McpTurn *mcp_free_turn(McpServer *server) {
    for (McpTurn *turn = server->turns; turn < server->turns + MCP_TURNS; turn++)
        if (!turn->is_taken)
            return turn;
    return NULL;
}

/* Gives the call its means of being cancelled, or fails it. */
static bool mcp_take_turn(Job *job) {
    McpRequest *request = job->caller.front;
    McpServer *server = request->message->server;
    Call *call = &job->call;
    pthread_mutex_lock(&server->lock);
    McpTurn *turn;
    while (!(turn = mcp_free_turn(server)) && !request->is_cancelled &&
           mcp_wait_until(server, call->deadline ? call->deadline : INT64_MAX)) {
    }
    if (request->is_cancelled || server->has_stopped) {
        call_fail(call, ERROR_TIMEOUT, NULL, "cancelled");
    } else if (!turn) {
        call_fail(call, ERROR_TIMEOUT, "Nothing ran. Send fewer calls at once, or wait for the others to end.",
                  "timed out after %lld ms behind %d other calls", (long long)call->timeout_ms, MCP_TURNS);
    } else if (!turn->is_open && !cancel_open(&turn->cancel)) {
        call_fail(call, ERROR_INTERNAL, NULL, "could not open a pipe: %s", error_system_text(&call->arena, errno));
    } else {
        turn->is_open = turn->is_taken = true;
        request->turn = turn;
        call->cancel = &turn->cancel;
    }
    pthread_mutex_unlock(&server->lock);
    return call_ok(call);
}

static void mcp_give_turn_back(McpServer *server, McpRequest *request, Call *call) {
    pthread_mutex_lock(&server->lock);
    if (request->turn) {
        cancel_clear(&request->turn->cancel);
        request->turn->is_taken = false;
        request->turn = NULL;
        pthread_cond_broadcast(&server->changed);
    }
    pthread_mutex_unlock(&server->lock);
    call->cancel = NULL;
}

/* ---- Running */

/* False, having run and answered nothing, if the call needs a person. */
static bool mcp_run_unasked(McpServer *server, McpRequest *request) {
    Job job = mcp_job(request);
    job.caller.approver.defers = true;
    job.caller.front = request;
    job.caller.await_turn = mcp_take_turn;
    job_run(&job);
    mcp_give_turn_back(server, request, &job.call);
    bool needs_person = job.call.error.kind == ERROR_PENDING;
    if (!needs_person) {
        McpResult result = mcp_result_of(&job);
        mcp_reply_result(request, &result);
    }
    job_end(&job);
    return !needs_person;
}

void mcp_run(McpMessage *message) {
    for (McpRequest *request = message->calls; request; request = request->next_call) {
        if (mcp_settle_project(request) && !mcp_join_approval(request) && !mcp_run_unasked(message->server, request))
            mcp_seek_approval(request);
        mcp_dismiss_call(message->server, request);
    }
    mcp_end_message(message);
}

#endif
