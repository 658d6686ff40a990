/* COPY … FROM stdin, with the data that follows it in a file. */
#ifndef AGENTDB_ENGINE_POSTGRES_COPY_H
#define AGENTDB_ENGINE_POSTGRES_COPY_H

#include "engine/postgres/link.h"

#ifndef AGENTDB_OMIT_POSTGRES
/* For a link that has nothing under way. Returns the number of rows, or a negative one with the call failed. */
INTERNAL int64_t postgres_copy_in(PostgresLink *, const char *sql, Str data);
#endif

#endif
