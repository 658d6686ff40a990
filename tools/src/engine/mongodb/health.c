/* MongoDB's health checks. Each pipeline gives its documents the names that the shared code reads. */
#include "engine/mongodb/engine.h"

#ifndef AGENTDB_OMIT_MONGODB

#include "base/clock.h"
#include "engine/health/activity.h"
#include "engine/health/indexes.h"
#include "engine/health/storage.h"
#include "engine/mask/mask.h"

/* What drivers add to every command, and what only repeats its subject. */
#define HEALTH_MONGO_UNSET_NOISE "{\"$unset\":[\"statement.lsid\",\"statement.comment\",\"statement.maxTimeMS\"]}"

static bool health_mongo_ask(Checkup *checkup, MongoAction action, const char *collection, const char *body,
                             const char *lack, Rows *rows) {
    Statement statement = { .text = str_of(body), .mongo = { .action = action, .collection = collection } };
    return checkup_ask(checkup, statement, lack, rows);
}

static const char *health_mongo_quoted(Arena *arena, const char *text) {
    Buffer quoted = { .arena = arena };
    json_add_string(&quoted, str_of(text));
    return buffer_text(&quoted).ptr;
}

/* The collection in a row's "ns", if that is in this database and not hidden; or NULL. */
static const char *health_mongo_collection(Checkup *checkup, const Row *row) {
    Str own = str_of(checkup->session->target->database), database, collection;
    bool is_here = str_cut(row_text(row, "ns"), '.', &database, &collection) && (!own.len || str_equal(database, own));
    return is_here && !mask_hides(checkup->session, NULL, collection.ptr) ? collection.ptr : NULL;
}

/* ---- Operations */

/* A write that meets a transaction's change does not wait for a lock: it tries again and again. */
#define HEALTH_MONGO_OPERATIONS(all_users)                                                                            \
    "[{\"$currentOp\":{\"allUsers\":" all_users                                                                       \
    "}},{\"$match\":{\"$or\":[{\"active\":true},{\"transaction\":{\"$exists\":true}}],"                               \
    "\"client\":{\"$exists\":true},\"command.pipeline.0.$currentOp\":{\"$exists\":false},\"command.hello\":{\"$"      \
    "exists\":false},"                                                                                                \
    "\"command.isMaster\":{\"$exists\":false}}},{\"$project\":{\"ns\":1,\"statement\":\"$command\","                  \
    "\"id\":{\"$toString\":{\"$ifNull\":[\"$opid\",{\"$concat\":[\"transaction of \",\"$client\"]}]}},"               \
    "\"login\":{\"$arrayElemAt\":[\"$effectiveUsers.user\",0]},\"is_running\":\"$active\","                           \
    "\"state\":{\"$concat\":[{\"$ifNull\":[\"$op\",\"idle\"]},{\"$ifNull\":[{\"$concat\":[\" on "                     \
    "\",\"$ns\"]},\"\"]}]},"                                                                                          \
    "\"stop\":{\"$concat\":[\"db.killOp(\",{\"$toString\":\"$opid\"},\")\"]},\"seconds\":{\"$divide\":[\"$microsecs_" \
    "running\",1e6]},"                                                                                                \
    "\"transaction_seconds\":{\"$divide\":[\"$transaction.timeOpenMicros\",1e6]},"                                    \
    "\"is_waiting\":{\"$or\":[\"$waitingForLock\",{\"$gt\":[\"$writeConflicts\",10]}]}}}," HEALTH_MONGO_UNSET_NOISE   \
    "]"

/* An idle transaction has no namespace, and may be about any database. */
static bool health_mongo_check_operations(Checkup *checkup) {
    ServerSessions sessions = { 0 };
    Rows rows;
    if (!health_mongo_ask(checkup, MONGO_OPERATIONS, NULL, HEALTH_MONGO_OPERATIONS("true"), NULL, &rows) &&
        health_mongo_ask(checkup, MONGO_OPERATIONS, NULL, HEALTH_MONGO_OPERATIONS("false"),
                         "The operations could not be read.", &rows))
        CHECKUP_NOTE(
            checkup,
            "This user lacks the inprog privilege (role clusterMonitor), so it is shown only its own operations.");
    activity_take_sessions(checkup, &sessions, &rows);
    for (size_t i = 0; i < rows.count; i++) {
        ServerSession *session = activity_session(checkup, &sessions, row_text(&rows.items[i], "id").ptr);
        if (session)
            session->is_here = !session->is_running || health_mongo_collection(checkup, &rows.items[i]);
    }
    return activity_judge(checkup, &sessions);
}

static bool health_mongo_check_slow(Checkup *checkup) {
    static const char pipeline[] =
        "[{\"$sort\":{\"millis\":-1}},{\"$limit\":500},{\"$project\":{\"ns\":1,\"millis\":1,\"statement\":\"$command\","
        "\"plan\":\"$planSummary\"}}," HEALTH_MONGO_UNSET_NOISE "]";
    Arena *arena = checkup->arena;
    StatementCost *costs = NULL;
    size_t count = 0;
    Rows rows;
    if (!health_mongo_ask(checkup, MONGO_AGGREGATE, "system.profile", pipeline,
                          "This check takes the profiler, which db.setProfilingLevel(1) turns on, and find on "
                          "system.profile (role dbAdmin).",
                          &rows))
        return false;
    for (const Row *row = rows.items; row && row < rows.items + rows.count; row++) {
        const char *collection = health_mongo_collection(checkup, row), *plan = row_text(row, "plan").ptr;
        if (collection && strcmp(collection, "system.profile") != 0 && ARENA_PUSH(arena, costs, count))
            costs[count - 1] =
                (StatementCost){ *plan ? arena_printf(arena, "%s (%s)", collection, plan) : collection,
                                 checkup_redact(checkup, (Statement){ .text = row_text(row, "statement") }), 1,
                                 checkup_number(row, "millis") };
    }
    checkup_add_costs(checkup, costs, count);
    CHECKUP_NOTE(checkup, "The profiler keeps only its latest operations, and only while it is on.");
    return true;
}

/* ---- Collections */

typedef bool HealthMongoVisit(Checkup *, const CatalogTable *, void *gathered);

/* It ends at the first refusal, since the privileges are seldom granted by collection. */
static void health_mongo_survey(Checkup *checkup, HealthMongoVisit *visit, void *gathered) {
    const Catalog *catalog = &checkup->catalog;
    int64_t end = clock_steady_ms() + STORAGE_SURVEY_MS;
    for (size_t i = 0; i < catalog->count; i++) {
        const CatalogTable *table = catalog->tables[i];
        if (clock_steady_ms() > end) {
            CHECKUP_NOTE(checkup, "There was time for only %zu of %zu collections.", i, catalog->count);
            return;
        }
        bool is_wanted = !table->is_hidden && !table->is_view;
        if (is_wanted && !visit(checkup, table, gathered))
            return;
    }
}

/* As the shell takes it, whatever its name. */
static const char *health_mongo_handle(Arena *arena, const CatalogTable *table) {
    return arena_printf(arena, "db.getCollection(%s)", health_mongo_quoted(arena, table->name));
}

static const char *health_mongo_add_index(Arena *arena, const CatalogTable *table, Names fields) {
    Buffer keys = { .arena = arena };
    for (size_t i = 0; i < fields.count; i++)
        buffer_printf(&keys, "%s%s: 1", i ? ", " : "", health_mongo_quoted(arena, fields.items[i]));
    return arena_printf(arena, "%s.createIndex({%s})", health_mongo_handle(arena, table), buffer_text(&keys).ptr);
}

static const char *health_mongo_drop_index(Arena *arena, const CatalogTable *table, const CatalogIndex *index) {
    return arena_printf(arena, "%s.dropIndex(%s)", health_mongo_handle(arena, table),
                        health_mongo_quoted(arena, index->name));
}

typedef struct {
    IdleIndex *items;
    size_t count;
} HealthMongoIdle;

/* Each shard counts for itself. */
static bool health_mongo_find_idle(Checkup *checkup, const CatalogTable *table, void *gathered) {
    static const char pipeline[] = "[{\"$indexStats\":{}},{\"$group\":{\"_id\":\"$name\",\"uses\":{\"$sum\":\"$"
                                   "accesses.ops\"},\"since\":{\"$max\":\"$accesses.since\"}}},"
                                   "{\"$match\":{\"uses\":0}},{\"$sort\":{\"_id\":1}},{\"$project\":{\"seconds\":{\"$"
                                   "divide\":[{\"$subtract\":[\"$$NOW\",\"$since\"]},1000]}}}]";
    HealthMongoIdle *idle = gathered;
    Rows rows;
    bool is_read =
        health_mongo_ask(checkup, MONGO_AGGREGATE, table->name, pipeline,
                         "Finding unused indexes takes the indexStats privilege (role clusterMonitor).", &rows);
    for (size_t i = 0; i < rows.count && ARENA_PUSH(checkup->arena, idle->items, idle->count); i++)
        idle->items[idle->count - 1] = (IdleIndex){ table, row_text(&rows.items[i], "_id").ptr,
                                                    .seconds = checkup_number(&rows.items[i], "seconds") };
    return is_read;
}

static bool health_mongo_check_indexes(Checkup *checkup) {
    HealthMongoIdle idle = { 0 };
    if (!indexes_judge(checkup))
        return false;
    if (checkup->catalog.lack)
        CHECKUP_NOTE(checkup, "%s", checkup->catalog.lack);
    health_mongo_survey(checkup, health_mongo_find_idle, &idle);
    indexes_judge_idle(checkup, idle.items, idle.count);
    return true;
}

typedef struct {
    StoredSize *items;
    size_t count;
} HealthMongoSizes;

static bool health_mongo_measure(Checkup *checkup, const CatalogTable *table, void *gathered) {
    HealthMongoSizes *sizes = gathered;
    Rows rows;
    if (!health_mongo_ask(checkup, MONGO_STATS, table->name, "{}", "Sizes take the collStats privilege (role read).",
                          &rows) ||
        !ARENA_PUSH(checkup->arena, sizes->items, sizes->count))
        return false;
    StoredSize *size = &sizes->items[sizes->count - 1];
    size->subject = table->label;
    size->reclaim =
        arena_printf(checkup->arena, "db.runCommand({compact: %s})", health_mongo_quoted(checkup->arena, table->name));
    for (const Row *shard = rows.items; shard && shard < rows.items + rows.count; shard++) {
        size->index_bytes += checkup_number(shard, "totalIndexSize");
        size->bytes += checkup_number(shard, "storageSize") + checkup_number(shard, "totalIndexSize");
        size->rows += checkup_number(shard, "count");
        size->free_bytes += checkup_number(shard, "freeStorageSize");
    }
    return true;
}

static bool health_mongo_check_storage(Checkup *checkup) {
    HealthMongoSizes sizes = { 0 };
    health_mongo_survey(checkup, health_mongo_measure, &sizes);
    storage_judge_sizes(checkup, sizes.items, sizes.count);
    return true;
}

const Checks *checks_of_mongodb(void) {
    static const Checks checks = {
        .run = { [CHECK_ACTIVITY] = health_mongo_check_operations,
                 [CHECK_LOCKS] = health_mongo_check_operations,
                 [CHECK_SLOW] = health_mongo_check_slow,
                 [CHECK_INDEXES] = health_mongo_check_indexes,
                 [CHECK_STORAGE] = health_mongo_check_storage },
        .add_index = health_mongo_add_index,
        .drop_index = health_mongo_drop_index,
    };
    return &checks;
}

#endif
