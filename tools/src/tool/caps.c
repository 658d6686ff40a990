#include "tool/caps.h"

#include "tool/answer.h"

enum {
    CAPS_DEFAULT_ROWS = 1000,
    CAPS_DEFAULT_BYTES = 256 * 1024,
    CAPS_DEFAULT_CELL_CHARS = 4000,
    CAPS_DEFAULT_DOCUMENTS = 50,
};

/* 0 is no limit. */
static int64_t caps_asked(const Job *job, const char *argument, int64_t front_default, int64_t tool_default) {
    return job_integer(job, argument, job->caller.lifts_caps ? 0 : front_default ? front_default : tool_default);
}

static int64_t caps_documents(const Job *job, const Statement *statement) {
    return engine_in(statement->engine, ON_DOCUMENTS) ? caps_asked(job, "limit", 0, CAPS_DEFAULT_DOCUMENTS) : 0;
}

static int64_t caps_row_ceiling(const Job *job) {
    return job_ceiling(0, job->profile.settings.ceilings.max_rows, job->context->ceilings.max_rows);
}

int64_t caps_byte_ceiling(const Job *job) {
    return job_ceiling(0, job->profile.settings.ceilings.max_bytes, job->context->ceilings.max_bytes);
}

ResultOptions caps_for(const Job *job, const Statement *statement) {
    const Caller *caller = &job->caller;
    int64_t rows = caps_asked(job, "maxRows", caller->default_max_rows, CAPS_DEFAULT_ROWS);
    int64_t bytes = caps_asked(job, "maxBytes", caller->default_max_bytes, CAPS_DEFAULT_BYTES);
    /* A front's lower default for rows does not undercut a limit that the caller named. */
    if (job_argument(job, "limit") && !job_argument(job, "maxRows"))
        rows = 0;
    ResultOptions options = {
        .max_rows = (size_t)job_ceiling(rows, caps_documents(job, statement), caps_row_ceiling(job)),
        .max_bytes = (size_t)job_ceiling(bytes, 0, caps_byte_ceiling(job)),
        .max_cell_chars = (size_t)caps_asked(job, "maxCellChars", 0, CAPS_DEFAULT_CELL_CHARS),
        .wants_rows = caller->wants_rows,
        .wants_text = caller->wants_text,
        .is_raw = caller->is_raw,
        .write_text = caller->write_text,
        .take_row = caller->take_row,
        .front = caller->front,
    };
    format_from_name(str_of(answer_format(job)), &options.format);
    return options;
}

/* ---- After a cut */

static void caps_add_what_was_cut(Buffer *hint, const Result *result) {
    size_t rows = result->row_count, cells = result->cut_cell_count;
    if (result->cut == CUT_MAX_BYTES && !rows)
        buffer_printf(hint, "Not one row fits in %zu bytes. ", result->options.max_bytes);
    else if (result->cut == CUT_MAX_BYTES)
        buffer_printf(hint, "Only the first %zu %s in %zu bytes; there are more. ", rows,
                      rows == 1 ? "row fits" : "rows fit", result->options.max_bytes);
    else if (result->cut)
        buffer_printf(hint, "Only the first %zu %s shown; there are more. ", rows, rows == 1 ? "row is" : "rows are");
    if (cells)
        buffer_printf(hint, "%zu %s cut at %zu characters. ", cells, cells == 1 ? "cell was" : "cells were",
                      result->options.max_cell_chars);
}

static const char *caps_how_to_narrow(Job *job, EngineId engine, Cut cut) {
    if (job->session.engine->cursor_follows_rows && job->answer.next_cursor)
        return arena_printf(&job->call.arena, "Pass nextCursor as %s for the next page",
                            call_argument_name(&job->call, "cursor"));
    bool is_too_wide = cut == CUT_MAX_BYTES && !engine_in(engine, ON_KEYS);
    return is_too_wide ? "Ask for fewer or shorter columns" : job->session.engine->narrowing;
}

/* The argument that would let more rows through, or NULL if a ceiling is in the way. */
static const char *caps_argument_to_raise(const Job *job, const Statement *statement, const Result *result) {
    if (result->cut == CUT_MAX_BYTES)
        return (int64_t)result->options.max_bytes == caps_byte_ceiling(job) ? NULL : "maxBytes";
    int64_t rows = (int64_t)result->options.max_rows;
    return rows == caps_row_ceiling(job) ? NULL : rows == caps_documents(job, statement) ? "limit" : "maxRows";
}

static void caps_add_what_to_do(Buffer *hint, Job *job, const Statement *statement, const Result *result) {
    Call *call = &job->call;
    const char *raised = result->cut ? caps_argument_to_raise(job, statement, result) : NULL;
    if (result->cut) {
        buffer_add_string(hint, caps_how_to_narrow(job, statement->engine, result->cut));
        if (raised)
            buffer_printf(hint, ", or raise %s. ", call_argument_name(call, raised));
        else
            buffer_add_string(hint, ": this limit is a ceiling that the user set. ");
    }
    if (result->cut_cell_count)
        buffer_printf(hint, "Raise %s for whole cells (0 is no limit). ", call_argument_name(call, "maxCellChars"));
    if (call->speaks_flags && !job->caller.lifts_caps && (raised || !result->cut))
        buffer_add_string(hint, "--all gives everything. ");
}

void caps_explain_cut(Job *job, const Statement *statement, const Result *result) {
    if (!result->cut && !result->cut_cell_count)
        return;
    Buffer hint = { .arena = &job->call.arena };
    caps_add_what_was_cut(&hint, result);
    if (statement->verdict.class == CLASS_READ)
        caps_add_what_to_do(&hint, job, statement, result);
    else
        buffer_add_string(&hint,
                          "Only the output was cut: the statement ran in full, and would run again if repeated.");
    job->answer.hint = arena_string(hint.arena, str_trim(buffer_text(&hint)));
    job->answer.limit_reason = result->cut == CUT_MAX_ROWS    ? "maxRows"
                               : result->cut == CUT_MAX_BYTES ? "maxBytes"
                                                              : "maxCellChars";
}
