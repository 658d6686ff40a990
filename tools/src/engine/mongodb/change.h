/* Updates, replacements and deletes. */
#ifndef AGENTDB_ENGINE_MONGODB_CHANGE_H
#define AGENTDB_ENGINE_MONGODB_CHANGE_H

#include "engine/mongodb/batch.h"

#ifndef AGENTDB_OMIT_MONGODB

INLINE bool mongodb_deletes(MongoAction action) {
    return action == MONGO_DELETE || action == MONGO_DELETE_ONE;
}

INLINE bool mongodb_changes_many(MongoAction action) {
    return action == MONGO_UPDATE || action == MONGO_DELETE;
}

/* Whether an update, replacement or delete could change more documents than that. A negative limit is none. */
INLINE bool mongodb_could_pass(MongoAction action, int64_t limit) {
    return limit == 0 || (limit > 0 && mongodb_changes_many(action));
}

/* A request as BSON. */
typedef struct {
    const MongoRequest *request;
    Str filter;
    MongodbValue update; /* or the new document; nothing for a delete */
} MongodbChange;

/* Fails the call (validation) where the request is not what its action takes. */
INTERNAL bool mongodb_encode_change(Call *, const MongoRequest *, MongodbChange *);

/* What follows "q" in a statement. */
INTERNAL void mongodb_add_operation_members(Buffer *, const MongodbChange *, bool is_many, bool upserts);

/* The change as the one statement that it is. */
INTERNAL MongodbBatch mongodb_batch_of(const MongodbChange *);

INTERNAL MongodbCommand mongodb_change_command(MongodbTask *);
INTERNAL bool mongodb_run_change(MongodbTask *);

/* Fails the call (validation) unless it is an object without operators. */
INTERNAL bool mongodb_check_document(Call *, const Json *, const char *hint);

/* Begins the row that a write answers with. */
INTERNAL Buffer mongodb_begin_report(MongodbTask *);

#endif
#endif
