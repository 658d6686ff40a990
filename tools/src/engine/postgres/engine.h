/* PostgreSQL: the engine, and the parts that it is made of. */
#ifndef AGENTDB_ENGINE_POSTGRES_ENGINE_H
#define AGENTDB_ENGINE_POSTGRES_ENGINE_H

#include "engine/engine.h"

INTERNAL const Engine *postgres_engine(void);

INTERNAL const Driver *postgres_driver(void);
INTERNAL const struct CatalogSource *catalog_of_postgres(struct Session *);
INTERNAL bool plan_of_postgres(struct QueryPlan *);
INTERNAL int64_t estimate_in_postgres(struct QueryPlan *);
INTERNAL bool witness_in_postgres(struct Session *, const Statement *, bool is_strict, const char **doubt);
INTERNAL bool role_in_postgres(struct Role *);
INTERNAL const struct Checks *checks_of_postgres(void);
INTERNAL const struct MaskMethods *masks_of_postgres(void);
INTERNAL const struct ChangeDialect *changes_in_postgres(struct Session *);
INTERNAL const struct UndoMethods *undo_in_postgres(void);

#endif
