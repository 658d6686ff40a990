/* The inside of a walk: sets of rows, each made of some roots' rows and of those that refer to other sets. */
#ifndef AGENTDB_ENGINE_CHANGE_GRAPH_H
#define AGENTDB_ENGINE_CHANGE_GRAPH_H

#include "engine/change/root.h"

/* One way into a set: from a root, or else along a link from another set or from itself. */
typedef struct {
    Root *root;
    const ChangeLink *link;
    size_t parent;
} WalkArm;

typedef struct {
    ChangeTable *table;
    ChangeAction action;
    const ChangeColumn *column; /* if set, these are only the updated rows in which its value changes */
    WalkArm *arms;
    size_t arm_count;
    Names columns; /* that an update sets */
    Doubt doubt;   /* its own, without its roots' and its parents' */
    bool *needs;   /* for each set, whether this one is made from it, at any distance; or is it */
    size_t depth;  /* how many it needs, which is more than for any of those outside its cycle */
} WalkSet;

/* Rows that refer to a set by a key that lets none of it go. */
typedef struct {
    const ChangeLink *link;
    size_t parent;
} WalkBar;

typedef struct WalkGraph {
    WalkSet *sets;
    size_t count;
    size_t *order; /* of the sets, by depth */
    WalkBar *bars;
    size_t bar_count;
} WalkGraph;

/* Its index, or the graph's count if there is none. */
INTERNAL size_t walk_find_set(const WalkGraph *, const ChangeTable *, ChangeAction, const ChangeColumn *);

/* The root whose rows are all of the step's, or NULL. */
INTERNAL const Root *walk_sole_root(const ChangeWalk *, const WalkStep *);

/* Gives the sets and the steps theirs. */
INTERNAL void walk_find_doubts(ChangeWalk *);

/* Takes the answer to its settles. */
INTERNAL void walk_settle_root(ChangeWalk *, Root *, bool is_clear);

/* With all that it inherits. */
INTERNAL Doubt walk_doubt_of(const ChangeWalk *, size_t set);

/* Whether the two need each other. */
INLINE bool walk_in_one_cycle(const WalkGraph *graph, size_t a, size_t b) {
    return graph->sets[a].needs[b] && graph->sets[b].needs[a];
}

/* A read in the making. It starts as { walk }; the functions below give pieces for it, and note the sets they use. */
typedef struct {
    const ChangeWalk *walk;
    bool *uses;
} WalkRead;

/* The whole read: those sets as CTEs, and then the query. */
INTERNAL const char *walk_read_finish(WalkRead *, const char *query);

/* Expressions for how many rows a step has, how many of a set's come along links, and how many stand at a bar. */
INTERNAL const char *walk_count_step(WalkRead *, const WalkStep *);
INTERNAL const char *walk_count_linked(WalkRead *, size_t set);
INTERNAL const char *walk_count_barring(WalkRead *, const WalkBar *);

/* The number in a value that such an expression gave, or negative. */
INTERNAL int64_t walk_count_in(const Value *);

#endif
