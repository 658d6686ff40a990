#include "engine/mongodb/write.h"

#ifndef AGENTDB_OMIT_MONGODB

#include "engine/mongodb/capture.h"
#include "engine/mongodb/engine.h"
#include "engine/mongodb/fetch.h"
#include "engine/mongodb/indexes.h"
#include "engine/mongodb/json.h"
#include "engine/session.h"
#include "engine/writes.h"

/* ---- Pipelines */

bool mongodb_check_pipeline(MongodbTask *task) {
    return json_is(task->request->body, JSON_ARRAY) ||
           call_fail(task->call, ERROR_VALIDATION, "Write it as in [{\"$match\":{\"age\":30}},{\"$count\":\"n\"}].",
                     "a pipeline must be an array of stages");
}

MongodbCommand mongodb_pipeline_command(MongodbTask *task) {
    MongodbCommand command = mongodb_command(task, "aggregate", task->request->collection);
    if (mongodb_check_pipeline(task))
        mongodb_add_json(task->call, &command.bson, "pipeline", task->request->body);
    mongodb_add_json(task->call, &command.bson, "cursor", NULL);
    return command;
}

/* ---- insert */

typedef struct {
    MongodbValue *documents;
    size_t count;
    Buffer ids; /* an array */
} MongodbInserts;

/* Gives the document an _id if it has none, since the server would not say which it chose. */
static bool mongodb_encode_insert(Call *call, const Json *source, MongodbInserts *inserts, MongodbIndex *index) {
    Buffer out = { .arena = &call->arena };
    if (!mongodb_check_document(call, source, "To apply operators, use the action update with upsert."))
        return false;
    mongodb_begin(&out, NULL);
    const Json *given = json_get(source, "_id");
    bson_oid_t made;
    if (given) {
        mongodb_add_member(call, &out, given);
    } else {
        bson_oid_init(&made, NULL);
        mongodb_add_value(&out, "_id",
                          (MongodbValue){ BSON_TYPE_OID, { (const char *)made.bytes, sizeof made.bytes } });
    }
    size_t id_start = 4 + 1 + sizeof "_id", id_end = out.len;
    JSON_EACH (member, source) {
        if (member != given)
            mongodb_add_member(call, &out, member);
    }
    mongodb_end(&out, 0);
    if (!call_ok(call))
        return false;
    if (out.len > MONGODB_MAX_BYTES)
        return call_fail(call, ERROR_VALIDATION, "Nothing was inserted. Make it smaller.",
                         "document %zu is larger than MongoDB's limit of 16 MiB", inserts->count + 1);
    mongodb_add_value(&inserts->ids, mongodb_next_index(index),
                      (MongodbValue){ (bson_type_t)(uint8_t)out.data[4], { out.data + id_start, id_end - id_start } });
    inserts->documents[inserts->count++] = (MongodbValue){ BSON_TYPE_DOCUMENT, buffer_text(&out) };
    return true;
}

/* All are encoded before any is sent, so that bad input changes nothing. */
static bool mongodb_encode_inserts(Call *call, const Json *body, MongodbInserts *inserts) {
    bool is_list = json_is(body, JSON_ARRAY);
    if (is_list && !body->count)
        return call_fail(call, ERROR_VALIDATION, "Give a document, or an array of them.", "there is nothing to insert");
    *inserts = (MongodbInserts){ .documents = ARENA_ARRAY(&call->arena, MongodbValue, is_list ? body->count : 1),
                                 .ids = { .arena = &call->arena } };
    if (!inserts->documents)
        return call_out_of_memory(call);
    MongodbIndex index = { 0 };
    mongodb_begin_array(&inserts->ids, NULL);
    const Json *source = is_list ? body->first : body;
    while (mongodb_encode_insert(call, source, inserts, &index) && is_list && source->next)
        source = source->next;
    mongodb_end(&inserts->ids, 0);
    return call_ok(call);
}

static void mongodb_add_document(const void *documents, size_t index, Buffer *out, const char *key) {
    mongodb_add_value(out, key, ((const MongodbValue *)documents)[index]);
}

static bool mongodb_send_inserts(MongodbTask *task, const MongodbInserts *inserts) {
    Call *call = task->call;
    MongodbBatch batch = { MONGODB_INSERTS, task->request->collection, mongodb_add_document, inserts->documents,
                           .count = inserts->count };
    if ((task->run->capture ? mongodb_insert_recorded : mongodb_batch_run)(task, &batch))
        return true;
    if (batch.was_refused)
        task->run->affected_rows = (int64_t)batch.done;
    if (batch.was_refused && batch.count > 1)
        mongodb_say_outcome(call,
                            arena_printf(&call->arena, "inserted %zu of %zu documents, then document %zu failed",
                                         batch.done, batch.count, batch.done + 1),
                            batch.done ? "Those before it stay inserted. Send only that one and the rest again."
                                       : NULL);
    else if (batch.done)
        mongodb_say_outcome(call, arena_printf(&call->arena, "the first %zu documents were inserted", batch.done),
                            NULL);
    if (batch.done && call->error.remains == REMAINS_NOTHING)
        call->error.remains = REMAINS_SOME;
    return false;
}

static bool mongodb_run_insert(MongodbTask *task) {
    Call *call = task->call;
    Run *run = task->run;
    MongodbInserts inserts = { 0 };
    if (!mongodb_encode_inserts(call, task->request->body, &inserts))
        return false;
    if (!mongodb_send_inserts(task, &inserts))
        return false;
    run->affected_rows = (int64_t)inserts.count;
    Buffer row = mongodb_begin_report(task);
    mongodb_add_int64(&row, "insertedCount", run->affected_rows);
    mongodb_add_value(&row, "insertedIds", (MongodbValue){ BSON_TYPE_ARRAY, buffer_text(&inserts.ids) });
    mongodb_give_built(&task->output, &row);
    return call_ok(call);
}

/* ---- $out and $merge */

static void mongodb_say_what_a_stage_leaves(MongodbTask *task) {
    Error *error = &task->call->error;
    JSON_EACH (stage, task->request->body)
        error->remains = json_get(stage, "$merge") ? REMAINS_UNKNOWN : error->remains;
    if (!error->hint)
        error->hint = "$out changes nothing when it fails, but what $merge had written stays.";
}

/* A missing source is looked for first, since $out would empty its target. */
static bool mongodb_run_write_stage(MongodbTask *task) {
    MongodbCommand command = mongodb_pipeline_command(task);
    command.route = MONGODB_TO_PRIMARY;
    if (mongodb_check_collection(task) && mongodb_apply(task, &command))
        write_report(task->run, STR(""));
    else if (command.was_sent && task->call->error.kind == ERROR_DATABASE)
        mongodb_say_what_a_stage_leaves(task);
    return call_ok(task->call);
}

/* ---- Indexes */

/* The server would create a collection whose name is misspelt. */
static bool mongodb_run_index_change(MongodbTask *task) {
    MongodbCommand command = mongodb_index_command(task);
    const bson_t *reply = mongodb_check_collection(task) ? mongodb_apply(task, &command) : NULL;
    if (!reply)
        return false;
    Buffer row = { .arena = &task->call->arena };
    mongodb_begin(&row, NULL);
    if (task->request->action == MONGO_DROP_INDEX) {
        mongodb_add_boolean(&row, "dropped", true);
    } else {
        mongodb_add_string(&row, "name", mongodb_index_name(row.arena, task->request));
        mongodb_add_boolean(&row, "created", !mongodb_string_at(reply, "note"));
    }
    mongodb_give_built(&task->output, &row);
    return call_ok(task->call);
}

bool write_check_in_mongodb(Session *session, const Statement *statement) {
    const MongoRequest *request = &statement->mongo;
    if (request->action < MONGO_INSERT || request->action > MONGO_DELETE_ONE)
        return true;
    return session_connect(session) &&
           (request->action == MONGO_INSERT
                ? mongodb_encode_inserts(session->call, request->body, &(MongodbInserts){ 0 })
                : mongodb_encode_change(session->call, request, &(MongodbChange){ 0 }));
}

bool mongodb_run_write(MongodbTask *task) {
    MongoAction action = task->request->action;
    if (action == MONGO_CREATE_INDEX || action == MONGO_DROP_INDEX)
        return mongodb_run_index_change(task);
    return action == MONGO_INSERT      ? mongodb_run_insert(task)
           : action == MONGO_AGGREGATE ? mongodb_run_write_stage(task)
                                       : mongodb_run_change(task);
}

#endif
