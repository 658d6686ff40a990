/* What the parts of the outliner share. It leads the classifier's walk: each token that it takes is judged in that
 * same step. Where it loses its way it stops for good, and the classifier goes on alone. */
#ifndef AGENTDB_GUARD_SQL_OUTLINE_OUTLINER_H
#define AGENTDB_GUARD_SQL_OUTLINE_OUTLINER_H

#include "guard/sql/scan.h"

/* The tokens at which a span can end, as bits of a set. */
enum {
    EDGE_END = 1 << 0, /* of the statement or of the parentheses; every span ends there */
    EDGE_COMMA = 1 << 1,
    EDGE_QUERY = 1 << 2, /* SELECT, or TABLE and a name */
    EDGE_JOIN = 1 << 3,
    EDGE_FROM = 1 << 4,
    EDGE_WHERE = 1 << 5,
    EDGE_CONDITION = 1 << 6, /* HAVING, and Oracle's CONNECT BY and START WITH */
    EDGE_LIST = 1 << 7,      /* GROUP BY, WINDOW, INTO and the locking clauses */
    EDGE_ORDER = 1 << 8,
    EDGE_LIMIT = 1 << 9,
    EDGE_OFFSET = 1 << 10, /* or FETCH FIRST */
    EDGE_SET_OPERATOR = 1 << 11,
    EDGE_RETURNING = 1 << 12,
    EDGE_VIEW_OPTION = 1 << 13, /* WITH NO DATA, WITH CHECK OPTION */
    EDGE_CONFLICT = 1 << 14,    /* ON CONFLICT, ON DUPLICATE KEY */
    EDGE_ON = 1 << 15,          /* any other ON, and USING */
    EDGE_SET = 1 << 16,
    EDGE_DO = 1 << 17,
    EDGE_WHEN = 1 << 18, /* or THEN, outside any CASE */
    EDGE_AS = 1 << 19,

    EDGES_AFTER_ROWS = EDGE_ORDER | EDGE_LIMIT | EDGE_OFFSET | EDGE_SET_OPERATOR,
    EDGES_OF_SELECT = EDGES_AFTER_ROWS | EDGE_FROM | EDGE_WHERE | EDGE_CONDITION | EDGE_LIST,
};

typedef struct {
    SqlScan *scan;
    Arena *arena;
    Outline *outline;
    const char *end; /* of the last token taken */
    size_t depth;
    bool is_before_rows;      /* in INSERT's target, where VALUE and OVERRIDING are no aliases */
    OutlineRelation unlisted; /* stands in for one that could not be listed */
    const char *last_with;    /* where the latest WITH list starts */
    const char *with_operand; /* where the latest query in parentheses starts that is an operand and holds one */
} Outliner;

/* The relations that a list of tables names itself, outside any subquery, by their indexes. */
enum { OUTLINE_MOST_MEMBERS = 64 };
typedef struct {
    size_t indexes[OUTLINE_MOST_MEMBERS], count;
    size_t item_count; /* with subqueries, functions and parentheses */
} OutlineMembers;

typedef struct {
    const char *schema, *name;
    Str text;
} OutlineName;

/* ---- outliner.c: tokens and spans */

/* The token that comes next: TOKEN_END at the statement's end, and once anything is unplaced. */
INLINE const Token *outline_next(Outliner *outliner) {
    static const Token end = { { "", 0 }, TOKEN_END, KEYWORD_NONE };
    return outliner->scan->has_ended || outliner->outline->unplaced ? &end : sql_token(outliner->scan, 1);
}

INLINE const char *outline_here(Outliner *outliner) {
    return sql_token(outliner->scan, 1)->text.ptr;
}

/* What was taken since outline_here gave start. */
INLINE Str outline_since(const Outliner *outliner, const char *start) {
    return outliner->end > start ? (Str){ start, (size_t)(outliner->end - start) } : (Str){ 0 };
}

INLINE bool outline_sees(Outliner *outliner, const char *words) {
    return token_in(outline_next(outliner), words);
}

INTERNAL bool outline_sees_pair(Outliner *, const char *first_words, const char *second_words);
INTERNAL bool outline_sees_name(Outliner *);
/* What follows the name that comes next, with all its dotted parts. It takes nothing. */
INTERNAL Token outline_token_after_name(const Outliner *);

/* The name that a span consists of, or NULL. */
INTERNAL const char *outline_name_of(Outliner *, Str span);

INTERNAL void outline_take(Outliner *);
/* Each of these takes what it names if that comes next, and tells whether it did. */
INTERNAL bool outline_take_word(Outliner *, const char *words);
INTERNAL bool outline_take_pair(Outliner *, const char *first_words, const char *second_words);
INTERNAL bool outline_take_kind(Outliner *, TokenKind);
INTERNAL bool outline_take_symbol(Outliner *, char);

/* These lose the way unless it does come next. A name is then empty. */
INTERNAL void outline_expect_word(Outliner *, const char *words);
INTERNAL const char *outline_expect_name(Outliner *);
INTERNAL OutlineName outline_expect_dotted_name(Outliner *);
INTERNAL Names outline_expect_columns(Outliner *);
INTERNAL bool outline_open(Outliner *);
INTERNAL void outline_close(Outliner *);

/* Stops at the next token, which has no place. */
INTERNAL void outline_lose_way(Outliner *);

/* Which of these edges the next token is, or 0. EDGE_END, EDGE_QUERY and EDGE_JOIN are always among them. */
INTERNAL unsigned outline_edge(Outliner *, unsigned edges);

/* Takes expressions, with the queries inside them, up to one of the edges. */
INTERNAL Str outline_until(Outliner *, unsigned edges);

/* Takes a pair of parentheses that holds expressions or a query, and returns what it holds. */
INTERNAL Str outline_group(Outliner *);

/* ---- tables.c */

/* Takes a table's name and lists it. The result is never NULL, and is valid until another is listed. */
INTERNAL OutlineRelation *outline_relation(Outliner *, OutlinePlace);
/* The same with ONLY, an alias and whatever else can qualify it. */
INTERNAL OutlineRelation *outline_aliased_relation(Outliner *, OutlinePlace);
/* What follows SQLite's IN, where that is no parenthesis. */
INTERNAL void outline_table_after_in(Outliner *);
/* Takes tables and their joins, up to one of the edges. members may be NULL. */
INTERNAL Str outline_tables(Outliner *, unsigned edges, OutlineMembers *members);

/* ---- query.c */

/* Only the first two can be writes. */
typedef enum { STANDS_OUTERMOST, STANDS_IN_WITH, STANDS_INSIDE } OutlineStanding;

/* A query or a write, with its WITH list. Of the outermost one, the outline gets the clauses. */
INTERNAL void outline_statement(Outliner *, unsigned edges, OutlineStanding);
/* The rest of a query whose first operand has been taken. */
INTERNAL void outline_rest_of_query(Outliner *, unsigned edges);
INTERNAL bool outline_starts_query(const Token *);

/* ---- write.c */

INTERNAL bool outline_sees_write(Outliner *);
/* Takes a write and lists it. */
INTERNAL void outline_write(Outliner *, OutlineWith, bool is_nested);
/* Gives the last write its targets, once it is known which of the relations from that index on are CTEs. */
INTERNAL void outline_list_targets(Outliner *, size_t first_relation);

/* ---- ddl.c */

/* Takes CREATE, ALTER, DROP, TRUNCATE or RENAME; false if none comes next. */
INTERNAL bool outline_ddl(Outliner *);

#endif
