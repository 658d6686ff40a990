/* What the engine's other parts need of a connection. */
#ifndef AGENTDB_ENGINE_REDIS_DRIVER_H
#define AGENTDB_ENGINE_REDIS_DRIVER_H

#include "engine/driver.h"
#include "engine/redis/node.h"

/* The node that has the key, connected; NULL after a failure. */
INTERNAL RedisNode *redis_node_of_key(Call *, Conn *, const Target *, Str key);

#endif
