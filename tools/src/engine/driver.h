/* How an engine is spoken to. Gates, limits and rendering belong to the caller, never to a driver. */
#ifndef AGENTDB_ENGINE_DRIVER_H
#define AGENTDB_ENGINE_DRIVER_H

#include "connection/tls.h"
#include "engine/relatives.h"
#include "guard/statement.h"
#include "render/sink.h"

/* The first member of each driver's own connection. That outlives the call which opened it, so it owns its
 * memory. One thread at a time. */
typedef struct {
    bool is_spent;        /* set by the driver when it is broken or cannot be made clean: it will be closed */
    bool serves_one_call; /* the engine cannot reset a session, so it is never kept for another call */
    Relative relative;
    struct Tunnel *tunnel;     /* what it runs through, or NULL; drivers leave it alone */
    struct MaskSurvey *survey; /* and this: what masks have learnt of its catalog, or NULL */
    Arena survey_memory;
} Conn;

typedef struct Transaction Transaction;
typedef struct TransactionSteps TransactionSteps;
typedef struct Observer Observer;
typedef struct FileReport FileReport;
typedef struct BlockerSource BlockerSource;

typedef enum {
    ENDING_ROLLED_BACK, /* nothing stays, or nothing was begun */
    ENDING_COMMITTED,
    ENDING_PARTIAL, /* it failed, but some of it stays: DDL that committed itself, a table without transactions */
    ENDING_UNKNOWN, /* a commit, or what commits by itself, was sent and got no answer */
} Ending;

/* One statement's run. What a driver puts here lives in the call's arena. */
typedef struct {
    const Target *target;
    const Statement *statement;
    RowSink *sink;
    bool is_last;              /* the connection is closed afterwards, so what closing clears needs no reset */
    int64_t max_affected_rows; /* a write that changes more is rolled back; negative for no limit */
    int64_t lock_timeout_ms;   /* bounds each wait for a lock; 0 for no bound */
    FileReport *file;          /* where the statement is one; see engine/file/run.h */
    Observer *observers;       /* of a write; see engine/transaction.h */
    struct Capture *capture;   /* for an engine that takes its own images as it writes, or NULL */

    int64_t affected_rows;   /* stays negative where it does not apply */
    Ending ending;           /* of a write */
    bool matched_nothing;    /* MongoDB, where a misspelt field is no error */
    const char *timezone;    /* the session's, where the engine has one */
    const char *next_cursor; /* MongoDB: after the last document that the sink took. Redis: a scan's position */
    const char *notice;      /* sentences that must go with the rows, such as that they cover one node only */
} Run;

struct Session;

/* A method that fails records why in the call. Each ends by the call's deadline or cancellation, having
 * stopped the work on the server, and leaves no lock, transaction or setting behind. */
typedef struct {
    /* Logs in with exactly what the target says: nothing comes from the environment or from option files. */
    Conn *(*open)(Call *, const Target *, const Tls *);

    /* Runs where the engine itself refuses writes, and rolls back. It does not trust the verdict's class.
     * Stops fetching once the sink is full. */
    bool (*read)(Call *, Conn *, Run *);

    /* For anything that is not a read, a SQL engine has steps, which engine/transaction.c puts together. Any other has
     * write, which runs it once and for good. A full sink cuts the output, never the write. */
    const TransactionSteps *(*steps)(void);
    bool (*write)(Call *, Conn *, Run *);

    /* Optional, and only with a limit on rows: whether the statement's count is whole, and a rollback would take all of
     * it back. */
    bool (*can_be_limited)(struct Session *, const Statement *, int64_t max_affected_rows);

    /* Optional: how the session reads text before any setting of ours, and how to find who holds a lock. */
    ServerReading (*reading)(const Conn *);
    const BlockerSource *(*blockers)(void);

    /* Whether an idle connection still seems usable, without a round trip. */
    bool (*is_alive)(Conn *);

    void (*close)(Conn *);
} Driver;

#endif
