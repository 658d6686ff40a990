/* What a target becomes in Oracle's own languages. Neither has escapes, so a value that could be read as syntax
 * is refused: these then give NULL, with the call failed. */
#ifndef AGENTDB_ENGINE_ORACLE_ADDRESS_H
#define AGENTDB_ENGINE_ORACLE_ADDRESS_H

#include "connection/tls.h"

#ifndef AGENTDB_OMIT_ORACLE

/* (DESCRIPTION=…), in which each host has its share of the call's time. */
INTERNAL const char *oracle_descriptor(Call *, const Target *, const Tls *);

/* The target's schema, which it must have, as a quoted name. */
INTERNAL const char *oracle_schema_name(Call *, const Target *);

#endif
#endif
