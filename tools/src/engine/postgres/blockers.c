#include "engine/postgres/blockers.h"

#include "engine/lookout.h"
#include "engine/postgres/link.h"

#ifndef AGENTDB_OMIT_POSTGRES
static int64_t postgres_session_id(const Conn *base) {
    const PostgresConn *conn = (const PostgresConn *)base;
    return conn->process ? conn->process : PQbackendPID(conn->pg);
}

/* Of several, the one that waits for nobody itself has been there longest. */
static const char *const *postgres_blocker_queries(const Conn *conn) {
    static const char *const queries[] = {
        "SELECT pid AS session, usename AS user, state, NULLIF(query, '<insufficient privilege>') AS statement"
        " FROM pg_catalog.pg_stat_activity WHERE pid = ANY (pg_catalog.pg_blocking_pids($1))"
        " ORDER BY wait_event_type IS NOT DISTINCT FROM 'Lock', xact_start LIMIT 1",
        NULL,
    };
    (void)conn;
    return queries;
}

const BlockerSource *postgres_blockers(void) {
    static const BlockerSource source = { "55P03", 1, postgres_session_id, postgres_blocker_queries };
    return &source;
}
#endif
