/* The action find, in pages that neither repeat nor skip a document when others are inserted. */
#ifndef AGENTDB_ENGINE_MONGODB_FIND_H
#define AGENTDB_ENGINE_MONGODB_FIND_H

#include "engine/mongodb/conn.h"

#ifndef AGENTDB_OMIT_MONGODB

INTERNAL bool mongodb_run_find(MongodbTask *);

/* The command as the caller wrote it, without what paging adds. */
INTERNAL MongodbCommand mongodb_plain_find_command(MongodbTask *);

#endif
#endif
