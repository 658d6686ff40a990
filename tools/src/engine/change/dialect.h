/* All that impacts must know of one SQL engine. */
#ifndef AGENTDB_ENGINE_CHANGE_DIALECT_H
#define AGENTDB_ENGINE_CHANGE_DIALECT_H

#include "engine/change/derive.h"
#include "engine/change/tables.h"

typedef struct ChangeDialect {
    /* Reads about one table, in which {schema}, {name}, {quoted} and {id} are parameters. Their columns are named for
     * the members that they fill, and one that is left out is false or NULL. A list is the text of a JSON array. */
    const char *table;         /* one row if it exists. Before it is known, {schema} and {id} may be NULL */
    const char *columns;       /* in their order */
    const char *keys;          /* a row for each column of each key, the primary key first */
    const char *triggers;      /* name and action, or else definition, for read_trigger */
    const char *links;         /* a row for each column of each foreign key from or to it, in order */
    const char *checks;        /* any row, if a CHECK or the like could make IGNORE skip a row */
    const char *dependents;    /* the views that use it: kind and label, and their columns of it or their definition */
    const char *view;          /* definition, if it is a view; empty where this user may not see that */
    const char *members;       /* the tables of the schema {schema}: name */
    const char *typed_columns; /* the columns that have the type {quoted}: their table, and column_name */
    const char *set_functions; /* any row, if a function called {name} returns a set */
    const char *tallies;       /* updated and deleted: its rows, by the server's count for this session */

    void (*read_trigger)(Arena *, const char *definition, ChangeTrigger *);
    bool (*find_blind_spots)(ChangeTables *, ChangeTable *); /* what the catalog keeps from this role */
    /* Any row, if the table may hold a number that the column has yet to hand out. NULL where none can. */
    const char *(*numbers_ahead)(Arena *, const ChangeTable *, const ChangeColumn *);

    const char *distinct;                 /* true where the values {a} and {b} are stored differently */
    const char *identity, *identity_part; /* one value for a row's whole id: a list of the parts, with commas, as {} */
    const char *locking;            /* ends a SELECT that must see, and hold, what a write in its transaction will */
    const char *unlockable;         /* the functions that such a SELECT cannot have in its FROM; or NULL */
    const char *volatile_functions; /* the pure built-ins that give another value each time */
    char quote;                     /* of a name */
    bool folds_columns;             /* their names are the same in any case */
    bool lists_all_links;           /* links reads those of every table, whichever it is asked about */
    bool has_values_lists;          /* VALUES (…), (…) is a query that takes parameters */
    bool skips_generated;           /* an INSERT that names no columns gives none to a generated one */
    bool prefers_not_exists;        /* it runs that as a join, and NOT IN row by row; the others do the opposite */
    bool acts_row_by_row;           /* a key's action runs before the next row is chosen */
    bool sees_own_updates;          /* a correlated subquery of an UPDATE may see the rows that it has changed so far */
    bool counts_tables_fast;        /* it keeps no estimate of a table's rows, but needs none */
    bool cascades_fire_triggers;
    bool takes_bare_columns; /* a query with groups may name a column that it does not group by */
    bool ignores_orphans;    /* IGNORE also skips a row that a foreign key refuses */

    /* Changes to the schema. */
    const char *schema_kinds;   /* the words by which DROP names a schema */
    bool drops_parents;         /* it drops a table that keys refer to, and mends views when it renames one */
    bool has_implicit_defaults; /* a new NOT NULL column needs none of its own */
    bool views_hold_tables;     /* a view keeps what it uses from being dropped, but for CASCADE */
    const char *indexing_lock;  /* what CREATE INDEX blocks, as in "blocks … of the table"; or NULL */
    const char *altering_lock;  /* likewise for ALTER TABLE */
    /* Whether that action copies every row, and what it then blocks; or NULL. column is the one it is about, if any. */
    const char *(*rewriting_lock)(const Source *, const OutlineAlter *, const ChangeColumn *column);
} ChangeDialect;

#endif
