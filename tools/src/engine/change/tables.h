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
    bool is_nullable, has_default;
    bool is_generated; /* computed from the others, so never written */
    bool is_automatic; /* an identity, serial, AUTO_INCREMENT or rowid column */
    bool is_stamped;   /* MySQL's ON UPDATE CURRENT_TIMESTAMP */
    bool is_invisible; /* left out of * and of an INSERT that names no columns */
} ChangeColumn;

/* A primary key, a unique index or an exclusion constraint. */
typedef struct {
    const char *name;
    Names columns;
    bool is_primary;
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
    const char *collation;    /* PostgreSQL: where the child's column must be told the parent's, for each with commas */
} ChangeLink;

struct ChangeTable {
    const char *schema, *name;
    const char *sql;   /* both, quoted */
    const char *label; /* for people: with its schema only where a statement needs that */

    /* The rest is known once it is described. */
    bool is_described;
    bool exists;
    bool is_view;        /* or anything else whose rows are not the engine's own: a foreign or virtual table */
    bool is_partitioned; /* PostgreSQL */
    bool has_heirs;      /* PostgreSQL: other tables inherit from it */
    bool is_filtered;    /* row policies apply to this role */
    bool can_roll_back;  /* not so MyISAM */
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
};

/* Starts as { .session }. */
typedef struct {
    Session *session;
    const struct ChangeDialect *dialect;
    ChangeTable **items;
    size_t count;
    NameMap places; /* in items */
    Rows all_links; /* where the engine lists every foreign key at once */
    bool has_all_links;
} ChangeTables;

/* The described table that a statement means by that name. schema may be NULL. It need not exist. NULL on failure. */
INTERNAL ChangeTable *change_table_named(ChangeTables *, const char *schema, const char *name);

/* For one that a link leads to. */
INTERNAL bool change_table_describe(ChangeTables *, ChangeTable *);

/* By the engine's rule for case; NULL if there is none. */
INTERNAL const ChangeColumn *change_column(const ChangeTables *, const ChangeTable *, const char *name);

#endif
