/* Oracle's catalog, from version 12.1, as its reference describes the ALL_ views. A LONG column (a default, a view's
 * text, an index's expression) can only be selected as it is. */
#include "engine/oracle/engine.h"

#ifndef AGENTDB_OMIT_ORACLE

#include "engine/catalog/sql.h"

#define CATALOG_ORA_WANTED " WHERE t.owner {schemas} AND t.table_name {names} "
#define CATALOG_ORA_NEEDS_SCHEMA "CASE WHEN t.owner = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA') THEN 0 ELSE 1 END"

/* Tables and views, without those in the recycle bin. */
#define CATALOG_ORA_TABLES                                                                             \
    " FROM (SELECT owner, table_name, 'table' AS kind, num_rows FROM all_tables WHERE dropped = 'NO' " \
    "AND nested = 'NO' AND secondary = 'N' AND (iot_type IS NULL OR iot_type = 'IOT') "                \
    "UNION ALL SELECT owner, view_name, 'view', NULL FROM all_views) t "

#define CATALOG_ORA_COLUMNS(more, joins)                                                               \
    "SELECT t.owner, t.table_name, t.column_name, t.data_type || CASE "                                \
    "WHEN t.data_type IN ('CHAR', 'NCHAR', 'VARCHAR2', 'NVARCHAR2') THEN '(' || t.char_length || ')' " \
    "WHEN t.data_type = 'RAW' THEN '(' || t.data_length || ')' "                                       \
    "WHEN t.data_type = 'NUMBER' AND t.data_scale IS NOT NULL THEN '(' || NVL(t.data_precision, 38) "  \
    "|| CASE WHEN t.data_scale <> 0 THEN ',' || t.data_scale END || ')' END" more                      \
    " FROM all_tab_cols t " joins CATALOG_ORA_WANTED "AND t.hidden_column = 'NO' ORDER BY t.column_id"

#define CATALOG_ORA_CONSTRAINT_COLUMNS \
    " FROM all_constraints t JOIN all_cons_columns c ON c.owner = t.owner AND c.constraint_name = t.constraint_name "

static const CatalogQueries catalog_oracle_queries = {
    .user_schemas = "IN (SELECT username FROM all_users WHERE oracle_maintained = 'N' "
                    "OR username = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA'))",
    .placeholder = ":",
    .fetches_first = true,

    .tables = "SELECT t.owner, t.table_name, t.kind, " CATALOG_ORA_NEEDS_SCHEMA
              ", 0, t.num_rows, (SELECT LEAST(COUNT(*), 1) FROM all_policies p WHERE p.object_owner = t.owner "
              "AND p.object_name = t.table_name)" CATALOG_ORA_TABLES CATALOG_ORA_WANTED,
    .measures = "SELECT t.owner, t.table_name, t.num_rows, c.comments, v.text" CATALOG_ORA_TABLES
                "LEFT JOIN all_tab_comments c ON c.owner = t.owner AND c.table_name = t.table_name "
                "LEFT JOIN all_views v ON v.owner = t.owner AND v.view_name = t.table_name" CATALOG_ORA_WANTED,

    .columns = CATALOG_ORA_COLUMNS("", ""),
    .described_columns = CATALOG_ORA_COLUMNS(
        ", CASE t.nullable WHEN 'Y' THEN 1 ELSE 0 END, t.data_default, CASE WHEN t.identity_column = 'YES' "
        "THEN 'generated as identity' WHEN t.virtual_column = 'YES' THEN 'virtual' END, c.comments",
        "LEFT JOIN all_col_comments c ON c.owner = t.owner AND c.table_name = t.table_name "
        "AND c.column_name = t.column_name"),
    .primary_keys = "SELECT t.owner, t.table_name, c.column_name" CATALOG_ORA_CONSTRAINT_COLUMNS CATALOG_ORA_WANTED
                    "AND t.constraint_type = 'P' ORDER BY c.position",

    .indexes =
        "SELECT t.table_owner, t.table_name, t.index_name, c.column_position, c.column_name, e.column_expression, "
        "CASE c.descend WHEN 'DESC' THEN ' DESC' END, CASE t.uniqueness WHEN 'UNIQUE' THEN 1 ELSE 0 END, "
        "CASE WHEN k.constraint_name IS NULL THEN 0 ELSE 1 END, NULLIF(t.index_type, 'NORMAL') "
        "FROM all_indexes t JOIN all_ind_columns c ON c.index_owner = t.owner AND c.index_name = t.index_name "
        "LEFT JOIN all_ind_expressions e ON e.index_owner = t.owner AND e.index_name = t.index_name "
        "AND e.column_position = c.column_position "
        "LEFT JOIN all_constraints k ON k.owner = t.table_owner AND k.table_name = t.table_name "
        "AND k.index_name = t.index_name AND k.constraint_type = 'P' "
        "WHERE t.table_owner {schemas} AND t.table_name {names} ORDER BY t.owner, t.index_name, c.column_position",

    /* NOT NULL is kept as a check too. */
    .constraints = "SELECT t.owner, t.table_name, t.constraint_name, 'CHECK (' || t.search_condition_vc || ')' "
                   "FROM all_constraints t" CATALOG_ORA_WANTED "AND t.constraint_type = 'C' "
                   "AND NOT REGEXP_LIKE(t.search_condition_vc, '^\"[^\"]+\" IS NOT NULL$') ORDER BY t.constraint_name",

    .triggers = "SELECT t.table_owner, t.table_name, t.trigger_name, CASE WHEN t.trigger_type LIKE 'BEFORE%' "
                "THEN 'before' WHEN t.trigger_type LIKE 'INSTEAD%' THEN 'instead of' ELSE 'after' END, "
                "t.triggering_event, 0, CASE t.status WHEN 'ENABLED' THEN 0 ELSE 1 END, t.trigger_body "
                "FROM all_triggers t WHERE t.table_owner {schemas} AND t.table_name {names} ORDER BY t.trigger_name",

    /* A policy's condition is whatever its function returns. */
    .policies =
        "SELECT t.object_owner, t.object_name, CASE WHEN MAX(t.enable) OVER (PARTITION BY t.object_owner, "
        "t.object_name) = 'NO' THEN 'off' WHEN EXISTS (SELECT 1 FROM session_privs "
        "WHERE privilege = 'EXEMPT ACCESS POLICY') THEN 'bypassed' ELSE 'filters' END, t.policy_name, "
        "TRIM(DECODE(t.sel, 'YES', 'select ') || DECODE(t.ins, 'YES', 'insert ') || "
        "DECODE(t.upd, 'YES', 'update ') || DECODE(t.del, 'YES', 'delete')), NULL, 1, "
        "DECODE(t.enable, 'YES', 1, 0), t.pf_owner || '.' || NVL2(t.package, t.package || '.', '') || t.function "
        "FROM all_policies t WHERE t.object_owner {schemas} AND t.object_name {names} ORDER BY t.policy_name",

    .routines = "SELECT t.owner, t.object_name, " CATALOG_ORA_NEEDS_SCHEMA ", t.object_type FROM all_objects t "
                "WHERE t.owner {schemas} AND t.object_type IN ('FUNCTION', 'PROCEDURE', 'PACKAGE') ORDER BY 1, 2",
    .routine_definitions =
        "SELECT t.owner, t.name, " CATALOG_ORA_NEEDS_SCHEMA ", t.type, NULL, NULL, 'pl/sql', t.text, "
        "SIGN(t.line - 1) FROM all_source t WHERE t.owner {schemas} AND t.name {names} "
        "AND t.type <> 'TRIGGER' ORDER BY t.type, t.line",

    .links = "SELECT t.owner, t.table_name, t.constraint_name, c.position, c.column_name, o.owner, o.table_name, "
             "o.column_name, t.delete_rule" CATALOG_ORA_CONSTRAINT_COLUMNS
             "JOIN all_cons_columns o ON o.owner = t.r_owner AND o.constraint_name = t.r_constraint_name "
             "AND o.position = c.position" CATALOG_ORA_WANTED
             "AND t.constraint_type = 'R' ORDER BY t.table_name DESC, t.constraint_name DESC, c.position",
};

const CatalogSource *catalog_of_oracle(Session *session) {
    (void)session;
    static const CatalogSource source = CATALOG_FROM_QUERIES(&catalog_oracle_queries);
    return &source;
}

#endif
