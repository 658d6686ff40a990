/* The actions createIndex and dropIndex. */
#ifndef AGENTDB_ENGINE_MONGODB_INDEXES_H
#define AGENTDB_ENGINE_MONGODB_INDEXES_H

#include "engine/mongodb/conn.h"

#ifndef AGENTDB_OMIT_MONGODB

/* Builds the request's command, and fails the call if it cannot. */
INTERNAL MongodbCommand mongodb_index_command(MongodbTask *);

/* The name that the request gives its index, or else the one that the shell would. */
INTERNAL const char *mongodb_index_name(Arena *, const MongoRequest *);

#endif
#endif
