#include "engine/postgres/engine.h"

#ifndef AGENTDB_OMIT_POSTGRES

const Engine *postgres_engine(void) {
    static const Engine engine = {
        .driver = postgres_driver,
        .catalog = catalog_of_postgres,
        .plan = plan_of_postgres,
        .role = role_in_postgres,
        .ping = "SELECT 1",
    };
    return &engine;
}

#endif
