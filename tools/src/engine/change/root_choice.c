/* Whether what chooses a write's rows chooses the same ones each time. */
#include "engine/change/root.h"
#include "guard/classify.h"

/* The window functions that tell apart rows which their order leaves level. */
#define CHOICE_POSITIONAL "row_number ntile lag lead first_value last_value nth_value"

/* How many tables and views are looked up behind one that the statement names. */
enum { CHOICE_MOST_LOOK_UPS = 100 };

/* ---- Orders */

/* Whether an item of ORDER BY is that column and nothing more. */
static bool choice_orders_by(const Source *source, const char *item, const char *column) {
    Tokenizer tokenizer = derive_tokenizer(source, item);
    Token name, next;
    do {
        tokenizer_next(&tokenizer, &name);
        tokenizer_next(&tokenizer, &next);
    } while (next.kind == TOKEN_DOT);
    return derive_token_names(&name, column) && (next.kind == TOKEN_END || token_in(&next, "asc desc nulls"));
}

bool root_order_is_total(const ChangeWalk *walk, const ChangeTable *table, Str order_by) {
    const Source *source = &walk->source;
    if (!order_by.ptr || derive_calls(source, derive_piece(source, order_by), walk->tables.dialect->volatile_functions))
        return false;
    for (size_t i = 0; i < table->key.count; i++) {
        bool is_there = false;
        for (Str list = order_by, item; !is_there && outline_next_item(walk->statement, &list, &item);)
            is_there = choice_orders_by(source, derive_piece(source, item), table->key.items[i]);
        if (!is_there)
            return false;
    }
    return table->key.count && !table->has_heirs;
}

/* What stands between two parentheses, as far as it has been read. */
typedef struct {
    const char *start, *order, *frame;
    Token last_call;
    Str *orders; /* those that must leave no two of its rows level */
    size_t order_count;
    bool is_query;
    bool is_tested;   /* it follows EXISTS, so any row will do */
    bool is_combined; /* its rows are not just those of a table */
    bool may_be_window;
    bool needs_order; /* it has not yet added its own to a query's orders */
    bool is_limited;
} ChoiceNest;

static const ChangeTable *choice_only_table(ChangeWalk *walk, Str query) {
    const Outline *outline = walk->statement->outline;
    const OutlineRelation *only = NULL;
    for (size_t i = 0; i < outline->relation_count; i++) {
        if (!outline_span_holds(query, outline->relations[i].text))
            continue;
        if (only || outline->relations[i].is_cte)
            return NULL;
        only = &outline->relations[i];
    }
    return only ? change_table_named(&walk->tables, only->schema, only->name) : NULL;
}

static bool choice_is_firm(ChangeWalk *walk, const ChoiceNest *query, const char *end) {
    if (!query->order_count)
        return true;
    const ChangeTable *table =
        query->is_combined ? NULL : choice_only_table(walk, (Str){ query->start, (size_t)(end - query->start) });
    bool is_firm = table != NULL;
    for (size_t i = 0; is_firm && i < query->order_count; i++)
        is_firm = root_order_is_total(walk, table, query->orders[i]);
    return is_firm;
}

/* The query must be ordered by the ORDER BY of that nest, which may have none. */
static void choice_require_order(ChangeWalk *walk, ChoiceNest *query, const ChoiceNest *nest, const char *end) {
    Str *order = ARENA_PUSH(walk->source.arena, query->orders, query->order_count);
    if (order)
        *order =
            nest->order && nest->order < end ? str_trim((Str){ nest->order, (size_t)(end - nest->order) }) : (Str){ 0 };
}

static ChoiceNest *choice_query_around(ChoiceNest *nest, const ChoiceNest *outermost) {
    while (nest > outermost && !nest->is_query)
        nest--;
    return nest;
}

static void choice_take_word(ChangeWalk *walk, ChoiceNest *nest, const Token *previous, const Token *token) {
    if (previous->kind == TOKEN_DOT)
        return;
    if (token_in(token, "select")) {
        nest->is_query = true;
    } else if (token_in(token, "by") && token_in(previous, "order")) {
        nest->order = token->text.ptr + token->text.len;
    } else if (token_in(token, "group union except intersect join")) {
        nest->is_combined = true;
    } else if (token_in(token, "on") && token_in(previous, "distinct")) {
        nest->needs_order = true;
    } else if (token_in(token, "rows") && nest->may_be_window && !nest->is_query) {
        nest->needs_order = true;
        nest->frame = token->text.ptr;
    } else if (token_in(token, "limit offset fetch") && !nest->is_limited) {
        nest->is_query = nest->is_limited = true;
        nest->needs_order = false;
        if (!nest->is_tested)
            choice_require_order(walk, nest, nest, token->text.ptr);
    }
}

static bool choice_ends_firm(ChangeWalk *walk, ChoiceNest *nest, ChoiceNest *outermost, const char *end,
                             bool is_inside) {
    if (nest->needs_order)
        choice_require_order(walk, choice_query_around(nest, outermost), nest, nest->frame ? nest->frame : end);
    return (nest > outermost) != is_inside || choice_is_firm(walk, nest, end);
}

bool root_has_loose_order(ChangeWalk *walk, Str span, bool is_inside) {
    ChoiceNest nests[OUTLINE_MOST_DEPTH + 1] = { { .start = span.ptr } }, *nest = nests;
    Tokenizer tokenizer = derive_tokenizer(&walk->source, span.ptr);
    Token previous = { .kind = TOKEN_END }, token;
    for (tokenizer_next(&tokenizer, &token); token.kind != TOKEN_END && outline_span_holds(span, token.text);
         previous = token, tokenizer_next(&tokenizer, &token)) {
        bool is_positional = token_in(&previous, "over") && token_in(&nest->last_call, CHOICE_POSITIONAL);
        if (token.kind == TOKEN_OPEN && nest == nests + OUTLINE_MOST_DEPTH)
            return true;
        if (token.kind == TOKEN_OPEN) {
            nest->last_call = previous;
            *++nest = (ChoiceNest){ .start = tokenizer.at,
                                    .is_tested = token_in(&previous, "exists"),
                                    .may_be_window = token_in(&previous, "over as"),
                                    .needs_order = is_positional };
        } else if (token.kind == TOKEN_CLOSE && nest > nests) {
            if (!choice_ends_firm(walk, nest--, nests, token.text.ptr, is_inside))
                return true;
        } else if (is_positional) { /* a window by name, whose order is not looked for */
            choice_require_order(walk, choice_query_around(nest, nests), &(ChoiceNest){ 0 }, NULL);
        } else {
            choice_take_word(walk, nest, &previous, &token);
        }
    }
    return span.ptr && !choice_ends_firm(walk, nests, nests, span.ptr + span.len, is_inside);
}

/* ---- Rows that the statement has changed already */

static bool choice_is_qualifier(const Source *source, const char *piece, const char *name) {
    Tokenizer tokenizer = derive_tokenizer(source, piece);
    Token previous = { .kind = TOKEN_END }, token;
    for (tokenizer_next(&tokenizer, &token); token.kind != TOKEN_END;
         previous = token, tokenizer_next(&tokenizer, &token))
        if (token.kind == TOKEN_DOT && derive_token_names(&previous, name))
            return true;
    return false;
}

/* A subquery on the same table has the same columns, so it reaches the outer row only by that one's name. */
bool root_sees_own_updates(const ChangeWalk *walk, const Root *root, Str span) {
    const Outline *outline = walk->statement->outline;
    const OutlineRelation *target = root->write->targets;
    if (!walk->tables.dialect->sees_own_updates || !span.ptr || root->write->from.ptr)
        return false;
    const char *piece = derive_piece(&walk->source, span);
    bool reads_table = false, reads_value = false;
    for (const OutlineRelation *at = outline->relations; at < outline->relations + outline->relation_count; at++)
        reads_table |= outline_span_holds(span, at->text) && str_is_nocase(str_of(at->name), root->table->name);
    for (size_t i = 0; reads_table && i < root->value_count; i++)
        reads_value |= derive_mentions(&walk->source, piece, root->values[i].column->name);
    return reads_value && choice_is_qualifier(&walk->source, piece, target->alias ? target->alias : target->name);
}

/* ---- Views */

static bool choice_text_varies(const ChangeWalk *walk, const Statement *view) {
    const Source *source = &walk->source;
    const char *text = view->text.ptr;
    for (size_t i = 0; i < view->outline->function_count; i++)
        if (!view->outline->functions[i].is_builtin && !view->outline->functions[i].is_trusted)
            return true;
    return view->outline->unplaced || derive_calls(source, text, walk->tables.dialect->volatile_functions) ||
           derive_calls(source, text, CHOICE_POSITIONAL) || root_has_loose_group(walk, text) ||
           derive_has_word(source, text, "tablesample limit offset fetch rows") ||
           (derive_has_word(source, text, "distinct") && derive_calls(source, text, "on"));
}

/* True also where that cannot be seen. A table never does. */
static bool choice_view_varies(ChangeWalk *walk, const OutlineRelation *relation, size_t *look_ups) {
    ChangeTables *tables = &walk->tables;
    Arena *arena = walk->source.arena;
    const Settings *settings = tables->session->settings;
    ChangeTable named = { .schema = relation->schema, .name = relation->name };
    Rows rows;
    named.sql = change_quoted(tables, relation->name);
    if (relation->schema)
        named.sql = arena_printf(arena, "%s.%s", change_quoted(tables, relation->schema), named.sql);
    if ((*look_ups)++ == CHOICE_MOST_LOOK_UPS || !change_table_ask(tables, &named, tables->dialect->view, &rows))
        return true;
    if (!rows.count)
        return false;
    walk->reads_view = true;
    Statement view = { .engine = walk->statement->engine,
                       .text = row_text(rows.items, "definition"),
                       .server = walk->statement->server };
    if (view.text.len)
        classify(arena, &view, settings ? settings->trusted_functions : NULL);
    if (!view.outline || choice_text_varies(walk, &view))
        return true;
    for (size_t i = 0; i < view.outline->relation_count; i++) {
        const OutlineRelation *read = &view.outline->relations[i];
        if (!read->is_cte && !read->is_written && choice_view_varies(walk, read, look_ups))
            return true;
    }
    return false;
}

const char *root_why_view_varies(ChangeWalk *walk, Str span) {
    const Outline *outline = walk->statement->outline;
    for (size_t i = 0; i < outline->relation_count; i++) {
        const OutlineRelation *read = &outline->relations[i];
        size_t look_ups = 0;
        if (!read->is_cte && !read->is_written && outline_span_holds(span, read->text) &&
            choice_view_varies(walk, read, &look_ups))
            return arena_printf(walk->source.arena, "the view %s may give other rows each time", read->name);
    }
    return NULL;
}

const char *root_why_choice_varies(ChangeWalk *walk, Str span) {
    const char *piece = derive_piece(&walk->source, span);
    if (!piece)
        return NULL;
    if (derive_calls(&walk->source, piece, walk->tables.dialect->volatile_functions) ||
        derive_has_word(&walk->source, piece, "tablesample"))
        return "its condition gives another answer each time";
    return root_has_loose_order(walk, span, true) ? ROOT_LOOSE_ORDER
           : root_has_loose_group(walk, piece)    ? ROOT_LOOSE_GROUP
                                                  : root_why_view_varies(walk, span);
}
