/* Servers that speak an engine's protocol without being that engine. They are told by what they say at login. */
#ifndef AGENTDB_ENGINE_RELATIVES_H
#define AGENTDB_ENGINE_RELATIVES_H

#include "base/base.h"

/* Zero is the engine itself. */
typedef enum { RELATIVE_NONE, RELATIVE_TIDB, RELATIVE_VITESS, RELATIVE_COCKROACH, RELATIVE_REDSHIFT } Relative;

/* By the version in a MySQL server's greeting, such as 8.0.11-TiDB-v8.5.0. */
INTERNAL Relative relative_of_version(Str version);

/* A sentence that names it and says what stops a read from writing there; NULL for none. */
INTERNAL const char *relative_describe(Relative);

#endif
