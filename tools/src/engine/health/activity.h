/* The server's other sessions: what they run, and who waits for whom. */
#ifndef AGENTDB_ENGINE_HEALTH_ACTIVITY_H
#define AGENTDB_ENGINE_HEALTH_ACTIVITY_H

#include "engine/health/checkup.h"

/* Text that this role is not shown is NULL. */
typedef struct {
    const char *id, *user;
    const char *state;     /* in the server's words */
    const char *statement; /* redacted; the last one, if it is idle */
    const char *stop;      /* the statement that would end it */
    double seconds, transaction_seconds;
    bool is_here; /* in this database */
    bool is_running, is_in_transaction, is_waiting;
    const char *wanted; /* the lock that it waits for */
    Names blockers;
    bool guesses_blockers; /* the server does not say who holds the lock */
} ServerSession;

typedef struct {
    ServerSession *items;
    size_t count;
    NameMap places;
} ServerSessions;

/* The session with that id, which is added if it is new. NULL when memory runs out. Earlier ones may move. */
INTERNAL ServerSession *activity_session(Checkup *, ServerSessions *, const char *id);

/* Adds the rows of a query with the columns id, login, state, statement, stop, seconds, transaction_seconds, is_here,
 * is_running and is_waiting. */
INTERNAL void activity_take_sessions(Checkup *, ServerSessions *, const Rows *);

/* Adds the rows of a query with the columns waiter, blocker, mode, and the table's home and name. */
INTERNAL void activity_take_waits(Checkup *, ServerSessions *, const Rows *);

/* Makes the findings of the check activity or locks. A waiter whose blocker is unknown gets the transactions that are
 * older than its wait. */
INTERNAL bool activity_judge(Checkup *, ServerSessions *);

#endif
