/* The state of one pass over SQL text, which the parts of the SQL classifier share. They are not a parser: they
 * know just enough of each grammar to tell where a verb or a call can stand, and refuse what they cannot place. */
#ifndef AGENTDB_GUARD_SQL_SCAN_H
#define AGENTDB_GUARD_SQL_SCAN_H

#include "guard/sql/builtins.h"
#include "guard/sql/tokenizer.h"
#include "guard/verdict.h"

typedef enum {
    CLAUSE_START, /* no token yet */
    CLAUSE_WITH,  /* up to the verb that the WITH list belongs to */
    CLAUSE_SELECT,
    CLAUSE_FROM,
    CLAUSE_GROUP,
    CLAUSE_OTHER,
} Clause;

/* What a pair of parentheses is for. */
typedef enum {
    NEST_PLAIN,
    NEST_MAIN,      /* holds the main statement; the outermost level counts as one */
    NEST_WITH_BODY, /* holds a statement of a WITH list */
    NEST_TABLES,    /* stands where a table could */
    NEST_GROUPS,    /* GROUPING SETS (…) */
    NEST_PREFIX,    /* an operand follows it: OPERATOR(…), DISTINCT ON (…) */
    NEST_WORDY,     /* XML or JSON syntax, in which many plain words introduce an expression */
    NEST_CONVERT,   /* MySQL's CONVERT(value, type) */
    NEST_POINT,     /* MariaDB's POINT, which is built in only with two arguments */
} NestKind;

/* One level of parentheses, in bytes because the text may hold millions. */
typedef struct {
    unsigned char kind;       /* a NestKind */
    unsigned char clause;     /* a Clause */
    unsigned char unfiltered; /* KEYWORD_UPDATE or KEYWORD_DELETE, until its WHERE comes */
    unsigned char commas;     /* counts up to two */
} Nest;

typedef struct {
    Str name;
    BuiltinList list;
    bool is_listed;
} LookUp;

/* The last tokens, in a ring. */
enum { SQL_WINDOW = 8 };

typedef struct {
    Arena *arena;
    EngineId engine;
    const char *trusted_functions;
    Verdict *verdict;

    Tokenizer tokenizer; /* stands after the next token */
    Token window[SQL_WINDOW];
    size_t position;

    Nest *nests, *nest; /* the outermost, and the current one */
    size_t nest_capacity;
    NestKind opening; /* what the parenthesis that comes next is for */
    NestKind closed;  /* what the last closed one was for */

    bool has_doubt;        /* see SQL_RAISE */
    bool plans_only;       /* under an EXPLAIN that does not run its statement */
    bool is_explained;     /* under any EXPLAIN */
    bool defines_routine;  /* semicolons between BEGIN and END belong to it */
    bool takes_the_rest;   /* PL/SQL, in which no semicolon ends the statement */
    bool locks_subqueries; /* InnoDB takes shared locks for any statement that is not a SELECT */
    size_t open_blocks;

    LookUp look_ups[64]; /* the latest, by a hash */
} SqlScan;

/* The token at a distance from the current one: 1 is the next, -1 the one before, and so on back to -6. */
INLINE Token *sql_token(SqlScan *scan, int distance) {
    return &scan->window[(scan->position + (size_t)distance) % SQL_WINDOW];
}

INLINE void sql_advance(SqlScan *scan) {
    scan->position++;
    tokenizer_next(&scan->tokenizer, sql_token(scan, 1));
}

/* The token after the next. */
INLINE Token sql_peek(const SqlScan *scan) {
    Tokenizer ahead = scan->tokenizer;
    Token token;
    tokenizer_next(&ahead, &token);
    return token;
}

/* Raises the verdict for anything but a write's own verb and missing WHERE, which planning it does not touch. */
#define SQL_RAISE(scan, class, hint, ...) \
    ((scan)->has_doubt = true, verdict_raise((scan)->arena, (scan)->verdict, class, hint, __VA_ARGS__))

/* sql.c: classifies a statement or script whose text is valid UTF-8 without NUL. */
INTERNAL void sql_classify(Arena *, Statement *, const char *trusted_functions);

/* sql_verbs.c: judges the current token, which stands where the main statement starts. */
INTERNAL void sql_judge_verb(SqlScan *);
/* The current token is a query's or a write's verb, of the main statement or of one inside it. */
INTERNAL void sql_begin_query(SqlScan *);
INTERNAL void sql_begin_write(SqlScan *);

/* sql_calls.c: judges the current token, a name that a parenthesis follows. */
INTERNAL void sql_judge_call(SqlScan *);
/* Judges the current token, a name without a parenthesis, which in some places is a call all the same. */
INTERNAL void sql_judge_name(SqlScan *);
/* Whether the token at that distance stands where a table's name can. */
INTERNAL bool sql_is_table_position(SqlScan *, int distance);

/* sql_pragmas.c: judges SQLite's PRAGMA, the current token. */
INTERNAL void sql_judge_pragma(SqlScan *);
/* For the name of one of SQLite's pragma_ tables. */
INTERNAL bool sql_pragma_table_reads(Str name);
INTERNAL bool sql_pragma_table_acts(Str name);

#endif
