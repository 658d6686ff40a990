#include "engine/postgres/engine.h"

#ifndef AGENTDB_OMIT_POSTGRES

#include "engine/change/sql.h"
#include "engine/health/role_sql.h"
#include "engine/plan/sql.h"

const Engine *postgres_engine(void) {
    static const Engine engine = {
        ENGINE_SQL_WORDS,
        .driver = postgres_driver,
        .catalog = catalog_of_postgres,
        .admit_to_plan = plan_sql_admit,
        .plan = plan_of_postgres,
        .estimate = estimate_in_postgres,
        .ping = role_sql_ping,
        .witness = witness_in_postgres,
        .role = role_in_postgres,
        .impact = impact_of_sql,
        .changes = changes_in_postgres,
        .undo = undo_in_postgres,
        .checks = checks_of_postgres,
        .masks = masks_of_postgres,
    };
    return &engine;
}

#endif
