/* The best way from one table to another, along foreign keys. */
#ifndef AGENTDB_TOOL_SCHEMA_JOINS_H
#define AGENTDB_TOOL_SCHEMA_JOINS_H

#include "engine/catalog/catalog.h"

typedef struct {
    const CatalogTable *table;
    const char *alias;     /* NULL unless an earlier table has the same name */
    const char *condition; /* what follows ON; NULL for the first table */
    bool is_inferred;
    bool is_to_many;            /* a row of the table before it may meet several of this one */
    bool follows_shared_parent; /* that table is a parent of both its neighbours */
} JoinStep;

typedef struct {
    JoinStep *steps;
    size_t count;
    Names alternatives; /* other conditions that would join two neighbours on the path */
} JoinPath;

/* Declared keys are preferred; keys are inferred from names only where those give no path. Without any path, the
 * call fails. A table is joined to itself only by a key of its own. */
INTERNAL bool joins_find(Catalog *, CatalogTable *from, CatalogTable *to, JoinPath *);

#endif
