/* SQLite. Reads use a handle that is opened read-only and kept; each write opens a handle of its own, so that no
 * setting outlives it. */
#include "engine/sqlite/engine.h"

#ifndef AGENTDB_OMIT_SQLITE

#include "base/number.h"
#include "engine/writes.h"

#include <errno.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    LITE_STEPS_BETWEEN_CHECKS = 250,
    LITE_LOCK_RETRY_MS = 5,
    /* A deadline is not looked at within one function call, so a value's size bounds how late it can be. */
    LITE_MAX_VALUE_BYTES = 256 * 1024 * 1024,
};

typedef struct {
    Conn conn;
    sqlite3 *reader;
} LiteConn;

/* A handle in use by a call. */
typedef struct {
    Call *call;
    const Target *target;
    sqlite3 *db;
} Lite;

static bool lite_is_listed(const char *name, const char *const *list) {
    for (; name && *list; list++)
        if (sqlite3_stricmp(name, *list) == 0)
            return true;
    return false;
}

/* ---- Errors */

static void lite_note_unknown_name(Error *error) {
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

/* sql is the statement that failed, if it was the caller's. */
static bool lite_fail(Lite *lite, const char *sql) {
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

static bool lite_execute(Lite *lite, const char *sql) {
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

/* Makes the handle heed a call's deadline and cancellation; NULL ends that. */
static void lite_serve(sqlite3 *db, Call *call) {
    sqlite3_progress_handler(db, LITE_STEPS_BETWEEN_CHECKS, call ? lite_must_stop : NULL, call);
    sqlite3_busy_handler(db, call ? lite_wait_for_lock : NULL, call);
}

/* The caller closes lite->db, after a failure too. */
static bool lite_open_handle(Lite *lite, int mode) {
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
    return true;
}

static bool lite_pragma_only_reads(const char *name, const char *argument) {
    static const char *const acting[] = { "incremental_vacuum", "optimize", "shrink_memory", "wal_checkpoint", NULL };
    static const char *const asking_about[] = {
        "foreign_key_check", "foreign_key_list", "index_info", "index_list",  "index_xinfo", "integrity_check",
        "quick_check",       "table_info",       "table_list", "table_xinfo", NULL,
    };
    return argument ? lite_is_listed(name, asking_about) : !lite_is_listed(name, acting);
}

/* The second layer, for what a read-only handle would still do. Changes to rows pass here, since virtual tables
 * prepare some while they start and EXPLAIN only plans them; the handle refuses to run them. */
static int lite_authorize_read(void *unused, int action, const char *first, const char *second, const char *database,
                               const char *view) {
    static const char *const impure[] = { "fts3_tokenizer", "load_extension", NULL };
    (void)unused, (void)database, (void)view;
    switch (action) {
    case SQLITE_SELECT:
    case SQLITE_READ:
    case SQLITE_RECURSIVE:
    case SQLITE_INSERT:
    case SQLITE_UPDATE:
    case SQLITE_DELETE: return SQLITE_OK;
    case SQLITE_FUNCTION: return lite_is_listed(second, impure) ? SQLITE_DENY : SQLITE_OK;
    case SQLITE_PRAGMA: return lite_pragma_only_reads(first, second) ? SQLITE_OK : SQLITE_DENY;
    default: return SQLITE_DENY;
    }
}

static bool lite_is_in_memory(const Target *target) {
    return strcmp(target->database, ":memory:") == 0;
}

static bool lite_find_file(Call *call, const Target *target) {
    struct stat status;
    if (stat(target->database, &status) == 0)
        return S_ISREG(status.st_mode) || target_fail(call, target, "it is not a file", "Name a SQLite database file.");
    if (errno != ENOENT || !target->may_create)
        return target_fail(call, target, error_system_text(&call->arena, errno),
                           "Check the path. A new database is made only for a sqlite: URI with ?mode=rwc, by a call "
                           "that may write and may be destructive.");
    Lite maker = { call, target, NULL };
    bool made = lite_open_handle(&maker, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
    sqlite3_close(maker.db);
    return made;
}

static void lite_close(Conn *conn) {
    sqlite3_close(((LiteConn *)conn)->reader);
    free(conn);
}

static Conn *lite_open(Call *call, const Target *target, const Tls *tls) {
    (void)tls;
    if (!lite_is_in_memory(target) && !lite_find_file(call, target))
        return NULL;
    LiteConn *opened = calloc(1, sizeof *opened);
    if (!opened)
        call_out_of_memory(call);
    return opened ? &opened->conn : NULL;
}

static bool lite_is_alive(Conn *conn) {
    int has_moved = 0;
    sqlite3 *reader = ((LiteConn *)conn)->reader;
    return reader && sqlite3_file_control(reader, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved) == SQLITE_OK &&
           !has_moved;
}

/* ---- Statements */

static int lite_bind_value(Arena *arena, sqlite3_stmt *statement, int index, const Json *value) {
    int64_t integer;
    double real;
    if (value->type == JSON_NULL)
        return sqlite3_bind_null(statement, index);
    if (value->type == JSON_FALSE || value->type == JSON_TRUE)
        return sqlite3_bind_int(statement, index, value->type == JSON_TRUE);
    if (json_integer(value, &integer))
        return sqlite3_bind_int64(statement, index, integer);
    if (value->type == JSON_NUMBER && number_is_safe(value->text) && number_to_double(value->text, &real))
        return sqlite3_bind_double(statement, index, real);
    /* A number that neither type holds exactly keeps its digits as text. */
    Buffer compact = { .arena = arena };
    if (value->type > JSON_STRING)
        json_add_value(&compact, value);
    Str text = value->type > JSON_STRING ? buffer_text(&compact) : value->text;
    return sqlite3_bind_text64(statement, index, text.ptr, text.len, SQLITE_STATIC, SQLITE_UTF8);
}

static bool lite_bind(Lite *lite, sqlite3_stmt *statement, const Json *params) {
    int wanted = sqlite3_bind_parameter_count(statement), given = params ? (int)params->count : 0, index = 0;
    if (wanted != given) /* SQLite would take the rest for NULL */
        return call_fail(lite->call, ERROR_VALIDATION, "Give one value for each ? in the statement.",
                         "the statement has %d placeholders, but %d values were given", wanted, given);
    JSON_EACH (value, params)
        if (lite_bind_value(&lite->call->arena, statement, ++index, value) != SQLITE_OK)
            return lite_fail(lite, NULL);
    return call_ok(lite->call);
}

/* Older views and triggers write strings in double quotes, which is no fault of a statement that uses them. */
static bool lite_blames_the_schema(Lite *lite, Str sql) {
    Error error = { .message = sqlite3_errmsg(lite->db) };
    lite_note_unknown_name(&error);
    return error.unknown == UNKNOWN_COLUMN && !str_contains(sql, error.unknown_name);
}

static bool lite_prepare(Lite *lite, const Statement *source, sqlite3_stmt **statement) {
    const char *sql = source->text.ptr, *tail = NULL;
    int code = sqlite3_prepare_v2(lite->db, sql, -1, statement, &tail);
    bool is_lenient = code != SQLITE_OK && lite_blames_the_schema(lite, source->text);
    if (is_lenient) {
        sqlite3_db_config(lite->db, SQLITE_DBCONFIG_DQS_DML, 1, (int *)NULL);
        code = sqlite3_prepare_v2(lite->db, sql, -1, statement, &tail);
    }
    if (code != SQLITE_OK)
        return lite_fail(lite, sql);

    sqlite3_stmt *second = NULL;
    bool is_alone = !*tail || (sqlite3_prepare_v2(lite->db, tail, -1, &second, NULL) == SQLITE_OK && !second);
    sqlite3_finalize(second);
    if (!is_alone || !*statement)
        return call_fail(lite->call, ERROR_VALIDATION, "Send one statement a call.", "expected exactly one statement");
    return lite_bind(lite, *statement, source->params);
}

static void lite_finalize(Lite *lite, sqlite3_stmt *statement) {
    sqlite3_finalize(statement);
    sqlite3_db_config(lite->db, SQLITE_DBCONFIG_DQS_DML, 0, (int *)NULL);
}

/* ---- Rows */

typedef struct {
    bool is_json;
    NumberText digits;
} LiteColumn;

/* A column that is an expression has no declared type, so its first value's stands in. */
static bool lite_send_columns(Arena *arena, sqlite3_stmt *statement, bool has_row, LiteColumn *state, RowSink *sink) {
    static const char *const storage[] = { [SQLITE_INTEGER] = "INTEGER",
                                           [SQLITE_FLOAT] = "REAL",
                                           [SQLITE_TEXT] = "TEXT",
                                           [SQLITE_BLOB] = "BLOB",
                                           [SQLITE_NULL] = NULL };
    static const char *const json_types[] = { "json", "jsonb", NULL };
    int count = sqlite3_column_count(statement);
    Column *columns = ARENA_ARRAY(arena, Column, (size_t)count);
    for (int i = 0; columns && i < count; i++) {
        const char *name = sqlite3_column_name(statement, i), *type = sqlite3_column_decltype(statement, i);
        arena->exhausted |= !name;
        state[i].is_json = lite_is_listed(type, json_types);
        columns[i] = (Column){ str_of(name), type || !has_row ? type : storage[sqlite3_column_type(statement, i)] };
    }
    return !arena->exhausted && sink->columns(sink, columns, (size_t)count);
}

/* The text's ptr is NULL if memory ran out. */
static Value lite_value(sqlite3_value *cell, LiteColumn *column) {
    int type = sqlite3_value_type(cell);
    if (type == SQLITE_NULL)
        return (Value){ .kind = VALUE_NULL, .text = STR("") };
    if (type == SQLITE_INTEGER)
        return (Value){ .kind = VALUE_INTEGER,
                        .text = number_from_integer(&column->digits, sqlite3_value_int64(cell)) };
    if (type == SQLITE_FLOAT)
        return (Value){ .kind = VALUE_FLOAT, .text = number_from_double(&column->digits, sqlite3_value_double(cell)) };
    const void *bytes = type == SQLITE_BLOB ? sqlite3_value_blob(cell) : sqlite3_value_text(cell);
    size_t len = (size_t)sqlite3_value_bytes(cell);
    ValueKind kind = type == SQLITE_BLOB ? VALUE_BYTES : column->is_json ? VALUE_JSON : VALUE_TEXT;
    return (Value){ .kind = kind, .text = { type == SQLITE_BLOB && !len ? "" : bytes, len } };
}

/* Steps through a statement, giving its rows to sink, which may be NULL. Only a write goes on once that is full. */
static bool lite_step(Lite *lite, sqlite3_stmt *statement, RowSink *sink, bool is_write) {
    Arena *arena = &lite->call->arena;
    int code = sqlite3_step(statement);
    if (code != SQLITE_ROW && code != SQLITE_DONE)
        return lite_fail(lite, NULL);
    int count = sqlite3_column_count(statement); /* only now: the step recompiles after a change of schema */
    LiteColumn *columns = ARENA_ARRAY(arena, LiteColumn, (size_t)count);
    Value *values = ARENA_ARRAY(arena, Value, (size_t)count);
    if (!columns || !values)
        return call_out_of_memory(lite->call);

    bool is_wanted = sink && lite_send_columns(arena, statement, code == SQLITE_ROW, columns, sink);
    while (code == SQLITE_ROW) {
        for (int i = 0; is_wanted && i < count; i++)
            if (!(values[i] = lite_value(sqlite3_column_value(statement, i), &columns[i])).text.ptr)
                return call_out_of_memory(lite->call);
        is_wanted = is_wanted && sink->row(sink, values);
        code = is_wanted || is_write ? sqlite3_step(statement) : SQLITE_DONE;
    }
    return code == SQLITE_DONE ? call_ok(lite->call) : lite_fail(lite, NULL);
}

/* ---- Reading and writing */

static bool lite_open_reader(Lite *lite) {
    /* Asking for the version reads the header, so that a file which is no database fails even SELECT 1. */
    if (!lite_open_handle(lite, SQLITE_OPEN_READONLY) || !lite_execute(lite, "PRAGMA query_only=1;PRAGMA user_version"))
        return false;
    sqlite3_limit(lite->db, SQLITE_LIMIT_ATTACHED, 0); /* VACUUM INTO attaches its copy */
    sqlite3_set_authorizer(lite->db, lite_authorize_read, NULL);
    return true;
}

static bool lite_read(Call *call, Conn *conn, Run *run) {
    LiteConn *own = (LiteConn *)conn;
    Lite lite = { call, run->target, own->reader };
    if (!lite.db && !lite_open_reader(&lite)) {
        sqlite3_close(lite.db);
        return false;
    }
    own->reader = lite.db;
    run->timezone = "UTC"; /* of 'now' and CURRENT_TIMESTAMP */
    sqlite3_stmt *statement = NULL;
    lite_serve(lite.db, call);
    bool done = lite_prepare(&lite, run->statement, &statement) && lite_step(&lite, statement, run->sink, false);
    lite_finalize(&lite, statement);
    lite_serve(lite.db, NULL);
    return done;
}

static bool lite_counts_rows(const Statement *statement) {
    static const char *const verbs[] = { "delete", "insert", "replace", "update", NULL };
    return statement->verdict.class != CLASS_UNPROVEN && lite_is_listed(statement->verdict.verb, verbs);
}

/* Runs one statement of a write. *has_rows says whether it gave rows to the sink, which only the last may. */
static bool lite_write_part(Lite *lite, Run *run, const Statement *part, bool is_last, bool *has_rows) {
    sqlite3_stmt *statement = NULL;
    bool done = lite_prepare(lite, part, &statement);
    *has_rows = done && is_last && sqlite3_column_count(statement) > 0;
    done = done && lite_step(lite, statement, *has_rows ? run->sink : NULL, true);
    if (done && lite_counts_rows(part) && !sqlite3_stmt_isexplain(statement))
        run->affected_rows = (run->affected_rows < 0 ? 0 : run->affected_rows) + sqlite3_changes(lite->db);
    lite_finalize(lite, statement);
    return done && write_is_within_limit(lite->call, run);
}

static bool lite_write_parts(Lite *lite, Run *run, const Statement *parts, size_t count) {
    static const char *const outside_transactions[] = { "attach", "detach", "pragma", "vacuum", NULL };
    static const char *const rebuilding[] = { "alter", "drop", NULL };
    /* Foreign keys are enforced, but not while a table is dropped or rebuilt: there they would delete the rows
     * that refer to it. */
    int enforces_keys = 1;
    for (size_t i = 0; i < count; i++) {
        enforces_keys &= !lite_is_listed(parts[i].verdict.verb, rebuilding);
        if (run->max_affected_rows >= 0 && !lite_counts_rows(&parts[i]) && parts[i].verdict.class > CLASS_UNPROVEN)
            return write_cannot_be_limited(lite->call,
                                           "only INSERT, UPDATE and DELETE count the rows that they change");
    }
    sqlite3_db_config(lite->db, SQLITE_DBCONFIG_ENABLE_FKEY, enforces_keys, (int *)NULL);

    bool in_transaction = count > 1 || !lite_is_listed(parts->verdict.verb, outside_transactions), has_rows = false;
    if (in_transaction && !lite_execute(lite, "BEGIN IMMEDIATE"))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!lite_write_part(lite, run, &parts[i], i + 1 == count, &has_rows))
            return write_script_failed(lite->call, run, i, true);
    if (in_transaction && !lite_execute(lite, "COMMIT"))
        return false;

    NumberText digits;
    int64_t new_id = count == 1 && run->affected_rows > 0 ? sqlite3_last_insert_rowid(lite->db) : 0;
    if (!has_rows)
        write_report(run, new_id ? number_from_integer(&digits, new_id) : STR(""));
    return true;
}

static bool lite_write(Call *call, Conn *conn, Run *run) {
    (void)conn;
    const Statement *statement = run->statement;
    Lite lite = { call, run->target, NULL };
    run->timezone = "UTC";
    bool done = lite_open_handle(&lite, SQLITE_OPEN_READWRITE) &&
                (statement->part_count ? lite_write_parts(&lite, run, statement->parts, statement->part_count)
                                       : lite_write_parts(&lite, run, statement, 1));
    sqlite3_close(lite.db); /* rolls back what was not committed */
    return done;
}

const Driver *sqlite_driver(void) {
    static const Driver driver = { lite_open, lite_read, lite_write, lite_is_alive, lite_close };
    return &driver;
}

#endif
