#include "engine/mysql/session.h"

#ifndef AGENTDB_OMIT_MYSQL

#include "engine/mysql/errors.h"
#include "guard/words.h"

#include <inttypes.h>

/* The server's clock is only for when we are gone. It runs out after ours, because some statements that it
 * interrupts answer as if they had finished. */
enum { MYDB_SERVER_LIMIT_MARGIN_MS = 500 };

/* For a statement that was classified without knowing the server, as agentdb's own are: those of the session's modes
 * that leave tokens and names as the dialect's defaults have them. */
static const char *mydb_plain_mode(Arena *arena, const char *sql_mode) {
    Buffer kept = { .arena = arena };
    for (Str rest = str_of(sql_mode), mode; str_next_field(&rest, ',', &mode);)
        if (!server_modes_of_sql_mode(mode, true) && !words_contain("empty_string_is_null ignore_space", mode))
            buffer_printf(&kept, "%s%.*s", kept.len ? "," : "", STR_ARG(mode));
    return buffer_text(&kept).ptr;
}

static const char *mydb_mode_for(MydbSession *session, const Statement *statement) {
    if (statement && statement->server.release)
        return session->callers_mode;
    if (!session->plain_mode)
        session->plain_mode = mydb_plain_mode(&session->call->arena, session->callers_mode);
    return session->plain_mode;
}

/* No mode at all is written 0, since EMPTY_STRING_IS_NULL may still be on. */
static const char *mydb_mode_assignment(MydbSession *session, const char *sql_mode) {
    session->current_mode = sql_mode;
    return *sql_mode ? arena_printf(&session->call->arena, "sql_mode = '%s'", sql_mode) : "sql_mode = 0";
}

/* A stricter limit of the server's own stands. */
static void mydb_add_time_limit(Buffer *sql, const Call *call, const MydbConn *conn) {
    const char *name = mydb_time_limit_name(conn);
    int64_t ms = conn->facts.statement_limit_ms, ours = (int64_t)call_time_left(call) + MYDB_SERVER_LIMIT_MARGIN_MS;
    if (call->deadline && (!ms || ours < ms))
        ms = ours;
    if (name && conn->facts.is_mariadb)
        buffer_printf(sql, ", %s = %" PRId64 ".%03d", name, ms / 1000, (int)(ms % 1000));
    else if (name)
        buffer_printf(sql, ", %s = %" PRId64, name, ms);
}

/* The server's own sql_select_limit would cut rows unnoticed. */
static const char *mydb_settings(MydbSession *session) {
    const MydbFacts *facts = &session->conn->facts;
    Buffer sql = { .arena = &session->call->arena };
    buffer_printf(&sql, "SET NAMES utf8mb4, autocommit = %d, time_zone = '%s'", session->autocommits, facts->time_zone);
    if (session->conn->base.relative != RELATIVE_VITESS) /* where it starts without one, and cannot take this number */
        buffer_printf(&sql, ", sql_select_limit = %" PRIu64, UINT64_MAX);
    buffer_printf(&sql, ", %s", mydb_mode_assignment(session, mydb_mode_for(session, session->run->statement)));
    int64_t lock_seconds = (session->run->lock_timeout_ms + 999) / 1000;
    if (lock_seconds)
        buffer_printf(&sql, ", lock_wait_timeout = %" PRId64 ", innodb_lock_wait_timeout = %" PRId64, lock_seconds,
                      lock_seconds);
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

    session->callers_mode = conn->facts.sql_mode;
    const Statement *statement = session->run->statement;
    if (statement && statement->server.release &&
        statement->server.modes != server_modes_of_sql_mode(str_of(conn->facts.sql_mode), conn->facts.is_mariadb))
        return call_fail(call, ERROR_POLICY, "Nothing ran. Send it again.",
                         "the server's sql_mode has changed since the statement was classified");

    const char *commands[4];
    size_t count = 0;
    const char *variables = target_option(&conn->target, "sessionVariables");
    if (variables)
        commands[count++] = arena_printf(&call->arena, "SET %s", variables);
    commands[count++] = mydb_settings(session);
    /* A read-only transaction alone lets DDL through, which commits it first. */
    if (is_read_only && mydb_has_read_only_session(conn))
        commands[count++] = MYDB_SET_READ_ONLY;
    if (is_read_only && !session->autocommits)
        commands[count++] = mydb_begin_read(conn);
    if (!call_ok(call) || !watch_begin(call, &session->watch, mydb_sever, conn))
        return false;
    session->is_watched = true;
    if (mydb_run_batch(conn->mysql, commands, count))
        return true;
    conn->base.is_spent = true;
    return mydb_session_fail(session);
}

bool mydb_session_command(MydbSession *session, const char *sql) {
    return !mysql_query(session->conn->mysql, sql) || mydb_session_fail(session);
}

bool mydb_session_suit(MydbSession *session, const Statement *statement) {
    const char *wanted = mydb_mode_for(session, statement);
    if (strcmp(wanted, session->current_mode) == 0)
        return call_ok(session->call);
    const char *sql = arena_printf(&session->call->arena, "SET %s", mydb_mode_assignment(session, wanted));
    return call_ok(session->call) && mydb_session_command(session, sql);
}

static MYSQL_RES *mydb_session_ask(MydbSession *session, const char *sql, unsigned column_count) {
    MYSQL *mysql = session->conn->mysql;
    MYSQL_RES *result = mysql_query(mysql, sql) ? NULL : mysql_store_result(mysql);
    if (result && mysql_num_fields(result) == column_count)
        return result;
    mysql_free_result(result);
    mydb_session_fail(session);
    return NULL;
}

/* In a few character sets, a byte of a character can pass for a quote or a backslash. */
bool mydb_session_find_modes(MydbSession *session, unsigned *modes) {
    MYSQL_RES *result = mydb_session_ask(
        session, "SELECT CAST(@@sql_mode AS BINARY), CAST(@@character_set_client AS BINARY) LIMIT 1", 2);
    MYSQL_ROW row = result ? mysql_fetch_row(result) : NULL;
    *modes = MODE_UNKNOWN;
    if (row && !str_is(str_of(row[0]), session->current_mode)) {
        session->current_mode = session->callers_mode = arena_string(&session->call->arena, str_of(row[0]));
        session->plain_mode = NULL;
    }
    if (row && !words_contain("big5 cp932 gb18030 gbk sjis", str_of(row[1])))
        *modes = server_modes_of_sql_mode(str_of(row[0]), session->conn->facts.is_mariadb);
    mysql_free_result(result);
    return call_ok(session->call);
}

/* GROUP_CONCAT and its like, a result past max_allowed_packet, UNCOMPRESS, and MariaDB's limits on rows examined and on
 * recursion. */
#define MYDB_CUT_CODES "1260 1301 1256 1931"

bool mydb_session_pass_warnings_on(MydbSession *session, RowSink *sink) {
    unsigned count = mysql_warning_count(session->conn->mysql), shown = 0;
    if (!count || !sink || !sink->message || !call_ok(session->call) || session->conn->base.is_spent)
        return call_ok(session->call);
    MYSQL_RES *result = mydb_session_ask(session, "SHOW WARNINGS", 3);
    for (MYSQL_ROW row; result && (row = mysql_fetch_row(result)); shown++)
        sink_tell(sink, (ServerMessage){ .level = str_of(row[0]),
                                         .code = str_of(row[1]),
                                         .text = str_of(row[2]),
                                         .is_cut = words_contain(MYDB_CUT_CODES, str_of(row[1])) });
    mysql_free_result(result);
    if (shown < count)
        sink_tell(sink, (ServerMessage){ .unseen_count = count - shown });
    return call_ok(session->call);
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
