/* What sets one SQL dialect apart. Of an engine without a row, every statement is invalid. */
#ifndef AGENTDB_GUARD_SQL_DIALECT_H
#define AGENTDB_GUARD_SQL_DIALECT_H

#include "base/engines.h"
#include "guard/words.h"

/* The ways in which the servers' lexers depart from the standard's. */
enum {
    LEX_NESTED_COMMENTS = 1 << 0,
    LEX_RETURN_ENDS_COMMENT = 1 << 1,
    LEX_HASH_COMMENTS = 1 << 2,
    LEX_DASHES_NEED_SPACE = 1 << 3,
    LEX_EXECUTABLE_COMMENTS = 1 << 4,
    LEX_HINTS = 1 << 5,
    LEX_LINE_HINTS = 1 << 6,
    LEX_BACKSLASH_ESCAPES = 1 << 7,
    LEX_DOUBLE_QUOTED_STRINGS = 1 << 8,
    LEX_BACKTICK_NAMES = 1 << 9,
    LEX_BRACKET_NAMES = 1 << 10,
    LEX_DIGITS_START_NAMES = 1 << 11,
    LEX_HASH_IN_NAMES = 1 << 12,
    LEX_QUESTION_PLACEHOLDERS = 1 << 13,
    LEX_BOM_IS_SPACE = 1 << 14,
    LEX_ESCAPE_PREFIXES = 1 << 15, /* E'a\n' and U&"a" */
    LEX_DOLLAR_QUOTES = 1 << 16,   /* $tag$a$tag$, and $1 */
    LEX_CASTS = 1 << 17,           /* :: */
    LEX_DOLLAR_STARTS_NAMES = 1 << 18,
    LEX_VARIABLES = 1 << 19, /* @a and @@a */
    LEX_DROPS_BARE_EXPONENT = 1 << 20,
    LEX_BACKSLASH_G_ENDS = 1 << 21,   /* in a file */
    LEX_NAMED_PLACEHOLDERS = 1 << 22, /* :a, @a, #a and $a; and ?1 */
    LEX_COLON_PLACEHOLDERS = 1 << 23, /* :a and :1 */
    LEX_DELIMITED_STRINGS = 1 << 24,  /* q'[a]' */
    LEX_FLOAT_SUFFIXES = 1 << 25,     /* 1f and 1d */
    LEX_LAST_SLASH_ENDS = 1 << 26,
};

/* The same for their grammars, where several rules depend on one fact. */
enum {
    GRAMMAR_STRINGS_AS_NAMES = 1 << 0,
    GRAMMAR_KEYWORDS_AS_LABELS = 1 << 1, /* any word can follow AS */
    GRAMMAR_JOINED_TARGETS = 1 << 2,     /* UPDATE and DELETE can change several tables of a join */
};

typedef enum { FOLD_NOTHING, FOLD_TO_LOWER, FOLD_TO_UPPER } Folding;

struct SqlScan;

typedef struct {
    unsigned lexing;  /* LEX_ rules */
    unsigned grammar; /* GRAMMAR_ rules */
    unsigned modes;   /* those that a session can be in; see guard/server.h */

    Folding folding;     /* of a name without quotes */
    char quote;          /* around a name, in every mode */
    size_t longest_name; /* in bytes, where the server cuts a longer one; otherwise 0 */
    SortedWords (*reserved)(void);
    const char *placeholders; /* as a hint shows them */

    /* Whether the current token, which a parenthesis follows, is a pure built-in or a word of syntax. */
    bool (*is_builtin)(struct SqlScan *, bool is_qualified);
    /* Functions, built in or from well-known extensions, that change the server or run SQL that can. */
    const char *administrative;
    /* Keywords that can also name a function, and so are syntax only after a complete operand. */
    const char *infix_words;
    /* Those that commit the open transaction, or NULL. */
    const char *committing_verbs;
} Dialect;

INTERNAL const Dialect *sql_dialect(EngineId);

INLINE bool sql_grammar_has(EngineId engine, unsigned rule) {
    return sql_dialect(engine)->grammar & rule;
}

/* Whether the engine does not take the word for a name without quotes. */
INTERNAL bool sql_is_reserved(EngineId, Str word);

#endif
