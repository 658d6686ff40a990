/* Masks on PostgreSQL. Functions and operators are named with their schema, so that nothing can stand in for them. */
#include "engine/postgres/engine.h"

#ifndef AGENTDB_OMIT_POSTGRES

#include "engine/mask/secret.h"
#include "engine/mask/survey.h"
#include "guard/words.h"

#define MASKS_PG_IS_OWN "n.nspname NOT IN ('pg_catalog', 'information_schema')"
#define MASKS_PG_CLASS(c, n, oid)                                                                                 \
    " JOIN pg_catalog.pg_class " c " ON " c ".oid = " oid " JOIN pg_catalog.pg_namespace " n " ON " n ".oid = " c \
    ".relnamespace"

/* An extension's function is taken at its word if it is immutable, or belongs to one that is known to read no tables.
 */
#define MASKS_PG_IS_PURE                                                                                             \
    "EXISTS (SELECT FROM pg_catalog.pg_depend d JOIN pg_catalog.pg_extension e ON e.oid = d.refobjid"                \
    " WHERE d.classid = 'pg_catalog.pg_proc'::regclass AND d.objid = p.oid AND d.deptype = 'e'"                      \
    " AND e.extname NOT IN ('pageinspect', 'xml2') AND (p.provolatile = 'i' OR p.proname = 'time_bucket_gapfill'"    \
    " OR e.extname IN ('citext', 'fuzzystrmatch', 'hstore', 'intarray', 'ltree', 'pg_trgm', 'pgcrypto', 'unaccent'," \
    " 'uuid-ossp', 'vector') OR (e.extname = 'postgis' AND p.proname LIKE 'st\\_%' AND p.proname NOT LIKE "          \
    "'%extent')))"

/* clang-format off */
static const char masks_pg_survey[] =
    "SELECT CASE WHEN c.relkind IN ('r', 'p', 'S') OR NOT " MASKS_PG_IS_OWN " THEN 'table' ELSE 'view' END,"
    " n.nspname, c.relname, a.attname, NULL::name, NULL::name, NULL::name"
    " FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace"
    " LEFT JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped"
    " AND " MASKS_PG_IS_OWN " WHERE c.relkind IN ('r', 'p', 'S', 'v', 'm', 'f')"

    " UNION ALL SELECT 'link', n.nspname, c.relname, a.attname, m.nspname, r.relname, b.attname"
    " FROM pg_catalog.pg_constraint k" MASKS_PG_CLASS("c", "n", "k.conrelid") MASKS_PG_CLASS("r", "m", "k.confrelid")
    " JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum = ANY (k.conkey)"
    " JOIN pg_catalog.pg_attribute b ON b.attrelid = r.oid"
    " AND b.attnum = k.confkey[pg_catalog.array_position(k.conkey, a.attnum)] WHERE k.contype = 'f'"

    " UNION ALL SELECT 'link', n.nspname, c.relname, a.attname, m.nspname, r.relname, a.attname"
    " FROM pg_catalog.pg_inherits i" MASKS_PG_CLASS("c", "n", "i.inhrelid") MASKS_PG_CLASS("r", "m", "i.inhparent")
    ", LATERAL (SELECT attname FROM pg_catalog.pg_attribute WHERE attrelid = r.oid AND attnum > 0 AND NOT attisdropped"
    " UNION ALL SELECT NULL) a WHERE r.relkind IN ('r', 'p', 'f')"

    " UNION ALL SELECT CASE WHEN " MASKS_PG_IS_PURE " THEN 'pure' ELSE 'routine' END,"
    " n.nspname, p.proname, NULL, NULL, NULL, NULL"
    " FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_namespace n ON n.oid = p.pronamespace WHERE p.oid >= 16384"

    " UNION ALL SELECT DISTINCT 'operator', NULL::name, o.oprname, NULL::name, NULL::name, NULL::name, NULL::name"
    " FROM pg_catalog.pg_operator o JOIN pg_catalog.pg_proc p ON p.oid = o.oprcode"
    " WHERE o.oid >= 16384 AND p.oid >= 16384 AND NOT " MASKS_PG_IS_PURE

    " UNION ALL SELECT 'trigger', n.nspname, c.relname, NULL, NULL, NULL, NULL"
    " FROM (SELECT tgrelid FROM pg_catalog.pg_trigger WHERE NOT tgisinternal"
    " UNION SELECT ev_class FROM pg_catalog.pg_rewrite WHERE ev_type <> '1') t" MASKS_PG_CLASS("c", "n", "t.tgrelid")

    " UNION ALL SELECT 'schema', NULL, nspname, NULL, NULL, NULL, NULL FROM pg_catalog.pg_namespace";
/* clang-format on */

#define MASKS_PG_NAMED                                                                    \
    "pg_catalog.to_regclass(pg_catalog.concat_ws('.', pg_catalog.quote_ident($1::text), " \
    "pg_catalog.quote_ident($2::text)))"

/* A column that the role may not read is left out, unless it may read none: then the server's own refusal is wanted. */
static const char masks_pg_describe[] =
    "SELECT n.nspname, c.relname, CASE c.relkind WHEN 'v' THEN 1 WHEN 'm' THEN 2 WHEN 'f' THEN 4 WHEN 't' THEN 4 ELSE "
    "0 END,"
    " CASE WHEN c.relkind IN ('v', 'm') AND a.attnum = 1 THEN pg_catalog.pg_get_viewdef(c.oid) END,"
    " a.attname, pg_catalog.format_type(a.atttypid, NULL),"
    " (SELECT pg_catalog.pg_get_expr(adbin, adrelid) FROM pg_catalog.pg_attrdef WHERE adrelid = c.oid AND adnum = "
    "a.attnum),"
    " EXISTS (SELECT FROM pg_catalog.pg_constraint WHERE conrelid = c.oid AND contype = 'p' AND a.attnum = ANY "
    "(conkey))::int,"
    " (c.relkind <> 'v' AND pg_catalog.has_any_column_privilege(c.oid, 'SELECT')"
    " AND NOT pg_catalog.has_column_privilege(c.oid, a.attnum, 'SELECT'))::int,"
    " (SELECT 1 FROM pg_catalog.pg_index WHERE indrelid = c.oid AND indkey[0] = a.attnum LIMIT 1)"
    " FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace"
    " JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped"
    " WHERE c.oid = " MASKS_PG_NAMED " ORDER BY a.attnum";

/* Its arguments' defaults are code too. An aggregate or an internal function stands for those that it is made of. */
#define MASKS_PG_BODY                                                                                                 \
    "CASE WHEN p.oid < 16384 THEN pg_catalog.quote_ident(p.proname) WHEN " MASKS_PG_IS_PURE " THEN ''"                \
    " WHEN p.prokind = 'a' THEN (SELECT pg_catalog.concat_ws(' ', aggtransfn, aggfinalfn, aggcombinefn, aggmtransfn," \
    " aggminvtransfn, aggmfinalfn) FROM pg_catalog.pg_aggregate WHERE aggfnoid = p.oid)"                              \
    " WHEN l.lanname IN ('sql', 'plpgsql', 'internal') THEN pg_catalog.concat_ws(E'\\n', "                            \
    "pg_catalog.pg_get_expr(p.proargdefaults, 0),"                                                                    \
    " COALESCE(NULLIF(p.prosrc, ''), pg_catalog.pg_get_functiondef(p.oid))) END"
#define MASKS_PG_LANGUAGE " JOIN pg_catalog.pg_language l ON l.oid = p.prolang"

static const char masks_pg_routines[] =
    "SELECT " MASKS_PG_BODY " FROM pg_catalog.pg_proc p" MASKS_PG_LANGUAGE
    " JOIN pg_catalog.pg_namespace n ON n.oid = p.pronamespace WHERE p.oid >= 16384"
    " AND (p.proname = $2::name AND ($1::name IS NULL OR n.nspname = $1::name)"
    " OR p.oid IN (SELECT oprcode FROM pg_catalog.pg_operator WHERE oprname = $2::name))";

/* A trigger's arguments may name columns, as those of tsvector_update_trigger do. */
static const char masks_pg_triggers[] =
    "SELECT t.tgname, (" MASKS_PG_BODY
    ") || E'\\n' || pg_catalog.replace(pg_catalog.encode(t.tgargs, 'escape'), '\\000', ' ')"
    " || E'\\n' || COALESCE(pg_catalog.substring(pg_catalog.pg_get_triggerdef(t.oid), ' (?:WHEN|REFERENCING) .* "
    "EXECUTE FUNCTION'), '')"
    " FROM pg_catalog.pg_trigger t JOIN pg_catalog.pg_proc p ON p.oid = t.tgfoid" MASKS_PG_LANGUAGE
    " WHERE NOT t.tgisinternal AND t.tgenabled <> 'D' AND t.tgrelid = " MASKS_PG_NAMED
    " UNION ALL SELECT rulename, pg_catalog.pg_get_ruledef(oid) FROM pg_catalog.pg_rewrite"
    " WHERE ev_type <> '1' AND ev_class = " MASKS_PG_NAMED;

/* Each function costs a lookup its time, and rpad both joins and cuts. */
static void masks_pg_add_pseudonym(Buffer *out, const char *secret, const char *value, const char *type) {
    (void)type;
    buffer_add(out, STR("pg_catalog.rpad('" MASK_PREFIX "', "));
    buffer_add_integer(out, (int64_t)strlen(MASK_PREFIX) + MASK_DIGITS);
    BUFFER_JOIN(out, ", pg_catalog.encode(pg_catalog.sha256(pg_catalog.convert_to(pg_catalog.textcat('", secret, "', ",
                value, "::pg_catalog.text), 'UTF8')), 'hex'))");
}

/* No index holds a system column, so none can answer by itself. */
static void masks_pg_add_index_guard(Buffer *out, const MaskTable *table, const char *alias) {
    (void)table;
    buffer_printf(out, " WHERE %s.tableoid::pg_catalog.int8 IS NOT NULL", alias);
}

static const char *masks_pg_inlining(const Session *session) {
    (void)session;
    return "NOT MATERIALIZED ";
}

/* Integrity, syntax and the like: their messages have names, and leave values to the detail. */
static const char *masks_pg_clean_message(Arena *arena, const char *code, const char *message) {
    (void)arena;
    return words_contain("23* 42* 25* 2b* 3f* 40* 44* 53* 55* 57* 08* 0a* 21000 22001 22012", str_of(code)) ? message
                                                                                                            : NULL;
}

const MaskMethods *masks_of_postgres(void) {
    static const MaskListing listings[] = {
        { "pg_catalog", "pg_tables", "schemaname", "tablename" },
        { "pg_catalog", "pg_indexes", "schemaname", "tablename" },
        { "pg_catalog", "pg_views", "schemaname", "viewname" },
        { "pg_catalog", "pg_stat_user_tables", "schemaname", "relname" },
        { "pg_catalog", "pg_stat_all_tables", "schemaname", "relname" },
        { "pg_catalog", "pg_statio_user_tables", "schemaname", "relname" },
        { "pg_catalog", "pg_stat_user_indexes", "schemaname", "relname" },
        { "information_schema", "tables", "table_schema", "table_name" },
        { "information_schema", "columns", "table_schema", "table_name" },
        { "information_schema", "views", "table_schema", "table_name" },
        { "information_schema", "table_constraints", "table_schema", "table_name" },
        { "information_schema", "key_column_usage", "table_schema", "table_name" },
        { 0 },
    };
    static const MaskDialect dialect = {
        .survey = { masks_pg_survey, "" },
        .describe = { masks_pg_describe, "sn" },
        .routines = { masks_pg_routines, "sn" },
        .triggers = { masks_pg_triggers, "sn" },
        .doors =
            "pg_stats pg_stats_ext* pg_statistic pg_statistic_ext_data pg_mcv_list_items pg_stat_activity "
            "pg_stat_get_activity pg_stat_get_backend_activity pg_stat_statements pg_stat_monitor pg_store_plans "
            "pg_qualstats* pg_cursors pg_cursor pg_prepared_statement* current_query pg_get_backend_memory_contexts "
            "pg_backend_memory_contexts pg_largeobject lo_get lo_import lo_open loread pg_toast_* pg_read_* "
            "pg_logical_* "
            "query_to_xml* table_to_xml* cursor_to_xml* schema_to_xml* database_to_xml* ts_stat ts_rewrite "
            "_hyper_* _compressed_hypertable_* compress_hyper_*",
        .closed_schemas = "pg_toast",
        .open_tables = "",
        .row_ids = "ctid tableoid xmin xmax",
        .text_type = "pg_catalog.text",
        .lower = "pg_catalog.lower",
        .listings = listings,
        .has_whole_rows = true,
        .loses_keys = true,
        .add_pseudonym = masks_pg_add_pseudonym,
        .add_index_guard = masks_pg_add_index_guard,
        .inlining = masks_pg_inlining,
    };
    static const MaskMethods methods = { MASK_SQL_METHODS, .clean_message = masks_pg_clean_message,
                                         .dialect = &dialect };
    return &methods;
}

#endif
