/* The MongoDB driver, on libmongoc 1.x and 2.x. */
#include "engine/mongodb/engine.h"

#ifndef AGENTDB_OMIT_MONGODB

#include "engine/mongodb/change.h"
#include "engine/mongodb/read.h"
#include "engine/mongodb/write.h"
#include "engine/session.h"
#include "engine/writes.h"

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

static bool mongodb_can_be_limited(Session *session, const Statement *statement, int64_t limit) {
    Call *call = session->call;
    const MongoRequest *request = &statement->mongo;
    size_t count = json_is(request->body, JSON_ARRAY) ? request->body->count : 1;
    if (request->plan_only)
        return true;
    if (request->action == MONGO_AGGREGATE && statement->verdict.has_write_stage)
        return write_cannot_be_limited(call, "$out and $merge neither count nor roll back");
    if (request->action == MONGO_INSERT && (int64_t)count > limit)
        return call_fail(call, ERROR_POLICY, "Nothing was changed. Insert fewer, or ask the user about the limit.",
                         "cannot insert %zu documents: %s is %lld", count, call_argument_name(call, "maxAffectedRows"),
                         (long long)limit);
    if (request->action < MONGO_UPDATE || request->action > MONGO_DELETE_ONE ||
        !mongodb_could_pass(request->action, limit))
        return true;
    if (!session_connect(session))
        return false;
    MongodbTask task = mongodb_task(call, session->conn, &(Run){ .target = session->target });
    return mongodb_prepare(&task, true) &&
           (task.conn->has_transactions ||
            write_cannot_be_limited(call, "only a replica set can roll back, and this server stands alone"));
}

static bool mongodb_is_alive(Conn *conn) {
    return !conn->is_spent;
}

const Driver *mongodb_driver(void) {
    static const Driver driver = {
        .open = mongodb_open,
        .read = mongodb_read,
        .write = mongodb_write,
        .can_be_limited = mongodb_can_be_limited,
        .is_alive = mongodb_is_alive,
        .close = mongodb_close,
    };
    return &driver;
}

#endif
