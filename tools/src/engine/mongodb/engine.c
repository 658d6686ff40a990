#include "engine/mongodb/engine.h"

#ifndef AGENTDB_OMIT_MONGODB

const Engine *mongodb_engine(void) {
    static const Engine engine = {
        .row_noun = "document",
        .narrowing = "Narrow the filter",
        .cursor_follows_rows = true,
        .driver = mongodb_driver,
        .review = review_in_mongodb,
        .catalog = catalog_of_mongodb,
        .admit_to_plan = plan_admit_in_mongodb,
        .plan = plan_of_mongodb,
        .ping = ping_mongodb,
        .check_write = write_check_in_mongodb,
        .impact = impact_in_mongodb,
        .undo = undo_in_mongodb,
        .role = role_in_mongodb,
        .checks = checks_of_mongodb,
        .masks = masks_of_mongodb,
    };
    return &engine;
}

#endif
