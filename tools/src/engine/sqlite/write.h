/* The SQLite driver's steps for anything that is not a read. */
#ifndef AGENTDB_ENGINE_SQLITE_WRITE_H
#define AGENTDB_ENGINE_SQLITE_WRITE_H

#include "engine/driver.h"

#ifndef AGENTDB_OMIT_SQLITE
/* A transaction's link starts with a Lite, whose handle lasts as long as the link does. */
INTERNAL const TransactionSteps *lite_steps(void);
#endif

#endif
