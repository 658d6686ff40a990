/* Triggers and undo on PostgreSQL. One that only looks at its own row, or alters it, is no hindrance. */
#ifndef AGENTDB_ENGINE_POSTGRES_UNDO_TRIGGERS_H
#define AGENTDB_ENGINE_POSTGRES_UNDO_TRIGGERS_H

#include "engine/undo/sql/logbook.h"

#ifndef AGENTDB_OMIT_POSTGRES

/* A layout's notes. */
typedef struct {
    Row facts;
    bool is_owner;
    bool has_triggers_read;
    Rows triggers;
    Names altering; /* those that would alter the rows that are put back */
} PostgresUndoNotes;

/* About the triggers and rules that fire on a set of actions. */
INTERNAL bool pg_triggers_find_flaw(Layout *, unsigned actions, const char **why_not);

/* Switches the altering ones off, or back to how they were. No other session ever sees them off. */
INTERNAL bool pg_triggers_switch(Logbook *, bool is_on);

#endif
#endif
