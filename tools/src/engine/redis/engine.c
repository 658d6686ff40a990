#include "engine/redis/engine.h"

#ifndef AGENTDB_OMIT_REDIS

static bool redis_refuse_plan(Call *call, Statement *statement) {
    (void)statement;
    return call_fail(call, ERROR_VALIDATION, "COMMAND DOCS, with a command's name, gives its complexity.",
                     "Redis has no plans");
}

const Engine *redis_engine(void) {
    static const Engine engine = {
        .row_noun = "key",
        .narrowing = "Ask for a smaller range or COUNT",
        .driver = redis_driver,
        .catalog = catalog_of_redis,
        .admit_to_plan = redis_refuse_plan,
        .ping = ping_redis,
        .check_write = write_check_in_redis,
        .impact = impact_in_redis,
        .undo = undo_in_redis,
        .role = role_in_redis,
        .checks = checks_of_redis,
        .masks = masks_of_redis,
    };
    return &engine;
}

#endif
