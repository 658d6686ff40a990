/* MongoDB: the engine, and the parts that it is made of. */
#ifndef AGENTDB_ENGINE_MONGODB_ENGINE_H
#define AGENTDB_ENGINE_MONGODB_ENGINE_H

#include "engine/engine.h"

INTERNAL const Engine *mongodb_engine(void);

INTERNAL const Driver *mongodb_driver(void);
INTERNAL Names review_in_mongodb(struct Session *, const Run *);
INTERNAL const struct CatalogSource *catalog_of_mongodb(struct Session *);
INTERNAL bool plan_admit_in_mongodb(Call *, Statement *);
INTERNAL bool plan_of_mongodb(struct QueryPlan *);
INTERNAL bool write_check_in_mongodb(struct Session *, const Statement *);
INTERNAL bool impact_in_mongodb(struct Impact *);
INTERNAL const struct UndoMethods *undo_in_mongodb(void);
INTERNAL bool ping_mongodb(struct Session *);
INTERNAL bool role_in_mongodb(struct Role *);
INTERNAL const struct Checks *checks_of_mongodb(void);
INTERNAL const struct MaskMethods *masks_of_mongodb(void);

#endif
