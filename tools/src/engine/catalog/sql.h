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
    bool indexes_show_keys;   /* every primary key is among the indexes */
    const char *row_key;      /* an indexed integer that tables have besides their columns */
    const char *page_sample;  /* the clause that picks a percentage of a table's pages */

    const char *tables;            /* kind, needs its schema, is hidden, rows, has row security */
    const char *measures;          /* rows, comment, definition */
    const char *columns;           /* name, type; in order */
    const char *described_columns; /* name, type, is nullable, default, how generated, comment, values as JSON */
    const char *primary_keys;      /* column; in order */
    const char *
        indexes; /* name, position from 1, column, expression, suffix, is unique, is primary, detail, is a constraint */
    const char *constraints; /* name, definition */
    const char *triggers;    /* name, timing, text that names its events, is a rule, is disabled, definition */
    /* The table's row security; then, or else NULL, name, command, roles as JSON, is restrictive, applies, filter,
     * check */
    const char *policies;
    /* These start with a routine's schema and name, and are sorted by them: needs its schema, kind, arguments, result,
     * language; then the definition, and whether this row only continues it. */
    const char *routines, *routine_definitions;
    const char *databases; /* only a name */
    /* Name, position from 1, column, the other schema, table and column, on delete, on update, and for a partition its
     * root's schema and name. A key's rows come together and in order, and the keys come last first. */
    const char *links;
} CatalogQueries;

INTERNAL bool catalog_sql_list(Catalog *);
INTERNAL bool catalog_sql_look_up(Catalog *, const char *home, const char *name);
INTERNAL bool catalog_sql_read_columns(Catalog *);
INTERNAL bool catalog_sql_read_links(Catalog *);
INTERNAL bool catalog_sql_read_triggers(Catalog *);
INTERNAL bool catalog_sql_read_policies(Catalog *);
INTERNAL bool catalog_sql_read_indexes(Catalog *, CatalogTable *);
INTERNAL bool catalog_sql_read_routines(Catalog *, const char *home, const char *name, CatalogRoutines *);
INTERNAL void catalog_sql_list_databases(Catalog *, Names *others);
INTERNAL const char *catalog_sql_sample(Catalog *, CatalogTable *, RowSink *);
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
        .read_policies = catalog_sql_read_policies, .read_indexes = catalog_sql_read_indexes,                         \
        .read_routines = catalog_sql_read_routines, .list_databases = catalog_sql_list_databases,                     \
        .sample = catalog_sql_sample, .add_slice = slice_add_sql, .queries = (engine_queries)                         \
    }

#endif
