#include "guard/sql/names.h"

#include "guard/sql/dialect.h"

static char sql_fold(EngineId engine, char c) {
    Folding folding = sql_dialect(engine)->folding;
    return (char)(folding == FOLD_TO_LOWER ? char_lower(c) : folding == FOLD_TO_UPPER ? char_upper(c) : c);
}

/* In MySQL a leading underscore can introduce a character set. */
static bool sql_name_is_plain(EngineId engine, Str name) {
    bool may_start_low = engine_in(engine, ON_POSTGRES | ON_SQLITE);
    if (!name.len || char_is_digit(name.ptr[0]) || (name.ptr[0] == '_' && !may_start_low))
        return false;
    for (size_t i = 0; i < name.len; i++) {
        char c = name.ptr[i];
        if (!(char_is_letter(c) || char_is_digit(c) || c == '_') || sql_fold(engine, c) != c)
            return false;
    }
    return !sql_is_reserved(engine, name);
}

const char *sql_quoted(Arena *arena, char quote, const char *text) {
    Buffer quoted = { .arena = arena };
    buffer_add_char(&quoted, quote);
    for (; *text; text++)
        buffer_add_repeated(&quoted, *text, *text == quote ? 2 : 1);
    buffer_add_char(&quoted, quote);
    return buffer_text(&quoted).ptr;
}

const char *sql_name(Arena *arena, EngineId engine, const char *name) {
    bool needs_quotes = engine_in(engine, ON_SQL) && !sql_name_is_plain(engine, str_of(name));
    return needs_quotes ? sql_quoted(arena, sql_dialect(engine)->quote, name) : name;
}

const char *sql_name_of_token(Arena *arena, EngineId engine, const Token *token) {
    Str spelling = token_name(token);
    if (!spelling.len)
        return "";
    bool is_bare = token->kind == TOKEN_WORD;
    char quote = token->text.ptr[token->text.len - 1];
    char *name = arena_alloc(arena, spelling.len + 1), *end = name;
    for (size_t i = 0; name && i < spelling.len; i++) {
        *end++ = (char)(is_bare ? sql_fold(engine, spelling.ptr[i]) : spelling.ptr[i]);
        i += !is_bare && spelling.ptr[i] == quote;
    }
    if (!name)
        return "";
    size_t longest = sql_dialect(engine)->longest_name;
    if (longest && (size_t)(end - name) > longest) {
        while ((name[longest] & 0xc0) == 0x80 && longest)
            longest--;
        name[longest] = '\0';
    }
    return name;
}

/* Reads names with dots between them, of which the token is the first, and leaves it at what follows. */
static NamedTable sql_read_table(Arena *arena, Tokenizer *tokenizer, Token *token) {
    NamedTable table = { 0 };
    while (token_is_name(token)) {
        table = (NamedTable){ .schema = table.name, .name = sql_name_of_token(arena, tokenizer->engine, token) };
        tokenizer_next(tokenizer, token);
        if (token->kind != TOKEN_DOT)
            return table;
        tokenizer_next(tokenizer, token);
    }
    return (NamedTable){ 0 };
}

bool sql_parse_table(Arena *arena, EngineId engine, const char *text, NamedTable *table) {
    if (!engine_in(engine, ON_SQL))
        return false;
    Tokenizer tokenizer = { .engine = engine, .at = text };
    Token token;
    tokenizer_next(&tokenizer, &token);
    *table = sql_read_table(arena, &tokenizer, &token);
    return table->name && token.kind == TOKEN_END;
}
