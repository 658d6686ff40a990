/* Logging in to PostgreSQL with exactly what the target says. */
#ifndef AGENTDB_ENGINE_POSTGRES_CONNECT_H
#define AGENTDB_ENGINE_POSTGRES_CONNECT_H

#include "engine/postgres/link.h"

#ifndef AGENTDB_OMIT_POSTGRES
/* Tries each address of each host in turn. */
INTERNAL Conn *postgres_open(Call *, const Target *, const Tls *);
INTERNAL void postgres_close(Conn *);
#endif

#endif
