/* The statements that turn rows from their after-images back into their before-images. */
#ifndef AGENTDB_ENGINE_UNDO_SQL_REWRITE_H
#define AGENTDB_ENGINE_UNDO_SQL_REWRITE_H

#include "engine/undo/sql/logbook.h"

/* Starts as { .logbook }. Each statement runs as soon as it is made, unless take is set: that gets it instead. */
typedef struct {
    Logbook *logbook;
    void (*take)(void *subject, Str statement);
    void *subject;
} Rewriter;

/* Those of the rows that need this action. */
INTERNAL bool rewrite_rows(const Rewriter *, const Layout *, ChangeAction, const UndoRow *rows, size_t count);

/* All of the logbook, while foreign keys are not in force. A row for which replaces is true, or any if that is NULL,
 * is deleted and inserted anew: so no unique key is ever held twice. */
INTERNAL bool rewrite_unlinked(Logbook *, bool (*replaces)(const Layout *, UndoRow));

#endif
