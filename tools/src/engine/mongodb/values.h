/* BSON to the sink, as relaxed Extended JSON that finds the same value when it is pasted into a filter. */
#ifndef AGENTDB_ENGINE_MONGODB_VALUES_H
#define AGENTDB_ENGINE_MONGODB_VALUES_H

#include "engine/mongodb/bson.h"
#include "render/sink.h"

#ifndef AGENTDB_OMIT_MONGODB

/* Starts as { call, sink }; arena_free(&scratch) ends it. */
typedef struct {
    Call *call;
    RowSink *sink;
    Arena scratch; /* for one document at a time */
} MongodbOutput;

/* Hands the sink a document, without the fields in hidden (a list that ends in NULL, or NULL). False if the sink
 * left it out or the call has failed. */
INTERNAL bool mongodb_give(MongodbOutput *, const bson_t *, const char *const *hidden);

/* A value as JSON text. */
INTERNAL const char *mongodb_json_of(Arena *, bson_iter_t *);

/* mongodb_give for a document that was begun at the start of a buffer, which this ends. */
INTERNAL bool mongodb_give_built(MongodbOutput *, Buffer *);

#endif
#endif
