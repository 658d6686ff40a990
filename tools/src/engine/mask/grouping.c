/* PostgreSQL lets a query that groups by a table's primary key use its other columns too. A CTE has no key, so those
 * columns are added to the GROUP BY, where they change no group. */
#include "engine/mask/source.h"
#include "guard/sql/names.h"

/* One SELECT, as far as it has been read. */
typedef struct {
    const char *start;
    Str list;             /* of what it selects, once FROM has been seen */
    const char *grouping; /* where the items of its GROUP BY start, while they are being read */
} GroupingBlock;

typedef struct {
    Veil *veil;
    const MaskSources *sources;
    VeilEdit **edits;
    size_t *count;
} Grouping;

/* The column that an item is, with or without the table's label before it and an alias after it; or NULL. */
static const MaskColumn *grouping_column_of(const Grouping *grouping, const MaskSource *source, Str item) {
    Arena *arena = grouping->veil->arena;
    const Statement *statement = grouping->sources->statement;
    Tokenizer tokenizer = sql_tokenizer_at(statement, arena_string(arena, item));
    Token name, next;
    tokenizer_next(&tokenizer, &name);
    tokenizer_next(&tokenizer, &next);
    if (token_is_name(&name) && next.kind == TOKEN_DOT) {
        if (strcmp(sql_name_of_token(arena, statement->engine, &name), usage_label(source->relation)) != 0)
            return NULL;
        tokenizer_next(&tokenizer, &name);
        tokenizer_next(&tokenizer, &next);
    }
    bool is_alone = next.kind == TOKEN_END || next.keyword == KEYWORD_AS;
    return token_is_name(&name) && is_alone
               ? survey_column(source->table, sql_name_of_token(arena, statement->engine, &name))
               : NULL;
}

/* GROUP BY 2 means the second of what is selected. */
static Str grouping_meaning_of(const Statement *statement, Str list, Str item) {
    size_t place = 0;
    for (size_t i = 0; i < item.len && place < OUTLINE_MOST_ITEMS; i++) {
        if (!char_is_digit(item.ptr[i]))
            return item;
        place = place * 10 + (size_t)(item.ptr[i] - '0');
    }
    while (place-- && outline_next_item(statement, &list, &item)) {
    }
    return item;
}

static bool grouping_has_key(const Grouping *grouping, const MaskSource *source, Str list, Str items) {
    const Statement *statement = grouping->sources->statement;
    const MaskTable *table = source->table;
    size_t wanted = 0, found = 0;
    for (const MaskColumn *column = table->columns; column < table->columns + table->column_count; column++) {
        bool is_found = false;
        for (Str rest = items, item; column->is_key && !is_found && outline_next_item(statement, &rest, &item);)
            is_found = grouping_column_of(grouping, source, grouping_meaning_of(statement, list, item)) == column;
        wanted += column->is_key;
        found += is_found;
    }
    return wanted && found == wanted;
}

/* Whether the table stands in this SELECT itself, and in none within it. */
static bool grouping_is_own(const Statement *statement, const char *start, const OutlineRelation *relation) {
    Tokenizer tokenizer = sql_tokenizer_at(statement, start);
    Token token;
    size_t depth = 0, inner = 0; /* the depth of the outermost SELECT that is open, or 0 */
    for (tokenizer_next(&tokenizer, &token); token.text.ptr < relation->text.ptr; tokenizer_next(&tokenizer, &token)) {
        inner = token.kind == TOKEN_CLOSE && depth == inner ? 0
                : !inner && token.keyword == KEYWORD_SELECT ? depth
                                                            : inner;
        depth += (size_t)((token.kind == TOKEN_OPEN) - (token.kind == TOKEN_CLOSE));
    }
    return !inner;
}

static void grouping_extend(const Grouping *grouping, const GroupingBlock *block, const char *end) {
    Arena *arena = grouping->veil->arena;
    const MaskSources *sources = grouping->sources;
    Str items = str_trim((Str){ block->grouping, (size_t)(end - block->grouping) });
    Buffer more = { .arena = arena };
    for (const MaskSource *source = sources->items; source < sources->items + sources->count; source++) {
        const OutlineRelation *relation = source->relation;
        const MaskTable *table = source->table;
        if (!table || !table->has_masks || relation->text.ptr < block->start || relation->text.ptr > block->grouping ||
            relation->column_aliases.count || !grouping_is_own(sources->statement, block->start, relation) ||
            !grouping_has_key(grouping, source, block->list, items))
            continue;
        bool uses_all = usage_spread(&sources->usage, relation, table);
        for (const MaskColumn *column = table->columns; column < table->columns + table->column_count; column++)
            if (!column->is_key && (uses_all || usage_of_name(&sources->usage, column->name)) &&
                (column->is_masked ||
                 !words_contain("json xml point line lseg box path polygon circle", str_of(column->type))))
                buffer_printf(&more, ", %s.%s", sql_quoted(arena, '"', usage_label(relation)),
                              sql_quoted(arena, '"', column->name));
    }
    if (more.len && ARENA_PUSH(arena, *grouping->edits, *grouping->count))
        (*grouping->edits)[*grouping->count - 1] = (VeilEdit){ { end, 0 }, buffer_text(&more).ptr };
}

void grouping_mend(Veil *veil, const MaskSources *sources, VeilEdit **edits, size_t *count) {
    if (!usage_of_name(&sources->usage, "group"))
        return;
    const Grouping grouping = { veil, sources, edits, count };
    GroupingBlock blocks[OUTLINE_MOST_DEPTH + 1] = { 0 }, *block = blocks;
    Tokenizer tokenizer = sql_tokenizer_at(sources->statement, sources->statement->text.ptr);
    Token before = { .kind = TOKEN_END }, token;
    do {
        tokenizer_next(&tokenizer, &token);
        bool ends = token.kind == TOKEN_END || token.kind == TOKEN_CLOSE || token.kind == TOKEN_SEMICOLON ||
                    token_in(&token, "having window order limit offset fetch for union intersect except");
        if (block->grouping && ends && before.kind != TOKEN_DOT) {
            grouping_extend(&grouping, block, before.text.ptr + before.text.len);
            *block = (GroupingBlock){ 0 };
        }
        if (token.kind == TOKEN_OPEN && block < blocks + OUTLINE_MOST_DEPTH)
            *++block = (GroupingBlock){ 0 };
        else if (token.kind == TOKEN_CLOSE && block > blocks)
            block--;
        else if (token.keyword == KEYWORD_SELECT)
            *block = (GroupingBlock){ .start = tokenizer.at };
        else if (token.keyword == KEYWORD_FROM && block->start && !block->list.ptr)
            block->list = str_trim((Str){ block->start, (size_t)(token.text.ptr - block->start) });
        else if (before.keyword == KEYWORD_GROUP && token_in(&token, "by") && block->list.ptr)
            block->grouping = tokenizer.at;
        before = token;
    } while (token.kind != TOKEN_END);
}
