/* A find's order, and filters for the documents on one side of a place in it. */
#ifndef AGENTDB_ENGINE_MONGODB_KEYSET_H
#define AGENTDB_ENGINE_MONGODB_KEYSET_H

#include "engine/mongodb/bson.h"

#ifndef AGENTDB_OMIT_MONGODB

enum { MONGODB_MAX_SORT_KEYS = 32 }; /* the server's limit */

typedef struct {
    const char *path;
    bool is_descending;
} MongodbSortKey;

/* The last key is _id, so no two documents tie. A place in it is one value for each key. */
typedef struct {
    MongodbSortKey keys[MONGODB_MAX_SORT_KEYS];
    size_t count;
} MongodbOrder;

/* False if the sort, which may be NULL, is not by fields alone. */
INTERNAL bool mongodb_order_of(const Json *sort, MongodbOrder *);

/* A document's value for a key. Missing is null, as it is to a sort; an array on the way is the value. */
INTERNAL MongodbValue mongodb_key_value(Arena *, const bson_t *, const char *path);

/* Whether a filter can say what sorts before and after this value. */
INTERNAL bool mongodb_is_comparable(MongodbValue);

/* Each adds a filter. The values must be comparable, and stand only where the server takes them as literals. */
INTERNAL void mongodb_add_after(Buffer *, const char *key, const MongodbOrder *, const MongodbValue *place);
INTERNAL void mongodb_add_up_to(Buffer *, const char *key, MongodbSortKey, MongodbValue);

#endif
#endif
