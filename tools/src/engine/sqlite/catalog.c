/* SQLite's catalog. What its pragmas do not tell is read from the CREATE statements. */
#include "engine/sqlite/engine.h"

#ifndef AGENTDB_OMIT_SQLITE

#include "base/number.h"
#include "engine/catalog/sql.h"
#include "guard/sql/names.h"

enum { CATALOG_LITE_MOST_COUNTED = 100000 };

#define CATALOG_LITE_WANTED " WHERE 'main' {schemas} AND m.name {names} "
#define CATALOG_LITE_STORED CATALOG_LITE_WANTED "AND m.type = 'table' AND m.rootpage > 0 "

/* A lone INTEGER PRIMARY KEY is the rowid, and the only primary key that has no index. */
#define CATALOG_LITE_IS_ROWID "(c.pk AND NOT EXISTS (SELECT 1 FROM pragma_index_list(m.name) WHERE origin = 'pk'))"
#define CATALOG_LITE_COLUMNS(more)               \
    "SELECT 'main', m.name, c.name, c.type" more \
    " FROM sqlite_master m CROSS JOIN pragma_table_xinfo(m.name) c" CATALOG_LITE_STORED

static const CatalogQueries catalog_sqlite_queries = {
    .user_schemas = "IS NOT NULL",
    .placeholder = "?",
    .row_key = "rowid",

    /* Hidden are SQLite's own tables, and those in which FTS and R*Tree keep theirs. */
    .tables =
        "SELECT 'main', m.name, CASE WHEN m.type = 'table' AND m.rootpage = 0 THEN 'virtual table' ELSE m.type END, "
        "0, m.name GLOB 'sqlite_*' OR m.name IN (SELECT v.name || '_' || column1 FROM sqlite_master v CROSS JOIN "
        "(VALUES ('config'), ('content'), ('data'), ('docsize'), ('idx'), ('node'), ('parent'), ('rowid'), "
        "('segdir'), ('segments'), ('stat')) WHERE v.type = 'table' AND v.rootpage = 0) "
        "FROM sqlite_master m" CATALOG_LITE_WANTED "AND m.type IN ('table', 'view')",
    .measures = "SELECT 'main', m.name, NULL, NULL, m.sql FROM sqlite_master m" CATALOG_LITE_WANTED
                "AND m.type IN ('table', 'view')",

    .columns = CATALOG_LITE_COLUMNS(""),
    .described_columns = CATALOG_LITE_COLUMNS(", NOT (c.\"notnull\" OR " CATALOG_LITE_IS_ROWID "), c.dflt_value, "
                                              "CASE WHEN " CATALOG_LITE_IS_ROWID " THEN 'rowid' END"),
    .primary_keys =
        "SELECT 'main', m.name, c.name FROM sqlite_master m CROSS JOIN pragma_table_info(m.name) c" CATALOG_LITE_STORED
        "AND c.pk ORDER BY c.pk",

    .indexes = "SELECT 'main', m.name, i.name, c.seqno + 1, c.name, NULL, "
               "CASE WHEN c.coll <> 'BINARY' THEN ' COLLATE ' || c.coll ELSE '' END || "
               "CASE WHEN c.\"desc\" THEN ' DESC' ELSE '' END, i.\"unique\", i.origin = 'pk', "
               "CASE WHEN i.partial OR EXISTS (SELECT 1 FROM pragma_index_info(i.name) WHERE name IS NULL) "
               "THEN (SELECT sql FROM sqlite_master WHERE type = 'index' AND name = i.name) END, i.origin <> 'c' "
               "FROM sqlite_master m CROSS JOIN pragma_index_list(m.name) i CROSS JOIN pragma_index_xinfo(i.name) "
               "c" CATALOG_LITE_STORED "AND c.key ORDER BY i.name, c.seqno",

    .triggers = "SELECT 'main', m.tbl_name, m.name, NULL, NULL, 0, 0, m.sql FROM sqlite_master m "
                "WHERE m.type = 'trigger' ORDER BY m.name",

    /* A key that names no columns leads to the primary key. */
    .links =
        "SELECT 'main', m.name, NULL, k.seq + 1, k.\"from\", 'main', k.\"table\", "
        "coalesce(k.\"to\", (SELECT name FROM pragma_table_info(k.\"table\") WHERE pk = k.seq + 1)), "
        "k.on_delete, k.on_update FROM sqlite_master m CROSS JOIN pragma_foreign_key_list(m.name) k" CATALOG_LITE_STORED
        "ORDER BY m.name DESC, k.id, k.seq",
};

static bool catalog_lite_is_stored(const CatalogTable *table) {
    return strcmp(table->kind, "table") == 0;
}

/* Each by itself, since a view over a dropped table, or a virtual table whose module is missing, is an error. */
static bool catalog_lite_add_unstored_columns(Catalog *catalog, const CatalogTable *only) {
    static const char query[] = "SELECT 'main', arg, name, type, 1 FROM pragma_table_info WHERE arg {names}";
    Error *error = &catalog->session->call->error;
    for (size_t i = 0; i < catalog->count && !error->kind; i++) {
        CatalogTable *table = catalog->tables[i];
        if (catalog_lite_is_stored(table) || (only && table != only) || catalog_sql_add_columns(catalog, query, table))
            continue;
        if (error->kind == ERROR_DATABASE) {
            table->comment = arena_printf(catalog->arena, "cannot be read: %s", error->message);
            *error = (Error){ .kind = ERROR_NONE };
        }
    }
    return call_ok(catalog->session->call);
}

static bool catalog_lite_read_columns(Catalog *catalog) {
    return catalog_sql_read_columns(catalog) && catalog_lite_add_unstored_columns(catalog, NULL);
}

/* ---- Rows */

static int64_t catalog_lite_ask_count(Catalog *catalog, const char *sql, const char *params) {
    Rows rows;
    int64_t count;
    bool has_row = session_ask_sql(catalog->session, sql, params, &rows) && rows.count;
    return has_row && number_to_integer(rows.items[0].values[0].text, &count) ? count : -1;
}

/* SQLite keeps no count but what ANALYZE once found, so the first rows are counted. */
static void catalog_lite_count(Catalog *catalog, CatalogTable *table) {
    const char *counting = arena_printf(catalog->arena, "SELECT count(*) FROM (SELECT 1 FROM %s LIMIT %d)",
                                        table->label, CATALOG_LITE_MOST_COUNTED + 1);
    table->rows = catalog_lite_ask_count(catalog, counting, NULL);
    table->has_more_rows = table->rows > CATALOG_LITE_MOST_COUNTED;
    table->rows -= table->has_more_rows;
    if (!table->has_more_rows || !catalog_get(catalog, "main", "sqlite_stat1"))
        return;
    Buffer params = { .arena = catalog->arena };
    buffer_add_char(&params, '[');
    json_add_string(&params, str_of(table->name));
    buffer_add_char(&params, ']');
    int64_t analyzed = catalog_lite_ask_count(
        catalog, "SELECT max(CAST(stat AS INTEGER)) FROM sqlite_stat1 WHERE tbl = ?", buffer_text(&params).ptr);
    if (analyzed > table->rows) {
        table->rows = analyzed;
        table->has_more_rows = false;
    }
}

static bool catalog_lite_measure(Catalog *catalog, CatalogTable *table) {
    if (catalog_sql_measure(catalog, table) && table && catalog_lite_is_stored(table))
        catalog_lite_count(catalog, table);
    return call_ok(catalog->session->call);
}

/* ---- CREATE statements */

/* Reads through the first opening parenthesis. */
static Token catalog_lite_find_list(Tokenizer *tokenizer) {
    Token token;
    do
        tokenizer_next(tokenizer, &token);
    while (token.kind != TOKEN_OPEN && token.kind != TOKEN_END);
    return token;
}

/* From the opening parenthesis that was just read through the one that closes it. */
static Str catalog_lite_take_group(Tokenizer *tokenizer, Token token) {
    const char *start = token.text.ptr;
    for (size_t depth = 1; depth && token.kind != TOKEN_END;) {
        tokenizer_next(tokenizer, &token);
        depth += (size_t)((token.kind == TOKEN_OPEN) - (token.kind == TOKEN_CLOSE));
    }
    return (Str){ start, (size_t)(token.text.ptr - start) + token.text.len };
}

static void catalog_lite_add_check(Catalog *catalog, CatalogTable *table, const Token *name, Str condition) {
    CatalogConstraint *check = ARENA_PUSH(catalog->arena, table->constraints, table->constraint_count);
    if (check) {
        check->name = name ? sql_name_of_token(catalog->arena, ENGINE_SQLITE, name) : NULL;
        check->definition = arena_printf(catalog->arena, "CHECK %.*s", STR_ARG(condition));
    }
}

/* Finds the checks and the generated columns. The list in parentheses starts with the columns, in order. */
static void catalog_lite_read_definition(Catalog *catalog, CatalogTable *table) {
    Tokenizer tokenizer = { .engine = ENGINE_SQLITE, .at = str_of(table->definition).ptr };
    Token token = catalog_lite_find_list(&tokenizer), before[3] = { 0 };
    for (size_t item = 0; token.kind != TOKEN_END;) {
        before[2] = before[1], before[1] = before[0], before[0] = token;
        tokenizer_next(&tokenizer, &token);
        item += token.kind == TOKEN_COMMA;
        if (token.kind != TOKEN_OPEN)
            continue;
        Str group = catalog_lite_take_group(&tokenizer, token);
        if (token_in(&before[0], "check"))
            catalog_lite_add_check(catalog, table, token_in(&before[2], "constraint") ? &before[1] : NULL, group);
        else if (token_in(&before[0], "as") && item < table->column_count)
            table->columns[item].generated = arena_printf(catalog->arena, "generated as %.*s", STR_ARG(group));
    }
    table->definition = NULL;
}

/* An index with an expression or a condition comes with its CREATE INDEX for a detail. */
static void catalog_lite_read_index(Arena *arena, CatalogIndex *index) {
    Tokenizer tokenizer = { .engine = ENGINE_SQLITE, .at = index->detail };
    Token token = catalog_lite_find_list(&tokenizer);
    index->parts = (Names){ 0 };
    while (token.kind != TOKEN_CLOSE && token.kind != TOKEN_END) {
        const char *start = tokenizer.at;
        for (tokenizer_next(&tokenizer, &token);
             token.kind != TOKEN_COMMA && token.kind != TOKEN_CLOSE && token.kind != TOKEN_END;
             tokenizer_next(&tokenizer, &token))
            if (token.kind == TOKEN_OPEN)
                catalog_lite_take_group(&tokenizer, token);
        names_add(arena, &index->parts,
                  arena_string(arena, str_trim((Str){ start, (size_t)(token.text.ptr - start) })));
    }
    Str condition = str_trim(str_of(tokenizer.at));
    index->detail = condition.len ? arena_string(arena, condition) : NULL;
}

/* CREATE TRIGGER name [BEFORE | AFTER | INSTEAD OF] verb. The verbs are reserved, but the timings can be names. */
const char *lite_read_trigger_head(Tokenizer *tokenizer, unsigned *events) {
    Token token = { .kind = TOKEN_WORD }, before[2] = { 0 };
    while (token.kind != TOKEN_END && !token_in(&token, "insert update delete")) {
        before[1] = before[0], before[0] = token;
        tokenizer_next(tokenizer, &token);
    }
    *events = catalog_sql_events(token.text);
    return token_in(&before[1], "trigger") ? "before"
           : token_in(&before[0], "after") ? "after"
           : token_in(&before[0], "of")    ? "instead of"
                                           : "before";
}

static bool catalog_lite_read_triggers(Catalog *catalog) {
    if (!catalog_sql_read_triggers(catalog))
        return false;
    for (size_t i = 0; i < catalog->count; i++)
        for (size_t j = 0; j < catalog->tables[i]->trigger_count; j++) {
            CatalogTrigger *trigger = &catalog->tables[i]->triggers[j];
            Tokenizer tokenizer = { .engine = ENGINE_SQLITE, .at = str_of(trigger->definition).ptr };
            trigger->timing = lite_read_trigger_head(&tokenizer, &trigger->events);
        }
    return true;
}

static bool catalog_lite_read_indexes(Catalog *catalog, CatalogTable *only) {
    if (!catalog_sql_read_indexes(catalog, only))
        return false;
    for (size_t i = 0; i < catalog->count; i++) {
        CatalogTable *table = catalog->tables[i];
        for (size_t j = 0; (!only || table == only) && j < table->index_count; j++)
            if (table->indexes[j].detail)
                catalog_lite_read_index(catalog->arena, &table->indexes[j]);
    }
    return true;
}

static bool catalog_lite_describe(Catalog *catalog, CatalogTable *only) {
    if (!catalog_sql_describe(catalog, only))
        return false;
    for (size_t i = 0; i < catalog->count; i++)
        if (catalog_lite_is_stored(catalog->tables[i]) && (!only || catalog->tables[i] == only))
            catalog_lite_read_definition(catalog, catalog->tables[i]);
    return catalog_lite_add_unstored_columns(catalog, only);
}

const CatalogSource *catalog_of_sqlite(Session *session) {
    (void)session;
    static const CatalogSource source = {
        .noun = "table",
        .name_case = CATALOG_CASE_IGNORED,
        .has_one_schema = true,
        .list = catalog_sql_list,
        .read_columns = catalog_lite_read_columns,
        .read_links = catalog_sql_read_links,
        .read_triggers = catalog_lite_read_triggers,
        .read_indexes = catalog_lite_read_indexes,
        .sample = catalog_sql_sample,
        .measure = catalog_lite_measure,
        .describe = catalog_lite_describe,
        .add_slice = slice_add_sql,
        .queries = &catalog_sqlite_queries,
    };
    return &source;
}

#endif
