/* Reading what a command finds, a batch at a time. */
#ifndef AGENTDB_ENGINE_MONGODB_FETCH_H
#define AGENTDB_ENGINE_MONGODB_FETCH_H

#include "engine/mongodb/conn.h"

#ifndef AGENTDB_OMIT_MONGODB

/* No other command may be sent between mongodb_fetch and mongodb_fetch_end. */
typedef struct {
    MongodbTask *task;
    const char *collection; /* the server's name for what the cursor reads */
    int64_t cursor_id;
    bson_iter_t batch;
    size_t batch_bytes, batch_count;
    bool has_batch;
} MongodbFetch;

/* How many documents a command should ask for at first. */
INTERNAL int64_t mongodb_first_batch_size(const MongodbTask *);

INTERNAL MongodbFetch mongodb_fetch(MongodbTask *, MongodbCommand *);

/* The document lasts until the next one. False at the end, and when the call has failed. */
INTERNAL bool mongodb_fetch_next(MongodbFetch *, bson_t *document);

/* Frees the server's cursor, and says whether the call is still ok. */
INTERNAL bool mongodb_fetch_end(MongodbFetch *);

/* Begins listCollections for names and types alone, which needs no privilege. */
INTERNAL MongodbCommand mongodb_list_collections_command(MongodbTask *);

/* Fails the call if the request's collection does not exist. The server would only say that nothing matched. */
INTERNAL bool mongodb_check_collection(MongodbTask *);

/* The same, once nothing has matched; the run then says so. */
INLINE bool mongodb_matched_nothing(MongodbTask *task) {
    task->run->matched_nothing = true;
    return mongodb_check_collection(task);
}

#endif
#endif
