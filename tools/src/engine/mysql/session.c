#include "engine/mysql/session.h"

#ifndef AGENTDB_OMIT_MYSQL

#include "engine/mysql/errors.h"

#include <inttypes.h>

/* The server's clock is only for when we are gone. It runs out after ours, because some statements that it
 * interrupts answer as if they had finished. */
enum { MYDB_SERVER_LIMIT_MARGIN_MS = 500 };

/* The modes that leave tokens and names as the classifier reads them. Any other, known or not, is dropped. */
static const char *const mydb_kept_modes[] = {
    "ALLOW_INVALID_DATES",
    "ERROR_FOR_DIVISION_BY_ZERO",
    "HIGH_NOT_PRECEDENCE",
    "NO_AUTO_CREATE_USER",
    "NO_AUTO_VALUE_ON_ZERO",
    "NO_DIR_IN_CREATE",
    "NO_ENGINE_SUBSTITUTION",
    "NO_UNSIGNED_SUBTRACTION",
    "NO_ZERO_DATE",
    "NO_ZERO_IN_DATE",
    "ONLY_FULL_GROUP_BY",
    "PAD_CHAR_TO_FULL_LENGTH",
    "PIPES_AS_CONCAT",
    "REAL_AS_FLOAT",
    "SIMULTANEOUS_ASSIGNMENT",
    "STRICT_ALL_TABLES",
    "STRICT_TRANS_TABLES",
    "TIME_ROUND_FRACTIONAL",
    "TRADITIONAL",
    "TIME_TRUNCATE_FRACTIONAL",
};

/* No mode at all is written 0, since EMPTY_STRING_IS_NULL may still be on. */
static void mydb_add_sql_mode(Buffer *sql, const MydbFacts *facts) {
    size_t kept = 0;
    buffer_add_string(sql, ", sql_mode = ");
    for (Str rest = str_of(facts->sql_mode), mode; str_next_field(&rest, ',', &mode);)
        for (size_t i = 0; i < COUNT_OF(mydb_kept_modes); i++)
            if (str_is(mode, mydb_kept_modes[i]))
                buffer_printf(sql, "%c%s", kept++ ? ',' : '\'', mydb_kept_modes[i]);
    buffer_add_char(sql, kept ? '\'' : '0');
}

/* A stricter limit of the server's own stands. */
static void mydb_add_time_limit(Buffer *sql, const Call *call, const MydbConn *conn) {
    const char *name = mydb_time_limit_name(conn);
    int64_t ms = conn->facts.statement_limit_ms, ours = (int64_t)call_time_left(call) + MYDB_SERVER_LIMIT_MARGIN_MS;
    if (call->deadline && (!ms || ours < ms))
        ms = ours;
    if (name && conn->base.is_mariadb)
        buffer_printf(sql, ", %s = %" PRId64 ".%03d", name, ms / 1000, (int)(ms % 1000));
    else if (name)
        buffer_printf(sql, ", %s = %" PRId64, name, ms);
}

/* The server's own sql_select_limit would cut rows unnoticed. */
static const char *mydb_settings(const MydbSession *session) {
    const MydbFacts *facts = &session->conn->facts;
    Buffer sql = { .arena = &session->call->arena };
    buffer_printf(&sql, "SET NAMES utf8mb4, autocommit = 0, time_zone = '%s', sql_select_limit = %" PRIu64,
                  facts->time_zone, UINT64_MAX);
    mydb_add_sql_mode(&sql, facts);
    mydb_add_time_limit(&sql, session->call, session->conn);
    return buffer_text(&sql).ptr;
}

static bool mydb_session_fail(MydbSession *session) {
    return mydb_fail(session->call, session->conn, mydb_last_error(session->conn->mysql), STR(""));
}

/* Connector/C can send them all before it reads an answer, for one round trip. Oracle's library would find the
 * answers out of sequence. A failure may leave answers unread. */
static bool mydb_run_batch(MYSQL *mysql, const char *const *commands, size_t count) {
    bool ok = true;
#ifdef MYDB_HAS_CONNECTOR_C
    for (size_t i = 0; ok && i < count; i++)
        ok = !mysql_send_query(mysql, commands[i], strlen(commands[i]));
    for (size_t i = 0; ok && i < count; i++)
        ok = !mysql_read_query_result(mysql);
#else
    for (size_t i = 0; ok && i < count; i++)
        ok = !mysql_query(mysql, commands[i]);
#endif
    return ok;
}

bool mydb_session_begin(MydbSession *session, bool is_read_only) {
    Call *call = session->call;
    MydbConn *conn = session->conn;
    const char *zone = strcmp(conn->facts.time_zone, "SYSTEM") ? conn->facts.time_zone : conn->facts.system_time_zone;
    session->run->timezone = *zone ? arena_string(&call->arena, str_of(zone)) : NULL;

    /* A read-only transaction alone lets DDL through, which commits it first. */
    const char *commands[] = { mydb_settings(session), "SET SESSION TRANSACTION READ ONLY",
                               "START TRANSACTION READ ONLY" };
    if (!call_ok(call) || !watch_begin(call, &session->watch, mydb_sever, conn))
        return false;
    session->is_watched = true;
    if (mydb_run_batch(conn->mysql, commands, is_read_only ? COUNT_OF(commands) : 1))
        return true;
    conn->base.is_spent = true;
    return mydb_session_fail(session);
}

bool mydb_session_command(MydbSession *session, const char *sql) {
    return !mysql_query(session->conn->mysql, sql) || mydb_session_fail(session);
}

/* A reset drops locks, variables and settings, but also whatever init_connect has set up for the session. */
void mydb_session_end(MydbSession *session) {
    MydbConn *conn = session->conn;
    if (conn->base.is_spent || session->run->is_last || conn->facts.has_init_connect || !session->is_watched ||
        mysql_reset_connection(conn->mysql))
        conn->base.is_spent = true;
    if (watch_end(&session->watch))
        conn->base.is_spent = true;
}

#endif
