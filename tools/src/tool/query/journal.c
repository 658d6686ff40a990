#include "tool/query/journal.h"

#include "approval/audit.h"
#include "approval/grants.h"
#include "approval/origin.h"
#include "approval/queue.h"
#include "base/clock.h"
#include "base/file.h"
#include "guard/actions.h"
#include "guard/classify.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

enum { JOURNAL_MAX_STATEMENT_CHARS = 16384, JOURNAL_MAX_NAME_CHARS = 1024, JOURNAL_ID_BYTES = 8 };
enum { JOURNAL_MAX_ASKER_CHARS = 80, JOURNAL_MAX_FILE_BYTES = 256 * 1024 };

struct JournalCache {
    pthread_mutex_t lock; /* of the file */
    AuditFile file;
    _Atomic uint64_t last_note; /* a folder's hash, and the second in which its use was noted */
    Arena arena;
    const char *parent; /* found once, since that takes many system calls */
};

JournalCache *journal_cache_new(void) {
    JournalCache *cache = calloc(1, sizeof *cache);
    if (!cache)
        return NULL;
    cache->parent = origin_parent(&cache->arena);
    if (!cache->arena.exhausted && pthread_mutex_init(&cache->lock, NULL) == 0)
        return cache;
    arena_free(&cache->arena);
    free(cache);
    return NULL;
}

void journal_cache_free(JournalCache *cache) {
    if (!cache)
        return;
    audit_close(&cache->file);
    pthread_mutex_destroy(&cache->lock);
    arena_free(&cache->arena);
    free(cache);
}

/* A thread that finds the kept file in use opens its own rather than wait. */
static void journal_append(const Context *context, Buffer *record) {
    JournalCache *cache = context->journal_cache;
    bool holds_cache = cache && pthread_mutex_trylock(&cache->lock) == 0;
    audit_append(holds_cache ? &cache->file : NULL, context->state_folder, record, false);
    if (holds_cache)
        pthread_mutex_unlock(&cache->lock);
}

static const char *journal_decision(const Job *job, const JournalEntry *entry) {
    static const char *const answers[] = {
        [TICKET_WITHDRAWN] = "withdrawn", [TICKET_APPROVED] = "approved", [TICKET_DECLINED] = "declined",
        [TICKET_EXPIRED] = "expired",     [TICKET_ALTERED] = "altered",
    };
    if (job->grant)
        return "granted";
    if (job->ticket)
        return answers[job->ticket->state];
    if (job_boolean(job, "dryRun", false))
        return "dryRun";
    return entry->is_allowed ? "allowed" : "refused";
}

/* Callers choose these, so they are held to a length that keeps every record small. */
static void journal_add_name(Buffer *record, const char *key, const char *name) {
    if (name)
        json_add_text_member(record, key, utf8_prefix(str_of(name), JOURNAL_MAX_NAME_CHARS));
}

static void journal_add_statement(Buffer *record, const Statement *statement) {
    json_add_string_member(record, "action", action_name_of(statement));
    journal_add_name(record, "collection", action_collection_of(statement));
    Buffer redacted = { .arena = record->arena };
    Statement start = *statement;
    if (statement->is_file && statement->text.len > JOURNAL_MAX_FILE_BYTES)
        start.text = arena_copy(record->arena, (Str){ statement->text.ptr, JOURNAL_MAX_FILE_BYTES });
    classify_add_redacted(&redacted, &start);
    Str kept = utf8_prefix(buffer_text(&redacted), JOURNAL_MAX_STATEMENT_CHARS);
    json_add_text_member(record, "statement", kept);
    json_add_flag_member(record, "statementCut", kept.len < redacted.len || start.text.len < statement->text.len);
}

Str journal_asker(Arena *arena, const Job *job) {
    const JournalCache *cache = job->context->journal_cache;
    const char *asker = job->caller.asker ? job->caller.asker : cache ? cache->parent : origin_parent(arena);
    return utf8_prefix(str_of(asker), JOURNAL_MAX_ASKER_CHARS);
}

/* The verdict's reason stays out, since it may quote a value. */
static void journal_add_subject(Buffer *record, const Job *job, const Statement *statement) {
    Arena *arena = record->arena;
    json_add_text_member(record, "asker", journal_asker(arena, job));
    journal_add_name(record, "folder", origin_folder(arena, job->context->folder));
    journal_add_name(record, "connection", job->profile.name);
    json_add_string_member(record, "driver", engine_name(statement->engine));
    journal_add_name(record, "target", target_describe(arena, &job->profile.target));
    json_add_string_member(record, "class", class_name(statement->verdict.class));
    json_add_string_member(record, "undoes", job->answer.undoes);
    if (job->answer.undoes)
        journal_add_name(record, "statement", statement->text.ptr);
    else
        journal_add_statement(record, statement);
}

Str journal_describe(Job *job, const Statement *statement) {
    Buffer record = { .arena = &job->call.arena };
    buffer_add_char(&record, '{');
    journal_add_subject(&record, job, statement);
    buffer_add_char(&record, '}');
    return buffer_text(&record);
}

/* All but the outcome. */
static void journal_start_record(Buffer *record, const Job *job, const JournalEntry *entry) {
    audit_start_record(record);
    json_add_string_member(record, "id", entry->id);
    journal_add_subject(record, job, entry->statement);
    json_add_string_member(record, "decision", journal_decision(job, entry));
    json_add_flag_member(record, "revealed", job->caller.reveals);
    json_add_string_member(record, "approval", job->answer.approval);
    json_add_string_member(record, "grant", job->grant ? job->grant->id : NULL);
}

/* What stays of a write that failed, or NULL for nothing. */
static const char *journal_ending(const Call *call) {
    if (call->effect == EFFECT_COMMITTED)
        return "committed";
    const char *remains = error_remains_name(call->error.remains);
    return remains ? remains : call->effect == EFFECT_POSSIBLE ? "unknown" : NULL;
}

/* The error's message stays out, since it may quote a value. */
static void journal_add_outcome(Buffer *out, const Job *job, const JournalEntry *entry) {
    const Error *error = &job->call.error;
    ErrorKind kind = job->call.arena.exhausted ? ERROR_INTERNAL : error->kind;
    json_add_string_member(out, "outcome", kind ? error_kind_name(kind) : "ok");
    json_add_string_member(out, "ending", kind ? journal_ending(&job->call) : NULL);
    journal_add_name(out, "code", error->code);
    json_add_integer_member(out, "rows", (int64_t)job->answer.row_count);
    if (entry->affected_rows >= 0 && (!kind || job->call.effect == EFFECT_COMMITTED))
        json_add_integer_member(out, "affectedRows", entry->affected_rows);
    json_add_string_member(out, "undo", job->answer.undo);
    json_add_integer_member(out, "elapsedMs", (job->answer.elapsed_us + 500) / 1000);
}

bool journal_before(Job *job, JournalEntry *entry) {
    Call *call = &job->call;
    const char *state_folder = job->context->state_folder;
    if (!state_folder)
        return call_ok(call);
    const char *id = file_random_hex(&call->arena, JOURNAL_ID_BYTES);
    if (id) {
        Buffer record = { .arena = &call->arena };
        entry->id = job->answer.approval ? job->answer.approval : id;
        journal_start_record(&record, job, entry);
        json_add_string_member(&record, "outcome", "started");
        if (audit_append(NULL, state_folder, &record, true))
            return call_ok(call);
    }
    const char *cause = error_system_text(&call->arena, errno);
    return call_fail(call, ERROR_POLICY,
                     "Nothing ran. Ask the user to make that folder writable, or to name another in AGENTDB_HOME.",
                     "could not record the write in the audit log in \"%s\" (AGENTDB_HOME): %s", state_folder, cause);
}

/* The person saw the statement's values, so they may see the server's message too. */
static void journal_tell_approver(Arena *arena, const Job *job, const JournalEntry *entry) {
    Buffer outcome = { .arena = arena };
    buffer_add_char(&outcome, '{');
    json_add_string_member(&outcome, "decision", journal_decision(job, entry));
    journal_add_outcome(&outcome, job, entry);
    json_add_string_member(&outcome, "message",
                           target_mask_password(arena, &job->profile.target, job->call.error.message));
    buffer_add_char(&outcome, '}');
    queue_leave(job->ticket, buffer_text(&outcome));
}

/* With memory of its own: a write that has committed must not be reported as failed for want of a record. */
void journal_after(Job *job, const JournalEntry *entry) {
    Arena arena = { 0 };
    if (job->context->state_folder && job->call.error.kind != ERROR_PENDING) {
        Buffer record = { .arena = &arena };
        journal_start_record(&record, job, entry);
        journal_add_outcome(&record, job, entry);
        journal_append(job->context, &record);
    }
    if (job->ticket)
        journal_tell_approver(&arena, job, entry);
    arena_free(&arena);
}

void journal_note_project(Job *job) {
    const Context *context = job->context;
    if (!context->discovers || !context->state_folder || context->only_follows)
        return;
    const char *folder = origin_folder(&job->call.arena, context->folder);
    uint64_t note = (uint64_t)str_hash(str_of(folder)) << 32 | (uint32_t)(clock_steady_ms() / 1000);
    if (!context->journal_cache || atomic_exchange(&context->journal_cache->last_note, note) != note)
        origin_note_use(&job->call.arena, context->state_folder, folder);
}
