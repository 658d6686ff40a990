/* Queries that leave it to the server which row of a group gives a value, or in which order its rows are put together.
 */
#include "engine/change/root.h"
#include "guard/sql/dialect.h"

#define GROUPS_ARBITRARY                                                                                          \
    "any_value group_concat string_agg array_agg xmlagg json_agg* jsonb_agg* json_object_agg* jsonb_object_agg* " \
    "json_arrayagg json_objectagg json_group_* jsonb_group_*"
#define GROUPS_AGGREGATES "count sum total avg min max std stddev* var_* variance bit_and bit_or bit_xor"
#define GROUPS_CLAUSES "from where group having window order limit"

/* Tokens from first to just before end. The array that holds them ends in TOKEN_END. */
typedef struct {
    const Token *first, *end;
} Phrase;

typedef struct {
    EngineId engine;
    Phrase list, group_by, having, order_by;
} GroupedQuery;

/* ---- Phrases */

/* What follows a token, or the parentheses that it opens. */
static const Token *groups_skip(const Token *at) {
    for (int depth = 0; at->kind != TOKEN_END; at++)
        if ((depth += (at->kind == TOKEN_OPEN) - (at->kind == TOKEN_CLOSE)) <= 0)
            return at + 1;
    return at;
}

static Phrase groups_clause_from(const Token *first) {
    const Token *at = first;
    while (at->kind != TOKEN_END && at->kind != TOKEN_CLOSE && !token_in(at, "union except intersect select") &&
           (!token_in(at, GROUPS_CLAUSES) || at[-1].kind == TOKEN_DOT || token_in(at - 1, "distinct")))
        at = groups_skip(at);
    return (Phrase){ first, at };
}

static bool groups_next_item(Phrase *list, Phrase *item) {
    if (list->first == list->end)
        return false;
    for (*item = (Phrase){ list->first, list->first }; item->end < list->end && item->end->kind != TOKEN_COMMA;)
        item->end = groups_skip(item->end);
    list->first = item->end + (item->end < list->end);
    return true;
}

static bool groups_same_token(const Token *one, const Token *other) {
    return token_is_name(one) && token_is_name(other) ? str_equal(token_name(one), token_name(other))
                                                      : str_equal(one->text, other->text);
}

/* A column is the same with its qualifiers and without. */
static bool groups_same_phrase(Phrase one, Phrase other) {
    while (one.end > one.first && other.end > other.first && groups_same_token(one.end - 1, other.end - 1))
        one.end--, other.end--;
    Phrase rest = one.end > one.first ? one : other;
    if (one.end > one.first && other.end > other.first)
        return false;
    while (rest.end - rest.first >= 2 && rest.end[-1].kind == TOKEN_DOT)
        rest.end -= 2;
    return rest.end == rest.first;
}

static bool groups_list_holds(Phrase list, Phrase wanted) {
    for (Phrase item; groups_next_item(&list, &item);)
        if (groups_same_phrase(item, wanted))
            return true;
    return false;
}

/* ---- One query */

/* With OVER it makes no groups, and neither do SQLite's min and max of several values. */
static bool groups_is_aggregate(const Token *at) {
    if (!token_in(at, GROUPS_AGGREGATES) || at[1].kind != TOKEN_OPEN)
        return false;
    const Token *after = groups_skip(at + 1);
    Phrase arguments = { at + 2, after - 1 }, first;
    if (token_in(at, "min max") && arguments.first < arguments.end && groups_next_item(&arguments, &first) &&
        first.end < arguments.end)
        return false;
    return !token_in(token_in(after, "filter") && after[1].kind == TOKEN_OPEN ? groups_skip(after + 1) : after, "over");
}

static bool groups_aggregates(Phrase phrase) {
    for (const Token *at = phrase.first; at < phrase.end; at = token_in(at + 1, "select") ? groups_skip(at) : at + 1)
        if (groups_is_aggregate(at))
            return true;
    return false;
}

static bool groups_is_alias(const GroupedQuery *query, const Token *name) {
    for (Phrase list = query->list, item; groups_next_item(&list, &item);)
        if (item.end - item.first > 1 && groups_same_token(item.end - 1, name) &&
            (token_in(item.end - 2, "as") || item.end[-2].kind == TOKEN_CLOSE))
            return true;
    return false;
}

/* Whether it names a column outside an aggregate that is not grouped by. A name after an operand is no column. */
static bool groups_has_bare_column(const GroupedQuery *query, Phrase phrase, bool sees_aliases) {
    bool follows_operand = false;
    for (const Token *at = phrase.first, *end; at < phrase.end; at = end) {
        bool is_aggregate = groups_is_aggregate(at) || (token_in(at, "filter") && at[1].kind == TOKEN_OPEN);
        for (end = is_aggregate ? groups_skip(at + 1) : at + 1; end->kind == TOKEN_DOT && end + 1 < phrase.end;)
            end += 2;
        bool is_keyword = at->kind == TOKEN_WORD && end == at + 1 && sql_is_reserved(query->engine, at->text);
        bool is_column = !is_aggregate && !is_keyword && !follows_operand && end->kind != TOKEN_OPEN &&
                         (token_is_name(at) || token_is_symbol(at, '*'));
        if (is_column && !groups_list_holds(query->group_by, (Phrase){ at, end }) &&
            !(sees_aliases && end == at + 1 && groups_is_alias(query, at)))
            return true;
        follows_operand =
            is_aggregate || is_column || token_is_literal(at) || at->kind == TOKEN_CLOSE || token_in(at, "as");
    }
    return false;
}

/* By its place, its alias or its very text. */
static bool groups_is_grouped_by(const GroupedQuery *query, Phrase item, const char *place) {
    Phrase value = item, alias = { item.end - 1, item.end };
    if (item.end - item.first > 2 && token_in(item.end - 2, "as"))
        value.end -= 2;
    else if (item.end - item.first > 2 && item.end[-2].kind == TOKEN_CLOSE && token_is_name(alias.first))
        value.end--;
    Token number = { .kind = TOKEN_NUMBER, .text = str_of(place) };
    return groups_list_holds(query->group_by, value) ||
           (value.end < item.end && groups_list_holds(query->group_by, alias)) ||
           groups_list_holds(query->group_by, (Phrase){ &number, &number + 1 });
}

static bool groups_query_is_loose(const Source *source, const Token *select) {
    GroupedQuery query = { .engine = source->statement->engine,
                           .list = groups_clause_from(select + 1 + token_in(select + 1, "distinct")) };
    for (const Token *at = query.list.end; token_in(at, GROUPS_CLAUSES);) {
        Phrase clause = groups_clause_from(at + 1 + token_in(at + 1, "by"));
        query.group_by = token_in(at, "group") ? clause : query.group_by;
        query.having = token_in(at, "having") ? clause : query.having;
        query.order_by = token_in(at, "order") ? clause : query.order_by;
        at = clause.end;
    }
    if (!query.group_by.first && !groups_aggregates(query.list) && !groups_aggregates(query.having))
        return false;
    size_t place = 0;
    for (Phrase list = query.list, item; groups_next_item(&list, &item);)
        if (!groups_is_grouped_by(&query, item, arena_printf(source->arena, "%zu", ++place)) &&
            groups_has_bare_column(&query, item, false))
            return true;
    return groups_has_bare_column(&query, query.having, true) || groups_has_bare_column(&query, query.order_by, true);
}

bool root_has_loose_group(const ChangeWalk *walk, const char *piece) {
    const Source *source = &walk->source;
    if (derive_calls(source, piece, GROUPS_ARBITRARY))
        return true;
    if (!walk->tables.dialect->takes_bare_columns ||
        (!derive_has_word(source, piece, "group") && !derive_calls(source, piece, GROUPS_AGGREGATES)))
        return false;
    size_t count;
    const Token *tokens = derive_tokens(source, piece, &count);
    for (size_t i = 0; tokens && i < count; i++)
        if (token_in(&tokens[i], "select") && groups_query_is_loose(source, &tokens[i]))
            return true;
    return false;
}
