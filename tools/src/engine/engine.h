/* An engine is one object in one folder. It supplies steps; what to do with them is decided once, above it. */
#ifndef AGENTDB_ENGINE_ENGINE_H
#define AGENTDB_ENGINE_ENGINE_H

#include "engine/driver.h"

struct CatalogSource;
struct ChangeDialect;
struct Impact;
struct QueryPlan;
struct Role;
struct Session;

/* Everything that differs between engines. A part that an engine lacks is NULL. */
typedef struct {
    const Driver *(*driver)(void);
    const struct CatalogSource *(*catalog)(struct Session *); /* once connected; NULL when memory runs out */
    bool (*plan)(struct QueryPlan *);
    bool (*role)(struct Role *);
    bool (*impact)(struct Impact *);
    const struct ChangeDialect *(*changes)(struct Session *); /* a SQL engine's, once connected */
    const char *ping;                                         /* the least that makes a round trip */
} Engine;

/* NULL, with the call failed, for an engine that this build omits. */
INTERNAL const Engine *engine_for(Call *, EngineId);

#endif
