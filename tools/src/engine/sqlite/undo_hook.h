/* Capture on SQLite: the pre-update hook tells of every row, whether a statement, a key or a trigger changes it. */
#ifndef AGENTDB_ENGINE_SQLITE_UNDO_HOOK_H
#define AGENTDB_ENGINE_SQLITE_UNDO_HOOK_H

#include "engine/undo/sql/logbook.h"

#ifndef AGENTDB_OMIT_SQLITE

/* Not every system's library has it. */
INTERNAL bool lite_hook_exists(void);

/* Why the hook cannot follow the rows of a table that has a key, as words that follow its name; or NULL. */
INTERNAL const char *lite_hook_flaw(const Layout *);

INTERNAL bool lite_hook_capture(Session *, Run *, Capture *);

/* The double that an image has as this text. */
INTERNAL double lite_hook_real(Str text);

#endif
#endif
