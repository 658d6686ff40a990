/* Writing BSON into a Buffer. libbson's own writer aborts when memory runs out, and its JSON parser rounds. */
#ifndef AGENTDB_ENGINE_MONGODB_BSON_H
#define AGENTDB_ENGINE_MONGODB_BSON_H

#include "base/call.h"
#include "base/json.h"
#include "base/number.h"

#ifndef AGENTDB_OMIT_MONGODB

#include <bson/bson.h>

/* One value as it is encoded, without a key. */
typedef struct {
    bson_type_t type;
    Str bytes;
} MongodbValue;

/* The keys of an array's elements. Starts as zero. */
typedef struct {
    int64_t count;
    NumberText text;
} MongodbIndex;
INTERNAL const char *mongodb_next_index(MongodbIndex *);

/* Each gives the place that mongodb_end needs. A NULL key begins a document that is not inside another. */
INTERNAL size_t mongodb_begin(Buffer *, const char *key);
INTERNAL size_t mongodb_begin_array(Buffer *, const char *key);
INTERNAL void mongodb_end(Buffer *, size_t start);

/* An element's type and key, and the pieces that its value is made of. */
INTERNAL void mongodb_add_key(Buffer *, bson_type_t, const char *key);
INTERNAL void mongodb_add_bits(Buffer *, uint64_t bits, size_t byte_count);
INTERNAL void mongodb_add_counted(Buffer *, Str text);

/* Whole elements. An integer takes 32 bits if it fits them. */
INTERNAL void mongodb_add_integer(Buffer *, const char *key, int64_t);
INTERNAL void mongodb_add_int64(Buffer *, const char *key, int64_t);
INTERNAL void mongodb_add_double(Buffer *, const char *key, double);
INTERNAL void mongodb_add_boolean(Buffer *, const char *key, bool);
INTERNAL void mongodb_add_string(Buffer *, const char *key, const char *text);
INTERNAL void mongodb_add_value(Buffer *, const char *key, MongodbValue);

/* Reading. A path has dots between its keys; what is not there is 0, NULL or false. */
INTERNAL bool mongodb_find(const bson_t *, const char *path, bson_iter_t *found);
INTERNAL int64_t mongodb_integer_at(const bson_t *, const char *path);
INTERNAL const char *mongodb_string_at(const bson_t *, const char *path);
INTERNAL bool mongodb_items_at(const bson_t *, const char *path, bson_iter_t *items);
INTERNAL bool mongodb_document_of(const bson_iter_t *, bson_t *view);
INTERNAL bool mongodb_view(Str bytes, bson_t *view);
INTERNAL MongodbValue mongodb_copy_value(Arena *, const bson_iter_t *);

#endif
#endif
