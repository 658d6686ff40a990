/* What a table's columns hold, from a sample whose size does not grow with the table. */
#ifndef AGENTDB_ENGINE_CATALOG_VALUES_H
#define AGENTDB_ENGINE_CATALOG_VALUES_H

#include "engine/catalog/catalog.h"

enum { CATALOG_SAMPLE_ROWS = 2000 };

typedef struct {
    const char *json;
    double share; /* of the rows */
} CommonValue;

/* All of it is about the sample. Values are JSON, and a long one is cut. */
typedef struct ColumnValues {
    double null_share; /* in a document, a field that is absent counts too */
    bool is_masked;    /* then nothing below is given */
    size_t distinct;
    CommonValue *common; /* every value, if there are few */
    size_t common_count;
    const char *min, *max; /* NULL where every value is among the common ones */
    Names keys;            /* the paths inside JSON */
    bool has_more_keys;
} ColumnValues;

/* Fills in a described table's values_source and its columns' held. A sample that the server refuses or takes too long
 * over is no failure: values_source then says so. */
INTERNAL bool catalog_read_values(Catalog *, CatalogTable *);

#endif
