#include "guard/sql/tokenizer.h"

#include "base/text.h"
#include "guard/sql/dialect.h"

/* Each byte's class: a letter (or _, or part of a UTF-8 character), a digit, S for $, a space, or a dot for
 * anything else. Those that can be part of a name sort after the dot. */
static const char lex_classes[256 + 1] = ".........     .................."
                                         " ...S...........0000000000......"
                                         ".aaaaaaaaaaaaaaaaaaaaaaaaaa....a"
                                         ".aaaaaaaaaaaaaaaaaaaaaaaaaa....."
                                         "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
                                         "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
                                         "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
                                         "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa";

enum { LEX_LONGEST_KEYWORD = 9, LEX_KEYWORD_SLOTS = 128 };

/* No two keywords share a slot: the compiler would warn of the second initializer. */
#define LEX_SLOT(first, last, len) ((((first)&31) * 2 + ((last)&31) * 24 + (len)) % LEX_KEYWORD_SLOTS)
#define LEX_KEYWORD(first, last, name, keyword) \
    [LEX_SLOT(first, last, sizeof(name) - 1)] = { name, sizeof(name) - 1, keyword }

static const struct {
    char name[LEX_LONGEST_KEYWORD + 1];
    unsigned char len, keyword;
} lex_keywords[LEX_KEYWORD_SLOTS] = {
    LEX_KEYWORD('a', 's', "as", KEYWORD_AS),
    LEX_KEYWORD('b', 'n', "begin", KEYWORD_BEGIN),
    LEX_KEYWORD('d', 'e', "delete", KEYWORD_DELETE),
    LEX_KEYWORD('e', 'd', "end", KEYWORD_END),
    LEX_KEYWORD('e', 't', "except", KEYWORD_CLAUSE),
    LEX_KEYWORD('f', 'h', "fetch", KEYWORD_CLAUSE),
    LEX_KEYWORD('f', 'r', "for", KEYWORD_FOR),
    LEX_KEYWORD('f', 'm', "from", KEYWORD_FROM),
    LEX_KEYWORD('g', 'p', "group", KEYWORD_GROUP),
    LEX_KEYWORD('h', 'g', "having", KEYWORD_CLAUSE),
    LEX_KEYWORD('i', 't', "insert", KEYWORD_INSERT),
    LEX_KEYWORD('i', 't', "intersect", KEYWORD_CLAUSE),
    LEX_KEYWORD('i', 'o', "into", KEYWORD_INTO),
    LEX_KEYWORD('j', 'n', "join", KEYWORD_JOIN),
    LEX_KEYWORD('l', 't', "limit", KEYWORD_CLAUSE),
    LEX_KEYWORD('l', 'k', "lock", KEYWORD_LOCK),
    LEX_KEYWORD('m', 'e', "merge", KEYWORD_MERGE),
    LEX_KEYWORD('o', 't', "offset", KEYWORD_CLAUSE),
    LEX_KEYWORD('o', 'r', "order", KEYWORD_CLAUSE),
    LEX_KEYWORD('r', 'e', "replace", KEYWORD_REPLACE),
    LEX_KEYWORD('r', 'g', "returning", KEYWORD_CLAUSE),
    LEX_KEYWORD('s', 't', "select", KEYWORD_SELECT),
    LEX_KEYWORD('t', 'e', "table", KEYWORD_TABLE),
    LEX_KEYWORD('u', 'n', "union", KEYWORD_CLAUSE),
    LEX_KEYWORD('u', 'e', "update", KEYWORD_UPDATE),
    LEX_KEYWORD('v', 's', "values", KEYWORD_VALUES),
    LEX_KEYWORD('w', 'e', "where", KEYWORD_WHERE),
    LEX_KEYWORD('w', 'w', "window", KEYWORD_CLAUSE),
    LEX_KEYWORD('w', 'h', "with", KEYWORD_WITH),
};

/* Where a token ends, and what it is. end is NULL for a flaw. */
typedef struct {
    const char *end;
    TokenKind kind;
} Lexeme;

static inline bool lex_has(EngineId engine, unsigned rule) {
    return sql_dialect(engine)->lexing & rule;
}

static inline char lex_class(char c) {
    return lex_classes[(unsigned char)c];
}

/* The kind of a character that is a whole token in every dialect, whatever follows; otherwise TOKEN_END. */
static inline TokenKind lex_lone(char c) {
    static const unsigned char kinds[256] = {
        ['('] = TOKEN_OPEN,  [')'] = TOKEN_CLOSE,     [']'] = TOKEN_CLOSE_BRACKET,
        [','] = TOKEN_COMMA, [';'] = TOKEN_SEMICOLON, ['='] = TOKEN_SYMBOL,
    };
    return (TokenKind)kinds[(unsigned char)c];
}

static inline bool lex_is_name_part(char c) {
    return lex_class(c) > '.';
}

static inline const char *lex_past_name(const char *at) {
    while (lex_is_name_part(*at))
        at++;
    return at;
}

static inline const char *lex_past_spaces(const char *at) {
    while (lex_class(*at) == ' ')
        at++;
    return at;
}

static inline const char *lex_past_digits(const char *at) {
    while (char_is_digit(*at))
        at++;
    return at;
}

static inline Keyword lex_keyword(Str word) {
    size_t slot = LEX_SLOT(word.ptr[0], word.ptr[word.len - 1], word.len);
    if (lex_keywords[slot].len != word.len)
        return KEYWORD_NONE;
    for (size_t i = 0; i < word.len; i++)
        if (lex_keywords[slot].name[i] != (word.ptr[i] | 32))
            return KEYWORD_NONE;
    return (Keyword)lex_keywords[slot].keyword;
}

static Lexeme lex_quoted_or_open(const char *end, TokenKind kind) {
    return (Lexeme){ end, end ? kind : TOKEN_OPEN_QUOTE };
}

/* Past the quote that closes the one at `at`, or NULL. A doubled quote stands for itself. */
static const char *lex_past_quotes(const char *at, bool has_escapes) {
    const char quote = (char)(*at == '[' ? ']' : *at);
    const char stops[] = { quote, (char)(has_escapes ? '\\' : '\0'), '\0' };
    for (at++; *(at += strcspn(at, stops)); at += 2) {
        if (*at == quote && at[1] != quote)
            return at + 1;
        if (!at[1])
            break;
    }
    return NULL;
}

/* What stands in single or double quotes, which is where a session's modes matter most. */
static Lexeme lex_quoted(Tokenizer *tokenizer, const char *start) {
    const Dialect *dialect = sql_dialect(tokenizer->engine);
    unsigned modes = tokenizer->modes;
    bool is_string = *start == '\'' || ((dialect->lexing & LEX_DOUBLE_QUOTED_STRINGS) && !(modes & MODE_ANSI_QUOTES));
    bool has_escapes = is_string && (dialect->lexing & LEX_BACKSLASH_ESCAPES ? !(modes & MODE_NO_BACKSLASH_ESCAPES)
                                                                             : (modes & MODE_BACKSLASH_ESCAPES) != 0);
    const char *end = lex_past_quotes(start, has_escapes);
    if (*start == '"')
        tokenizer->depends_on |= dialect->modes & MODE_ANSI_QUOTES;
    if (is_string && dialect->modes && (!end || memchr(start, '\\', (size_t)(end - start))))
        tokenizer->depends_on |= dialect->modes & (MODE_NO_BACKSLASH_ESCAPES | MODE_BACKSLASH_ESCAPES);
    return lex_quoted_or_open(end, is_string ? TOKEN_STRING : TOKEN_QUOTED_NAME);
}

/* SQLite's [name] has no way to hold a bracket; MariaDB's doubles it. */
static Lexeme lex_bracket(Tokenizer *tokenizer, const char *start) {
    tokenizer->depends_on |= sql_dialect(tokenizer->engine)->modes & MODE_BRACKET_NAMES;
    if (tokenizer->modes & MODE_BRACKET_NAMES)
        return lex_quoted_or_open(lex_past_quotes(start, false), TOKEN_QUOTED_NAME);
    if (!lex_has(tokenizer->engine, LEX_BRACKET_NAMES))
        return (Lexeme){ start + 1, TOKEN_OPEN_BRACKET };
    const char *close = strchr(start, ']');
    return lex_quoted_or_open(close ? close + 1 : NULL, TOKEN_QUOTED_NAME);
}

static const char *lex_line_end(EngineId engine, const char *at) {
    return at + strcspn(at, lex_has(engine, LEX_RETURN_ENDS_COMMENT) ? "\r\n" : "\n");
}

/* PostgreSQL joins strings that only a line break separates, and the later ones keep the first one's escapes. */
static Lexeme lex_escape_string(const char *quote) {
    for (;;) {
        const char *end = lex_past_quotes(quote, true);
        bool has_break = false;
        for (quote = end; quote && (lex_class(*quote) == ' ' || (quote[0] == '-' && quote[1] == '-'));) {
            has_break |= *quote == '\n' || *quote == '\r';
            quote = *quote == '-' ? lex_line_end(ENGINE_POSTGRES, quote) : quote + 1;
        }
        if (!has_break || *quote != '\'')
            return lex_quoted_or_open(end, TOKEN_STRING);
    }
}

/* Oracle's q'[…]', whose delimiter is any one character. */
static Lexeme lex_delimited_string(const char *quote) {
    static const char openers[] = "[{<(", closers[] = "]}>)";
    const char *opener = quote + 1;
    uint32_t code_point;
    size_t width = utf8_decode((Str){ opener, strnlen(opener, 4) }, &code_point);
    if (width == 0 || lex_class(*opener) == ' ')
        return lex_quoted_or_open(NULL, TOKEN_STRING);
    const char *bracket = strchr(openers, *opener);
    const char *closer = bracket ? closers + (bracket - openers) : opener;
    const char *at = opener + width;
    while ((at = strchr(at, *closer)) && !(strncmp(at, closer, width) == 0 && at[width] == '\''))
        at++;
    return lex_quoted_or_open(at ? at + width + 1 : NULL, TOKEN_STRING);
}

/* PostgreSQL's $1 and $tag$…$tag$. A tag holds no $, so the search never looks at a byte more than twice. */
static Lexeme lex_dollar(const char *start) {
    if (char_is_digit(start[1]))
        return (Lexeme){ lex_past_digits(start + 1), TOKEN_PLACEHOLDER };
    const char *at = start + 1;
    while (*at != '$' && lex_is_name_part(*at))
        at++;
    if (*at != '$')
        return (Lexeme){ start + 1, TOKEN_SYMBOL };
    size_t tag_len = (size_t)(++at - start);
    while ((at = strchr(at, '$')) && strncmp(at, start, tag_len) != 0)
        at++;
    return lex_quoted_or_open(at ? at + tag_len : NULL, TOKEN_DOLLAR_STRING);
}

/* A word, unless it is the prefix of a literal. */
static inline Lexeme lex_word(const Tokenizer *tokenizer, const char *start) {
    EngineId engine = tokenizer->engine;
    const char *end = lex_past_name(start + 1);
    while (*end == '#' && lex_has(engine, LEX_HASH_IN_NAMES))
        end = lex_past_name(end + 1);
    if (*end != '\'' && *end != '&')
        return (Lexeme){ end, TOKEN_WORD };

    Str prefix = { start, (size_t)(end - start) };
    if (lex_has(engine, LEX_ESCAPE_PREFIXES) && *end == '\'' && str_is_nocase(prefix, "e"))
        return lex_escape_string(end);
    /* Bits and hex digits take no escapes in any mode. */
    if ((tokenizer->modes & MODE_BACKSLASH_ESCAPES) && *end == '\'' && words_contain("b x", prefix))
        return lex_quoted_or_open(lex_past_quotes(end, false), TOKEN_STRING);
    if (lex_has(engine, LEX_ESCAPE_PREFIXES) && *end == '&' && end[1] == '"' && str_is_nocase(prefix, "u"))
        return lex_quoted_or_open(lex_past_quotes(end + 1, false), TOKEN_ESCAPED_NAME);
    if (lex_has(engine, LEX_DELIMITED_STRINGS) && *end == '\'' && words_contain("q nq", prefix))
        return lex_delimited_string(end);
    return (Lexeme){ end, TOKEN_WORD };
}

static const char *lex_past_exponent(const char *at) {
    if ((*at | 32) != 'e')
        return at;
    const char *digits = at + 1 + (at[1] == '+' || at[1] == '-');
    return char_is_digit(*digits) ? lex_past_digits(digits) : at;
}

/* In MySQL, digits and then letters are a name (2fa) unless they spell a number (0x2f, 2e5). */
static Lexeme lex_name_or_integer(const char *start) {
    const char *digits_end = lex_past_digits(start), *end = lex_past_name(start);
    const char *exponent_end = lex_past_exponent(digits_end);
    if (exponent_end != digits_end)
        return (Lexeme){ exponent_end, TOKEN_NUMBER };
    const char *base_digits = start[1] == 'x' ? "0123456789abcdefABCDEF" : start[1] == 'b' ? "01" : NULL;
    bool has_base =
        *start == '0' && base_digits && end > start + 2 && start + 2 + strspn(start + 2, base_digits) == end;
    return (Lexeme){ end, has_base || end == digits_end ? TOKEN_NUMBER : TOKEN_WORD };
}

/* A word may follow a number without a space: 1.0FOR UPDATE. */
static Lexeme lex_number(EngineId engine, const char *start) {
    const char *at = lex_past_digits(start);
    if (lex_has(engine, LEX_DIGITS_START_NAMES) && *at != '.')
        return lex_name_or_integer(start);
    if (start[0] == '0' && (start[1] | 32) == 'x' && char_hex_value(start[2]) >= 0)
        return (Lexeme){ start + 2 + strspn(start + 2, "0123456789abcdefABCDEF_"), TOKEN_NUMBER };
    while (*at == '_' && char_is_digit(at[1]))
        at = lex_past_digits(at + 1);
    if (*at == '.')
        at = lex_past_digits(at + 1);
    const char *end = lex_past_exponent(at);

    /* MySQL drops "1.e" from the text, so that `sleep 1.e(5)` is a call. */
    if (lex_has(engine, LEX_DROPS_BARE_EXPONENT) && end == at && (*at | 32) == 'e')
        return (Lexeme){ NULL, TOKEN_BAD_NUMBER };
    /* Oracle's suffixes f and d leave it unclear where a word that touches a number starts. */
    if (lex_has(engine, LEX_FLOAT_SUFFIXES) && ((*end | 32) == 'f' || (*end | 32) == 'd'))
        return lex_is_name_part(end[1]) ? (Lexeme){ NULL, TOKEN_BAD_NUMBER } : (Lexeme){ end + 1, TOKEN_NUMBER };
    return (Lexeme){ end, TOKEN_NUMBER };
}

/* SQLite's :name, @name, #name and $name. Each may end in a Tcl subscript, in which quotes are plain bytes. */
static Lexeme lex_named_placeholder(const char *start) {
    const char *at = start + 1;
    bool has_name = false;
    while (lex_is_name_part(*at) || (at[0] == ':' && at[1] == ':')) {
        has_name |= *at != ':';
        at += *at == ':' ? 2 : 1;
    }
    if (has_name && *at == '(') {
        at += strcspn(at, ") \t\n\v\f\r");
        return lex_quoted_or_open(*at == ')' ? at + 1 : NULL, TOKEN_PLACEHOLDER);
    }
    return (Lexeme){ at, has_name ? TOKEN_PLACEHOLDER : TOKEN_SYMBOL };
}

/* The name of a MySQL variable takes in dots, even a last one. */
static Lexeme lex_variable(const char *at) {
    do
        at = lex_past_name(at + 1);
    while (*at == '.');
    return (Lexeme){ at, TOKEN_VARIABLE };
}

static const char *lex_past_block_comment(EngineId engine, const char *at) {
    size_t depth = 1;
    for (at += 2; *at; at++) {
        if (at[0] == '*' && at[1] == '/') {
            at++;
            if (--depth == 0)
                return at + 1;
        } else if (at[0] == '/' && at[1] == '*' && lex_has(engine, LEX_NESTED_COMMENTS)) {
            at++;
            depth++;
        }
    }
    return NULL;
}

/* MySQL's hints have quoted names, inside which the comment does not end. */
static bool lex_hint_ends_in_quotes(const char *at, const char *end) {
    char quote = 0;
    for (; at < end; at++)
        if (quote ? *at == quote : *at == '\'' || *at == '"' || *at == '`')
            quote = (char)(quote ? 0 : *at);
    return quote != 0;
}

/* A plain comment comes back as TOKEN_END. */
static Lexeme lex_block_comment(EngineId engine, const char *start) {
    const char *end = lex_past_block_comment(engine, start), *mark = start + 2;
    if (!end)
        return (Lexeme){ NULL, TOKEN_OPEN_COMMENT };
    if (lex_has(engine, LEX_EXECUTABLE_COMMENTS) &&
        (*mark == '!' || (*mark == 'M' && mark[1] == '!') || (*mark == '+' && lex_hint_ends_in_quotes(mark, end))))
        return (Lexeme){ end, TOKEN_EXECUTABLE_COMMENT };
    return (Lexeme){ end, *mark == '+' && lex_has(engine, LEX_HINTS) ? TOKEN_HINT : TOKEN_END };
}

/* Past the start of an executable comment and its release, if it is one that any server could run; or NULL. */
static const char *lex_past_comment_opener(const char *start) {
    enum { MOST_DIGITS = 6 };
    const char *mark = start + 2 + (start[2] == 'M');
    if (*mark != '!' || strncmp(mark + 1, "999999", MOST_DIGITS) == 0)
        return NULL;
    size_t digits = (size_t)(lex_past_digits(mark + 1) - mark - 1);
    return mark + 1 + (digits < MOST_DIGITS - 1 ? 0 : digits > MOST_DIGITS ? MOST_DIGITS : digits);
}

/* SQL*Plus runs a statement at a line that holds only a slash, and people copy that line along. */
static Lexeme lex_slash(Tokenizer *tokenizer, const char *start) {
    if (start[1] == '*' && tokenizer->is_in_file && lex_has(tokenizer->engine, LEX_EXECUTABLE_COMMENTS) &&
        lex_past_comment_opener(start)) {
        tokenizer->is_in_comment = true;
        return (Lexeme){ lex_past_comment_opener(start), TOKEN_EXECUTABLE_COMMENT };
    }
    if (start[1] == '*')
        return lex_block_comment(tokenizer->engine, start);
    bool is_last_line = lex_has(tokenizer->engine, LEX_LAST_SLASH_ENDS) && start > tokenizer->at && start[-1] == '\n' &&
                        !start[1 + strspn(start + 1, " \t\r\n")];
    return (Lexeme){ start + 1, is_last_line ? TOKEN_END : TOKEN_SYMBOL };
}

static Lexeme lex_dashes(EngineId engine, const char *start) {
    unsigned char after = (unsigned char)start[2];
    if (lex_has(engine, LEX_DASHES_NEED_SPACE) && after > ' ' && after != 0x7f)
        return (Lexeme){ start + 1, TOKEN_SYMBOL };
    bool is_hint = after == '+' && lex_has(engine, LEX_LINE_HINTS);
    return (Lexeme){ lex_line_end(engine, start), is_hint ? TOKEN_HINT : TOKEN_END };
}

static Lexeme lex_colon(const Tokenizer *tokenizer, const char *start) {
    /* After a string it is JSON_OBJECT's 'key':value. */
    if (lex_has(tokenizer->engine, LEX_COLON_PLACEHOLDERS) && lex_is_name_part(start[1]) &&
        tokenizer->last != TOKEN_STRING)
        return (Lexeme){ lex_past_name(start + 1), TOKEN_PLACEHOLDER };
    if (start[1] == ':' && lex_has(tokenizer->engine, LEX_CASTS))
        return (Lexeme){ start + 2, TOKEN_CAST };
    return start[1] == '=' ? (Lexeme){ start + 2, TOKEN_ASSIGN } : (Lexeme){ start + 1, TOKEN_SYMBOL };
}

/* The characters that mean something else in each dialect. */
static Lexeme lex_sigil(const Tokenizer *tokenizer, const char *start) {
    EngineId engine = tokenizer->engine;
    if (lex_has(engine, LEX_NAMED_PLACEHOLDERS))
        return lex_named_placeholder(start);
    if (*start == ':')
        return lex_colon(tokenizer, start);
    if (*start == '#' && lex_has(engine, LEX_HASH_COMMENTS))
        return (Lexeme){ lex_line_end(engine, start), TOKEN_END };
    if (*start == '@' && lex_has(engine, LEX_VARIABLES))
        return lex_variable(start);
    if (*start == '$' && lex_has(engine, LEX_DOLLAR_QUOTES))
        return lex_dollar(start);
    if (*start == '$' && lex_has(engine, LEX_DOLLAR_STARTS_NAMES))
        return tokenizer->has_dollar_bodies && start[1] == '$' ? lex_dollar(start) : lex_word(tokenizer, start);
    return (Lexeme){ start + 1, TOKEN_SYMBOL };
}

static inline Lexeme lex_punctuation(Tokenizer *tokenizer, const char *start) {
    EngineId engine = tokenizer->engine;
    const Lexeme symbol = { start + 1, TOKEN_SYMBOL };
    switch (*start) {
    case '\\':
        if (tokenizer->is_in_file && lex_has(engine, LEX_BACKSLASH_G_ENDS) && (start[1] | 32) == 'g')
            return (Lexeme){ start + 2, TOKEN_SEMICOLON };
        return (Lexeme){ start + strcspn(start, "\n"), TOKEN_BACKSLASH };
    case '*':
        if (!tokenizer->is_in_comment || start[1] != '/')
            return symbol;
        tokenizer->is_in_comment = false;
        return (Lexeme){ start + 2, TOKEN_EXECUTABLE_COMMENT };
    case '-': return start[1] == '-' ? lex_dashes(engine, start) : symbol;
    case '/': return lex_slash(tokenizer, start);
    case '#':
    case '$':
    case ':':
    case '@': return lex_sigil(tokenizer, start);
    case '.': {
        bool joins_names =
            lex_has(engine, LEX_DIGITS_START_NAMES) && tokenizer->last == TOKEN_WORD && start == tokenizer->at;
        return char_is_digit(start[1]) && !joins_names ? lex_number(engine, start) : (Lexeme){ start + 1, TOKEN_DOT };
    }
    case '?':
        if (!lex_has(engine, LEX_QUESTION_PLACEHOLDERS))
            return symbol;
        return (Lexeme){ lex_has(engine, LEX_NAMED_PLACEHOLDERS) ? lex_past_digits(start + 1) : start + 1,
                         TOKEN_PLACEHOLDER };
    case '\'':
    case '"': return lex_quoted(tokenizer, start);
    case '`':
        if (!lex_has(engine, LEX_BACKTICK_NAMES))
            return symbol;
        return lex_quoted_or_open(lex_past_quotes(start, false), TOKEN_QUOTED_NAME);
    case '[': return lex_bracket(tokenizer, start);
    default: return (Lexeme){ start + 1, lex_lone(*start) ? lex_lone(*start) : TOKEN_SYMBOL };
    }
}

static inline Lexeme lex_at(Tokenizer *tokenizer, const char *start) {
    EngineId engine = tokenizer->engine;
    char class = lex_class(*start);
    if (*start == '\xef' && lex_has(engine, LEX_BOM_IS_SPACE) && start[1] == '\xbb' && start[2] == '\xbf')
        return (Lexeme){ start + 3, TOKEN_END };
    if (class == 'a')
        return lex_word(tokenizer, start);
    if (class != '0')
        return lex_punctuation(tokenizer, start);
    if (tokenizer->last == TOKEN_DOT && lex_has(engine, LEX_DIGITS_START_NAMES))
        return (Lexeme){ lex_past_name(start), TOKEN_WORD };
    return lex_number(engine, start);
}

static inline void lex_yield(Tokenizer *tokenizer, Token *token, const char *start, Lexeme lexeme) {
    Str text = { start, (size_t)(lexeme.end - start) };
    bool may_be_keyword = lexeme.kind == TOKEN_WORD && tokenizer->last != TOKEN_DOT;
    *token = (Token){ text, lexeme.kind, may_be_keyword ? lex_keyword(text) : KEYWORD_NONE };
    tokenizer->at = lexeme.end;
    tokenizer->last = lexeme.kind;
}

NOT_INLINE static void lex_by_dialect(Tokenizer *tokenizer, Token *token) {
    const char *start;
    Lexeme lexeme = { tokenizer->at, TOKEN_END };
    do {
        start = lex_past_spaces(lexeme.end);
        lexeme = *start ? lex_at(tokenizer, start) : (Lexeme){ start, TOKEN_END };
    } while (lexeme.kind == TOKEN_END && *start);
    if (!lexeme.end)
        lexeme.end = start + strlen(start);
    lex_yield(tokenizer, token, start, lexeme);
}

/* Most tokens are the same in every dialect, which shows in what follows them. */
void tokenizer_next(Tokenizer *tokenizer, Token *token) {
    const char *start = lex_past_spaces(tokenizer->at), *end;
    if (lex_lone(*start))
        lex_yield(tokenizer, token, start, (Lexeme){ start + 1, lex_lone(*start) });
    else if (char_is_letter(*start) && *(end = lex_past_name(start + 1)) != '\'' && *end != '&' && *end != '#')
        lex_yield(tokenizer, token, start, (Lexeme){ end, TOKEN_WORD });
    else if (*start == '.' && char_is_letter(start[1]))
        lex_yield(tokenizer, token, start, (Lexeme){ start + 1, TOKEN_DOT });
    else if (char_is_digit(*start) && tokenizer->last != TOKEN_DOT && lex_lone(*(end = lex_past_digits(start))))
        lex_yield(tokenizer, token, start, (Lexeme){ end, TOKEN_NUMBER });
    else if (*start == '*' && start[1] != '/')
        lex_yield(tokenizer, token, start, (Lexeme){ start + 1, TOKEN_SYMBOL });
    else
        lex_by_dialect(tokenizer, token);
}

Str token_name(const Token *token) {
    bool is_quoted = token->kind == TOKEN_QUOTED_NAME || token->kind == TOKEN_STRING;
    return is_quoted ? (Str){ token->text.ptr + 1, token->text.len - 2 } : token->text;
}
