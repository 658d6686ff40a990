/* Writes that keep an undo record. */
#ifndef AGENTDB_ENGINE_MONGODB_CAPTURE_H
#define AGENTDB_ENGINE_MONGODB_CAPTURE_H

#include "engine/mongodb/change.h"

#ifndef AGENTDB_OMIT_MONGODB

/* Each runs the batch of the task's request, and leaves the counts in it. Where there can be no record and none was
 * promised, it runs as it is. An insert's subject is its documents, each with its _id first. A change runs in the
 * task's transaction, if it has one. */
INTERNAL bool mongodb_insert_recorded(MongodbTask *, MongodbBatch *);
INTERNAL bool mongodb_change_recorded(MongodbTask *, const MongodbChange *, MongodbBatch *);

/* Why the document that an upsert would insert could not be named beforehand, or NULL. */
INTERNAL const char *mongodb_why_upsert_is_nameless(const MongoRequest *);

#endif
#endif
