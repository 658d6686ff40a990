#include "engine/file/run.h"

#include "base/text.h"
#include "engine/file/ledger.h"
#include "engine/file/plan.h"
#include "engine/steps.h"

/* A batch is what is sent ahead in one round trip. */
enum { FILE_BATCH_STEPS = 128, FILE_BATCH_BYTES = 128 * 1024 };

typedef struct {
    Transaction *transaction;
    Call *call;
    const Statement *file;
    const char *trusted_functions;
    Script *script;
    Ledger ledger;

    Arena scratch;
    ScriptStep *steps; /* taken from the script, and not all run yet */
    size_t next, taken, sent_ahead;

    size_t failed_line;
    bool has_modes; /* the server was asked, since the last statement */
    unsigned modes;
} FileRun;

const char *statement_status_name(StatementStatus status) {
    static const char *const names[] = { [STATUS_NOT_RUN] = "notRun",
                                         [STATUS_DONE] = "done",
                                         [STATUS_FAILED] = "failed",
                                         [STATUS_ROLLED_BACK] = "rolledBack",
                                         [STATUS_UNKNOWN] = "unknown" };
    return names[status];
}

/* ---- Taking statements from the script */

static bool file_take_step(FileRun *run, ScriptStep *step) {
    bool is_taken = script_next(run->script, &run->scratch, step);
    run->call->arena.exhausted |= run->scratch.exhausted;
    return is_taken && !run->scratch.exhausted;
}

/* Without a backslash it reads alike whatever a trigger of an earlier one may have set. */
static bool file_can_send_ahead(const FileRun *run, const ScriptStep *step) {
    const Transaction *transaction = run->transaction;
    const Statement *statement = &step->statement;
    return transaction->steps->send_ahead && transaction->is_open && !transaction->run->observers &&
           transaction->run->max_affected_rows < 0 && statement->verdict.class == CLASS_WRITE &&
           statement_verb_in(statement, "insert update delete") && !step->may_change_modes &&
           !memchr(statement->text.ptr, '\\', statement->text.len) &&
           !str_contains_nocase(statement->text, STR("returning"));
}

/* Takes one statement, or as many as can be sent ahead and then the first that cannot. */
static bool file_take_batch(FileRun *run) {
    arena_reset(&run->scratch);
    run->next = run->taken = run->sent_ahead = 0;
    for (size_t bytes = 0; run->taken < FILE_BATCH_STEPS && bytes < FILE_BATCH_BYTES;) {
        ScriptStep *step = &run->steps[run->taken];
        if (!file_take_step(run, step))
            break;
        run->taken++;
        if (!file_can_send_ahead(run, step))
            break;
        bytes += step->span.len;
        run->sent_ahead++;
    }
    if (!run->taken || !call_ok(run->call) || !call_continues(run->call))
        return false;
    for (size_t i = 0; i < run->sent_ahead; i++)
        run->transaction->steps->send_ahead(run->transaction, &run->steps[i].statement);
    return true;
}

/* ---- One statement */

static bool file_reads_as_split(FileRun *run, const ScriptStep *step) {
    if (!run->has_modes || run->modes == step->statement.server.modes)
        return true;
    return call_fail(
        run->call, ERROR_POLICY,
        "Change how quotes and backslashes are read only with a plain SET, outside any transaction.",
        "an earlier statement has changed how the server reads text, in a way that the file does not show");
}

/* The server counts characters from the start of the statement, and the caller has the file. */
static void file_place_error(FileRun *run, const ScriptStep *step) {
    Error *error = &run->call->error;
    run->failed_line = step->line;
    if (step->statement.text.len != step->span.len) /* carriage returns were dropped */
        error->position = 0;
    if (error->position)
        error->position += utf8_count((Str){ run->file->text.ptr, (size_t)(step->span.ptr - run->file->text.ptr) });
}

static bool file_run_step(FileRun *run, const ScriptStep *step, bool is_sent_ahead) {
    Transaction *transaction = run->transaction;
    const TransactionSteps *steps = transaction->steps;
    FileReport *report = transaction->run->file;
    Execution execution = {
        .statement = &step->statement, .step = step, .sink = transaction->run->sink, .is_sent_ahead = is_sent_ahead
    };
    report->line = step->line;
    bool is_the_commit = step->role == ROLE_COMMIT && transaction->is_atomic;
    bool is_done = file_reads_as_split(run, step) && (!is_the_commit || transaction_ask_last_word(transaction)) &&
                   transaction_perform(transaction, &execution);
    ledger_enter(&run->ledger, transaction, &execution, is_done);
    if (!is_done) {
        file_place_error(run, step);
        return false;
    }
    run->has_modes = step->may_change_modes && steps->find_modes;
    return (!run->has_modes || steps->find_modes(transaction, &run->modes)) && report->after_statement(report);
}

/* ---- The whole */

static bool file_start(FileRun *run) {
    Transaction *transaction = run->transaction;
    Arena *arena = &run->call->arena;
    bool is_asked = transaction->run->observers || transaction->run->max_affected_rows >= 0;
    transaction->is_atomic = is_asked && file_is_atomic(arena, run->file, run->trusted_functions);
    Statement file = *run->file;
    file.wants_no_outline = !is_asked && !transaction->is_read_only;
    run->script = script_open(arena, &file, run->trusted_functions);
    run->steps = ARENA_ARRAY(arena, ScriptStep, FILE_BATCH_STEPS);
    return ledger_open(&run->ledger, run->call, transaction->run->file, run->file->file.count) &&
           (!file_is_wrapped(run->file) || transaction_begin(transaction));
}

static void file_run_steps(FileRun *run) {
    while (run->next < run->taken || file_take_batch(run)) {
        size_t index = run->next++;
        if (!file_run_step(run, &run->steps[index], index < run->sent_ahead))
            return;
    }
}

static void file_list_the_rest(FileRun *run) {
    for (; run->next < run->taken; run->next++)
        ledger_skip(&run->ledger, &run->steps[run->next]);
    for (ScriptStep step; !run->call->arena.exhausted && file_take_step(run, &step); arena_reset(&run->scratch))
        ledger_skip(&run->ledger, &step);
}

static void file_refuse_open_end(FileRun *run) {
    if (!call_ok(run->call) || !run->transaction->has_pending || file_is_wrapped(run->file))
        return;
    size_t line = run->file->file.unended_line ? run->file->file.unended_line : ledger_pending_line(&run->ledger);
    call_fail(run->call, ERROR_VALIDATION, "End the transaction with COMMIT.",
              "the file never commits the transaction that begins at line %zu, so that was rolled back", line);
}

Ending file_run(Transaction *transaction) {
    Call *call = transaction->call;
    const Settings *settings = transaction->session->settings;
    FileRun run = { .transaction = transaction,
                    .call = call,
                    .file = transaction->run->statement,
                    .trusted_functions = settings ? settings->trusted_functions : NULL };
    bool has_started = file_start(&run);
    if (has_started)
        file_run_steps(&run);
    transaction->run->file->line = 0;
    file_refuse_open_end(&run);
    bool fails_at_commit = call_ok(call);
    Ending ending = transaction_end(transaction);
    if (has_started && !call_ok(call))
        file_list_the_rest(&run);
    arena_free(&run.scratch);

    if (run.failed_line)
        call->error.message = arena_printf(&call->arena, "line %zu: %s", run.failed_line, call->error.message);
    else if (fails_at_commit && !call_ok(call))
        call->error.message = arena_printf(&call->arena, "at the file's end: %s", call->error.message);
    if (has_started)
        ledger_close(&run.ledger, transaction, ending);
    return ending;
}
