/* The queue, for the page: watching it, showing a request, answering one, and what became of it. */
#include "front/page/ui.h"

#ifndef AGENTDB_OMIT_MAIN

#include "approval/audit.h"
#include "approval/fate.h"
#include "approval/view.h"

#include <stdio.h>

enum {
    UI_LOOK_MS = 100,
    UI_LOOKS_PER_SURVEY = 10, /* projects and grants cost more to look at than the queue */
    UI_SURVEYS_PER_WATCH = 2, /* then it answers anyway, so that the page can tell silence from a stopped server */
    UI_MAX_ENDED = 20,
};

/* ---- Notes: what is known of a request beyond its file */

void ui_note_own_request(Ui *ui, const char *id, const char *tag) {
    pthread_mutex_lock(&ui->lock);
    UiOwnRequest *own = &ui->own_requests[ui->own_request_count++ % COUNT_OF(ui->own_requests)];
    (void)snprintf(own->id.text, sizeof own->id.text, "%s", id);
    (void)snprintf(own->tag, sizeof own->tag, "%s", tag);
    pthread_mutex_unlock(&ui->lock);
}

static const char *ui_tag_of(Arena *arena, Ui *ui, const char *id) {
    const char *tag = NULL;
    pthread_mutex_lock(&ui->lock);
    for (size_t i = 0; i < COUNT_OF(ui->own_requests) && !tag; i++)
        if (strcmp(ui->own_requests[i].id.text, id) == 0)
            tag = arena_string(arena, str_of(ui->own_requests[i].tag));
    pthread_mutex_unlock(&ui->lock);
    return tag;
}

/* Without a fate, it waits. */
static void ui_add_note(Buffer *out, Ui *ui, const char *id, const Json *fate) {
    buffer_add_char(out, '{');
    json_add_string_member(out, "id", id);
    json_add_string_member(out, "tag", ui_tag_of(out->arena, ui, id));
    json_add_string_member(out, "state", fate ? outcome_name(outcome_of(fate)) : "waiting");
    if (fate && outcome_of(fate) != OUTCOME_STARTED) {
        Buffer sentence = { .arena = out->arena };
        outcome_add_sentence(&sentence, fate);
        json_add_string_member(out, "outcome", buffer_text(&sentence).ptr);
        json_add_string_member(out, "summary", json_string(json_get(fate, "summary")));
        json_add_string_member(out, "project", json_string(json_get(fate, "project")));
    }
    buffer_add_char(out, '}');
}

/* The outcomes are listed after the queue, so a request that ends in between is in one of the two. */
static void ui_add_notes(Call *call, Buffer *out, Ui *ui, const Waiting *waiting) {
    const char *state_folder = ui->first->state_folder;
    Names ids = outcome_list(&call->arena, state_folder, UI_MAX_ENDED);
    for (size_t i = 0; i < waiting->decided_count; i++)
        if (!names_contain(ids, waiting->decided[i].text))
            names_add(&call->arena, &ids, waiting->decided[i].text);
    json_open_array(out, "notes");
    for (size_t i = 0; i < ids.count; i++) {
        const Json *fate = outcome_read(&call->arena, state_folder, ids.items[i]);
        if (fate || (fate = fate_of(call, state_folder, ids.items[i]))) {
            json_add_comma(out);
            ui_add_note(out, ui, ids.items[i], fate);
        }
    }
    for (size_t i = 0; i < waiting->count; i++)
        if (ui_tag_of(&call->arena, ui, waiting->ids[i].text)) {
            json_add_comma(out);
            ui_add_note(out, ui, waiting->ids[i].text, NULL);
        }
    buffer_add_char(out, ']');
}

/* ---- Watching */

static void ui_add_ids(Buffer *out, const char *key, const RequestId *ids, size_t count) {
    json_open_array(out, key);
    for (size_t i = 0; i < count; i++) {
        json_add_comma(out);
        json_add_string(out, str_of(ids[i].text));
    }
    buffer_add_char(out, ']');
}

/* "activity" changes whenever the log does. */
static void ui_add_survey(Call *call, Buffer *out, const Ui *ui) {
    ui_add_projects(call, out, ui);
    ui_add_grants(out, ui);
    unsigned long long stamp = audit_stamp(&call->arena, ui->first->state_folder);
    json_add_string_member(out, "activity", arena_printf(&call->arena, "%llx", stamp));
}

/* All that the notes depend on, so that they need not be read to learn that they are as they were. */
static void ui_add_queue(Call *call, Buffer *out, Ui *ui, Waiting *waiting) {
    pthread_mutex_lock(&ui->lock);
    json_add_integer_member(out, "asked", (int64_t)ui->own_request_count);
    pthread_mutex_unlock(&ui->lock);
    queue_list(call, ui->first->state_folder, waiting);
    ui_add_ids(out, "waiting", waiting->ids, waiting->count);
    ui_add_ids(out, "decided", waiting->decided, waiting->decided_count);
}

/* Looks until the state is not the one seen, or for a second. True if it has added the state to the answer. */
static bool ui_watch_a_while(UiExchange *exchange, Call *round, Str seen, bool is_last) {
    Buffer state = { .arena = &round->arena };
    buffer_add_char(&state, '{');
    ui_add_survey(round, &state, exchange->ui);
    size_t surveyed = state.len;
    for (int look = 0; look < UI_LOOKS_PER_SURVEY && call_ok(round); look++) {
        Waiting waiting;
        state.len = surveyed;
        ui_add_queue(round, &state, exchange->ui, &waiting);
        Sha256 version = sha256_of(buffer_text(&state));
        if (call_ok(round) && (is_last || !str_is(seen, version.hex))) {
            buffer_add(&exchange->out, str_skip(buffer_text(&state), strlen("{")));
            json_add_string_member(&exchange->out, "version", version.hex);
            Call reading = { 0 }; /* a log that cannot be read must not hide the queue */
            ui_add_notes(&reading, &exchange->out, exchange->ui, &waiting);
            arena_free(&reading.arena);
            return true;
        }
        call_sleep(round, UI_LOOK_MS);
    }
    return false;
}

/* A long poll, since a browser slows the timers of a tab in the background but not its requests. */
bool ui_watch(UiExchange *exchange) {
    Call *call = exchange->call;
    Str seen = json_get_string(exchange->body, "version");
    bool is_answered = false;
    for (int surveys = 0; !is_answered && call_ok(call); surveys++) {
        Call round = { .cancel = call->cancel };
        is_answered = ui_watch_a_while(exchange, &round, seen, surveys >= UI_SURVEYS_PER_WATCH);
        if (!call_ok(&round))
            call_fail(call, round.error.kind, NULL, "%s", round.error.message);
        arena_free(&round.arena);
    }
    return is_answered;
}

/* ---- One request */

bool ui_request(UiExchange *exchange) {
    const char *id = ui_required(exchange, "id");
    Request request;
    if (!id || !queue_read(&exchange->call->arena, exchange->ui->first->state_folder, id, &request))
        return call_fail(exchange->call, ERROR_POLICY, NULL,
                         "the request no longer waits, is damaged, or is from a newer agentdb");
    json_add_key(&exchange->out, "request");
    view_add_json(&exchange->out, &request);
    ui_add_grant_offer(&exchange->out, request.json);
    return true;
}

bool ui_fate(UiExchange *exchange) {
    const char *id = ui_required(exchange, "id");
    const Json *fate = id ? fate_of(exchange->call, exchange->ui->first->state_folder, id) : NULL;
    if (fate) {
        json_add_key(&exchange->out, "note");
        ui_add_note(&exchange->out, exchange->ui, id, fate);
    }
    return call_ok(exchange->call);
}

bool ui_answer(UiExchange *exchange) {
    const char *id = ui_required(exchange, "id"), *digest = ui_required(exchange, "digest");
    const char *state_folder = exchange->ui->first->state_folder;
    bool approves = ui_is_set(exchange, "approves"), grants = approves && json_get(exchange->body, "grantMinutes");
    Grant grant;
    int64_t lasts_ms = 0;
    return id && digest && (!grants || ui_read_grant(exchange, id, digest, &grant, &lasts_ms)) &&
           queue_answer(exchange->call, state_folder, id, digest, approves) &&
           (!grants || grants_add(exchange->call, state_folder, &grant, lasts_ms));
}

#endif
