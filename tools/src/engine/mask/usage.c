#include "engine/mask/usage.h"

#include "guard/sql/names.h"

enum { USAGE_LONGEST_NAME = 63 };

/* What stands between two parentheses. */
typedef struct {
    size_t block; /* the SELECT that it is a part of */
    bool has_select, has_join;
} UsageFrame;

typedef struct {
    Usage *usage;
    Token before, token, after;
    UsageFrame frames[OUTLINE_MOST_DEPTH + 1];
    size_t depth;
    Spread *blocks; /* what the stars of each SELECT amount to */
    size_t block_count;
    size_t *block_of; /* for each relation */
    size_t relation;  /* the first that does not lie before the token */
    bool hides_names; /* the result's columns are not simply those of one SELECT */
    bool spreads_all;
    bool is_returning; /* so a star is the write's, whatever SELECT came last */
} UsageScan;

static void usage_note_name(UsageScan *scan) {
    Usage *usage = scan->usage;
    EngineId engine = usage->statement->engine;
    const char *name = sql_name_of_token(usage->arena, engine, &scan->token);
    Str key = str_of(str_lower(usage->arena, str_of(name)));
    const NameEntry *entry = name_map_get(&usage->names, key);
    bool is_member = scan->before.kind == TOKEN_DOT;
    if (!entry)
        names_add(usage->arena, &usage->spellings, name);
    name_map_put(&usage->names, key,
                 (entry ? entry->value : 0) | USED_AT_ALL | (scan->after.kind != TOKEN_DOT ? USED_WHOLE : 0) |
                     (is_member ? USED_AS_MEMBER : 0));
    if (is_member && usage->member_count && !usage->members[usage->member_count - 1].name)
        usage->members[usage->member_count - 1].name = name;
    if (scan->after.kind == TOKEN_DOT && ARENA_PUSH(usage->arena, usage->members, usage->member_count))
        usage->members[usage->member_count - 1].qualifier = name;
    usage->has_odd_name |= scan->token.kind == TOKEN_ESCAPED_NAME ||
                           (engine == ENGINE_POSTGRES && key.len > USAGE_LONGEST_NAME) ||
                           (engine == ENGINE_MYSQL && utf8_count(key) != key.len);
}

/* One that multiplies has an operand after it, and that of count(*) a parenthesis before it. */
static void usage_note_star(UsageScan *scan) {
    Usage *usage = scan->usage;
    TokenKind next = scan->after.kind;
    size_t block = scan->frames[scan->depth].block;
    if (scan->before.kind == TOKEN_DOT && usage->member_count)
        usage->members[usage->member_count - 1].name = scan->depth ? "*" : "*shown";
    else if (scan->before.kind != TOKEN_OPEN && (scan->after.keyword || next == TOKEN_COMMA || next == TOKEN_CLOSE ||
                                                 next == TOKEN_END || next == TOKEN_SEMICOLON)) {
        scan->blocks[block] = scan->depth ? SPREAD_UNSEEN : SPREAD_SHOWN;
        scan->spreads_all |= scan->is_returning;
    }
}

/* A join in parentheses can take an alias, and then its tables' columns go by any name. */
static void usage_close_frame(UsageScan *scan) {
    const UsageFrame *frame = &scan->frames[scan->depth];
    bool is_aliased = scan->after.keyword == KEYWORD_AS ||
                      (token_is_name(&scan->after) && !scan->after.keyword &&
                       !token_in(&scan->after, "on using left right inner full cross natural returning set"));
    scan->spreads_all |= frame->has_join && !frame->has_select && is_aliased;
    if (scan->depth-- > 0)
        scan->frames[scan->depth].has_join |= frame->has_join && !frame->has_select;
    else
        scan->depth = 0;
}

static void usage_follow_shape(UsageScan *scan) {
    UsageFrame *frame = &scan->frames[scan->depth];
    const Token *token = &scan->token;
    if (token->kind == TOKEN_OPEN && scan->depth < OUTLINE_MOST_DEPTH) {
        scan->frames[++scan->depth] = (UsageFrame){ .block = frame->block };
    } else if (token->kind == TOKEN_OPEN || token_in(token, "natural")) {
        scan->spreads_all = true;
    } else if (token->kind == TOKEN_CLOSE) {
        usage_close_frame(scan);
    } else if (token->keyword == KEYWORD_JOIN) {
        frame->has_join = true;
    } else if (token->keyword == KEYWORD_SELECT && ARENA_PUSH(scan->usage->arena, scan->blocks, scan->block_count)) {
        frame->block = scan->block_count - 1;
        frame->has_select = true;
    } else if (!scan->depth && token_in(token, "union intersect except")) {
        scan->hides_names = true;
    } else if (token_in(token, "returning")) {
        scan->is_returning = true;
    }
}

/* Whether the token only names or aliases a table. */
static bool usage_is_in_relation(UsageScan *scan) {
    const Outline *outline = scan->usage->statement->outline;
    Str token = scan->token.text;
    for (; scan->relation < outline->relation_count; scan->relation++) {
        const OutlineRelation *relation = &outline->relations[scan->relation];
        if (token.ptr == relation->text.ptr)
            scan->block_of[scan->relation] = scan->frames[scan->depth].block;
        if (outline_span_holds(relation->text, token) || outline_span_holds(relation->alias_text, token))
            return true;
        if (token.ptr < (relation->alias_text.ptr ? relation->alias_text.ptr : relation->text.ptr))
            break;
    }
    return false;
}

bool usage_of(Session *session, const Statement *statement, const Str *skipped, size_t skipped_count, Usage *usage) {
    Arena *arena = &session->call->arena;
    const Outline *outline = statement->outline;
    *usage = (Usage){ .statement = statement,
                      .arena = arena,
                      .has_whole_rows = mask_dialect(session)->has_whole_rows,
                      .names.arena = arena,
                      .spreads = ARENA_ARRAY(arena, Spread, outline->relation_count + 1) };
    UsageScan scan = { .usage = usage, .block_of = ARENA_ARRAY(arena, size_t, outline->relation_count + 1) };
    if (!ARENA_PUSH(arena, scan.blocks, scan.block_count) || !call_ok(session->call))
        return call_ok(session->call);
    Tokenizer tokenizer = sql_tokenizer_at(statement, statement->text.ptr);
    tokenizer_next(&tokenizer, &scan.after);
    for (size_t next_skipped = 0; scan.after.kind != TOKEN_END && !arena->exhausted;) {
        scan.before = scan.token;
        scan.token = scan.after;
        tokenizer_next(&tokenizer, &scan.after);
        while (next_skipped < skipped_count &&
               skipped[next_skipped].ptr + skipped[next_skipped].len <= scan.token.text.ptr)
            next_skipped++;
        bool is_table = usage_is_in_relation(&scan);
        if (next_skipped < skipped_count && outline_span_holds(skipped[next_skipped], scan.token.text))
            continue;
        usage_follow_shape(&scan);
        bool is_string_member = scan.token.kind == TOKEN_STRING && scan.before.kind == TOKEN_DOT; /* in SQLite */
        bool is_string_using = scan.token.kind == TOKEN_STRING && statement->engine == ENGINE_SQLITE &&
                               scan.frames[scan.depth ? scan.depth - 1 : 0].has_join;
        if (token_is_symbol(&scan.token, '*'))
            usage_note_star(&scan);
        else if (!is_table && (token_is_name(&scan.token) || is_string_member || is_string_using))
            usage_note_name(&scan);
    }
    for (size_t i = 0; i < outline->relation_count && !arena->exhausted; i++) {
        const OutlineRelation *relation = &outline->relations[i];
        Spread spread = scan.blocks[scan.block_of[i]];
        bool is_whole = relation->place == PLACE_TABLE || relation->place == PLACE_IN || relation->column_aliases.count;
        usage->spreads[i] = scan.spreads_all || is_whole || (spread && scan.hides_names) ? SPREAD_UNSEEN : spread;
    }
    for (size_t i = 0; scan.hides_names && i < usage->member_count; i++)
        if (str_is(str_of(usage->members[i].name), "*shown"))
            usage->members[i].name = "*";
    return call_ok(session->call);
}

unsigned usage_of_name(const Usage *usage, const char *name) {
    const NameEntry *entry = name_map_get(&usage->names, str_of(str_lower(usage->arena, str_of(name))));
    return entry ? (unsigned)entry->value : 0;
}

Spread usage_spread(const Usage *usage, const OutlineRelation *relation, const MaskTable *table) {
    Spread spread = usage->spreads[relation - usage->statement->outline->relations];
    const char *label = usage_label(relation);
    if (usage->has_whole_rows && usage_of_name(usage, label) & USED_WHOLE)
        return SPREAD_UNSEEN;
    for (size_t i = 0; i < usage->member_count; i++) {
        Str name = str_of(usage->members[i].name);
        if (!str_is_nocase(str_of(usage->members[i].qualifier), label))
            continue;
        /* t.f, where t has no such column, is f(t). */
        if (str_is(name, "*shown"))
            spread = spread ? spread : SPREAD_SHOWN;
        else if (str_is(name, "*") || (usage->has_whole_rows && table && !survey_column(table, name.ptr)))
            return SPREAD_UNSEEN;
    }
    return spread;
}

Names usage_of_masks(const Usage *usage, const OutlineRelation *relation, const MaskTable *table, const char *row_ids) {
    Names used = { 0 };
    bool uses_all = usage_spread(usage, relation, table), uses_row_id = false;
    for (Str rest = str_of(row_ids), word; str_next_field(&rest, ' ', &word);)
        uses_row_id |= name_map_get(&usage->names, word) != NULL;
    for (const MaskColumn *column = table->columns; column < table->columns + table->column_count; column++)
        if (column->is_masked && (uses_all || usage_of_name(usage, column->name) || (uses_row_id && column->is_key)))
            names_add(usage->arena, &used, column->name);
    return used;
}
