/* Sending what takes effect: statements in batches, alone or inside a transaction. Nothing here is ever sent twice. */
#ifndef AGENTDB_ENGINE_MONGODB_BATCH_H
#define AGENTDB_ENGINE_MONGODB_BATCH_H

#include "engine/mongodb/conn.h"

#ifndef AGENTDB_OMIT_MONGODB

enum { MONGODB_MAX_BYTES = 16 * 1024 * 1024 }; /* of a document, and so of a command */

typedef enum { MONGODB_INSERTS, MONGODB_UPDATES, MONGODB_DELETES } MongodbVerb;

/* Starts with the members up to count. */
typedef struct {
    MongodbVerb verb;
    const char *collection;
    void (*add)(const void *subject, size_t index, Buffer *, const char *key); /* one statement, or one document */
    const void *subject;
    size_t count;

    size_t done;
    int64_t found, modified; /* found: inserted, matched or deleted */
    MongodbValue upserted;   /* the new _id; its bytes' ptr is NULL if there is none */
    bool was_sent;
    bool was_refused; /* the statement at `done` was, and the call has that error */
} MongodbBatch;

/* The command for as many statements from `done` on as fit in one. *end gets the index after the last. */
INTERNAL MongodbCommand mongodb_batch_command(const MongodbBatch *, Arena *, size_t *end);

/* Runs the statements from `done` on in order, and stops at the first that fails. */
INTERNAL bool mongodb_batch_run(MongodbTask *, MongodbBatch *);

/* Sends one command that takes effect. Without an answer, the call fails as "outcome unknown". */
INTERNAL const bson_t *mongodb_apply(MongodbTask *, MongodbCommand *);

/* mongodb_send, as part of the task's transaction if it has one. */
INTERNAL const bson_t *mongodb_send_within(MongodbTask *, MongodbCommand *);

/* Between these two, the task's batches and fetches are one transaction. The end commits it if the call is still well,
 * and returns whether it did. The library's own transactions would retry the commit. */
INTERNAL void mongodb_begin_transaction(MongodbTask *);
INTERNAL bool mongodb_end_transaction(MongodbTask *);

/* Puts what became of the write before the message of the call's error. hint may be NULL. */
INTERNAL void mongodb_say_outcome(Call *, const char *outcome, const char *hint);

#endif
#endif
