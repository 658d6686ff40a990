#include "engine/redis/engine.h"

#ifndef AGENTDB_OMIT_REDIS

const Engine *redis_engine(void) {
    static const Engine engine = {
        .driver = redis_driver,
        .catalog = catalog_of_redis,
        .role = role_in_redis,
        .ping = "PING",
    };
    return &engine;
}

#endif
