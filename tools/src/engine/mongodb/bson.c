#include "engine/mongodb/bson.h"

#ifndef AGENTDB_OMIT_MONGODB

const char *mongodb_next_index(MongodbIndex *index) {
    return number_from_integer(&index->text, index->count++).ptr;
}

void mongodb_add_key(Buffer *out, bson_type_t type, const char *key) {
    if (!key)
        return;
    buffer_add_char(out, (char)type);
    buffer_add(out, (Str){ key, strlen(key) + 1 });
}

void mongodb_add_bits(Buffer *out, uint64_t bits, size_t byte_count) {
    uint64_t little_endian = BSON_UINT64_TO_LE(bits);
    buffer_add(out, (Str){ (const char *)&little_endian, byte_count });
}

void mongodb_add_counted(Buffer *out, Str text) {
    mongodb_add_bits(out, text.len + 1, 4);
    buffer_add(out, text);
    buffer_add_char(out, '\0');
}

static size_t mongodb_begin_as(Buffer *out, bson_type_t type, const char *key) {
    mongodb_add_key(out, type, key);
    size_t start = out->len;
    mongodb_add_bits(out, 0, 4);
    return start;
}

size_t mongodb_begin(Buffer *out, const char *key) {
    return mongodb_begin_as(out, BSON_TYPE_DOCUMENT, key);
}

size_t mongodb_begin_array(Buffer *out, const char *key) {
    return mongodb_begin_as(out, BSON_TYPE_ARRAY, key);
}

void mongodb_end(Buffer *out, size_t start) {
    buffer_add_char(out, '\0');
    uint32_t size = BSON_UINT32_TO_LE((uint32_t)(out->len - start));
    if (!out->failed)
        memcpy(out->data + start, &size, sizeof size);
}

void mongodb_add_int64(Buffer *out, const char *key, int64_t value) {
    mongodb_add_key(out, BSON_TYPE_INT64, key);
    mongodb_add_bits(out, (uint64_t)value, 8);
}

void mongodb_add_integer(Buffer *out, const char *key, int64_t value) {
    bool is_small = value >= INT32_MIN && value <= INT32_MAX;
    mongodb_add_key(out, is_small ? BSON_TYPE_INT32 : BSON_TYPE_INT64, key);
    mongodb_add_bits(out, (uint64_t)value, is_small ? 4 : 8);
}

void mongodb_add_double(Buffer *out, const char *key, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    mongodb_add_key(out, BSON_TYPE_DOUBLE, key);
    mongodb_add_bits(out, bits, 8);
}

void mongodb_add_boolean(Buffer *out, const char *key, bool value) {
    mongodb_add_key(out, BSON_TYPE_BOOL, key);
    mongodb_add_bits(out, value, 1);
}

void mongodb_add_string(Buffer *out, const char *key, const char *text) {
    mongodb_add_key(out, BSON_TYPE_UTF8, key);
    mongodb_add_counted(out, str_of(text));
}

void mongodb_add_value(Buffer *out, const char *key, MongodbValue value) {
    mongodb_add_key(out, value.type, key);
    buffer_add(out, value.bytes);
}

bool mongodb_find(const bson_t *document, const char *path, bson_iter_t *found) {
    bson_iter_t top;
    return bson_iter_init(&top, document) && bson_iter_find_descendant(&top, path, found);
}

int64_t mongodb_integer_at(const bson_t *document, const char *path) {
    bson_iter_t found;
    return mongodb_find(document, path, &found) ? bson_iter_as_int64(&found) : 0;
}

const char *mongodb_string_at(const bson_t *document, const char *path) {
    bson_iter_t found;
    return mongodb_find(document, path, &found) && BSON_ITER_HOLDS_UTF8(&found) ? bson_iter_utf8(&found, NULL) : NULL;
}

bool mongodb_items_at(const bson_t *document, const char *path, bson_iter_t *items) {
    bson_iter_t found;
    return mongodb_find(document, path, &found) && bson_iter_recurse(&found, items);
}

bool mongodb_document_of(const bson_iter_t *at, bson_t *view) {
    uint32_t size = 0;
    const uint8_t *bytes = NULL;
    bson_iter_document(at, &size, &bytes);
    return bytes && bson_init_static(view, bytes, size);
}

bool mongodb_view(Str bytes, bson_t *view) {
    return bytes.len && bson_init_static(view, (const uint8_t *)bytes.ptr, bytes.len);
}

MongodbValue mongodb_copy_value(Arena *arena, const bson_iter_t *at) {
    enum { HEAD = 4 + 1 + 1, TAIL = 1 }; /* of a document whose one element has the empty key */
    MongodbValue value = { BSON_TYPE_UNDEFINED, STR("") };
    bson_t holder;
    bson_init(&holder);
    if (bson_append_iter(&holder, "", 0, at)) {
        Str bytes = { (const char *)bson_get_data(&holder) + HEAD, holder.len - HEAD - TAIL };
        value = (MongodbValue){ bson_iter_type(at), arena_copy(arena, bytes) };
    }
    bson_destroy(&holder);
    return value;
}

#endif
