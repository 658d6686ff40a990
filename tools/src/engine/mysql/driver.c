/* MySQL and MariaDB: the driver's table, and its read path. */
#include "engine/mysql/blockers.h"
#include "engine/mysql/engine.h"

#ifndef AGENTDB_OMIT_MYSQL

#include "engine/mysql/checks.h"
#include "engine/mysql/query.h"
#include "engine/mysql/write.h"

#include <poll.h>

/* Rows that the sink has no room for are read and dropped, but only for as long as a new connection would take.
 * That keeps the connection where the cap was passed on to the server, or little is left. */
static void mydb_abandon(MydbQuery *query) {
    Call grace = { .cancel = NULL };
    call_set_timeout(&grace, query->conn->login_ms + 2);
    Watch watch;
    bool is_watched = watch_begin(&grace, &watch, mydb_sever, query->conn);
    if (!is_watched)
        mydb_sever(query->conn);
    mydb_query_close(query);
    if (watch_end(&watch) || !is_watched)
        query->conn->base.is_spent = true;
    arena_free(&grace.arena);
}

/* The clock is checked because an interrupted function, such as SLEEP, returns a value as if it had finished. */
static void mydb_deliver(MydbQuery *query, RowSink *sink) {
    Call *call = query->call;
    if (!mydb_query_has_columns(query)) {
        sink->columns(sink, NULL, 0);
        return;
    }
    bool is_open = mydb_query_open_rows(query, sink->cell_bytes), has_row = is_open && mydb_query_next_row(query);
    bool wants_more =
        call_ok(call) && call_continues(call) && sink->columns(sink, query->row.columns, query->row.count);
    while (has_row && wants_more) {
        wants_more = call_continues(call) && sink->row(sink, query->row.values);
        has_row = !wants_more || mydb_query_next_row(query);
    }
    if (has_row || !is_open)
        mydb_abandon(query);
}

static bool mydb_read(Call *call, Conn *conn, Run *run) {
    MydbSession session = { .call = call, .conn = (MydbConn *)conn, .run = run };
    MydbQuery query = { .call = call, .conn = session.conn, .statement = run->statement };
    MydbReading reading = mydb_check_reading(call, run->statement);
    if (reading == MYDB_NO_READ)
        return false;
    if (mydb_session_begin(&session, reading != MYDB_PLAN_OF_WRITE) &&
        (reading != MYDB_PLAN_OF_WRITE || mydb_check_names_no_view(&session, run->statement)) &&
        mydb_query_prepare_capped(&query, reading == MYDB_QUERY ? run->sink->fetch_rows : 0)) {
        if (reading == MYDB_QUERY && !(query.prepared && mydb_query_has_columns(&query)))
            call_fail(call, ERROR_POLICY, NULL, "cannot run this as a read: it gives no rows, so it may write");
        else if (mydb_query_execute(&query))
            mydb_deliver(&query, run->sink);
    }
    mydb_query_close(&query);
    mydb_session_pass_warnings_on(&session, run->sink);
    mydb_session_end(&session);
    return call_ok(call);
}

static Conn *mydb_open(Call *call, const Target *target, const Tls *tls) {
    return (Conn *)mydb_connect(call, target, tls);
}

/* An idle server has nothing to say but goodbye. */
static bool mydb_is_alive(Conn *conn) {
    return poll(&(struct pollfd){ ((MydbConn *)conn)->socket, POLLIN, 0 }, 1, 0) == 0;
}

static void mydb_close(Conn *conn) {
    mydb_disconnect((MydbConn *)conn);
}

static ServerReading mydb_reading(const Conn *conn) {
    const MydbFacts *facts = &((const MydbConn *)conn)->facts;
    return (ServerReading){ .modes = server_modes_of_sql_mode(str_of(facts->sql_mode), facts->is_mariadb),
                            .is_mariadb = facts->is_mariadb,
                            .release = facts->release };
}

const Driver *mysql_driver(void) {
    static const Driver driver = { .open = mydb_open,
                                   .read = mydb_read,
                                   .steps = mydb_steps,
                                   .can_be_limited = mydb_check_can_roll_back,
                                   .reading = mydb_reading,
                                   .blockers = mydb_blockers,
                                   .is_alive = mydb_is_alive,
                                   .close = mydb_close };
    return &driver;
}

#endif
