#include "engine/oracle/engine.h"

#ifndef AGENTDB_OMIT_ORACLE

const Engine *oracle_engine(void) {
    static const Engine engine = {
        .driver = oracle_driver,
        .catalog = catalog_of_oracle,
        .plan = plan_of_oracle,
        .role = role_in_oracle,
        .ping = "SELECT 1 FROM dual",
    };
    return &engine;
}

#endif
