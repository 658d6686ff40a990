#include "engine/plan/filter.h"

#include "engine/catalog/keys.h"
#include "guard/sql/names.h"

#define FILTER_STARTERS "where on and"
#define FILTER_ENDERS "select from join group having order limit set union returning case"

enum { FILTER_MOST_DEPTH = 32, FILTER_MOST_VALUE_TOKENS = 64 };

/* One level of parentheses. */
typedef struct {
    PlanFilter before; /* what had been found when its condition began */
    bool is_open;      /* a comparison here must hold for every row */
} FilterLevel;

/* PostgreSQL writes a column of type varchar as (name)::text. For any other, that cast keeps it from an index. */
static Token filter_next_operator(Tokenizer *ahead, const CatalogColumn *column) {
    Token token;
    tokenizer_next(ahead, &token);
    if (token.kind == TOKEN_CLOSE && str_starts_with(str_of(column->type), "varchar") &&
        strncmp(ahead->at, "::text", strlen("::text")) == 0) {
        ahead->at += strlen("::text");
        tokenizer_next(ahead, &token);
    }
    return token;
}

static bool filter_value_follows(Tokenizer ahead) {
    Token token;
    do
        tokenizer_next(&ahead, &token);
    while (token.kind == TOKEN_OPEN || token_is_symbol(&token, '=') || token_is_symbol(&token, '-'));
    return token_is_literal(&token) || token.kind == TOKEN_PLACEHOLDER ||
           (token.kind == TOKEN_WORD && (*ahead.at == '(' || token_in(&token, "any null date timestamp current_*")));
}

/* The table's column that starts at name, or NULL. The tokenizer stands after name, and moves past what follows a dot.
 */
static const CatalogColumn *filter_read_column(Arena *arena, Tokenizer *ahead, Token name, const CatalogTable *table,
                                               Str alias) {
    Str qualifier = alias;
    while (*ahead->at == '.') {
        qualifier = str_of(sql_name_of_token(arena, ahead->engine, &name));
        tokenizer_next(ahead, &name);
        tokenizer_next(ahead, &name);
    }
    bool is_column = token_is_name(&name) && *ahead->at != '(' && str_equal_nocase(qualifier, alias);
    return is_column ? catalog_column(table, sql_name_of_token(arena, ahead->engine, &name)) : NULL;
}

/* Whether the rest of a comparison reads the row itself, as in a = b + 1. No index can look that up. */
static bool filter_value_varies(Arena *arena, Tokenizer ahead, const CatalogTable *table, Str alias) {
    Token token, before = { .kind = TOKEN_SYMBOL };
    for (int depth = 0, seen = 0; depth >= 0 && seen < FILTER_MOST_VALUE_TOKENS; before = token, seen++) {
        tokenizer_next(&ahead, &token);
        if (token.kind == TOKEN_END || token_in(&token, FILTER_STARTERS " or xor " FILTER_ENDERS))
            break;
        depth += (token.kind == TOKEN_OPEN) - (token.kind == TOKEN_CLOSE);
        bool starts_operand = before.kind == TOKEN_SYMBOL || before.kind == TOKEN_OPEN || before.kind == TOKEN_COMMA;
        if (starts_operand && token_is_name(&token) && !token_in(&token, "date timestamp interval") &&
            filter_read_column(arena, &ahead, token, table, alias))
            return true;
    }
    return false;
}

/* The tokenizer stands after a name that starts a comparison. */
static void filter_read_comparison(Arena *arena, Tokenizer ahead, Token name, const CatalogTable *table, Str alias,
                                   PlanFilter *filter) {
    const CatalogColumn *column = filter_read_column(arena, &ahead, name, table, alias);
    if (!column)
        return;
    Token comparison = filter_next_operator(&ahead, column);
    if (!filter_value_follows(ahead) || filter_value_varies(arena, ahead, table, alias))
        return;
    if (token_is_symbol(&comparison, '=') || token_in(&comparison, "in is"))
        names_add(arena, &filter->equal, column->name);
    else if (token_is_symbol(&comparison, '<') || token_is_symbol(&comparison, '>') || token_in(&comparison, "between"))
        filter->range = filter->range ? filter->range : column->name;
}

static void filter_forget_since(Arena *arena, PlanFilter *filter, PlanFilter before) {
    *filter = (PlanFilter){ .range = before.range };
    for (size_t i = 0; i < before.equal.count; i++)
        names_add(arena, &filter->equal, before.equal.items[i]);
}

PlanFilter filter_of_sql(Arena *arena, Tokenizer tokenizer, bool is_condition, const CatalogTable *table, Str alias) {
    FilterLevel levels[FILTER_MOST_DEPTH] = { { .is_open = is_condition } }, *level = levels;
    PlanFilter filter = { 0 };
    bool is_at_start = is_condition;
    Token token;
    for (tokenizer_next(&tokenizer, &token); token.kind != TOKEN_END; tokenizer_next(&tokenizer, &token)) {
        if (token.kind == TOKEN_OPEN) {
            if (level == &levels[FILTER_MOST_DEPTH - 1])
                return (PlanFilter){ 0 };
            level[1] = (FilterLevel){ filter, level->is_open && is_at_start };
            level++;
        } else if (token.kind == TOKEN_CLOSE) {
            level -= level > levels;
        } else if (token_in(&token, "where on")) {
            *level = (FilterLevel){ filter, true };
        } else if (token_in(&token, "or xor") && level->is_open) {
            filter_forget_since(arena, &filter, level->before);
            level->is_open = false;
        } else if (token_in(&token, FILTER_ENDERS)) {
            level->is_open = false;
        } else if (is_at_start && level->is_open && token_is_name(&token) && filter.equal.count < FILTER_MOST_DEPTH) {
            filter_read_comparison(arena, tokenizer, token, table, alias, &filter);
        }
        is_at_start = token_in(&token, FILTER_STARTERS) || (is_at_start && token.kind == TOKEN_OPEN);
    }
    return filter;
}
