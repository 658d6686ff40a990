/* The PostgreSQL driver's steps for anything that is not a read. */
#ifndef AGENTDB_ENGINE_POSTGRES_WRITE_H
#define AGENTDB_ENGINE_POSTGRES_WRITE_H

#include "engine/driver.h"

#ifndef AGENTDB_OMIT_POSTGRES
/* A transaction's link starts with a PostgresLink. */
INTERNAL const TransactionSteps *postgres_steps(void);
#endif

#endif
