#include "engine/sqlite/query.h"

#ifndef AGENTDB_OMIT_SQLITE

#include "base/number.h"
#include "guard/words.h"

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
    Str text = value->type > JSON_STRING ? json_compact(arena, value) : value->text;
    return sqlite3_bind_text64(statement, index, text.ptr, text.len, SQLITE_STATIC, SQLITE_UTF8);
}

bool lite_bind(Lite *lite, sqlite3_stmt *statement, const Json *params) {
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

bool lite_prepare(Lite *lite, const Statement *source, sqlite3_stmt **statement) {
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

void lite_finalize(Lite *lite, sqlite3_stmt *statement) {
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
    int count = sqlite3_column_count(statement);
    Column *columns = ARENA_ARRAY(arena, Column, (size_t)count);
    for (int i = 0; columns && i < count; i++) {
        const char *name = sqlite3_column_name(statement, i), *type = sqlite3_column_decltype(statement, i);
        arena->exhausted |= !name;
        state[i].is_json = words_contain("json jsonb", str_of(type));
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

bool lite_step(Lite *lite, sqlite3_stmt *statement, RowSink *sink, bool is_write) {
    Arena *arena = &lite->call->arena;
    int code = sqlite3_step(statement);
    while (code == SQLITE_ROW && !sink)
        code = sqlite3_step(statement);
    if (code != SQLITE_ROW && code != SQLITE_DONE)
        return lite_fail(lite, NULL);
    if (!sink)
        return true;
    int count = sqlite3_column_count(statement); /* only now: the step recompiles after a change of schema */
    LiteColumn *columns = ARENA_ARRAY(arena, LiteColumn, (size_t)count);
    Value *values = ARENA_ARRAY(arena, Value, (size_t)count);
    if (!columns || !values)
        return call_out_of_memory(lite->call);

    bool is_wanted = lite_send_columns(arena, statement, code == SQLITE_ROW, columns, sink);
    while (code == SQLITE_ROW) {
        for (int i = 0; is_wanted && i < count; i++)
            if (!(values[i] = lite_value(sqlite3_column_value(statement, i), &columns[i])).text.ptr)
                return call_out_of_memory(lite->call);
        is_wanted = is_wanted && sink->row(sink, values);
        code = is_wanted || is_write ? sqlite3_step(statement) : SQLITE_DONE;
    }
    return code == SQLITE_DONE ? call_ok(lite->call) : lite_fail(lite, NULL);
}

#endif
