/* A session on an Oracle server, and a call's use of it. */
#ifndef AGENTDB_ENGINE_ORACLE_CONN_H
#define AGENTDB_ENGINE_ORACLE_CONN_H

#include "engine/driver.h"
#include "engine/oracle/oci.h"
#include "engine/watch.h"

#ifndef AGENTDB_OMIT_ORACLE

typedef struct {
    Conn base;
    Oci oci;
    void *env, *server, *service, *session;
    void *error, *break_error; /* one for each thread */
    bool is_attached, is_logged_in;
    bool is_lost;         /* nothing more can be sent */
    bool has_transaction; /* something has run since the last commit or rollback */
} OracleConn;

typedef struct {
    Call *call;
    const Target *target;
    OracleConn *conn;
    Watch watch;
    int32_t last_code; /* the number after ORA- in the failure that was recorded */
} OracleLink;

INTERNAL OracleConn *oracle_connect(Call *, const Target *, const Tls *);

/* Never commits. */
INTERNAL void oracle_disconnect(OracleConn *);

/* Until oracle_link_end, which must follow a failure too, the server is interrupted once the call must stop. */
INTERNAL bool oracle_link_begin(OracleLink *, Call *, const Target *, OracleConn *);

/* Rolls back what was not committed. */
INTERNAL void oracle_link_end(OracleLink *);

/* Comes before each round trip: whether the call goes on, with the trip bounded by the time that is left. */
INTERNAL bool oracle_may_send(OracleLink *);

/* value must have the attribute's exact type. */
INTERNAL bool oracle_get(OracleLink *, const void *handle, uint32_t type, uint32_t attribute, void *value);

#endif
#endif
