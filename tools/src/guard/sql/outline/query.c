/* Queries, and the WITH lists of queries and writes. */
#include "guard/sql/outline/outliner.h"

#include "base/name_map.h"

bool outline_starts_query(const Token *token) {
    return token->keyword == KEYWORD_SELECT || token->keyword == KEYWORD_WITH || token->keyword == KEYWORD_VALUES ||
           token->keyword == KEYWORD_TABLE;
}

/* ---- WITH */

/* SEARCH … SET column, CYCLE … USING column, and MariaDB's CYCLE … RESTRICT. */
static void outline_take_search_and_cycle(Outliner *outliner) {
    while (outline_take_word(outliner, "search cycle")) {
        while (outline_next(outliner)->kind != TOKEN_END && !outline_sees(outliner, "set restrict"))
            outline_take(outliner);
        if (outline_take_word(outliner, "restrict"))
            return;
        outline_expect_word(outliner, "set");
        outline_expect_name(outliner);
        while (outline_take_word(outliner, "to default using"))
            outline_take(outliner);
    }
}

static void outline_cte(Outliner *outliner, OutlineWith *with) {
    const char *start = outline_here(outliner);
    size_t writes_before = outliner->outline->write_count;
    OutlineCte cte = { .name = outline_expect_name(outliner) };
    if (outline_next(outliner)->kind == TOKEN_OPEN) /* mostly, the classifier has taken them with the name */
        outline_expect_columns(outliner);
    outline_expect_word(outliner, "as");
    outline_take_word(outliner, "not");
    outline_take_word(outliner, "materialized");
    if (outline_open(outliner)) {
        const char *body = outline_here(outliner);
        outline_statement(outliner, 0, STANDS_IN_WITH);
        cte.body = outline_since(outliner, body);
        outline_close(outliner);
    }
    cte.writes = outliner->outline->write_count > writes_before;
    outline_take_search_and_cycle(outliner);
    cte.text = outline_since(outliner, start);
    if (!outliner->outline->unplaced && OUTLINE_PUSH(outliner->scan, with->ctes, with->count))
        with->ctes[with->count - 1] = cte;
}

static OutlineWith outline_with(Outliner *outliner) {
    OutlineWith with = { 0 };
    const char *start = outliner->last_with = outline_here(outliner);
    outline_take(outliner);
    with.is_recursive = outline_sees(outliner, "recursive") && sql_peek(outliner->scan).keyword != KEYWORD_AS &&
                        sql_peek(outliner->scan).kind != TOKEN_OPEN && outline_take_word(outliner, "recursive");
    do
        outline_cte(outliner, &with);
    while (outline_take_kind(outliner, TOKEN_COMMA));
    with.text = outline_since(outliner, start);
    return with;
}

/* Whether a mention of the CTE's name means the CTE. Where MySQL and MariaDB differ, nothing can be said:
 * inside an inner list's CTE, for one, MariaDB mostly takes the name for the table's. So can MySQL, once an
 * operand of UNION or EXCEPT has had a list of its own. */
static bool outline_means_cte(Outliner *outliner, const OutlineWith *with, const OutlineCte *cte,
                              const OutlineRelation *mention) {
    EngineId engine = outliner->scan->engine;
    bool is_before = mention->text.ptr < cte->text.ptr, is_inside = outline_span_holds(cte->text, mention->text);
    bool sees_itself = with->is_recursive || engine_in(engine, ON_SQLITE | ON_ORACLE);
    if ((is_before || is_inside) && !sees_itself)
        return false;
    bool may_be_lost = outliner->with_operand && outliner->with_operand > with->text.ptr;
    if (engine == ENGINE_MYSQL &&
        (is_before || may_be_lost || mention->is_inside_cte || strcmp(cte->name, mention->name) != 0))
        outliner->outline->unplaced =
            arena_printf(outliner->arena, "\"%s\" could mean a table or a WITH query", mention->name);
    return !(is_before && engine == ENGINE_ORACLE);
}

/* The same for all names that may be the same. MariaDB ignores the case of any letter, ASCII or not. */
static Str outline_cte_key(Arena *arena, EngineId engine, const char *name) {
    if (!engine_in(engine, ON_MYSQL | ON_SQLITE))
        return str_of(name);
    Buffer key = { .arena = arena };
    for (; *name; name++)
        if (engine == ENGINE_SQLITE || (*name & 0xc0) != 0x80)
            buffer_add_char(&key, (char)(engine == ENGINE_MYSQL && (*name & 0x80) ? '?' : char_lower(*name)));
    return buffer_text(&key);
}

/* At the end of the list's scope. Inner lists have had their turn, so the nearest CTE of a name wins. */
static void outline_resolve_ctes(Outliner *outliner, const OutlineWith *with, size_t first_relation) {
    Outline *outline = outliner->outline;
    Arena scratch = { 0 };
    NameMap ctes = { .arena = &scratch };
    NameMap exact = { .arena = &scratch };
    EngineId engine = outliner->scan->engine;
    for (size_t i = 0; i < with->count; i++) {
        name_map_put(&exact, str_of(with->ctes[i].name), i);
        name_map_put(&ctes, outline_cte_key(&scratch, engine, with->ctes[i].name), i);
    }
    for (size_t i = first_relation; i < outline->relation_count; i++) {
        OutlineRelation *relation = &outline->relations[i];
        if (relation->schema || relation->is_cte || relation->place >= PLACE_TARGET)
            continue;
        const NameEntry *cte = name_map_get(&exact, str_of(relation->name));
        cte = cte ? cte : name_map_get(&ctes, outline_cte_key(&scratch, engine, relation->name));
        relation->is_cte = cte && outline_means_cte(outliner, with, &with->ctes[cte->value], relation);
        relation->is_written &= !relation->is_cte;
    }
    for (size_t i = first_relation; i < outline->relation_count; i++)
        outline->relations[i].is_inside_cte |= outline_span_holds(with->text, outline->relations[i].text);
    outliner->arena->exhausted |= scratch.exhausted;
    arena_free(&scratch);
}

/* ---- Queries */

/* LIMIT count, LIMIT count OFFSET n, LIMIT n, count, and the standard's OFFSET and FETCH. */
static void outline_limit(Outliner *outliner, unsigned edges, OutlineQuery *query) {
    bool has_word = outline_take_word(outliner, "limit");
    const char *start = query->limit.ptr ? query->limit.ptr : outline_here(outliner);
    if (!has_word) {
        outline_take(outliner);
        outline_until(outliner, edges | EDGE_COMMA);
    }
    while (has_word) {
        Str first = outline_next(outliner)->text, count = outline_until(outliner, edges | EDGE_COMMA);
        query->row_limit = count.len == first.len ? count : (Str){ 0 };
        has_word = outline_take_kind(outliner, TOKEN_COMMA);
    }
    query->limit = outline_since(outliner, start);
}

/* A comma in a clause that takes none would mean that the list of tables had not ended, so it has no place. */
static void outline_clauses(Outliner *outliner, unsigned edges, bool awaits_from, OutlineQuery *query) {
    for (;;) {
        unsigned edge = outline_edge(outliner, edges);
        if (edge == EDGE_FROM && awaits_from) {
            awaits_from = false;
            outline_take(outliner);
            outline_tables(outliner, edges, NULL);
        } else if (edge == EDGE_WHERE || edge == EDGE_CONDITION) {
            outline_take(outliner);
            outline_until(outliner, edges | EDGE_COMMA);
        } else if (edge == EDGE_LIST &&
                   !(outliner->scan->engine == ENGINE_POSTGRES && outline_sees(outliner, "into"))) {
            outline_take(outliner);
            outline_until(outliner, edges);
        } else if (edge == EDGE_ORDER) {
            outline_take(outliner);
            outline_take_word(outliner, "by");
            query->order_by = outline_until(outliner, edges);
        } else if (edge == EDGE_LIMIT || edge == EDGE_OFFSET) {
            outline_limit(outliner, edges, query);
        } else {
            return;
        }
    }
}

/* SELECT …, TABLE name, or anything else: VALUES, a query in parentheses, or mere expressions. */
static void outline_operand(Outliner *outliner, unsigned edges, OutlineQuery *query) {
    Keyword keyword = outline_next(outliner)->keyword;
    const char *opening = outline_next(outliner)->kind == TOKEN_OPEN ? outline_here(outliner) : NULL;
    const char *earlier_with = outliner->last_with;
    bool is_select = keyword == KEYWORD_SELECT;
    bool is_table = keyword == KEYWORD_TABLE && sql_peek(outliner->scan).kind != TOKEN_OPEN;
    if (is_select || is_table) {
        query->is_bare = !query->limit.ptr;
        outline_take(outliner);
    }
    edges |= is_select ? EDGES_OF_SELECT : EDGES_AFTER_ROWS | EDGE_LIST;
    if (is_table)
        outline_aliased_relation(outliner, PLACE_TABLE);
    else
        outline_until(outliner, edges);
    if (opening && outliner->last_with != earlier_with)
        outliner->with_operand = opening;
    outline_clauses(outliner, edges, is_select, query);
}

static void outline_further_operands(Outliner *outliner, unsigned edges, OutlineQuery *query) {
    while (outline_edge(outliner, edges | EDGE_SET_OPERATOR) == EDGE_SET_OPERATOR) {
        query->is_bare = !query->limit.ptr;
        outline_take(outliner);
        outline_take_word(outliner, "all distinct");
        if (outline_next(outliner)->kind != TOKEN_OPEN && !outline_starts_query(outline_next(outliner)))
            outline_lose_way(outliner);
        outline_operand(outliner, edges, query);
    }
}

void outline_rest_of_query(Outliner *outliner, unsigned edges) {
    OutlineQuery query = { 0 };
    outline_clauses(outliner, edges | EDGES_AFTER_ROWS | EDGE_LIST, false, &query);
    outline_further_operands(outliner, edges, &query);
}

void outline_statement(Outliner *outliner, unsigned edges, OutlineStanding standing) {
    Outline *outline = outliner->outline;
    bool is_outermost = standing == STANDS_OUTERMOST;
    size_t first_relation = outline->relation_count;
    OutlineWith with = outline_next(outliner)->keyword == KEYWORD_WITH ? outline_with(outliner) : (OutlineWith){ 0 };
    if (is_outermost) {
        outline->with = with;
        outline->main.ptr = outline_here(outliner);
    }
    size_t first_own_relation = outline->relation_count;
    bool is_write = standing != STANDS_INSIDE && outline_sees_write(outliner);
    OutlineQuery inner = { 0 }, *query = is_outermost ? &outline->query : &inner;
    if (is_write) {
        outline_write(outliner, with, !is_outermost);
    } else {
        outline_operand(outliner, edges, query);
        outline_further_operands(outliner, edges, query);
    }
    if (with.count)
        outline_resolve_ctes(outliner, &with, first_relation);
    if (is_write)
        outline_list_targets(outliner, first_own_relation);
}
