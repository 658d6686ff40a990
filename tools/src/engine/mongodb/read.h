/* The actions that read, and plans. Every command is built here, and none of them can write. */
#ifndef AGENTDB_ENGINE_MONGODB_READ_H
#define AGENTDB_ENGINE_MONGODB_READ_H

#include "engine/mongodb/conn.h"

#ifndef AGENTDB_OMIT_MONGODB

/* Refuses an action that writes, unless only its plan is wanted. */
INTERNAL bool mongodb_run_read(MongodbTask *);

#endif
#endif
