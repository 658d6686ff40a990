#include "engine/mongodb/change.h"

#ifndef AGENTDB_OMIT_MONGODB

#include "engine/mongodb/capture.h"
#include "engine/mongodb/fetch.h"
#include "engine/mongodb/images.h"
#include "engine/mongodb/json.h"
#include "engine/writes.h"

enum { MONGODB_TRANSACTION_TRIES = 20, MONGODB_CONFLICT_PAUSE_MS = 10 };

/* ---- Commands */

/* The server tells the two apart by their keys alone, and would replace a document with a careless update. */
static bool mongodb_check_update(Call *call, const Json *update) {
    static const char hint[] = "Name what to do to each field, as in {\"$set\":{\"age\":30}}. To replace the whole "
                               "document, use the action replace.";
    if (!update || !update->count)
        return call_fail(call, ERROR_VALIDATION, hint, "the update has no operator");
    JSON_EACH (member, update) {
        if (update->type == JSON_OBJECT && member->key.ptr[0] != '$')
            return call_fail(call, ERROR_VALIDATION, hint, "the update has the field \"%s\" where an operator belongs",
                             member->key.ptr);
    }
    return true;
}

bool mongodb_check_document(Call *call, const Json *document, const char *hint) {
    if (!json_is(document, JSON_OBJECT))
        return call_fail(call, ERROR_VALIDATION, "Write it as in {\"name\":\"Ada\"}.",
                         "a document must be a JSON object");
    JSON_EACH (member, document) {
        if (member->key.ptr[0] == '$')
            return call_fail(call, ERROR_VALIDATION, hint, "a document cannot have the operator \"%s\" as a field",
                             member->key.ptr);
    }
    return true;
}

static MongodbValue mongodb_encode(Call *call, const Json *source) {
    Buffer out = { .arena = &call->arena };
    mongodb_add_json(call, &out, NULL, source);
    return (MongodbValue){ json_is(source, JSON_ARRAY) ? BSON_TYPE_ARRAY : BSON_TYPE_DOCUMENT, buffer_text(&out) };
}

bool mongodb_encode_change(Call *call, const MongoRequest *request, MongodbChange *change) {
    bool replaces = request->action == MONGO_REPLACE;
    *change = (MongodbChange){ .request = request, .filter = mongodb_encode(call, request->body).bytes };
    if (!mongodb_deletes(request->action) &&
        (replaces ? mongodb_check_document(call, request->document, "To apply operators, use the action updateOne.")
                  : mongodb_check_update(call, request->update)))
        change->update = mongodb_encode(call, replaces ? request->document : request->update);
    return call_ok(call);
}

void mongodb_add_operation_members(Buffer *out, const MongodbChange *change, bool is_many, bool upserts) {
    if (mongodb_deletes(change->request->action)) {
        mongodb_add_integer(out, "limit", !is_many);
        return;
    }
    mongodb_add_value(out, "u", change->update);
    mongodb_add_boolean(out, "multi", is_many);
    mongodb_add_boolean(out, "upsert", upserts);
}

static void mongodb_add_whole_change(const void *subject, size_t index, Buffer *out, const char *key) {
    const MongodbChange *change = subject;
    (void)index;
    size_t statement = mongodb_begin(out, key);
    mongodb_add_value(out, "q", (MongodbValue){ BSON_TYPE_DOCUMENT, change->filter });
    mongodb_add_operation_members(out, change, mongodb_changes_many(change->request->action), change->request->upsert);
    mongodb_end(out, statement);
}

MongodbBatch mongodb_batch_of(const MongodbChange *change) {
    return (MongodbBatch){ .verb = mongodb_deletes(change->request->action) ? MONGODB_DELETES : MONGODB_UPDATES,
                           .collection = change->request->collection,
                           .add = mongodb_add_whole_change,
                           .subject = change,
                           .count = 1 };
}

MongodbCommand mongodb_change_command(MongodbTask *task) {
    MongodbChange change;
    mongodb_encode_change(task->call, task->request, &change);
    MongodbBatch batch = mongodb_batch_of(&change);
    return mongodb_batch_command(&batch, &task->call->arena, &(size_t){ 0 });
}

/* ---- Running */

Buffer mongodb_begin_report(MongodbTask *task) {
    Buffer row = { .arena = &task->call->arena };
    mongodb_begin(&row, NULL);
    mongodb_add_int64(&row, "affectedRows", task->run->affected_rows);
    return row;
}

static bool mongodb_send_change(MongodbTask *task, const MongodbChange *change, MongodbBatch *batch) {
    *batch = mongodb_batch_of(change);
    if (!(task->run->capture ? mongodb_change_recorded(task, change, batch) : mongodb_batch_run(task, batch)))
        return false;
    task->run->affected_rows =
        batch->verb == MONGODB_DELETES ? batch->found : batch->modified + (batch->upserted.bytes.ptr != NULL);
    return true;
}

static bool mongodb_change_at_once(MongodbTask *task, const MongodbChange *change, MongodbBatch *batch) {
    Call *call = task->call;
    if (mongodb_send_change(task, change, batch))
        return true;
    if (call->error.remains != REMAINS_UNKNOWN && mongodb_changes_many(task->request->action) &&
        (batch->done || (batch->was_refused && batch->count == 1))) {
        mongodb_say_outcome(call, "the write stopped, and any documents that it had changed stay changed",
                            "Read the data before you repeat it.");
        call->error.remains = REMAINS_SOME;
    }
    return false;
}

/* A write outside a transaction waits for another client. One inside fails at once, having changed nothing. */
static bool mongodb_change_in_transaction(MongodbTask *task, const MongodbChange *change, MongodbBatch *batch) {
    Call *call = task->call;
    for (int tries = 1;; tries++) {
        mongodb_begin_transaction(task);
        bool is_sent = mongodb_send_change(task, change, batch) && write_is_within_limit(call, task->run);
        if (mongodb_end_transaction(task))
            return true;
        task->run->affected_rows = -1;
        if (is_sent || tries == MONGODB_TRANSACTION_TRIES || !mongodb_met_another_client(call) || !task->conn->link)
            break;
        call->error = (Error){ .kind = ERROR_NONE };
        if (!call_sleep(call, tries * MONGODB_CONFLICT_PAUSE_MS))
            break;
    }
    if (batch->was_sent && call->error.kind != ERROR_POLICY && call->error.remains == REMAINS_NOTHING)
        mongodb_say_outcome(call, "nothing was changed", NULL);
    return false;
}

bool mongodb_run_change(MongodbTask *task) {
    Run *run = task->run;
    bool is_atomic = mongodb_could_pass(task->request->action, run->max_affected_rows) ||
                     (run->capture && task->conn->has_transactions);
    MongodbChange change;
    MongodbBatch batch;
    if (!mongodb_encode_change(task->call, task->request, &change))
        return false;
    if (!(is_atomic ? mongodb_change_in_transaction : mongodb_change_at_once)(task, &change, &batch) ||
        (!run->affected_rows && !mongodb_matched_nothing(task)))
        return false;

    bool deletes = batch.verb == MONGODB_DELETES, has_upserted = batch.upserted.bytes.ptr != NULL;
    Buffer row = mongodb_begin_report(task);
    mongodb_add_int64(&row, deletes ? "deletedCount" : "matchedCount", batch.found - has_upserted);
    if (!deletes)
        mongodb_add_int64(&row, "modifiedCount", batch.modified);
    if (has_upserted)
        mongodb_add_value(&row, "upsertedId", batch.upserted);
    mongodb_give_built(&task->output, &row);
    return call_ok(task->call);
}

#endif
