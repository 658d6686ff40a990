#include "engine/sqlite/engine.h"

#ifndef AGENTDB_OMIT_SQLITE

#include "engine/mask/secret.h"
#include "engine/mask/survey.h"
#include "engine/sqlite/masks.h"
#include "guard/sql/names.h"
#include "guard/words.h"

#define MASKS_LITE_FUNCTION "agentdb_pseudonym"

/* A virtual table keeps its contents in tables whose names start with its own. */
#define MASKS_LITE_IS_SHADOW                                                                               \
    "EXISTS (SELECT 1 FROM main.sqlite_master v WHERE v.type = 'table' AND v.rootpage = 0"                 \
    " AND substr(m.name, 1, length(v.name) + 1) = v.name || '_' AND substr(m.name, length(v.name) + 2) IN" \
    " ('content', 'data', 'idx', 'docsize', 'segments', 'segdir', 'stat', 'node', 'rowid', 'parent'))"

/* Only ordinary tables are asked for their columns, since a broken view or a missing module would fail it all. */
static const char masks_lite_survey[] =
    "WITH m AS (SELECT name FROM main.sqlite_master WHERE type = 'table' AND rootpage > 0)"
    " SELECT 'table', 'main', m.name, c.name, NULL, NULL, NULL FROM m, pragma_table_xinfo(m.name) c"
    " UNION ALL SELECT 'view', 'main', name, NULL, NULL, NULL, NULL FROM main.sqlite_master m"
    " WHERE type IN ('table', 'view') AND (rootpage = 0 OR " MASKS_LITE_IS_SHADOW ")"
    " UNION ALL SELECT 'link', 'main', m.name, k.\"from\", 'main', k.\"table\", coalesce(k.\"to\","
    " (SELECT name FROM pragma_table_info(k.\"table\") WHERE pk = k.seq + 1), '') FROM m, "
    "pragma_foreign_key_list(m.name) k"
    " UNION ALL SELECT 'trigger', 'main', tbl_name, NULL, NULL, NULL, NULL FROM main.sqlite_master WHERE type = "
    "'trigger'";

static const char masks_lite_describe[] =
    "SELECT 'main', m.name, CASE WHEN m.type = 'view' THEN 1 WHEN m.rootpage = 0 THEN 3 WHEN " MASKS_LITE_IS_SHADOW
    " THEN 4 ELSE 0 END,"
    " CASE WHEN c.cid = 0 THEN m.sql END, c.name, c.type, CASE WHEN c.hidden > 1 THEN m.sql END, c.pk > 0, c.hidden = "
    "1,"
    " (SELECT 1 FROM pragma_index_list(m.name) l, pragma_index_info(l.name) i WHERE i.seqno = 0 AND i.cid IN (c.cid, "
    "-2))"
    " FROM main.sqlite_master m, pragma_table_xinfo(m.name) c"
    " WHERE m.type IN ('table', 'view') AND m.name = ? COLLATE NOCASE ORDER BY c.cid";

static const char masks_lite_triggers[] =
    "SELECT name, sql FROM main.sqlite_master WHERE type = 'trigger' AND tbl_name = ? COLLATE NOCASE";

static Str masks_lite_bytes(sqlite3_value *value) {
    const char *bytes =
        sqlite3_value_type(value) == SQLITE_BLOB ? sqlite3_value_blob(value) : (const void *)sqlite3_value_text(value);
    return bytes ? (Str){ bytes, (size_t)sqlite3_value_bytes(value) } : STR("");
}

static void masks_lite_pseudonym(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    if (sqlite3_value_type(values[1]) == SQLITE_NULL)
        return;
    Arena arena = { 0 };
    Buffer text = { .arena = &arena };
    Str pseudonym = mask_digest(&text, masks_lite_bytes(values[0]), masks_lite_bytes(values[1]));
    if (arena.exhausted)
        sqlite3_result_error_nomem(context);
    else
        sqlite3_result_text(context, pseudonym.ptr, (int)pseudonym.len, SQLITE_TRANSIENT);
    arena_free(&arena);
}

int lite_add_pseudonym_function(sqlite3 *db) {
    return sqlite3_create_function(db, MASKS_LITE_FUNCTION, 2, SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_DIRECTONLY,
                                   NULL, masks_lite_pseudonym, NULL, NULL);
}

static void masks_lite_add_pseudonym(Buffer *out, const char *secret, const char *value, const char *type) {
    (void)type;
    BUFFER_JOIN(out, MASKS_LITE_FUNCTION, "('", secret, "', ", value, ")");
}

/* An index is read by itself only if it has every column that is used, so this uses them all, and reads none. */
static void masks_lite_add_index_guard(Buffer *out, const MaskTable *table, const char *alias) {
    buffer_add(out, STR(" WHERE CASE 1 WHEN 1 THEN 1"));
    for (size_t i = 0; i < table->column_count; i++)
        BUFFER_JOIN(out, " WHEN ", alias, ".", sql_quoted(out->arena, '"', table->columns[i].name), " THEN 1");
    buffer_add(out, STR(" END"));
}

static const char *masks_lite_inlining(const Session *session) {
    (void)session;
    return sqlite3_libversion_number() >= 3035000 ? "NOT MATERIALIZED " : "";
}

/* Constraints' messages have names alone, and so have those of a statement that could not be prepared. */
static const char *masks_lite_clean_message(Arena *arena, const char *code, const char *message) {
    (void)arena;
    Str text = str_of(message);
    bool is_of_names = str_contains(text, "no such ") || str_contains(text, "syntax error") ||
                       str_contains(text, " has no column named ") || str_contains(text, " already exists") ||
                       str_contains(text, "duplicate column name");
    return words_contain("5 6 8 13 20 275 787 1299 1555 2067 3091", str_of(code)) ||
                   (str_is(str_of(code), "1") && is_of_names)
               ? message
               : NULL;
}

const MaskMethods *masks_of_sqlite(void) {
    static const MaskListing listings[] = {
        { "main", "sqlite_master", "'main'", "tbl_name" },
        { "main", "sqlite_schema", "'main'", "tbl_name" },
        { "main", "pragma_table_list", "schema", "name" },
        { 0 },
    };
    static const MaskDialect dialect = {
        .survey = { masks_lite_survey, "" },
        .describe = { masks_lite_describe, "n" },
        .generates_in_definition = true,
        .triggers = { masks_lite_triggers, "n" },
        .doors = "sqlite_stat2 sqlite_stat3 sqlite_stat4 sqlite_dbpage sqlite_dbdata sqlite_stmt dbstat "
                 "bytecode " MASKS_LITE_FUNCTION,
        .closed_schemas = "",
        .open_tables = "sqlite_master sqlite_schema sqlite_temp_master sqlite_temp_schema",
        .row_ids = "rowid oid _rowid_",
        .text_type = "TEXT",
        .lower = "lower",
        .listings = listings,
        .indexes_hold_keys = true,
        .relabels_row_ids = true,
        .add_pseudonym = masks_lite_add_pseudonym,
        .add_index_guard = masks_lite_add_index_guard,
        .inlining = masks_lite_inlining,
    };
    static const MaskMethods methods = { MASK_SQL_METHODS, .clean_message = masks_lite_clean_message,
                                         .dialect = &dialect };
    return &methods;
}

#endif
