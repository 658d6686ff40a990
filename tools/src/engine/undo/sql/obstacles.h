/* What stands in the way of putting a logbook's rows back. Inside a transaction, what is read stays locked. */
#ifndef AGENTDB_ENGINE_UNDO_SQL_OBSTACLES_H
#define AGENTDB_ENGINE_UNDO_SQL_OBSTACLES_H

#include "engine/undo/sql/logbook.h"

/* Rows that are no longer as their after-images say, and other rows that hold a key which is needed. */
INTERNAL bool obstacles_find_in_rows(Logbook *, Obstacles *);

/* Later rows that refer to what would be taken away, and rows that would refer to nothing. settings are the record's.
 */
INTERNAL bool obstacles_find_in_links(Logbook *, const Json *settings, Obstacles *);

/* Makes the settings of a record whose rows have just been written. Whatever is in the way of a link even now was
 * broken before, as when orphans are deleted: the settings excuse that many, or else why_not is set. */
INTERNAL bool obstacles_note_excuses(Logbook *, const char **settings, const char **why_not);

#endif
