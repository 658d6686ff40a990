/* The page's way to the tools and to saved connections. It has no policy of its own. */
#include "front/page/ui.h"

#ifndef AGENTDB_OMIT_MAIN

#include "guard/classify.h"
#include "tool/answer.h"
#include "tool/manage/manage.h"
#include "tool/statement_arguments.h"

enum { UI_DEFAULT_ROWS = 200, UI_DEFAULT_BYTES = 4 * 1024 * 1024 };

static void ui_on_queued(Job *job, const char *id, Str request) {
    (void)request;
    const UiExchange *exchange = job->caller.front;
    const char *tag = json_string(json_get(exchange->body, "tag"));
    if (tag)
        ui_note_own_request(exchange->ui, id, tag);
}

bool ui_run_tool(UiExchange *exchange, const Tool *tool) {
    bool gives_rows = tool == query_tool();
    Job job = {
        .call.cancel = exchange->call->cancel,
        .context = &exchange->context,
        .tool = tool,
        .arguments = json_get(exchange->body, "arguments"),
        .caller = { .asker = UI_ASKER,
                    .front = exchange,
                    .wants_rows = true,
                    .wants_text = gives_rows,
                    .default_format = gives_rows ? "csv" : NULL,
                    .default_max_rows = UI_DEFAULT_ROWS,
                    .default_max_bytes = UI_DEFAULT_BYTES,
                    .approver.on_queued = ui_on_queued },
    };
    job_run(&job);
    json_add_key(&exchange->out, "answer");
    answer_add_json(&exchange->out, &job);
    if (gives_rows && job.answer.text.len) {
        json_add_key(&exchange->out, "csv");
        json_add_string(&exchange->out, job.answer.text);
    }
    job_end(&job);
    return call_ok(exchange->call);
}

bool ui_call(UiExchange *exchange) {
    const char *name = ui_required(exchange, "tool");
    const Tool *tool = name ? tool_named(exchange->call, str_of(name)) : NULL;
    return tool && ui_run_tool(exchange, tool);
}

/* ---- The class of a statement */

static bool ui_add_verdict(Job *job) {
    Statement statement;
    if (!statement_from_arguments(job, &statement))
        return false;
    Buffer *fields = &job->answer.fields;
    json_add_string_member(fields, "class", class_name(statement.verdict.class));
    json_add_string_member(fields, "reason", statement.verdict.reason);
    json_add_string_member(fields, "writes", writes_name(job->profile.settings.writes));
    json_add_boolean_member(fields, "lacksWhere", statement.verdict.lacks_where);
    job->answer.hint = statement.verdict.hint;
    return true;
}

/* db_query as far as its verdict: the same arguments, connection and trusted functions, but nothing connects. */
bool ui_classify(UiExchange *exchange) {
    Tool classifier = *query_tool();
    classifier.name = "classify";
    classifier.run = ui_add_verdict;
    return ui_run_tool(exchange, &classifier);
}

/* ---- Saved connections */

typedef struct {
    const char *confirmed, *asked;
} UiConsent;

/* The page shows the consequence, and sends the change again with the very sentence that the person agreed to. */
static bool ui_confirm(void *front, const char *consequence) {
    UiConsent *consent = front;
    if (str_is(str_of(consent->confirmed), consequence))
        return true;
    consent->asked = consequence;
    return false;
}

static bool ui_read_kind(UiExchange *exchange, ChangeKind *kind) {
    static const char *const names[] = {
        [CHANGE_ADD] = "add",
        [CHANGE_REMOVE] = "remove",
        [CHANGE_SET] = "set",
        [CHANGE_STORE_PASSWORD] = "password",
        [CHANGE_NO_PASSWORD] = "noPassword",
        [CHANGE_FORGET_PASSWORD] = "forgetPassword",
    };
    Str name = str_of(ui_required(exchange, "kind"));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (str_is(name, names[i])) {
            *kind = (ChangeKind)i;
            return true;
        }
    return call_fail(exchange->call, ERROR_VALIDATION, NULL, "there is no change \"%s\"", name.ptr);
}

static bool ui_read_assignments(UiExchange *exchange, Change *change) {
    const Json *settings = json_get(exchange->body, "settings");
    Assignment *all = NULL;
    JSON_EACH (setting, settings) {
        if (!setting->key.ptr || !json_string(setting))
            return call_fail(exchange->call, ERROR_VALIDATION, NULL, "\"settings\" must be an object of strings");
        Assignment *each = ARENA_PUSH(&exchange->call->arena, all, change->assignment_count);
        if (each)
            *each = (Assignment){ setting->key, setting->text };
    }
    change->assignments = all;
    return call_ok(exchange->call);
}

static Str ui_text(const UiExchange *exchange, const char *key) {
    const Json *value = json_get(exchange->body, key);
    return json_is(value, JSON_STRING) ? value->text : STR("");
}

bool ui_change(UiExchange *exchange) {
    UiConsent consent = { .confirmed = ui_text(exchange, "confirmed").ptr };
    Change change = {
        .name = ui_required(exchange, "name"),
        .uri = ui_text(exchange, "uri"),
        .is_global = ui_is_set(exchange, "global"),
        .password = ui_text(exchange, "password"),
        .confirm = ui_confirm,
        .front = &consent,
    };
    const char *report = NULL;
    if (!change.name || !ui_read_kind(exchange, &change.kind) || !ui_read_assignments(exchange, &change))
        return false;
    if (manage_apply(exchange->call, &exchange->context, &change, &report))
        json_add_string_member(&exchange->out, "report", report);
    json_add_string_member(&exchange->out, "confirm", consent.asked);
    return call_ok(exchange->call);
}

#endif
