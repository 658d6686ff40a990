#include "engine/sqlite/write.h"

#ifndef AGENTDB_OMIT_SQLITE

#include "base/text.h"
#include "engine/sqlite/orphans.h"
#include "engine/sqlite/query.h"
#include "engine/sqlite/repeat.h"
#include "engine/steps.h"
#include "guard/words.h"

#define LITE_COUNTED_VERBS "delete insert replace update"

typedef struct {
    Lite lite;
    bool keys_are_off;  /* by the caller's PRAGMA */
    bool writes_schema; /* by another */
    bool is_begun_by_savepoint;
    bool is_unchecked; /* something has run without foreign keys, and is not yet committed */
    LiteRepeat repeat;
    LiteOrphans orphans; /* from before that */
} LiteWrite;

static void lite_enforce_keys(Lite *lite, bool is_on) {
    sqlite3_db_config(lite->db, SQLITE_DBCONFIG_ENABLE_FKEY, (int)is_on, (int *)NULL);
}

static bool lite_attach(Transaction *transaction) {
    LiteWrite *write = transaction_new_link(transaction, sizeof *write);
    if (!write)
        return false;
    write->lite = (Lite){ .call = transaction->call,
                          .target = transaction->run->target,
                          .lock_timeout_ms = transaction->run->lock_timeout_ms };
    transaction->run->timezone = "UTC";
    if (transaction->is_read_only)
        return lite_open_reader(&write->lite);
    if (!lite_open_handle(&write->lite, SQLITE_OPEN_READWRITE))
        return false;
    lite_enforce_keys(&write->lite, true);
    return true;
}

static void lite_detach(Transaction *transaction) {
    lite_repeat_end(&((LiteWrite *)transaction->link)->repeat);
    sqlite3_close(((Lite *)transaction->link)->db);
}

static Enclosure lite_enclosure(const Statement *statement) {
    return statement_verb_in(statement, "attach detach pragma vacuum") ? ENCLOSURE_OUTSIDE : ENCLOSURE_INSIDE;
}

/* ---- Foreign keys. However they are switched off, no new orphan is committed. */

static bool lite_check_keys(LiteWrite *write) {
    write->is_unchecked = write->is_unchecked && !lite_check_orphans(&write->lite, &write->orphans);
    return !write->is_unchecked;
}

static bool lite_commit(Transaction *transaction) {
    if (transaction->is_read_only)
        lite_confine(transaction->link, false);
    return lite_check_keys(transaction->link) && lite_execute(transaction->link, "COMMIT");
}

static bool lite_begin(Transaction *transaction) {
    Lite *lite = transaction->link;
    if (!transaction->is_read_only)
        return lite_execute(lite, "BEGIN IMMEDIATE");
    lite_confine(lite, false);
    return lite_execute(lite, "BEGIN");
}

/* ---- One statement */

static bool lite_run_repeated(Lite *lite, sqlite3_stmt *statement, Execution *execution) {
    execution->was_sent = true;
    if (lite_step(lite, statement, NULL, true))
        execution->affected_rows = sqlite3_changes(lite->db);
    sqlite3_reset(statement);
    return call_ok(lite->call);
}

static bool lite_run(LiteWrite *write, Execution *execution) {
    Lite *lite = &write->lite;
    sqlite3_stmt *statement = execution->step ? lite_repeat(lite, &write->repeat, execution->statement) : NULL;
    if (statement)
        return lite_run_repeated(lite, statement, execution);
    bool must_finish = execution->statement->verdict.class != CLASS_READ;
    const Statement *source = execution->statement;
    execution->was_sent = lite_prepare(lite, source, &statement);
    execution->has_rows = execution->was_sent && execution->sink && sqlite3_column_count(statement) > 0;
    if (execution->was_sent && lite_step(lite, statement, execution->has_rows ? execution->sink : NULL, must_finish) &&
        !sqlite3_stmt_isexplain(statement) && !sqlite3_stmt_readonly(statement) &&
        (execution->is_own || statement_verb_in(source, LITE_COUNTED_VERBS)))
        execution->affected_rows = sqlite3_changes(lite->db);
    lite_finalize(lite, statement);
    return call_ok(lite->call);
}

/* With keys enforced, dropping a table would delete the rows that refer to it, and so ruin a rebuild. */
static bool lite_run_without_keys(Transaction *transaction, Execution *execution) {
    LiteWrite *write = transaction->link;
    Lite *lite = &write->lite;
    bool is_alone = !transaction->is_open || execution->statement == transaction->run->statement;
    bool needs_check = !is_alone || !statement_verb_in(execution->statement, "drop");
    bool needs_transaction = needs_check && !transaction->is_open;
    if ((needs_transaction && !lite_begin(transaction)) ||
        (needs_check && !write->is_unchecked && !lite_count_orphans(lite, &write->orphans)))
        return false;
    write->is_unchecked |= needs_check;
    lite_enforce_keys(lite, false);
    bool is_done = lite_run(write, execution);
    lite_enforce_keys(lite, !write->keys_are_off);
    return is_done && (!needs_transaction || lite_commit(transaction));
}

/* SQLite ignores PRAGMA foreign_keys inside a transaction, and a file is wrapped in one. A dump writes its virtual
 * tables into the schema table, which a defensive handle refuses. */
static int lite_note_pragma(void *subject, int action, const char *name, const char *value, const char *database,
                            const char *view) {
    LiteWrite *write = subject;
    (void)database, (void)view;
    bool is_on = words_contain("on yes true 1* 2* 3* 4* 5* 6* 7* 8* 9*", str_of(value));
    if (action == SQLITE_PRAGMA && value && str_is_nocase(str_of(name), "foreign_keys"))
        write->keys_are_off = !is_on;
    if (action == SQLITE_PRAGMA && value && str_is_nocase(str_of(name), "writable_schema"))
        write->writes_schema = is_on;
    return SQLITE_OK;
}

static bool lite_run_pragma(LiteWrite *write, Execution *execution) {
    Lite *lite = &write->lite;
    sqlite3_set_authorizer(lite->db, lite_note_pragma, write);
    bool is_done = lite_run(write, execution);
    sqlite3_set_authorizer(lite->db, NULL, NULL);
    lite_enforce_keys(lite, !write->keys_are_off);
    sqlite3_db_config(lite->db, SQLITE_DBCONFIG_DEFENSIVE, (int)!write->writes_schema, (int *)NULL);
    return is_done;
}

/* Whatever a file of reads begins or sets, the handle stays read-only. */
static bool lite_run_read_only(Transaction *transaction, Execution *execution) {
    ScriptRole role = execution_role(execution);
    if (role == ROLE_BEGIN)
        return (execution->was_sent = lite_begin(transaction));
    lite_confine(transaction->link, role == ROLE_STATEMENT);
    return lite_run(transaction->link, execution);
}

/* The shell's .schema, and so Rails' structure.sql, follows a virtual table with the tables that it has just made for
 * itself. A defensive handle refuses their names before it sees that they exist. */
static bool lite_run_shadow_table(LiteWrite *write, Execution *execution) {
    sqlite3_db_config(write->lite.db, SQLITE_DBCONFIG_DEFENSIVE, 0, (int *)NULL);
    bool is_done = lite_run(write, execution);
    sqlite3_db_config(write->lite.db, SQLITE_DBCONFIG_DEFENSIVE, (int)!write->writes_schema, (int *)NULL);
    return is_done;
}

static bool lite_run_callers(Transaction *transaction, Execution *execution) {
    LiteWrite *write = transaction->link;
    const Statement *statement = execution->statement;
    ScriptRole role = execution_role(execution);
    if (execution->step && statement_verb_in(statement, "pragma"))
        return lite_run_pragma(write, execution);
    /* Releasing the outermost savepoint commits. */
    if (role == ROLE_COMMIT ||
        (role == ROLE_SAVEPOINT && write->is_begun_by_savepoint && statement_verb_in(statement, "release"))) {
        bool was_unchecked = write->is_unchecked;
        bool is_done = lite_check_keys(write) && lite_run(write, execution);
        write->is_unchecked = was_unchecked;
        return is_done;
    }
    if (!transaction->is_open)
        write->is_begun_by_savepoint = role == ROLE_SAVEPOINT;
    bool changes_rows = role == ROLE_STATEMENT && statement->verdict.class >= CLASS_WRITE &&
                        lite_enclosure(statement) == ENCLOSURE_INSIDE;
    if (execution->step && str_starts_with(statement->text, "CREATE TABLE IF NOT EXISTS '"))
        return lite_run_shadow_table(write, execution);
    if (changes_rows && (write->keys_are_off || statement_verb_in(statement, "drop")))
        return lite_run_without_keys(transaction, execution);
    return lite_run(write, execution);
}

static bool lite_execute_step(Transaction *transaction, Execution *execution) {
    LiteWrite *write = transaction->link;
    sqlite3 *db = write->lite.db;
    int64_t last_id = sqlite3_last_insert_rowid(db);
    bool was_open = transaction->is_open;
    bool is_done = transaction->is_read_only ? lite_run_read_only(transaction, execution)
                   : execution->is_own       ? lite_run(write, execution)
                                             : lite_run_callers(transaction, execution);
    int64_t new_id = sqlite3_last_insert_rowid(db);
    if (new_id && execution->affected_rows > 0 && execution->statement == transaction->run->statement)
        execution->new_id = arena_printf(&transaction->call->arena, "%lld", (long long)new_id);
    if (execution->is_own)
        sqlite3_set_last_insert_rowid(db, last_id);
    transaction->is_open = !sqlite3_get_autocommit(db); /* some failures roll back */
    write->is_unchecked &= transaction->is_open;
    /* OR FAIL keeps the rows before the one that it stops at. */
    execution->stays_in_part = !is_done && !was_open && !write->keys_are_off && execution->was_sent &&
                               statement_verb_in(execution->statement, LITE_COUNTED_VERBS) && sqlite3_changes(db) > 0;
    return is_done;
}

/* If this fails, closing the handle rolls back. */
static bool lite_roll_back(Transaction *transaction) {
    sqlite3_exec(((Lite *)transaction->link)->db, "ROLLBACK", NULL, NULL, NULL);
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
