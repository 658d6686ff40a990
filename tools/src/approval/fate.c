#include "approval/fate.h"

#include "approval/search.h"
#include "approval/view.h"

void fate_keep(Arena *arena, const char *state_folder, const char *id, Str request, Str outcome) {
    Buffer summary = { .arena = arena };
    const Json *asked = json_parse(arena, request, NULL);
    view_add_summary(&summary, asked);
    outcome_keep(arena, state_folder, id, buffer_text(&summary), json_string(json_get(asked, "project")), outcome);
}

static bool fate_may_have_run(const char *decision) {
    return strcmp(decision, "approved") == 0;
}

static void fate_add_ending(Buffer *out, const char *decision) {
    json_add_string_member(out, "decision", decision);
    json_add_string_member(out, "outcome", fate_may_have_run(decision) ? "unknown" : "policy");
    json_add_string_member(out, "ending", fate_may_have_run(decision) ? "unknown" : NULL);
}

Str fate_without_asker(Arena *arena, const char *decision) {
    Buffer outcome = { .arena = arena };
    buffer_add_char(&outcome, '{');
    fate_add_ending(&outcome, decision);
    if (fate_may_have_run(decision))
        json_add_string_member(&outcome, "message", "the asker ended without saying whether it ran");
    buffer_add_char(&outcome, '}');
    return buffer_text(&outcome);
}

void fate_log(Arena *arena, const char *state_folder, const char *id, Str request, const char *decision) {
    const Json *left = json_get(json_parse(arena, request, NULL), "record");
    if (!json_is(left, JSON_OBJECT))
        return;
    Buffer record = { .arena = arena };
    audit_start_record(&record);
    json_add_string_member(&record, "id", fate_may_have_run(decision) ? id : NULL); /* it may have been started */
    JSON_EACH (member, left)
        json_add_value_member(&record, member->key.ptr, member);
    json_add_string_member(&record, "approval", id);
    fate_add_ending(&record, decision);
    audit_append(NULL, state_folder, &record, false);
}

/* An older agentdb keeps no outcomes, and a full disk may keep a newer one from it. */
static const Json *fate_from_log(Call *call, const char *state_folder, const char *id) {
    Found found;
    return search_log(call, state_folder, &(Search){ .approval = id, .limit = 1, .stops_at_limit = true }, &found) &&
                   found.count
               ? json_parse(&call->arena, found.lines[0], NULL)
               : NULL;
}

/* In this order, since an outcome is kept before its request leaves the queue. */
const Json *fate_of(Call *call, const char *state_folder, const char *id) {
    Arena *arena = &call->arena;
    if (!queue_is_id(id) || queue_is_waiting(state_folder, id))
        return NULL;
    const char *decision = queue_decision(arena, state_folder, id);
    const Json *kept = outcome_read(arena, state_folder, id);
    if (kept || !decision)
        return kept ? kept : fate_from_log(call, state_folder, id);
    return json_parse(arena, str_of(arena_printf(arena, "{\"decision\":\"%s\",\"outcome\":\"started\"}", decision)),
                      NULL);
}
