#include "engine/mongodb/cursor.h"

#ifndef AGENTDB_OMIT_MONGODB

#include "base/sha256.h"
#include "engine/mongodb/json.h"

enum { MONGODB_SEAL_DIGITS = 12, MONGODB_CURSOR_MAX_BYTES = 4096 };

/* The query goes in as BSON, so that another spelling of the same JSON is the same query. */
static Sha256 mongodb_cursor_seal(MongodbTask *task, Str content) {
    const MongoRequest *request = task->request;
    Buffer sealed = { .arena = &task->call->arena };
    mongodb_add_integer(&sealed, "action", request->action);
    mongodb_add_string(&sealed, "database", task->database);
    mongodb_add_string(&sealed, "collection", request->collection);
    mongodb_add_string(&sealed, "field", request->field);
    mongodb_add_json(task->call, &sealed, "body", request->body);
    mongodb_add_json(task->call, &sealed, "sort", request->sort);
    mongodb_add_json(task->call, &sealed, "projection", request->projection);
    buffer_add(&sealed, content);
    return sha256_of(buffer_text(&sealed));
}

bool mongodb_cursor_issue(MongodbTask *task, const MongodbValue *values, size_t count) {
    Buffer content = { .arena = &task->call->arena }, cursor = content;
    mongodb_begin(&content, NULL);
    for (size_t i = 0; i < count; i++)
        mongodb_add_value(&content, "", values[i]);
    mongodb_end(&content, 0);
    if (content.len > MONGODB_CURSOR_MAX_BYTES)
        return false;
    Sha256 seal = mongodb_cursor_seal(task, buffer_text(&content));
    buffer_add(&cursor, (Str){ seal.hex, MONGODB_SEAL_DIGITS });
    buffer_add_hex(&cursor, buffer_text(&content));
    task->run->next_cursor = buffer_text(&cursor).ptr;
    return true;
}

bool mongodb_cursor_refuse(MongodbTask *task) {
    return call_fail(task->call, ERROR_VALIDATION,
                     "Pass a nextCursor unchanged, with the collection, action, query, sort and projection that gave "
                     "it, or leave it out to start again.",
                     "the cursor does not belong to this query");
}

bool mongodb_cursor_read(MongodbTask *task, MongodbValue *values, size_t count) {
    Str cursor = str_of(task->request->cursor);
    Buffer content = { .arena = &task->call->arena };
    bson_t document;
    bson_iter_t at;
    if (cursor.len <= MONGODB_SEAL_DIGITS || cursor.len > MONGODB_SEAL_DIGITS + 2 * MONGODB_CURSOR_MAX_BYTES ||
        !text_add_unhexed(&content, str_skip(cursor, MONGODB_SEAL_DIGITS)))
        return mongodb_cursor_refuse(task);
    Sha256 seal = mongodb_cursor_seal(task, buffer_text(&content));
    if (memcmp(seal.hex, cursor.ptr, MONGODB_SEAL_DIGITS) != 0 || !mongodb_view(buffer_text(&content), &document) ||
        bson_count_keys(&document) != count || !bson_iter_init(&at, &document))
        return mongodb_cursor_refuse(task);
    for (size_t i = 0; i < count && bson_iter_next(&at); i++)
        values[i] = mongodb_copy_value(&task->call->arena, &at);
    return call_ok(task->call);
}

void mongodb_cursor_issue_position(MongodbTask *task, int64_t position) {
    uint64_t bits = BSON_UINT64_TO_LE((uint64_t)position);
    mongodb_cursor_issue(task, &(MongodbValue){ BSON_TYPE_INT64, { (const char *)&bits, sizeof bits } }, 1);
}

bool mongodb_cursor_read_position(MongodbTask *task, int64_t *position) {
    MongodbValue value = { 0 };
    uint64_t bits = UINT64_MAX;
    *position = task->request->offset;
    if (!task->request->cursor)
        return true;
    if (!mongodb_cursor_read(task, &value, 1))
        return false;
    if (value.type == BSON_TYPE_INT64)
        memcpy(&bits, value.bytes.ptr, sizeof bits);
    *position = (int64_t)BSON_UINT64_FROM_LE(bits);
    return (*position >= 0 && *position <= NUMBER_MAX_SAFE) || mongodb_cursor_refuse(task);
}

#endif
