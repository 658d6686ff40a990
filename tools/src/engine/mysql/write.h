/* The MySQL and MariaDB driver's way for anything that is not a read. */
#ifndef AGENTDB_ENGINE_MYSQL_WRITE_H
#define AGENTDB_ENGINE_MYSQL_WRITE_H

#include "engine/driver.h"

#ifndef AGENTDB_OMIT_MYSQL

INTERNAL bool mydb_write(Call *, Conn *, Run *);

#endif
#endif
