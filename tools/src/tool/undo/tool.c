/* db_undo. With an id it is a write like any other: it passes the gate, asks, is logged, and keeps a record. */
#include "base/clock.h"
#include "engine/mask/mask.h"
#include "engine/writes.h"
#include "tool/caps.h"
#include "tool/query/consent.h"
#include "tool/query/journal.h"
#include "tool/undo/keep.h"
#include "tool/undo/label.h"
#include "tool/undo/show.h"

#define UNDOING_HOW_TO_LIST(call) \
    ((call)->speaks_flags ? "\"agentdb undo\" lists the records." : "db_undo without an id lists the records.")

typedef struct {
    Restoration restoration;
    Job *job;
    StoredUndo stored;
    Statement statement; /* stands for it where a statement is shown */
    Keeping keeping;
} Undoing;

/* ---- Finding the record */

/* A record knows its connection, so the caller need not repeat it, unless that was a uri with a password. Nor need
 * one who names the connection repeat the write's database argument. */
static bool undoing_choose_connection(Job *job) {
    Arena *arena = &job->call.arena;
    StoredUndo stored = { .state_folder = job->context->state_folder };
    bool is_named = job_argument(job, "profile") || job_argument(job, "uri") || job->context->uri;
    if (job_argument(job, "database"))
        return true;
    if (!stored.state_folder || !undo_id_from(str_of(job_string(job, "id")), &stored.id) ||
        !undo_store_read_label(arena, &stored))
        return is_named;
    Buffer arguments = { .arena = arena };
    json_add_value(&arguments, job->arguments);
    arguments.len -= arguments.len > 0;
    if (is_named)
        json_add_string_member(&arguments, "database", json_string(json_get(stored.label, "database")));
    if (is_named || (label_add_connection(&arguments, stored.label) &&
                     !(job->context->refuses_uris && json_get(stored.label, "uri")))) {
        buffer_add_char(&arguments, '}');
        job->arguments = json_parse(arena, buffer_text(&arguments), NULL);
    }
    return call_ok(&job->call);
}

static bool undoing_refuse_used(Undoing *undoing) {
    return call_fail(&undoing->job->call, ERROR_POLICY,
                     "Nothing was changed. An undo has a record of its own, which takes it back.",
                     "cannot undo %s: the record was used already", undoing->stored.id.text);
}

static bool undoing_load(Undoing *undoing, const char *id) {
    Job *job = undoing->job;
    Call *call = &job->call;
    StoredUndo *stored = &undoing->stored;
    *stored = (StoredUndo){ .state_folder = job->context->state_folder, .state = RECORD_MISSING };
    bool is_read =
        undo_id_from(str_of(id), &stored->id) && stored->state_folder && undo_store_read(&call->arena, stored);
    if (stored->state == RECORD_MISSING)
        return call_fail(call, ERROR_VALIDATION, UNDOING_HOW_TO_LIST(call),
                         "there is no undo record \"%s\"; a record is kept for 7 days",
                         text_to_quote(&call->arena, str_of(id)));
    if (!is_read || !job->is_resolved)
        return call_fail(call, ERROR_POLICY, "Nothing was changed.", "cannot read undo record %s: %s", stored->id.text,
                         str_of(stored->fault).ptr);
    if (!label_fits(&call->arena, stored->label, &job->profile) || !job->session.engine->undo)
        return call_fail(call, ERROR_VALIDATION, "Name the connection as the write did, or name none.",
                         "record %s is of another database than %s", stored->id.text,
                         target_describe(&call->arena, &job->profile.target));
    undoing->restoration.record = &stored->record;
    return call_ok(call);
}

/* ---- Whether it may run */

static bool undoing_refuse_obstacles(Undoing *undoing) {
    const char *hint =
        undoing->stored.state == RECORD_UNSURE
            ? "Nothing was changed. The write's commit was never confirmed, so it may not have happened."
            : "Nothing was changed. Undo later writes first, or ask the user what those rows should hold.";
    return undo_show_obstacles(undoing->job, &undoing->restoration.obstacles, undoing->stored.id.text, hint);
}

/* The first table is the one that the write named. Foreign keys may have led from there into a hidden one, which the
 * undo may then reach too. */
static bool undoing_respects_hiding(Undoing *undoing) {
    Job *job = undoing->job;
    const UndoRecord *record = &undoing->stored.record;
    bool has_links = engine_in(job->profile.target.engine, ON_SQL);
    for (size_t i = 0; i < record->table_count && (!i || !has_links); i++)
        if (mask_hides(&job->session, record->tables[i]->schema, record->tables[i]->name))
            return call_fail(&job->call, ERROR_POLICY, "Nothing was changed. Ask the user.",
                             "cannot undo %s: what it changed is hidden now", undoing->stored.id.text);
    return true;
}

/* A record holds real values, and is compared with real values. */
static bool undoing_apply(Undoing *undoing, bool (*method)(Restoration *)) {
    Session *session = &undoing->job->session;
    mask_lift(session);
    bool is_done = session_connect(session) && undoing_respects_hiding(undoing) && method(&undoing->restoration);
    mask_lower(session);
    mask_reword_error(session);
    return is_done;
}

static bool undoing_assess(Undoing *undoing, Impact *impact) {
    Job *job = undoing->job;
    Restoration *restoration = &undoing->restoration;
    if (!undoing_apply(undoing, job->session.engine->undo()->check))
        return false;
    if (obstacles_exist(&restoration->obstacles))
        return undoing_refuse_obstacles(undoing);
    *impact = (Impact){ .session = &job->session, .statement = &undoing->statement };
    undo_show_impact(job, restoration, impact);
    return call_ok(&job->call);
}

static Passage undoing_pass_gates(Undoing *undoing) {
    Job *job = undoing->job;
    return gates_pass(&job->call, &undoing->statement.verdict, (Gates){ .write = !job_boolean(job, "readOnly", true) },
                      job->profile.settings.writes);
}

static bool undoing_admit(Undoing *undoing) {
    Job *job = undoing->job;
    Impact shown;
    Passage passage = undoing_pass_gates(undoing);
    if (passage != PASSAGE_ASK)
        return passage == PASSAGE_RUN;
    bool is_approved =
        undoing_assess(undoing, &shown) && consent_obtain(job, &undoing->statement, &shown) && job_resolve_again(job);
    job_start_clock(job);
    return is_approved && undoing_pass_gates(undoing) != PASSAGE_REFUSED;
}

/* ---- Running it */

static bool undoing_commit_to(Restoration *restoration) {
    Undoing *undoing = (Undoing *)restoration;
    UndoRecord inverse = undo_record_inverse(restoration->record);
    if (restoration->settings)
        inverse.settings = restoration->settings;
    return keeping_put(&undoing->keeping, &inverse);
}

static void undoing_report(Undoing *undoing, JournalEntry *entry) {
    Job *job = undoing->job;
    const UndoRecord *record = &undoing->stored.record;
    Result result;
    Run run = { .sink = &result.sink };
    for (size_t i = 0; i < record->table_count; i++)
        run.affected_rows += (int64_t)record->tables[i]->row_count;
    result_start(&result, &job->call, caps_for(job, &undoing->statement));
    write_report(&run, STR(""));
    result_finish(&result);
    job->answer.text = result.text;
    job->answer.rows = result.rows;
    job->answer.bytes = result.bytes;
    job->answer.row_count = result.row_count;
    entry->affected_rows = run.affected_rows;
    json_add_integer_member(&job->answer.fields, "affectedRows", run.affected_rows);
}

static void undoing_execute(Undoing *undoing, JournalEntry *entry) {
    Job *job = undoing->job;
    entry->is_allowed = true;
    if (!undo_store_hold(&undoing->stored)) {
        undoing_refuse_used(undoing);
        return;
    }
    undoing->keeping = (Keeping){ .job = job, .statement = &undoing->statement };
    bool is_done = journal_before(job, entry) && undoing_apply(undoing, job->session.engine->undo()->restore);
    undo_store_release(&undoing->stored, job->call.effect == EFFECT_COMMITTED);
    if (is_done)
        undoing_report(undoing, entry);
    else if (obstacles_exist(&undoing->restoration.obstacles) && job->call.effect == EFFECT_NONE)
        undoing_refuse_obstacles(undoing);
    keeping_end(&undoing->keeping);
}

static Statement undoing_statement(Undoing *undoing) {
    Arena *arena = &undoing->job->call.arena;
    static const Outline none = { .unplaced = "it is an undo" };
    const StoredUndo *stored = &undoing->stored;
    const char *original = str_of(json_string(json_get(stored->label, "statement"))).ptr;
    if (undoing->job->profile.settings.hide)
        original = NULL;
    return (Statement){ .engine = undoing->job->profile.target.engine,
                        .text = str_of(arena_printf(arena, "undo %s", stored->id.text)),
                        .verdict = { .class = CLASS_WRITE,
                                     .reason = original ? arena_printf(arena, "it takes back \"%s\"", original)
                                                        : "it takes a write back" },
                        .outline = &none };
}

static bool undoing_run(Job *job) {
    Undoing undoing = { .restoration = { .session = &job->session, .commit_to = undoing_commit_to }, .job = job };
    const char *id = job_string(job, "id");
    if (!consent_lacks_id(job))
        return false;
    if (!id)
        return undo_show_list(job);
    if (!undoing_load(&undoing, id))
        return false;

    job->answer.undoes = arena_string(&job->call.arena, str_of(undoing.stored.id.text));
    undoing.statement = undoing_statement(&undoing);
    if (!call_ok(&job->call))
        return false;
    JournalEntry entry = { .statement = &undoing.statement, .affected_rows = -1 };
    Impact impact;
    if (undoing.stored.state == RECORD_USED)
        undoing_refuse_used(&undoing);
    else if (!job_boolean(job, "dryRun", false) && undoing_admit(&undoing))
        undoing_execute(&undoing, &entry);
    else if (call_ok(&job->call) && undoing_assess(&undoing, &impact))
        preview_answer(job, &impact);
    job->answer.elapsed_us = clock_steady_us() - job->started_us;
    journal_after(job, &entry);
    return call_ok(&job->call);
}

/* ---- The tool */

static const Argument undo_arguments[] = {
    { "id", ARGUMENT_STRING, ON_ALL, .help = "A write's undo id. Without it, lists them." },
    CONNECTION_ARGUMENTS,
    { "readOnly", ARGUMENT_BOOLEAN, ON_ALL, .help = "An undo needs false." },
    { "dryRun", ARGUMENT_BOOLEAN, ON_ALL, .help = "Only show what it would change." },
    { "purpose", ARGUMENT_STRING, ON_ALL, .help = "Why, for the user." },
    { "approval", ARGUMENT_STRING, ON_ALL, .help = "As in db_query." },
    { 0 },
};

const Tool *undo_tool(void) {
    static const AnswerField fields[] = {
        { "affectedRows", "{\"type\":\"integer\"}" },
        { "impact", "{\"type\":\"object\"}" },
        { "undo", "{\"type\":\"object\"}" },
        { 0 },
    };
    static const Tool tool = {
        .name = "db_undo",
        .title = "Undo a write",
        .description = "Takes a write back exactly, unless its rows have changed since.",
        .arguments = undo_arguments,
        .fields = fields,
        .connects = true,
        .needs_connection = undoing_choose_connection,
        .can_write = true,
        .gives_rows = true,
        .run = undoing_run,
    };
    return &tool;
}
