/* What masks need from a SQL engine. */
#ifndef AGENTDB_ENGINE_MASK_DIALECT_H
#define AGENTDB_ENGINE_MASK_DIALECT_H

#include "engine/mask/veil.h"

struct MaskColumn;
struct MaskTable;
struct Usage;

typedef struct {
    const char *sql;
    const char *params; /* a letter for each: s for the schema, n for the name */
} MaskQuery;

/* A system table that lists tables, and the expressions for their schemas and their names. */
typedef struct {
    const char *schema, *name, *schema_column, *name_column;
} MaskListing;

/* Lists of words are as words_contain takes them. */
typedef struct MaskDialect {
    /* Rows of kind, schema, name, column, and for a link the same three again. The kinds are table and view (a row for
     * each column), link, pure and routine (functions), operator, trigger (its table) and schema. */
    MaskQuery survey;
    bool surveys_one_schema;

    /* A row for each column: schema, name, kind (as MaskTableKind counts), definition (in the first row), column, type,
     * the expression that generates it, whether it is of the primary key, whether it is invisible, its indexes. */
    MaskQuery describe;
    /* Where that expression is the whole CREATE TABLE. */
    bool generates_in_definition;

    MaskQuery routines; /* the body of each function, procedure or operator of a name; NULL for one without text */
    MaskQuery triggers; /* the name and body of each trigger or rule of a table */

    const char *doors;           /* system tables and functions that show values, or other sessions' statements */
    const char *closed_schemas;  /* whose tables are all doors, but for the next */
    const char *open_tables;     /* system tables that show only structure, and that no survey lists */
    const char *row_ids;         /* columns that every table has */
    const char *text_type;       /* as CAST takes it */
    const char *lower;           /* that function, spelt so that no user's can stand in for it */
    const MaskListing *listings; /* ending in a row without a name */
    bool has_whole_rows;         /* a table's name is a value too */
    bool indexes_hold_keys;      /* any index gives the primary key too, in its own order */
    bool echoes_spelling;        /* a result's column is named as the statement spells it, unless it is a CTE's */
    bool relabels_row_ids;       /* in a result, one goes by the name of the key that it stands for */
    const char *needs_tables;    /* words whose arguments must be a table's own columns */
    bool needs_outline;          /* its driver reads that of the statement which it sends */
    bool loses_keys;             /* GROUP BY a primary key does not reach through a CTE */

    /* The pseudonym of a column, which is given as an expression. */
    void (*add_pseudonym)(Buffer *, const char *secret, const char *value, const char *type);

    /* What follows a table in FROM, so that no index gives its rows in the order of a masked column. */
    void (*add_index_guard)(Buffer *, const struct MaskTable *, const char *alias);

    /* What follows a CTE's AS so that it is planned as a part of the statement; NULL if the server has no CTEs. */
    const char *(*inlining)(const Session *);

    /* What ends a masked table's query where the statement could not use it inlined. May be NULL. */
    const char *(*fence)(const Session *, const struct Usage *);
} MaskDialect;

INLINE const MaskDialect *mask_dialect(const Session *session) {
    return session->engine->masks()->dialect;
}

/* Whether a statement could lead to anything that the rules guard. On a warm connection, plain tables cost no query. */
INTERNAL bool mask_sql_may_reach(Session *, const Statement *);

/* The methods that all SQL engines share. */
INTERNAL bool mask_sql_judge(Veil *);
INTERNAL bool mask_sql_hides(Session *, const char *schema, const char *table);
INTERNAL bool mask_sql_covers(Session *, const char *schema, const char *table, const char *column);
#define MASK_SQL_METHODS \
    .judge = mask_sql_judge, .hides = mask_sql_hides, .covers = mask_sql_covers, .check_rules = survey_check_rules

#endif
