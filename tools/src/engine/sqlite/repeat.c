#include "engine/sqlite/repeat.h"

#ifndef AGENTDB_OMIT_SQLITE

#include "base/text.h"

enum { LITE_REPEAT_LONGEST_TEXT = 16 * 1024, LITE_SAFE_DIGITS = 18 };

/* What stands for a value, or NULL where only SQLite's parser knows what it means. A fraction is bound as text and
 * cast, so that it is rounded by the same code as a literal. */
static const char *lite_placeholder_for(const Token *value) {
    Str text = value->text;
    if (value->kind == TOKEN_STRING)
        return *text.ptr == '\'' ? "?" : NULL;
    if (value->kind != TOKEN_NUMBER)
        return token_in(value, "null") ? "?" : NULL;
    size_t points = 0;
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i] != '.' && !char_is_digit(text.ptr[i]))
            return NULL;
        points += text.ptr[i] == '.';
    }
    return points == 1 ? "CAST(? AS REAL)" : !points && text.len <= LITE_SAFE_DIGITS ? "?" : NULL;
}

/* False unless all that follows VALUES is rows of plain values. */
static bool lite_find_shape(LiteRepeat *repeat, Str text) {
    Tokenizer tokenizer = { .engine = ENGINE_SQLITE, .at = text.ptr };
    Token token;
    do
        tokenizer_next(&tokenizer, &token);
    while (token.kind != TOKEN_END && token.keyword != KEYWORD_VALUES);
    const char *copied = text.ptr;
    repeat->next_shape.len = 0;
    repeat->value_count = 0;
    bool follows_minus = false;
    for (tokenizer_next(&tokenizer, &token); token.kind != TOKEN_END; tokenizer_next(&tokenizer, &token)) {
        bool is_negative = follows_minus;
        follows_minus = token_is_symbol(&token, '-') || (follows_minus && token.kind == TOKEN_OPEN);
        if (follows_minus || token.kind == TOKEN_OPEN || token.kind == TOKEN_CLOSE || token.kind == TOKEN_COMMA)
            continue;
        const char *placeholder = lite_placeholder_for(&token);
        if (!placeholder || repeat->value_count == LITE_REPEAT_MOST_VALUES)
            return false;
        /* Negating 0.0 would lose the sign that the literal -0.0 has. */
        if (is_negative && *placeholder != '?' && token.text.ptr[-1] != '-')
            return false;
        if (is_negative && *placeholder != '?')
            token.text = (Str){ token.text.ptr - 1, token.text.len + 1 };
        repeat->values[repeat->value_count++] = token;
        buffer_add(&repeat->next_shape, (Str){ copied, (size_t)(token.text.ptr - copied) });
        buffer_add_string(&repeat->next_shape, placeholder);
        copied = token.text.ptr + token.text.len;
    }
    buffer_add(&repeat->next_shape, str_skip(text, (size_t)(copied - text.ptr)));
    return repeat->value_count && !repeat->next_shape.failed;
}

static int lite_bind_string(sqlite3_stmt *compiled, int index, Str inside) {
    if (!memchr(inside.ptr, '\'', inside.len))
        return sqlite3_bind_text(compiled, index, inside.ptr, (int)inside.len, SQLITE_STATIC);
    char plain[LITE_REPEAT_LONGEST_TEXT];
    int len = 0;
    for (size_t i = 0; i < inside.len; i += inside.ptr[i] == '\'' ? 2 : 1)
        plain[len++] = inside.ptr[i];
    return sqlite3_bind_text(compiled, index, plain, len, SQLITE_TRANSIENT);
}

static int lite_bind_token(sqlite3_stmt *compiled, int index, const Token *value) {
    Str text = value->text;
    int64_t integer = 0;
    if (value->kind == TOKEN_STRING)
        return lite_bind_string(compiled, index, token_name(value));
    if (value->kind != TOKEN_NUMBER)
        return sqlite3_bind_null(compiled, index);
    if (memchr(text.ptr, '.', text.len))
        return sqlite3_bind_text(compiled, index, text.ptr, (int)text.len, SQLITE_STATIC);
    for (size_t i = 0; i < text.len; i++)
        integer = integer * 10 + (text.ptr[i] - '0');
    return sqlite3_bind_int64(compiled, index, integer);
}

void lite_repeat_end(LiteRepeat *repeat) {
    sqlite3_finalize(repeat->compiled);
    repeat->compiled = NULL;
    repeat->shape.len = 0;
}

sqlite3_stmt *lite_repeat(Lite *lite, LiteRepeat *repeat, const Statement *statement) {
    repeat->shape.arena = repeat->next_shape.arena = &lite->call->arena;
    bool has_shape = statement->text.len <= LITE_REPEAT_LONGEST_TEXT &&
                     str_is(str_of(statement->verdict.verb), "insert") && lite_find_shape(repeat, statement->text);
    if (!has_shape || !str_equal(buffer_text(&repeat->shape), buffer_text(&repeat->next_shape))) {
        lite_repeat_end(repeat);
        buffer_add(&repeat->shape, has_shape ? buffer_text(&repeat->next_shape) : STR(""));
        return NULL;
    }
    if (!repeat->compiled)
        sqlite3_prepare_v2(lite->db, buffer_text(&repeat->shape).ptr, -1, &repeat->compiled, NULL);
    bool is_bound = repeat->compiled && sqlite3_bind_parameter_count(repeat->compiled) == repeat->value_count;
    for (int i = 0; is_bound && i < repeat->value_count; i++)
        is_bound = lite_bind_token(repeat->compiled, i + 1, &repeat->values[i]) == SQLITE_OK;
    return is_bound ? repeat->compiled : NULL;
}

#endif
