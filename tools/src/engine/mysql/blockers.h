/* How MySQL and MariaDB tell who holds a lock that a session waits for. */
#ifndef AGENTDB_ENGINE_MYSQL_BLOCKERS_H
#define AGENTDB_ENGINE_MYSQL_BLOCKERS_H

#include "engine/driver.h"

#ifndef AGENTDB_OMIT_MYSQL
INTERNAL const BlockerSource *mydb_blockers(void);
#endif

#endif
