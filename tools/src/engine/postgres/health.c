/* PostgreSQL's health checks, from version 13. */
#include "engine/postgres/engine.h"

#ifndef AGENTDB_OMIT_POSTGRES

#include "engine/health/activity.h"
#include "engine/health/indexes.h"
#include "engine/health/storage.h"
#include "guard/sql/names.h"

#define HEALTH_PG_THIS_DATABASE "(SELECT oid FROM pg_database WHERE datname = current_database())"
#define HEALTH_PG_LACKS_STATISTICS "This role lacks pg_read_all_stats, so it is not shown what other roles run."

/* ---- Sessions. A role sees the details only of its own, but every lock. */

static const char health_pg_sessions[] =
    "SELECT pid AS id, usename AS login, concat_ws(', waiting on ', state, CASE WHEN state = 'active' THEN wait_event "
    "END) AS state, NULLIF(query, '<insufficient privilege>') AS statement, "
    "'SELECT pg_terminate_backend(' || pid || ');' AS stop, extract(epoch FROM clock_timestamp() - query_start) AS "
    "seconds, extract(epoch FROM clock_timestamp() - xact_start) AS transaction_seconds, "
    "datname = current_database() AS is_here, state = 'active' AS is_running, "
    "query = '<insufficient privilege>' AS is_unseen FROM pg_stat_activity "
    "WHERE pid <> pg_backend_pid() AND datname IS NOT NULL AND leader_pid IS NULL";

/* One that waits for a row waits for a transaction, and meanwhile holds a lock on the tuple. */
static const char health_pg_waits[] =
    "WITH locks AS MATERIALIZED (SELECT * FROM pg_locks) "
    "SELECT w.pid AS waiter, unnest(pg_blocking_pids(w.pid)) AS blocker, n.nspname AS home, c.relname AS name, "
    "CASE WHEN w.locktype IN ('transactionid', 'tuple') THEN 'a row' WHEN w.locktype = 'relation' THEN w.mode "
    "ELSE w.locktype END AS mode FROM locks w LEFT JOIN pg_class c ON c.oid = (SELECT relation FROM locks l "
    "WHERE l.pid = w.pid AND (NOT l.granted OR l.locktype = 'tuple') AND l.database = " HEALTH_PG_THIS_DATABASE
    " AND relation IS NOT NULL LIMIT 1) LEFT JOIN pg_namespace n ON n.oid = c.relnamespace WHERE NOT w.granted";

static void health_pg_note_unseen(Checkup *checkup, const Rows *rows) {
    for (size_t i = 0; i < rows->count; i++)
        if (row_flag(&rows->items[i], "is_unseen") && row_flag(&rows->items[i], "is_here")) {
            CHECKUP_NOTE(checkup, HEALTH_PG_LACKS_STATISTICS);
            return;
        }
}

static bool health_pg_check_sessions(Checkup *checkup) {
    ServerSessions sessions = { 0 };
    Rows rows;
    checkup_ask_text(checkup, health_pg_sessions, "It takes SELECT on pg_stat_activity.", &rows);
    health_pg_note_unseen(checkup, &rows);
    activity_take_sessions(checkup, &sessions, &rows);
    checkup_ask_text(checkup, health_pg_waits, "It takes SELECT on pg_locks.", &rows);
    activity_take_waits(checkup, &sessions, &rows);
    return activity_judge(checkup, &sessions);
}

/* ---- Statements */

#define HEALTH_PG_NEEDS_EXTENSION                                                                               \
    "This check takes the extension pg_stat_statements. An administrator adds it to shared_preload_libraries, " \
    "restarts the server and runs CREATE EXTENSION pg_stat_statements."

/* Looks at the catalog and control of the session, ours among them, are left out. */
static bool health_pg_check_slow(Checkup *checkup) {
    Arena *arena = checkup->arena;
    Rows rows;
    if (!checkup_ask_text(
            checkup, "SELECT extnamespace::regnamespace AS home FROM pg_extension WHERE extname = 'pg_stat_statements'",
            HEALTH_PG_NEEDS_EXTENSION, &rows))
        return false;
    if (!rows.count) {
        CHECKUP_NOTE(checkup, HEALTH_PG_NEEDS_EXTENSION);
        return true;
    }
    const char *home = row_text(rows.items, "home").ptr;
    if (!checkup_ask_text(
            checkup,
            arena_printf(arena,
                         "SELECT query, pg_get_userbyid(userid) AS login, calls, total_exec_time, true AS is_here, "
                         "query = '<insufficient privilege>' AS is_unseen FROM %s.pg_stat_statements WHERE dbid "
                         "= " HEALTH_PG_THIS_DATABASE " AND query !~* "
                         "'^(begin|start|commit|rollback|set|reset|show|discard|deallocate|close)|[^a-z_]pg_(?!sleep)' "
                         "ORDER BY total_exec_time DESC LIMIT 50",
                         home),
            HEALTH_PG_NEEDS_EXTENSION, &rows))
        return false;
    StatementCost *costs = NULL;
    size_t count = 0;
    health_pg_note_unseen(checkup, &rows);
    for (const Row *row = rows.items; row && row < rows.items + rows.count; row++)
        if (!row_flag(row, "is_unseen") && ARENA_PUSH(arena, costs, count))
            costs[count - 1] = (StatementCost){ arena_printf(arena, "run by %s", row_text(row, "login").ptr),
                                                checkup_redact(checkup, (Statement){ .text = row_text(row, "query") }),
                                                checkup_number(row, "calls"), checkup_number(row, "total_exec_time") };
    checkup_add_costs(checkup, costs, count);
    if (checkup_ask_text(checkup,
                         arena_printf(arena,
                                      "SELECT extract(epoch FROM now() - stats_reset) AS seconds "
                                      "FROM %s.pg_stat_statements_info",
                                      home),
                         NULL, &rows) &&
        rows.count)
        CHECKUP_NOTE(checkup, "The statistics are %s old.",
                     checkup_duration(arena, checkup_number(rows.items, "seconds")));
    return true;
}

/* ---- Indexes */

/* Statistics that were never reset are at least as old as the server's last start. */
static bool health_pg_check_indexes(Checkup *checkup) {
    static const char idle[] =
        "SELECT schemaname AS home, s.relname AS name, indexrelname AS index_name, "
        "c.relpages::bigint * current_setting('block_size')::int AS bytes, extract(epoch FROM now() - COALESCE("
        "pg_stat_get_db_stat_reset_time(" HEALTH_PG_THIS_DATABASE "), pg_postmaster_start_time())) AS seconds "
        "FROM pg_stat_user_indexes s JOIN pg_class c ON c.oid = s.indexrelid WHERE idx_scan = 0 ORDER BY 4 DESC, 3";
    Rows rows;
    if (indexes_judge(checkup) &&
        checkup_ask_text(checkup, idle, "Finding unused indexes takes SELECT on pg_stat_user_indexes.", &rows))
        indexes_judge_idle_rows(checkup, &rows);
    return true;
}

static const char *health_pg_concurrently(const CatalogTable *table) {
    return strcmp(table->kind, "partitioned table") == 0 ? "" : " CONCURRENTLY";
}

static const char *health_pg_add_index(Arena *arena, const CatalogTable *table, Names columns) {
    return arena_printf(arena, "CREATE INDEX%s ON %s %s;", health_pg_concurrently(table), table->label,
                        indexes_column_list(arena, ENGINE_POSTGRES, columns));
}

static const char *health_pg_drop_index(Arena *arena, const CatalogTable *table, const CatalogIndex *index) {
    const char *name = sql_name(arena, ENGINE_POSTGRES, index->name);
    if (index->is_constraint)
        return arena_printf(arena, "ALTER TABLE %s DROP CONSTRAINT %s;", table->label, name);
    return arena_printf(arena, "DROP INDEX%s %s.%s;", health_pg_concurrently(table),
                        sql_name(arena, ENGINE_POSTGRES, table->home), name);
}

/* ---- Storage */

static const char *health_pg_widen(Arena *arena, const CatalogTable *table, const CatalogColumn *column,
                                   const char *sequence) {
    Names statements = { 0 };
    if (column && strcmp(column->type, "bigint") != 0)
        names_add(arena, &statements,
                  arena_printf(arena, "ALTER TABLE %s ALTER COLUMN %s TYPE bigint;", table->label,
                               sql_name(arena, ENGINE_POSTGRES, column->name)));
    if (sequence)
        names_add(arena, &statements, arena_printf(arena, "ALTER SEQUENCE %s AS bigint NO MAXVALUE;", sequence));
    return names_join(arena, statements, " ");
}

static bool health_pg_check_storage(Checkup *checkup) {
    static const char sizes[] =
        "SELECT schemaname AS home, relname AS name, pg_total_relation_size(relid) AS bytes, pg_indexes_size(relid) AS "
        "index_bytes, n_live_tup AS live_rows, n_dead_tup AS dead_rows FROM pg_stat_user_tables";
    static const char counters[] =
        "SELECT n.nspname AS home, c.relname AS name, a.attname AS column_name, s.seqrelid::regclass AS sequence_name, "
        "s.seqmax AS ceiling, CASE WHEN is_shown THEN pg_sequence_last_value(s.seqrelid) END AS value, is_shown "
        "FROM (SELECT q.*, has_sequence_privilege(seqrelid, 'SELECT, USAGE') AS is_shown FROM pg_sequence q "
        "JOIN pg_class k ON k.oid = seqrelid WHERE seqincrement > 0 AND NOT seqcycle AND k.relpersistence = 'p') s "
        "LEFT JOIN pg_depend d ON d.classid = 'pg_class'::regclass AND d.objid = s.seqrelid AND d.refobjsubid > 0 "
        "AND d.deptype IN ('a', 'i') LEFT JOIN pg_class c ON c.oid = d.refobjid "
        "LEFT JOIN pg_namespace n ON n.oid = c.relnamespace "
        "LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = d.refobjsubid";
    Rows rows;
    checkup_ask_text(checkup, sizes, "Sizes take SELECT on pg_stat_user_tables.", &rows);
    storage_judge_size_rows(checkup, &rows, "VACUUM (ANALYZE)");
    checkup_ask_text(checkup, counters, "The sequences could not be read.", &rows);
    size_t unseen = 0;
    for (size_t i = 0; i < rows.count; i++)
        unseen += !row_flag(&rows.items[i], "is_shown");
    if (unseen)
        CHECKUP_NOTE(
            checkup,
            "This role lacks SELECT on %zu of %zu sequences, so only the keys that are stored were looked at there.",
            unseen, rows.count);
    return storage_judge_keys(checkup, &rows, health_pg_widen);
}

const Checks *checks_of_postgres(void) {
    static const Checks checks = {
        .run = { [CHECK_ACTIVITY] = health_pg_check_sessions,
                 [CHECK_LOCKS] = health_pg_check_sessions,
                 [CHECK_SLOW] = health_pg_check_slow,
                 [CHECK_INDEXES] = health_pg_check_indexes,
                 [CHECK_STORAGE] = health_pg_check_storage },
        .add_index = health_pg_add_index,
        .drop_index = health_pg_drop_index,
    };
    return &checks;
}

#endif
