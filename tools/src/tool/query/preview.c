#include "tool/query/preview.h"

#include "approval/view.h"
#include "engine/mask/mask.h"
#include "render/format.h"
#include "tool/answer.h"
#include "tool/undo/keep.h"

bool preview_assess(Job *job, const Statement *statement, Impact *impact) {
    *impact = (Impact){ .session = &job->session, .statement = statement };
    Session *session = &job->session;
    bool is_read = statement->verdict.class == CLASS_READ;
    if (is_read ||
        (mask_wake(session, statement) && mask_admit(session, statement, !job_boolean(job, "dryRun", false)))) {
        mask_lift(session);
        bool is_assessed =
            (is_read || !session->engine->check_write || session->engine->check_write(session, statement)) &&
            impact_assess(impact) && keeping_judge(job, impact);
        mask_lower(session);
        if (is_assessed)
            return true;
    }
    /* A file that the statement is to create cannot be looked into yet. */
    if (job->asks_to_create && job->call.error.kind == ERROR_CONNECTION) {
        job->call.error = (Error){ .kind = ERROR_NONE };
        impact->is_open_ended = true;
    }
    return call_ok(&job->call);
}

void preview_answer(Job *job, const Impact *impact) {
    Arena *arena = &job->call.arena;
    Buffer json = { .arena = arena }, text = { .arena = arena };
    impact_add_json(&json, impact);
    json_add_key(&job->answer.fields, "impact");
    buffer_add(&job->answer.fields, buffer_text(&json));
    job->answer.rows = STR("[]");

    Format format = FORMAT_JSON;
    format_from_name(str_of(answer_format(job)), &format);
    if (format_grid_style(format))
        view_add_impact(&text, json_parse(arena, buffer_text(&json), NULL));
    job->answer.text = buffer_text(format_grid_style(format) ? &text : &json);
    job_add_notice(job, "This was a dry run: the statement did not run.");
}

void preview_add_to_request(Buffer *out, const Impact *impact) {
    Basis basis;
    int64_t rows = impact_total_rows(impact, &basis);
    for (size_t i = 0; i < impact->change_count; i++)
        rows = impact->changes[i].is_ceiling || impact->changes[i].is_rowless ? -1 : rows;
    if (rows >= 0)
        json_add_integer_member(out, "estimatedRows", rows);
    json_add_key(out, "impact");
    impact_add_json(out, impact);
}
