/* Whether a write can be taken back, and taking it back. */
#include "engine/mongodb/engine.h"

#ifndef AGENTDB_OMIT_MONGODB

#include "engine/change/impact.h"
#include "engine/mask/mask.h"
#include "engine/mongodb/capture.h"
#include "engine/mongodb/fetch.h"
#include "engine/mongodb/images.h"
#include "engine/mongodb/json.h"

static bool mongodb_start_own_task(Session *session, MongodbTask *task, bool will_write) {
    Run *run = ARENA_NEW(&session->call->arena, Run);
    *task = (MongodbTask){ .call = session->call };
    if (!run || !session_connect(session))
        return call_ok(session->call);
    run->target = session->target;
    *task = mongodb_task(session->call, session->conn, run);
    return mongodb_prepare(task, will_write);
}

static bool mongodb_end_own_task(MongodbTask *task) {
    arena_free(&task->output.scratch);
    return call_ok(task->call);
}

/* ---- Beforehand */

/* Whether the filter selects a document that the collection's validator would not let back in. */
static bool mongodb_selects_invalid(MongodbTask *task, const MongoRequest *request, const bson_t *listing) {
    const char *level = mongodb_string_at(listing, "cursor.firstBatch.0.options.validationLevel");
    const char *action = mongodb_string_at(listing, "cursor.firstBatch.0.options.validationAction");
    bson_iter_t validator;
    if (str_is(str_of(level), "off") || str_is(str_of(action), "warn") ||
        !mongodb_find(listing, "cursor.firstBatch.0.options.validator", &validator))
        return false;
    MongodbCommand command = mongodb_command(task, "count", request->collection);
    Buffer *out = &command.bson;
    size_t query = mongodb_begin(out, "query"), list = mongodb_begin_array(out, "$and");
    mongodb_add_json(task->call, out, "0", request->body);
    mongodb_end(out, list);
    list = mongodb_begin_array(out, "$nor");
    mongodb_add_value(out, "0", mongodb_copy_value(&task->call->arena, &validator));
    mongodb_end(out, list);
    mongodb_end(out, query);
    mongodb_add_integer(out, "limit", 1);
    const bson_t *reply = call_ok(task->call) ? mongodb_send(task, &command) : NULL;
    return reply && mongodb_integer_at(reply, "n");
}

/* A user who may not list the options is taken to have an ordinary collection. */
static const char *mongodb_why_collection_cannot(Session *session, const MongoRequest *request, bool may_filter) {
    MongodbTask task;
    const char *why_not = NULL;
    if (mongodb_start_own_task(session, &task, false)) {
        MongodbCommand command = mongodb_command(&task, "listCollections", NULL);
        size_t filter = mongodb_begin(&command.bson, "filter");
        mongodb_add_string(&command.bson, "name", request->collection);
        mongodb_end(&command.bson, filter);
        const bson_t *reply = mongodb_send(&task, &command);
        const char *type = reply ? mongodb_string_at(reply, "cursor.firstBatch.0.type") : NULL;
        if (type && strcmp(type, "collection") != 0)
            why_not = "a view or a time series has no documents of its own to put back";
        else if (type && mongodb_integer_at(reply, "cursor.firstBatch.0.options.capped"))
            why_not = "a capped collection drops documents by itself";
        else if (type && may_filter && mongodb_selects_invalid(&task, request, reply))
            why_not = "a document that it selects breaks the collection's validator, which would not let it back in";
        call_forgive_refusal(session->call);
    }
    mongodb_end_own_task(&task);
    return why_not;
}

/* Of the documents that the filter selects; 0 if the server will not say in time. */
static int64_t mongodb_selected_bytes(Session *session, const MongoRequest *request) {
    Call *call = session->call;
    Buffer pipeline = { .arena = &call->arena };
    buffer_add(&pipeline, STR("[{\"$match\":"));
    json_add_value(&pipeline, request->body);
    buffer_add(&pipeline, STR("},{\"$group\":{\"_id\":null,\"bytes\":{\"$sum\":{\"$bsonSize\":\"$$ROOT\"}}}}]"));
    Statement read = { .text = buffer_text(&pipeline),
                       .mongo = { .action = MONGO_AGGREGATE, .collection = request->collection } };
    Rows rows;
    int64_t bytes = 0;
    CallAside aside = call_begin_aside(call, IMPACT_COUNTING_MS);
    if (session_ask(session, read, 1, &rows) && rows.count)
        number_to_integer(row_text(rows.items, "bytes"), &bytes);
    call_end_aside(call, aside);
    return bytes;
}

static bool mongodb_foresee(Session *session, const Statement *statement, const Impact *impact, const char **why_not) {
    enum { ROW_BYTES = 20 }; /* what an image adds to its document, with an ObjectId */
    const MongoRequest *request = &statement->mongo;
    const ImpactChange *change = impact && impact->change_count ? impact->changes : NULL;
    /* Only the write itself may run a filter that is unproven, or show one the values behind a mask. */
    bool may_filter = request->action != MONGO_INSERT &&
                      (!impact || (change && change->basis == BASIS_COUNTED && !mask_has_rules(session)));
    if (request->action < MONGO_INSERT || request->action > MONGO_DELETE_ONE || request->plan_only)
        *why_not = statement->verdict.has_write_stage ? "what $out and $merge write is not recorded"
                                                      : "only inserts, updates and deletes are recorded";
    else
        *why_not = mongodb_why_collection_cannot(session, request, may_filter);
    if (*why_not || !change || change->basis != BASIS_COUNTED)
        return call_ok(session->call);
    if (request->upsert && change->action == CHANGE_INSERT)
        *why_not = mongodb_why_upsert_is_nameless(request);
    else if (mongodb_changes_many(request->action) && change->rows > 1 &&
             mongodb_selected_bytes(session, request) + change->rows * ROW_BYTES >
                 UNDO_MAX_BYTES / (change->action == CHANGE_UPDATE ? 2 : 1))
        *why_not = UNDO_TOO_LARGE;
    return call_ok(session->call);
}

static bool mongodb_capture(Session *session, Run *run, Capture *capture) {
    const char *why_not;
    if (!mongodb_foresee(session, run->statement, NULL, &why_not))
        return false;
    run->capture = why_not ? NULL : capture;
    return !why_not || capture_give_up(capture, "%s", why_not);
}

/* ---- Putting documents back */

static MongodbVerb mongodb_verb_back(const KeyedRow *row) {
    return !row->after.ptr ? MONGODB_INSERTS : !row->before.ptr ? MONGODB_DELETES : MONGODB_UPDATES;
}

static void mongodb_add_way_back(const void *subject, size_t index, Buffer *out, const char *key) {
    const KeyedRow *row = (const KeyedRow *)subject + index;
    if (!row->after.ptr) {
        mongodb_add_value(out, key, mongodb_document_in(row->before));
        return;
    }
    size_t statement = mongodb_begin(out, key);
    mongodb_add_selector(out, row, row->after, STR(""));
    if (row->before.ptr)
        mongodb_add_value(out, "u", mongodb_document_in(row->before));
    else
        mongodb_add_integer(out, "limit", 1);
    mongodb_end(out, statement);
}

/* Takes each row from its after-image to its before-image, in order. Returns how many it got through. */
static size_t mongodb_put_back(MongodbTask *task, KeyedRows rows) {
    size_t done = 0;
    while (done < rows.count && call_ok(task->call)) {
        const KeyedRow *first = &rows.items[done];
        MongodbBatch batch = { mongodb_verb_back(first), first->table, mongodb_add_way_back, first, .count = 1 };
        while (done + batch.count < rows.count && mongodb_verb_back(first + batch.count) == batch.verb)
            batch.count++;
        if (mongodb_batch_run(task, &batch) && batch.verb == MONGODB_UPDATES && batch.found < (int64_t)batch.count)
            call_fail(task->call, ERROR_DATABASE, NULL, "another client deleted a document during the undo");
        done += batch.done;
    }
    return done;
}

/* The last change is taken back first, so that a unique index meets only states that it has held before. */
static void mongodb_reverse_rows(KeyedRows rows) {
    for (size_t i = 0, j = rows.count; i + 1 < j; i++) {
        KeyedRow first = rows.items[i];
        rows.items[i] = rows.items[--j];
        rows.items[j] = first;
    }
}

/* Without a transaction, an undo that fails half way does again what it had undone. */
static void mongodb_redo(MongodbTask *task, KeyedRows undone, size_t total) {
    enum { REDO_MS = 30000 };
    Call *call = task->call;
    mongodb_reverse_rows(undone);
    for (size_t i = 0; i < undone.count; i++) {
        Str before = undone.items[i].before;
        undone.items[i].before = undone.items[i].after;
        undone.items[i].after = before;
    }
    CallAside aside = call_begin_aside(call, REDO_MS);
    size_t staying = undone.count - mongodb_put_back(task, undone);
    bool is_known = call->error.remains != REMAINS_UNKNOWN;
    call_end_aside(call, aside);
    if (staying)
        call->error.remains = is_known ? REMAINS_SOME : REMAINS_UNKNOWN;
    else
        call->effect = EFFECT_NONE;
    mongodb_say_outcome(call,
                        staying ? arena_printf(&call->arena, "%s%zu of %zu documents stay restored",
                                               is_known ? "" : "up to ", staying, total)
                                : "nothing was changed",
                        staying ? "Read the data to see which." : NULL);
}

static bool mongodb_find_obstacles(MongodbTask *task, Restoration *restoration, KeyedRows *rows) {
    return keyed_rows_of(restoration, mongodb_image_form(), rows) && mongodb_look_up_rows(task, *rows) &&
           keyed_check(restoration, rows);
}

static bool mongodb_check(Restoration *restoration) {
    MongodbTask task;
    if (mongodb_start_own_task(restoration->session, &task, true))
        mongodb_find_obstacles(&task, restoration, &(KeyedRows){ 0 });
    return mongodb_end_own_task(&task);
}

static bool mongodb_restore(Restoration *restoration) {
    Call *call = restoration->session->call;
    MongodbTask task;
    KeyedRows rows;
    if (!mongodb_start_own_task(restoration->session, &task, true) ||
        !mongodb_find_obstacles(&task, restoration, &rows))
        return mongodb_end_own_task(&task);
    mongodb_reverse_rows(rows);
    if (obstacles_exist(&restoration->obstacles)) {
        call_fail(call, ERROR_POLICY, NULL, "documents have changed since");
    } else if (task.conn->has_transactions) {
        mongodb_begin_transaction(&task);
        mongodb_put_back(&task, rows);
        if (call_ok(call) && restoration->commit_to(restoration))
            call->effect = EFFECT_POSSIBLE;
        if (!mongodb_end_transaction(&task) && call->error.remains != REMAINS_UNKNOWN) {
            call->effect = EFFECT_NONE;
            mongodb_say_outcome(call, "nothing was changed", NULL);
        }
    } else if (restoration->commit_to(restoration)) {
        call->effect = EFFECT_POSSIBLE;
        KeyedRows undone = { rows.form, rows.items, mongodb_put_back(&task, rows) };
        if (!call_ok(call) && call->error.remains != REMAINS_UNKNOWN)
            mongodb_redo(&task, undone, rows.count);
    }
    if (call_ok(call))
        call->effect = EFFECT_COMMITTED;
    return mongodb_end_own_task(&task);
}

const UndoMethods *undo_in_mongodb(void) {
    static const UndoMethods methods = {
        .foresee = mongodb_foresee,
        .capture = mongodb_capture,
        .check = mongodb_check,
        .restore = mongodb_restore,
        .show = mongodb_show_image,
    };
    return &methods;
}

#endif
