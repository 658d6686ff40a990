#include "engine/session.h"

#include "engine/lookout.h"
#include "engine/mask/mask.h"
#include "engine/transaction.h"
#include "engine/witness.h"
#include "guard/classify.h"
#include "net/tunnel.h"

/* While it holds the connection, the session's target names the tunnel, so that a driver's second connection, to cancel
 * or to look something up, goes the same way. */
static void session_connect_by_ssh(Session *session) {
    Call *call = session->call;
    Target *routed = ARENA_NEW(&call->arena, Target);
    Tunnel *tunnel = session->conn ? session->conn->tunnel
                     : routed      ? tunnel_open(call, session->target, &session->tls)
                                   : NULL;
    if (!routed || !tunnel)
        return;
    *routed = *session->target;
    routed->tunnel = tunnel_entrance(&call->arena, tunnel);
    if (!session->conn && call_ok(call))
        session->conn = session->engine->driver()->open(call, routed, &session->tls);
    if (!session->conn) {
        tunnel_explain_failure(call, tunnel, routed);
        tunnel_close(tunnel);
        return;
    }
    session->conn->tunnel = tunnel;
    session->plain_target = session->target;
    session->target = routed;
}

static void session_release(Session *session) {
    if (session->conn && session->pool && !session->conn->is_spent && !session->conn->serves_one_call)
        pool_put(session->pool, session->key, session->engine->driver(), session->conn);
    else if (session->conn)
        pool_discard(session->engine->driver(), session->conn);
    session->conn = NULL;
    session->target = session->plain_target ? session->plain_target : session->target;
    session->plain_target = NULL;
}

bool session_connect(Session *session) {
    Call *call = session->call;
    if (session->conn && session->conn->is_spent && !session->transaction)
        session_release(session);
    if (!call_ok(call) || !call_continues(call))
        return false;
    if (session->conn)
        return true;
    session->engine = engine_for(call, session->target->engine);
    if (!session->engine || (session->find_credentials && !session->find_credentials(session->owner)) ||
        !tls_decide(call, session->target, &session->tls))
        return false;
    if (session->pool)
        session->key = target_key(&call->arena, session->target);
    if (!call_ok(call))
        return false;
    session->conn = session->pool ? pool_take(session->pool, session->key) : NULL;
    session->is_warm = session->conn != NULL;
    if (session->target->ssh)
        session_connect_by_ssh(session);
    else if (!session->conn)
        session->conn = session->engine->driver()->open(call, session->target, &session->tls);
    return call_ok(call) && session->conn;
}

bool session_prepare(Session *session, Run *run) {
    bool is_connected = session_connect(session);
    *run = (Run){ .target = session->target,
                  .statement = run->statement,
                  .sink = run->sink,
                  .is_last = run->is_last && !session->pool,
                  .max_affected_rows = run->max_affected_rows,
                  .lock_timeout_ms = run->lock_timeout_ms,
                  .file = run->file,
                  .observers = run->observers,
                  .capture = run->capture,
                  .affected_rows = -1 };
    return is_connected;
}

/* A read of agentdb's own runs in the modes that it was classified for, but this release may lack its built-ins. */
static bool session_reads_as_classified(Session *session, const Statement *statement) {
    Call *call = session->call;
    if (!statement->outline || statement->is_settled || !statement->verdict.depends_on_release)
        return true;
    Statement settled = *statement;
    ServerReading reading = session_reading(session);
    reading.modes = statement->server.modes;
    classify_settle(&call->arena, &settled, reading, session->settings ? session->settings->trusted_functions : NULL);
    const Verdict *before = &statement->verdict, *after = &settled.verdict;
    return (after->class <= before->class && after->has_doubt <= before->has_doubt) ||
           call_fail(call, ERROR_POLICY, after->hint, "cannot prove that the statement only reads: %s", after->reason);
}

static bool session_read_as_it_stands(Session *session, Run *run) {
    Call *call = session->call;
    if (session->transaction && session->transaction->steps)
        return session_prepare(session, run) && session_reads_as_classified(session, run->statement) &&
               transaction_try(session->transaction, *run->statement, run->sink, NULL);
    if (run->statement->is_file)
        return transaction_read_file(session, run);
    while (session_prepare(session, run) && session_reads_as_classified(session, run->statement)) {
        Lookout *lookout = run->lock_timeout_ms ? lookout_begin(session, run) : NULL;
        bool done = session->engine->driver()->read(call, session->conn, run);
        lookout_end(lookout);
        bool was_warm = session->is_warm;
        session->is_warm = false;
        if (done || !was_warm || !session->conn->is_spent || call->error.kind != ERROR_CONNECTION ||
            run->sink->has_begun)
            return call_ok(call) && done;
        call->error = (Error){ .kind = ERROR_NONE };
    }
    return false;
}

bool session_read(Session *session, Run *run) {
    return mask_read(session, run, session_read_as_it_stands);
}

ServerReading session_reading(const Session *session) {
    const Driver *driver = session->engine->driver();
    return driver->reading ? driver->reading(session->conn) : (ServerReading){ 0 };
}

bool session_settle(Session *session, Statement *statement) {
    Call *call = session->call;
    const Engine *engine = engine_for(call, session->target->engine);
    if (!engine || (engine->driver()->reading && !session_connect(session)))
        return false;
    session->engine = engine;
    classify_settle(&call->arena, statement, session_reading(session),
                    session->settings ? session->settings->trusted_functions : NULL);
    return call_ok(call);
}

bool session_classify(Session *session, Statement *statement) {
    Call *call = session->call;
    statement->engine = session->target->engine;
    classify(&call->arena, statement, session->settings ? session->settings->trusted_functions : NULL);
    return statement->verdict.class < CLASS_SCRIPT ||
           call_fail(call, ERROR_VALIDATION, statement->verdict.hint, "%s", statement->verdict.reason);
}

bool session_ask_into(Session *session, Statement statement, Run *run) {
    if (!session_classify(session, &statement) || !witness_admit_own(session, &statement))
        return false;
    *run = (Run){ .statement = &statement, .sink = run->sink, .max_affected_rows = -1 };
    bool is_done = session_read(session, run);
    run->statement = NULL;
    return is_done;
}

bool session_ask(Session *session, Statement statement, size_t limit, Rows *rows) {
    rows_start(rows, &session->call->arena, limit);
    return session_ask_into(session, statement, &(Run){ .sink = &rows->sink });
}

bool session_ask_sql(Session *session, const char *sql, const char *params, Rows *rows) {
    Statement statement = { .text = str_of(sql),
                            .params = params ? json_parse(&session->call->arena, str_of(params), NULL) : NULL };
    return session_ask(session, statement, 0, rows);
}

void session_end(Session *session) {
    mask_leave_connection(session);
    session_release(session);
}
