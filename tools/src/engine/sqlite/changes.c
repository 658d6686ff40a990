/* What impacts must know of SQLite. */
#include "engine/sqlite/engine.h"

#ifndef AGENTDB_OMIT_SQLITE

#include "engine/change/derive.h"
#include "engine/change/dialect.h"
#include "guard/sql/names.h"

/* A lone INTEGER PRIMARY KEY is the rowid, and the only primary key that has no index. */
#define CHANGES_LITE_IS_ROWID "(pk AND NOT EXISTS (SELECT 1 FROM pragma_index_list({name}) WHERE origin = 'pk'))"

static void changes_lite_read_trigger(Arena *arena, const char *definition, ChangeTrigger *trigger) {
    Tokenizer tokenizer = { .engine = ENGINE_SQLITE, .at = definition };
    Str timing = str_of(lite_read_trigger_head(&tokenizer, &trigger->actions));
    trigger->is_before = !str_is(timing, "after");
    trigger->may_skip = str_is(timing, "instead of");
    Token token, previous;
    for (tokenizer_next(&tokenizer, &token); token.kind != TOKEN_END && !token_in(&token, "on");
         tokenizer_next(&tokenizer, &token))
        if (token.kind != TOKEN_COMMA && !token_in(&token, "of"))
            names_add(arena, &trigger->columns, sql_name_of_token(arena, ENGINE_SQLITE, &token));
    while (token.kind != TOKEN_END) {
        previous = token;
        tokenizer_next(&tokenizer, &token);
        trigger->may_skip |= previous.kind == TOKEN_OPEN && token_in(&token, "ignore");
    }
}

static const char *changes_lite_rewriting_lock(const Source *source, const OutlineAlter *action,
                                               const ChangeColumn *column) {
    (void)source, (void)column;
    return action->kind == ALTER_DROP_COLUMN ? "writes" : NULL;
}

const ChangeDialect *changes_in_sqlite(Session *session) {
    (void)session;
    // clang-format off
    static const ChangeDialect dialect = {
        /* The primary key's index of a table WITHOUT ROWID holds none. A column may take any of the rowid's names. */
        .table =
            "SELECT 'main' AS table_schema, m.name AS table_name, 'main' AS home, 1 AS folds_names, "
            "m.rootpage = 0 AS is_view, 1 AS can_roll_back, m.sql LIKE '%conflict%ignore%' "
            "OR m.sql LIKE '%conflict%replace%' AS resolves_conflicts, CASE WHEN m.rootpage > 0 AND NOT EXISTS ("
            "SELECT 1 FROM pragma_index_list(m.name) i WHERE origin = 'pk' "
            "AND NOT EXISTS (SELECT 1 FROM pragma_index_xinfo(i.name) WHERE cid = -1)) "
            "THEN (SELECT '[\"' || column1 || '\"]' FROM (VALUES ('rowid'), ('_rowid_'), ('oid')) "
            "WHERE column1 NOT IN (SELECT lower(name) FROM pragma_table_xinfo(m.name))) END AS row_id "
            "FROM sqlite_master m WHERE m.type IN ('table', 'view') AND m.name = {name} COLLATE NOCASE "
            "AND lower(coalesce({schema}, 'main')) = 'main'",

        /* The affinity follows from the type's name, by SQLite's own rules in their order. */
        .columns =
            "SELECT name, type, CASE WHEN type NOT LIKE '%int%' AND (type LIKE '%char%' OR type LIKE '%clob%' "
            "OR type LIKE '%text%') THEN "
            "'CASE WHEN typeof({}) IN (''integer'', ''real'') THEN CAST({} AS TEXT) ELSE {} END' "
            "WHEN type NOT LIKE '%int%' AND (type LIKE '%blob%' OR type = '' OR type LIKE 'any') THEN '(+{})' "
            "ELSE 'CASE WHEN CAST({} AS NUMERIC) = +{} THEN CAST({} AS NUMERIC) ELSE {} END' END AS as_stored, "
            "NOT (\"notnull\" OR " CHANGES_LITE_IS_ROWID ") AS is_nullable, dflt_value AS default_sql, "
            "dflt_value IS NOT NULL OR " CHANGES_LITE_IS_ROWID " AS has_default, hidden > 1 AS is_generated, "
            CHANGES_LITE_IS_ROWID " AS is_automatic, hidden = 1 AS is_invisible "
            "FROM pragma_table_xinfo({name}) ORDER BY cid",

        .keys =
            "SELECT 'the primary key' AS name, name AS column_name, 1 AS is_primary, 1 AS is_plain, NULL AS collating, "
            "0 AS place FROM pragma_table_xinfo({name}) WHERE " CHANGES_LITE_IS_ROWID " UNION ALL "
            "SELECT i.name, c.name, i.origin = 'pk', NOT i.partial AND c.name IS NOT NULL, "
            "'\"' || replace(c.coll, '\"', '\"\"') || '\"', c.seqno "
            "FROM pragma_index_list({name}) i CROSS JOIN pragma_index_xinfo(i.name) c WHERE i.\"unique\" AND c.key "
            "ORDER BY 3 DESC, 1, 6",

        .triggers = "SELECT name, sql AS definition FROM sqlite_master WHERE type = 'trigger' "
                    "AND tbl_name = {name} COLLATE NOCASE ORDER BY name",

        /* A key that names no columns leads to the primary key. It compares by the collation of the parent's index. */
        .links =
            "SELECT seq = 0 AS is_first, 'main' AS child_schema, child_name, child_column, 'main' AS parent_schema, "
            "parent_name, parent_column, on_delete, on_update, (SELECT '\"' || replace(c.coll, '\"', '\"\"') || '\"' "
            "FROM pragma_index_list(parent_name) i CROSS JOIN pragma_index_xinfo(i.name) c WHERE i.\"unique\" AND c.key "
            "AND c.name = parent_column COLLATE NOCASE ORDER BY i.origin = 'c') AS collating "
            "FROM (SELECT m.name AS child_name, k.id, k.seq, k.\"from\" AS child_column, k.\"table\" AS parent_name, "
            "coalesce(k.\"to\", (SELECT name FROM pragma_table_info(k.\"table\") WHERE pk = k.seq + 1)) "
            "AS parent_column, k.on_delete, k.on_update FROM sqlite_master m "
            "CROSS JOIN pragma_foreign_key_list(m.name) k WHERE m.type = 'table' AND m.rootpage > 0) "
            "ORDER BY child_name, id DESC, seq",

        .checks = "SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = {name} AND sql LIKE '%check%'",

        .dependents = "SELECT 'main' AS view_schema, name AS view_name, sql AS definition FROM sqlite_master "
                      "WHERE type = 'view' AND name <> {name} AND instr(lower(sql), lower({name})) ORDER BY name",

        .view = "SELECT sql AS definition FROM sqlite_master WHERE type = 'view' AND name = {name} COLLATE NOCASE",

        .read_trigger = changes_lite_read_trigger,
        .distinct = "{a} IS NOT {b}",
        .identity_part = "quote({})",
        .identity = "json_array({})",
        .volatile_functions = "random randomblob",
        .quote = '"',
        .takes_bare_columns = true,
        .folds_columns = true,
        .lists_all_links = true,
        .has_values_lists = true,
        .cascades_fire_triggers = true,
        .skips_generated = true,
        .sees_own_updates = true,
        .counts_tables_fast = true,
        .schema_kinds = "",
        .drops_parents = true,
        .rewriting_lock = changes_lite_rewriting_lock,
    };
    // clang-format on
    return &dialect;
}

#endif
