/* What the roles of the SQL engines share. */
#ifndef AGENTDB_ENGINE_HEALTH_ROLE_SQL_H
#define AGENTDB_ENGINE_HEALTH_ROLE_SQL_H

#include "engine/health/role.h"

INTERNAL bool role_sql_ping(Session *);

/* The one row of a query that has the columns version and name, or NULL with the call failed. */
INTERNAL const Row *role_ask(Role *, const char *sql);

/* It can write if there is a way, given as a reason in lower case. */
INTERNAL bool role_conclude_from(Role *, Str way_to_write);

#endif
