/* Redis: the engine, and the parts that it is made of. */
#ifndef AGENTDB_ENGINE_REDIS_ENGINE_H
#define AGENTDB_ENGINE_REDIS_ENGINE_H

#include "engine/engine.h"

INTERNAL const Engine *redis_engine(void);

INTERNAL const Driver *redis_driver(void);
INTERNAL const struct CatalogSource *catalog_of_redis(struct Session *);
INTERNAL bool ping_redis(struct Session *);
INTERNAL bool write_check_in_redis(struct Session *, const Statement *);
INTERNAL bool impact_in_redis(struct Impact *);
INTERNAL const struct UndoMethods *undo_in_redis(void);
INTERNAL bool role_in_redis(struct Role *);
INTERNAL const struct Checks *checks_of_redis(void);
INTERNAL const struct MaskMethods *masks_of_redis(void);

#endif
