#include "engine/postgres/copy.h"

#include "base/number.h"
#include "base/text.h"

#ifndef AGENTDB_OMIT_POSTGRES
enum { POSTGRES_COPY_PIECE = 64 * 1024 };

static void postgres_send_copy_data(PostgresLink *link, Str data) {
    PGconn *pg = link->conn->pg;
    while (data.len && postgres_flush(link)) {
        size_t len = data.len < POSTGRES_COPY_PIECE ? data.len : POSTGRES_COPY_PIECE;
        postgres_check(link, PQputCopyData(pg, data.ptr, (int)len) == 1);
        data = str_skip(data, len);
    }
    if (postgres_flush(link))
        postgres_check(link, PQputCopyEnd(pg, NULL) == 1);
}

int64_t postgres_copy_in(PostgresLink *link, const char *sql, Str data) {
    PGconn *pg = link->conn->pg;
    int64_t count = -1;
    postgres_check(link, link->is_lost || PQexitPipelineMode(pg));
    postgres_send(link, sql);
    for (PGresult *result; (result = postgres_next_unpiped(link)); PQclear(result)) {
        ExecStatusType status = PQresultStatus(result);
        if (status == PGRES_COPY_IN) {
            postgres_send_copy_data(link, data);
        } else if (status != PGRES_COMMAND_OK || !number_to_integer(str_of(PQcmdTuples(result)), &count)) {
            call_fail(link->call, ERROR_VALIDATION, NULL, "the server did not take this for a COPY from the client");
            postgres_abandon(link);
        }
    }
    postgres_check(link, link->is_lost || PQenterPipelineMode(pg));
    return call_ok(link->call) ? count : -1;
}
#endif
