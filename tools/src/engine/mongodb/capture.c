/* The documents are read first, and the change is then sent as one statement for each, which holds only while that
 * document is as it was read. So the images are true even where the server has no transactions. */
#include "engine/mongodb/capture.h"

#ifndef AGENTDB_OMIT_MONGODB

#include "engine/mongodb/images.h"
#include "engine/mongodb/json.h"
#include "guard/words.h"

enum { MONGODB_MOST_RETRIES = 100 };

typedef struct {
    MongodbTask *task;
    Capture *capture;
    const MongodbChange *change;
    KeyedRows rows;
    bool needs_filter; /* the update has the positional $, which means what the filter found */
} MongodbRecording;

static bool mongodb_run_unrecorded(MongodbTask *task, MongodbBatch *batch, const char *why_not) {
    return capture_give_up(task->run->capture, "%s", why_not) && mongodb_batch_run(task, batch);
}

/* ---- insert */

bool mongodb_insert_recorded(MongodbTask *task, MongodbBatch *batch) {
    Arena *arena = &task->call->arena;
    Capture *capture = task->run->capture;
    const MongodbValue *documents = batch->subject;
    KeyedRows rows = { mongodb_image_form(), ARENA_ARRAY(arena, KeyedRow, batch->count), batch->count };
    if (!rows.items)
        return call_out_of_memory(task->call);
    for (size_t i = 0; i < rows.count; i++) {
        const char *why_not = mongodb_why_not_storable(documents[i].bytes);
        bson_t document;
        bson_iter_t id;
        if (why_not || !mongodb_view(documents[i].bytes, &document) || !bson_iter_init_find(&id, &document, "_id"))
            return mongodb_run_unrecorded(task, batch, why_not ? why_not : "a document has no _id");
        rows.items[i] = mongodb_row_for(arena, batch->collection, mongodb_copy_value(arena, &id));
    }
    if (!call_ok(task->call) || !mongodb_look_up_rows(task, rows))
        return false;
    /* The server will stop at the first _id that is taken, and that document is not ours to take back. */
    for (rows.count = 0; rows.count < batch->count && !rows.items[rows.count].now.ptr;)
        rows.count++;
    if (!keyed_keep_unfinished(capture, rows))
        return false;
    mongodb_batch_run(task, batch);
    if (!capture->why_not && task->call->error.remains != REMAINS_UNKNOWN) {
        rows.count = batch->done;
        for (size_t i = 0; i < rows.count; i++)
            rows.items[i].after = mongodb_image_of(arena, &rows.items[i], documents[i].bytes);
        keyed_finish(capture, &rows, NULL, NULL);
    }
    return call_ok(task->call);
}

/* ---- Upserts that insert */

/* The member that gives the new document its _id, or NULL if the server would make one. */
static const Json *mongodb_find_id_member(const Json *root, bool *is_plain) {
    for (const Json *node = root; node; node = json_walk(root, node)) {
        bool names_id = node->key.ptr && (str_is(node->key, "_id") || str_starts_with(node->key, "_id."));
        for (const Json *above = node->parent; names_id && above && above != root; above = above->parent)
            names_id = !above->key.ptr || above->key.ptr[0] == '$';
        if (!names_id || node == root)
            continue;
        bool is_assigned = root->type == JSON_OBJECT && node->parent->parent == root &&
                           words_contain("$set $setoninsert", node->parent->key);
        bool is_operator = node->type == JSON_OBJECT && node->count && node->first->key.ptr[0] == '$' &&
                           !words_contain("$oid $date $number* $binary $uuid", node->first->key);
        *is_plain = str_is(node->key, "_id") && (node->parent == root || is_assigned) && !is_operator;
        return node;
    }
    return NULL;
}

static const Json *mongodb_upsert_id(const MongoRequest *request, bool *is_plain) {
    const Json *member = mongodb_find_id_member(request->body, is_plain);
    return member ? member : mongodb_find_id_member(request->update ? request->update : request->document, is_plain);
}

const char *mongodb_why_upsert_is_nameless(const MongoRequest *request) {
    bool is_plain = true;
    mongodb_upsert_id(request, &is_plain);
    return is_plain ? NULL : "the _id of the document that it would insert cannot be told beforehand";
}

/* {"$and": [filter], "_id": {"$eq": id}} */
static Str mongodb_narrow_filter(Arena *arena, Str filter, MongodbValue id) {
    Buffer out = { .arena = arena };
    mongodb_begin(&out, NULL);
    size_t list = mongodb_begin_array(&out, "$and");
    mongodb_add_value(&out, "0", (MongodbValue){ BSON_TYPE_DOCUMENT, filter });
    mongodb_end(&out, list);
    size_t test = mongodb_begin(&out, "_id");
    mongodb_add_value(&out, "$eq", id);
    mongodb_end(&out, test);
    mongodb_end(&out, 0);
    return buffer_text(&out);
}

/* Gives the one row its _id. Where the request has none we choose it, as the server would, through the filter. */
static bool mongodb_name_upsert(MongodbRecording *recording, MongodbChange *change) {
    Call *call = recording->task->call;
    const Json *member = mongodb_upsert_id(change->request, &(bool){ false });
    Buffer element = { .arena = &call->arena };
    bson_oid_t made;
    bson_oid_init(&made, NULL);
    MongodbValue id = { BSON_TYPE_OID, { (const char *)made.bytes, sizeof made.bytes } };
    if (!member)
        change->filter = mongodb_narrow_filter(&call->arena, change->filter, id);
    else if (mongodb_add_member(call, &element, member) && call_ok(call))
        id = (MongodbValue){ (bson_type_t)(uint8_t)element.data[0], str_skip(buffer_text(&element), 1 + sizeof "_id") };
    KeyedRow *row = ARENA_PUSH(&call->arena, recording->rows.items, recording->rows.count);
    if (row)
        *row = mongodb_row_for(&call->arena, change->request->collection, id);
    return call_ok(call);
}

/* ---- Updates and deletes */

static void mongodb_add_row_statement(const void *subject, size_t index, Buffer *out, const char *key) {
    const MongodbRecording *recording = subject;
    const KeyedRow *row = &recording->rows.items[index];
    size_t statement = mongodb_begin(out, key);
    mongodb_add_selector(out, row, row->before, recording->needs_filter ? recording->change->filter : STR(""));
    mongodb_add_operation_members(out, recording->change, false, false);
    mongodb_end(out, statement);
}

static bool mongodb_has_positional_operator(const Json *update) {
    for (const Json *node = update; node; node = json_walk(update, node))
        if (node->key.ptr && (str_ends_with(node->key, ".$") || str_contains(node->key, ".$.")))
            return true;
    return false;
}

/* Another client has changed the document at `at`. It is read again, or gives way if it no longer matches. */
static bool mongodb_read_row_again(MongodbRecording *recording, size_t at) {
    MongodbTask *task = recording->task;
    KeyedRows *rows = &recording->rows, fresh = { 0 };
    Str filter = recording->change->filter;
    if (mongodb_changes_many(task->request->action))
        filter = mongodb_narrow_filter(&task->call->arena, filter, mongodb_id_of(&rows->items[at]));
    if (!mongodb_select_rows(task, task->request->collection, filter, 1, SIZE_MAX, &fresh, &(size_t){ 0 }))
        return false;
    rows->items[at] = fresh.count ? fresh.items[0] : rows->items[--rows->count];
    return true;
}

/* Without a transaction. */
static void mongodb_run_rows_at_once(MongodbRecording *recording, MongodbBatch *batch) {
    Call *call = recording->task->call;
    for (int retries = 0; keyed_keep_unfinished(recording->capture, recording->rows); retries++) {
        if (mongodb_batch_run(recording->task, batch) || !batch->was_refused || !mongodb_met_another_client(call) ||
            retries == MONGODB_MOST_RETRIES)
            return;
        call->error = (Error){ .kind = ERROR_NONE };
        if (!mongodb_read_row_again(recording, batch->done))
            return;
        batch->count = recording->rows.count;
    }
}

/* An updated document that is gone was deleted by another client, and an undo must not bring it back. */
static bool mongodb_take_after_images(void *subject) {
    MongodbRecording *recording = subject;
    KeyedRows rows = recording->rows;
    bool deletes = mongodb_deletes(recording->task->request->action);
    if (!deletes && !mongodb_look_up_rows(recording->task, rows))
        return false;
    for (size_t i = 0; i < rows.count; i++)
        rows.items[i].after = deletes ? (Str){ 0 } : rows.items[i].now.ptr ? rows.items[i].now : rows.items[i].before;
    return true;
}

static bool mongodb_run_recording(MongodbRecording *recording, MongodbBatch *batch) {
    MongodbTask *task = recording->task;
    if (task->transaction.number)
        return mongodb_batch_run(task, batch) && mongodb_take_after_images(recording) &&
               keyed_keep(recording->capture, recording->rows);
    mongodb_run_rows_at_once(recording, batch);
    /* An upsert that did not insert has met a document that another client had just put there. */
    bool is_astray = batch->subject != recording && !batch->upserted.bytes.ptr;
    recording->rows.count = is_astray ? 0 : batch->done;
    if (!recording->capture->why_not && task->call->error.remains != REMAINS_UNKNOWN)
        keyed_finish(recording->capture, &recording->rows, mongodb_take_after_images, recording);
    return call_ok(task->call);
}

bool mongodb_change_recorded(MongodbTask *task, const MongodbChange *change, MongodbBatch *batch) {
    const MongoRequest *request = task->request;
    MongodbRecording recording = { .task = task,
                                   .capture = task->run->capture,
                                   .change = change,
                                   .rows = { .form = mongodb_image_form() },
                                   .needs_filter = mongodb_has_positional_operator(request->update) };
    size_t bytes, most_bytes = mongodb_deletes(request->action) ? UNDO_MAX_BYTES : UNDO_MAX_BYTES / 2;
    if (!mongodb_select_rows(task, request->collection, change->filter, !mongodb_changes_many(request->action),
                             most_bytes, &recording.rows, &bytes))
        return false;
    bool inserts = request->upsert && !recording.rows.count;
    const char *why_not = bytes > most_bytes ? UNDO_TOO_LARGE
                          : inserts          ? mongodb_why_upsert_is_nameless(request)
                                             : NULL;
    for (size_t i = 0; i < recording.rows.count && !why_not; i++)
        why_not = mongodb_why_not_storable(mongodb_document_in(recording.rows.items[i].before).bytes);
    if (why_not)
        return mongodb_run_unrecorded(task, batch, why_not);

    MongodbChange upsert = *change;
    if (inserts && !mongodb_name_upsert(&recording, &upsert))
        return false;
    *batch = mongodb_batch_of(&upsert);
    if (!inserts) {
        batch->add = mongodb_add_row_statement;
        batch->subject = &recording;
        batch->count = recording.rows.count;
    }
    bool is_done = mongodb_run_recording(&recording, batch);
    batch->subject = NULL;
    return is_done;
}

#endif
