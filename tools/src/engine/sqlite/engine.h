/* SQLite: the engine, and the parts that it is made of. */
#ifndef AGENTDB_ENGINE_SQLITE_ENGINE_H
#define AGENTDB_ENGINE_SQLITE_ENGINE_H

#include "engine/engine.h"
#include "guard/sql/tokenizer.h"

INTERNAL const Engine *sqlite_engine(void);

INTERNAL const Driver *sqlite_driver(void);
INTERNAL const struct CatalogSource *catalog_of_sqlite(struct Session *);
INTERNAL bool plan_of_sqlite(struct QueryPlan *);
INTERNAL bool role_in_sqlite(struct Role *);
INTERNAL const struct Checks *checks_of_sqlite(void);
INTERNAL const struct MaskMethods *masks_of_sqlite(void);
INTERNAL const struct ChangeDialect *changes_in_sqlite(struct Session *);
INTERNAL const struct UndoMethods *undo_in_sqlite(void);

/* Only a trigger's text says when it fires. Reads up to its verb, and gives "before", "after" or "instead of". */
INTERNAL const char *lite_read_trigger_head(Tokenizer *, unsigned *events);

#endif
