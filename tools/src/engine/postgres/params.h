/* A statement's parameters, as PostgreSQL takes them. */
#ifndef AGENTDB_ENGINE_POSTGRES_PARAMS_H
#define AGENTDB_ENGINE_POSTGRES_PARAMS_H

#include "engine/postgres/link.h"

#ifndef AGENTDB_OMIT_POSTGRES
typedef struct {
    int count;
    const char **values;
} PostgresParams;

/* Gives the server's description of a statement without running it, or NULL with the call failed. */
typedef PGresult *PostgresDescribe(PostgresLink *, const char *sql);

/* Only the server knows whether a JSON array is meant as an array or as JSON. */
INTERNAL bool postgres_must_describe(const Statement *);

INTERNAL bool postgres_bind(PostgresLink *, const Statement *, PostgresDescribe *, PostgresParams *);
#endif

#endif
