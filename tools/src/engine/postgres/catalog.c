/* PostgreSQL's catalog, from version 12. The driver has pg_catalog searched first, so nothing here can be shadowed. */
#include "engine/postgres/engine.h"

#ifndef AGENTDB_OMIT_POSTGRES

#include "engine/catalog/sql.h"

#define CATALOG_PG_TABLES " FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace "
#define CATALOG_PG_WANTED " WHERE n.nspname {schemas} AND c.relname {names} AND c.relkind IN ('r', 'p', 'f', 'v', 'm') "

#define CATALOG_PG_COLUMNS(more, joins)                                                                               \
    "SELECT n.nspname, c.relname, a.attname, CASE WHEN a.atttypid = 'timestamptz'::regtype AND a.atttypmod < 0 "      \
    "THEN 'timestamptz' ELSE replace(replace(format_type(a.atttypid, a.atttypmod), 'character varying', 'varchar'), " \
    "' without time zone', '') END" more CATALOG_PG_TABLES                                                            \
    "JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped " joins CATALOG_PG_WANTED      \
    "ORDER BY a.attnum"

/* A row for each column of each key, so that its name is one look-up in an index. */
#define CATALOG_PG_KEY_PARTS(condition)                                                                    \
    "JOIN (SELECT conrelid, conname, conkey, confrelid, confdeltype, confupdtype, unnest(conkey) AS own, " \
    "unnest(confkey) AS other FROM pg_constraint WHERE " condition ") k ON k.conrelid = c.oid "
#define CATALOG_PG_KEY_POSITION "array_position(k.conkey, k.own)"
#define CATALOG_PG_OWN_COLUMN "(SELECT attname FROM pg_attribute WHERE attrelid = k.conrelid AND attnum = k.own)"

#define CATALOG_PG_ACTION(column)                                                                         \
    "CASE " column " WHEN 'r' THEN 'restrict' WHEN 'c' THEN 'cascade' WHEN 'n' THEN 'set null' WHEN 'd' " \
    "THEN 'set default' END"

/* Those of extensions are left out: PostGIS alone has hundreds. */
#define CATALOG_PG_ROUTINES(more)                                                                                      \
    "SELECT n.nspname, p.proname, n.nspname <> ALL (current_schemas(true)), CASE p.prokind WHEN 'p' THEN 'procedure' " \
    "WHEN 'a' THEN 'aggregate' ELSE 'function' END, pg_get_function_arguments(p.oid), pg_get_function_result(p.oid), " \
    "l.lanname" more " FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace "                                  \
    "JOIN pg_language l ON l.oid = p.prolang WHERE n.nspname {schemas} AND p.proname {names} AND NOT EXISTS "          \
    "(SELECT FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = p.oid AND deptype = 'e') ORDER BY 1, 2, 5"

static const CatalogQueries
    catalog_postgres_queries = {
        .user_schemas =
            "IN (SELECT nspname FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname <> 'information_schema' "
            "AND has_schema_privilege(oid, 'USAGE'))",
        .placeholder = "$",
        .as_text = "::text",
        .indexes_show_keys = true,
        .page_sample = "TABLESAMPLE SYSTEM",
        .databases = "SELECT datname FROM pg_database WHERE datallowconn AND NOT datistemplate "
                     "AND datname <> current_database() AND has_database_privilege(oid, 'CONNECT') ORDER BY 1",

        /* pg_table_is_visible loads each table into the server's cache, so it is kept for where there is doubt. */
        .tables = "SELECT n.nspname, c.relname, CASE c.relkind WHEN 'r' THEN 'table' WHEN 'p' THEN 'partitioned table' "
                  "WHEN 'f' THEN 'foreign table' WHEN 'v' THEN 'view' ELSE 'materialized view' END, "
                  "CASE WHEN n.nspname <> ALL ((SELECT current_schemas(true))::name[]) THEN true "
                  "WHEN n.nspname = (SELECT current_schema()) AND c.relname !~ '^pg_' THEN false "
                  "ELSE NOT pg_table_is_visible(c.oid) END, "
                  "c.relispartition, CASE WHEN c.reltuples > 0 THEN c.reltuples::bigint END, "
                  "c.relrowsecurity OR c.oid IN (SELECT polrelid FROM pg_policy)" CATALOG_PG_TABLES CATALOG_PG_WANTED,

        /* Until it is analyzed, a table has only the count that its writers keep, and a parent only its partitions'. */
        .measures =
            "SELECT n.nspname, c.relname, (SELECT CASE WHEN sum(own) > 0 OR c.reltuples = 0 THEN sum(own) END::bigint "
            "FROM (SELECT CASE WHEN p.reltuples > 0 THEN p.reltuples::bigint ELSE pg_stat_get_live_tuples(p.oid) END "
            "AS own FROM pg_class p WHERE p.relkind NOT IN ('p', 'v') AND p.oid = ANY (CASE c.relkind WHEN 'p' "
            "THEN ARRAY(SELECT relid::oid FROM pg_partition_tree(c.oid)) ELSE ARRAY[c.oid] END)) parts), "
            "obj_description(c.oid, 'pg_class'), "
            "CASE WHEN c.relkind IN ('v', 'm') THEN pg_get_viewdef(c.oid, true) "
            "WHEN c.relkind = 'p' THEN 'PARTITION BY ' || pg_get_partkeydef(c.oid) "
            "WHEN c.relispartition THEN pg_get_expr(c.relpartbound, c.oid) END" CATALOG_PG_TABLES CATALOG_PG_WANTED,

        .columns = CATALOG_PG_COLUMNS("", ""),
        .described_columns = CATALOG_PG_COLUMNS(
            ", NOT (a.attnotnull OR t.typnotnull), CASE WHEN a.attgenerated = '' THEN pg_get_expr(d.adbin, c.oid, "
            "true) "
            "END, "
            "CASE WHEN a.attidentity = 'a' THEN 'generated always as identity' "
            "WHEN a.attidentity = 'd' THEN 'generated by default as identity' "
            "WHEN a.attgenerated <> '' THEN 'generated as (' || pg_get_expr(d.adbin, c.oid, true) || ')' END, "
            "note.description, e.labels",
            "JOIN pg_type t ON t.oid = a.atttypid "
            "LEFT JOIN pg_attrdef d ON d.adrelid = c.oid AND d.adnum = a.attnum "
            "LEFT JOIN pg_description note ON note.objoid = c.oid AND note.classoid = 'pg_class'::regclass "
            "AND note.objsubid = a.attnum "
            "LEFT JOIN (SELECT enumtypid, json_agg(enumlabel ORDER BY enumsortorder)::text AS labels FROM pg_enum "
            "GROUP BY 1) e ON e.enumtypid = COALESCE(NULLIF(t.typbasetype, 0), NULLIF(t.typelem, 0), t.oid)"),

        .primary_keys = "SELECT n.nspname, c.relname, " CATALOG_PG_OWN_COLUMN CATALOG_PG_TABLES CATALOG_PG_KEY_PARTS(
            "contype = 'p'") CATALOG_PG_WANTED "ORDER BY " CATALOG_PG_KEY_POSITION,

        /* Asked for one part, pg_get_indexdef leaves out its collation, operator class and order. */
        .indexes =
            "SELECT n.nspname, c.relname, x.relname, i.part, a.attname, pg_get_indexdef(x.oid, i.part, true), concat("
            "(SELECT ' COLLATE ' || quote_ident(collname) FROM pg_collation WHERE oid = i.indcollation[i.part - 1] "
            "AND oid <> COALESCE(a.attcollation, 100)), "
            "(SELECT ' ' || quote_ident(opcname) FROM pg_opclass WHERE oid = i.indclass[i.part - 1] AND NOT "
            "opcdefault), "
            "CASE i.indoption[i.part - 1] & 3 WHEN 1 THEN ' DESC NULLS LAST' WHEN 2 THEN ' NULLS FIRST' WHEN 3 THEN ' "
            "DESC' "
            "END), i.indisunique, i.indisprimary, "
            "concat_ws(' ', 'USING ' || NULLIF(m.amname, 'btree'), "
            "CASE WHEN i.indnatts > i.indnkeyatts THEN substring(pg_get_indexdef(x.oid) FROM 'INCLUDE [(][^)]*[)]') "
            "END, "
            "CASE WHEN i.indisunique THEN substring(pg_get_indexdef(x.oid) FROM 'NULLS NOT DISTINCT') END, "
            "CASE WHEN NOT i.indimmediate THEN 'DEFERRABLE' END, "
            "'WHERE ' || pg_get_expr(i.indpred, c.oid, true), CASE WHEN NOT i.indisvalid THEN 'INVALID' END), "
            "x.oid IN (SELECT conindid FROM pg_constraint WHERE contype <> 'f')" CATALOG_PG_TABLES
            "JOIN (SELECT *, generate_series(1, indnkeyatts) AS part FROM pg_index) i ON i.indrelid = c.oid "
            "JOIN pg_class x ON x.oid = i.indexrelid JOIN pg_am m ON m.oid = x.relam "
            "LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = i.indkey[i.part - 1]" CATALOG_PG_WANTED
            "ORDER BY x.relname, i.part",

        .policies =
            "SELECT n.nspname, c.relname, CASE WHEN NOT c.relrowsecurity THEN 'off' WHEN row_security_active(c.oid) "
            "THEN 'filters' ELSE 'bypassed' END, p.polname, CASE p.polcmd WHEN 'r' THEN 'select' WHEN 'a' THEN "
            "'insert' "
            "WHEN 'w' THEN 'update' WHEN 'd' THEN 'delete' ELSE 'all' END, "
            "(SELECT json_agg(CASE r WHEN 0 THEN 'public' ELSE pg_get_userbyid(r) END)::text FROM unnest(p.polroles) "
            "r), "
            "NOT p.polpermissive, row_security_active(c.oid) AND EXISTS (SELECT FROM unnest(p.polroles) r "
            "WHERE CASE r WHEN 0 THEN true ELSE pg_has_role(r, 'USAGE') END), "
            "pg_get_expr(p.polqual, c.oid, true), pg_get_expr(p.polwithcheck, c.oid, true)" CATALOG_PG_TABLES
            "LEFT JOIN pg_policy p ON p.polrelid = c.oid" CATALOG_PG_WANTED
            "AND (c.relrowsecurity OR p.polname IS NOT NULL) ORDER BY p.polname",

        .routines = CATALOG_PG_ROUTINES(""),
        .routine_definitions = CATALOG_PG_ROUTINES(", CASE WHEN p.prokind <> 'a' THEN pg_get_functiondef(p.oid) END"),

        .constraints = "SELECT n.nspname, c.relname, k.conname, pg_get_constraintdef(k.oid, true)" CATALOG_PG_TABLES
                       "JOIN pg_constraint k ON k.conrelid = c.oid AND k.contype IN ('c', 'x')" CATALOG_PG_WANTED
                       "ORDER BY k.conname",

        // clang-format off
    /* Those that enforce foreign keys are internal, and so before version 15 is a partition's copy of its parent's. */
    .triggers =
        "SELECT n.nspname, c.relname, t.name, t.timing, t.events, t.is_rule, t.state = 'D' OR t.state = "
        "CASE current_setting('session_replication_role') WHEN 'replica' THEN 'O' ELSE 'R' END, t.definition"
        CATALOG_PG_TABLES "JOIN (SELECT tgrelid AS owner, tgname AS name, "
        "CASE tgtype & 66 WHEN 2 THEN 'before' WHEN 64 THEN 'instead of' ELSE 'after' END AS timing, "
        "concat(CASE WHEN tgtype & 4 > 0 THEN 'insert ' END, CASE WHEN tgtype & 8 > 0 THEN 'delete ' END, "
        "CASE WHEN tgtype & 16 > 0 THEN 'update ' END, CASE WHEN tgtype & 32 > 0 THEN 'truncate' END) AS events, "
        "false AS is_rule, tgenabled::text AS state, pg_get_triggerdef(oid, true) AS definition "
        "FROM pg_trigger WHERE NOT tgisinternal OR tgconstraint = 0 "
        "UNION ALL SELECT ev_class, rulename, CASE WHEN is_instead THEN 'instead' ELSE 'also' END, "
        "CASE ev_type WHEN '2' THEN 'update' WHEN '3' THEN 'insert' ELSE 'delete' END, true, ev_enabled::text, "
        "pg_get_ruledef(oid, true) FROM pg_rewrite WHERE ev_type <> '1') t ON t.owner = c.oid"
        CATALOG_PG_WANTED "ORDER BY t.name",

    /* A key from or to a partitioned table is repeated for each partition, with the original for its parent. */
    .links =
        "SELECT n.nspname, c.relname, k.conname, " CATALOG_PG_KEY_POSITION ", " CATALOG_PG_OWN_COLUMN ", "
        "(SELECT nspname FROM pg_namespace WHERE oid = o.relnamespace), o.relname, "
        "(SELECT attname FROM pg_attribute WHERE attrelid = o.oid AND attnum = k.other), "
        CATALOG_PG_ACTION("k.confdeltype") ", " CATALOG_PG_ACTION("k.confupdtype") ", "
        "(SELECT nspname FROM pg_namespace WHERE oid = r.relnamespace), r.relname"
        CATALOG_PG_TABLES CATALOG_PG_KEY_PARTS("contype = 'f' AND conparentid = 0")
        "JOIN pg_class o ON o.oid = k.confrelid "
        "LEFT JOIN pg_class r ON r.oid = CASE WHEN c.relispartition THEN pg_partition_root(c.oid) END"
        CATALOG_PG_WANTED "ORDER BY c.relname DESC, k.conname DESC, 4",
        // clang-format on
    };

const CatalogSource *catalog_of_postgres(Session *session) {
    (void)session;
    static const CatalogSource source = CATALOG_FROM_QUERIES(&catalog_postgres_queries);
    return &source;
}

#endif
