/* Finds the rows that a statement has put under new keys, without changing the statement. */
#ifndef AGENTDB_ENGINE_UNDO_SQL_NEWCOMERS_H
#define AGENTDB_ENGINE_UNDO_SQL_NEWCOMERS_H

#include "engine/undo/sql/vigil.h"

/* Whether an index leads to the rows that the statement inserts. If not, every key of the table must be read. */
INTERNAL bool newcomers_are_narrowed(const Layout *, const Statement *);

/* Before the statement: sets the filter, and notes the keys that meet it already. */
INTERNAL bool newcomers_prepare(Watched *);

/* After it, once the rows that were read have their after-images: adds the new ones that it does not have yet. */
INTERNAL bool newcomers_find(Watched *);

#endif
