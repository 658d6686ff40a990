#include "engine/mongodb/engine.h"

#ifndef AGENTDB_OMIT_MONGODB

const Engine *mongodb_engine(void) {
    static const Engine engine = {
        .driver = mongodb_driver,
        .catalog = catalog_of_mongodb,
        .plan = plan_of_mongodb,
        .role = role_in_mongodb,
        .ping = "{}",
    };
    return &engine;
}

#endif
