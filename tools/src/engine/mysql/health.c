/* MySQL's and MariaDB's health checks. Both leave out in silence what a user may not see, and what a switched-off
 * performance_schema has not counted, so each is asked about first. */
#include "engine/catalog/keys.h"
#include "engine/change/derive.h"
#include "engine/mysql/engine.h"

#ifndef AGENTDB_OMIT_MYSQL

#include "engine/health/activity.h"
#include "engine/health/indexes.h"
#include "engine/health/storage.h"
#include "engine/mysql/grants.h"
#include "guard/sql/names.h"

#define HEALTH_MY_IS_HERE(column) "(DATABASE() IS NULL OR " column " = DATABASE())"

/* Whether performance_schema is on. If not, that is noted, after `purpose`. */
static bool health_my_counts(Checkup *checkup, const char *purpose) {
    Rows rows;
    bool is_on = checkup_ask_text(checkup, "SELECT @@performance_schema AS is_on", NULL, &rows) && rows.count &&
                 row_flag(rows.items, "is_on");
    if (!is_on && purpose)
        CHECKUP_NOTE(checkup,
                     "%s takes performance_schema, which is off. An administrator sets performance_schema=ON "
                     "and restarts the server.",
                     purpose);
    return is_on;
}

static double health_my_uptime(Checkup *checkup) {
    Rows rows;
    bool is_known = checkup_ask_text(checkup, "SHOW GLOBAL STATUS LIKE 'Uptime'", NULL, &rows) && rows.count;
    return is_known ? checkup_number(rows.items, "Value") : 0;
}

/* ---- Sessions */

#define HEALTH_MY_SESSIONS(more, join)                                                                           \
    "SELECT ID AS id, USER AS login, COALESCE(NULLIF(STATE, ''), COMMAND) AS state, INFO AS statement, "         \
    "CONCAT('KILL ', ID, ';') AS stop, TIME AS seconds, " HEALTH_MY_IS_HERE(                                     \
        "DB") " AS is_here, "                                                                                    \
              "COMMAND IN ('Query', 'Execute') AS is_running, STATE LIKE 'Waiting for %lock' AS is_waiting" more \
              " FROM information_schema.PROCESSLIST" join " WHERE ID <> CONNECTION_ID()"

/* InnoDB gives the start in the system's time zone. */
static const char health_my_all_sessions[] = HEALTH_MY_SESSIONS(
    ", TIMESTAMPDIFF(SECOND, trx_started, CONVERT_TZ(UTC_TIMESTAMP(), '+00:00', 'SYSTEM')) AS transaction_seconds",
    " LEFT JOIN information_schema.INNODB_TRX ON trx_mysql_thread_id = ID");

static const char health_mariadb_row_waits[] =
    "SELECT w.trx_mysql_thread_id AS waiter, b.trx_mysql_thread_id AS blocker, 'a row' AS mode, "
    "TRIM('`' FROM SUBSTRING_INDEX(lock_table, '`.`', 1)) AS home, "
    "SUBSTRING_INDEX(SUBSTRING_INDEX(lock_table, '`.`', -1), '`', 1) AS name FROM information_schema.INNODB_LOCK_WAITS "
    "JOIN information_schema.INNODB_TRX w ON w.trx_id = requesting_trx_id "
    "JOIN information_schema.INNODB_TRX b ON b.trx_id = blocking_trx_id "
    "LEFT JOIN information_schema.INNODB_LOCKS ON lock_id = requested_lock_id";

static const char health_mysql_row_waits[] =
    "SELECT w.PROCESSLIST_ID AS waiter, b.PROCESSLIST_ID AS blocker, 'a row' AS mode, OBJECT_SCHEMA AS home, "
    "OBJECT_NAME AS name FROM performance_schema.data_lock_waits "
    "JOIN performance_schema.threads w ON w.THREAD_ID = REQUESTING_THREAD_ID "
    "JOIN performance_schema.threads b ON b.THREAD_ID = BLOCKING_THREAD_ID "
    "JOIN performance_schema.data_locks ON ENGINE_LOCK_ID = REQUESTING_ENGINE_LOCK_ID";

/* The server lists metadata locks, but not who waits for whom. Those that reads and writes take never conflict with
 * each other, but queue behind a stronger one that is still pending. */
#define HEALTH_MY_IS_ORDINARY(lock) lock ".LOCK_TYPE IN ('SHARED', 'SHARED_HIGH_PRIO', 'SHARED_READ', 'SHARED_WRITE')"
static const char health_my_table_waits[] =
    "SELECT w.PROCESSLIST_ID AS waiter, b.PROCESSLIST_ID AS blocker, 'metadata' AS mode, p.OBJECT_SCHEMA AS home, "
    "p.OBJECT_NAME AS name FROM performance_schema.metadata_locks p JOIN performance_schema.metadata_locks h "
    "ON h.OBJECT_TYPE = p.OBJECT_TYPE AND h.OBJECT_SCHEMA = p.OBJECT_SCHEMA AND h.OBJECT_NAME = p.OBJECT_NAME "
    "AND h.OWNER_THREAD_ID <> p.OWNER_THREAD_ID JOIN performance_schema.threads w ON w.THREAD_ID = p.OWNER_THREAD_ID "
    "JOIN performance_schema.threads b ON b.THREAD_ID = h.OWNER_THREAD_ID WHERE p.LOCK_STATUS = 'PENDING' AND "
    "IF(" HEALTH_MY_IS_ORDINARY("p") ", h.LOCK_TYPE <> 'SHARED_UPGRADABLE' AND NOT " HEALTH_MY_IS_ORDINARY(
        "h") ", h.LOCK_STATUS = 'GRANTED')";

static bool health_my_check_sessions(Checkup *checkup) {
    static const char lack[] = "Who blocks whom takes SELECT on performance_schema.";
    bool is_mariadb = session_reading(checkup->session).is_mariadb;
    ServerSessions sessions = { 0 };
    MyGrants grants;
    Rows rows;
    if (!my_grants_read(checkup->session, &grants))
        return false;
    bool sees_all = my_grants_allow(grants, "PROCESS", NULL, NULL);
    if (!sees_all)
        CHECKUP_NOTE(checkup, "This role lacks the PROCESS privilege, so it is shown only its own sessions, and no "
                              "transactions or locks.");
    checkup_ask_text(checkup, sees_all ? health_my_all_sessions : HEALTH_MY_SESSIONS("", ""),
                     "The sessions could not be read.", &rows);
    activity_take_sessions(checkup, &sessions, &rows);
    if (!sees_all)
        return activity_judge(checkup, &sessions);
    bool counts = health_my_counts(checkup, is_mariadb ? NULL : "Who blocks whom");
    if ((is_mariadb || counts) &&
        checkup_ask_text(checkup, is_mariadb ? health_mariadb_row_waits : health_mysql_row_waits, lack, &rows))
        activity_take_waits(checkup, &sessions, &rows);
    if (counts && checkup_ask_text(checkup, health_my_table_waits, is_mariadb ? lack : NULL, &rows))
        activity_take_waits(checkup, &sessions, &rows);
    return activity_judge(checkup, &sessions);
}

/* ---- Statements */

/* Times are in picoseconds. Looks at the catalog and control of the session, ours among them, are left out. */
static bool health_my_check_slow(Checkup *checkup) {
    static const char digests[] =
        "SELECT SCHEMA_NAME AS home, DIGEST_TEXT AS statement, COUNT_STAR AS calls, SUM_TIMER_WAIT / 1e9 AS total_ms "
        "FROM performance_schema.events_statements_summary_by_digest WHERE " HEALTH_MY_IS_HERE(
            "SCHEMA_NAME") " AND DIGEST_TEXT NOT REGEXP '^(START|BEGIN|COMMIT|ROLLBACK|SET|SHOW|USE|XA|SELECT "
                           "@@)|(information|performance)_schema' "
                           "ORDER BY SUM_TIMER_WAIT DESC LIMIT 50";
    Arena *arena = checkup->arena;
    StatementCost *costs = NULL;
    size_t count = 0;
    Rows rows;
    if (!health_my_counts(checkup, "This check") ||
        !checkup_ask_text(checkup, digests, "This check takes SELECT on performance_schema.", &rows))
        return false;
    for (const Row *row = rows.items; row && row < rows.items + rows.count && ARENA_PUSH(arena, costs, count); row++)
        costs[count - 1] =
            (StatementCost){ arena_printf(arena, "run in %s",
                                          row_text(row, "home").len ? row_text(row, "home").ptr : "no database"),
                             checkup_redact(checkup, (Statement){ .text = row_text(row, "statement") }),
                             checkup_number(row, "calls"), checkup_number(row, "total_ms") };
    checkup_add_costs(checkup, costs, count);
    if (checkup_ask_text(checkup,
                         "SELECT 1 FROM performance_schema.events_statements_summary_by_digest WHERE DIGEST IS NULL",
                         NULL, &rows) &&
        rows.count)
        CHECKUP_NOTE(checkup, "The server's table of statements is full, so newer ones are missing. An administrator "
                              "empties it with TRUNCATE performance_schema.events_statements_summary_by_digest.");
    CHECKUP_NOTE(checkup, "The statistics are at most %s old.", checkup_duration(arena, health_my_uptime(checkup)));
    return true;
}

/* ---- Indexes */

static bool health_my_check_indexes(Checkup *checkup) {
    Rows rows;
    if (!indexes_judge(checkup) || !health_my_counts(checkup, "Finding unused indexes"))
        return false;
    const char *idle = arena_printf(
        checkup->arena,
        "SELECT OBJECT_SCHEMA AS home, OBJECT_NAME AS name, INDEX_NAME AS index_name, %.0f AS seconds FROM "
        "performance_schema.table_io_waits_summary_by_index_usage WHERE INDEX_NAME IS NOT NULL AND COUNT_STAR = 0 "
        "AND " HEALTH_MY_IS_HERE("OBJECT_SCHEMA") " ORDER BY 2, 3",
        health_my_uptime(checkup));
    checkup_ask_text(checkup, idle, "Finding unused indexes takes SELECT on performance_schema.", &rows);
    indexes_judge_idle_rows(checkup, &rows);
    return true;
}

/* Only the start of a long text can be indexed. */
static const char *health_my_add_index(Arena *arena, const CatalogTable *table, Names columns) {
    Names parts = { 0 };
    for (size_t i = 0; i < columns.count; i++) {
        const CatalogColumn *column = catalog_column(table, columns.items[i]);
        Str type = str_of(column ? column->type : NULL);
        bool is_long = str_ends_with(type, "text") || str_ends_with(type, "blob");
        names_add(arena, &parts,
                  arena_printf(arena, "%s%s", sql_name(arena, ENGINE_MYSQL, columns.items[i]), is_long ? "(100)" : ""));
    }
    return arena_printf(arena, "ALTER TABLE %s ADD INDEX (%s);", table->label, names_join(arena, parts, ", "));
}

static const char *health_my_drop_index(Arena *arena, const CatalogTable *table, const CatalogIndex *index) {
    return arena_printf(arena, "ALTER TABLE %s DROP INDEX %s;", table->label,
                        sql_name(arena, ENGINE_MYSQL, index->name));
}

/* ---- Storage */

/* MODIFY drops whatever it does not repeat. A doubled backslash keeps the comment a string in every mode. */
static const char *health_my_widen(Arena *arena, const CatalogTable *table, const CatalogColumn *column,
                                   const char *sequence) {
    Buffer rest = { .arena = arena };
    if (column->comment && *column->comment)
        BUFFER_JOIN(&rest, " COMMENT ", sql_quoted(arena, '\'', derive_fill(arena, column->comment, "\\", "\\\\")));
    return arena_printf(arena, "ALTER TABLE %s MODIFY %s bigint%s NOT NULL%s%s;", table->label,
                        sql_name(arena, ENGINE_MYSQL, column->name),
                        strstr(column->type, "unsigned") ? " unsigned" : "", sequence ? " AUTO_INCREMENT" : "",
                        buffer_text(&rest).ptr);
}

/* A table in a shared tablespace reports the free room of all of that. MySQL's figures can be a day old, its counters
 * too, but the stored keys are looked up as well. */
static bool health_my_check_storage(Checkup *checkup) {
    static const char sizes[] =
        "SELECT TABLE_SCHEMA AS home, TABLE_NAME AS name, DATA_LENGTH + INDEX_LENGTH + free_bytes AS bytes, "
        "INDEX_LENGTH AS "
        "index_bytes, TABLE_ROWS AS live_rows, free_bytes FROM (SELECT *, IF(@@innodb_file_per_table, DATA_FREE, 0) AS "
        "free_bytes FROM information_schema.TABLES WHERE DATA_LENGTH IS NOT NULL AND " HEALTH_MY_IS_HERE(
            "TABLE_SCHEMA") ") t";
    static const char counters[] =
        "SELECT home, name, COLUMN_NAME AS column_name, 'AUTO_INCREMENT' AS sequence_name, value FROM "
        "information_schema.COLUMNS "
        "JOIN (SELECT DISTINCT TABLE_SCHEMA AS home, TABLE_NAME AS name, AUTO_INCREMENT - 1 AS value FROM "
        "information_schema.TABLES WHERE " HEALTH_MY_IS_HERE(
            "TABLE_SCHEMA") ") t ON home = TABLE_SCHEMA AND name = TABLE_NAME "
                            "WHERE EXTRA LIKE '%auto_increment%' AND " HEALTH_MY_IS_HERE("TABLE_SCHEMA");
    Rows rows;
    checkup_ask_text(checkup, sizes, "The sizes could not be read.", &rows);
    storage_judge_size_rows(checkup, &rows, "OPTIMIZE TABLE");
    checkup_ask_text(checkup, counters, "The counters could not be read.", &rows);
    return storage_judge_keys(checkup, &rows, health_my_widen);
}

const Checks *checks_of_mysql(void) {
    static const Checks checks = {
        .run = { [CHECK_ACTIVITY] = health_my_check_sessions,
                 [CHECK_LOCKS] = health_my_check_sessions,
                 [CHECK_SLOW] = health_my_check_slow,
                 [CHECK_INDEXES] = health_my_check_indexes,
                 [CHECK_STORAGE] = health_my_check_storage },
        .add_index = health_my_add_index,
        .drop_index = health_my_drop_index,
    };
    return &checks;
}

#endif
