/* The query for some of a collection's documents. */
#ifndef AGENTDB_ENGINE_MONGODB_SLICE_H
#define AGENTDB_ENGINE_MONGODB_SLICE_H

#include "engine/catalog/slice.h"

INTERNAL void slice_add_mongodb(const Catalog *, const CatalogTable *, Slice *, Buffer *arguments);

#endif
