/* A catalog from SQL: each engine supplies the queries, and one reader turns their rows into the model. */
#ifndef AGENTDB_ENGINE_CATALOG_SQL_H
#define AGENTDB_ENGINE_CATALOG_SQL_H

#include "engine/catalog/source.h"

/* Every row starts with a table's schema and name, and goes on as noted. In a query, {schemas} and {names} follow
 * those two columns, and become a condition that picks every user's table or only one. A query may be NULL. */
typedef struct CatalogQueries {
    const char *user_schemas; /* what {schemas} is for every table */
    const char *placeholder;  /* ?, or what comes before the number */
    const char *as_text;      /* follows a column that LIKE would otherwise refuse; or NULL */
    bool fetches_first;       /* it has FETCH FIRST for LIMIT */

    const char *tables;            /* kind, needs its schema, is hidden, rows */
    const char *measures;          /* rows, comment, definition */
    const char *columns;           /* name, type; in order */
    const char *described_columns; /* name, type, is nullable, default, how generated, comment, values as JSON */
    const char *primary_keys;      /* column; in order */
    const char *indexes;     /* name, position from 1, column, expression, suffix, is unique, is primary, detail */
    const char *constraints; /* name, definition */
    const char *triggers;    /* name, timing, text that names its events, is a rule, is disabled, definition */
    /* Name, position from 1, column, the other schema, table and column, on delete, on update. A key's rows come
     * together and in order, and the keys come last first. */
    const char *links;
} CatalogQueries;

INTERNAL bool catalog_sql_list(Catalog *);
INTERNAL bool catalog_sql_look_up(Catalog *, const char *home, const char *name);
INTERNAL bool catalog_sql_read_columns(Catalog *);
INTERNAL bool catalog_sql_read_links(Catalog *);
INTERNAL bool catalog_sql_read_triggers(Catalog *);
INTERNAL bool catalog_sql_measure(Catalog *, CatalogTable *);
INTERNAL bool catalog_sql_describe(Catalog *, CatalogTable *);

/* The CatalogEvent bits whose verbs the text holds. */
INTERNAL unsigned catalog_sql_events(Str);

/* The clause that ends a query after so many rows. */
INTERNAL const char *catalog_sql_limit(const Catalog *, int64_t rows);

/* Adds the rows of one more query that has the shape of columns or described_columns. */
INTERNAL bool catalog_sql_add_columns(Catalog *, const char *query, CatalogTable *);

/* The source of an engine that needs nothing but its queries. */
#define CATALOG_FROM_QUERIES(engine_queries)                                                                          \
    {                                                                                                                 \
        .noun = "table", .list = catalog_sql_list, .look_up = catalog_sql_look_up,                                    \
        .read_columns = catalog_sql_read_columns, .read_links = catalog_sql_read_links,                               \
        .read_triggers = catalog_sql_read_triggers, .measure = catalog_sql_measure, .describe = catalog_sql_describe, \
        .add_slice = slice_add_sql, .queries = (engine_queries)                                                       \
    }

#endif
