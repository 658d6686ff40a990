#include "tool/query/file.h"

#include "base/json.h"
#include "engine/writes.h"
#include "tool/caps.h"
#include "tool/query/report.h"

/* ---- One statement's rows after another */

/* JSON stays one document a line, and the other forms have an empty line between two results. */
static void file_answer_separate(FileAnswer *answer) {
    const ResultOptions *options = &answer->options;
    if (!answer->result_count++ || options->format == FORMAT_JSONL)
        return;
    if (options->write_text)
        options->write_text(options->front, STR("\n"), 0);
    else
        buffer_add_char(&answer->text, '\n');
}

static RowSink *file_answer_open_result(FileAnswer *answer) {
    if (!answer->is_filling) {
        ResultOptions options = answer->options;
        if (options.max_bytes)
            options.max_bytes = answer->bytes < options.max_bytes ? options.max_bytes - answer->bytes : 1;
        file_answer_separate(answer);
        result_start(&answer->result, &answer->job->call, options);
        answer->is_filling = answer->sink.has_begun = true;
    }
    return &answer->result.sink;
}

static bool file_answer_close_result(FileAnswer *answer, bool is_of_statement) {
    Call *call = &answer->job->call;
    Result *result = &answer->result;
    if (!answer->is_filling)
        return true;
    answer->is_filling = false;
    if (!result_finish(result))
        return false;
    answer->bytes += result->bytes;
    buffer_add(&answer->text, result->text);
    bool is_cut = result->cut || result->cut_cell_count;
    if (is_cut && !answer->first_cut.call) {
        answer->first_cut = *result;
        answer->first_cut.options = answer->options;
    }
    FileRows *kept = is_of_statement ? ARENA_PUSH(&call->arena, answer->kept, answer->kept_count) : NULL;
    if (kept)
        *kept = (FileRows){ answer->report.count - 1, result->rows, is_cut };
    return call_ok(call);
}

static bool file_answer_take_columns(RowSink *sink, const Column *columns, size_t count) {
    RowSink *result = file_answer_open_result((FileAnswer *)sink);
    return result->columns(result, columns, count);
}

static bool file_answer_take_row(RowSink *sink, const Value *values) {
    RowSink *result = &((FileAnswer *)sink)->result.sink;
    return result->row(result, values);
}

static bool file_answer_take_document(RowSink *sink, const Column *fields, const Value *values, size_t count) {
    RowSink *result = file_answer_open_result((FileAnswer *)sink);
    return result->document(result, fields, values, count);
}

static void file_answer_take_message(RowSink *sink, const ServerMessage *message) {
    FileAnswer *answer = (FileAnswer *)sink;
    messages_add(&answer->job->call.arena, &answer->job->answer.messages, message, answer->report.line);
}

static bool file_answer_after_statement(FileReport *report) {
    FileAnswer *answer = (FileAnswer *)((char *)report - offsetof(FileAnswer, report));
    const Caller *caller = &answer->job->caller;
    if (caller->show_progress)
        caller->show_progress(caller->front, report->count, answer->file->file.count);
    return file_answer_close_result(answer, true);
}

void file_answer_start(FileAnswer *answer, Job *job, Run *run) {
    *answer = (FileAnswer){ .report.after_statement = file_answer_after_statement,
                            .job = job,
                            .file = run->statement,
                            .options = caps_for(job, run->statement),
                            .text.arena = &job->call.arena };
    answer->sink = (RowSink){ .columns = file_answer_take_columns,
                              .row = file_answer_take_row,
                              .document = file_answer_take_document,
                              .fetch_rows = answer->options.max_rows ? answer->options.max_rows + 1 : 0,
                              .cell_bytes = result_cell_bytes(&answer->options),
                              .message = file_answer_take_message };
    run->sink = &answer->sink;
    run->file = &answer->report;
}

/* ---- The answer */

static void file_answer_add_results(Buffer *out, const FileAnswer *answer) {
    const FileRows *rows = answer->kept;
    size_t rows_left = answer->kept_count;
    json_open_array(out, "results");
    for (size_t i = 0; i < answer->report.count; i++) {
        const FileResult *result = &answer->report.results[i];
        json_open_object(out, NULL);
        json_add_integer_member(out, "line", result->line);
        json_add_string_member(out, "status", statement_status_name((StatementStatus)result->status));
        if (result->affected_rows >= 0)
            json_add_integer_member(out, "affectedRows", result->affected_rows);
        if (rows_left && rows->index == i) {
            json_add_flag_member(out, "truncated", rows->is_cut);
            json_add_key(out, "rows");
            buffer_add(out, rows->rows.ptr ? rows->rows : STR("null"));
            rows++, rows_left--;
        }
        buffer_add_char(out, '}');
    }
    buffer_add_char(out, ']');
}

static void file_answer_report(FileAnswer *answer, const Run *run) {
    Job *job = answer->job;
    size_t count = answer->report.count;
    report_result(job, run, &answer->result);
    job->answer.text = buffer_text(&answer->text);
    job->answer.row_count = answer->result.row_count;
    if (answer->first_cut.call)
        caps_explain_cut(job, answer->file, &answer->first_cut);
    if (!job->caller.wants_rows && answer->file->verdict.class != CLASS_READ)
        job_add_notice(job,
                       arena_printf(&job->call.arena, "%zu %s ran.", count, count == 1 ? "statement" : "statements"));
    job_add_notice(job, answer->report.aftermath);
}

void file_answer_finish(FileAnswer *answer, const Run *run) {
    Job *job = answer->job;
    Call *call = &job->call;
    const char *aftermath = answer->report.aftermath;
    file_answer_close_result(answer, false);
    if (call_ok(call))
        file_answer_report(answer, run);
    else if (aftermath && !str_starts_with(str_of(call->error.hint), "Nothing "))
        write_add_hint(call, aftermath);
    if (job->caller.wants_rows && answer->report.results)
        file_answer_add_results(&job->answer.fields, answer);
}
