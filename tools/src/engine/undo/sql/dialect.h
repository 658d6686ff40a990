/* Undo on a SQL engine. The methods here are the same for all; what differs is in the engine's dialect. */
#ifndef AGENTDB_ENGINE_UNDO_SQL_DIALECT_H
#define AGENTDB_ENGINE_UNDO_SQL_DIALECT_H

#include "engine/undo/sql/logbook.h"

struct Vigil;
struct Watched;

/* What is marked optional may be NULL. A function that returns false has failed the call, or has given up. */
typedef struct UndoDialect {
    UndoMethods methods; /* Engine.undo gives their address */

    /* ---- Values */

    /* An expression that reads a column in a form that no setting changes and that loses nothing. */
    const char *(*exact)(Arena *, const ChangeColumn *, const char *reference);
    /* Such a value as a literal: one that stores it, or one that equals the column. */
    void (*add_literal)(Buffer *, const ChangeColumn *, Value, bool is_stored);
    /* Optional. Whether the latter equals the exact form instead. */
    bool (*compares_exactly)(const ChangeColumn *);
    /* Optional. What follows SELECT where rows are looked up by the column, or NULL. */
    const char *(*look_up_hint)(const ChangeColumn *);
    /* Optional. Why that image could not be written back, or NULL. */
    const char *(*image_flaw)(const Layout *, Str image);
    /* Optional. The name by which a row's place in the table is read and written; NULL if it has none. */
    const char *(*position)(const ChangeTable *);
    /* Optional. A condition that is always true, and gives the session the settings that images were read under. */
    const char *(*adopt_settings)(Arena *, const Json *settings);
    /* An expression for about how many bytes that form has. */
    const char *(*length)(Arena *, const ChangeColumn *, const char *reference);

    /* ---- Foreseeing */

    /* Sets why such rows could not be put back. changes is a step's, or NULL for any change to the table. */
    bool (*find_flaw)(Logbook *, Layout *, const WalkStep *changes, const char **why_not);
    bool is_told_of_rows;    /* the engine reports each row that changes, so nothing need be read ahead */
    int64_t most_rows_swept; /* in a table that must be read whole to find its new rows */
    const char *most_bytes;  /* where types set no bounds: a read of the most that any table's images can take */
    const char *looks_back;  /* optional: calls, up to their parenthesis, that tell of the statement before */

    /* ---- Capturing; see vigil.h */

    const char *place;     /* optional: an expression over the alias {} for where a version of a row is */
    const char *is_new;    /* optional: a condition for the rows that this transaction has written */
    const char *step_lock; /* optional: ends a step's read, over the alias {}, where the walk does not lock */
    bool (*before_reading)(struct Vigil *); /* optional */
    bool (*before_running)(struct Vigil *); /* optional */
    bool (*after_running)(struct Vigil *);  /* optional: follows before_reading even once there will be no record */
    bool (*follow)(struct Vigil *, struct Watched *);       /* optional: finds the after-images by place, not by key */
    bool (*account)(struct Vigil *, int64_t affected_rows); /* proves that no row was missed */
    bool (*find_record_flaw)(Logbook *, const char **why_not); /* optional: why the rows could not go back together */

    /* ---- Restoring */

    const char *lock, *shared_lock; /* end a read inside a transaction */
    const char *insert, *insert_option;
    bool keeps_links; /* foreign keys stay in force, with their actions */
    bool (*restore_rows)(Logbook *, Transaction *);
} UndoDialect;

INTERNAL bool sql_undo_foresee(Session *, const Statement *, const Impact *, const char **why_not);
INTERNAL bool sql_undo_capture(Session *, Run *, Capture *);
INTERNAL bool sql_undo_check(Restoration *);
INTERNAL bool sql_undo_restore(Restoration *);

#endif
