/* The actions that write. */
#ifndef AGENTDB_ENGINE_MONGODB_WRITE_H
#define AGENTDB_ENGINE_MONGODB_WRITE_H

#include "engine/mongodb/conn.h"

#ifndef AGENTDB_OMIT_MONGODB

/* insert, the updates and deletes, or aggregate with $out or $merge. */
INTERNAL bool mongodb_run_write(MongodbTask *);

/* The request's pipeline with nothing added, so it may write. It fails the call if it cannot. Plans need it too. */
INTERNAL MongodbCommand mongodb_pipeline_command(MongodbTask *);

INTERNAL bool mongodb_check_pipeline(MongodbTask *);

#endif
#endif
