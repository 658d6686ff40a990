/* The MySQL and MariaDB driver's steps for anything that is not a read. */
#ifndef AGENTDB_ENGINE_MYSQL_WRITE_H
#define AGENTDB_ENGINE_MYSQL_WRITE_H

#include "engine/driver.h"

#ifndef AGENTDB_OMIT_MYSQL

/* A transaction's link is a MydbSession. */
INTERNAL const TransactionSteps *mydb_steps(void);

#endif
#endif
