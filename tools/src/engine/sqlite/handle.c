#include "engine/sqlite/handle.h"

#ifndef AGENTDB_OMIT_SQLITE

#include "base/text.h"
#include "engine/sqlite/masks.h"

enum {
    LITE_STEPS_BETWEEN_CHECKS = 250,
    LITE_LOCK_RETRY_MS = 5,
    /* A deadline is not looked at within one function call, so a value's size bounds how late it can be. */
    LITE_MAX_VALUE_BYTES = 256 * 1024 * 1024,
};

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
        if (call_time_left(call) == 0)
            return call_fail(call, ERROR_TIMEOUT,
                             "Another program holds a lock on the file. Try again when it is done.",
                             "timed out after %lld ms: %s", (long long)call->timeout_ms, message);
        if (!call_continues(call))
            return false;
        break;
    case SQLITE_NOTADB: return target_fail(call, lite->target, message, "Name an unencrypted SQLite database file.");
    case SQLITE_CANTOPEN:
        return target_fail(call, lite->target, message,
                           "Check the permissions. A database in WAL mode also needs a folder that can be written.");
    default: break;
    }
    Error error = { .kind = ERROR_DATABASE, .message = message, .code = arena_printf(&call->arena, "%d", code) };
    if (code == SQLITE_READONLY_DIRECTORY)
        error.hint = "SQLite keeps its journal beside the database, so the folder must be writable, in WAL mode "
                     "even for a read.";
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

static int lite_wait_for_lock(void *call, int attempts) {
    (void)attempts;
    sqlite3_sleep(LITE_LOCK_RETRY_MS);
    return !call_must_stop(call);
}

void lite_serve(sqlite3 *db, Call *call) {
    sqlite3_progress_handler(db, LITE_STEPS_BETWEEN_CHECKS, call ? lite_must_stop : NULL, call);
    sqlite3_busy_handler(db, call ? lite_wait_for_lock : NULL, call);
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
    if (sqlite3_open_v2(lite->target->database, &lite->db, mode | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
        return lite_fail(lite, NULL);
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        sqlite3_db_config(lite->db, settings[i].option, settings[i].value, (int *)NULL);
    sqlite3_limit(lite->db, SQLITE_LIMIT_LENGTH, LITE_MAX_VALUE_BYTES);
    lite_serve(lite->db, lite->call);
    return lite_add_pseudonym_function(lite->db) == SQLITE_OK || lite_fail(lite, NULL);
}

#endif
