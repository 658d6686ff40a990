/* nextCursor: a BSON document in hex, after a seal that binds it to its query. Anyone can compute the seal, so it
 * only catches mistakes; what is inside is never trusted. */
#ifndef AGENTDB_ENGINE_MONGODB_CURSOR_H
#define AGENTDB_ENGINE_MONGODB_CURSOR_H

#include "engine/mongodb/conn.h"

#ifndef AGENTDB_OMIT_MONGODB

/* Sets the run's next cursor to these values; false if they are too long for one. */
INTERNAL bool mongodb_cursor_issue(MongodbTask *, const MongodbValue *, size_t count);

/* The values in the request's cursor, which must be exactly that many. */
INTERNAL bool mongodb_cursor_read(MongodbTask *, MongodbValue *, size_t count);

/* Fails the call: the request's cursor is not one of this query's. */
INTERNAL bool mongodb_cursor_refuse(MongodbTask *);

/* For results without keys. A page starts at the cursor's position, or else at the request's offset. */
INTERNAL void mongodb_cursor_issue_position(MongodbTask *, int64_t position);
INTERNAL bool mongodb_cursor_read_position(MongodbTask *, int64_t *position);

#endif
#endif
