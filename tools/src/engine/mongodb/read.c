#include "engine/mongodb/read.h"

#ifndef AGENTDB_OMIT_MONGODB

#include "engine/mongodb/change.h"
#include "engine/mongodb/cursor.h"
#include "engine/mongodb/fetch.h"
#include "engine/mongodb/find.h"
#include "engine/mongodb/json.h"
#include "engine/mongodb/write.h"

#include <stdlib.h>

/* ---- Results that are paged by position */

typedef struct {
    MongodbTask *task;
    int64_t start;    /* of the page */
    int64_t position; /* of the next result */
    bool is_cut;
} MongodbWindow;

static bool mongodb_window_open(MongodbTask *task, MongodbWindow *window) {
    *window = (MongodbWindow){ .task = task };
    return mongodb_cursor_read_position(task, &window->start);
}

/* Counts a result that has been offered to the sink, or passed over. Returns whether more are wanted. */
static bool mongodb_window_count(MongodbWindow *window, bool was_taken) {
    window->is_cut = !was_taken;
    window->position += was_taken;
    return was_taken;
}

static bool mongodb_window_close(MongodbWindow *window) {
    MongodbTask *task = window->task;
    bool is_empty = window->position <= window->start;
    if (window->is_cut && !is_empty)
        mongodb_cursor_issue_position(task, window->position);
    bool needs_check = !window->is_cut && is_empty && task->request->collection;
    return needs_check ? mongodb_matched_nothing(task) : call_ok(task->call);
}

static bool mongodb_window_fill(MongodbWindow *window, MongodbCommand *command) {
    MongodbFetch fetch = mongodb_fetch(window->task, command);
    window->position = window->start;
    for (bson_t document; !window->is_cut && mongodb_fetch_next(&fetch, &document);)
        mongodb_window_count(window, mongodb_give(&window->task->output, &document, NULL));
    return mongodb_fetch_end(&fetch) && mongodb_window_close(window);
}

/* Begins a row of our own. Its memory is reused by the next. */
static Buffer *mongodb_begin_row(Buffer *row) {
    row->len = 0;
    mongodb_begin(row, NULL);
    return row;
}

/* ---- aggregate */

static void mongodb_add_stage(Buffer *out, MongodbIndex *index, const char *name, int64_t count) {
    size_t stage = mongodb_begin(out, mongodb_next_index(index));
    mongodb_add_integer(out, name, count);
    mongodb_end(out, stage);
}

static void mongodb_end_pipeline(MongodbTask *task, Buffer *out, size_t pipeline) {
    mongodb_end(out, pipeline);
    size_t cursor = mongodb_begin(out, "cursor");
    mongodb_add_integer(out, "batchSize", mongodb_first_batch_size(task));
    mongodb_end(out, cursor);
}

/* The server takes $out and $merge only as the last stage, and this one is always ours. */
static bool mongodb_run_aggregate(MongodbTask *task) {
    MongodbWindow window;
    if (!mongodb_window_open(task, &window) || !mongodb_check_pipeline(task))
        return false;
    MongodbCommand command = mongodb_command(task, "aggregate", task->request->collection);
    command.database = task->request->action == MONGO_OPERATIONS ? "admin" : NULL;
    Buffer *out = &command.bson;
    MongodbIndex index = { 0 };
    size_t pipeline = mongodb_begin_array(out, "pipeline"), wanted = task->run->sink->fetch_rows;
    JSON_EACH (stage, task->request->body) {
        mongodb_add_json(task->call, out, mongodb_next_index(&index), stage);
    }
    if (window.start)
        mongodb_add_stage(out, &index, "$skip", window.start);
    mongodb_add_stage(out, &index, "$limit", wanted ? (int64_t)wanted : NUMBER_MAX_SAFE);
    mongodb_end_pipeline(task, out, pipeline);
    return mongodb_window_fill(&window, &command);
}

/* ---- count and distinct */

static MongodbCommand mongodb_count_command(MongodbTask *task) {
    MongodbCommand command = mongodb_command(task, "count", task->request->collection);
    if (task->request->action == MONGO_COUNT)
        mongodb_add_json(task->call, &command.bson, "query", task->request->body);
    return command;
}

/* Without a filter the command count answers from metadata, which can be wrong after a crash or on shards. */
static MongodbCommand mongodb_count_all_command(MongodbTask *task) {
    MongodbCommand command = mongodb_command(task, "aggregate", task->request->collection);
    size_t pipeline = mongodb_begin_array(&command.bson, "pipeline"), stage = mongodb_begin(&command.bson, "0");
    mongodb_add_string(&command.bson, "$count", "n");
    mongodb_end(&command.bson, stage);
    mongodb_end_pipeline(task, &command.bson, pipeline);
    return command;
}

static bool mongodb_run_count(MongodbTask *task) {
    const Json *filter = task->request->body;
    bool counts_all =
        task->request->action == MONGO_COUNT && (!filter || (filter->type == JSON_OBJECT && !filter->count));
    MongodbCommand command = counts_all ? mongodb_count_all_command(task) : mongodb_count_command(task);
    const bson_t *reply = mongodb_send(task, &command);
    if (!reply)
        return false;
    int64_t count = mongodb_integer_at(reply, counts_all ? "cursor.firstBatch.0.n" : "n");
    if (!count && !mongodb_matched_nothing(task))
        return false;
    Buffer row = { .arena = &task->call->arena };
    mongodb_add_int64(mongodb_begin_row(&row), "count", count);
    mongodb_give_built(&task->output, &row);
    return call_ok(task->call);
}

static MongodbCommand mongodb_distinct_command(MongodbTask *task) {
    MongodbCommand command = mongodb_command(task, "distinct", task->request->collection);
    mongodb_add_string(&command.bson, "key", task->request->field);
    mongodb_add_json(task->call, &command.bson, "query", task->request->body);
    return command;
}

static bool mongodb_run_distinct(MongodbTask *task) {
    MongodbWindow window;
    MongodbCommand command = mongodb_distinct_command(task);
    const bson_t *reply = mongodb_window_open(task, &window) ? mongodb_send(task, &command) : NULL;
    bson_iter_t value;
    if (!reply)
        return false;
    if (!mongodb_items_at(reply, "values", &value))
        return call_fail(task->call, ERROR_DATABASE, NULL, "the server's reply has no \"values\"");
    bson_t *row = bson_new();
    while (!window.is_cut && bson_iter_next(&value)) {
        bson_reinit(row);
        bson_append_iter(row, "value", -1, &value);
        mongodb_window_count(&window, window.position < window.start || mongodb_give(&task->output, row, NULL));
    }
    bson_destroy(row);
    return mongodb_window_close(&window);
}

/* ---- listCollections */

typedef struct {
    const char *name, *type;
} MongodbListed;

static int mongodb_compare_listed(const void *a, const void *b) {
    return strcmp(((const MongodbListed *)a)->name, ((const MongodbListed *)b)->name);
}

/* The server's order is arbitrary, so they are sorted by name. */
static bool mongodb_run_list_collections(MongodbTask *task) {
    Arena *arena = &task->call->arena;
    MongodbWindow window;
    if (!mongodb_window_open(task, &window))
        return false;
    MongodbCommand command = mongodb_list_collections_command(task);
    mongodb_add_json(task->call, &command.bson, "filter", task->request->body);
    MongodbListed *all = NULL, *listed;
    size_t count = 0;
    MongodbFetch fetch = mongodb_fetch(task, &command);
    for (bson_t document; mongodb_fetch_next(&fetch, &document) && (listed = ARENA_PUSH(arena, all, count));)
        *listed = (MongodbListed){ arena_string(arena, str_of(mongodb_string_at(&document, "name"))),
                                   arena_string(arena, str_of(mongodb_string_at(&document, "type"))) };
    if (!mongodb_fetch_end(&fetch) || !all)
        return call_ok(task->call);
    qsort(all, count, sizeof *all, mongodb_compare_listed);
    Buffer row = { .arena = arena };
    for (window.position = window.start; !window.is_cut && window.position < (int64_t)count;) {
        mongodb_add_string(mongodb_begin_row(&row), "name", all[window.position].name);
        mongodb_add_string(&row, "type", all[window.position].type);
        mongodb_window_count(&window, mongodb_give_built(&task->output, &row));
    }
    return mongodb_window_close(&window);
}

static bool mongodb_run_describe(MongodbTask *task) {
    MongodbCommand command = mongodb_command(task, "listCollections", NULL);
    size_t filter = mongodb_begin(&command.bson, "filter");
    mongodb_add_string(&command.bson, "name", task->request->collection);
    mongodb_end(&command.bson, filter);
    MongodbFetch fetch = mongodb_fetch(task, &command);
    bson_t entry;
    if (mongodb_fetch_next(&fetch, &entry))
        mongodb_give(&task->output, &entry, NULL);
    return mongodb_fetch_end(&fetch);
}

static bool mongodb_run_list_indexes(MongodbTask *task) {
    MongodbCommand command = mongodb_command(task, "listIndexes", task->request->collection);
    if (!mongodb_check_collection(task))
        return false;
    MongodbFetch fetch = mongodb_fetch(task, &command);
    for (bson_t index; mongodb_fetch_next(&fetch, &index) && mongodb_give(&task->output, &index, NULL);)
        continue;
    if (!mongodb_fetch_end(&fetch) && str_is(str_of(task->call->error.code), "166"))
        task->call->error = (Error){ .kind = ERROR_NONE }; /* it is a view, which has none */
    return call_ok(task->call);
}

/* The sizes in bytes, without the storage engine's hundreds of counters. A sharded collection has a row a shard. */
static bool mongodb_run_stats(MongodbTask *task) {
    static const char pipeline[] =
        "[{\"$collStats\":{\"storageStats\":{}}},"
        "{\"$replaceRoot\":{\"newRoot\":{\"$mergeObjects\":[{\"shard\":\"$shard\"},\"$storageStats\"]}}},"
        "{\"$project\":{\"shard\":1,\"count\":1,\"size\":1,\"avgObjSize\":1,\"storageSize\":1,\"freeStorageSize\":1,"
        "\"capped\":1,\"nindexes\":1,\"totalIndexSize\":1,\"indexSizes\":1}}]";
    MongoRequest request = { .action = MONGO_AGGREGATE,
                             .collection = task->request->collection,
                             .body = json_parse(&task->call->arena, str_of(pipeline), NULL) };
    const MongoRequest *asked = task->request;
    task->request = &request;
    bool is_done = mongodb_check_collection(task) && mongodb_run_aggregate(task);
    task->request = asked;
    return is_done;
}

/* ---- Replies that are one document */

static bool mongodb_give_reply(MongodbTask *task, MongodbCommand *command) {
    static const char *const envelope[] = { "ok",      "$clusterTime", "operationTime",
                                            "command", "serverInfo",   "serverParameters",
                                            NULL };
    const bson_t *reply = mongodb_send(task, command);
    if (reply)
        mongodb_give(&task->output, reply, envelope);
    return call_ok(task->call);
}

/* option is NULL, or one that is switched on. */
static bool mongodb_run_on_admin(MongodbTask *task, const char *name, const char *option) {
    MongodbCommand command = mongodb_command(task, name, NULL);
    if (option)
        mongodb_add_boolean(&command.bson, option, true);
    command.database = "admin";
    return mongodb_give_reply(task, &command);
}

static MongodbCommand mongodb_planned_command(MongodbTask *task) {
    switch (task->request->action) {
    case MONGO_FIND:
    case MONGO_EXPLAIN:
        return json_is(task->request->body, JSON_ARRAY) ? mongodb_pipeline_command(task)
                                                        : mongodb_plain_find_command(task);
    case MONGO_AGGREGATE: return mongodb_pipeline_command(task);
    case MONGO_COUNT: return mongodb_count_command(task);
    case MONGO_DISTINCT: return mongodb_distinct_command(task);
    case MONGO_UPDATE:
    case MONGO_UPDATE_ONE:
    case MONGO_REPLACE:
    case MONGO_DELETE:
    case MONGO_DELETE_ONE: return mongodb_change_command(task);
    default:
        call_fail(task->call, ERROR_VALIDATION, "Only an action that has a filter or a pipeline has one.",
                  "MongoDB has no plan for this action");
        return mongodb_count_command(task);
    }
}

/* At the verbosity queryPlanner the server runs nothing. */
static bool mongodb_run_explain(MongodbTask *task) {
    MongodbCommand planned = mongodb_planned_command(task), command = { .bson = { .arena = &task->call->arena } };
    mongodb_end(&planned.bson, 0);
    mongodb_begin(&command.bson, NULL);
    mongodb_add_value(&command.bson, "explain", (MongodbValue){ BSON_TYPE_DOCUMENT, buffer_text(&planned.bson) });
    mongodb_add_string(&command.bson, "verbosity", task->request->is_timed ? "executionStats" : "queryPlanner");
    command.route = planned.route;
    return (task->request->upsert || mongodb_check_collection(task)) && mongodb_give_reply(task, &command);
}

bool mongodb_run_read(MongodbTask *task) {
    switch (task->request->plan_only ? MONGO_EXPLAIN : task->request->action) {
    case MONGO_FIND: return mongodb_run_find(task);
    case MONGO_OPERATIONS:
    case MONGO_AGGREGATE: return mongodb_run_aggregate(task);
    case MONGO_COUNT:
    case MONGO_ESTIMATED_COUNT: return mongodb_run_count(task);
    case MONGO_DISTINCT: return mongodb_run_distinct(task);
    case MONGO_EXPLAIN: return mongodb_run_explain(task);
    case MONGO_LIST_COLLECTIONS: return mongodb_run_list_collections(task);
    case MONGO_DESCRIBE: return mongodb_run_describe(task);
    case MONGO_LIST_INDEXES: return mongodb_run_list_indexes(task);
    case MONGO_STATS: return mongodb_run_stats(task);
    case MONGO_BUILD_INFO: return mongodb_run_on_admin(task, "buildInfo", NULL);
    case MONGO_CONNECTION_STATUS: return mongodb_run_on_admin(task, "connectionStatus", "showPrivileges");
    case MONGO_LIST_DATABASES: return mongodb_run_on_admin(task, "listDatabases", "nameOnly");
    default: return call_fail(task->call, ERROR_POLICY, NULL, "cannot run an action that writes as a read");
    }
}

#endif
