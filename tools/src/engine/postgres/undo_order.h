/* Puts rows back in an order that unique and foreign keys allow, since on PostgreSQL both stay in force. */
#ifndef AGENTDB_ENGINE_POSTGRES_UNDO_ORDER_H
#define AGENTDB_ENGINE_POSTGRES_UNDO_ORDER_H

#include "engine/undo/sql/logbook.h"

#ifndef AGENTDB_OMIT_POSTGRES
INTERNAL bool pg_order_restore(Logbook *);

/* Sets why there is no such order: rows have swapped the values of a key that is checked row by row. */
INTERNAL bool pg_order_find_flaw(Logbook *, const char **why_not);
#endif

#endif
