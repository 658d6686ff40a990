#include "engine/postgres/blockers.h"

#include "engine/lookout.h"
#include "engine/postgres/link.h"

#ifndef AGENTDB_OMIT_POSTGRES
static int64_t postgres_session_id(const Conn *base) {
    const PostgresConn *conn = (const PostgresConn *)base;
    return conn->process ? conn->process : PQbackendPID(conn->pg);
}

/* Those who wait for one row stand in a line, each behind the last. The one to name is at its head. */
static const char *const *postgres_blocker_queries(const Conn *conn) {
    static const char *const queries[] = {
        "WITH RECURSIVE ahead (pid) AS (SELECT pg_catalog.unnest(pg_catalog.pg_blocking_pids($1))"
        " UNION SELECT pg_catalog.unnest(pg_catalog.pg_blocking_pids(pid)) FROM ahead)"
        " SELECT pid AS session, usename AS user, state, NULLIF(query, '<insufficient privilege>') AS statement"
        " FROM pg_catalog.pg_stat_activity JOIN ahead USING (pid) WHERE pid <> $1"
        " ORDER BY pg_catalog.pg_blocking_pids(pid) <> '{}', xact_start LIMIT 1",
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
