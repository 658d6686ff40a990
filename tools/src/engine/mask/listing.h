/* The system tables that list other tables, and how they are read without the hidden ones. */
#ifndef AGENTDB_ENGINE_MASK_LISTING_H
#define AGENTDB_ENGINE_MASK_LISTING_H

#include "engine/mask/survey.h"

/* NULL for any other table, and where nothing is hidden. */
INTERNAL const MaskListing *listing_of(const Veil *, const OutlineRelation *);

/* Adds a query for those of its rows that are about no hidden table. */
INTERNAL void listing_add_query(Buffer *, const Veil *, const MaskListing *);

#endif
