/* The query for some of a key's elements, or of a pattern's keys. */
#ifndef AGENTDB_ENGINE_REDIS_SLICE_H
#define AGENTDB_ENGINE_REDIS_SLICE_H

#include "engine/catalog/slice.h"

INTERNAL void slice_add_redis(const Catalog *, const CatalogTable *, Slice *, Buffer *arguments);

#endif
