/* Masks on SQLite, which has no hash function of its own. */
#ifndef AGENTDB_ENGINE_SQLITE_MASKS_H
#define AGENTDB_ENGINE_SQLITE_MASKS_H

#ifndef AGENTDB_OMIT_SQLITE

#include "base/base.h"

#include <sqlite3.h>

/* Gives a handle the function that makes pseudonyms. Returns SQLite's result code. */
INTERNAL int lite_add_pseudonym_function(sqlite3 *);

#endif
#endif
