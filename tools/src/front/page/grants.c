/* Grants, for the page: offering one with a request, giving it, listing those that are live and ending one. */
#include "front/page/ui.h"

#ifndef AGENTDB_OMIT_MAIN

#include "approval/grants.h"

enum { UI_MINUTE_MS = 60 * 1000 };

void ui_add_grant_offer(Buffer *out, const Json *request) {
    Grant grant;
    if (grant_for_request(request, &grant))
        json_add_string_member(out, "grant", grant_describe(out->arena, &grant));
}

bool ui_read_grant(UiExchange *exchange, const char *id, const char *digest, Grant *grant, int64_t *lasts_ms) {
    Call *call = exchange->call;
    int64_t minutes;
    Request request;
    if (!json_integer(json_get(exchange->body, "grantMinutes"), &minutes) || minutes < 1 ||
        minutes > GRANT_LONGEST_MS / UI_MINUTE_MS)
        return call_fail(call, ERROR_VALIDATION, NULL, "a grant lasts from 1 to %d minutes",
                         GRANT_LONGEST_MS / UI_MINUTE_MS);
    *lasts_ms = minutes * UI_MINUTE_MS;
    if (!queue_read(&call->arena, exchange->ui->first->state_folder, id, &request) ||
        strcmp(request.digest.hex, digest) != 0)
        return call_fail(call, ERROR_POLICY, NULL, "the request is no longer waiting as it was shown");
    return grant_for_request(request.json, grant) ||
           call_fail(call, ERROR_POLICY, NULL, "cannot give a grant with this request: none would cover it");
}

/* Grants that cannot be read must not hide the queue. */
void ui_add_grants(Buffer *out, const Ui *ui) {
    Call reading = { 0 };
    Grants grants = { 0 };
    grants_list(&reading, ui->first->state_folder, &grants);
    json_open_array(out, "grants");
    for (size_t i = 0; i < grants.count; i++) {
        const Grant *grant = &grants.items[i];
        json_open_object(out, NULL);
        json_add_string_member(out, "id", grant->id);
        json_add_string_member(out, "covers", grant_describe(out->arena, grant));
        json_add_string_member(out, "project", grant->project);
        json_add_time_member(out, "expiresAt", grant->expires_at);
        buffer_add_char(out, '}');
    }
    buffer_add_char(out, ']');
    arena_free(&reading.arena);
}

/* One that has ended already needs no ending. */
bool ui_revoke(UiExchange *exchange) {
    const char *id = ui_required(exchange, "id"), *state_folder = exchange->ui->first->state_folder;
    Grants grants;
    if (!id || !grants_list(exchange->call, state_folder, &grants))
        return false;
    for (size_t i = 0; i < grants.count; i++)
        if (strcmp(grants.items[i].id, id) == 0)
            return grants_revoke(exchange->call, state_folder, &grants.items[i]);
    return true;
}

#endif
