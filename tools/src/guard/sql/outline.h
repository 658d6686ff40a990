/* The structure of one SQL statement, from the same walk that classifies it. Nothing else picks a statement apart.
 *
 * Every Str is a span of Statement.text, from a first token to a last, so it never ends inside a comment. One that
 * the statement lacks is { NULL, 0 }. A clause's span leaves out the keywords that lead it: "where" is only the
 * condition. Every name is what the engine takes it for: without quotes, or in the case that it folds to. */
#ifndef AGENTDB_GUARD_SQL_OUTLINE_H
#define AGENTDB_GUARD_SQL_OUTLINE_H

#include "base/names.h"

/* Past these, the outline is incomplete and says so. */
enum { OUTLINE_MOST_ITEMS = 65536, OUTLINE_MOST_DEPTH = 200, OUTLINE_MOST_PARTS = 10000 };

typedef enum {
    PLACE_FROM,      /* in FROM, JOIN or USING, or among the tables of MySQL's UPDATE and DELETE of several */
    PLACE_TABLE,     /* TABLE name, which takes no alias */
    PLACE_IN,        /* SQLite's value IN name, which takes none either */
    PLACE_TARGET,    /* the one table that a write is about */
    PLACE_OBJECT,    /* what DDL creates, alters, empties, indexes or drops */
    PLACE_MENTIONED, /* elsewhere in DDL: REFERENCES, LIKE, INHERITS, PARTITION OF */
} OutlinePlace;

/* One mention of a table, view or CTE. A function in FROM is among the functions instead. */
typedef struct {
    const char *schema, *name, *alias; /* the first and the last may be NULL */
    Str text;                          /* the name with its qualifiers */
    Str alias_text;                    /* without AS or a list of columns */
    Str item;                          /* all of it: ONLY, the name, the alias and what qualifies them */
    Names column_aliases;              /* alias(a, b), which renames its columns */
    OutlinePlace place;
    bool is_only;     /* PostgreSQL: without the tables that inherit from it */
    bool is_narrowed; /* PARTITION, TABLESAMPLE or FOR SYSTEM_TIME chooses among its rows */
    bool has_hints;   /* USE INDEX, INDEXED BY and the like */
    bool is_written;
    bool is_cte;        /* it means a CTE that is in scope there, and no table */
    bool is_inside_cte; /* it stands in the body of one */
} OutlineRelation;

/* Each function is listed once for each spelling. A word of syntax such as IN or CAST may be among the built-ins. */
typedef struct {
    const char *schema, *name; /* the first may be NULL */
    Str text;                  /* its first mention, with its qualifiers */
    bool is_builtin;           /* one that the guard knows to be pure */
    bool is_trusted;           /* by the connection's trustedFunctions */
} OutlineFunction;

typedef struct {
    Str text;
    size_t index; /* of its value in params */
} OutlinePlaceholder;

/* The first two parts of schema.table.column or schema.table.*, in an expression. */
typedef struct {
    const char *schema, *name;
    Str text;
} OutlineQualifier;

typedef struct {
    const char *name;
    Str text; /* from its name to its closing parenthesis, or to the end of its SEARCH and CYCLE */
    Str body; /* inside the parentheses */
    bool writes;
} OutlineCte;

typedef struct {
    Str text; /* from WITH itself to the end of the last CTE */
    OutlineCte *ctes;
    size_t count;
    bool is_recursive; /* it has that word */
} OutlineWith;

/* (a, b) = (1, 2) gives one for each column. */
typedef struct {
    const char *table, *column; /* the first is MySQL's or Oracle's qualifier, or NULL */
    Str value;                  /* may be the word DEFAULT */
    bool shares_value;          /* (a, b) = (SELECT …): value is the whole right side */
    bool is_partial;            /* it sets an element or a field of the column */
} OutlineAssignment;

typedef struct {
    OutlineAssignment *items;
    size_t count;
    Str text;
} OutlineAssignments;

typedef enum {
    CONFLICT_FAILS,    /* no clause, or SQLite's OR ABORT and OR ROLLBACK */
    CONFLICT_STOPS,    /* SQLite's OR FAIL, which keeps the rows before */
    CONFLICT_SKIPS,    /* IGNORE, OR IGNORE, DO NOTHING */
    CONFLICT_REPLACES, /* REPLACE, OR REPLACE */
    CONFLICT_UPDATES,  /* DO UPDATE, ON DUPLICATE KEY UPDATE */
} OutlineConflictAction;

typedef struct {
    OutlineConflictAction action;
    Str text;               /* from ON itself to the clause's end */
    Str key, key_where;     /* ON CONFLICT (key) WHERE key_where */
    Names key_columns;      /* the key, if it is nothing but columns */
    const char *constraint; /* ON CONFLICT ON CONSTRAINT */
    OutlineAssignments set;
    Str where;
    bool is_one_of_several; /* SQLite's chain of ON CONFLICT, or such a clause with IGNORE or OR …; this is the last */
} OutlineConflict;

typedef enum { MERGE_MATCHED, MERGE_NOT_MATCHED, MERGE_NOT_MATCHED_BY_SOURCE } OutlineMergeCase;

/* One WHEN of a MERGE. */
typedef struct {
    OutlineMergeCase when;
    Str condition;    /* after AND */
    const char *verb; /* "insert", "update", "delete" or "nothing" */
    OutlineAssignments set;
    Names columns;
    Str values; /* inside the parentheses of VALUES */
} OutlineMergeArm;

typedef struct {
    const char *verb; /* "insert", "replace", "update", "delete" or "merge" */
    Str text;         /* from the verb to its end */
    OutlineWith with; /* the list directly before the verb */
    bool is_nested;   /* it is the body of a CTE */

    OutlineRelation *targets; /* copies of those among the outline's relations; several only in MySQL */
    size_t target_count;
    bool guesses_targets; /* MySQL's UPDATE of a join sets a column without naming its table, so all are listed */
    Str tables;           /* MySQL's UPDATE or DELETE of several: the whole join, targets included */
    Str from;             /* the other tables: UPDATE … FROM, DELETE … USING, MERGE … USING */

    Names columns;          /* INSERT's list */
    Str source;             /* INSERT's query, with its VALUES, SELECT or WITH */
    Str rows;               /* if that is a plain VALUES list: (…), (…) */
    size_t row_count;       /* of that list; 1 for DEFAULT VALUES and MySQL's INSERT … SET; otherwise 0 */
    const char *row_alias;  /* MySQL's VALUES (…) AS new */
    bool overrides;         /* OVERRIDING SYSTEM VALUE or USER VALUE */
    OutlineAssignments set; /* UPDATE's, or that of MySQL's INSERT … SET */
    OutlineConflict conflict;

    Str where; /* for a MERGE, its ON */
    Str order_by;
    Str limit; /* with any OFFSET */
    Str returning;
    OutlineMergeArm *arms;
    size_t arm_count;
} OutlineWrite;

/* What stands outside all parentheses in a query. */
typedef struct {
    bool is_bare; /* a SELECT, TABLE or set operator does, and none after the LIMIT */
    Str order_by;
    Str limit;     /* with any OFFSET */
    Str row_limit; /* the count in that, if it is one token */
} OutlineQuery;

typedef enum {
    ALTER_OTHER,
    ALTER_ADD_COLUMN,
    ALTER_DROP_COLUMN,
    ALTER_RENAME_COLUMN,
    ALTER_RETYPE_COLUMN, /* TYPE, and MySQL's MODIFY and CHANGE */
    ALTER_SET_NOT_NULL,
    ALTER_DROP_NOT_NULL,
    ALTER_DEFAULT, /* sets or drops it */
    ALTER_ADD_CONSTRAINT,
    ALTER_DROP_CONSTRAINT,
    ALTER_ADD_INDEX,
    ALTER_DROP_INDEX,
    ALTER_DROP_PARTITION, /* MySQL's DROP PARTITION and TRUNCATE PARTITION */
    ALTER_RENAME_TABLE,
} OutlineAlterKind;

/* One action of ALTER TABLE. */
typedef struct {
    OutlineAlterKind kind;
    Str text;
    const char *name, *new_name; /* of the column, constraint or index; either may be NULL */
    Str definition;              /* what follows the names: a type and its options, or a constraint */
    bool cascades;
} OutlineAlter;

typedef struct {
    const char *schema, *name; /* the first may be NULL */
} OutlineObject;

/* CREATE, ALTER, DROP, TRUNCATE and MySQL's RENAME TABLE. */
typedef struct {
    const char *kind;       /* in lower case: "table", "view", "materialized view", "index", "schema"…, or NULL */
    OutlineObject *objects; /* none for an index without a name */
    size_t object_count;
    OutlineObject table; /* the one that an index, trigger, policy or rule is ON */
    Str key, where;      /* of CREATE INDEX */
    Str query;           /* of CREATE TABLE or VIEW … AS */
    OutlineAlter *actions;
    size_t action_count;
    bool cascades, is_conditional /* IF [NOT] EXISTS */, is_concurrent, is_unique, is_temporary, replaces;
} OutlineDdl;

typedef struct {
    /* NULL if the walk placed every token. Otherwise why not, in lower case: then any list may lack something, and
     * a reader that needs it whole must refuse. Only queries, writes, EXPLAIN of those, and DDL on tables, views and
     * indexes can be whole. The verb is the verdict's. */
    const char *unplaced;

    Str explained;    /* what follows EXPLAIN and its options; all below is then about that statement */
    bool is_executed; /* by that EXPLAIN, as with ANALYZE */
    OutlineWith with; /* the list that the statement starts with */
    Str main;         /* what follows that list, or else the whole statement */

    OutlineQuery query;
    const OutlineWrite *write; /* the main statement, if it is a write: the last of writes */
    OutlineWrite *writes;      /* with those in CTEs */
    size_t write_count;
    OutlineDdl ddl;

    /* At any depth, in the order of the text. */
    OutlineRelation *relations;
    size_t relation_count;
    OutlineFunction *functions;
    size_t function_count;
    OutlineQualifier *qualifiers;
    size_t qualifier_count;
    OutlinePlaceholder *placeholders;
    size_t placeholder_count;

    size_t value_count;      /* how many params it takes; right even where something is unplaced */
    Str foreign_placeholder; /* the first thing that looks like another engine's */
    bool is_surely_foreign;  /* it can be nothing else */
} Outline;

INLINE bool outline_span_holds(Str span, Str part) {
    return span.ptr && part.ptr >= span.ptr && part.ptr + part.len <= span.ptr + span.len;
}

/* Empty and unplaced. */
INTERNAL const Outline *outline_of_nothing(void);

/* The first table that goes by this alias or name, in any case, or NULL. */
INTERNAL const OutlineRelation *outline_relation_called(const Outline *, Str alias);

struct Statement;

/* Takes the next item off a span of that statement which is a list with commas; false once it is empty. */
INTERNAL bool outline_next_item(const struct Statement *, Str *list, Str *item);

/* What an item holds between its first parenthesis and its last, such as the values of one of a write's rows. */
INTERNAL Str outline_inside(const struct Statement *, Str item);

#endif
