/* The only way to a driver: a connection borrowed for one call. Whatever runs on it is bound by its masks. */
#ifndef AGENTDB_ENGINE_SESSION_H
#define AGENTDB_ENGINE_SESSION_H

#include "connection/profile.h"
#include "engine/engine.h"
#include "engine/mask/state.h"
#include "engine/pool.h"
#include "render/rows.h"

/* Starts as { .call, .target, .pool }, and connects on first use. Without a pool nothing is kept. */
typedef struct Session {
    Call *call;
    const Target *target;
    Pool *pool;
    const Settings *settings;              /* the connection's, or NULL */
    bool (*find_credentials)(void *owner); /* completes the target just before connecting; or NULL */
    void *owner;

    const Engine *engine;
    Conn *conn;
    Transaction *transaction;   /* the one that is under way, or NULL */
    const Target *plain_target; /* while target names a tunnel, the one that was given */
    Masks masks;
    Tls tls;
    Str key;      /* in the pool */
    bool is_warm; /* conn came from the pool and has not yet shown that it works */
} Session;

INTERNAL bool session_connect(Session *);

/* Fills in the run's target, clears its results, and connects. is_last holds only without a pool. */
INTERNAL bool session_prepare(Session *, Run *);

/* A read whose warm connection turns out to be dead, before anything was delivered, is tried again on another. */
INTERNAL bool session_read(Session *, Run *);

/* Runs the run's statement, which is anything but a read, once, and commits; a script's parts share one transaction.
 * Without rows of its own it gives one row of counts and new ids. After a failure, the error says what remains. */
INTERNAL bool session_write(Session *, Run *);

/* For a connected session. */
INTERNAL ServerReading session_reading(const Session *);

/* Makes a statement of the caller's mean, and be classed as, what it would in the engine's own client. It connects
 * where servers differ in that. A statement that is not settled runs under its dialect's defaults. */
INTERNAL bool session_settle(Session *, Statement *);

/* Classifies a statement of agentdb's own making, and fails the call unless it is one that can run. */
INTERNAL bool session_classify(Session *, Statement *);

/* Runs a statement of agentdb's own on the read path and keeps up to limit rows (0: all). Its engine is filled in
 * and it is classified (which parses it) but not gated, so users' text belongs in params, or must be quoted. */
INTERNAL bool session_ask(Session *, Statement, size_t limit, Rows *);

/* The same into the run's sink, for a caller that keeps no rows or wants the rest of the run's results. */
INTERNAL bool session_ask_into(Session *, Statement, Run *);

/* The same for SQL without a limit. params is NULL or the text of a JSON array. */
INTERNAL bool session_ask_sql(Session *, const char *sql, const char *params, Rows *);

/* Gives the connection back, or closes it. The session can be used again. */
INTERNAL void session_end(Session *);

#endif
