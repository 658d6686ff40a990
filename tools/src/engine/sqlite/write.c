#include "engine/sqlite/write.h"

#ifndef AGENTDB_OMIT_SQLITE

#include "engine/sqlite/orphans.h"
#include "engine/sqlite/query.h"
#include "engine/steps.h"

#define LITE_COUNTED_VERBS "delete insert replace update"

typedef struct {
    Lite lite;
    bool is_unchecked;   /* something has run without foreign keys, and is not yet committed */
    LiteOrphans orphans; /* from before that */
} LiteWrite;

static void lite_enforce_keys(Lite *lite, bool is_on) {
    sqlite3_db_config(lite->db, SQLITE_DBCONFIG_ENABLE_FKEY, (int)is_on, (int *)NULL);
}

static bool lite_attach(Transaction *transaction) {
    LiteWrite *write = transaction_new_link(transaction, sizeof *write);
    if (!write)
        return false;
    write->lite = (Lite){ .call = transaction->call, .target = transaction->run->target };
    transaction->run->timezone = "UTC";
    if (!lite_open_handle(&write->lite, SQLITE_OPEN_READWRITE))
        return false;
    lite_enforce_keys(&write->lite, true);
    return true;
}

static void lite_detach(Transaction *transaction) {
    sqlite3_close(((Lite *)transaction->link)->db);
}

static Enclosure lite_enclosure(const Statement *statement) {
    return statement_verb_in(statement, "attach detach pragma vacuum") ? ENCLOSURE_OUTSIDE : ENCLOSURE_INSIDE;
}

static bool lite_begin(Transaction *transaction) {
    return lite_execute(transaction->link, "BEGIN IMMEDIATE");
}

static bool lite_run(Lite *lite, Execution *execution) {
    const Statement *source = execution->statement;
    sqlite3_stmt *statement = NULL;
    execution->was_sent = lite_prepare(lite, source, &statement);
    execution->has_rows = execution->was_sent && execution->sink && sqlite3_column_count(statement) > 0;
    if (execution->was_sent && lite_step(lite, statement, execution->has_rows ? execution->sink : NULL, true) &&
        !sqlite3_stmt_isexplain(statement) && !sqlite3_stmt_readonly(statement) &&
        (execution->is_own || statement_verb_in(source, LITE_COUNTED_VERBS)))
        execution->affected_rows = sqlite3_changes(lite->db);
    lite_finalize(lite, statement);
    return call_ok(lite->call);
}

/* With keys enforced, dropping a table would delete the rows that refer to it, and so ruin a rebuild. What takes the
 * table's place is checked before the commit. */
static bool lite_run_drop(Transaction *transaction, Execution *execution) {
    LiteWrite *write = transaction->link;
    bool is_alone = execution->statement == transaction->run->statement;
    if (!is_alone && !write->is_unchecked && !lite_count_orphans(&write->lite, &write->orphans))
        return false;
    write->is_unchecked = !is_alone;
    lite_enforce_keys(&write->lite, false);
    bool is_done = lite_run(&write->lite, execution);
    lite_enforce_keys(&write->lite, true);
    return is_done;
}

static bool lite_execute_step(Transaction *transaction, Execution *execution) {
    Lite *lite = transaction->link;
    int64_t last_id = sqlite3_last_insert_rowid(lite->db);
    bool is_done = statement_verb_in(execution->statement, "drop") ? lite_run_drop(transaction, execution)
                                                                   : lite_run(lite, execution);
    int64_t new_id = sqlite3_last_insert_rowid(lite->db);
    if (new_id && execution->affected_rows > 0 && execution->statement == transaction->run->statement)
        execution->new_id = arena_printf(&lite->call->arena, "%lld", (long long)new_id);
    if (execution->is_own)
        sqlite3_set_last_insert_rowid(lite->db, last_id);
    transaction->is_open = !sqlite3_get_autocommit(lite->db); /* some failures roll back */
    return is_done;
}

static bool lite_commit(Transaction *transaction) {
    LiteWrite *write = transaction->link;
    if (write->is_unchecked && !lite_check_orphans(&write->lite, &write->orphans))
        return false;
    write->is_unchecked = false;
    return lite_execute(&write->lite, "COMMIT");
}

/* If this fails, closing the handle rolls back. */
static bool lite_roll_back(Transaction *transaction) {
    LiteWrite *write = transaction->link;
    sqlite3_exec(write->lite.db, "ROLLBACK", NULL, NULL, NULL);
    write->is_unchecked = false;
    return true;
}

/* There is no server to fall silent. */
static bool lite_got_no_answer(Transaction *transaction) {
    (void)transaction;
    return false;
}

const TransactionSteps *lite_steps(void) {
    static const TransactionSteps steps = {
        .counted_verbs = LITE_COUNTED_VERBS,
        .attach = lite_attach,
        .detach = lite_detach,
        .enclosure = lite_enclosure,
        .begin = lite_begin,
        .execute = lite_execute_step,
        .commit = lite_commit,
        .roll_back = lite_roll_back,
        .got_no_answer = lite_got_no_answer,
    };
    return &steps;
}

#endif
