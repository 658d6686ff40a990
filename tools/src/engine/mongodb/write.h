/* The actions that write. */
#ifndef AGENTDB_ENGINE_MONGODB_WRITE_H
#define AGENTDB_ENGINE_MONGODB_WRITE_H

#include "engine/mongodb/conn.h"

#ifndef AGENTDB_OMIT_MONGODB

/* insert, the updates and deletes, or aggregate with $out or $merge. */
INTERNAL bool mongodb_run_write(MongodbTask *);

/* These build a command from the request, and fail the call if they cannot. Plans need them too. */
INTERNAL MongodbCommand mongodb_change_command(MongodbTask *);   /* an update, replacement or delete */
INTERNAL MongodbCommand mongodb_pipeline_command(MongodbTask *); /* with nothing added, so it may write */

INTERNAL bool mongodb_check_pipeline(MongodbTask *);

#endif
#endif
