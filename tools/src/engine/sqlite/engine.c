#include "engine/sqlite/engine.h"

#ifndef AGENTDB_OMIT_SQLITE

const Engine *sqlite_engine(void) {
    static const Engine engine = {
        .driver = sqlite_driver,
        .catalog = catalog_of_sqlite,
        .plan = plan_of_sqlite,
        .role = role_in_sqlite,
        .ping = "SELECT 1",
    };
    return &engine;
}

#endif
