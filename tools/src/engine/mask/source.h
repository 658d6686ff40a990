/* What the tables of a SQL statement turn out to be, once views have been followed. */
#ifndef AGENTDB_ENGINE_MASK_SOURCE_H
#define AGENTDB_ENGINE_MASK_SOURCE_H

#include "engine/mask/usage.h"

typedef struct MaskSources MaskSources;

typedef struct {
    const OutlineRelation *relation;
    const MaskTable *table;     /* NULL for a CTE, and for one that needed no closer look */
    Names used;                 /* its masked columns that the statement uses */
    MaskSources *view;          /* the query of a view that uses masked columns, or NULL */
    const MaskListing *listing; /* it would list hidden tables */
} MaskSource;

struct MaskSources {
    const Statement *statement;
    Usage usage;
    MaskSource *items; /* one for each relation of its outline */
    size_t count;
    bool uses_masks;
    bool may_follow_masks; /* an index could give its rows in the order of a masked column */
};

/* Looks at each table and function of a statement with a whole outline. The veil gets an objection to whatever cannot
 * be masked. Tokens in the skipped spans use no column. NULL when the call has failed. */
INTERNAL MaskSources *sources_of(Veil *, const Statement *, const Str *skipped, size_t skipped_count);

/* Tells the veil of the masked columns that are used, through views too. */
INTERNAL void sources_touch(Veil *, const MaskSources *);

/* Rewrites a read so that it sees each masked table through a CTE with pseudonyms. */
INTERNAL bool shadow_statement(Veil *, const MaskSources *);

/* Adds the edits that keep GROUP BY a masked table's primary key working. */
INTERNAL void grouping_mend(Veil *, const MaskSources *, VeilEdit **edits, size_t *count);

/* Judges anything but a read, whose outline is whole. */
INTERNAL bool blind_judge(Veil *, const Statement *);

#endif
