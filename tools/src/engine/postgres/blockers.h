/* How PostgreSQL tells who holds a lock that a session waits for. */
#ifndef AGENTDB_ENGINE_POSTGRES_BLOCKERS_H
#define AGENTDB_ENGINE_POSTGRES_BLOCKERS_H

#include "engine/driver.h"

#ifndef AGENTDB_OMIT_POSTGRES
INTERNAL const BlockerSource *postgres_blockers(void);
#endif

#endif
