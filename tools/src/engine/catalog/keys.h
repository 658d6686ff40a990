/* Questions about a table's columns and indexes, once those have been read. */
#ifndef AGENTDB_ENGINE_CATALOG_KEYS_H
#define AGENTDB_ENGINE_CATALOG_KEYS_H

#include "engine/catalog/catalog.h"

/* The column of that name, or else one that differs only in case; or NULL. */
INTERNAL const CatalogColumn *catalog_column(const CatalogTable *, const char *name);

/* Whether the index starts with these columns, in any order, or has nothing but some of them. */
INTERNAL bool catalog_starts_with(const CatalogIndex *, Names columns);

/* Whether no two rows have the same values in these columns. */
INTERNAL bool catalog_is_unique(const CatalogTable *, Names columns);

#endif
