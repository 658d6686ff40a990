/* What impacts must know of PostgreSQL, from version 12. */
#include "engine/postgres/engine.h"

#ifndef AGENTDB_OMIT_POSTGRES

#include "base/number.h"
#include "engine/change/derive.h"
#include "engine/change/dialect.h"
#include "guard/sql/names.h"

/* The table with its partitions and heirs, at any depth. */
#define CHANGES_PG_TREE                                                                                             \
    "WITH RECURSIVE tree (id) AS (SELECT {id}::oid UNION SELECT inhrelid FROM pg_inherits, tree WHERE inhparent = " \
    "id) "

#define CHANGES_PG_IS_OFF(state) \
    state " IN ('D', CASE current_setting('session_replication_role') WHEN 'replica' THEN 'O' ELSE 'R' END::\"char\")"

#define CHANGES_PG_NAMES(prefix, class)                                                                              \
    class ".oid::text AS " prefix                                                                                    \
          "_id, (SELECT nspname FROM pg_namespace WHERE oid = " class ".relnamespace) AS " prefix                    \
                                                                      "_schema, " class ".relname AS " prefix        \
                                                                                        "_name, " class ".oid::"     \
                                                                                                        "regclass::" \
                                                                                                        "text "      \
                                                                                                        "AS " prefix \
                                                                                                        "_label"

#define CHANGES_PG_VOLATILE                                                                                            \
    "random random_normal gen_random_uuid uuid_generate_v1* uuid_generate_v4 uuidv4 uuidv7 clock_timestamp timeofday " \
    "array_sample array_shuffle nextval"

/* The length in varchar(20), or else INT64_MAX. False for any other kind of type. */
static bool changes_pg_text_length(Str type, int64_t *length) {
    Str digits, rest;
    *length = INT64_MAX;
    if (!str_take_nocase(&type, "text") && !str_take_nocase(&type, "varchar") &&
        !str_take_nocase(&type, "character varying"))
        return false;
    type = str_trim(type);
    return !type.len || (str_take(&type, "(") && str_cut(type, ')', &digits, &rest) && !rest.len &&
                         number_to_integer(str_trim(digits), length));
}

static const char *changes_pg_rewriting_lock(const Source *source, const OutlineAlter *action,
                                             const ChangeColumn *column) {
    const char *text = derive_piece(source, action->text);
    int64_t before, after;
    bool rewrites = false;
    if (action->kind == ALTER_RETYPE_COLUMN && column)
        rewrites = !str_is_nocase(action->definition, column->type) &&
                   !(changes_pg_text_length(str_of(column->type), &before) &&
                     changes_pg_text_length(action->definition, &after) && after >= before);
    else if (action->kind == ALTER_ADD_COLUMN)
        rewrites = derive_calls(source, text, CHANGES_PG_VOLATILE) ||
                   derive_has_word(source, derive_piece(source, action->definition),
                                   "serial smallserial bigserial identity stored");
    else if (action->kind == ALTER_OTHER)
        rewrites = derive_has_word(source, text, "tablespace logged unlogged");
    return rewrites ? "all reads and writes" : NULL;
}

/* Rows that were given their numbers, as by an import, leave the sequence behind. Of a sequence that is unused, is not
 * the column's own or does not simply rise, no number is known to be past. */
static const char *changes_pg_numbers_ahead(Arena *arena, const ChangeTable *table, const ChangeColumn *column) {
    const char *last =
        arena_printf(arena,
                     "(SELECT last_value FROM pg_sequences WHERE increment_by > 0 AND cache_size = 1 AND NOT cycle "
                     "AND format('%%I.%%I', schemaname, sequencename) = pg_get_serial_sequence(%s, %s))",
                     sql_quoted(arena, '\'', table->sql), sql_quoted(arena, '\'', column->name));
    if (!words_contain("smallint integer bigint numeric*", str_of(column->type)))
        return arena_printf(arena, "SELECT 1 FROM %s LIMIT 1", table->sql);
    return arena_printf(arena, "SELECT 1 FROM %s HAVING max(%s) > COALESCE(%s, min(%s) - 1.0)", table->sql, column->sql,
                        last, column->sql);
}

const ChangeDialect *changes_in_postgres(Session *session) {
    (void)session;
    // clang-format off
    static const ChangeDialect dialect = {
        .table =
            "SELECT " CHANGES_PG_NAMES("table", "c") ", c.relkind NOT IN ('r', 'p') AS is_view, "
            "c.relkind = 'p' AS is_partitioned, c.relkind = 'r' AND c.relhassubclass AS has_heirs, "
            "row_security_active(c.oid) AS is_filtered, c.relkind <> 'f' AS can_roll_back, "
            "CASE WHEN c.reltuples > 0 THEN c.reltuples::bigint END AS row_estimate, "
            "CASE WHEN c.relkind IN ('r', 'p') THEN '[\"tableoid\", \"ctid\"]' END AS row_id, "
            "COALESCE(pg_partition_root(c.oid)::oid, (SELECT min(inhparent) FROM pg_inherits WHERE inhrelid = c.oid), "
            "c.oid)::text AS family FROM pg_class c "
            "WHERE c.oid = COALESCE({id}::oid, to_regclass({quoted})::oid) AND c.relkind IN ('r', 'p', 'f', 'v', 'm')",

        .columns =
            "SELECT attname AS name, format_type(atttypid, atttypmod) AS type, "
            "concat('(CAST({} AS ', format_type(atttypid, atttypmod), ')', (SELECT concat(' COLLATE ', "
            "collnamespace::regnamespace, '.', quote_ident(collname)) FROM pg_collation "
            "WHERE oid = attcollation AND attcollation <> t.typcollation), ')') AS as_stored, "
            "NOT (attnotnull OR t.typnotnull) AS is_nullable, d.sql AS default_sql, "
            "d.sql IS NOT NULL OR attidentity <> '' AS has_default, attgenerated <> '' AS is_generated, "
            "attidentity <> '' OR d.sql LIKE 'nextval(%' AS is_automatic "
            "FROM pg_attribute JOIN pg_type t ON t.oid = atttypid, LATERAL (SELECT COALESCE((SELECT "
            "pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = attrelid AND adnum = attnum "
            "AND attgenerated = ''), t.typdefault) AS sql) d "
            "WHERE attrelid = {id}::oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum",

        .keys =
            "SELECT (SELECT relname FROM pg_class WHERE oid = indexrelid) AS name, attname AS column_name, "
            "indisprimary AS is_primary, NOT indimmediate AS is_deferrable, indisunique AND indisvalid AND indpred IS NULL "
            "AND attcollation = indcollation[part] AND (SELECT opcdefault FROM pg_opclass WHERE oid = indclass[part]) "
            "AND pg_get_indexdef(indexrelid) NOT LIKE '%NULLS NOT DISTINCT%' AS is_plain "
            "FROM pg_index CROSS JOIN generate_series(0, indnkeyatts - 1) part "
            "LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[part] "
            "WHERE indrelid = {id}::oid AND (indisunique OR indisexclusion) AND indisready "
            "ORDER BY indisprimary DESC, indexrelid, part",

        /* A trigger that runs before each row skips it by returning NULL, which NEW is for a delete and OLD for an
         * insert. Only a function whose every RETURN is seen to give the row is taken not to. */
        .triggers =
            CHANGES_PG_TREE "SELECT DISTINCT tgname AS name, action, false AS is_rule, tgtype & 3 = 3 AS is_before, "
            "tgtype & 64 > 0 OR tgtype & 3 = 3 AND NOT (SELECT "
            "prosrc IN ('moddatetime', 'tsvector_update_trigger_byid', 'tsvector_update_trigger_bycolumn') "
            "OR prosrc ~* 'return' AND prosrc !~* concat('[[:<:]]return[[:>:]](?![[:space:]]*(', kept, "
            "')[[:space:]]*;)|[[:<:]](new|old)[[:space:]]*:?=') AND prosrc ~* ('return[[:space:]]+(' || kept || ')') "
            "FROM pg_proc WHERE oid = tgfoid) AS may_skip, (SELECT json_agg(attname)::text FROM pg_attribute "
            "WHERE attrelid = tgrelid AND attnum = ANY (tgattr) AND action = 'update') AS column_names "
            "FROM pg_trigger JOIN (VALUES (4, 'insert', 'new'), (8, 'delete', 'old'), (16, 'update', 'new|old'), "
            "(32, 'truncate', '')) events (mask, action, kept) ON tgtype & mask > 0 "
            "WHERE tgrelid = ANY (ARRAY(SELECT id FROM tree)) AND (NOT tgisinternal OR tgconstraint = 0) "
            "AND NOT " CHANGES_PG_IS_OFF("tgenabled") " UNION ALL "
            "SELECT rulename, CASE ev_type WHEN '2' THEN 'update' WHEN '3' THEN 'insert' ELSE 'delete' END, true, "
            "false, is_instead, NULL FROM pg_rewrite WHERE ev_class = {id}::oid AND ev_type <> '1' "
            "AND NOT " CHANGES_PG_IS_OFF("ev_enabled") " ORDER BY 1",

        /* A key from or to a partitioned table is repeated for each partition: only the outermost copy counts. One that
         * leads to a partition or an heir is listed as leading to those rows of this table. */
        .links =
            CHANGES_PG_TREE "SELECT k.conname AS name, part = 1 AS is_first, "
            CHANGES_PG_NAMES("child", "c") ", " CHANGES_PG_NAMES("parent", "p") ", "
            "own.attname AS child_column, other.attname AS parent_column, "
            "CASE k.confdeltype WHEN 'c' THEN 'cascade' WHEN 'n' THEN 'set null' WHEN 'd' THEN 'set default' END "
            "AS on_delete, "
            "CASE k.confupdtype WHEN 'c' THEN 'cascade' WHEN 'n' THEN 'set null' WHEN 'd' THEN 'set default' END "
            "AS on_update, "
            "NOT NULLIF(to_jsonb(k) -> 'confdelsetcols', 'null') @> to_jsonb(own.attnum) AS is_kept, "
            "(SELECT concat(collnamespace::regnamespace, '.', quote_ident(collname)) FROM pg_collation "
            "WHERE oid = other.attcollation AND other.attcollation <> own.attcollation) AS collating, "
            "CASE WHEN k.confrelid <> p.oid OR p.relkind = 'r' AND p.relhassubclass THEN COALESCE((SELECT "
            "string_agg(relid::oid::text, ', ') FROM pg_partition_tree(k.confrelid)), k.confrelid::text) END "
            "AS parent_parts "
            "FROM pg_constraint k CROSS JOIN (SELECT ARRAY(SELECT id FROM tree) AS ids) family "
            "CROSS JOIN generate_subscripts(k.conkey, 1) part, "
            "LATERAL (SELECT * FROM pg_class WHERE oid = k.conrelid OFFSET 0) c, "
            "LATERAL (SELECT * FROM pg_class WHERE oid = "
            "CASE WHEN k.confrelid = ANY (ids) THEN {id}::oid ELSE k.confrelid END OFFSET 0) p, "
            "LATERAL (SELECT * FROM pg_attribute WHERE attrelid = k.conrelid AND attnum = k.conkey[part] OFFSET 0) own, "
            "LATERAL (SELECT * FROM pg_attribute WHERE attrelid = k.confrelid AND attnum = k.confkey[part] OFFSET 0) "
            "other WHERE k.contype = 'f' AND (k.confrelid = ANY (ids) OR k.conrelid = {id}::oid) "
            "AND (SELECT CASE WHEN k.confrelid = ANY (ids) THEN confrelid = ANY (ids) ELSE conrelid = k.conrelid END "
            "FROM pg_constraint WHERE oid = k.conparentid) IS NOT TRUE "
            "AND (SELECT bool_or(NOT " CHANGES_PG_IS_OFF("tgenabled") ") FROM pg_trigger "
            "WHERE tgconstraint = k.oid AND tgrelid = k.confrelid) IS NOT FALSE ORDER BY k.conname, k.oid, part",

        .dependents =
            "WITH RECURSIVE uses (id, place) AS (SELECT {id}::oid, NULL::int UNION "
            "SELECT ev_class, COALESCE(place, refobjsubid) FROM uses JOIN pg_depend ON refobjid = id "
            "AND refclassid = 'pg_class'::regclass AND classid = 'pg_rewrite'::regclass "
            "JOIN pg_rewrite r ON r.oid = objid AND ev_type = '1' AND ev_class <> id) "
            "SELECT " CHANGES_PG_NAMES("view", "c") ", CASE c.relkind WHEN 'm' THEN 'materialized view' END AS kind, "
            "(SELECT COALESCE(json_agg(attname), '[]')::text FROM uses JOIN pg_attribute ON attrelid = {id}::oid "
            "AND attnum = place WHERE id = c.oid) AS column_names "
            "FROM pg_class c WHERE c.oid IN (SELECT id FROM uses) AND c.oid <> {id}::oid ORDER BY c.oid",

        .view = "SELECT pg_get_viewdef(oid) AS definition FROM pg_class "
                "WHERE oid = to_regclass({quoted}) AND relkind = 'v'",

        .members = "SELECT relname AS name FROM pg_class WHERE relkind IN ('r', 'p') AND NOT relispartition "
                   "AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = {schema}) ORDER BY 1",

        .typed_columns =
            "SELECT " CHANGES_PG_NAMES("table", "c") ", attname AS column_name FROM pg_type t "
            "JOIN pg_attribute ON atttypid IN (t.oid, t.typarray) JOIN pg_class c ON c.oid = attrelid "
            "WHERE t.oid = to_regtype({quoted}) AND c.relkind IN ('r', 'p') AND attinhcount = 0 ORDER BY c.oid, attnum",

        .set_functions = "SELECT 1 FROM pg_proc WHERE proname = {name} AND proretset",

        .tallies = CHANGES_PG_TREE "SELECT sum(pg_stat_get_xact_tuples_updated(id))::bigint AS updated, "
                   "sum(pg_stat_get_xact_tuples_deleted(id))::bigint AS deleted FROM tree",

        .numbers_ahead = changes_pg_numbers_ahead,
        .distinct = "CAST({a} AS text) COLLATE \"C\" IS DISTINCT FROM CAST({b} AS text) COLLATE \"C\"",
        .identity_part = "CAST({} AS text)",
        .identity = "concat({})",
        .volatile_functions = CHANGES_PG_VOLATILE,
        .quote = '"',
        .has_values_lists = true,
        .prefers_not_exists = true,
        .cascades_fire_triggers = true,
        .schema_kinds = "schema",
        .views_hold_tables = true,
        .indexing_lock = "writes",
        .altering_lock = "all reads and writes",
        .rewriting_lock = changes_pg_rewriting_lock,
    };
    // clang-format on
    return &dialect;
}

#endif
