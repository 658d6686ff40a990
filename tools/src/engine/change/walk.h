/* The rows that a SQL write reaches, in the tables that it names and along foreign keys from there, as reads.
 *
 * Planning reads only the catalog. The reads select rows as they are before the write, so they serve on the read path
 * and, just before the statement, inside its transaction. */
#ifndef AGENTDB_ENGINE_CHANGE_WALK_H
#define AGENTDB_ENGINE_CHANGE_WALK_H

#include "engine/change/derive.h"
#include "engine/change/tables.h"

/* All that one action does to one table. A row that is updated and deleted belongs only to the delete. */
typedef struct {
    ChangeTable *table;
    ChangeAction action; /* insert, update or delete */
    bool is_named;       /* the statement itself does it, to some of the rows at least */
    Names via;           /* the foreign keys that lead there */
    Names columns;       /* those that an update sets */
    const char *alias;   /* what walk_select calls the table, quoted */

    /* In lower case, why the write may take other rows than the read does; NULL if it takes exactly those. */
    const char *doubt;
    bool keeps_count; /* despite the doubt it takes as many, as with a LIMIT that no key orders */
    bool takes_fewer; /* it takes some of those, and no others */
    bool is_unknown;  /* there is no read at all; doubt says why */

    size_t set; /* the walk's own */
} WalkStep;

/* Starts as { .tables = { .session }, .statement }. */
typedef struct ChangeWalk {
    ChangeTables tables;
    const Statement *statement; /* classified: INSERT, REPLACE, UPDATE, DELETE, MERGE, or a WITH that holds them */
    bool locks;                 /* inside a transaction: the reads lock what they read, where the engine needs that */
    bool is_brief;              /* the values that a plain INSERT lists are of no interest */

    WalkStep *steps; /* those that the statement names come first, then deletes, then updates; parents first */
    size_t step_count;
    const char *gap; /* in lower case, why there may be changes that no step stands for; or NULL */

    Source source;
    struct Root **roots;
    size_t root_count;
    struct WalkGraph *graph;
    bool reads_view; /* and so perhaps any table */
} ChangeWalk;

/* False only if the call has failed. */
INTERNAL bool walk_plan(ChangeWalk *);

/* A read of each row of an update or delete step, once. columns is a select list over step->alias. The step must not be
 * unknown. Of the caller's text it holds only what is proven to read. */
INTERNAL Statement walk_select(ChangeWalk *, const WalkStep *, const char *columns);

/* Whether a step's doubt can be lifted depends on the rows for some writes, such as an upsert whose source may repeat
 * a key. This asks, and sets or clears the doubts. Until then such a step has one. */
INTERNAL bool walk_settle(ChangeWalk *);

#endif
