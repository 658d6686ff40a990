/* A database's structure, in one model for every engine. A MongoDB collection and a Redis key pattern are tables.
 *
 * All of it lives in the call's arena, and text that is unknown is NULL. */
#ifndef AGENTDB_ENGINE_CATALOG_CATALOG_H
#define AGENTDB_ENGINE_CATALOG_CATALOG_H

#include "base/name_map.h"
#include "base/names.h"
#include "engine/session.h"

enum { CATALOG_ASIDE_MS = 2000 }; /* for a look that only betters a message */

typedef struct {
    const char *name; /* MongoDB: a path with dots */
    const char *type; /* MongoDB: those seen, with | between them */
    bool is_nullable; /* MongoDB: null or absent in some of the sample */
    const char *default_value;
    const char *generated; /* how the server fills it in: "auto_increment", "generated as (a + b)" */
    const char *comment;
    Names values;                    /* of an enum or set */
    const struct ColumnValues *held; /* see values.h */
} CatalogColumn;

typedef struct {
    const char *name;
    Names parts;   /* ready for a statement: quoted names or expressions, with their direction */
    Names columns; /* the bare name in each part, or "" for an expression */
    bool is_unique, is_primary;
    bool is_constraint; /* it exists for a constraint, and cannot be dropped by itself */
    const char *detail; /* its method, condition and the like */
} CatalogIndex;

/* One that is neither a key nor an index: CHECK, EXCLUDE, a validator. */
typedef struct {
    const char *name, *definition;
} CatalogConstraint;

typedef enum {
    CATALOG_ON_INSERT = 1,
    CATALOG_ON_UPDATE = 2,
    CATALOG_ON_DELETE = 4,
    CATALOG_ON_TRUNCATE = 8
} CatalogEvent;

/* A trigger, or a rule that rewrites a write. */
typedef struct {
    const char *name;
    const char *timing; /* "before", "after" or "instead of"; a rule's is "also" or "instead" */
    unsigned events;    /* CatalogEvent bits */
    bool is_rule, is_disabled;
    const char *definition;
} CatalogTrigger;

/* A row-level policy. */
typedef struct {
    const char *name, *command; /* "all", "select" and so on */
    Names roles;
    bool is_restrictive, applies; /* to this role */
    const char *filter, *check;
} CatalogPolicy;

/* A function or procedure. Each overload is one. */
typedef struct {
    const char *home, *schema, *name, *label; /* as in a table */
    const char *kind, *arguments, *returns, *language;
    const char *definition; /* only when it was asked for by name, and this role may see it */
} CatalogRoutine;

typedef struct {
    CatalogRoutine *items;
    size_t count;
    const char *caveat; /* a sentence about what this role is not shown */
} CatalogRoutines;

typedef struct CatalogTable CatalogTable;

/* A foreign key. Both lists of columns are equally long, unless it is SQLite's and leads to a key that is not there. */
typedef struct CatalogLink {
    const char *name;
    CatalogTable *from, *to;
    Names from_columns, to_columns;
    const char *on_delete, *on_update; /* NULL for no action */
    bool is_inferred;                  /* from the column's name: nothing declares it */
    bool is_on_partitions;             /* only partitions of the table declare it */
    struct CatalogLink *next_out, *next_in;
} CatalogLink;

struct CatalogTable {
    const char *home;   /* the schema that holds it, or "" */
    const char *schema; /* the same, but NULL where the name alone finds it */
    const char *name;
    const char *label; /* as a statement would name it, with schema and quotes where needed; catalog_find takes it */
    const char *kind;  /* "table", "view", "materialized view", "collection" and so on; Redis: the keys' type */
    bool is_view;
    bool is_hidden;     /* left out of lists: a partition, or a table elsewhere that a foreign key leads to */
    bool is_pattern;    /* Redis: its name is a glob, not a key */
    int64_t rows;       /* an estimate, or negative. Redis: the keys seen */
    bool has_more_rows; /* rows is where counting stopped */
    CatalogTable *root; /* of a partition that has a foreign key of its own */
    size_t place;       /* in the catalog's tables */

    CatalogColumn *columns;
    size_t column_count;
    Names primary_key;
    CatalogLink *links_out, *links_in; /* lists through next_out and next_in */

    const char *comment;
    const char *definition; /* a view's query, a partitioning, or for Redis one of the keys */
    CatalogIndex *indexes;
    size_t index_count;
    CatalogConstraint *constraints;
    size_t constraint_count;
    CatalogTrigger *triggers;
    size_t trigger_count;
    bool may_hide_triggers;   /* this role lacks the privilege to see them, though they fire */
    bool has_row_security;    /* or policies, at least */
    const char *row_security; /* then what it does for this role: "filters", "bypassed" or "off" */
    CatalogPolicy *policies;
    size_t policy_count;
    const char *values_source; /* what the columns' held values come from: "all 12 rows" */
    Names examples;            /* Redis: some of a pattern's keys, each as a word of a command */
    size_t sampled;            /* MongoDB: the documents that the columns come from */
    bool omits_columns;        /* MongoDB: the sample had too many to keep */
};

typedef struct {
    Session *session;
    Arena *arena;
    EngineId engine;
    const struct CatalogSource *source;
    CatalogTable **tables; /* those that need no schema first, then by schema and name */
    size_t count;
    NameMap places;     /* in tables, by home and name */
    Buffer key;         /* scratch for those */
    Str interest;       /* where only some tables can be sampled, those whose names hold this come first */
    const char *caveat; /* a sentence that says what a sample left out */
    const char *lack;   /* one that says what this role is not shown */
    bool has_columns, has_links, has_triggers, has_policies;
} Catalog;

/* Starts an empty catalog, for catalog_look_up. */
INTERNAL bool catalog_open(Session *, Catalog *);

/* Starts a catalog with every table's names and kind, and its rows where they come at no cost. */
INTERNAL bool catalog_list(Session *, Catalog *);

/* Adds every table's columns, with names, types and primary keys. */
INTERNAL bool catalog_read_columns(Catalog *);

/* Adds the declared foreign keys. */
INTERNAL bool catalog_read_links(Catalog *);

/* Adds the triggers and rules of every table that the catalog has so far. A partition has its own. */
INTERNAL bool catalog_read_triggers(Catalog *);

/* Adds their row-level policies. The server is asked only if some table has any. */
INTERNAL bool catalog_read_policies(Catalog *);

/* Adds every table's indexes and primary key. */
INTERNAL bool catalog_read_indexes(Catalog *);

/* The user's routines whose name holds the text, without their definitions. */
INTERNAL bool catalog_search_routines(Catalog *, const char *text, CatalogRoutines *);

/* Appends those of that name, given as catalog_find takes one, with their definitions. */
INTERNAL bool catalog_find_routines(Catalog *, const char *name, CatalogRoutines *);

/* The server's other databases that this role could use. A failure to learn them is not the call's. */
INTERNAL Names catalog_other_databases(Catalog *);

/* But for triggers and policies, adds all that is known of one table, with its foreign keys in both directions; or of
 * every table, given NULL. */
INTERNAL bool catalog_describe(Catalog *, CatalogTable *);

/* Adds only one table's rows, comment and definition. */
INTERNAL bool catalog_measure(Catalog *, CatalogTable *);

/* The table of exactly that name, listed or not, for which the server may be asked. NULL if there is none. */
INTERNAL CatalogTable *catalog_look_up(Catalog *, const char *home, const char *name);

/* As catalog_find among the listed tables, but without failing. schema may be NULL. */
INTERNAL CatalogTable *catalog_match(const Catalog *, const char *schema, const char *name);

/* "Did you mean …?" for a table that is not there, or NULL if none comes close. A schema that was named is searched
 * first, for which the server may be asked. */
INTERNAL const char *catalog_suggest(Catalog *, const char *schema, const char *name);

/* The same, or else where the names are listed. */
INTERNAL const char *catalog_advise(Catalog *, const char *schema, const char *name);

/* What this engine calls a table. */
INTERNAL const char *catalog_noun(const Catalog *);

/* By label, or by name with or without schema and quotes, in any case where that leaves no doubt. Otherwise NULL,
 * with the call failed and the nearest name offered. */
INTERNAL CatalogTable *catalog_find(Catalog *, const char *name);

/* The same without failing. */
INTERNAL CatalogTable *catalog_try_to_find(Catalog *, const char *name);

#endif
