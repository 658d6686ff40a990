/* MySQL's and MariaDB's catalog. MariaDB builds each table of information_schema anew and without an index, so
 * every one gets its own condition, and is joined only as a derived table, which does get one. */
#include "engine/mysql/engine.h"

#ifndef AGENTDB_OMIT_MYSQL

#include "engine/catalog/sql.h"
#include "engine/mysql/grants.h"

#define CATALOG_MY_WANTED " WHERE TABLE_SCHEMA {schemas} AND TABLE_NAME {names} "

/* Where the connection has a database, that one; or else all but the server's own. */
#define CATALOG_MY_EVERY_DATABASE "NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys')"
#define CATALOG_MY_OWN_DATABASE "= DATABASE()"

#define CATALOG_MY_COLUMNS(more)                                     \
    "SELECT TABLE_SCHEMA, TABLE_NAME, COLUMN_NAME, COLUMN_TYPE" more \
    " FROM information_schema.COLUMNS" CATALOG_MY_WANTED "ORDER BY ORDINAL_POSITION"

#define CATALOG_MY_DESCRIBED_COLUMNS(default_value)                                                 \
    CATALOG_MY_COLUMNS(", IS_NULLABLE = 'YES', " default_value ", IF(GENERATION_EXPRESSION <> '', " \
                       "CONCAT('generated as (', GENERATION_EXPRESSION, ')'), "                     \
                       "TRIM(REPLACE(EXTRA, 'DEFAULT_GENERATED', ''))), COLUMN_COMMENT")

#define CATALOG_MY_INDEXES(expression, is_ignored)                                                                \
    "SELECT TABLE_SCHEMA, TABLE_NAME, INDEX_NAME, SEQ_IN_INDEX, COLUMN_NAME, " expression ", "                    \
    "CONCAT(IFNULL(CONCAT('(', SUB_PART, ')'), ''), IF(COLLATION = 'D', ' DESC', '')), NON_UNIQUE = 0, "          \
    "INDEX_NAME = 'PRIMARY', CONCAT_WS(' ', NULLIF(INDEX_TYPE, 'BTREE'), IF(" is_ignored ", 'INVISIBLE', NULL)) " \
    "FROM information_schema.STATISTICS" CATALOG_MY_WANTED "ORDER BY INDEX_NAME, SEQ_IN_INDEX"

#define CATALOG_MY_ROUTINES(more)                                                                                \
    "SELECT ROUTINE_SCHEMA, ROUTINE_NAME, NOT (CAST(ROUTINE_SCHEMA AS BINARY) <=> CAST(DATABASE() AS BINARY)), " \
    "ROUTINE_TYPE, arguments, DTD_IDENTIFIER, LOWER(ROUTINE_BODY)" more " FROM information_schema.ROUTINES "     \
    "LEFT JOIN (SELECT SPECIFIC_SCHEMA AS home, SPECIFIC_NAME AS routine, ROUTINE_TYPE AS kind, GROUP_CONCAT("   \
    "CONCAT_WS(' ', NULLIF(PARAMETER_MODE, 'IN'), PARAMETER_NAME, DTD_IDENTIFIER) ORDER BY ORDINAL_POSITION "    \
    "SEPARATOR ', ') AS arguments FROM information_schema.PARAMETERS WHERE SPECIFIC_SCHEMA {schemas} "           \
    "AND ORDINAL_POSITION > 0 GROUP BY 1, 2, 3) p ON home = ROUTINE_SCHEMA AND routine = ROUTINE_NAME "          \
    "AND kind = ROUTINE_TYPE WHERE ROUTINE_SCHEMA {schemas} AND ROUTINE_NAME {names} ORDER BY 1, 2"

/* Asking for the rows opens each table, so the list does not. A count of 0 is often only stale. */
#define CATALOG_MY_SHARED_QUERIES                                                                                      \
    .placeholder = "?", .indexes_show_keys = true, .routines = CATALOG_MY_ROUTINES(""),                                \
    .routine_definitions = CATALOG_MY_ROUTINES(", ROUTINE_DEFINITION"),                                                \
    .databases = "SELECT SCHEMA_NAME FROM information_schema.SCHEMATA WHERE SCHEMA_NAME " CATALOG_MY_EVERY_DATABASE    \
                 " AND NOT (SCHEMA_NAME <=> DATABASE()) ORDER BY 1",                                                   \
    .tables = "SELECT TABLE_SCHEMA, TABLE_NAME, CASE WHEN TABLE_TYPE LIKE '%VIEW' THEN 'view' "                        \
              "WHEN TABLE_TYPE = 'SEQUENCE' THEN 'sequence' ELSE 'table' END, "                                        \
              "NOT (CAST(TABLE_SCHEMA AS BINARY) <=> CAST(DATABASE() AS BINARY)) "                                     \
              "FROM information_schema.TABLES" CATALOG_MY_WANTED,                                                      \
    .measures = "SELECT TABLE_SCHEMA, TABLE_NAME, NULLIF(TABLE_ROWS, 0), NULLIF(TABLE_COMMENT, 'VIEW'), NULL "         \
                "FROM information_schema.TABLES" CATALOG_MY_WANTED "AND TABLE_TYPE <> 'VIEW' UNION ALL "               \
                "SELECT TABLE_SCHEMA, TABLE_NAME, NULL, NULL, VIEW_DEFINITION FROM "                                   \
                "information_schema.VIEWS" CATALOG_MY_WANTED,                                                          \
    .columns = CATALOG_MY_COLUMNS(""),                                                                                 \
    .triggers = "SELECT EVENT_OBJECT_SCHEMA, EVENT_OBJECT_TABLE, TRIGGER_NAME, ACTION_TIMING, EVENT_MANIPULATION, 0, " \
                "0, ACTION_STATEMENT FROM information_schema.TRIGGERS WHERE EVENT_OBJECT_SCHEMA {schemas} "            \
                "AND EVENT_OBJECT_TABLE {names} ORDER BY ACTION_ORDER, TRIGGER_NAME",                                  \
    .primary_keys =                                                                                                    \
        "SELECT TABLE_SCHEMA, TABLE_NAME, COLUMN_NAME FROM information_schema.STATISTICS" CATALOG_MY_WANTED            \
        "AND INDEX_NAME = 'PRIMARY' ORDER BY SEQ_IN_INDEX",                                                            \
    .links = "SELECT TABLE_SCHEMA, TABLE_NAME, CONSTRAINT_NAME, ORDINAL_POSITION, COLUMN_NAME, "                       \
             "REFERENCED_TABLE_SCHEMA, REFERENCED_TABLE_NAME, REFERENCED_COLUMN_NAME, on_delete, on_update "           \
             "FROM information_schema.KEY_COLUMN_USAGE LEFT JOIN (SELECT DISTINCT CONSTRAINT_SCHEMA AS home, "         \
             "TABLE_NAME AS child, CONSTRAINT_NAME AS link, NULLIF(DELETE_RULE, 'RESTRICT') AS on_delete, "            \
             "NULLIF(UPDATE_RULE, 'RESTRICT') AS on_update FROM information_schema.REFERENTIAL_CONSTRAINTS "           \
             "WHERE CONSTRAINT_SCHEMA {schemas}) actions "                                                             \
             "ON home = TABLE_SCHEMA AND child = TABLE_NAME AND link = CONSTRAINT_NAME" CATALOG_MY_WANTED              \
             "AND REFERENCED_TABLE_NAME IS NOT NULL ORDER BY TABLE_NAME DESC, CONSTRAINT_NAME DESC, ORDINAL_POSITION"

/* MySQL gives a default that is text without its quotes. */
static const CatalogQueries catalog_mysql_queries = {
    CATALOG_MY_SHARED_QUERIES,
    .described_columns =
        CATALOG_MY_DESCRIBED_COLUMNS("IF(COLUMN_DEFAULT IS NULL OR EXTRA LIKE '%DEFAULT_GENERATED%' OR "
                                     "NUMERIC_PRECISION IS NOT NULL OR DATA_TYPE LIKE '%binary', "
                                     "COLUMN_DEFAULT, QUOTE(COLUMN_DEFAULT))"),
    .indexes = CATALOG_MY_INDEXES("EXPRESSION", "IS_VISIBLE = 'NO'"),
    .constraints = "SELECT TABLE_SCHEMA, TABLE_NAME, CONSTRAINT_NAME, CONCAT('CHECK (', CHECK_CLAUSE, ')') "
                   "FROM information_schema.TABLE_CONSTRAINTS JOIN information_schema.CHECK_CONSTRAINTS "
                   "USING (CONSTRAINT_SCHEMA, CONSTRAINT_NAME)" CATALOG_MY_WANTED
                   "AND CONSTRAINT_TYPE = 'CHECK' ORDER BY CONSTRAINT_NAME",
};

static const CatalogQueries catalog_mariadb_queries = {
    CATALOG_MY_SHARED_QUERIES,
    .described_columns = CATALOG_MY_DESCRIBED_COLUMNS("NULLIF(COLUMN_DEFAULT, 'NULL')"),
    .indexes = CATALOG_MY_INDEXES("NULL", "FALSE"),
    .constraints = "SELECT CONSTRAINT_SCHEMA, TABLE_NAME, CONSTRAINT_NAME, CONCAT('CHECK (', CHECK_CLAUSE, ')') "
                   "FROM information_schema.CHECK_CONSTRAINTS WHERE CONSTRAINT_SCHEMA {schemas} AND TABLE_NAME {names} "
                   "ORDER BY CONSTRAINT_NAME",
};

/* MySQL hands out a stored expression escaped as for a string, and with each byte of its UTF-8 as a character. */
static const char *catalog_my_mend_expression(Arena *arena, const char *expression) {
    Buffer unescaped = { .arena = arena }, bytes = { .arena = arena };
    for (const char *at = expression; *at; at++) {
        at += at[0] == '\\' && (at[1] == '\\' || at[1] == '\'');
        buffer_add_char(&unescaped, *at);
    }
    Str rest = buffer_text(&unescaped);
    uint32_t code_point;
    for (size_t len; (len = utf8_decode(rest, &code_point)) && code_point <= UINT8_MAX; rest = str_skip(rest, len))
        buffer_add_char(&bytes, (char)code_point);
    return buffer_text(!rest.len && utf8_is_valid(buffer_text(&bytes)) ? &bytes : &unescaped).ptr;
}

/* A default in quotes is ours, and an index's part in backticks may be a name. */
static void catalog_my_mend_table(Arena *arena, CatalogTable *table) {
    for (CatalogColumn *column = table->columns; column && column < table->columns + table->column_count; column++) {
        if (column->default_value && column->default_value[0] != '\'')
            column->default_value = catalog_my_mend_expression(arena, column->default_value);
        if (column->generated)
            column->generated = catalog_my_mend_expression(arena, column->generated);
    }
    for (size_t i = 0; i < table->index_count; i++)
        for (size_t j = 0; j < table->indexes[i].parts.count; j++) {
            const char **part = &table->indexes[i].parts.items[j];
            if (**part != '`')
                *part = catalog_my_mend_expression(arena, *part);
        }
    for (size_t i = 0; i < table->constraint_count; i++)
        table->constraints[i].definition = catalog_my_mend_expression(arena, table->constraints[i].definition);
}

static bool catalog_my_describe(Catalog *catalog, CatalogTable *only) {
    if (!catalog_sql_describe(catalog, only))
        return false;
    for (size_t i = 0; i < catalog->count; i++)
        if (!only || catalog->tables[i] == only)
            catalog_my_mend_table(catalog->arena, catalog->tables[i]);
    return true;
}

static bool catalog_my_read_triggers(Catalog *catalog) {
    MyGrants grants;
    if (!catalog_sql_read_triggers(catalog) || !my_grants_read(catalog->session, &grants))
        return false;
    for (size_t i = 0; i < catalog->count; i++) {
        CatalogTable *table = catalog->tables[i];
        table->may_hide_triggers =
            !table->is_view && !table->trigger_count && !my_grants_allow(grants, "TRIGGER", table->home, table->name);
    }
    return true;
}

static bool catalog_my_read_routines(Catalog *catalog, const char *home, const char *name, CatalogRoutines *routines) {
    const char *database = catalog->session->target->database;
    MyGrants grants;
    if (!catalog_sql_read_routines(catalog, home, name, routines))
        return false;
    if (name || routines->count || !my_grants_read(catalog->session, &grants))
        return call_ok(catalog->session->call);
    if (!my_grants_allow(grants, "EXECUTE", database, NULL) && !my_grants_allow(grants, "SELECT", NULL, NULL))
        routines->caveat = "This role lacks the EXECUTE privilege, so the server shows it no functions or procedures.";
    return true;
}

const CatalogSource *catalog_of_mysql(Session *session) {
    enum { FIRST_WITH_INDEXED_EXPRESSIONS = 80013, FIRST_WITH_CHECKS = 80016, FIRST_MARIADB_WITH_IGNORED = 100600 };
    ServerReading server = session_reading(session);
    static const CatalogSource model = CATALOG_FROM_QUERIES(NULL);
    CatalogSource *source = ARENA_NEW(&session->call->arena, CatalogSource);
    CatalogQueries *queries = ARENA_NEW(&session->call->arena, CatalogQueries);
    if (!source || !queries)
        return NULL;
    *queries = server.is_mariadb ? catalog_mariadb_queries : catalog_mysql_queries;
    queries->user_schemas = str_of(session->target->database).len ? CATALOG_MY_OWN_DATABASE : CATALOG_MY_EVERY_DATABASE;
    *source = model;
    source->queries = queries;
    source->read_triggers = catalog_my_read_triggers;
    source->read_routines = catalog_my_read_routines;
    if (server.is_mariadb && server.release >= FIRST_MARIADB_WITH_IGNORED)
        queries->indexes = CATALOG_MY_INDEXES("NULL", "IGNORED = 'YES'");
    if (server.is_mariadb)
        return source;
    source->describe = catalog_my_describe;
    if (server.release < FIRST_WITH_INDEXED_EXPRESSIONS)
        queries->indexes = catalog_mariadb_queries.indexes;
    if (server.release < FIRST_WITH_CHECKS)
        queries->constraints = NULL;
    return source;
}

#endif
