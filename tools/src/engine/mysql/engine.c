#include "engine/mysql/engine.h"

#ifndef AGENTDB_OMIT_MYSQL

#include "engine/change/sql.h"
#include "engine/health/role_sql.h"
#include "engine/plan/sql.h"

const Engine *mysql_engine(void) {
    static const Engine engine = {
        ENGINE_SQL_WORDS,
        .driver = mysql_driver,
        .catalog = catalog_of_mysql,
        .admit_to_plan = plan_sql_admit,
        .plan = plan_of_mysql,
        .estimate = estimate_in_mysql,
        .ping = role_sql_ping,
        .role = role_in_mysql,
        .impact = impact_of_sql,
        .changes = changes_in_mysql,
        .undo = undo_in_mysql,
        .checks = checks_of_mysql,
        .masks = masks_of_mysql,
    };
    return &engine;
}

#endif
