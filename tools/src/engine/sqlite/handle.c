#include "engine/sqlite/handle.h"

#ifndef AGENTDB_OMIT_SQLITE

#include "base/clock.h"
#include "base/text.h"
#include "engine/sqlite/holder.h"
#include "engine/sqlite/masks.h"
#include "engine/sqlite/regexp.h"
#include "guard/words.h"

enum {
    LITE_STEPS_BETWEEN_CHECKS = 250,
    LITE_LOCK_RETRY_MS = 5,
    /* A deadline is not looked at within one function call, so a value's size bounds how late it can be. */
    LITE_MAX_VALUE_BYTES = 256 * 1024 * 1024,
};

#define LITE_HINT_FOLDER                                                                                             \
    "SQLite keeps its journal beside the database, so the folder must be writable, in WAL mode even for a read. If " \
    "nothing else writes to the file, read it with ?immutable=1 in a sqlite: URI."

/* ---- Errors */

void lite_note_unknown_name(Error *error) {
    Str name = str_of(error->message);
    const char *after_table = strstr(error->message, " has no column named ");
    if (str_take(&name, "no such table: "))
        error->unknown = UNKNOWN_TABLE;
    else if (str_take(&name, "no such column: "))
        error->unknown = UNKNOWN_COLUMN;
    else if (after_table && (name = str_of(after_table), str_take(&name, " has no column named ")))
        error->unknown = UNKNOWN_COLUMN;
    error->unknown_name = error->unknown ? name.ptr : NULL;
}

static bool lite_has_waited_enough(const Lite *lite) {
    return lite->lock_timeout_ms && lite->waiting_since &&
           clock_steady_ms() - lite->waiting_since >= lite->lock_timeout_ms;
}

static bool lite_fail_locked(Lite *lite, const char *message) {
    Call *call = lite->call;
    const char *holder = lite_find_lock_holder(&call->arena, lite->target->database);
    return call_fail(call, ERROR_TIMEOUT, "Another program holds a lock on the file. Try again when it is done.",
                     "timed out after %lld ms: %s%s%s",
                     (long long)(lite_has_waited_enough(lite) ? lite->lock_timeout_ms : call->timeout_ms), message,
                     holder ? "; blocked by " : "", holder ? holder : "");
}

bool lite_fail(Lite *lite, const char *sql) {
    Call *call = lite->call;
    int code = sqlite3_extended_errcode(lite->db);
    const char *message = arena_string(&call->arena, str_of(sqlite3_errmsg(lite->db)));
    switch (code & 0xFF) {
    case SQLITE_NOMEM: return call_out_of_memory(call);
    case SQLITE_INTERRUPT:
        if (!call_continues(call))
            return false;
        break;
    case SQLITE_BUSY:
        if (call_time_left(call) == 0 || lite_has_waited_enough(lite))
            return lite_fail_locked(lite, message);
        if (!call_continues(call))
            return false;
        break;
    case SQLITE_NOTADB: return target_fail(call, lite->target, message, "Name an unencrypted SQLite database file.");
    case SQLITE_CANTOPEN: return target_fail(call, lite->target, message, "Check the permissions. " LITE_HINT_FOLDER);
    default: break;
    }
    Error error = { .kind = ERROR_DATABASE, .message = message, .code = arena_printf(&call->arena, "%d", code) };
    if (code == SQLITE_READONLY_DIRECTORY)
        error.hint = LITE_HINT_FOLDER;
    if (code == SQLITE_ERROR_MISSING_COLLSEQ)
        error.hint = "The program that made the file defines it. Only a read can do without, since a write in another "
                     "order would damage an index.";
#if SQLITE_VERSION_NUMBER >= 3038000
    int offset = sqlite3_error_offset(lite->db);
    if (sql && offset >= 0 && (size_t)offset <= strlen(sql))
        error.position = 1 + utf8_count((Str){ sql, (size_t)offset });
#endif
    lite_note_unknown_name(&error);
    if (sql && error.unknown == UNKNOWN_COLUMN && strstr(sql, arena_printf(&call->arena, "\"%s\"", error.unknown_name)))
        error.hint = "Double quotes make a name. Write a string in single quotes.";
    return call_fail_with(call, error);
}

bool lite_execute(Lite *lite, const char *sql) {
    return sqlite3_exec(lite->db, sql, NULL, NULL, NULL) == SQLITE_OK || lite_fail(lite, NULL);
}

/* ---- Handles */

static int lite_must_stop(void *call) {
    return call_must_stop(call);
}

static int lite_wait_for_lock(void *subject, int attempts) {
    Lite *lite = subject;
    if (!attempts)
        lite->waiting_since = clock_steady_ms();
    sqlite3_sleep(LITE_LOCK_RETRY_MS);
    return !call_must_stop(lite->call) && !lite_has_waited_enough(lite);
}

void lite_serve(Lite *lite) {
    sqlite3_progress_handler(lite->db, LITE_STEPS_BETWEEN_CHECKS, lite_must_stop, lite->call);
    sqlite3_busy_handler(lite->db, lite_wait_for_lock, lite);
}

void lite_rest(Lite *lite) {
    sqlite3_progress_handler(lite->db, 0, NULL, NULL);
    sqlite3_busy_handler(lite->db, NULL, NULL);
}

/* Only a URI can say that a file never changes, so that SQLite needs neither locks nor a journal. */
static const char *lite_immutable_uri(Arena *arena, const char *path) {
    Buffer uri = { .arena = arena };
    buffer_add_string(&uri, "file://");
    for (; *path; path++)
        if (strchr("%?#", *path))
            buffer_printf(&uri, "%%%02X", (unsigned)*path);
        else
            buffer_add_char(&uri, *path);
    buffer_add_string(&uri, "?immutable=1");
    return buffer_text(&uri).ptr;
}

bool lite_open_handle(Lite *lite, int mode) {
    static const struct {
        int option, value;
    } settings[] = {
        { SQLITE_DBCONFIG_DEFENSIVE, 1 },
        { SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0 },
        { SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0 },
        { SQLITE_DBCONFIG_DQS_DML, 0 }, /* or a misspelt "name" would be a string */
    };
    const char *path = lite->target->database;
    if (target_option(lite->target, "immutable") && *path == '/') {
        if (mode != SQLITE_OPEN_READONLY)
            return call_fail(lite->call, ERROR_POLICY, "Leave the option out to write.",
                             "cannot write to a database that is opened with immutable=1");
        path = lite_immutable_uri(&lite->call->arena, path);
        mode |= SQLITE_OPEN_URI;
    }
    if (!call_ok(lite->call))
        return false;
    if (sqlite3_open_v2(path, &lite->db, mode | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK || !lite_add_regexp(lite->db))
        return lite_fail(lite, NULL);
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        sqlite3_db_config(lite->db, settings[i].option, settings[i].value, (int *)NULL);
    sqlite3_limit(lite->db, SQLITE_LIMIT_LENGTH, LITE_MAX_VALUE_BYTES);
    lite_serve(lite);
    return lite_add_pseudonym_function(lite->db) == SQLITE_OK || lite_fail(lite, NULL);
}

/* ---- Reading only */

static bool lite_pragma_only_reads(const char *name, const char *argument) {
    static const char acting[] = "incremental_vacuum optimize shrink_memory wal_checkpoint";
    static const char asking_about[] = "foreign_key_check foreign_key_list index_info index_list index_xinfo "
                                       "integrity_check quick_check table_info table_list table_xinfo";
    return argument ? words_contain(asking_about, str_of(name)) : !words_contain(acting, str_of(name));
}

/* The second layer, for what a read-only handle would still do. Changes to rows pass here, since virtual tables
 * prepare some while they start and EXPLAIN only plans them; the handle refuses to run them. */
static int lite_authorize_read(void *unused, int action, const char *first, const char *second, const char *database,
                               const char *view) {
    static const char impure[] = "fts3_tokenizer load_extension";
    (void)unused, (void)database, (void)view;
    switch (action) {
    case SQLITE_SELECT:
    case SQLITE_READ:
    case SQLITE_RECURSIVE:
    case SQLITE_INSERT:
    case SQLITE_UPDATE:
    case SQLITE_DELETE: return SQLITE_OK;
    case SQLITE_FUNCTION: return words_contain(impure, str_of(second)) ? SQLITE_DENY : SQLITE_OK;
    case SQLITE_PRAGMA: return lite_pragma_only_reads(first, second) ? SQLITE_OK : SQLITE_DENY;
    default: return SQLITE_DENY;
    }
}

void lite_confine(Lite *lite, bool is_confined) {
    sqlite3_set_authorizer(lite->db, is_confined ? lite_authorize_read : NULL, NULL);
}

bool lite_open_reader(Lite *lite) {
    /* Asking for the version reads the header, so that a file which is no database fails even SELECT 1. */
    if (!lite_open_handle(lite, SQLITE_OPEN_READONLY) || !lite_execute(lite, "PRAGMA query_only=1;PRAGMA user_version"))
        return false;
    sqlite3_limit(lite->db, SQLITE_LIMIT_ATTACHED, 0); /* VACUUM INTO attaches its copy */
    lite_confine(lite, true);
    return true;
}

#endif
