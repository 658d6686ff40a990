/* Oracle: the engine, and the parts that it is made of. */
#ifndef AGENTDB_ENGINE_ORACLE_ENGINE_H
#define AGENTDB_ENGINE_ORACLE_ENGINE_H

#include "engine/engine.h"

INTERNAL const Engine *oracle_engine(void);

INTERNAL const Driver *oracle_driver(void);
INTERNAL const struct CatalogSource *catalog_of_oracle(struct Session *);
INTERNAL bool plan_of_oracle(struct QueryPlan *);
INTERNAL bool ping_oracle(struct Session *);
INTERNAL bool role_in_oracle(struct Role *);

#endif
