#include "engine/mysql/engine.h"

#ifndef AGENTDB_OMIT_MYSQL

const Engine *mysql_engine(void) {
    static const Engine engine = {
        .driver = mysql_driver,
        .catalog = catalog_of_mysql,
        .plan = plan_of_mysql,
        .role = role_in_mysql,
        .ping = "SELECT 1",
    };
    return &engine;
}

#endif
