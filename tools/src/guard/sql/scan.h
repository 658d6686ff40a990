/* The state of one pass over SQL text, which the parts of the SQL classifier share. They are not a parser: they
 * know just enough of each grammar to tell where a verb or a call can stand, and refuse what they cannot place. */
#ifndef AGENTDB_GUARD_SQL_SCAN_H
#define AGENTDB_GUARD_SQL_SCAN_H

#include "base/name_map.h"
#include "guard/sql/builtins.h"
#include "guard/sql/dialect.h"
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

/* A remembered answer: whether that list of built-ins has the name. */
typedef struct {
    Str name;
    BuiltinList list;
    bool is_listed;
} LookUp;

/* The last tokens, in a ring. */
enum { SQL_WINDOW = 8 };

typedef struct SqlScan {
    Arena *arena;
    const Statement *statement; /* whose text, or a part of it, is judged */
    EngineId engine;
    const Dialect *dialect;
    const char *trusted_functions;
    Verdict *verdict;

    Tokenizer tokenizer; /* stands after the next token */
    Token window[SQL_WINDOW];
    size_t position;

    Nest *nests, *nest; /* the outermost, and the current one */
    size_t nest_capacity;
    size_t part_capacity; /* of a script */
    Nest first_nests[32];
    NestKind opening; /* what the parenthesis that comes next is for */
    NestKind closed;  /* what the last closed one was for */

    bool has_ended;        /* the current token is the statement's last */
    bool has_semicolon;    /* inside the statement */
    bool has_other_doubt;  /* about anything but the name of a function that the outline lists */
    bool plans_only;       /* under an EXPLAIN that does not run its statement */
    bool is_explained;     /* under any EXPLAIN */
    bool defines_routine;  /* semicolons between BEGIN and END belong to it */
    bool takes_the_rest;   /* PL/SQL, in which no semicolon ends the statement */
    bool locks_subqueries; /* InnoDB takes shared locks for any statement that is not a SELECT */
    size_t open_blocks;
    size_t write_count;

    Outline *outline; /* NULL where only the verdict is wanted */
    bool is_at_name;  /* the outliner knows that the current token calls nothing */
    NameMap functions, placeholder_names;
    size_t highest_number; /* among the placeholders */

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

/* Whether the token at that distance is one of these words, and no part of a dotted name. */
INLINE bool sql_has_word(SqlScan *scan, int distance, const char *words) {
    return token_in(sql_token(scan, distance), words) && sql_token(scan, distance - 1)->kind != TOKEN_DOT;
}

/* Raises the verdict for anything but a write's own verb and missing WHERE, which planning it does not touch. */
#define SQL_RAISE(scan, class, hint, ...)                         \
    ((scan)->verdict->has_doubt = (scan)->has_other_doubt = true, \
     verdict_raise((scan)->arena, (scan)->verdict, class, hint, __VA_ARGS__))

/* scan.c: classifies a statement or script whose text is valid UTF-8 without NUL. */
INTERNAL void sql_classify(Arena *, Statement *, const char *trusted_functions);
/* The same for the first statement alone, which ends where the verdict's body does. */
INTERNAL void sql_classify_first(Arena *, Statement *, const char *trusted_functions);
/* Moves on to the next token and judges it. Where several belong together, such as EXPLAIN's options, it takes all. */
INTERNAL void sql_step(SqlScan *);

/* verbs.c: judges the current token, which stands where the main statement starts. */
INTERNAL void sql_judge_verb(SqlScan *);
/* The current token is a query's or a write's verb, of the main statement or of one inside it. */
INTERNAL void sql_begin_query(SqlScan *);
INTERNAL void sql_begin_write(SqlScan *);
INTERNAL const char *sql_verb_of(Keyword);

/* calls.c: judges the current token, a name that a parenthesis follows. */
INTERNAL void sql_judge_call(SqlScan *);
/* Judges the current token, a name without a parenthesis, which in some places is a call all the same. */
INTERNAL void sql_judge_name(SqlScan *);
/* Whether the token at that distance stands where a table's name can. */
INTERNAL bool sql_is_table_position(SqlScan *, int distance);
/* For the dialects' rows. */
INTERNAL bool sql_is_postgres_builtin(SqlScan *, bool is_qualified);
INTERNAL bool sql_is_mysql_builtin(SqlScan *, bool is_qualified);
INTERNAL bool sql_is_sqlite_builtin(SqlScan *, bool is_qualified);
INTERNAL bool sql_is_oracle_builtin(SqlScan *, bool is_qualified);

/* pragmas.c: judges SQLite's PRAGMA, the current token. */
INTERNAL void sql_judge_pragma(SqlScan *);
/* For the name of one of SQLite's pragma_ tables. */
INTERNAL bool sql_pragma_table_reads(Str name);
INTERNAL bool sql_pragma_table_acts(Str name);

/* outline/outliner.c: steps through the statement that starts at the next token, for as long as it can follow. */
INTERNAL void outline_lead(SqlScan *);
INTERNAL void outline_finish(SqlScan *, Str body);

/* outline/notes.c: each is about the current token. */
INTERNAL void outline_note_function(SqlScan *, Str text, bool is_builtin, bool is_trusted);
INTERNAL void outline_note_placeholder(SqlScan *);
INTERNAL void outline_note_foreign_placeholder(SqlScan *);
/* Whether a list of that length can take one more. If not, the outline says so. */
INTERNAL bool outline_has_room(Outline *, size_t count);
#define OUTLINE_PUSH(scan, items, count) \
    (outline_has_room((scan)->outline, count) ? ARENA_PUSH((scan)->arena, items, count) : NULL)

#endif
