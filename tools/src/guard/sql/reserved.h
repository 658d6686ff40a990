/* The words that each engine does not take for a name without quotes. A test checks them against the servers. */
#ifndef AGENTDB_GUARD_SQL_RESERVED_H
#define AGENTDB_GUARD_SQL_RESERVED_H

#include "base/engines.h"

INTERNAL bool sql_is_reserved(EngineId, Str word);

#endif
