/* What impact and undo must know of the tables that a write reaches. Each is read when it is first needed, so the
 * size of the database does not matter. All of it lives in the call's arena. */
#ifndef AGENTDB_ENGINE_CHANGE_TABLES_H
#define AGENTDB_ENGINE_CHANGE_TABLES_H

#include "base/name_map.h"
#include "engine/change/impact.h"

typedef struct {
    const char *name;
    const char *sql;  /* the name, quoted */
    const char *type; /* as the engine spells it, with its length */
    /* An expression in which {} is a value, and which gives that value as this column would store and compare it.
     * NULL where the engine has none. */
    const char *stored;
    const char *nearest; /* likewise, for the number that MySQL takes for one out of range, if it takes any; or NULL */
    const char *default_sql; /* where the engine tells it as an expression; or NULL */
    bool is_nullable, has_default;
    bool is_generated; /* computed from the others, so never written */
    bool is_automatic; /* an identity, serial, AUTO_INCREMENT or rowid column */
    bool is_stamped;   /* MySQL's ON UPDATE CURRENT_TIMESTAMP */
    bool is_invisible; /* left out of * and of an INSERT that names no columns */
} ChangeColumn;

/* A primary key, a unique index or an exclusion constraint. */
typedef struct {
    const char *name;
    Names columns;    /* empty text for an expression */
    Names collations; /* for each, quoted, the one that it must be told to compare by; or empty text */
    bool is_primary;
    bool is_deferrable;
    bool is_plain; /* two rows clash exactly when these whole columns are equal and not NULL */
} ChangeKey;

/* Sets of actions. */
enum { FIRES_ON_INSERT = 1 << CHANGE_INSERT, FIRES_ON_UPDATE = 1 << CHANGE_UPDATE };
enum { FIRES_ON_DELETE = 1 << CHANGE_DELETE, FIRES_ON_TRUNCATE = 1 << CHANGE_TRUNCATE };

/* One that is enabled, on the table itself or on a partition or heir of it. */
typedef struct {
    const char *name;
    unsigned actions;
    Names columns; /* UPDATE OF; none for any */
    bool is_rule;
    bool is_before; /* it sees each row first, and may alter it */
    bool may_skip;  /* it may keep a row from being written, or do something else instead */
} ChangeTrigger;

typedef enum { LINK_REFUSES, LINK_CASCADES, LINK_SETS_NULL, LINK_SETS_DEFAULT } LinkAction;

typedef struct ChangeTable ChangeTable;

/* A foreign key that the server enforces. */
typedef struct {
    const char *name;
    ChangeTable *child, *parent;
    Names child_columns, parent_columns;
    Names cleared_columns; /* those of the child that ON DELETE SET NULL or SET DEFAULT sets */
    LinkAction on_delete, on_update;
    const char *parent_parts; /* PostgreSQL: if it holds for only some partitions or heirs, their oids with commas */
    Names collations;         /* as for a key */
} ChangeLink;

struct ChangeTable {
    const char *schema, *name;
    const char *sql;   /* both, quoted */
    const char *label; /* for people: with its schema only where a statement needs that */
    const char *id;    /* PostgreSQL's oid, or NULL */

    /* The rest is known once it is described. */
    bool is_described;
    bool exists;
    bool is_view;            /* or anything else whose rows are not the engine's own: a foreign or virtual table */
    bool is_partitioned;     /* PostgreSQL */
    bool has_heirs;          /* PostgreSQL: other tables inherit from it */
    bool is_filtered;        /* row policies apply to this role */
    bool can_roll_back;      /* not so MyISAM */
    bool resolves_conflicts; /* SQLite: a constraint of its own may say ON CONFLICT IGNORE or REPLACE */
    bool may_hide_triggers, may_hide_referrers; /* MySQL: this user is not shown all of them */
    const char *family;  /* PostgreSQL: the same for tables that share rows, as partitions or heirs; or NULL */
    const char *storage; /* MySQL's storage engine, or NULL */
    int64_t rows;        /* the server's estimate, or negative */
    ChangeColumn *columns;
    size_t column_count;
    ChangeKey *keys; /* the primary one first */
    size_t key_count;
    Names key;    /* the primary key's columns, or else those of a plain key without NULLs; or none */
    Names row_id; /* quoted: what tells its rows apart within one read (ctid, rowid, the key); or none */
    ChangeTrigger *triggers;
    size_t trigger_count;
    ChangeLink *referrers; /* the foreign keys that lead to it, from any schema */
    size_t referrer_count;
    ChangeLink *references; /* its own */
    size_t reference_count;
};

/* Starts as { .session }. */
typedef struct {
    Session *session;
    const struct ChangeDialect *dialect;
    ChangeTable **items;
    size_t count;
    NameMap places; /* in items */
    bool has_all_links;
    void *privileges; /* the dialect's own */

    /* What the first table tells of the session. */
    const char *home;       /* the schema that a label leaves out, or NULL */
    bool folds_names;       /* those of tables are the same in any case */
    bool is_lenient;        /* every write takes the nearest number, as IGNORE does */
    bool replaces_in_place; /* REPLACE may update a row instead, and so spare those that refer to it */
    bool assigns_in_turn;   /* each assignment of a SET sees those before it */
} ChangeTables;

/* Connects, and finds the dialect. */
INTERNAL bool change_tables_start(ChangeTables *);

/* The described table that a statement means by that name. schema may be NULL. It need not exist. NULL on failure. */
INTERNAL ChangeTable *change_table_named(ChangeTables *, const char *schema, const char *name);

/* For one that a link leads to. */
INTERNAL bool change_table_describe(ChangeTables *, ChangeTable *);

/* By the engine's rule for case; NULL if there is none. */
INTERNAL const ChangeColumn *change_column(const ChangeTables *, const ChangeTable *, const char *name);
INTERNAL bool change_names_hold(const ChangeTables *, Names columns, const char *name);

INTERNAL const char *change_quoted(const ChangeTables *, const char *name);

/* Runs one of the dialect's reads about a table. */
INTERNAL bool change_table_ask(ChangeTables *, const ChangeTable *, const char *query, Rows *);

/* A value in such a read's row, which is NULL or empty for NULL. */
INTERNAL const char *change_text(const Row *, const char *column);
INTERNAL Names change_list(Arena *, const Row *, const char *column);

/* The table, not described, that a row names in its columns PREFIX_schema, _name, _id and _label. */
INTERNAL ChangeTable *change_table_of_row(ChangeTables *, const Row *, const char *prefix);

#endif
