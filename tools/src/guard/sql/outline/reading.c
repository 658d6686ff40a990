/* For those who read an outline. */
#include "guard/sql/names.h"

const Outline *outline_of_nothing(void) {
    static const Outline nothing = { .unplaced = "it is not one valid SQL statement" };
    return &nothing;
}

const OutlineRelation *outline_relation_called(const Outline *outline, Str alias) {
    for (size_t i = 0; i < outline->relation_count; i++) {
        const OutlineRelation *relation = &outline->relations[i];
        if (!relation->is_cte && str_is_nocase(alias, relation->alias ? relation->alias : relation->name))
            return relation;
    }
    return NULL;
}

static Str outline_span_through(Str span, const Token *token) {
    const char *start = span.ptr ? span.ptr : token->text.ptr;
    return (Str){ start, (size_t)(token->text.ptr + token->text.len - start) };
}

static bool outline_next_token_in(Tokenizer *tokenizer, Str span, Token *token) {
    tokenizer_next(tokenizer, token);
    return token->kind != TOKEN_END && outline_span_holds(span, token->text);
}

bool outline_next_item(const Statement *statement, Str *list, Str *item) {
    if (!list->len)
        return false;
    Tokenizer tokenizer = sql_tokenizer_at(statement, list->ptr);
    Token token;
    Str found = { 0 };
    long depth = 0;
    bool has_more;
    while ((has_more = outline_next_token_in(&tokenizer, *list, &token)) && (depth || token.kind != TOKEN_COMMA)) {
        depth += (token.kind == TOKEN_OPEN || token.kind == TOKEN_OPEN_BRACKET) -
                 (token.kind == TOKEN_CLOSE || token.kind == TOKEN_CLOSE_BRACKET);
        found = outline_span_through(found, &token);
    }
    *list = str_skip(*list, has_more ? (size_t)(tokenizer.at - list->ptr) : list->len);
    *item = found;
    return found.ptr != NULL;
}

Str outline_inside(const Statement *statement, Str item) {
    if (!item.len)
        return (Str){ 0 };
    Tokenizer tokenizer = sql_tokenizer_at(statement, item.ptr);
    Token token;
    Str so_far = { 0 }, inside = { 0 };
    for (bool is_open = false; outline_next_token_in(&tokenizer, item, &token); is_open |= token.kind == TOKEN_OPEN) {
        if (token.kind == TOKEN_CLOSE)
            inside = so_far;
        if (is_open)
            so_far = outline_span_through(so_far, &token);
    }
    return inside;
}
