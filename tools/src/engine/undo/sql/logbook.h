/* The tables and rows of one record, while it is made or used. All of it lives in the call's arena. */
#ifndef AGENTDB_ENGINE_UNDO_SQL_LOGBOOK_H
#define AGENTDB_ENGINE_UNDO_SQL_LOGBOOK_H

#include "engine/undo/sql/layout.h"

/* Beyond this, watching each statement of a file would take longer than people wait. */
enum { LOGBOOK_MOST_STATEMENTS = 2000 };
#define LOGBOOK_TOO_LONG "it has more than 2,000 writes"
#define LOGBOOK_NULL_KEY "a row of %s has NULL in its key"
#define LOGBOOK_NOT_ATOMIC "it does not run as one transaction"

struct Logbook {
    Session *session;
    Arena *arena;
    const struct UndoDialect *dialect;
    ChangeTables *tables; /* those of the latest walk */
    Layout **layouts;     /* in the order in which they were reached */
    size_t layout_count;
    size_t bytes; /* of the images that were read for the record */

    const char *session_settings; /* a JSON object, where the dialect has any */
    const char *adoption;         /* the condition that puts a record's in force, or NULL */
    bool is_optional;             /* the transaction must survive a read that is refused */
    void *notes;                  /* the dialect's own */
};

/* NULL, with the call failed, if memory runs out or it cannot connect. */
INTERNAL Logbook *logbook_new(Session *);

/* Plans a walk that knows the tables which earlier ones have read. */
INTERNAL ChangeWalk *logbook_walk(Logbook *, const Statement *, bool locks);

/* After a statement that may give names another meaning. */
INTERNAL bool logbook_forget_names(Logbook *);

/* Describes the table, and gives its one layout; NULL on failure. */
INTERNAL Layout *logbook_layout(Logbook *, ChangeTable *);

/* Runs a statement of our own, inside the session's transaction if it has one. The sink may be NULL there. */
INTERNAL bool logbook_ask(Logbook *, Statement, RowSink *);
INTERNAL bool logbook_ask_rows(Logbook *, const char *sql, Rows *);

/* Counts an image toward the limit of a record. */
INLINE bool logbook_has_room(Logbook *logbook, size_t bytes) {
    logbook->bytes += bytes + 2;
    return logbook->bytes <= UNDO_MAX_BYTES;
}

/* Enters all that one statement did to a table. A row that an earlier statement changed keeps its first image. */
INTERNAL bool logbook_enter(Layout *, const UndoRow *changes, size_t count);

/* Whether some row that was entered has that key by now. */
INTERNAL bool logbook_holds(const Layout *, Str key);

/* Once all is entered: makes the capture's record, and keeps it. Returns whether the write can go on. */
INTERNAL bool logbook_close(Logbook *, Capture *);

/* ---- What cannot be undone. Reasons are in lower case; NULL is none. */

/* By its text alone. *is_idle is set for one that changes no row and needs no watching. */
INTERNAL const char *logbook_statement_flaw(Arena *, const Statement *, bool *is_idle);

/* About several statements as a whole. */
INTERNAL const char *logbook_file_flaw(const Logbook *, const Statement *);

/* For the count'th write of a transaction. */
INTERNAL const char *logbook_run_flaw(const Transaction *, size_t count);

/* changes is a step's, or NULL for any change to the table. */
INTERNAL bool logbook_table_flaw(Layout *, const WalkStep *changes, const char **why_not);

/* The set of actions (FIRES_ON_…) that such changes and their undo take. */
INTERNAL unsigned logbook_actions(const WalkStep *changes);

#endif
