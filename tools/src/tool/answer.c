#include "tool/answer.h"

#include "render/format.h"
#include "tool/arguments.h"

#define ANSWER_STRING "{\"type\":\"string\"}"
#define ANSWER_INTEGER "{\"type\":\"integer\"}"
#define ANSWER_BOOLEAN "{\"type\":\"boolean\"}"

static const char *answer_hint(const Job *job) {
    return job->call.error.kind ? job->call.error.hint : job->answer.hint;
}

/* ---- As JSON */

static void answer_add_error_json(Buffer *out, const Error *error) {
    json_open_object(out, "error");
    json_add_string_member(out, "kind", error_kind_name(error->kind));
    json_add_string_member(out, "message", error->message);
    json_add_string_member(out, "code", error->code);
    json_add_string_member(out, "detail", error->detail);
    json_add_string_member(out, "outcome", error_remains_name(error->remains));
    if (error->position)
        json_add_integer_member(out, "position", (int64_t)error->position);
    buffer_add_char(out, '}');
}

const char *answer_format(const Job *job) {
    int asked = argument_choice(format_names(), job_argument(job, "format"));
    return asked >= 0 ? format_names()[asked] : job->caller.default_format ? job->caller.default_format : "json";
}

static Str answer_add_row_facts(Buffer *out, const Job *job, bool is_ok) {
    const Answer *answer = &job->answer;
    json_add_string_member(out, "format", answer_format(job));
    json_add_integer_member(out, "rowCount", is_ok ? (int64_t)answer->row_count : 0);
    json_add_integer_member(out, "bytes", is_ok ? (int64_t)answer->bytes : 0);
    json_add_key(out, "rows");
    return is_ok && answer->rows.ptr ? answer->rows : STR("null");
}

Str answer_add_json_up_to_rows(Buffer *out, Job *job) {
    Answer *answer = &job->answer;
    bool is_ok = call_ok(&job->call);
    buffer_add_char(out, '{');
    json_add_boolean_member(out, "ok", is_ok);
    if (!is_ok)
        answer_add_error_json(out, &job->call.error);
    json_add_boolean_member(out, "truncated", is_ok && answer->limit_reason);
    json_add_string_member(out, "limitReason", is_ok ? answer->limit_reason : NULL);
    json_add_string_member(out, "hint", answer_hint(job));
    names_add_json(out, "notices", answer->notices);
    if (!job->call.arena.exhausted)
        messages_add_json(out, &answer->messages);
    json_add_string_member(out, "nextCursor", is_ok ? answer->next_cursor : NULL);
    json_add_string_member(out, "approval", answer->approval);
    if (job->is_resolved) {
        json_add_string_member(out, "driver", engine_name(job->profile.target.engine));
        json_add_string_member(out, "profile", job->profile.name);
    }
    json_add_integer_member(out, "elapsedMs", (answer->elapsed_us + 500) / 1000);
    if (answer->fields.len && !job->call.arena.exhausted) {
        json_add_comma(out);
        buffer_add(out, buffer_text(&answer->fields));
    }
    return job->tool && job->tool->gives_rows ? answer_add_row_facts(out, job, is_ok) : STR("");
}

void answer_add_json(Buffer *out, Job *job) {
    buffer_add(out, answer_add_json_up_to_rows(out, job));
    buffer_add_char(out, '}');
}

/* ---- Its schema. Every client pays for these bytes, so it lists what a program would branch on. */

static void answer_add_properties(Buffer *out, const AnswerField *fields) {
    for (; fields && fields->name; fields++) {
        json_add_key(out, fields->name);
        buffer_add_string(out, fields->schema);
    }
}

void answer_add_schema(Buffer *out, const Tool *tool) {
    static const AnswerField always[] = {
        { "ok", ANSWER_BOOLEAN },
        { "error", "{\"type\":\"object\",\"required\":[\"kind\",\"message\"]}" },
        { "truncated", ANSWER_BOOLEAN },
        { "hint", ANSWER_STRING },
        { 0 },
    };
    static const AnswerField with_rows[] = {
        { "limitReason", ANSWER_STRING },
        { "nextCursor", ANSWER_STRING },
        { "approval", ANSWER_STRING },
        { "elapsedMs", ANSWER_INTEGER },
        { "format", ANSWER_STRING },
        { "rowCount", ANSWER_INTEGER },
        { "bytes", ANSWER_INTEGER },
        { "rows", "{\"anyOf\":[{\"type\":\"array\"},{\"type\":\"null\"}]}" },
        { 0 },
    };
    buffer_add(out, STR("{\"type\":\"object\",\"properties\":{"));
    answer_add_properties(out, always);
    answer_add_properties(out, tool->fields);
    answer_add_properties(out, tool->gives_rows ? with_rows : NULL);
    buffer_printf(out, "},\"required\":[\"ok\",\"truncated\"%s]}",
                  tool->gives_rows ? ",\"elapsedMs\",\"format\",\"rowCount\",\"bytes\",\"rows\"" : "");
}

/* ---- As lines */

static void answer_add_line(Buffer *out, const char *label, const char *text) {
    if (text)
        buffer_printf(out, "%s: %s\n", label, text);
}

void answer_add_error(Buffer *out, const Error *error) {
    buffer_printf(out, "error (%s%s%s): %s\n", error_kind_name(error->kind), error->code ? " " : "",
                  error->code ? error->code : "", error->message);
    if (error->position)
        buffer_printf(out, "position: character %zu\n", error->position);
    answer_add_line(out, "detail", error->detail);
    answer_add_line(out, "hint", error->hint);
}

void answer_add_notices(Buffer *out, Job *job) {
    const Answer *answer = &job->answer;
    if (!job->call.arena.exhausted)
        messages_add_lines(out, &answer->messages);
    if (!call_ok(&job->call)) {
        answer_add_error(out, &job->call.error);
        answer_add_line(out, "approval", job->call.error.kind == ERROR_PENDING ? answer->approval : NULL);
    } else {
        if (answer->limit_reason)
            buffer_printf(out, "truncated (%s): the result is not complete\n", answer->limit_reason);
        answer_add_line(out, "hint", answer->hint);
        answer_add_line(out, "nextCursor", answer->next_cursor);
    }
    for (size_t i = 0; i < answer->notices.count; i++)
        answer_add_line(out, "notice", answer->notices.items[i]);
}
