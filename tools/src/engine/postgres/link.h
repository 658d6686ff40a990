/* A PostgreSQL connection, and one call's use of it: commands go out in a pipeline and are read back in order. */
#ifndef AGENTDB_ENGINE_POSTGRES_LINK_H
#define AGENTDB_ENGINE_POSTGRES_LINK_H

#include "engine/driver.h"

#ifndef AGENTDB_OMIT_POSTGRES
#include <libpq-fe.h>

/* What a value's text is read as. */
typedef enum {
    POSTGRES_TEXT,
    POSTGRES_BOOLEAN,
    POSTGRES_INTEGER,
    POSTGRES_FLOAT,
    POSTGRES_DECIMAL,
    POSTGRES_BYTES,
    POSTGRES_JSON,
    POSTGRES_DATE, /* timestamps too */
    POSTGRES_TIME,
    POSTGRES_INTERVAL,
} PostgresForm;

typedef struct {
    Oid oid;
    const char *name;
    PostgresForm form; /* of the innermost elements, past any domain */
    int nesting;       /* 1 for an array of any dimensions, 2 for an array of a domain over an array, and so on */
    char delimiter;    /* between elements */
} PostgresType;

typedef struct {
    Conn base;
    PGconn *pg; /* non-blocking, and in pipeline mode for good */
    Tls tls;
    bool is_direct;           /* no pooler stands between, so the server process is ours alone */
    unsigned own_modes;       /* the session's, before any pin */
    int process;              /* the server process that last answered, or 0 */
    bool may_hold_statements; /* prepared ones, from a read that did not yet know whether it could release them */
    bool pins_backslashes;    /* the pins have standard_conforming_strings off */
    bool is_pinned;           /* the session has our settings, with this timeout */
    int64_t pinned_backstop_ms;
    Arena type_memory;
    PostgresType *types; /* those that had to be looked up */
    size_t type_count;
} PostgresConn;

/* When the call must stop, the server is told to cancel and has a moment to say how things ended. */
typedef struct {
    Call *call;
    PostgresConn *conn;
    const Target *target;
    RowSink *listener; /* takes the server's notices; NULL drops them */
    unsigned modes;    /* those that the statement was classified for */
    int64_t lock_timeout_ms;
    PGresult *found;     /* behind a pooler, what the session held when we came */
    bool has_only_read;  /* so that lists only what outlives a rollback */
    bool keeps_encoding; /* a file has declared another than UTF-8 */
    bool keeps_formats;  /* or has chosen its own for dates, which then come as text */
    bool may_have_set;   /* settings that no inventory shows */
    int open_syncs;      /* sent, and not yet answered */
    int64_t grace_end;   /* after a cancel, the time at which we stop listening; otherwise 0 */
    bool is_lost;        /* nothing more will be heard */
    bool is_committing;  /* the server's answer counts even when it comes after a cancel */
    bool is_tidying;     /* the call's outcome is settled: a failure only spends the connection */
} PostgresLink;

INLINE bool postgres_is_in_transaction(const PostgresLink *link) {
    return PQtransactionStatus(link->conn->pg) != PQTRANS_IDLE;
}

/* Queue one command, or the end of a round trip. After an error the server skips to the next sync. */
INTERNAL void postgres_send(PostgresLink *, const char *sql);
INTERNAL void postgres_send_bound(PostgresLink *, const char *sql, int param_count, const char *const *params);
INTERNAL void postgres_send_parse(PostgresLink *, const char *sql);
INTERNAL void postgres_send_describe(PostgresLink *);
INTERNAL void postgres_send_sync(PostgresLink *);

/* While corked, what is sent stays in the kernel, to leave together. Only where the system can. */
INTERNAL void postgres_cork(PostgresLink *, bool is_corked);

/* The current command's next good result, for the caller to clear; NULL when it has no more. An error goes
 * into the call. */
INTERNAL PGresult *postgres_next(PostgresLink *);

/* Read past so many commands, or up to the next sync. Both return whether the call is still well. */
INTERNAL bool postgres_skip(PostgresLink *, int command_count);
INTERNAL bool postgres_skip_to_sync(PostgresLink *);

/* The current command's only result, or NULL, having read up to the next sync. */
INTERNAL PGresult *postgres_last_before_sync(PostgresLink *);

/* Whether postgres_next would return without waiting, if need be after a wait until the steady clock's `until`. */
INTERNAL bool postgres_answers_by(PostgresLink *, int64_t until);

/* Stops the server's work and gives the connection up. */
INTERNAL void postgres_abandon(PostgresLink *);

/* For COPY, which has no place in a pipeline: the next result of a command that was sent outside one, as postgres_next
 * gives it; and a wait until all that is queued has been sent. */
INTERNAL PGresult *postgres_next_unpiped(PostgresLink *);
INTERNAL bool postgres_flush(PostgresLink *);

/* Gives the link up, with libpq's reason, unless its function has worked. */
INTERNAL void postgres_check(PostgresLink *, bool has_worked);

/* From now on the connection's notices go to the link's listener. NULL ends that, before the link goes. */
INTERNAL void postgres_listen(PostgresConn *, PostgresLink *);

/* libpq's message as one line. */
INTERNAL const char *postgres_first_line(Arena *, const char *message);

#endif
#endif
