/* The page's way to the tools. It has no policy of its own. */
#include "front/page/ui.h"

#ifndef AGENTDB_OMIT_MAIN

#include "guard/classify.h"
#include "tool/answer.h"
#include "tool/caps.h"
#include "tool/statement_arguments.h"

enum { UI_DEFAULT_ROWS = 200, UI_DEFAULT_BYTES = 4 * 1024 * 1024 };

static void ui_on_queued(Job *job, const char *id, Str request) {
    (void)request;
    const UiExchange *exchange = job->caller.front;
    const char *tag = json_string(json_get(exchange->body, "tag"));
    if (tag)
        ui_note_own_request(exchange->ui, id, tag);
}

static const char *ui_obstacle(const Error *error) {
    return target_refused_login(error) ? "login" : target_was_not_reached(error) ? "network" : "other";
}

bool ui_run_tool(UiExchange *exchange, const Tool *tool) {
    bool gives_rows = tool == query_tool(), is_download = gives_rows && ui_is_set(exchange, "download");
    Job job = {
        .call.cancel = exchange->call->cancel,
        .context = &exchange->context,
        .tool = tool,
        .arguments = json_get(exchange->body, "arguments"),
        .caller = { .asker = UI_ASKER,
                    .front = exchange,
                    .wants_rows = !is_download,
                    .lifts_caps = is_download,
                    .reveals = gives_rows && ui_is_set(exchange, "reveals"),
                    .wants_text = gives_rows,
                    .default_format = gives_rows ? "csv" : NULL,
                    .default_max_rows = gives_rows ? UI_DEFAULT_ROWS : CAPS_MAX_ROWS,
                    .default_max_bytes = UI_DEFAULT_BYTES,
                    .approver = { .on_queued = ui_on_queued, .is_at_hand = true } },
    };
    job_run(&job);
    json_add_key(&exchange->out, "answer");
    answer_add_json(&exchange->out, &job);
    if (job.call.error.kind == ERROR_CONNECTION)
        json_add_string_member(&exchange->out, "obstacle", ui_obstacle(&job.call.error));
    if (gives_rows && job.answer.text.len)
        json_add_text_member(&exchange->out, "csv", job.answer.text);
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

#endif
