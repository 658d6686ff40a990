/* A pooler gives the server process to another client as soon as no transaction is open. So between the steps there
 * always is one: where the caller has none, an empty one that only holds our place. */
#include "engine/postgres/write.h"

#include "base/text.h"
#include "engine/postgres/params.h"
#include "engine/postgres/pins.h"
#include "engine/postgres/rows.h"
#include "engine/postgres/types.h"
#include "engine/steps.h"

#ifndef AGENTDB_OMIT_POSTGRES
typedef struct {
    PostgresLink link;
    bool may_be_unpinned; /* a statement of the caller's has run since the pins */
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
    *link = (PostgresLink){ .call = transaction->call,
                            .conn = (PostgresConn *)transaction->conn,
                            .target = transaction->run->target };
    postgres_send_session_pins(link);
    postgres_send(link, "BEGIN");
    postgres_send_sync(link);
    return postgres_skip_to_sync(link);
}

static void postgres_detach(Transaction *transaction) {
    PostgresLink *link = transaction->link;
    transaction->run->timezone = postgres_time_zone(link);
    postgres_tidy(link);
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

static PGresult *postgres_describe_for_write(PostgresLink *link, const char *sql) {
    postgres_send_parse(link, sql);
    postgres_send_describe(link);
    postgres_send_sync(link);
    postgres_skip(link, 1);
    return postgres_last_before_sync(link);
}

/* Ends a savepoint after the server has refused what followed it. */
static void postgres_recover(Transaction *transaction) {
    PostgresLink *link = transaction->link;
    Call *call = link->call;
    Error refusal = call->error;
    call->error = (Error){ .kind = ERROR_NONE };
    postgres_send(link, "ROLLBACK TO agentdb_try");
    postgres_send(link, "RELEASE agentdb_try");
    postgres_send_sync(link);
    if (postgres_skip_to_sync(link))
        call->error = refusal;
    else
        transaction->fatal = call->error;
}

static bool postgres_execute(Transaction *transaction, Execution *execution) {
    PostgresWrite *write = transaction->link;
    PostgresLink *link = &write->link;
    bool is_outside = !transaction->is_open && !execution->is_own;
    int opening = 0;
    if (write->may_be_unpinned) {
        postgres_send_pins_again(link);
        opening++;
    }
    write->may_be_unpinned = !execution->is_own;
    if (execution->is_a_try) {
        postgres_send(link, "SAVEPOINT agentdb_try");
        opening++;
    }
    if (opening && postgres_must_describe(execution->statement)) {
        postgres_send_sync(link);
        postgres_skip_to_sync(link);
        opening = 0;
    }
    PostgresParams params = { 0 };
    PostgresRows rows = { .link = link, .sink = execution->sink, .changed_rows = -1 };
    if (call_ok(link->call) && postgres_bind(link, execution->statement, postgres_describe_for_write, &params)) {
        if (is_outside) {
            postgres_send(link, "COMMIT");
            opening++;
        }
        execution->was_sent = !link->is_lost;
        postgres_send_bound(link, execution->statement->text.ptr, params.count, params.values);
        if (execution->is_a_try)
            postgres_send(link, "RELEASE agentdb_try");
        (is_outside ? postgres_send_ending : postgres_send_sync)(link);
        if (postgres_skip(link, opening))
            postgres_rows_receive(&rows);
        if (is_outside)
            postgres_await_ending(write);
        else
            postgres_skip_to_sync(link);
    }
    /* What has happened for good must not seem to have failed because its columns' types could not be named. */
    link->is_tidying = is_outside;
    postgres_rows_end(&rows);
    link->is_tidying = false;
    execution->has_rows = rows.has_columns;
    execution->affected_rows = rows.changed_rows;
    if (execution->is_a_try && link->call->error.kind == ERROR_DATABASE)
        postgres_recover(transaction);
    return call_ok(link->call);
}

static bool postgres_commit(Transaction *transaction) {
    PostgresWrite *write = transaction->link;
    if (write->link.is_lost)
        return call_fail(transaction->call, ERROR_CONNECTION, NULL, "lost the connection before the commit");
    postgres_send(&write->link, "COMMIT");
    postgres_send_ending(&write->link);
    return postgres_await_ending(write);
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
        .commit = postgres_commit,
        .roll_back = postgres_roll_back,
        .got_no_answer = postgres_got_no_answer,
    };
    return &steps;
}
#endif
