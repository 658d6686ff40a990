/* Which columns of its tables a SQL statement could be using, going by its tokens. It errs towards more. */
#ifndef AGENTDB_ENGINE_MASK_USAGE_H
#define AGENTDB_ENGINE_MASK_USAGE_H

#include "engine/mask/survey.h"

/* How a name appears. */
enum { USED_AT_ALL = 1, USED_WHOLE = 2 /* with no dot after it */, USED_AS_MEMBER = 4 /* with one before it */ };

/* From least to most. */
typedef enum {
    SPREAD_NONE,
    SPREAD_SHOWN,  /* by a * whose columns are those of the result, under their own names */
    SPREAD_UNSEEN, /* by any other *, NATURAL, a whole row or a renaming */
} Spread;

typedef struct {
    const char *qualifier, *name; /* the second is "*" for all */
} UsedMember;

typedef struct Usage {
    const Statement *statement;
    Arena *arena;
    bool has_whole_rows;
    NameMap names;   /* in lower case, to USED_ bits; not those that only name or alias a table */
    Names spellings; /* the same, each as it is first written */
    UsedMember *members;
    size_t member_count;
    Spread *spreads;   /* for each relation of the outline */
    bool has_odd_name; /* one that the server may take for another: escaped, overlong, or in MySQL not ASCII */
} Usage;

/* Tokens within the skipped spans, which are in the order of the text, do not count. */
INTERNAL bool usage_of(Session *, const Statement *, const Str *skipped, size_t skipped_count, Usage *);

INTERNAL unsigned usage_of_name(const Usage *, const char *name);

/* How a relation's columns are used without being named. table may be NULL. */
INTERNAL Spread usage_spread(const Usage *, const OutlineRelation *, const MaskTable *table);

/* The names of the table's masked columns that are used either way. */
INTERNAL Names usage_of_masks(const Usage *, const OutlineRelation *, const MaskTable *, const char *row_ids);

INLINE const char *usage_label(const OutlineRelation *relation) {
    return relation->alias ? relation->alias : relation->name;
}

#endif
