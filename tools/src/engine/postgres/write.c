/* A pooler gives the server process to another client as soon as no transaction is open. So between the steps there
 * always is one: where the caller has none, an empty one that only holds our place. */
#include "engine/postgres/write.h"

#include "base/text.h"
#include "engine/file/plan.h"
#include "engine/postgres/copy.h"
#include "engine/postgres/leaving.h"
#include "engine/postgres/params.h"
#include "engine/postgres/pins.h"
#include "engine/postgres/rows.h"
#include "engine/postgres/types.h"
#include "engine/steps.h"
#include "engine/writes.h"
#include "guard/words.h"

#ifndef AGENTDB_OMIT_POSTGRES
typedef struct {
    PostgresLink link;
    bool may_have_moved_path; /* since it was last pinned */
    size_t ahead_count;       /* statements that were sent ahead, and whose results are still to be read */
    int ahead_opening;        /* the commands before the first of them */
    bool is_unanswered;
} PostgresWrite;

/* Follows what ends a transaction, or runs without one. The placeholder has a sync of its own, so that an error does
 * not skip it, and leaves in the same packet, so that a pooler has not yet let go of the process. */
static void postgres_send_ending(PostgresLink *link) {
    link->is_committing = true;
    postgres_cork(link, true);
    postgres_send_sync(link);
    postgres_send(link, "BEGIN");
    postgres_send_sync(link);
    postgres_cork(link, false);
}

/* Only the server's own answer says what became of a commit. What goes wrong after it only spends the connection. */
static bool postgres_await_ending(PostgresWrite *write) {
    PostgresLink *link = &write->link;
    postgres_skip_to_sync(link);
    link->is_committing = false;
    write->is_unanswered = link->open_syncs > 1;
    bool was_tidying = link->is_tidying;
    link->is_tidying = true;
    postgres_skip_to_sync(link);
    link->is_tidying = was_tidying;
    return call_ok(link->call);
}

static bool postgres_attach(Transaction *transaction) {
    PostgresWrite *write = transaction_new_link(transaction, sizeof *write);
    if (!write)
        return false;
    PostgresLink *link = &write->link;
    const Run *run = transaction->run;
    *link = (PostgresLink){ .call = transaction->call,
                            .conn = (PostgresConn *)transaction->conn,
                            .target = run->target,
                            .modes = run->statement ? run->statement->server.modes : 0,
                            .lock_timeout_ms = run->lock_timeout_ms,
                            .may_have_set = run->statement &&
                                            (transaction->is_file || run->statement->verdict.class != CLASS_WRITE) };
    postgres_listen(link->conn, link);
    return postgres_pin_session(link);
}

static void postgres_detach(Transaction *transaction) {
    PostgresLink *link = transaction->link;
    transaction->run->timezone = postgres_time_zone(link);
    postgres_tidy(link);
    postgres_listen(link->conn, NULL);
    postgres_types_forget(link->conn);
}

/* Stored code may commit, which it can only where it is called outside a transaction. */
static Enclosure postgres_enclosure(const Statement *statement) {
    return statement_verb_in(statement, "call do") ? ENCLOSURE_OUTSIDE : ENCLOSURE_INSIDE;
}

/* The server refuses these before it starts on them, and knows best which forms they are: VACUUM, CREATE INDEX
 * CONCURRENTLY, CREATE DATABASE, ALTER SYSTEM and more. */
static bool postgres_wants_no_transaction(Transaction *transaction, const Statement *statement) {
    return str_is(str_of(transaction->call->error.code), "25001") && !transaction->conn->is_spent &&
           statement_verb_in(statement, "alter cluster create drop reindex vacuum");
}

/* The placeholder will do. */
static bool postgres_begin(Transaction *transaction) {
    return call_ok(transaction->call);
}

static bool postgres_commit(Transaction *transaction) {
    PostgresWrite *write = transaction->link;
    if (write->link.is_lost)
        return call_fail(transaction->call, ERROR_CONNECTION, NULL, "lost the connection before the commit");
    postgres_send(&write->link, "COMMIT");
    postgres_send_ending(&write->link);
    write->link.listener = transaction->run->sink; /* deferred triggers run now */
    postgres_await_ending(write);
    write->link.listener = NULL;
    return call_ok(transaction->call);
}

static PGresult *postgres_describe_for_write(PostgresLink *link, const char *sql) {
    postgres_send_parse(link, sql);
    postgres_send_describe(link);
    postgres_send_sync(link);
    postgres_skip(link, 1);
    return postgres_last_before_sync(link);
}

/* ---- One statement */

/* How it is surrounded. */
typedef struct {
    bool leaves_placeholder; /* it runs outside any transaction, or begins one of its own */
    bool ends_outside;       /* a placeholder must follow */
    bool is_shielded;        /* by a savepoint */
    bool is_taken_back;      /* to that savepoint, even if it succeeds */
} PostgresFrame;

static PostgresFrame postgres_frame(const Transaction *transaction, const Execution *execution) {
    ScriptRole role = execution_role(execution);
    bool is_read = transaction->is_read_only && role == ROLE_STATEMENT;
    bool is_outside = !transaction->is_open && !execution->is_own && !is_read;
    bool is_ending = (role == ROLE_COMMIT || role == ROLE_ROLLBACK) && !execution->step->chains;
    return (PostgresFrame){ .leaves_placeholder = is_outside,
                            .ends_outside = is_ending || (is_outside && role != ROLE_BEGIN),
                            .is_shielded = is_read || execution->is_a_try,
                            .is_taken_back = is_read };
}

/* A file's settings are its own, but the functions that were taken for built-in ones must stay so, unless it could do
 * anything in any case. */
static int postgres_send_pins_for(Transaction *transaction, const Statement *statement) {
    PostgresWrite *write = transaction->link;
    const Statement *whole = transaction->run->statement;
    bool mends_path =
        write->may_have_moved_path && !(transaction->is_file && whole->verdict.class >= CLASS_DESTRUCTIVE);
    write->may_have_moved_path = false;
    write->link.modes = statement->server.modes;
    return postgres_send_pins_again(&write->link, mends_path);
}

/* Returns the number of commands. */
static int postgres_send_opening(Transaction *transaction, const Execution *execution, PostgresFrame frame) {
    PostgresLink *link = transaction->link;
    int count = 0;
    if (execution_role(execution) == ROLE_STATEMENT || execution->statement->verdict.depends_on)
        count += postgres_send_pins_for(transaction, execution->statement);
    if (frame.is_shielded) {
        postgres_send(link, "SAVEPOINT agentdb_shield");
        count++;
    }
    return count + (frame.is_taken_back ? postgres_send_read_pins(link) : 0);
}

static void postgres_send_end_of_shield(PostgresLink *link, bool takes_back) {
    if (takes_back)
        postgres_send(link, "ROLLBACK TO agentdb_shield");
    postgres_send(link, "RELEASE agentdb_shield");
}

/* After the server has refused a statement that was shielded. */
static void postgres_recover(Transaction *transaction) {
    PostgresLink *link = transaction->link;
    Call *call = link->call;
    Error refusal = call->error;
    call->error = (Error){ .kind = ERROR_NONE };
    postgres_send_end_of_shield(link, true);
    postgres_send_sync(link);
    if (postgres_skip_to_sync(link))
        call->error = refusal;
    else
        transaction->fatal = call->error;
}

/* Returns whether its turn came. */
static bool postgres_receive(Transaction *transaction, Execution *execution, PostgresRows *rows, int opening) {
    PostgresLink *link = transaction->link;
    if (!postgres_skip(link, opening))
        return false;
    link->listener = execution->is_own ? NULL : transaction->run->sink;
    postgres_rows_receive(rows);
    link->listener = NULL;
    return true;
}

static void postgres_run_framed(Transaction *transaction, Execution *execution, PostgresRows *rows) {
    PostgresLink *link = transaction->link;
    const Statement *statement = execution->statement;
    PostgresFrame frame = postgres_frame(transaction, execution);
    PostgresParams params = { 0 };
    int opening = postgres_send_opening(transaction, execution, frame);
    if (opening && postgres_must_describe(statement)) {
        postgres_send_sync(link);
        postgres_skip_to_sync(link);
        opening = 0;
    }
    if (!call_ok(link->call) || !postgres_bind(link, statement, postgres_describe_for_write, &params))
        return;
    if (frame.leaves_placeholder) {
        postgres_send(link, "END");
        opening++;
    }
    execution->was_sent = !link->is_lost;
    const char *capped = postgres_capped(&link->call->arena, statement, execution_row_cap(execution));
    if (capped) { /* the text must stand by itself before it is wrapped */
        postgres_send_parse(link, statement->text.ptr);
        opening++;
    }
    postgres_send_bound(link, capped ? capped : statement->text.ptr, params.count, params.values);
    if (frame.is_shielded)
        postgres_send_end_of_shield(link, frame.is_taken_back);
    (frame.ends_outside ? postgres_send_ending : postgres_send_sync)(link);
    if (postgres_receive(transaction, execution, rows, opening) && capped)
        postgres_uncap_position(&link->call->error, statement);
    if (frame.ends_outside)
        postgres_await_ending(transaction->link);
    else
        postgres_skip_to_sync(link);
    if (frame.ends_outside || frame.leaves_placeholder)
        transaction->is_open = !frame.ends_outside && call_ok(link->call);
    /* What has happened for good must not seem to have failed because its columns' types could not be named. */
    link->is_tidying = frame.ends_outside;
}

static void postgres_send_ahead(Transaction *transaction, const Statement *statement) {
    PostgresWrite *write = transaction->link;
    if (!write->ahead_count++)
        write->ahead_opening = postgres_send_pins_for(transaction, statement);
    postgres_send(&write->link, statement->text.ptr);
}

static void postgres_run_sent_ahead(Transaction *transaction, Execution *execution, PostgresRows *rows) {
    PostgresWrite *write = transaction->link;
    PostgresLink *link = &write->link;
    if (!link->open_syncs)
        postgres_send_sync(link);
    execution->was_sent = true;
    rows->sink = NULL;
    postgres_receive(transaction, execution, rows, write->ahead_opening);
    write->ahead_opening = 0;
    /* The server holds its answers back, so the time may have run out in a later statement. That one will say so. */
    if (--write->ahead_count && rows->has_completed && link->call->error.kind == ERROR_TIMEOUT)
        link->call->error = (Error){ .kind = ERROR_NONE };
    if (!write->ahead_count || !call_ok(link->call))
        postgres_skip_to_sync(link);
    if (call_ok(link->call) && !rows->has_completed)
        call_fail(link->call, ERROR_CONNECTION, NULL, "the server did not answer");
}

/* Outside a transaction, the placeholder serves as the COPY's own. */
static void postgres_run_copy(Transaction *transaction, Execution *execution, PostgresRows *rows) {
    PostgresLink *link = transaction->link;
    if (postgres_send_pins_for(transaction, execution->statement)) {
        postgres_send_sync(link);
        if (!postgres_skip_to_sync(link))
            return;
    }
    execution->was_sent = true;
    link->listener = transaction->run->sink;
    rows->changed_rows = postgres_copy_in(link, execution->statement->text.ptr, execution->step->copy_data);
    link->listener = NULL;
    if (call_ok(link->call) && !transaction->is_open)
        postgres_commit(transaction);
}

static void postgres_follow_setting(PostgresLink *link, const Statement *statement) {
    if (statement->verdict.class >= CLASS_DESTRUCTIVE)
        postgres_adopt_formats(link);
    if (postgres_send_defaults(link, statement)) {
        postgres_send_sync(link);
        postgres_skip_to_sync(link);
    }
}

/* These failures come of the transaction that a file is wrapped in, which psql would not have begun. */
static void postgres_explain_wrapping(Transaction *transaction) {
    const char *code = transaction->call->error.code;
    bool comes_of_it = words_contain("2d000 25001", str_of(code)) ||
                       (str_is(str_of(code), "55006") &&
                        str_contains(str_of(transaction->call->error.message), "pending trigger events"));
    if (comes_of_it && file_is_wrapped(transaction->run->statement))
        write_add_hint(transaction->call, "A file without BEGIN and COMMIT is one transaction. To let each statement "
                                          "commit by itself, start the file with \"BEGIN; COMMIT;\".");
}

static bool postgres_execute(Transaction *transaction, Execution *execution) {
    PostgresWrite *write = transaction->link;
    PostgresLink *link = &write->link;
    const ScriptStep *step = execution->step;
    PostgresRows rows = { .link = link, .sink = execution->sink, .changed_rows = -1 };
    if (execution->is_sent_ahead)
        postgres_run_sent_ahead(transaction, execution, &rows);
    else if (step && step->copy_data.ptr)
        postgres_run_copy(transaction, execution, &rows);
    else
        postgres_run_framed(transaction, execution, &rows);
    postgres_rows_end(&rows);
    link->is_tidying = false;
    execution->has_rows = rows.has_columns;
    execution->affected_rows = statement_verb_in(execution->statement, "fetch move") ? -1 : rows.changed_rows;
    if (execution->statement == transaction->run->statement)
        transaction->run->notice = postgres_rows_notice(&rows);
    write->may_have_moved_path |= !execution->is_own && (!step || step->role != ROLE_STATEMENT || step->moves_names ||
                                                         step->statement.verdict.class == CLASS_UNPROVEN);
    if (execution->is_a_try && link->call->error.kind == ERROR_DATABASE)
        postgres_recover(transaction);
    if (step && step->role == ROLE_SETTING && call_ok(link->call))
        postgres_follow_setting(link, &step->statement);
    if (step && link->call->error.kind == ERROR_DATABASE)
        postgres_explain_wrapping(transaction);
    return call_ok(link->call);
}

static bool postgres_find_modes(Transaction *transaction, unsigned *modes) {
    *modes = postgres_modes((PostgresConn *)transaction->conn);
    return true;
}

static bool postgres_roll_back(Transaction *transaction) {
    PostgresWrite *write = transaction->link;
    PostgresLink *link = &write->link;
    if (link->call->error.kind == ERROR_CONNECTION)
        link->call->error.hint = "The write was not committed. Check that the server is up, then try again.";
    link->is_tidying = true;
    postgres_send(link, "ROLLBACK");
    postgres_send(link, "BEGIN");
    postgres_send_sync(link);
    while (link->open_syncs && !link->is_lost)
        postgres_skip_to_sync(link);
    link->is_tidying = false;
    return true;
}

static bool postgres_got_no_answer(Transaction *transaction) {
    return ((PostgresWrite *)transaction->link)->is_unanswered;
}

const TransactionSteps *postgres_steps(void) {
    static const TransactionSteps steps = {
        .counted_verbs = "delete insert merge update",
        .attach = postgres_attach,
        .detach = postgres_detach,
        .enclosure = postgres_enclosure,
        .wants_no_transaction = postgres_wants_no_transaction,
        .begin = postgres_begin,
        .execute = postgres_execute,
        .send_ahead = postgres_send_ahead,
        .find_modes = postgres_find_modes,
        .commit = postgres_commit,
        .roll_back = postgres_roll_back,
        .got_no_answer = postgres_got_no_answer,
    };
    return &steps;
}
#endif
