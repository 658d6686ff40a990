/* Some of a table's rows: which, in what order and from where on. Each engine turns that into a query of its own. */
#ifndef AGENTDB_ENGINE_CATALOG_SLICE_H
#define AGENTDB_ENGINE_CATALOG_SLICE_H

#include "engine/catalog/catalog.h"

typedef enum {
    SLICE_IS,
    SLICE_IS_NOT,
    SLICE_BELOW,
    SLICE_ABOVE,
    SLICE_CONTAINS, /* as text, in any case */
    SLICE_IS_NULL,
    SLICE_IS_NOT_NULL,
    SLICE_TEST_COUNT
} SliceTest;

typedef struct {
    const char *column;
    SliceTest test;
    const Json *value;
} SliceFilter;

/* How the next slice is asked for. */
typedef enum {
    SLICE_BY_OFFSET,
    SLICE_BY_CURSOR,     /* after: the answer's nextCursor */
    SLICE_BY_FIRST_CELL, /* after: the first cell of the last row */
} SlicePaging;

typedef struct {
    int64_t rows;  /* 0 for all */
    bool is_paged; /* others may follow, so ties are broken by the table's key, if it has been described */
    int64_t offset;
    const char *after; /* or NULL */
    const char *order; /* a column, or NULL */
    bool descends;
    SliceFilter *filters;
    size_t filter_count;

    /* Set by the engine. */
    SlicePaging paging;
    bool heeds_columns; /* it can be ordered and filtered */
} Slice;

/* Adds db_query's arguments for it to an open object. Names are quoted, and values are never part of the text. */
INTERNAL void slice_add_arguments(const Catalog *, const CatalogTable *, Slice *, Buffer *arguments);

/* For the SQL engines' sources. */
INTERNAL void slice_add_sql(const Catalog *, const CatalogTable *, Slice *, Buffer *arguments);

#endif
