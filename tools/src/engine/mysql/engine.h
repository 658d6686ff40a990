/* MySQL and MariaDB: the engine, and the parts that it is made of. */
#ifndef AGENTDB_ENGINE_MYSQL_ENGINE_H
#define AGENTDB_ENGINE_MYSQL_ENGINE_H

#include "engine/engine.h"

INTERNAL const Engine *mysql_engine(void);

INTERNAL const Driver *mysql_driver(void);
INTERNAL const struct CatalogSource *catalog_of_mysql(struct Session *);
INTERNAL bool plan_of_mysql(struct QueryPlan *);
INTERNAL int64_t estimate_in_mysql(struct QueryPlan *);
INTERNAL bool role_in_mysql(struct Role *);
INTERNAL const struct Checks *checks_of_mysql(void);
INTERNAL const struct MaskMethods *masks_of_mysql(void);
INTERNAL const struct ChangeDialect *changes_in_mysql(struct Session *);
INTERNAL const struct UndoMethods *undo_in_mysql(void);

#endif
