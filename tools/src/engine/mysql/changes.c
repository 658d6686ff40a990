/* What impacts must know of MySQL 8 and MariaDB. */
#include "engine/mysql/engine.h"

#ifndef AGENTDB_OMIT_MYSQL

#include "engine/change/derive.h"
#include "engine/change/dialect.h"
#include "engine/mysql/grants.h"

#define CHANGES_MY_WANTED " WHERE TABLE_SCHEMA = {schema} AND TABLE_NAME = {name} "
#define CHANGES_MY_USERS_OWN " NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys') "
#define CHANGES_MY_TEXT(value) \
    "CONCAT('(CONVERT(', " value ", ' USING ', CHARACTER_SET_NAME, ') COLLATE ', COLLATION_NAME, ')')"

#define CHANGES_MY_SPARE_BITS \
    "ELT(FIELD(DATA_TYPE, 'tinyint', 'smallint', 'mediumint', 'int', 'bigint'), 56, 48, 40, 32, 0)"
#define CHANGES_MY_IS_UNSIGNED "COLUMN_TYPE LIKE '%unsigned%'"
#define CHANGES_MY_HIGHEST "~0 >> IF(" CHANGES_MY_IS_UNSIGNED ", 0, 1) >> " CHANGES_MY_SPARE_BITS

/* information_schema leaves out what the user has no privilege on, without a word. */
static bool changes_my_find_blind_spots(ChangeTables *tables, ChangeTable *table) {
    if (!tables->privileges) {
        tables->privileges = ARENA_NEW(&tables->session->call->arena, MyGrants);
        if (!tables->privileges || !my_grants_read(tables->session, tables->privileges))
            return false;
    }
    const MyGrants *grants = tables->privileges;
    table->may_hide_triggers = !my_grants_allow(*grants, "TRIGGER", table->schema, table->name);
    table->may_hide_referrers = !my_grants_allow(*grants, "SELECT", table->schema, NULL);
    return true;
}

/* Which actions are instant depends on the release and the row format, so only what always copies is named. */
static const char *changes_my_rewriting_lock(const Source *source, const OutlineAlter *action,
                                             const ChangeColumn *column) {
    const char *text = derive_piece(source, action->text);
    if (action->kind == ALTER_RETYPE_COLUMN && column) {
        Str kind, rest, definition = action->definition;
        str_cut(str_of(column->type), '(', &kind, &rest);
        bool keeps_kind = str_take_nocase(&definition, arena_string(source->arena, kind)) &&
                          (!definition.len || !char_is_letter(*definition.ptr));
        return keeps_kind ? NULL : "writes";
    }
    bool copies = action->kind == ALTER_OTHER
                      ? derive_has_word(source, text, "convert engine partition")
                      : action->kind == ALTER_ADD_COLUMN && derive_has_word(source, text, "stored auto_increment");
    return copies ? "writes" : NULL;
}

const ChangeDialect *changes_in_mysql(Session *session) {
    (void)session;
    // clang-format off
    static const ChangeDialect dialect = {
        .table =
            "SELECT TABLE_SCHEMA AS table_schema, TABLE_NAME AS table_name, DATABASE() AS home, "
            "@@lower_case_table_names > 0 AS folds_names, @@sql_mode NOT LIKE '%SIMULTANEOUS%' AS assigns_in_turn, "
            "@@version NOT LIKE '%MariaDB%' AND CAST(SUBSTRING_INDEX(@@version, '.', 2) AS DECIMAL(6, 2)) >= 9.6 "
            "AS replaces_in_place, @@sql_mode NOT LIKE '%STRICT%' AS is_lenient, "
            "TABLE_TYPE NOT IN ('BASE TABLE', 'SYSTEM VERSIONED') AS is_view, ENGINE AS `storage`, "
            "ENGINE IN (SELECT e.ENGINE FROM information_schema.ENGINES e WHERE TRANSACTIONS = 'YES') AS can_roll_back, "
            "NULLIF(TABLE_ROWS, 0) AS row_estimate FROM information_schema.TABLES "
            "WHERE TABLE_SCHEMA = COALESCE({schema}, DATABASE()) AND TABLE_NAME = {name}",

        .columns =
            "SELECT COLUMN_NAME AS name, COLUMN_TYPE AS type, CASE "
            "WHEN DATA_TYPE IN ('tinyint', 'smallint', 'mediumint', 'int', 'bigint') THEN "
            "CONCAT('CAST(CAST({} AS DECIMAL(65, 0)) AS ', IF(" CHANGES_MY_IS_UNSIGNED ", 'UNSIGNED)', 'SIGNED)')) "
            "WHEN DATA_TYPE = 'decimal' THEN CONCAT('CAST({} AS DECIMAL(', NUMERIC_PRECISION, ', ', NUMERIC_SCALE, '))') "
            "WHEN COLUMN_TYPE = 'double' THEN '({} + 0e0)' "
            "WHEN DATA_TYPE IN ('date', 'json', 'uuid', 'inet6') THEN CONCAT('CAST({} AS ', DATA_TYPE, ')') "
            "WHEN DATA_TYPE IN ('datetime', 'timestamp', 'time') THEN "
            "CONCAT('CAST({} AS ', IF(DATA_TYPE = 'time', 'TIME(', 'DATETIME('), DATETIME_PRECISION, '))') "
            "WHEN DATA_TYPE = 'binary' THEN CONCAT('CAST({} AS ', COLUMN_TYPE, ')') "
            "WHEN DATA_TYPE = 'varbinary' OR DATA_TYPE LIKE '%blob' THEN 'CAST({} AS BINARY)' "
            "WHEN DATA_TYPE = 'char' THEN " CHANGES_MY_TEXT("'RTRIM(LEFT({}, ', CHARACTER_MAXIMUM_LENGTH, '))'") " "
            "WHEN DATA_TYPE = 'varchar' THEN " CHANGES_MY_TEXT("'LEFT({}, ', CHARACTER_MAXIMUM_LENGTH, ')'") " "
            "WHEN DATA_TYPE LIKE '%text' THEN " CHANGES_MY_TEXT("'{}'") " END AS as_stored, "
            "CONCAT('LEAST(GREATEST(CAST({} AS DECIMAL(65, 0)), ', IF(" CHANGES_MY_IS_UNSIGNED ", '0', "
            "CONCAT('-1 - ', " CHANGES_MY_HIGHEST ")), '), ', " CHANGES_MY_HIGHEST ", ')') AS as_nearest, "
            "IS_NULLABLE = 'YES' AS is_nullable, IF(LOWER(COLUMN_DEFAULT) = 'uuid()', 'uuid()', NULL) AS default_sql, "
            "COLUMN_DEFAULT <> 'NULL' OR EXTRA LIKE '%auto_increment%' AS has_default, "
            "LENGTH(GENERATION_EXPRESSION) > 0 AS is_generated, EXTRA LIKE '%auto_increment%' AS is_automatic, "
            "EXTRA LIKE '%on update%' AS is_stamped, EXTRA LIKE '%INVISIBLE%' AS is_invisible "
            "FROM information_schema.COLUMNS" CHANGES_MY_WANTED "ORDER BY ORDINAL_POSITION",

        .keys = "SELECT INDEX_NAME AS name, COLUMN_NAME AS column_name, INDEX_NAME = 'PRIMARY' AS is_primary, "
                "COLUMN_NAME IS NOT NULL AND SUB_PART IS NULL AS is_plain FROM information_schema.STATISTICS"
                CHANGES_MY_WANTED "AND NON_UNIQUE = 0 ORDER BY 3 DESC, INDEX_NAME, SEQ_IN_INDEX",

        .triggers = "SELECT TRIGGER_NAME AS name, EVENT_MANIPULATION AS action, ACTION_TIMING = 'BEFORE' AS is_before "
                    "FROM information_schema.TRIGGERS WHERE EVENT_OBJECT_SCHEMA = {schema} "
                    "AND EVENT_OBJECT_TABLE = {name} ORDER BY ACTION_ORDER, TRIGGER_NAME",

        /* MariaDB finds the keys that lead to a table only by opening every other, so they are all read at once. */
        .links =
            "SELECT CONSTRAINT_NAME AS name, ORDINAL_POSITION = 1 AS is_first, TABLE_SCHEMA AS child_schema, "
            "TABLE_NAME AS child_name, COLUMN_NAME AS child_column, REFERENCED_TABLE_SCHEMA AS parent_schema, "
            "REFERENCED_TABLE_NAME AS parent_name, REFERENCED_COLUMN_NAME AS parent_column, on_delete, on_update "
            "FROM information_schema.KEY_COLUMN_USAGE JOIN (SELECT DISTINCT CAST(CONSTRAINT_SCHEMA AS BINARY(256)) "
            "AS home, CAST(TABLE_NAME AS BINARY(256)) AS child, CONSTRAINT_NAME AS link, DELETE_RULE AS on_delete, "
            "UPDATE_RULE AS on_update FROM information_schema.REFERENTIAL_CONSTRAINTS "
            "WHERE CONSTRAINT_SCHEMA" CHANGES_MY_USERS_OWN ") actions ON home = CAST(TABLE_SCHEMA AS BINARY(256)) "
            "AND child = CAST(TABLE_NAME AS BINARY(256)) AND link = CONSTRAINT_NAME "
            "WHERE TABLE_SCHEMA" CHANGES_MY_USERS_OWN "AND REFERENCED_TABLE_NAME IS NOT NULL AND @@foreign_key_checks "
            "ORDER BY home, child, CONSTRAINT_NAME, ORDINAL_POSITION",

        .checks = "SELECT 1 FROM information_schema.TABLE_CONSTRAINTS" CHANGES_MY_WANTED "AND CONSTRAINT_TYPE = 'CHECK' "
                  "UNION ALL SELECT 1 FROM information_schema.TABLES" CHANGES_MY_WANTED
                  "AND CREATE_OPTIONS LIKE '%partitioned%'",

        .dependents = "SELECT TABLE_SCHEMA AS view_schema, TABLE_NAME AS view_name, VIEW_DEFINITION AS definition "
                      "FROM information_schema.VIEWS WHERE TABLE_SCHEMA" CHANGES_MY_USERS_OWN
                      "AND LOCATE({quoted}, VIEW_DEFINITION) ORDER BY 1, 2",

        .view = "SELECT VIEW_DEFINITION AS definition FROM information_schema.VIEWS "
                "WHERE TABLE_SCHEMA = COALESCE({schema}, DATABASE()) AND TABLE_NAME = {name}",

        .members = "SELECT TABLE_NAME AS name FROM information_schema.TABLES WHERE TABLE_SCHEMA = {schema} "
                   "AND TABLE_TYPE IN ('BASE TABLE', 'SYSTEM VERSIONED') ORDER BY 1",

        .find_blind_spots = changes_my_find_blind_spots,
        .distinct = "NOT (CAST({a} AS BINARY) <=> CAST({b} AS BINARY))",
        .identity_part = "QUOTE(HEX(CAST({} AS BINARY)))",
        .identity = "CAST(SHA2(CONCAT({}), 256) AS BINARY(64))",
        .locking = DERIVE_LOCKING,
        .unlockable = "json_table",
        .volatile_functions = "rand uuid uuid_short uuid_v4 uuid_v7 sys_guid sysdate random_bytes",
        .quote = '`',
        .folds_columns = true,
        .lists_all_links = true,
        .acts_row_by_row = true,
        .takes_bare_columns = true,
        .ignores_orphans = true,
        .schema_kinds = "schema database",
        .has_implicit_defaults = true,
        .rewriting_lock = changes_my_rewriting_lock,
    };
    // clang-format on
    return &dialect;
}

#endif
