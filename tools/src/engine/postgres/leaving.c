#include "engine/postgres/leaving.h"

#include "base/text.h"

#ifndef AGENTDB_OMIT_POSTGRES
/* An inventory has a row for each thing that the session holds: the command that releases it and, for a setting, the
 * one that brings it back. It may run under any search path, so all is qualified. */
#define POSTGRES_IS " OPERATOR(pg_catalog.=) "

/* A lock is released as often as it was taken. */
#define POSTGRES_LASTING                                                                                               \
    "SELECT pg_catalog.format('WITH RECURSIVE r(held) AS (SELECT true UNION ALL SELECT pg_catalog.pg_advisory_unlock"  \
    "%s(%s) FROM r WHERE held) TABLE r', CASE WHEN mode" POSTGRES_IS "'ShareLock' THEN '_shared' END,"                 \
    " CASE WHEN objsubid" POSTGRES_IS "1 THEN pg_catalog.format('%L::int8', pg_catalog.int8or(pg_catalog.int8shl("     \
    "classid::bigint, 32), objid::bigint)) ELSE pg_catalog.format('%L::int, %L::int', classid::int, objid::int) END)," \
    " '' FROM pg_catalog.pg_locks WHERE locktype" POSTGRES_IS "'advisory' AND pid" POSTGRES_IS                         \
    "pg_catalog.pg_backend_pid()"                                                                                      \
    " UNION ALL SELECT pg_catalog.format('DEALLOCATE %I', name), '' FROM pg_catalog.pg_prepared_statements"            \
    " WHERE from_sql"

#define POSTGRES_LASTING_DIGEST \
    "(SELECT COALESCE(pg_catalog.string_agg(a, '' ORDER BY a COLLATE \"C\"), '') FROM (" POSTGRES_LASTING ") l(a, b))"

static const char postgres_whole_inventory[] =
    "SELECT 'RESET SESSION AUTHORIZATION', pg_catalog.format('SET SESSION AUTHORIZATION %I', session_user)"
    " UNION ALL SELECT 'RESET ROLE', pg_catalog.format('SET ROLE %L', pg_catalog.current_setting('role'))"
    " UNION ALL SELECT pg_catalog.format('RESET %s', name),"
    " pg_catalog.format('SELECT pg_catalog.set_config(%L, %L, false)', name, setting) FROM pg_catalog.pg_settings"
    " WHERE source" POSTGRES_IS "'session' AND NOT pg_catalog.starts_with(name, 'transaction_')"
    " UNION ALL " POSTGRES_LASTING
    " UNION ALL SELECT pg_catalog.format('CLOSE %I', name), '' FROM pg_catalog.pg_cursors WHERE is_holdable"
    " UNION ALL SELECT pg_catalog.format('UNLISTEN %I', c), '' FROM pg_catalog.pg_listening_channels() c"
    " UNION ALL SELECT pg_catalog.format('DROP %s IF EXISTS pg_temp.%I CASCADE', CASE WHEN relkind" POSTGRES_IS
    "'v' THEN 'VIEW' WHEN relkind" POSTGRES_IS "'S' THEN 'SEQUENCE' ELSE 'TABLE' END, relname), ''"
    " FROM pg_catalog.pg_class WHERE relnamespace" POSTGRES_IS "pg_catalog.pg_my_temp_schema()"
    " AND relkind" POSTGRES_IS "ANY ('{r,p,v,S}') AND pg_catalog.oidne(pg_catalog.pg_my_temp_schema(), 0)";

/* The digest stays on the server until the transaction ends, so that a read is still one round trip. */
static const char postgres_read_inventory[] = POSTGRES_LASTING
    " UNION ALL SELECT '', pg_catalog.left(pg_catalog.set_config('agentdb.found', " POSTGRES_LASTING_DIGEST
    ", true), 0)";

static const char postgres_read_probe[] =
    "SELECT pg_catalog.int4div(1, (pg_catalog.current_setting('agentdb.found')" POSTGRES_IS POSTGRES_LASTING_DIGEST
    ")::int) AS nothing_left_behind";

enum { POSTGRES_RELEASE, POSTGRES_RESTORE };

void postgres_send_inventory(PostgresLink *link, bool is_for_read) {
    link->has_only_read = is_for_read;
    postgres_send(link, is_for_read ? postgres_read_inventory : postgres_whole_inventory);
}

void postgres_take_inventory(PostgresLink *link) {
    for (PGresult *result; (result = postgres_next(link));) {
        PQclear(link->found);
        link->found = result;
    }
}

void postgres_send_end_of_read(PostgresLink *link) {
    PostgresConn *conn = link->conn;
    if (conn->base.relative) { /* it has no advisory locks */
        postgres_send(link, "ROLLBACK");
        return;
    }
    if (conn->is_direct) {
        postgres_send(link, "SELECT pg_catalog.pg_advisory_unlock_all()");
        postgres_send(link, "DEALLOCATE ALL");
    } else if (link->has_only_read) {
        postgres_send(link, postgres_read_probe);
    } else {
        postgres_send(link, arena_printf(&link->call->arena,
                                         "SELECT pg_catalog.pg_advisory_unlock_all()"
                                         " WHERE pg_catalog.int4eq(pg_catalog.pg_backend_pid(), %d)",
                                         PQbackendPID(conn->pg)));
    }
    conn->may_hold_statements = !conn->is_direct;
    postgres_send(link, "ROLLBACK");
}

static bool postgres_inventory_has(const PGresult *inventory, const PGresult *other, int other_row) {
    for (int row = 0; row < PQntuples(inventory); row++)
        if (strcmp(PQgetvalue(inventory, row, POSTGRES_RELEASE), PQgetvalue(other, other_row, POSTGRES_RELEASE)) == 0 &&
            strcmp(PQgetvalue(inventory, row, POSTGRES_RESTORE), PQgetvalue(other, other_row, POSTGRES_RESTORE)) == 0)
            return true;
    return false;
}

/* Sends that column of each row that the other inventory lacks. */
static void postgres_send_differences(PostgresLink *link, const PGresult *inventory, const PGresult *other,
                                      int column) {
    for (int row = 0; row < PQntuples(inventory); row++)
        if (PQgetlength(inventory, row, column) && !postgres_inventory_has(other, inventory, row))
            postgres_send(link, PQgetvalue(inventory, row, column));
}

/* A failure leaves a transaction open and spends the connection, and a pooler then closes the server process. */
static void postgres_release_own(PostgresLink *link) {
    postgres_send(link, "BEGIN");
    if (link->may_have_set)
        postgres_send(link, "RESET ALL");
    postgres_send(link, link->has_only_read ? POSTGRES_LASTING : postgres_whole_inventory);
    postgres_send_sync(link);
    postgres_skip(link, link->may_have_set ? 3 : 2);
    PGresult *now = postgres_next(link);
    postgres_skip_to_sync(link);
    if (!now)
        return;
    postgres_send_differences(link, now, link->found, POSTGRES_RELEASE);
    postgres_send_differences(link, link->found, now, POSTGRES_RESTORE);
    PQclear(now);
    postgres_send(link, "END");
}

void postgres_tidy(PostgresLink *link) {
    PostgresConn *conn = link->conn;
    link->is_tidying = true;
    while (link->open_syncs && !link->is_lost)
        postgres_skip_to_sync(link);
    if (!link->is_lost && postgres_is_in_transaction(link)) {
        postgres_send(link, "ROLLBACK");
        if (conn->is_direct)
            postgres_send(link, "DISCARD ALL");
        else if (link->found)
            postgres_release_own(link);
        postgres_send_sync(link);
        postgres_skip_to_sync(link);
        conn->is_pinned = false;
    }
    conn->base.is_spent |= postgres_is_in_transaction(link);
    PQclear(link->found);
    link->found = NULL;
    link->is_tidying = false;
}
#endif
