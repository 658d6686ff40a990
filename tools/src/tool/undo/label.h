/* What a record says of itself: which database it is of, who wrote, and how many rows. It holds no row data. */
#ifndef AGENTDB_TOOL_UNDO_LABEL_H
#define AGENTDB_TOOL_UNDO_LABEL_H

#include "approval/undo_store.h"
#include "tool/job.h"

/* statement is without its values. */
INTERNAL Str label_write(Job *, Str statement, const UndoRecord *);

/* Whether the record is of that very database. */
INTERNAL bool label_fits(Arena *, const Json *label, const Profile *);

/* Adds the arguments that name the record's connection to an open object, if that needs no password of the caller's. */
INTERNAL bool label_add_connection(Buffer *arguments, const Json *label);

/* What an answer calls a table of a record. */
INTERNAL const char *label_table_name(Arena *, const UndoTable *);

#endif
