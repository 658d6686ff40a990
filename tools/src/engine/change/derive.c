#include "engine/change/derive.h"

#include "base/number.h"
#include "guard/classify.h"
#include "guard/sql/names.h"

/* A mark is an index between two of a byte that no UTF-8 holds. The tokenizer takes it for a word. */
#define DERIVE_MARK '\xff'

/* These reads are for counts and samples. */
enum { DERIVE_CELL_BYTES = 64 * 1024 };

const char *derive_mark(Arena *arena, size_t index) {
    return arena_printf(arena, " %c%zu%c ", DERIVE_MARK, index, DERIVE_MARK);
}

static size_t derive_first_placeholder(const Outline *outline, const char *from) {
    size_t low = 0, high = outline->placeholder_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (outline->placeholders[middle].text.ptr < from)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const char *derive_piece(const Source *source, Str span) {
    const Outline *outline = source->statement->outline;
    if (!span.ptr)
        return NULL;
    Buffer piece = { .arena = source->arena };
    for (size_t i = derive_first_placeholder(outline, span.ptr);
         i < outline->placeholder_count && outline_span_holds(span, outline->placeholders[i].text); i++) {
        Str placeholder = outline->placeholders[i].text, before = { span.ptr, (size_t)(placeholder.ptr - span.ptr) };
        buffer_add(&piece, before);
        buffer_add_string(&piece, derive_mark(source->arena, outline->placeholders[i].index));
        span = str_skip(span, before.len + placeholder.len);
    }
    buffer_add(&piece, span);
    return buffer_text(&piece).ptr;
}

const char *derive_fill(Arena *arena, const char *pattern, const char *slot, const char *filling) {
    Buffer out = { .arena = arena };
    for (const char *at; (at = strstr(pattern, slot)); pattern = at + strlen(slot)) {
        buffer_add(&out, (Str){ pattern, (size_t)(at - pattern) });
        buffer_add_string(&out, filling);
    }
    buffer_add_string(&out, pattern);
    return buffer_text(&out).ptr;
}

const char *derive_both(Arena *arena, const char *first, const char *second) {
    return first && second ? arena_printf(arena, "(%s) AND (%s)", first, second) : first ? first : second;
}

/* ---- Making the read */

typedef struct {
    const Json *value;
    size_t number; /* of its placeholder in the read, once it has one */
} DeriveParameter;

/* Takes a mark off the text that follows its first byte. */
static bool derive_take_mark(Str *rest, size_t count, size_t *index) {
    Str digits, after;
    int64_t number;
    if (!str_cut(*rest, DERIVE_MARK, &digits, &after) || !number_to_integer(digits, &number) ||
        (uint64_t)number >= count)
        return false;
    *index = (size_t)number;
    *rest = after;
    return true;
}

/* PostgreSQL must infer a type for every number up to the highest, so those that remain are numbered anew. */
Statement derive_statement(const Source *source, const char *sql) {
    const Statement *original = source->statement;
    bool is_numbered = original->engine == ENGINE_POSTGRES;
    size_t count = 0, used = 0, index;
    DeriveParameter *parameters =
        original->params ? ARENA_ARRAY(source->arena, DeriveParameter, original->params->count) : NULL;
    JSON_EACH (value, parameters ? original->params : NULL)
        parameters[count++].value = value;

    Buffer text = { .arena = source->arena }, values = { .arena = source->arena };
    buffer_add_char(&values, '[');
    Str rest = str_of(sql), before;
    while (str_cut(rest, DERIVE_MARK, &before, &rest)) {
        buffer_add(&text, before);
        if (!parameters || !derive_take_mark(&rest, count, &index)) {
            buffer_add_char(&text, DERIVE_MARK);
            continue;
        }
        if (!is_numbered || !parameters[index].number) {
            parameters[index].number = ++used;
            json_add_comma(&values);
            json_add_value(&values, parameters[index].value);
        }
        if (is_numbered)
            buffer_printf(&text, "$%zu", parameters[index].number);
        else
            buffer_add_char(&text, '?');
    }
    buffer_add(&text, before);
    buffer_add_char(&values, ']');
    return (Statement){ .engine = original->engine,
                        .text = buffer_text(&text),
                        .params = used ? json_parse(source->arena, buffer_text(&values), NULL) : NULL,
                        .server = original->server };
}

static bool derive_passes_guard(const Source *source, Statement read) {
    const Settings *settings = source->session->settings;
    Arena scratch = { 0 };
    classify(&scratch, &read, settings ? settings->trusted_functions : NULL);
    source->arena->exhausted |= scratch.exhausted;
    arena_free(&scratch);
    return read.verdict.class == CLASS_READ;
}

bool derive_is_read(const Source *source, const char *sql) {
    return derive_passes_guard(source, derive_statement(source, sql));
}

bool derive_ask(const Source *source, const char *sql, size_t limit, Rows *rows) {
    Statement read = derive_statement(source, sql);
    rows_start(rows, source->arena, limit);
    rows->sink.cell_bytes = DERIVE_CELL_BYTES;
    if (!derive_passes_guard(source, source->session->transaction
                                         ? derive_statement(source, derive_fill(source->arena, sql, DERIVE_LOCKING, ""))
                                         : read))
        return call_fail(source->session->call, ERROR_POLICY, NULL, "it is not proven to be a read");
    return session_ask_into(source->session, read, &(Run){ .sink = &rows->sink });
}

/* ---- Looking into a piece */

Tokenizer derive_tokenizer(const Source *source, const char *piece) {
    return sql_tokenizer_at(source->statement, piece ? piece : "");
}

const Token *derive_tokens(const Source *source, const char *piece, size_t *count) {
    enum { LOOKAHEAD = 4 };
    Tokenizer tokenizer = derive_tokenizer(source, piece);
    Token *tokens = NULL;
    *count = 0;
    for (size_t ends = 0; ends < LOOKAHEAD;) {
        Token *token = ARENA_PUSH(source->arena, tokens, *count);
        if (!token)
            return NULL;
        tokenizer_next(&tokenizer, token);
        ends += token->kind == TOKEN_END;
    }
    *count -= LOOKAHEAD;
    return tokens;
}

/* A quote inside a quoted name is doubled. */
bool derive_token_names(const Token *token, const char *name) {
    if (!token_is_name(token))
        return false;
    Str text = token_name(token);
    char quote = token->kind == TOKEN_WORD ? '\0' : token->text.ptr[token->text.len - 1];
    size_t at = 0;
    for (; at < text.len && *name && char_lower(text.ptr[at]) == char_lower(*name); name++)
        at += 1 + (text.ptr[at] == quote);
    return at >= text.len && !*name;
}

bool derive_mentions(const Source *source, const char *piece, const char *name) {
    Tokenizer tokenizer = derive_tokenizer(source, piece);
    Token token;
    do
        tokenizer_next(&tokenizer, &token);
    while (token.kind != TOKEN_END && !derive_token_names(&token, name));
    return token.kind != TOKEN_END;
}

bool derive_has_word(const Source *source, const char *piece, const char *words) {
    Tokenizer tokenizer = derive_tokenizer(source, piece);
    Token token;
    do
        tokenizer_next(&tokenizer, &token);
    while (token.kind != TOKEN_END && !token_in(&token, words));
    return token.kind != TOKEN_END;
}

bool derive_calls(const Source *source, const char *piece, const char *functions) {
    Tokenizer tokenizer = derive_tokenizer(source, piece);
    Token previous = { .kind = TOKEN_END }, token;
    for (tokenizer_next(&tokenizer, &token); token.kind != TOKEN_END;
         previous = token, tokenizer_next(&tokenizer, &token))
        if (token.kind == TOKEN_OPEN && token_is_name(&previous) && words_contain(functions, token_name(&previous)))
            return true;
    return false;
}

const char *derive_provable_part(const Source *source, const char *condition) {
    Tokenizer tokenizer = derive_tokenizer(source, condition);
    const char *kept = NULL, *start = tokenizer.at;
    int depth = 0, open_betweens = 0;
    for (Token token = { .kind = TOKEN_WORD }; token.kind != TOKEN_END;) {
        tokenizer_next(&tokenizer, &token);
        depth += token.kind == TOKEN_OPEN || token.kind == TOKEN_OPEN_BRACKET || token_in(&token, "case");
        depth -= token.kind == TOKEN_CLOSE || token.kind == TOKEN_CLOSE_BRACKET || token_in(&token, "end");
        if (!depth && (token_in(&token, "or xor") || token_is_symbol(&token, '|')))
            return NULL;
        open_betweens += !depth && token_in(&token, "between");
        if (token.kind != TOKEN_END && (depth || !token_in(&token, "and")))
            continue;
        if (open_betweens && token.kind != TOKEN_END) {
            open_betweens--;
            continue;
        }
        const char *end = token.kind == TOKEN_END ? start + strlen(start) : token.text.ptr;
        const char *part = arena_string(source->arena, (Str){ start, (size_t)(end - start) });
        if (derive_is_read(source, arena_printf(source->arena, "SELECT 1 WHERE %s", part)))
            kept = derive_both(source->arena, kept, part);
        start = tokenizer.at;
    }
    return kept;
}
