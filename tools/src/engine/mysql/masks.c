/* Masks on MySQL and MariaDB. */
#include "engine/mysql/engine.h"

#ifndef AGENTDB_OMIT_MYSQL

#include "engine/mask/secret.h"
#include "engine/mask/usage.h"
#include "guard/words.h"

/* The catalog's columns have collations that do not mix. */
#define MASKS_MY_TEXT(column) "CAST(" column " AS BINARY)"
#define MASKS_MY_THREE(schema, name, column) MASKS_MY_TEXT(schema) ", " MASKS_MY_TEXT(name) ", " MASKS_MY_TEXT(column)
#define MASKS_MY_NAMES(kind, schema, name, column, source) \
    "SELECT '" kind "', " MASKS_MY_THREE(schema, name, column) ", NULL, NULL, NULL FROM information_schema." source

/* Engines whose tables are windows on others. */
#define MASKS_MY_IS_OPAQUE "UPPER(ENGINE) IN ('FEDERATED', 'MRG_MYISAM', 'CONNECT', 'SPIDER', 'OQGRAPH', 'SPHINX')"

/* clang-format off */
static const char masks_my_survey[] =
    MASKS_MY_NAMES("table", "TABLE_SCHEMA", "TABLE_NAME", "COLUMN_NAME", "COLUMNS") " WHERE TABLE_SCHEMA = ?"
    " UNION ALL " MASKS_MY_NAMES("view", "TABLE_SCHEMA", "TABLE_NAME", "NULL", "TABLES")
    " WHERE TABLE_SCHEMA = ? AND (TABLE_TYPE = 'VIEW' OR " MASKS_MY_IS_OPAQUE ")"
    " UNION ALL SELECT 'link', " MASKS_MY_THREE("TABLE_SCHEMA", "TABLE_NAME", "COLUMN_NAME") ", "
    MASKS_MY_THREE("REFERENCED_TABLE_SCHEMA", "REFERENCED_TABLE_NAME", "REFERENCED_COLUMN_NAME")
    " FROM information_schema.KEY_COLUMN_USAGE WHERE TABLE_SCHEMA = ? AND REFERENCED_TABLE_NAME IS NOT NULL"
    " UNION ALL " MASKS_MY_NAMES("routine", "ROUTINE_SCHEMA", "ROUTINE_NAME", "NULL", "ROUTINES")
    " WHERE ROUTINE_SCHEMA = ?"
    " UNION ALL " MASKS_MY_NAMES("trigger", "EVENT_OBJECT_SCHEMA", "EVENT_OBJECT_TABLE", "NULL", "TRIGGERS")
    " WHERE EVENT_OBJECT_SCHEMA = ?"
    " UNION ALL " MASKS_MY_NAMES("schema", "NULL", "SCHEMA_NAME", "NULL", "SCHEMATA");
/* clang-format on */

#define MASKS_MY_OF_TABLE " WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?"

/* Each part names the table itself, since only then does MariaDB open no other. */
static const char masks_my_describe[] =
    "SELECT c.TABLE_SCHEMA, c.TABLE_NAME,"
    " (SELECT MAX(CASE WHEN TABLE_TYPE = 'VIEW' THEN 1 WHEN TABLE_TYPE = 'SYSTEM VIEW' OR " MASKS_MY_IS_OPAQUE
    " THEN 4 ELSE 0 END)"
    " FROM information_schema.TABLES" MASKS_MY_OF_TABLE "),"
    " IF(c.ORDINAL_POSITION = 1, (SELECT MAX(VIEW_DEFINITION) FROM information_schema.VIEWS" MASKS_MY_OF_TABLE
    "), NULL),"
    " c.COLUMN_NAME, c.DATA_TYPE, CONCAT_WS(' ', NULLIF(c.GENERATION_EXPRESSION, ''),"
    " IF(c.COLUMN_DEFAULT LIKE '%`%', c.COLUMN_DEFAULT, NULL)), c.COLUMN_KEY = 'PRI',"
    " c.EXTRA LIKE '%INVISIBLE%' OR c.PRIVILEGES NOT LIKE '%select%',"
    " (SELECT GROUP_CONCAT(CONCAT('`', REPLACE(s.INDEX_NAME, '`', '``'), '`')) FROM information_schema.STATISTICS "
    "s" MASKS_MY_OF_TABLE " AND s.SEQ_IN_INDEX = 1 AND s.COLUMN_NAME = c.COLUMN_NAME AND s.INDEX_NAME <> 'PRIMARY' AND "
    "s.INDEX_TYPE = 'BTREE')"
    " FROM information_schema.COLUMNS c" MASKS_MY_OF_TABLE " ORDER BY c.ORDINAL_POSITION";

static const char masks_my_routines[] =
    "SELECT IF(ROUTINE_BODY = 'SQL', NULLIF(ROUTINE_DEFINITION, ''), NULL)"
    " FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA = ? AND ROUTINE_NAME = ?";

static const char masks_my_triggers[] =
    "SELECT TRIGGER_NAME, NULLIF(ACTION_STATEMENT, '') FROM information_schema.TRIGGERS"
    " WHERE EVENT_OBJECT_SCHEMA = ? AND EVENT_OBJECT_TABLE = ?";

/* Text is hashed as UTF-8 whatever its column's character set. Bytes that are not would be quoted in a warning.
 * Where the server has read a row while planning, it prints the real value in the column's place, unescaped. The
 * REPLACE changes nothing, but marks the end of that stretch in a way that no value can imitate. */
static void masks_my_add_pseudonym(Buffer *out, const char *secret, const char *value, const char *type) {
    bool is_bytes = words_contain(
        "binary varbinary tinyblob blob mediumblob longblob bit vector geom* point linestring polygon multi*",
        str_of(type));
    buffer_printf(out,
                  "CONCAT('" MASK_PREFIX "', LEFT(REPLACE(SHA2(CONCAT('%s', %s(%s%s)), 256), '%s" MASK_SECRET_END
                  "', ''), %d))",
                  secret, is_bytes ? "HEX" : "CONVERT", value, is_bytes ? "" : " USING utf8mb4", secret, MASK_DIGITS);
}

static void masks_my_add_index_guard(Buffer *out, const MaskTable *table, const char *alias) {
    (void)alias;
    for (const MaskColumn *column = table->columns; column < table->columns + table->column_count; column++)
        if (column->is_masked && column->indexes)
            buffer_printf(out, " IGNORE INDEX (%s)", column->indexes);
}

static const char *masks_my_inlining(const Session *session) {
    ServerReading server = session_reading(session);
    return server.release && server.release < (server.is_mariadb ? 100200U : 80000U) ? NULL : "";
}

/* MySQL's JSON_TABLE takes no column of a merged CTE, and one with a LIMIT is not merged. */
static const char *masks_my_fence(const Session *session, const Usage *usage) {
    return !session_reading(session).is_mariadb && usage_of_name(usage, "json_table") ? " LIMIT 18446744073709551615"
                                                                                      : "";
}

static const char *masks_my_clean_message(Arena *arena, const char *code, const char *message) {
    const char *key = NULL;
    for (const char *at = message; str_is(str_of(code), "1062") && (at = strstr(at, "' for key '")); at++)
        key = at;
    if (key)
        return arena_printf(arena, "Duplicate entry '" MASK_PREFIX "%s", key);
    return words_contain("1044 1046 1048 1050 1051 1052 1054 1060 1061 1064 1091 1093 1109 1136 1142 1143 1146 1205 "
                         "1213 1264 1265 1364 1365 1406 1451 1452 1792 3819 4025",
                         str_of(code))
               ? message
               : NULL;
}

const MaskMethods *masks_of_mysql(void) {
    static const MaskListing listings[] = {
        { "information_schema", "tables", "table_schema", "table_name" },
        { "information_schema", "columns", "table_schema", "table_name" },
        { "information_schema", "views", "table_schema", "table_name" },
        { "information_schema", "statistics", "table_schema", "table_name" },
        { "information_schema", "partitions", "table_schema", "table_name" },
        { "information_schema", "table_constraints", "table_schema", "table_name" },
        { "information_schema", "key_column_usage", "table_schema", "table_name" },
        { 0 },
    };
    static const MaskDialect dialect = {
        .survey = { masks_my_survey, "sssss" },
        .surveys_one_schema = true,
        .describe = { masks_my_describe, "snsnsnsn" },
        .routines = { masks_my_routines, "sn" },
        .triggers = { masks_my_triggers, "sn" },
        .doors = "load_file",
        .closed_schemas = "information_schema performance_schema mysql sys",
        .open_tables =
            "tables columns schemata statistics key_column_usage table_constraints referential_constraints "
            "check_constraints views view_table_usage routines parameters triggers events partitions engines plugins "
            "character_sets collations keywords user_privileges schema_privileges table_privileges column_privileges "
            "applicable_roles enabled_roles global_status session_status global_variables session_variables "
            "innodb_table_stats innodb_index_stats user db global_priv tables_priv time_zone*",
        .row_ids = "_rowid",
        .text_type = "CHAR",
        .lower = "LOWER",
        .listings = listings,
        .needs_outline = true,
        .echoes_spelling = true,
        .needs_tables = "match json_table",
        .indexes_hold_keys = true,
        .add_pseudonym = masks_my_add_pseudonym,
        .add_index_guard = masks_my_add_index_guard,
        .inlining = masks_my_inlining,
        .fence = masks_my_fence,
    };
    /* The second version of MySQL's JSON plans also lists the values of a row that it has read by themselves. */
    static const MaskMethods methods = { MASK_SQL_METHODS, .quotes_values = true,
                                         .telling_plan = "\"operation\":", .clean_message = masks_my_clean_message,
                                         .dialect = &dialect };
    return &methods;
}

#endif
