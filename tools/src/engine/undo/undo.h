/* What an engine supplies so that its writes can be taken back. Storing records, and deciding who may use one, belong
 * to the caller. */
#ifndef AGENTDB_ENGINE_UNDO_UNDO_H
#define AGENTDB_ENGINE_UNDO_UNDO_H

#include "engine/transaction.h"
#include "engine/undo/record.h"

struct Impact;

/* One write's record in the making. */
typedef struct Capture Capture;
struct Capture {
    Call *call;
    UndoRecord record;
    bool is_promised; /* the write must not stand without its record */

    /* Puts the record on the disk, or fails the call. The engine calls it last before the commit. One without
     * transactions calls it before it writes, and again if the images turn out otherwise: that replaces the first. */
    bool (*keep)(Capture *);

    const char *why_not; /* set by capture_give_up */
    bool is_by_chance;   /* that was due to another session, so it need not happen again */
    void *subject;       /* the engine's own */
};

/* There will be no record, for a reason in lower case. Where one was promised this fails the call (policy) and returns
 * false; otherwise the write goes on without. */
INTERNAL bool capture_give_up(Capture *, const char *format, ...) PRINTF_LIKE(2, 3);

/* Adds a row to the record, or gives up where that passes the limit. Returns whether the write can go on. */
INTERNAL bool capture_add_row(Capture *, UndoTable *, UndoRow);

typedef enum {
    OBSTACLE_CHANGED, /* it is no longer as the write left it */
    OBSTACLE_GONE,    /* the write left it, and it has been deleted since */
    OBSTACLE_TAKEN,   /* the write deleted it, and another has its key */
    OBSTACLE_LATER,   /* it is not in the record, and refers to a row that the undo would take away */
    OBSTACLE_ORPHAN,  /* it would refer to a row that is gone */
} ObstacleKind;

enum { OBSTACLES_NAMED = 5 };

/* The rows that stand in the way of an undo. Zero is none. */
typedef struct {
    struct {
        ObstacleKind kind;
        const UndoTable *table;
        Str image; /* any that has the row's key */
    } first[OBSTACLES_NAMED];
    size_t count;
    const char *reason; /* one that is about no row, such as a changed table; in lower case, and without values */
} Obstacles;

INTERNAL void obstacles_add(Obstacles *, ObstacleKind, const UndoTable *, Str image);

INLINE bool obstacles_exist(const Obstacles *obstacles) {
    return obstacles->count || obstacles->reason;
}

/* One record on its way back. */
typedef struct Restoration Restoration;
struct Restoration {
    Session *session;
    UndoRecord *record; /* check may complete one that a killed process left unfinished */
    Obstacles obstacles;
    const char *caveat;   /* a sentence that the person should read first, or NULL */
    const char *settings; /* those of the undo's own record, if they are not this one's */

    /* Called once all is in order, and last before the commit (without transactions: before the first change). It
     * keeps the undo's own record and marks this one as used. False has failed the call. */
    bool (*commit_to)(Restoration *);
};

/* A method that returns false has failed the call. */
typedef struct UndoMethods {
    /* From reads alone: why a statement, or a file, could not be undone, in lower case; NULL if it could. The impact
     * has its counts, or is NULL. */
    bool (*foresee)(Session *, const Statement *, const struct Impact *, const char **why_not);

    /* Joins the run that session_write is about to be given, so as to fill and keep the record. */
    bool (*capture)(Session *, Run *, Capture *);

    /* From reads alone: finds the obstacles. */
    bool (*check)(Restoration *);

    /* Checks again, and puts every row back as it was before, or changes nothing. On obstacles it returns false with
     * any error of kind policy, which the caller words anew. Sets call->effect as session_write does. */
    bool (*restore)(Restoration *);

    /* A value of an image, as an answer would show it; NULL where the two are alike. */
    Value (*show)(Arena *, const UndoTable *, size_t column, Value);
} UndoMethods;

#endif
