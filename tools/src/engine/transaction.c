#include "engine/transaction.h"

#include "base/text.h"
#include "engine/file/run.h"
#include "engine/limit.h"
#include "engine/lookout.h"
#include "engine/mask/mask.h"
#include "engine/steps.h"
#include "engine/writes.h"
#include "guard/sql/names.h"
#include "guard/words.h"

bool statement_verb_in(const Statement *statement, const char *verbs) {
    return statement->verdict.verb && words_contain(verbs, str_of(statement->verdict.verb));
}

void *transaction_new_link(Transaction *transaction, size_t size) {
    transaction->link = arena_alloc(&transaction->call->arena, size);
    return call_ok(transaction->call) ? transaction->link : (transaction->link = NULL);
}

/* ---- Observers */

void run_add_observer(Run *run, Observer *observer) {
    Observer **last = &run->observers;
    while (*last)
        last = &(*last)->next;
    observer->next = NULL;
    *last = observer;
}

/* An observer may have forgiven a failure that took the transaction with it. */
static bool transaction_goes_on(Transaction *transaction, bool is_agreed) {
    if (transaction->fatal.kind)
        call_fail_with(transaction->call, transaction->fatal);
    if (!is_agreed)
        call_fail(transaction->call, ERROR_INTERNAL, NULL, "the write was stopped without a reason");
    return call_ok(transaction->call);
}

static bool transaction_tell_before(Transaction *transaction, const Statement *statement) {
    for (Observer *at = transaction->run->observers; at; at = at->next)
        if (at->before_statement && !transaction_goes_on(transaction, at->before_statement(at, transaction, statement)))
            return false;
    return true;
}

static bool transaction_tell_after(Transaction *transaction, const Statement *statement, int64_t rows) {
    for (Observer *at = transaction->run->observers; at; at = at->next)
        if (at->after_statement &&
            !transaction_goes_on(transaction, at->after_statement(at, transaction, statement, rows)))
            return false;
    return true;
}

bool transaction_ask_last_word(Transaction *transaction) {
    Observer *first = transaction->has_last_word ? NULL : transaction->run->observers;
    transaction->has_last_word = true;
    for (Observer *at = first; at; at = at->next)
        if (at->before_commit && !transaction_goes_on(transaction, at->before_commit(at, transaction)))
            return false;
    return transaction_goes_on(transaction, true);
}

/* ---- Statements of agentdb's own */

static bool transaction_ask_own(Transaction *transaction, Execution execution, Statement own, int64_t *affected_rows) {
    Call *call = transaction->call;
    Statement statement = {
        .engine = transaction->session->target->engine, .text = own.text, .params = own.params, .server = own.server
    };
    execution.statement = &statement;
    execution.is_own = true;
    execution.affected_rows = -1;
    if (!transaction_goes_on(transaction, true))
        return false;
    bool was_open = transaction->is_open;
    bool is_done = call_continues(call) && transaction->steps->execute(transaction, &execution) && call_ok(call);
    if (!is_done && !(execution.is_a_try && call->error.kind == ERROR_DATABASE && transaction->is_open == was_open))
        transaction->fatal = call->error;
    if (affected_rows)
        *affected_rows = execution.affected_rows;
    return is_done;
}

bool transaction_ask(Transaction *transaction, Statement statement, RowSink *sink, int64_t *affected_rows) {
    return transaction_ask_own(transaction, (Execution){ .sink = sink }, statement, affected_rows);
}

bool transaction_try(Transaction *transaction, Statement statement, RowSink *sink, int64_t *affected_rows) {
    return transaction_ask_own(transaction, (Execution){ .sink = sink, .is_a_try = true }, statement, affected_rows);
}

bool transaction_ask_sql(Transaction *transaction, const char *sql, const char *params, Rows *rows) {
    Arena *arena = &transaction->call->arena;
    Statement statement = { .text = str_of(sql), .params = params ? json_parse(arena, str_of(params), NULL) : NULL };
    if (rows)
        rows_start(rows, arena, 0);
    return transaction_ask(transaction, statement, rows ? &rows->sink : NULL, NULL);
}

/* ---- The caller's statements */

static bool transaction_copies_with_client(const Statement *statement) {
    if (statement->is_file || !statement_verb_in(statement, "copy"))
        return false;
    Tokenizer tokenizer = sql_tokenizer_at(statement, statement->text.ptr);
    int depth = 0;
    for (Token token = { .kind = TOKEN_WORD, .text = STR("") }; token.kind != TOKEN_END;) {
        bool leads_there = depth == 0 && token_in(&token, "from to");
        tokenizer_next(&tokenizer, &token);
        depth += (token.kind == TOKEN_OPEN) - (token.kind == TOKEN_CLOSE);
        if (leads_there)
            return token_in(&token, "stdin stdout");
    }
    return false;
}

bool transaction_could_run(Session *session, const Statement *statement, int64_t max_affected_rows) {
    bool copies = !statement->part_count && transaction_copies_with_client(statement);
    for (size_t i = 0; i < statement->part_count; i++)
        copies |= transaction_copies_with_client(&statement->parts[i]);
    return copies ? write_cannot_copy(session->call) : limit_can_be_kept(session, statement, max_affected_rows);
}

/* Stored code can commit as it goes, and an index that is built concurrently is committed before it is filled. */
static bool transaction_may_stop_halfway(const Statement *statement) {
    if (statement_verb_in(statement, "do begin declare"))
        return str_contains_nocase(statement->text, STR("commit")) || str_contains_nocase(statement->text, STR("call"));
    return statement_verb_in(statement, "call execute") || (statement_verb_in(statement, "create reindex") &&
                                                            str_contains_nocase(statement->text, STR("concurrently")));
}

/* Works out what a statement that was sent has done to the transaction, whether it failed or not. */
static void transaction_account_for(Transaction *transaction, Execution *execution, bool was_open) {
    const Statement *statement = execution->statement;
    ScriptRole role = execution_role(execution);
    bool is_done = call_ok(transaction->call), writes = statement->verdict.class != CLASS_READ;
    bool may_commit =
        was_open ? role == ROLE_COMMIT || transaction->steps->enclosure(statement) == ENCLOSURE_BREAKS : writes;
    if (is_done && role == ROLE_ROLLBACK) {
        transaction->has_committed |= execution->commits;
        transaction->has_pending = false;
        return;
    }
    execution->commits |= is_done && (role == ROLE_COMMIT || !transaction->is_open);
    if (execution->commits)
        transaction->has_committed |= transaction->has_pending || (is_done && writes);
    transaction->has_pending = !execution->commits && (transaction->has_pending || (was_open && writes));
    transaction->has_committed |= execution->stays_in_part;
    transaction->is_half_undone |= execution->stays_in_part;
    execution->may_have_committed = may_commit && role == ROLE_STATEMENT && transaction_may_stop_halfway(statement);
    transaction->has_committed |= execution->may_have_committed;
    if (!is_done && may_commit)
        transaction->is_in_doubt = transaction->steps->got_no_answer(transaction);
}

bool transaction_perform(Transaction *transaction, Execution *execution) {
    Call *call = transaction->call;
    Run *run = transaction->run;
    execution->affected_rows = -1;
    if (!transaction_tell_before(transaction, execution->statement) ||
        !(execution->is_sent_ahead || call_continues(call)))
        return false;
    bool was_open = transaction->is_open;
    lookout_note_progress(transaction->lookout);
    transaction->steps->execute(transaction, execution);
    if (execution->was_sent)
        transaction_account_for(transaction, execution, was_open);
    if (!call_ok(call))
        return false;
    if (execution->affected_rows >= 0)
        run->affected_rows = (run->affected_rows < 0 ? 0 : run->affected_rows) + execution->affected_rows;
    transaction->has_rows |= execution->has_rows;
    transaction->new_id = execution->new_id ? execution->new_id : transaction->new_id;
    return write_is_within_limit(call, run) &&
           transaction_tell_after(transaction, execution->statement, execution->affected_rows);
}

/* ---- From beginning to end */

/* Starts as { .session, .run }. */
static bool transaction_attach(Transaction *transaction) {
    Session *session = transaction->session;
    Run *run = transaction->run;
    transaction->call = session->call;
    if (!session_prepare(session, run))
        return false;
    const Driver *driver = session->engine->driver();
    session->is_warm = false;
    session->transaction = transaction;
    transaction->conn = session->conn;
    transaction->steps = driver->steps ? driver->steps() : NULL;
    transaction->is_file = run->statement && run->statement->is_file;
    if (transaction->steps && !transaction->steps->attach(transaction))
        return false;
    transaction->lookout = lookout_begin(session, run);
    return true;
}

bool transaction_begin(Transaction *transaction) {
    transaction->is_open = transaction->steps->begin(transaction);
    return transaction->is_open;
}

static bool transaction_commit(Transaction *transaction) {
    if (!call_continues(transaction->call))
        return false;
    if (!transaction->steps->commit(transaction)) {
        transaction->is_in_doubt = transaction->steps->got_no_answer(transaction);
        return false;
    }
    transaction->has_committed = true;
    transaction->is_open = transaction->has_pending = false;
    return true;
}

static void transaction_roll_back(Transaction *transaction) {
    if (transaction->is_open && !transaction->steps->roll_back(transaction))
        transaction->has_committed = transaction->is_half_undone = true;
    transaction->is_open = transaction->has_pending = false;
}

Ending transaction_end(Transaction *transaction) {
    Call *call = transaction->call;
    if (call_ok(call) && transaction_ask_last_word(transaction) &&
        (!transaction->is_open || transaction_commit(transaction)))
        return ENDING_COMMITTED;
    transaction_roll_back(transaction);
    transaction->run->affected_rows = -1;
    if (transaction->is_in_doubt) {
        write_outcome_is_unknown(call, call->error.message);
        return ENDING_UNKNOWN;
    }
    call->error.remains = transaction->has_committed ? REMAINS_SOME : REMAINS_NOTHING;
    return transaction->has_committed ? ENDING_PARTIAL : ENDING_ROLLED_BACK;
}

static bool transaction_finish(Transaction *transaction, Ending ending) {
    Call *call = transaction->call;
    Run *run = transaction->run;
    run->ending = ending;
    if (!transaction->is_read_only)
        call->effect = ending == ENDING_COMMITTED     ? EFFECT_COMMITTED
                       : ending == ENDING_ROLLED_BACK ? EFFECT_NONE
                                                      : EFFECT_POSSIBLE;
    lookout_end(transaction->lookout);
    for (Observer *at = run->observers; at; at = at->next)
        if (at->after_ending)
            at->after_ending(at, transaction, ending);
    transaction->session->transaction = NULL;
    if (transaction->link)
        transaction->steps->detach(transaction);
    if (call_ok(call) && transaction->steps && run->sink && !transaction->has_rows)
        write_report(run, str_of(transaction->new_id));
    return call_ok(call);
}

bool transaction_run(Session *session, Run *run, bool (*body)(Transaction *, void *subject), void *subject) {
    Transaction transaction = { .session = session, .run = run };
    if (transaction_attach(&transaction) && transaction_begin(&transaction)) {
        transaction.is_atomic = true;
        transaction_goes_on(&transaction, body(&transaction, subject));
    }
    return transaction_finish(&transaction, transaction_end(&transaction));
}

/* ---- One statement, or a script's parts */

static void transaction_write_one(Transaction *transaction, const Statement *statement) {
    const TransactionSteps *steps = transaction->steps;
    Execution execution = { .statement = statement, .sink = transaction->run->sink };
    Enclosure enclosure = steps->enclosure(statement);
    transaction->is_atomic = enclosure == ENCLOSURE_INSIDE;
    if ((enclosure != ENCLOSURE_OUTSIDE && !transaction_begin(transaction)) ||
        transaction_perform(transaction, &execution) || !transaction->is_open || !steps->wants_no_transaction ||
        !steps->wants_no_transaction(transaction, statement))
        return;
    transaction_roll_back(transaction);
    transaction->call->error = (Error){ .kind = ERROR_NONE };
    transaction->is_atomic = false;
    transaction_perform(transaction, &execution);
}

/* Only the last part's rows are shown. Returns the index of the part that failed, or else their count. */
static size_t transaction_write_parts(Transaction *transaction, const Statement *parts, size_t count) {
    transaction->is_atomic = true;
    for (size_t i = 0; i < count; i++)
        transaction->is_atomic &= transaction->steps->enclosure(&parts[i]) != ENCLOSURE_BREAKS;
    if (!transaction_begin(transaction))
        return count;
    for (size_t i = 0; i < count; i++) {
        Execution execution = { .statement = &parts[i], .sink = i + 1 == count ? transaction->run->sink : NULL };
        if (!transaction_perform(transaction, &execution))
            return i;
    }
    return count;
}

static Ending transaction_write_in_steps(Transaction *transaction, const Statement *statement) {
    Call *call = transaction->call;
    size_t count = statement->part_count, failed = count;
    if (statement->is_file)
        return file_run(transaction);
    if (count)
        failed = transaction_write_parts(transaction, statement->parts, count);
    else
        transaction_write_one(transaction, statement);
    Ending ending = transaction_end(transaction);
    if (failed < count)
        call->error.message = arena_printf(&call->arena, "statement %zu of %zu failed, and %s: %s", failed + 1, count,
                                           ending == ENDING_ROLLED_BACK ? "the script was rolled back"
                                                                        : "earlier statements may stay applied",
                                           call->error.message);
    return ending;
}

/* An engine without steps says in its error what remains of a write. If memory runs out, that error is lost. */
static Ending transaction_write_at_once(Transaction *transaction, const Statement *statement) {
    Call *call = transaction->call;
    Run *run = transaction->run;
    if (!transaction_tell_before(transaction, statement))
        return ENDING_ROLLED_BACK;
    call->effect = EFFECT_POSSIBLE;
    if (transaction->session->engine->driver()->write(call, transaction->conn, run)) {
        transaction_tell_after(transaction, statement, run->affected_rows);
        return ENDING_COMMITTED;
    }
    if (call->arena.exhausted || call->error.remains == REMAINS_UNKNOWN)
        return ENDING_UNKNOWN;
    return call->error.remains == REMAINS_SOME ? ENDING_PARTIAL : ENDING_ROLLED_BACK;
}

static bool transaction_write(Session *session, Run *run) {
    Transaction transaction = { .session = session, .run = run };
    Ending ending = ENDING_ROLLED_BACK;
    if (transaction_attach(&transaction) && limit_can_be_kept(session, run->statement, run->max_affected_rows))
        ending =
            (transaction.steps ? transaction_write_in_steps : transaction_write_at_once)(&transaction, run->statement);
    return transaction_finish(&transaction, ending);
}

bool session_write(Session *session, Run *run) {
    return mask_write(session, run, transaction_write);
}

bool transaction_read_file(Session *session, Run *run) {
    Transaction transaction = { .session = session, .run = run, .is_read_only = true };
    return transaction_finish(&transaction,
                              transaction_attach(&transaction) ? file_run(&transaction) : ENDING_ROLLED_BACK);
}
