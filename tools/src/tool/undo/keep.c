#include "tool/undo/keep.h"

#include "base/clock.h"
#include "engine/mask/mask.h"
#include "guard/actions.h"
#include "guard/classify.h"
#include "tool/undo/label.h"

/* Why no write on this connection can be undone, or NULL. */
static const char *keeping_hindrance(Job *job) {
    if (!job->session.engine->undo)
        return arena_printf(&job->call.arena, "writes on %s cannot be undone",
                            engine_title(job->profile.target.engine));
    if (!job->context->state_folder)
        return "there is no state folder (AGENTDB_HOME) for its record";
    if (job->profile.settings.undo == UNDO_OFF && !job_boolean(job, "keepUndo", false))
        return "the connection's undo setting is off";
    return NULL;
}

static bool keeping_is_asked_for(const Job *job) {
    return job_boolean(job, "keepUndo", false) || job->profile.settings.undo == UNDO_ON;
}

bool keeping_judge(Job *job, Impact *impact) {
    Call *call = &job->call;
    const Statement *statement = impact->statement;
    const char *why_not = statement->verdict.class == CLASS_READ ? "it changes nothing" : keeping_hindrance(job);
    if (!why_not && !job->session.engine->undo()->foresee(&job->session, statement, impact, &why_not)) {
        if (!impact_forgive(impact))
            return false;
        why_not = "the server did not tell enough about what it changes";
    }
    impact->is_undoable = !why_not;
    impact->why_not = why_not;

    bool is_dry = job_boolean(job, "dryRun", false);
    if (why_not && !is_dry && job_boolean(job, "keepUndo", false))
        return capture_give_up(&(Capture){ .call = call, .is_promised = true }, "%s", why_not);
    if (!why_not && is_dry && job->profile.settings.writes == WRITES_ALLOW && !keeping_is_asked_for(job))
        job_add_notice(job,
                       arena_printf(&call->arena, "On this connection a write can be undone only if it runs with %s.",
                                    call_argument_name(call, "keepUndo")));
    return call_ok(call);
}

static Str keeping_describe(const Keeping *keeping) {
    const Statement *statement = keeping->statement;
    Buffer text = { .arena = &keeping->job->call.arena };
    if (keeping->job->answer.undoes)
        return statement->text;
    if (action_name_of(statement))
        buffer_printf(&text, "%s %s ", action_name_of(statement), str_of(action_collection_of(statement)).ptr);
    classify_add_redacted(&text, statement);
    return buffer_text(&text);
}

bool keeping_put(Keeping *keeping, const UndoRecord *record) {
    Job *job = keeping->job;
    Str label = label_write(job, keeping_describe(keeping), record);
    bool is_kept = undo_store_put(&job->call, job->context->state_folder, &keeping->id, label, record);
    keeping->is_kept |= is_kept;
    return is_kept;
}

static bool keeping_keep(Capture *capture) {
    return keeping_put((Keeping *)capture, &capture->record);
}

bool keeping_begin(Keeping *keeping, Run *run, const Impact *shown) {
    Job *job = keeping->job;
    Call *call = &job->call;
    bool is_promised = job_boolean(job, "keepUndo", false) || (shown && shown->is_undoable);
    if (!is_promised && (shown || !keeping_is_asked_for(job)))
        return true;
    keeping->capture = (Capture){
        .call = call, .record = { .arena = &call->arena }, .is_promised = is_promised, .keep = keeping_keep
    };
    const char *hindrance = keeping_hindrance(job);
    if (hindrance)
        return capture_give_up(&keeping->capture, "%s", hindrance);
    mask_lift(&job->session);
    bool is_joined = job->session.engine->undo()->capture(&job->session, run, &keeping->capture);
    mask_lower(&job->session);
    return is_joined;
}

static void keeping_answer(const Keeping *keeping) {
    Job *job = keeping->job;
    Buffer *fields = &job->answer.fields;
    job->answer.undo = arena_string(&job->call.arena, str_of(keeping->id.text));
    json_add_key(fields, "undo");
    buffer_printf(fields, "{\"id\":\"%s\",\"expires\":\"", keeping->id.text);
    clock_add_iso(fields, undo_id_time(&keeping->id) + UNDO_LIFETIME_MS);
    buffer_add(fields, STR("\"}"));
    job_add_notice(job, arena_printf(&job->call.arena,
                                     job->call.speaks_flags ? "For 7 days, \"agentdb undo %s --write\" takes this back."
                                                            : "For 7 days, db_undo with id \"%s\" takes this back.",
                                     keeping->id.text));
}

void keeping_end(Keeping *keeping) {
    Job *job = keeping->job;
    Call *call = &job->call;
    bool is_committed = call->effect == EFFECT_COMMITTED;
    bool stays = keeping->is_kept && call->effect != EFFECT_NONE && !keeping->capture.why_not;
    if (keeping->id.text[0] && (is_committed || !stays))
        undo_store_settle(job->context->state_folder, &keeping->id, stays);
    if (stays)
        keeping_answer(keeping);
    else if (is_committed && keeping->capture.why_not)
        job_add_notice(job, arena_printf(&call->arena, "This cannot be undone: %s.", keeping->capture.why_not));
}
