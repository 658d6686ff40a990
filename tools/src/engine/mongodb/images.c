#include "engine/mongodb/images.h"

#ifndef AGENTDB_OMIT_MONGODB

#include "base/name_map.h"
#include "engine/mongodb/batch.h"
#include "engine/mongodb/fetch.h"

enum { MONGODB_LOOKUP_BYTES = 256 * 1024, MONGODB_FIRST_IMAGES = 1000 };

#define MONGODB_CHANGED_MARK "changed by another client"

const KeyedForm *mongodb_image_form(void) {
    static const char *const columns[] = { "_id", "document", NULL }, *const types[] = { "bson", "bson" };
    static const KeyedForm form = { .columns = columns, .types = types };
    return &form;
}

KeyedRow mongodb_row_for(Arena *arena, const char *collection, MongodbValue id) {
    char *key = arena_alloc(arena, id.bytes.len + 1);
    if (key) {
        key[0] = (char)id.type;
        memcpy(key + 1, id.bytes.ptr, id.bytes.len);
    }
    return (KeyedRow){ .table = collection,
                       .key = { VALUE_BYTES, key ? (Str){ key, id.bytes.len + 1 } : STR(""), false } };
}

MongodbValue mongodb_id_of(const KeyedRow *row) {
    Str key = row->key.text;
    return key.len ? (MongodbValue){ (bson_type_t)(uint8_t)key.ptr[0], str_skip(key, 1) }
                   : (MongodbValue){ BSON_TYPE_NULL, key };
}

Str mongodb_image_of(Arena *arena, const KeyedRow *row, Str document) {
    return image_of(arena, (Value[]){ row->key, { .kind = VALUE_BYTES, .text = document } }, 2);
}

MongodbValue mongodb_document_in(Str image) {
    return (MongodbValue){ BSON_TYPE_DOCUMENT, image_value(image, 1).text };
}

const char *mongodb_why_not_storable(Str document) {
    bson_t view;
    bson_iter_t field;
    if (!mongodb_view(document, &view) || !bson_iter_init(&field, &view))
        return "a document is corrupt";
    while (bson_iter_next(&field)) {
        uint32_t seconds = 1, increment = 1;
        if (BSON_ITER_HOLDS_TIMESTAMP(&field))
            bson_iter_timestamp(&field, &seconds, &increment);
        if (!seconds && !increment)
            return "a document has an empty timestamp, which the server replaces whenever it stores one";
        if (bson_iter_key(&field)[0] == '$')
            return "a document has a field that starts with $, which the server takes for an operator";
    }
    return NULL;
}

/* ---- Reading them */

/* The next document as a row whose image is in `now`. */
static bool mongodb_next_row(MongodbFetch *fetch, const char *collection, KeyedRow *row) {
    Call *call = fetch->task->call;
    Arena *scratch = &fetch->task->output.scratch;
    bson_t document;
    bson_iter_t id;
    if (!mongodb_fetch_next(fetch, &document))
        return false;
    if (!bson_iter_init_find(&id, &document, "_id"))
        return call_fail(call, ERROR_DATABASE, NULL, "a document of \"%s\" has no _id", collection);
    arena_reset(scratch);
    *row = mongodb_row_for(&call->arena, collection, mongodb_copy_value(scratch, &id));
    row->now = mongodb_image_of(&call->arena, row, (Str){ (const char *)bson_get_data(&document), document.len });
    return scratch->exhausted ? call_out_of_memory(call) : call_ok(call);
}

static MongodbFetch mongodb_fetch_documents(MongodbTask *task, const char *collection, Str filter, int64_t limit) {
    MongodbCommand command = mongodb_command(task, "find", collection);
    mongodb_add_value(&command.bson, "filter", (MongodbValue){ BSON_TYPE_DOCUMENT, filter });
    mongodb_add_integer(&command.bson, "limit", limit);
    mongodb_add_integer(&command.bson, "batchSize", MONGODB_FIRST_IMAGES);
    command.route = MONGODB_TO_PRIMARY;
    return mongodb_fetch(task, &command);
}

/* A cursor can pass a document twice, when another client moves it in the index. */
bool mongodb_select_rows(MongodbTask *task, const char *collection, Str filter, int64_t limit, size_t most_bytes,
                         KeyedRows *rows, size_t *bytes) {
    Arena *arena = &task->call->arena;
    NameMap seen = { .arena = arena };
    MongodbFetch fetch = mongodb_fetch_documents(task, collection, filter, limit);
    *bytes = 0;
    for (KeyedRow row = { 0 }; *bytes <= most_bytes && mongodb_next_row(&fetch, collection, &row);) {
        if (name_map_get(&seen, row.key.text))
            continue;
        row.before = row.now;
        *bytes += row.before.len;
        if (name_map_put(&seen, row.key.text, 0) && ARENA_PUSH(arena, rows->items, rows->count))
            rows->items[rows->count - 1] = row;
    }
    return mongodb_fetch_end(&fetch);
}

bool mongodb_look_up_rows(MongodbTask *task, KeyedRows rows) {
    Arena *arena = &task->call->arena;
    NameMap places = { .arena = arena };
    Buffer filter = { .arena = arena };
    for (size_t next = 0; next < rows.count && call_ok(task->call);) {
        const char *collection = rows.items[next].table;
        MongodbIndex index = { 0 };
        filter.len = 0;
        mongodb_begin(&filter, NULL);
        size_t id = mongodb_begin(&filter, "_id"), list = mongodb_begin_array(&filter, "$in");
        for (; next < rows.count && filter.len < MONGODB_LOOKUP_BYTES; next++) {
            rows.items[next].now = (Str){ 0 };
            name_map_put(&places, rows.items[next].key.text, next);
            mongodb_add_value(&filter, mongodb_next_index(&index), mongodb_id_of(&rows.items[next]));
        }
        mongodb_end(&filter, list);
        mongodb_end(&filter, id);
        mongodb_end(&filter, 0);
        MongodbFetch fetch = mongodb_fetch_documents(task, collection, buffer_text(&filter), 0);
        for (KeyedRow row = { 0 }; mongodb_next_row(&fetch, collection, &row);) {
            const NameEntry *place = name_map_get(&places, row.key.text);
            if (place)
                rows.items[place->value].now = row.now;
        }
        mongodb_fetch_end(&fetch);
    }
    return call_ok(task->call);
}

/* ---- Writing only what has not changed */

/* {"<key>": {"<test>": ["<variable>", {"$literal": value}]}} */
static void mongodb_add_comparison(Buffer *out, const char *key, const char *test, const char *variable,
                                   MongodbValue value) {
    size_t comparison = mongodb_begin(out, key), sides = mongodb_begin_array(out, test);
    mongodb_add_string(out, "0", variable);
    size_t literal = mongodb_begin(out, "1");
    mongodb_add_value(out, "$literal", value);
    mongodb_end(out, literal);
    mongodb_end(out, sides);
    mongodb_end(out, comparison);
}

/* {"$expr": {"$toInt": {"$cond": [{"$or": [it is another document, it is unchanged]}, 1, text that is no number]}}} */
static void mongodb_add_tripwire(Buffer *out, MongodbValue id, MongodbValue document) {
    size_t expression = mongodb_begin(out, "$expr"), conversion = mongodb_begin(out, "$toInt");
    size_t choice = mongodb_begin_array(out, "$cond"), condition = mongodb_begin(out, "0");
    size_t either = mongodb_begin_array(out, "$or");
    mongodb_add_comparison(out, "0", "$ne", "$_id", id);
    mongodb_add_comparison(out, "1", "$eq", "$$ROOT", document);
    mongodb_end(out, either);
    mongodb_end(out, condition);
    mongodb_add_integer(out, "1", 1);
    mongodb_add_string(out, "2", MONGODB_CHANGED_MARK);
    mongodb_end(out, choice);
    mongodb_end(out, conversion);
    mongodb_end(out, expression);
}

void mongodb_add_selector(Buffer *out, const KeyedRow *row, Str image, Str also) {
    size_t selector = mongodb_begin(out, "q"), id = mongodb_begin(out, "_id");
    mongodb_add_value(out, "$eq", mongodb_id_of(row));
    mongodb_end(out, id);
    /* A command has no room for a very large document twice. It was compared a moment ago, and that has to do. */
    if (row->before.len + row->after.len < MONGODB_MAX_BYTES / 2)
        mongodb_add_tripwire(out, mongodb_id_of(row), mongodb_document_in(image));
    if (also.len) {
        size_t others = mongodb_begin_array(out, "$and");
        mongodb_add_value(out, "0", (MongodbValue){ BSON_TYPE_DOCUMENT, also });
        mongodb_end(out, others);
    }
    mongodb_end(out, selector);
}

bool mongodb_met_another_client(const Call *call) {
    return call->error.kind == ERROR_DATABASE &&
           (str_is(str_of(call->error.code), "112") || str_contains(str_of(call->error.message), MONGODB_CHANGED_MARK));
}

Value mongodb_show_image(Arena *arena, const UndoTable *table, size_t column, Value value) {
    (void)table;
    Buffer holder = { .arena = arena };
    mongodb_begin(&holder, NULL);
    mongodb_add_value(&holder, "",
                      column ? (MongodbValue){ BSON_TYPE_DOCUMENT, value.text }
                             : mongodb_id_of(&(KeyedRow){ .key = value }));
    mongodb_end(&holder, 0);
    bson_t view;
    bson_iter_t at;
    bool is_sound = mongodb_view(buffer_text(&holder), &view) && bson_iter_init(&at, &view) && bson_iter_next(&at);
    const char *json = is_sound ? mongodb_json_of(arena, &at) : NULL;
    return json ? (Value){ .kind = VALUE_JSON, .text = str_of(json) } : value;
}

#endif
