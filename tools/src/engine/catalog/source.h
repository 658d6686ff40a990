/* What an engine does to fill a catalog. */
#ifndef AGENTDB_ENGINE_CATALOG_SOURCE_H
#define AGENTDB_ENGINE_CATALOG_SOURCE_H

#include "engine/catalog/slice.h"

typedef enum {
    CATALOG_CASE_PREFERRED, /* another case finds a table where that leaves no doubt */
    CATALOG_CASE_IGNORED,   /* it is the same name */
    CATALOG_CASE_DECIDES,   /* it is another name */
} CatalogCase;

/* A method's table is the only one wanted, or NULL for all. A method that the engine has no use for is NULL. */
typedef struct CatalogSource {
    const char *noun;
    CatalogCase name_case;
    bool has_one_schema;
    bool lists_samples; /* a name that the list lacks may exist all the same */
    bool (*list)(Catalog *);
    bool (*look_up)(Catalog *, const char *home,
                    const char *name); /* adds it if it exists; without a name, all in home */
    bool (*read_columns)(Catalog *);
    bool (*read_links)(Catalog *);
    bool (*read_triggers)(Catalog *);
    bool (*read_policies)(Catalog *);
    bool (*read_indexes)(Catalog *, CatalogTable *);
    /* Appends every routine or, given a name, those of exactly that name with their definitions. */
    bool (*read_routines)(Catalog *, const char *home, const char *name, CatalogRoutines *);
    void (*list_databases)(Catalog *, Names *others);
    /* Gives the sink about CATALOG_SAMPLE_ROWS at most. Returns how they were chosen, or NULL if they are all. */
    const char *(*sample)(Catalog *, CatalogTable *, RowSink *);
    bool (*measure)(Catalog *, CatalogTable *);
    bool (*describe)(Catalog *, CatalogTable *); /* whatever measure and read_links do not give */
    void (*add_slice)(const Catalog *, const CatalogTable *, Slice *, Buffer *arguments);
    const struct CatalogQueries *queries;
} CatalogSource;

/* The table that has been added under that name, or NULL. */
INTERNAL CatalogTable *catalog_get(Catalog *, const char *home, const char *name);

/* As a statement would name it. schema may be NULL. */
INTERNAL const char *catalog_label(const Catalog *, const char *schema, const char *name);

/* NULL only when memory runs out. The names are not copied. */
INTERNAL CatalogTable *catalog_add(Catalog *, const char *home, const char *name, const char *kind, bool needs_schema);

#endif
