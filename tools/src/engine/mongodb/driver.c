/* The MongoDB driver, on libmongoc 1.x and 2.x. */
#include "engine/mongodb/engine.h"

#ifndef AGENTDB_OMIT_MONGODB

#include "engine/mongodb/read.h"
#include "engine/mongodb/write.h"

MongodbTask mongodb_task(Call *call, Conn *conn, Run *run) {
    const char *database = run->target->database;
    return (MongodbTask){
        .call = call,
        .conn = (MongodbConn *)conn,
        .run = run,
        .request = run->statement ? &run->statement->mongo : NULL,
        .database = database && *database ? database : "test", /* as in MongoDB's shell and drivers */
        .output = { .call = call, .sink = run->sink },
    };
}

static bool mongodb_run(Call *call, Conn *conn, Run *run, bool writes) {
    MongodbTask task = mongodb_task(call, conn, run);
    run->timezone = "UTC";
    bool ok = mongodb_prepare(&task, writes) && (writes ? mongodb_run_write(&task) : mongodb_run_read(&task));
    arena_free(&task.output.scratch);
    return ok;
}

static bool mongodb_read(Call *call, Conn *conn, Run *run) {
    return mongodb_run(call, conn, run, false);
}

/* What is only unproven, such as a find with $where, still runs as a read. */
static bool mongodb_write(Call *call, Conn *conn, Run *run) {
    const Statement *statement = run->statement;
    MongoAction action = statement->mongo.action;
    bool writes = (action >= MONGO_INSERT && action <= MONGO_DELETE_ONE) || action == MONGO_CREATE_INDEX ||
                  action == MONGO_DROP_INDEX || (action == MONGO_AGGREGATE && statement->verdict.has_write_stage);
    return mongodb_run(call, conn, run, writes && !statement->mongo.plan_only);
}

static bool mongodb_is_alive(Conn *conn) {
    return !conn->is_spent;
}

const Driver *mongodb_driver(void) {
    static const Driver driver = {
        .open = mongodb_open,
        .read = mongodb_read,
        .write = mongodb_write,
        .is_alive = mongodb_is_alive,
        .close = mongodb_close,
    };
    return &driver;
}

#endif
