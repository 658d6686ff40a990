#include "engine/mongodb/write.h"

#ifndef AGENTDB_OMIT_MONGODB

#include "engine/mongodb/fetch.h"
#include "engine/mongodb/indexes.h"
#include "engine/mongodb/json.h"
#include "engine/writes.h"

/* The server's limits on one command. */
enum { MONGODB_MAX_BYTES = 16 * 1024 * 1024, MONGODB_MAX_INSERTS = 100000 };

static const char mongodb_hint_look_first[] = "Read the data before you repeat it.";

/* ---- Commands */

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

static bool mongodb_check_document(Call *call, const Json *document, const char *hint) {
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

static bool mongodb_deletes(MongoAction action) {
    return action == MONGO_DELETE || action == MONGO_DELETE_ONE;
}

static bool mongodb_changes_many(MongoAction action) {
    return action == MONGO_UPDATE || action == MONGO_DELETE;
}

MongodbCommand mongodb_change_command(MongodbTask *task) {
    Call *call = task->call;
    const MongoRequest *request = task->request;
    bool deletes = mongodb_deletes(request->action), is_many = mongodb_changes_many(request->action);
    MongodbCommand command = mongodb_command(task, deletes ? "delete" : "update", request->collection);
    Buffer *out = &command.bson;
    size_t list = mongodb_begin_array(out, deletes ? "deletes" : "updates"), change = mongodb_begin(out, "0");
    mongodb_add_json(call, out, "q", request->body);
    if (deletes) {
        mongodb_add_integer(out, "limit", !is_many);
    } else {
        bool replaces = request->action == MONGO_REPLACE;
        if (replaces ? mongodb_check_document(call, request->document, "To apply operators, use the action updateOne.")
                     : mongodb_check_update(call, request->update))
            mongodb_add_json(call, out, "u", replaces ? request->document : request->update);
        mongodb_add_boolean(out, "multi", is_many);
        mongodb_add_boolean(out, "upsert", request->upsert);
    }
    mongodb_end(out, change);
    mongodb_end(out, list);
    command.route = MONGODB_TO_PRIMARY;
    return command;
}

/* ---- Outcomes */

static void mongodb_say_outcome(Call *call, const char *outcome, const char *hint) {
    call->error.message = arena_printf(&call->arena, "%s: %s", outcome, call->error.message);
    if (hint)
        call->error.hint = hint;
}

/* Sends a command that takes effect. The reply may still have writeErrors. */
static const bson_t *mongodb_apply(MongodbTask *task, MongodbCommand *command) {
    Call *call = task->call;
    command->has_write_concern = true;
    const bson_t *reply = mongodb_send(task, command);
    const char *unconfirmed = reply ? mongodb_string_at(reply, "writeConcernError.errmsg") : NULL;
    bool was_refused = call->error.kind == ERROR_DATABASE || str_is(str_of(call->error.code), "10107");
    if (unconfirmed && !bson_has_field(reply, "writeErrors"))
        write_outcome_is_unknown(call, arena_printf(&call->arena, "the replicas did not confirm it (%s)", unconfirmed));
    else if (!reply && command->was_sent && !was_refused)
        write_outcome_is_unknown(call, call->error.message);
    return call->error.kind == ERROR_NONE ? reply : NULL;
}

/* Fails the call if the reply says that a write in it failed. */
static bool mongodb_check_applied(MongodbTask *task, const bson_t *reply) {
    bson_iter_t first;
    bson_t error;
    return !mongodb_find(reply, "writeErrors.0", &first) || !mongodb_document_of(&first, &error) ||
           mongodb_fail_with(task, &error);
}

static Buffer mongodb_begin_report(MongodbTask *task) {
    Buffer row = { .arena = &task->call->arena };
    mongodb_begin(&row, NULL);
    mongodb_add_int64(&row, "affectedRows", task->run->affected_rows);
    return row;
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

/* Sends as many as fit in one command, and moves done past those that went in. */
static bool mongodb_insert_batch(MongodbTask *task, const MongodbInserts *inserts, size_t *done) {
    MongodbCommand command = mongodb_command(task, "insert", task->request->collection);
    size_t list = mongodb_begin_array(&command.bson, "documents"), end = *done;
    MongodbIndex index = { 0 };
    do
        mongodb_add_value(&command.bson, mongodb_next_index(&index), inserts->documents[end++]);
    while (end < inserts->count && index.count < MONGODB_MAX_INSERTS &&
           command.bson.len + inserts->documents[end].bytes.len < MONGODB_MAX_BYTES);
    mongodb_end(&command.bson, list);
    command.route = MONGODB_TO_PRIMARY;
    const bson_t *reply = mongodb_apply(task, &command);
    if (!reply) {
        if (*done)
            mongodb_say_outcome(task->call,
                                arena_printf(&task->call->arena, "the first %zu documents were inserted", *done), NULL);
        return false;
    }
    if (mongodb_check_applied(task, reply)) {
        *done = end;
        return true;
    }
    *done += (size_t)mongodb_integer_at(reply, "n");
    task->run->affected_rows = (int64_t)*done;
    if (inserts->count > 1)
        mongodb_say_outcome(task->call,
                            arena_printf(&task->call->arena, "inserted %zu of %zu documents, then document %zu failed",
                                         *done, inserts->count, *done + 1),
                            *done ? "Those before it stay inserted. Send only that one and the rest again." : NULL);
    return false;
}

static bool mongodb_run_insert(MongodbTask *task) {
    Call *call = task->call;
    Run *run = task->run;
    MongodbInserts inserts = { 0 };
    if (!mongodb_encode_inserts(call, task->request->body, &inserts))
        return false;
    if (run->max_affected_rows >= 0 && (int64_t)inserts.count > run->max_affected_rows)
        return call_fail(call, ERROR_POLICY, "Nothing was changed. Insert fewer, or ask the user about the limit.",
                         "cannot insert %zu documents: %s is %lld", inserts.count,
                         call_argument_name(call, "maxAffectedRows"), (long long)run->max_affected_rows);
    for (size_t done = 0; done < inserts.count;)
        if (!mongodb_insert_batch(task, &inserts, &done))
            return false;
    run->affected_rows = (int64_t)inserts.count;
    Buffer row = mongodb_begin_report(task);
    mongodb_add_int64(&row, "insertedCount", run->affected_rows);
    mongodb_add_value(&row, "insertedIds", (MongodbValue){ BSON_TYPE_ARRAY, buffer_text(&inserts.ids) });
    mongodb_give_built(&task->output, &row);
    return call_ok(call);
}

/* ---- Updates and deletes */

/* Counts what a reply says was changed, and begins the row that says so. */
static Buffer mongodb_report_change(MongodbTask *task, const bson_t *reply) {
    bool deletes = mongodb_deletes(task->request->action);
    bson_iter_t new_id;
    bool has_upserted = mongodb_find(reply, "upserted.0._id", &new_id);
    int64_t found = mongodb_integer_at(reply, "n"), modified = mongodb_integer_at(reply, "nModified");
    task->run->affected_rows = deletes ? found : modified + has_upserted;
    Buffer row = mongodb_begin_report(task);
    mongodb_add_int64(&row, deletes ? "deletedCount" : "matchedCount", found - has_upserted);
    if (!deletes)
        mongodb_add_int64(&row, "modifiedCount", modified);
    if (has_upserted)
        mongodb_add_value(&row, "upsertedId", mongodb_copy_value(&task->call->arena, &new_id));
    return row;
}

static bool mongodb_change_at_once(MongodbTask *task, MongodbCommand *command, Buffer *row) {
    const bson_t *reply = mongodb_apply(task, command);
    if (reply && mongodb_check_applied(task, reply))
        *row = mongodb_report_change(task, reply);
    else if (reply && mongodb_changes_many(task->request->action))
        mongodb_say_outcome(task->call, "the write stopped, and any documents that it had changed stay changed",
                            mongodb_hint_look_first);
    return call_ok(task->call);
}

static void mongodb_add_transaction(MongodbCommand *command, int64_t number) {
    mongodb_add_int64(&command->bson, "txnNumber", number);
    mongodb_add_boolean(&command->bson, "autocommit", false);
}

/* The library's own transactions would retry the commit. */
static bool mongodb_change_within_limit(MongodbTask *task, MongodbCommand *command, Buffer *row) {
    Call *call = task->call;
    int64_t number = ++task->conn->link->transaction_count;
    mongodb_add_transaction(command, number);
    mongodb_add_boolean(&command->bson, "startTransaction", true);
    const bson_t *reply = mongodb_send(task, command);
    if (reply && mongodb_check_applied(task, reply))
        *row = mongodb_report_change(task, reply);
    else if (command->was_sent)
        mongodb_say_outcome(call, "nothing was changed", NULL);

    bool commits = call_ok(call) && write_is_within_limit(call, task->run) && call_continues(call);
    MongodbCommand ending = mongodb_command(task, commits ? "commitTransaction" : "abortTransaction", NULL);
    mongodb_add_transaction(&ending, number);
    ending.database = "admin";
    ending.route = MONGODB_TO_SAME_SERVER;
    if (commits && mongodb_apply(task, &ending))
        return true;
    if (!commits && command->was_sent)
        mongodb_tidy(task, &ending);
    task->run->affected_rows = -1;
    return false;
}

static bool mongodb_run_change(MongodbTask *task) {
    int64_t limit = task->run->max_affected_rows;
    bool could_pass_limit = limit == 0 || (limit > 0 && mongodb_changes_many(task->request->action));
    MongodbCommand command = mongodb_change_command(task);
    Buffer row = { 0 };
    if (!call_ok(task->call))
        return false;
    if (could_pass_limit && !task->conn->has_transactions)
        return write_cannot_be_limited(task->call, "only a replica set can roll back, and this server stands alone");
    if (!(could_pass_limit ? mongodb_change_within_limit : mongodb_change_at_once)(task, &command, &row))
        return false;
    if (!task->run->affected_rows && !mongodb_matched_nothing(task))
        return false;
    mongodb_give_built(&task->output, &row);
    return call_ok(task->call);
}

/* ---- $out and $merge */

/* A missing source is looked for first, since $out would empty its target. */
static bool mongodb_run_write_stage(MongodbTask *task) {
    if (task->run->max_affected_rows >= 0)
        return write_cannot_be_limited(task->call, "$out and $merge neither count nor roll back");
    MongodbCommand command = mongodb_pipeline_command(task);
    command.route = MONGODB_TO_PRIMARY;
    if (mongodb_check_collection(task) && mongodb_apply(task, &command))
        write_report(task->run, STR(""));
    else if (command.was_sent && task->call->error.kind == ERROR_DATABASE && !task->call->error.hint)
        task->call->error.hint = "$out changes nothing when it fails, but what $merge had written stays.";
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

bool mongodb_run_write(MongodbTask *task) {
    MongoAction action = task->request->action;
    if (action == MONGO_CREATE_INDEX || action == MONGO_DROP_INDEX)
        return mongodb_run_index_change(task);
    return action == MONGO_INSERT      ? mongodb_run_insert(task)
           : action == MONGO_AGGREGATE ? mongodb_run_write_stage(task)
                                       : mongodb_run_change(task);
}

#endif
