/* The tables of FROM and its kin. */
#include "guard/sql/outline/outliner.h"

#include "guard/sql/dialect.h"

#define OUTLINE_JOIN_WORDS "natural inner cross left right full outer"

OutlineRelation *outline_relation(Outliner *outliner, OutlinePlace place) {
    Outline *outline = outliner->outline;
    OutlineName name = outline_expect_dotted_name(outliner);
    OutlineRelation *relation =
        outline->unplaced ? NULL : OUTLINE_PUSH(outliner->scan, outline->relations, outline->relation_count);
    if (!relation)
        relation = &outliner->unlisted;
    *relation = (OutlineRelation){ .schema = name.schema,
                                   .name = name.name,
                                   .text = name.text,
                                   .item = name.text,
                                   .place = place,
                                   .is_written = place == PLACE_TARGET || place == PLACE_OBJECT };
    return relation;
}

Token outline_token_after_name(const Outliner *outliner) {
    Tokenizer ahead = outliner->scan->tokenizer;
    Token token;
    for (tokenizer_next(&ahead, &token); token.kind == TOKEN_DOT; tokenizer_next(&ahead, &token))
        tokenizer_next(&ahead, &token);
    return token;
}

/* Whether the name that comes next, with or without a schema, is a function's. */
static bool outline_sees_call(Outliner *outliner) {
    return outline_token_after_name(outliner).kind == TOKEN_OPEN;
}

void outline_table_after_in(Outliner *outliner) {
    if (!outline_sees_call(outliner))
        outline_relation(outliner, PLACE_IN);
}

static bool outline_sees_alias(Outliner *outliner) {
    const Token *next = outline_next(outliner);
    if (next->kind != TOKEN_WORD)
        return outline_sees_name(outliner);
    if (outliner->is_before_rows && token_in(next, "values value overriding"))
        return false;
    bool is_oracle = outliner->scan->engine == ENGINE_ORACLE;
    return !sql_is_reserved(outliner->scan->engine, next->text) && !outline_edge(outliner, ~0U) &&
           !(is_oracle && token_in(next, OUTLINE_JOIN_WORDS " pivot unpivot model match_recognize versions log")) &&
           !outline_sees_pair(outliner, "indexed", "by");
}

static void outline_take_alias(Outliner *outliner, OutlineRelation *relation) {
    if (!outline_take_word(outliner, "as") && !outline_sees_alias(outliner))
        return;
    relation->alias_text = outline_next(outliner)->text;
    relation->alias = outline_expect_name(outliner);
}

/* MariaDB's FOR SYSTEM_TIME, whose points in time are a literal, a name or a call each. */
static void outline_take_period(Outliner *outliner) {
    if (outline_take_word(outliner, "all"))
        return;
    while (outline_take_pair(outliner, "as", "of") || outline_take_word(outliner, "between and from to")) {
        outline_take_word(outliner, "timestamp transaction");
        if (outline_next(outliner)->kind != TOKEN_OPEN)
            outline_take(outliner);
        if (outline_next(outliner)->kind == TOKEN_OPEN)
            outline_group(outliner);
    }
}

/* What stands between a table's name and its alias. */
static bool outline_take_narrowing(Outliner *outliner) {
    bool is_narrowed = false;
    if (engine_in(outliner->scan->engine, ON_MYSQL | ON_ORACLE) && outline_sees(outliner, "partition") &&
        sql_peek(outliner->scan).kind == TOKEN_OPEN) {
        outline_expect_name(outliner);
        outline_expect_columns(outliner);
        is_narrowed = true;
    }
    if (outline_take_pair(outliner, "for", "system_time")) {
        outline_take_period(outliner);
        is_narrowed = true;
    }
    return is_narrowed;
}

static bool outline_take_hints(Outliner *outliner) {
    if (outline_take_pair(outliner, "indexed", "by"))
        return *outline_expect_name(outliner);
    if (outline_take_pair(outliner, "not", "indexed"))
        return true;
    bool has_hints = false;
    while (outline_take_pair(outliner, "use force ignore", "index key")) {
        if (outline_take_word(outliner, "for") && !outline_take_word(outliner, "join"))
            outline_take_pair(outliner, "order group", "by");
        outline_expect_columns(outliner);
        has_hints = true;
    }
    return has_hints;
}

static bool outline_take_sample(Outliner *outliner) {
    if (!outline_take_word(outliner, "tablesample"))
        return false;
    outline_expect_dotted_name(outliner);
    outline_group(outliner);
    if (outline_take_word(outliner, "repeatable"))
        outline_group(outliner);
    return true;
}

OutlineRelation *outline_aliased_relation(Outliner *outliner, OutlinePlace place) {
    Outline *outline = outliner->outline;
    const char *start = outline_here(outliner);
    bool is_postgres = outliner->scan->engine == ENGINE_POSTGRES;
    bool is_only = is_postgres && outline_take_word(outliner, "only");
    size_t index = outline->relation_count;
    OutlineRelation relation = *outline_relation(outliner, place); /* a subquery in what follows may move it */
    if (is_postgres)
        outline_take_symbol(outliner, '*');
    relation.is_only = is_only;
    relation.is_narrowed = outline_take_narrowing(outliner);
    if (place != PLACE_TABLE)
        outline_take_alias(outliner, &relation);
    if (relation.alias && place == PLACE_FROM && outline_next(outliner)->kind == TOKEN_OPEN)
        relation.column_aliases = outline_expect_columns(outliner);
    relation.has_hints = outline_take_hints(outliner);
    relation.is_narrowed |= outline_take_sample(outliner);
    relation.item = outline_since(outliner, start);

    OutlineRelation *listed = index < outline->relation_count ? &outline->relations[index] : &outliner->unlisted;
    *listed = relation;
    return listed;
}

static void outline_add_member(Outliner *outliner, OutlineMembers *members, size_t index) {
    if (!members || index >= outliner->outline->relation_count)
        return;
    if (members->count == OUTLINE_MOST_MEMBERS)
        outline_lose_way(outliner);
    else
        members->indexes[members->count++] = index;
}

/* ((SELECT 1) a JOIN b) and ((SELECT 1) UNION SELECT 2) start alike, so both start as tables. */
static void outline_parenthesized_tables(Outliner *outliner, OutlineMembers *members) {
    Token first = sql_peek(outliner->scan);
    if (outline_starts_query(&first)) {
        outline_group(outliner);
    } else if (outline_open(outliner)) {
        outline_tables(outliner, EDGES_AFTER_ROWS | EDGE_LIST, members);
        outline_rest_of_query(outliner, 0);
        outline_close(outliner);
    }
}

/* Of a subquery or a function, the alias is left to the caller. */
static void outline_table(Outliner *outliner, unsigned edges, OutlineMembers *members) {
    EngineId engine = outliner->scan->engine;
    if (members)
        members->item_count++;
    if (engine != ENGINE_SQLITE && outline_sees(outliner, "lateral") &&
        (engine == ENGINE_POSTGRES || sql_peek(outliner->scan).kind == TOKEN_OPEN))
        outline_take(outliner);
    if (outline_next(outliner)->kind == TOKEN_OPEN) {
        outline_parenthesized_tables(outliner, members);
        return;
    }
    if (engine == ENGINE_POSTGRES && outline_take_pair(outliner, "rows", "from"))
        return;
    if (outline_sees_name(outliner) && !outline_sees(outliner, "only") && outline_sees_call(outliner))
        return;
    if (engine_in(engine, ON_MYSQL | ON_ORACLE) && sql_peek(outliner->scan).kind != TOKEN_DOT &&
        outline_take_word(outliner, "dual"))
        return;
    size_t index = outliner->outline->relation_count;
    outline_aliased_relation(outliner, PLACE_FROM);
    outline_add_member(outliner, members, index);
    if (!outline_edge(outliner, edges) && !outline_sees(outliner, OUTLINE_JOIN_WORDS " with"))
        outline_lose_way(outliner);
}

Str outline_tables(Outliner *outliner, unsigned edges, OutlineMembers *members) {
    SqlScan *scan = outliner->scan;
    const char *start = outline_here(outliner);
    unsigned all_edges = edges | EDGE_COMMA | EDGE_JOIN | EDGE_ON;
    size_t open_joins = 0; /* those whose ON is still to come: the next one after them is MERGE's own */
    outline_table(outliner, all_edges, members);
    for (;;) {
        outline_until(outliner, all_edges);
        unsigned edge = outline_edge(outliner, all_edges);
        if (edge == EDGE_ON && (open_joins || !(edges & EDGE_ON))) {
            open_joins -= open_joins > 0;
            outline_take(outliner);
        } else if (edge == EDGE_COMMA || edge == EDGE_JOIN) {
            open_joins += edge == EDGE_JOIN && !sql_has_word(scan, 0, "cross natural") &&
                          !sql_has_word(scan, -1, "natural") && !sql_has_word(scan, -2, "natural");
            outline_take(outliner);
            outline_table(outliner, all_edges, members);
        } else {
            return outline_since(outliner, start);
        }
    }
}
