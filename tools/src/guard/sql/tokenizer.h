/* The one SQL tokenizer. It follows each server's own lexer, for text in UTF-8 and a session in the given modes. */
#ifndef AGENTDB_GUARD_SQL_TOKENIZER_H
#define AGENTDB_GUARD_SQL_TOKENIZER_H

#include "base/engines.h"
#include "guard/server.h"
#include "guard/words.h"

typedef enum {
    TOKEN_END,
    TOKEN_WORD,
    TOKEN_QUOTED_NAME,
    TOKEN_ESCAPED_NAME, /* U&"d\0061ta" */
    TOKEN_STRING,
    TOKEN_DOLLAR_STRING,
    TOKEN_NUMBER,
    TOKEN_PLACEHOLDER,
    TOKEN_VARIABLE, /* MySQL's @name */
    TOKEN_HINT,
    TOKEN_EXECUTABLE_COMMENT,
    TOKEN_OPEN,
    TOKEN_CLOSE,
    TOKEN_OPEN_BRACKET,
    TOKEN_CLOSE_BRACKET,
    TOKEN_COMMA,
    TOKEN_DOT,
    TOKEN_SEMICOLON,
    TOKEN_CAST,   /* :: */
    TOKEN_ASSIGN, /* := */
    TOKEN_SYMBOL, /* any other single character */

    /* Flaws. Each takes the rest of the text, but for the last, which takes the rest of its line. */
    TOKEN_OPEN_QUOTE,
    TOKEN_OPEN_COMMENT,
    TOKEN_BAD_NUMBER,
    TOKEN_BACKSLASH,
} TokenKind;

/* The words that give a statement its shape. Others matter only here and there, and are compared there. */
typedef enum {
    KEYWORD_NONE,
    KEYWORD_AS,
    KEYWORD_BEGIN,
    KEYWORD_CLAUSE, /* one that only ends the clause before it, such as ORDER */
    KEYWORD_DELETE,
    KEYWORD_END,
    KEYWORD_FOR,
    KEYWORD_FROM,
    KEYWORD_GROUP,
    KEYWORD_INSERT,
    KEYWORD_INTO,
    KEYWORD_JOIN,
    KEYWORD_LOCK,
    KEYWORD_MERGE,
    KEYWORD_REPLACE,
    KEYWORD_SELECT,
    KEYWORD_TABLE,
    KEYWORD_UPDATE,
    KEYWORD_VALUES,
    KEYWORD_WHERE,
    KEYWORD_WITH,
} Keyword;

typedef struct {
    Str text; /* as written, with its quotes */
    TokenKind kind;
    Keyword keyword; /* never set for a word that follows a dot */
} Token;

/* Starts as { .engine, .modes, .at = text }, where text ends in NUL. A copy looks ahead. */
typedef struct {
    EngineId engine;
    unsigned modes;      /* see guard/server.h */
    unsigned depends_on; /* grows by each mode under which a token so far would be another */
    const char *at;
    TokenKind last;
    bool has_dollar_bodies; /* MySQL: $$ quotes, as it does around a JavaScript routine's body */
    /* MySQL reads a file as its client does: \g ends a statement, and an executable comment gives a token at each
     * end, with those of its text between them. */
    bool is_in_file, is_in_comment;
} Tokenizer;

/* Skips white space and plain comments. At the end, gives TOKEN_END again and again. */
INTERNAL void tokenizer_next(Tokenizer *, Token *);

/* A name or string without its outer quotes. */
INTERNAL Str token_name(const Token *);

/* Whether it is a bare word, and one of these (see words_contain). */
INLINE bool token_in(const Token *token, const char *words) {
    return token->kind == TOKEN_WORD && words_contain(words, token->text);
}

INLINE bool token_is_symbol(const Token *token, char symbol) {
    return token->kind == TOKEN_SYMBOL && token->text.ptr[0] == symbol;
}

INLINE bool token_is_name(const Token *token) {
    return token->kind >= TOKEN_WORD && token->kind <= TOKEN_ESCAPED_NAME;
}

INLINE bool token_is_literal(const Token *token) {
    return token->kind >= TOKEN_STRING && token->kind <= TOKEN_NUMBER;
}

/* What it adds to the depth of parentheses: 1, -1 or 0. */
INLINE int token_nesting(const Token *token) {
    return (token->kind == TOKEN_OPEN) - (token->kind == TOKEN_CLOSE);
}

INLINE bool token_is_flaw(const Token *token) {
    return token->kind >= TOKEN_OPEN_QUOTE;
}

/* Whether it is a word that starts with a typographic quote, which servers take for a letter. */
INLINE bool token_has_curly_quote(const Token *token) {
    const char *text = token->text.ptr;
    return token->kind == TOKEN_WORD && text[0] == '\xe2' && text[1] == '\x80' && (text[2] & 0xf8) == 0x98;
}

#endif
