/* The functions of PostgreSQL's common extensions that have no side effects. */
#ifndef AGENTDB_GUARD_SQL_EXTENSIONS_H
#define AGENTDB_GUARD_SQL_EXTENSIONS_H

#include "base/base.h"

INTERNAL bool extension_is_known(Str extension);

/* The catalog must have shown that the function belongs to that extension: its name alone proves nothing. */
INTERNAL bool extension_function_is_pure(Str extension, Str function);

#endif
