#include "engine/mongodb/fetch.h"
#include "engine/mongodb/batch.h"

#ifndef AGENTDB_OMIT_MONGODB

enum { MONGODB_BATCH_BYTES = 1024 * 1024, MONGODB_BATCH_UNCAPPED = 101, MONGODB_BATCH_MAX = 1002 };

int64_t mongodb_first_batch_size(const MongodbTask *task) {
    /* With room for one more than there can be, the server sees the end and closes its cursor. */
    size_t wanted = task->run->sink->fetch_rows;
    return wanted ? (int64_t)BSON_MIN(wanted + 1, MONGODB_BATCH_MAX) : MONGODB_BATCH_UNCAPPED;
}

static void mongodb_fetch_batch(MongodbFetch *fetch, MongodbCommand *command, const char *path) {
    MongodbTask *task = fetch->task;
    const bson_t *reply = mongodb_send_within(task, command);
    fetch->has_batch = reply && mongodb_items_at(reply, path, &fetch->batch);
    if (!reply)
        return;
    if (!fetch->has_batch)
        call_fail(task->call, ERROR_DATABASE, NULL, "the server's reply has no \"%s\"", path);
    fetch->cursor_id = mongodb_integer_at(reply, "cursor.id");
    fetch->batch_bytes = reply->len;
    fetch->batch_count = 0;
    Str database, collection;
    if (!fetch->collection && str_cut(str_of(mongodb_string_at(reply, "cursor.ns")), '.', &database, &collection))
        fetch->collection = arena_string(&task->call->arena, collection);
}

MongodbFetch mongodb_fetch(MongodbTask *task, MongodbCommand *command) {
    MongodbFetch fetch = { .task = task };
    mongodb_fetch_batch(&fetch, command, "cursor.firstBatch");
    return fetch;
}

/* Asks for as many documents as would make a small batch if they are like the last ones. */
static void mongodb_fetch_more(MongodbFetch *fetch) {
    Arena memory = { 0 };
    MongodbCommand command = { .bson = { .arena = &memory }, .route = MONGODB_TO_SAME_SERVER, .is_untimed = true };
    mongodb_begin(&command.bson, NULL);
    mongodb_add_int64(&command.bson, "getMore", fetch->cursor_id);
    mongodb_add_string(&command.bson, "collection", fetch->collection);
    mongodb_add_integer(&command.bson, "batchSize",
                        (int64_t)((uint64_t)fetch->batch_count * MONGODB_BATCH_BYTES / fetch->batch_bytes) + 1);
    mongodb_fetch_batch(fetch, &command, "cursor.nextBatch");
    arena_free(&memory);
}

bool mongodb_fetch_next(MongodbFetch *fetch, bson_t *document) {
    while (fetch->has_batch && !bson_iter_next(&fetch->batch)) {
        fetch->has_batch = false;
        if (fetch->batch.err_off)
            return call_fail(fetch->task->call, ERROR_DATABASE, NULL, "the server sent a batch that is corrupt");
        if (fetch->cursor_id)
            mongodb_fetch_more(fetch);
    }
    fetch->batch_count++;
    return fetch->has_batch &&
           (mongodb_document_of(&fetch->batch, document) ||
            call_fail(fetch->task->call, ERROR_DATABASE, NULL, "the server sent a result that is not a document"));
}

bool mongodb_fetch_end(MongodbFetch *fetch) {
    if (fetch->cursor_id) {
        MongodbCommand command = mongodb_command(fetch->task, "killCursors", fetch->collection);
        size_t cursors = mongodb_begin_array(&command.bson, "cursors");
        mongodb_add_int64(&command.bson, "0", fetch->cursor_id);
        mongodb_end(&command.bson, cursors);
        command.route = MONGODB_TO_SAME_SERVER;
        mongodb_tidy(fetch->task, &command);
    }
    return call_ok(fetch->task->call);
}

MongodbCommand mongodb_list_collections_command(MongodbTask *task) {
    MongodbCommand command = mongodb_command(task, "listCollections", NULL);
    mongodb_add_boolean(&command.bson, "nameOnly", true);
    mongodb_add_boolean(&command.bson, "authorizedCollections", true);
    return command;
}

bool mongodb_check_collection(MongodbTask *task) {
    Call *call = task->call;
    const char *name = task->request->collection;
    if (!call_ok(call))
        return false;
    MongodbCommand command = mongodb_list_collections_command(task);
    size_t filter = mongodb_begin(&command.bson, "filter");
    mongodb_add_string(&command.bson, "name", name);
    mongodb_end(&command.bson, filter);
    bson_t listed;
    MongodbFetch fetch = mongodb_fetch(task, &command);
    bool exists = mongodb_fetch_next(&fetch, &listed);
    if (!mongodb_fetch_end(&fetch) || exists) {
        call->error = (Error){ .kind = ERROR_NONE }; /* the answer stands if it cannot be checked */
        return call_ok(call);
    }
    const char *message =
        arena_printf(&call->arena, "collection \"%s\" does not exist in database \"%s\"", name, task->database);
    const char *hint =
        task->run->target->database
            ? "The action listCollections gives the names that exist."
            : arena_printf(&call->arena, "The URI names no database. Choose one with %s; listCollections names them.",
                           call_argument_name(call, "database"));
    return call_fail_with(call, (Error){ .kind = ERROR_DATABASE,
                                         .message = message,
                                         .hint = hint,
                                         .code = "26",
                                         .unknown = UNKNOWN_TABLE,
                                         .unknown_name = name });
}

#endif
