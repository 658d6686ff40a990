#include "engine/mongodb/batch.h"

#ifndef AGENTDB_OMIT_MONGODB

#include "engine/writes.h"

enum { MONGODB_MAX_STATEMENTS = 100000 }; /* in one command */

void mongodb_say_outcome(Call *call, const char *outcome, const char *hint) {
    call->error.message = arena_printf(&call->arena, "%s: %s", outcome, call->error.message);
    if (hint)
        call->error.hint = hint;
}

const bson_t *mongodb_apply(MongodbTask *task, MongodbCommand *command) {
    Call *call = task->call;
    if (task->transaction.number)
        return mongodb_send_within(task, command);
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

/* ---- Batches */

MongodbCommand mongodb_batch_command(const MongodbBatch *batch, Arena *arena, size_t *end) {
    static const struct {
        const char *command, *list;
    } verbs[] = {
        [MONGODB_INSERTS] = { "insert", "documents" },
        [MONGODB_UPDATES] = { "update", "updates" },
        [MONGODB_DELETES] = { "delete", "deletes" },
    };
    MongodbCommand command = { .bson = { .arena = arena }, .route = MONGODB_TO_PRIMARY };
    Buffer *out = &command.bson;
    MongodbIndex index = { 0 };
    mongodb_begin(out, NULL);
    mongodb_add_string(out, verbs[batch->verb].command, batch->collection);
    size_t list = mongodb_begin_array(out, verbs[batch->verb].list);
    for (*end = batch->done; *end < batch->count && index.count < MONGODB_MAX_STATEMENTS; ++*end) {
        size_t fitting = out->len;
        batch->add(batch->subject, *end, out, mongodb_next_index(&index));
        if (out->len >= MONGODB_MAX_BYTES && *end > batch->done) {
            out->len = fitting;
            break;
        }
    }
    mongodb_end(out, list);
    return command;
}

static void mongodb_batch_heed(MongodbTask *task, MongodbBatch *batch, const bson_t *reply, size_t end) {
    bson_iter_t found;
    bson_t error;
    batch->found += mongodb_integer_at(reply, "n");
    batch->modified += mongodb_integer_at(reply, "nModified");
    if (mongodb_find(reply, "upserted.0._id", &found))
        batch->upserted = mongodb_copy_value(&task->call->arena, &found);
    batch->was_refused = mongodb_find(reply, "writeErrors.0", &found) && mongodb_document_of(&found, &error);
    if (batch->was_refused) {
        size_t index = (size_t)mongodb_integer_at(&error, "index");
        end = index < end - batch->done ? batch->done + index : end - 1;
        mongodb_fail_with(task, &error);
    }
    batch->done = end;
}

bool mongodb_batch_run(MongodbTask *task, MongodbBatch *batch) {
    while (batch->done < batch->count && call_ok(task->call)) {
        Arena memory = { 0 };
        size_t end;
        MongodbCommand command = mongodb_batch_command(batch, &memory, &end);
        const bson_t *reply = mongodb_apply(task, &command);
        batch->was_sent |= command.was_sent;
        batch->was_refused = false;
        if (reply)
            mongodb_batch_heed(task, batch, reply, end);
        arena_free(&memory);
    }
    return call_ok(task->call);
}

/* ---- Transactions */

static void mongodb_add_transaction(MongodbCommand *command, MongodbTransaction transaction) {
    mongodb_add_int64(&command->bson, "txnNumber", transaction.number);
    mongodb_add_boolean(&command->bson, "autocommit", false);
    if (!transaction.has_started)
        mongodb_add_boolean(&command->bson, "startTransaction", true);
    command->route = transaction.has_started ? MONGODB_TO_SAME_SERVER : MONGODB_TO_PRIMARY;
}

const bson_t *mongodb_send_within(MongodbTask *task, MongodbCommand *command) {
    if (task->transaction.number)
        mongodb_add_transaction(command, task->transaction);
    const bson_t *reply = mongodb_send(task, command);
    task->transaction.has_started |= command->was_sent;
    return reply;
}

void mongodb_begin_transaction(MongodbTask *task) {
    task->transaction = (MongodbTransaction){ .number = ++task->conn->link->transaction_count };
}

bool mongodb_end_transaction(MongodbTask *task) {
    MongodbTransaction transaction = task->transaction;
    bool commits = call_ok(task->call) && call_continues(task->call);
    task->transaction = (MongodbTransaction){ 0 };
    if (!transaction.has_started)
        return commits;
    MongodbCommand ending = mongodb_command(task, commits ? "commitTransaction" : "abortTransaction", NULL);
    mongodb_add_transaction(&ending, transaction);
    ending.database = "admin";
    if (!commits)
        mongodb_tidy(task, &ending);
    return commits && mongodb_apply(task, &ending);
}

#endif
