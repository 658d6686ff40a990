/* Where a walk starts: the rows that a statement itself writes to one table by one action, as the pieces of a read. */
#ifndef AGENTDB_ENGINE_CHANGE_ROOT_H
#define AGENTDB_ENGINE_CHANGE_ROOT_H

#include "engine/change/dialect.h"
#include "engine/change/walk.h"

/* What the rows that an INSERT offers are called, and the one in a column there. */
#define ROOT_INCOMING "agentdb_new"
#define ROOT_INCOMING_COLUMN "agentdb_v%zu"

typedef enum { DOUBT_NONE, DOUBT_FEWER, DOUBT_OTHERS, DOUBT_ALL } DoubtLevel;

/* How the rows of a read may differ from those of the write. Zero is not at all. */
typedef struct {
    DoubtLevel level;
    bool is_arbitrary;  /* the write takes as many as the read does, but may choose others */
    const char *reason; /* in lower case */
} Doubt;

/* Without a reason it does nothing. */
INTERNAL void doubt_raise(Doubt *, DoubtLevel, const char *reason);

/* What a column gets. */
typedef struct {
    const ChangeColumn *column;
    Str text;        /* as the caller wrote it, if it is one expression */
    const char *sql; /* a piece over the root's tables; NULL if no read can tell */
    bool is_exact;   /* it is the very value that will be stored */
    bool varies;     /* the write will get another value than a read does */
} RootValue;

typedef struct Root {
    const OutlineWrite *write;
    ChangeTable *table;
    ChangeAction action;

    /* Pieces; all but from may be NULL. Without from there is no read. */
    const char *with, *from, *where, *order_and_limit;
    const char *alias; /* what from calls the table */
    bool repeats;      /* a join may give one row several times */
    bool is_widened;   /* where lacks what is not proven to read, so it may hold for more rows */
    RootValue *values;
    size_t value_count;

    const char *count; /* an insert's rows as an expression, where counting its read would not give them */
    int64_t rows;      /* where the text alone tells them; otherwise negative */

    Doubt doubt;
    Doubt unsettled; /* one that holds only if the expression settles is not 0 */
    const char *settles;
} Root;

/* Adds the roots of every write in the statement to walk->roots. False only if the call has failed. */
INTERNAL bool root_find_all(ChangeWalk *);

/* SELECT list FROM … WHERE …, which locks its rows if the walk does. */
INTERNAL const char *root_select(const ChangeWalk *, const Root *, const char *list);

/* An expression for how many rows a query gives, or how many of them meet a condition. */
INTERNAL const char *root_count_of(Arena *, const char *query, const char *condition);

/* NULL if it gives that column nothing. */
INTERNAL const RootValue *root_value(const Root *, const ChangeColumn *);

/* ---- For those who make roots */

/* A copy in walk->roots, with the doubts that its table and its pieces call for. NULL when memory runs out. */
INTERNAL Root *root_add(ChangeWalk *, Root);

/* Makes a doubt depend on an expression too, unless that is NULL. */
INTERNAL void root_settle_by(ChangeWalk *, Root *, const char *expression, const char *reason);

INTERNAL bool root_find_for_insert(ChangeWalk *, Root start);

/* A value for a column from a piece, which may be NULL. */
INTERNAL RootValue root_value_of(const ChangeWalk *, const ChangeColumn *, const char *piece);

/* Marks it as varying if a subquery in its text may give another answer each time. */
INTERNAL void root_doubt_value(ChangeWalk *, RootValue *, Str text);

INTERNAL void root_give(ChangeWalk *, Root *, RootValue);

/* Takes those of the assignments that are to the root's table. incoming is the insert whose rows they may name. */
INTERNAL void root_assign(ChangeWalk *, Root *, const OutlineRelation *target, OutlineAssignments,
                          const Root *incoming);

/* A piece of a conflict clause, with what it calls the offered row's values replaced. NULL if one is not known. */
INTERNAL const char *root_with_incoming(ChangeWalk *, const Root *incoming, const char *piece);

/* Whether an ORDER BY list, which may be NULL, leaves no two rows of the table level. */
INTERNAL bool root_order_is_total(const ChangeWalk *, const ChangeTable *, Str order_by);

/* Whether a span has a LIMIT, window or DISTINCT ON, in parentheses or else outside them, whose order has ties. */
INTERNAL bool root_has_loose_order(ChangeWalk *, Str span, bool is_inside);

#define ROOT_LOOSE_ORDER "a LIMIT, window or DISTINCT ON in it is not ordered by a key, so it may pick other rows"

/* Whether a piece takes a value from whichever row of a group comes first, as any_value() and a bare column do. */
INTERNAL bool root_has_loose_group(const ChangeWalk *, const char *piece);

#define ROOT_LOOSE_GROUP "a value in it depends on which row of a group comes first"

/* Why a span may give other rows each time, by a view that it reads or else in any way; or NULL. */
INTERNAL const char *root_why_view_varies(ChangeWalk *, Str span);
INTERNAL const char *root_why_choice_varies(ChangeWalk *, Str span);

/* Whether a span of an UPDATE, once its values are assigned, may read what that has written to earlier rows. */
INTERNAL bool root_sees_own_updates(const ChangeWalk *, const Root *, Str span);

/* Whether a read tells in which of its rows the column changes. value may be NULL. */
INTERNAL bool walk_knows_change(const Root *, const RootValue *value);

/* A trigger or rule that may keep rows from that action, or NULL. */
INTERNAL const ChangeTrigger *walk_skipping_trigger(const ChangeTable *, ChangeAction);

/* ---- Rows that a constraint would refuse: each an expression for how many, or NULL where none can be or no read tells
 */

INTERNAL const char *root_count_nulls(const ChangeWalk *, const Root *, const RootValue *);
INTERNAL const char *root_count_orphans(const ChangeWalk *, const Root *, const ChangeLink *);
INTERNAL const char *root_count_repeats(const ChangeWalk *, const Root *, const ChangeKey *);
INTERNAL const char *root_count_taken(const ChangeWalk *, const Root *, const ChangeKey *);

/* The rows that root_count_repeats leaves. */
INTERNAL const char *root_count_without_repeats(const ChangeWalk *, const Root *, const ChangeKey *);

/* The column of a table that is called alias, told the collation at that place of a key or link. */
INTERNAL const char *change_collated(const ChangeTables *, const char *alias, Names columns, Names collations,
                                     size_t place);

/* The table as a foreign key sees it: without its heirs. */
INTERNAL const char *change_table_alone(const ChangeTables *, const ChangeTable *);

#endif
