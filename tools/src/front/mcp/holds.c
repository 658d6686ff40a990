#include "front/mcp/holds.h"

#ifndef AGENTDB_OMIT_MAIN

#include "base/clock.h"
#include "base/thread.h"
#include "front/mcp/output.h"
#include "tool/arguments.h"
#include "tool/resolve.h"

#include <errno.h>
#include <stdlib.h>

enum { MCP_OUTCOME_LIFETIME_MS = 60 * 60 * 1000, MCP_MAX_COLLECTED = 100 };

/* ---- Finding */

/* An agent that repeats a call may well change these, and it is still the same statement. */
static bool mcp_is_incidental(Str argument) {
    static const char *const names[] = { "approval", "timeout",          "format",           "maxRows",      "maxBytes",
                                         "profile",  "allowDestructive", "allowWriteStages", "maxCellChars", "uri",
                                         "readOnly", "database",         "purpose" };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (str_is(argument, names[i]))
            return true;
    return false;
}

/* The connection counts by where it leads, however the call named it. */
Sha256 mcp_key_of(const McpRequest *request) {
    Call call = { 0 };
    Buffer text = { .arena = &call.arena };
    const Json *arguments = request->arguments;
    for (const Argument *argument = request->tool->arguments; argument->name; argument++) {
        const Json *value = json_get(arguments, argument->name);
        json_add_comma(&text);
        json_add_value(&text, mcp_is_incidental(str_of(argument->name)) || argument_is_idle(value) ? NULL : value);
    }
    Profile profile;
    if (resolve_profile(&call, request->context, resolve_wish_of(arguments), &profile))
        buffer_add(&text, target_key(&call.arena, &profile.target));
    Sha256 key = sha256_of(buffer_text(&text));
    request->message->arena.exhausted |= call.arena.exhausted;
    arena_free(&call.arena);
    return key;
}

McpHold *mcp_hold_by_id(const McpServer *server, Str id) {
    for (McpHold *hold = server->holds; hold; hold = hold->next)
        for (size_t i = 0; i < hold->ids.count; i++)
            if (str_is(id, hold->ids.items[i]))
                return hold;
    return NULL;
}

McpHold *mcp_uncollected_hold(const McpServer *server, const Sha256 *key) {
    McpHold *hold = server->holds;
    while (hold && (hold->is_collected || strcmp(hold->key.hex, key->hex) != 0))
        hold = hold->next;
    return hold;
}

static bool mcp_hold_has_call(const McpServer *server, const McpHold *hold, bool counts_cancelled) {
    for (const McpRequest *request = server->in_flight; request; request = request->next_in_flight)
        if (request->hold == hold && (counts_cancelled || !request->is_cancelled))
            return true;
    return false;
}

bool mcp_hold_is_undecided(const McpHold *hold) {
    if (hold->has_ended || !hold->is_queued)
        return !hold->has_ended;
    return queue_is_waiting(hold->server->options.context->state_folder, hold->id.text);
}

/* ---- The hold's own thread */

static void mcp_take_prompt_back(McpServer *server, const McpPrompt *prompt) {
    Arena arena = { 0 };
    const char *params =
        arena_printf(&arena, "{\"requestId\":\"%s\",\"reason\":\"the request no longer waits\"}", prompt->token);
    mcp_send(&server->peer, NULL, "notifications/cancelled", str_of(params));
    arena_free(&arena);
}

/* A prompt for an earlier request must not answer this one. */
static void mcp_on_queued(Job *job, const char *id, Str request) {
    McpHold *hold = job->caller.front;
    pthread_mutex_lock(&hold->server->lock);
    memcpy(hold->id.text, id, QUEUE_ID_LENGTH);
    hold->request = request;
    hold->is_queued = true;
    names_add(&job->call.arena, &hold->ids, id);
    McpPrompt prompt = hold->prompt;
    hold->prompt = (McpPrompt){ 0 };
    hold->has_said_pending = false;
    pthread_cond_broadcast(&hold->server->changed);
    pthread_mutex_unlock(&hold->server->lock);
    if (prompt.is_sent)
        mcp_take_prompt_back(hold->server, &prompt);
}

/* Whoever collects it may not know that the call was made before. */
static void mcp_note_outcome_is_kept(Job *job) {
    Buffer notice = { .arena = &job->call.arena };
    buffer_add(&notice, STR("This is the outcome of the same call made earlier, which ended at "));
    clock_add_iso(&notice, clock_wall_ms() / 1000 * 1000);
    buffer_add(&notice, STR("; nothing has run again."));
    job_add_notice(job, buffer_text(&notice).ptr);
}

static void *mcp_keep_hold(void *subject) {
    McpHold *hold = subject;
    McpServer *server = hold->server;
    Job *job = &hold->job;
    bool has_run = job_run(job) || (job->ticket && job->ticket->state == TICKET_APPROVED);

    pthread_mutex_lock(&server->lock);
    if (!mcp_hold_has_call(server, hold, false))
        mcp_note_outcome_is_kept(job);
    hold->result = mcp_result_of(job);
    hold->has_ended = true;
    hold->ended_at = clock_steady_ms();
    hold->is_collected = hold->is_abandoned && !has_run;
    cancel_close(&hold->cancel);
    McpPrompt prompt = hold->prompt;
    hold->prompt = (McpPrompt){ 0 };
    pthread_cond_broadcast(&server->changed);
    pthread_mutex_unlock(&server->lock);

    if (prompt.is_sent)
        mcp_take_prompt_back(server, &prompt);
    return NULL;
}

/* The job gets copies of all that it would share with the request. */
static bool mcp_prepare_hold(McpHold *hold, const McpRequest *request) {
    Job *job = &hold->job;
    *job = mcp_job(request);
    Arena *arena = &job->call.arena;
    job->arguments = json_parse(arena, arena_copy(arena, request->arguments->text), NULL);
    job->caller.asker = arena_string(arena, str_of(request->client.name));
    job->caller.wants_rows = !hold->server->options.is_compact; /* a later call may be of another revision */
    job->caller.front = hold;
    job->caller.approver.on_queued = mcp_on_queued;
    job->call.cancel = &hold->cancel;
    errno = ENOMEM;
    return !arena->exhausted && cancel_open(&hold->cancel);
}

McpHold *mcp_start_hold(const McpRequest *request, const Sha256 *key) {
    McpServer *server = request->message->server;
    McpHold *hold = calloc(1, sizeof *hold);
    if (!hold)
        return NULL;
    *hold = (McpHold){ .next = server->holds, .server = server, .key = *key };
    bool is_prepared = mcp_prepare_hold(hold, request);
    if (is_prepared && server->is_stopping)
        cancel_request(&hold->cancel);
    int cause = is_prepared ? thread_start(&hold->thread, mcp_keep_hold, hold) : errno;
    if (is_prepared && !cause)
        return server->holds = hold;
    if (is_prepared)
        cancel_close(&hold->cancel);
    arena_free(&hold->job.call.arena);
    free(hold);
    errno = cause;
    return NULL;
}

/* ---- Ending */

void mcp_abandon_hold_if_unwanted(McpServer *server, McpHold *hold) {
    if (hold->has_ended || mcp_hold_has_call(server, hold, false))
        return;
    hold->is_abandoned = true;
    cancel_request(&hold->cancel);
}

bool mcp_has_live_holds(const McpServer *server) {
    const McpHold *hold = server->holds;
    while (hold && hold->has_ended)
        hold = hold->next;
    return hold != NULL;
}

void mcp_stop_holds(McpServer *server, bool running_ones_too) {
    for (McpHold *hold = server->holds; hold; hold = hold->next)
        if (running_ones_too ? !hold->has_ended : mcp_hold_is_undecided(hold))
            cancel_request(&hold->cancel);
}

static void mcp_free_hold(McpHold **link) {
    McpHold *hold = *link;
    pthread_join(hold->thread, NULL);
    *link = hold->next;
    job_end(&hold->job);
    free(hold);
}

void mcp_sweep_holds(McpServer *server) {
    int64_t oldest = clock_steady_ms() - MCP_OUTCOME_LIFETIME_MS;
    size_t collected = 0;
    for (McpHold **link = &server->holds, *hold; (hold = *link);) {
        bool is_surplus = hold->is_collected && ++collected > MCP_MAX_COLLECTED;
        if (hold->has_ended && (is_surplus || hold->ended_at < oldest) && !mcp_hold_has_call(server, hold, true))
            mcp_free_hold(link);
        else
            link = &hold->next;
    }
}

void mcp_free_holds(McpServer *server) {
    while (server->holds)
        mcp_free_hold(&server->holds);
}

#endif
