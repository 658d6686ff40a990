/* Capture by reading: the rows that a statement will reach are read and locked before it, and read again after it. */
#ifndef AGENTDB_ENGINE_UNDO_SQL_VIGIL_H
#define AGENTDB_ENGINE_UNDO_SQL_VIGIL_H

#include "engine/undo/sql/logbook.h"

/* What one statement does to one table. */
typedef struct Watched {
    Layout *layout;
    const Statement *statement;
    unsigned actions; /* FIRES_ON_… */
    bool is_named;    /* by the statement */
    bool is_whole;    /* every row was read, since the statement alone knows which it takes */
    bool is_led_to;   /* by a foreign key */

    UndoRow *rows; /* those that were read before the statement, and then the new ones */
    Images places; /* of the former, where the dialect has such and they are needed */
    size_t count, read_count;
    size_t updated_count; /* the rows of an update step, which come first */
    size_t named_count;   /* the rows of steps that the statement names */
    size_t moved_count;   /* of those read, the ones that were found in another place */

    bool may_gain;                      /* rows may appear under new keys */
    bool keys_move;                     /* by an update */
    const char *filter;                 /* a condition that all of those meet, or NULL */
    NameMap known;                      /* whether a key that meets it is an old row's */
    int64_t tallies[CHANGE_DELETE + 1]; /* the dialect's own */
} Watched;

typedef struct Vigil {
    Observer observer;
    Capture *capture;
    Logbook *logbook;
    size_t statement_count;

    /* Of the statement that is under way. */
    const Statement *statement;
    ChangeWalk *walk;
    Watched *tables;
    size_t table_count;
    int64_t tally; /* the dialect's own */
} Vigil;

/* How many of the rows that were read are gone. */
INTERNAL size_t vigil_vanished(const Watched *);

/* Always false. Where a record was promised, the call has failed too. */
INTERNAL bool vigil_give_up(Vigil *, const char *reason);

/* The same where the server's count shows that other rows changed than were read. */
INTERNAL bool vigil_missed_rows(Vigil *);

/* Sets why a step's rows cannot be captured by reading. */
INTERNAL bool vigil_step_flaw(Layout *, const ChangeWalk *, const WalkStep *, const char **why_not);

#endif
