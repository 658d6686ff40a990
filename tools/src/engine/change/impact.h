/* What a write would do, in one model for every engine. It is worked out from reads alone, and lives in the call's
 * arena. A MongoDB collection and a Redis key are tables here. */
#ifndef AGENTDB_ENGINE_CHANGE_IMPACT_H
#define AGENTDB_ENGINE_CHANGE_IMPACT_H

#include "base/names.h"
#include "engine/session.h"

enum { IMPACT_COUNTING_MS = 2000, IMPACT_SAMPLE_ROWS = 5, IMPACT_START_CHARS = 300 };

typedef enum {
    CHANGE_INSERT,
    CHANGE_UPDATE,
    CHANGE_DELETE,
    CHANGE_TRUNCATE,
    CHANGE_CREATE,
    CHANGE_ALTER,
    CHANGE_DROP,
} ChangeAction;

/* Zero claims nothing, so a forgotten field can never pass for a count. */
typedef enum { BASIS_UNKNOWN, BASIS_ESTIMATED, BASIS_COUNTED } Basis;

typedef struct {
    const char *table;         /* as a statement would name it */
    const char *schema, *name; /* its parts, for rules that hide it; NULL where there are none */
    ChangeAction action;
    int64_t rows; /* means nothing where the basis is unknown */
    Basis basis;
    const char *via;  /* what leads there, such as "orders_customer_id_fkey"; NULL if the statement names it */
    const char *kind; /* what DDL takes it for, such as "index"; NULL for a table */
    const char *note; /* what the rows of an alter are: "dropping 120 values of note"; or NULL */
    bool is_ceiling;  /* an estimate that only says how many there are at most */
    bool is_rowless;  /* DDL that touches no row, so that 0 needs no mention */
} ImpactChange;

/* key, before and after are JSON objects. An insert has no before and a delete no after: their ptr is NULL. */
typedef struct {
    const char *table;
    Str key, before, after;
    const char *schema, *name; /* as in ImpactChange */
} ImpactSample;

/* One statement of a file. */
typedef struct {
    size_t number, line;   /* from 1; the line is 0 where it is not known */
    struct Impact *impact; /* its statement has only the verdict, and the start of the text */
} ImpactPart;

/* Starts as { .session, .statement }. */
typedef struct Impact {
    Session *session;
    const Statement *statement; /* classified */
    bool skips_sample;          /* only the figures are wanted */

    ImpactChange *changes; /* one that a key leads to and that is counted at 0 rows is kept here, but never shown */
    size_t change_count;
    ImpactSample samples[IMPACT_SAMPLE_ROWS];
    size_t sample_count;
    Names triggers;
    Names warnings;   /* whole sentences */
    const char *unit; /* what an engine without rows has instead: "document" or "key" */
    bool is_undoable;
    const char *why_not; /* in lower case, where it is not */

    bool is_open_ended; /* it may change more than is listed */

    ImpactPart *parts; /* of a file, in its order; a long one lists only some */
    size_t part_count, statement_count;

    struct ChangeWalk *walk; /* a SQL write's, for whoever judges whether it can be undone; or NULL */
} Impact;

/* Fills it in by the engine's own means. What the server refuses, or does not answer in time, leaves figures unknown
 * and a warning that says why. It fails the call only when that cannot connect, is cancelled or lacks memory. */
INTERNAL bool impact_assess(Impact *);

/* For engines. A second change with the same table and action is added to the first, unless it has a note. */
INTERNAL void impact_add(Impact *, ImpactChange);
/* A sentence that is there already is dropped. */
INTERNAL void impact_warn(Impact *, const char *format, ...) PRINTF_LIKE(2, 3);
/* One past the last is dropped. */
INTERNAL void impact_add_sample(Impact *, ImpactSample);
/* Turns a failure to read into a warning, and returns whether the call can go on. */
INTERNAL bool impact_forgive(Impact *);

INTERNAL const char *change_action_name(ChangeAction);

/* The rows of all its changes together, or negative if any is unknown or there are none. *basis gets the weakest. */
INTERNAL int64_t impact_total_rows(const Impact *, Basis *basis);

/* Whether it is worth a line: see Impact.changes. */
INLINE bool impact_shows(const ImpactChange *change) {
    return !change->via || change->basis != BASIS_COUNTED || change->rows || change->is_rowless;
}

/* 5,000 */
INTERNAL const char *impact_figure(Arena *, int64_t);

/* "Deletes 1 customer and, with it, 5,000 orders." */
INTERNAL const char *impact_changes_in_words(Arena *, const Impact *);
/* In lower case, for one that is not undoable. */
INTERNAL const char *impact_why_not(const Impact *);
/* Both together: "Deletes 1 customer and, with it, 5,000 orders. Can be undone." */
INTERNAL const char *impact_summary(Arena *, const Impact *);

/* The object that answers and requests have under "impact". */
INTERNAL void impact_add_json(Buffer *, const Impact *);

#endif
