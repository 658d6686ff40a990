/* The audit log, for the page. */
#include "front/page/ui.h"

#ifndef AGENTDB_OMIT_MAIN

#include "approval/search.h"

enum { UI_HISTORY_PAGE = 100, UI_HISTORY_MAX_PAGE = 500 };

static const char *ui_chosen(const UiExchange *exchange, const char *key) {
    const char *choice = json_string(json_get(exchange->body, key));
    return choice && *choice ? choice : NULL;
}

static const char *ui_history_project(const UiExchange *exchange) {
    return ui_is_set(exchange, "everywhere") ? NULL : exchange->context.folder;
}

static Search ui_search_of(const UiExchange *exchange) {
    int64_t limit;
    if (!json_integer(json_get(exchange->body, "limit"), &limit) || limit < 1 || limit > UI_HISTORY_MAX_PAGE)
        limit = UI_HISTORY_PAGE;
    Search search = {
        .project = ui_history_project(exchange),
        .connection = ui_chosen(exchange, "connection"),
        .asker = ui_chosen(exchange, "asker"),
        .not_asker = ui_is_set(exchange, "othersOnly") ? UI_ASKER : NULL,
        .only_writes = ui_is_set(exchange, "writes"),
        .only_problems = ui_is_set(exchange, "problems"),
        .words = str_of(ui_chosen(exchange, "words")),
        .after = str_of(ui_chosen(exchange, "after")),
        .limit = (size_t)limit,
        .stops_at_limit = ui_is_set(exchange, "othersOnly"),
    };
    JSON_EACH (name, json_get(exchange->body, "outcomes"))
        search.outcomes |= 1U << outcome_named(name->text);
    return search;
}

/* The record, and what it amounts to. */
static void ui_add_record(Buffer *out, Str line) {
    const Json *record = json_parse(out->arena, line, NULL), *count = outcome_count(record);
    json_open_object(out, NULL);
    JSON_EACH (member, record)
        json_add_value_member(out, member->key.ptr, member);
    json_add_string_member(out, "state", outcome_name(outcome_of(record)));
    json_add_string_member(out, "title", outcome_title(outcome_of(record)));
    if (count)
        json_add_value_member(out, "count", count);
    buffer_add_char(out, '}');
}

bool ui_history(UiExchange *exchange) {
    Buffer *out = &exchange->out;
    Search search = ui_search_of(exchange);
    Found found;
    if (!search_log(exchange->call, exchange->context.state_folder, &search, &found))
        return false;
    json_add_integer_member(out, "limit", (int64_t)search.limit);
    json_add_string_member(out, "next", found.next);
    json_open_array(out, "records");
    for (size_t i = 0; i < found.count; i++)
        ui_add_record(out, found.lines[i]);
    buffer_add_char(out, ']');
    return call_ok(exchange->call);
}

bool ui_history_names(UiExchange *exchange) {
    Names connections, askers;
    if (!search_names(exchange->call, exchange->context.state_folder, ui_history_project(exchange), &connections,
                      &askers))
        return false;
    names_add_json(&exchange->out, "connections", connections);
    names_add_json(&exchange->out, "askers", askers);
    return true;
}

#endif
