#include "tool/query/report.h"

#include "tool/caps.h"

static void report_add_columns(Buffer *fields, const Result *result) {
    json_open_array(fields, "columns");
    for (size_t i = 0; i < result->column_count; i++) {
        const Column *column = &result->columns[i].column;
        json_open_object(fields, NULL);
        json_add_text_member(fields, "name", column->name);
        json_add_key(fields, "type");
        json_add_string_or_null(fields, column->type);
        buffer_add_char(fields, '}');
    }
    buffer_add_char(fields, ']');
}

void report_result(Job *job, const Run *run, const Result *result) {
    Answer *answer = &job->answer;
    answer->text = result->text;
    answer->rows = result->rows;
    answer->bytes = result->bytes;
    /* A scan's position lies behind its whole batch, so it would skip what a cap left out. */
    answer->next_cursor = result->cut && !job->session.engine->cursor_follows_rows ? NULL : run->next_cursor;
    json_add_string_member(&answer->fields, "timezone", run->timezone);
    if (run->affected_rows >= 0)
        json_add_integer_member(&answer->fields, "affectedRows", run->affected_rows);
    report_add_columns(&answer->fields, result);
    job_add_notice(job, run->notice);
    caps_explain_cut(job, run->statement, result);
}

void report_messages(Job *job) {
    Arena *arena = &job->call.arena;
    Answer *answer = &job->answer;
    for (size_t i = 0; i < answer->messages.count; i++) {
        KeptMessage *message = &answer->messages.items[i];
        message->text = target_mask_password(arena, &job->profile.target, message->text);
        message->detail = target_mask_password(arena, &job->profile.target, message->detail);
    }
    if (!answer->messages.tells_of_cut)
        return;
    answer->limit_reason = answer->limit_reason ? answer->limit_reason : "server";
    answer->hint = arena_printf(arena, "The server itself cut a value or the result short, as its warning says.%s%s",
                                answer->hint ? " " : "", answer->hint ? answer->hint : "");
}
