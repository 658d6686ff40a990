#include "engine/sqlite/engine.h"

#ifndef AGENTDB_OMIT_SQLITE

#include "engine/change/sql.h"
#include "engine/health/role_sql.h"
#include "engine/plan/sql.h"

const Engine *sqlite_engine(void) {
    static const Engine engine = {
        ENGINE_SQL_WORDS,
        .driver = sqlite_driver,
        .catalog = catalog_of_sqlite,
        .admit_to_plan = plan_sql_admit,
        .plan = plan_of_sqlite,
        .ping = role_sql_ping,
        .role = role_in_sqlite,
        .impact = impact_of_sql,
        .changes = changes_in_sqlite,
        .undo = undo_in_sqlite,
        .checks = checks_of_sqlite,
        .masks = masks_of_sqlite,
    };
    return &engine;
}

#endif
