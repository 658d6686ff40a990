#include "engine/oracle/engine.h"

#ifndef AGENTDB_OMIT_ORACLE

#include "engine/change/sql.h"
#include "engine/plan/sql.h"

const Engine *oracle_engine(void) {
    static const Engine engine = {
        ENGINE_SQL_WORDS,       .driver = oracle_driver, .catalog = catalog_of_oracle, .admit_to_plan = plan_sql_admit,
        .plan = plan_of_oracle, .ping = ping_oracle,     .role = role_in_oracle,       .impact = impact_of_sql,
    };
    return &engine;
}

#endif
