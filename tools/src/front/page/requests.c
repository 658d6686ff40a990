/* The queue, for the page: watching it, showing a request, answering one, and what became of it. */
#include "front/page/ui.h"

#ifndef AGENTDB_OMIT_MAIN

#include "approval/audit.h"
#include "approval/view.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    UI_LOOK_MS = 100,
    UI_LOOKS_PER_SURVEY = 10, /* the projects and the log cost more to look at than the queue */
    UI_LOOKS_PER_WATCH = 250,
};

/* ---- Notes. Each of these three needs the lock. */

static bool ui_note_is_running(const UiNote *note) {
    return str_is(str_of(note->state), "running");
}

static void ui_clear_note(UiNote *note) {
    if (ui_note_is_running(note))
        queue_close_receipt(&note->receipt);
    free(note->outcome);
    *note = (UiNote){ 0 };
}

static UiNote *ui_note_of(Ui *ui, const char *id) {
    for (size_t i = 0; i < COUNT_OF(ui->notes); i++)
        if (strcmp(ui->notes[i].id.text, id) == 0)
            return &ui->notes[i];
    UiNote *note = &ui->notes[ui->notes_made++ % COUNT_OF(ui->notes)];
    ui_clear_note(note);
    snprintf(note->id.text, sizeof note->id.text, "%s", id);
    note->state = "waiting";
    return note;
}

void ui_note_own_request(Ui *ui, const char *id, const char *tag) {
    pthread_mutex_lock(&ui->lock);
    UiNote *note = ui_note_of(ui, id);
    snprintf(note->tag, sizeof note->tag, "%s", tag);
    pthread_mutex_unlock(&ui->lock);
}

void ui_close_notes(Ui *ui) {
    for (size_t i = 0; i < COUNT_OF(ui->notes); i++)
        ui_clear_note(&ui->notes[i]);
}

static void ui_collect_outcome(Arena *arena, UiNote *note) {
    const Json *outcome = queue_outcome(arena, &note->receipt);
    if (!outcome)
        return;
    Buffer sentence = { .arena = arena };
    view_add_outcome(&sentence, outcome);
    queue_close_receipt(&note->receipt);
    note->outcome = strdup(buffer_text(&sentence).ptr);
    note->state = str_is(str_of(json_string(json_get(outcome, "outcome"))), "ok") ? "done" : "failed";
}

static void ui_add_note(Buffer *out, const UiNote *note) {
    json_add_comma(out);
    buffer_add_char(out, '{');
    json_add_string_member(out, "id", note->id.text);
    json_add_string_member(out, "tag", note->tag);
    json_add_string_member(out, "state", note->state);
    json_add_string_member(out, "outcome", note->outcome);
    buffer_add_char(out, '}');
}

/* ---- Watching */

/* Under the lock that ui_answer holds too, so that a request is never seen gone without the note that says why. */
static void ui_add_queue(Call *call, Buffer *out, Ui *ui) {
    Waiting waiting;
    pthread_mutex_lock(&ui->lock);
    queue_list(call, ui->first->state_folder, &waiting);
    json_add_key(out, "waiting");
    buffer_add_char(out, '[');
    for (size_t i = 0; i < waiting.count; i++) {
        json_add_comma(out);
        json_add_string(out, str_of(waiting.ids[i].text));
    }
    buffer_add_string(out, "],\"notes\":[");
    for (UiNote *note = ui->notes; note < ui->notes + COUNT_OF(ui->notes) && note->state; note++) {
        if (ui_note_is_running(note))
            ui_collect_outcome(&call->arena, note);
        ui_add_note(out, note);
    }
    buffer_add_char(out, ']');
    pthread_mutex_unlock(&ui->lock);
}

/* "activity" changes whenever the log does. */
static void ui_add_survey(Call *call, Buffer *out, const Ui *ui) {
    ui_add_projects(call, out, ui);
    Call reading = { 0 }; /* a log that cannot be read must not hide the queue */
    Buffer latest = { .arena = &reading.arena };
    audit_add_recent(&reading, &latest, ui->first->state_folder, NULL, 1);
    json_add_string_member(out, "activity", sha256_of(buffer_text(&latest)).hex);
    arena_free(&reading.arena);
}

/* Looks until the state is not the one seen, or for a second. True if it has added the state to the answer. */
static bool ui_watch_a_while(UiExchange *exchange, Call *round, Str seen, bool is_last) {
    Buffer state = { .arena = &round->arena };
    buffer_add_char(&state, '{');
    ui_add_survey(round, &state, exchange->ui);
    size_t surveyed = state.len;
    for (int look = 0; look < UI_LOOKS_PER_SURVEY && call_ok(round); look++) {
        state.len = surveyed;
        ui_add_queue(round, &state, exchange->ui);
        Sha256 version = sha256_of(buffer_text(&state));
        if (call_ok(round) && (is_last || !str_is(seen, version.hex))) {
            buffer_add(&exchange->out, str_skip(buffer_text(&state), strlen("{")));
            json_add_string_member(&exchange->out, "version", version.hex);
            return true;
        }
        call_sleep(round, UI_LOOK_MS);
    }
    return false;
}

/* A long poll, since a browser slows the timers of a tab in the background but not its requests. */
bool ui_watch(UiExchange *exchange) {
    Call *call = exchange->call;
    Str seen = str_of(json_string(json_get(exchange->body, "version")));
    bool is_answered = false;
    for (int looks = 0; !is_answered && call_ok(call); looks += UI_LOOKS_PER_SURVEY) {
        Call round = { .cancel = call->cancel };
        is_answered = ui_watch_a_while(exchange, &round, seen, looks >= UI_LOOKS_PER_WATCH);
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
    return true;
}

bool ui_answer(UiExchange *exchange) {
    Ui *ui = exchange->ui;
    const char *id = ui_required(exchange, "id"), *digest = ui_required(exchange, "digest");
    if (!id || !digest)
        return false;
    bool approves = json_is(json_get(exchange->body, "approves"), JSON_TRUE);
    Receipt receipt = { -1 };
    pthread_mutex_lock(&ui->lock);
    bool has_won =
        queue_answer(exchange->call, ui->first->state_folder, id, digest, approves, approves ? &receipt : NULL);
    if (has_won) {
        UiNote *note = ui_note_of(ui, id);
        note->state = approves ? "running" : "declined";
        note->receipt = receipt;
    }
    pthread_mutex_unlock(&ui->lock);
    return has_won;
}

#endif
