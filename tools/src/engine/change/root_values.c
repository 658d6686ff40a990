/* The values that a write gives its rows. */
#include "engine/change/root.h"
#include "engine/mask/mask.h"

/* Each assignment may repeat an earlier one, so their text could double again and again. */
enum { VALUES_LONGEST_PIECE = 1024 * 1024 };

RootValue root_value_of(const ChangeWalk *walk, const ChangeColumn *column, const char *piece) {
    const Source *source = &walk->source;
    RootValue value = { .column = column };
    if (piece && str_is_nocase(str_of(piece), "default"))
        piece = column->has_default ? column->default_sql : "NULL";
    if (!piece || strlen(piece) > VALUES_LONGEST_PIECE)
        return value;
    /* Only a call, a dollar quote or a word such as NEXT VALUE can make an expression more than a read. */
    bool is_plain = !strpbrk(piece, "($:.") && (*piece == '\'' || !strchr(piece, ' '));
    if (!is_plain && !derive_is_read(source, arena_printf(source->arena, "SELECT %s", piece)))
        return value;
    value.varies = !is_plain && derive_calls(source, piece, walk->tables.dialect->volatile_functions);
    value.sql = arena_printf(source->arena, "(%s)", piece);
    const OutlineWrite *write = walk->statement->outline->write;
    if (column->nearest && (walk->tables.is_lenient || (write && write->conflict.action == CONFLICT_SKIPS)))
        value.sql = derive_fill(source->arena, column->nearest, "{}", value.sql);
    value.sql = column->stored ? derive_fill(source->arena, column->stored, "{}", value.sql) : value.sql;
    value.is_exact = column->stored && !value.varies;
    return value;
}

void root_doubt_value(ChangeWalk *walk, RootValue *value, Str text) {
    if (value->sql && str_contains_nocase(text, STR("select")) && root_why_choice_varies(walk, text)) {
        value->varies = true;
        value->is_exact = false;
    }
}

/* What a count says of a masked column, such as whether a value is there already, would confirm a guess. */
void root_give(ChangeWalk *walk, Root *root, RootValue value) {
    value.is_exact &= !mask_covers(walk->tables.session, root->table->schema, root->table->name, value.column->name);
    if (ARENA_PUSH(walk->source.arena, root->values, root->value_count))
        root->values[root->value_count - 1] = value;
}

/* ---- Names that stand for other values */

typedef struct {
    ChangeWalk *walk;
    const OutlineRelation *target; /* whose columns stand for what assigned has given them; or NULL */
    const Root *assigned, *incoming;
    const Token *tokens;
    size_t count;
} ValuesRewrite;

static const RootValue *values_named(const Root *root, const Token *name) {
    for (size_t i = root->value_count; i--;)
        if (derive_token_names(name, root->values[i].column->name))
            return &root->values[i];
    return NULL;
}

/* How many tokens from there name an offered value: excluded.a, new.a or VALUES(a). */
static size_t values_match_incoming(const ValuesRewrite *rewrite, const Token *at, const char **sql) {
    const char *alias = rewrite->incoming->write->row_alias;
    bool is_called = token_in(at, "value values") && at[1].kind == TOKEN_OPEN && at[3].kind == TOKEN_CLOSE;
    if (!is_called && !(derive_token_names(at, alias ? alias : "excluded") && at[1].kind == TOKEN_DOT))
        return 0;
    const RootValue *value = values_named(rewrite->incoming, &at[2]);
    *sql = value && !value->varies ? value->sql : NULL;
    return is_called ? 4 : 3;
}

/* The same for a column that has been assigned. In a subquery the name may be another table's, and among several
 * tables the order of assignments is the server's to choose. */
static size_t values_match_assigned(const ValuesRewrite *rewrite, const Token *at, bool is_sure, const char **sql) {
    const OutlineRelation *target = rewrite->target;
    size_t length = at[1].kind == TOKEN_DOT ? 3 : 1;
    if ((at > rewrite->tokens && at[-1].kind == TOKEN_DOT) || at[length].kind == TOKEN_OPEN ||
        (length > 1 && !derive_token_names(at, target->alias ? target->alias : target->name)))
        return 0;
    const RootValue *value = values_named(rewrite->assigned, &at[length - 1]);
    *sql = value && is_sure && !value->varies ? value->sql : NULL;
    return value ? length : 0;
}

static const char *values_rewrite(ValuesRewrite rewrite, const char *piece) {
    const Source *source = &rewrite.walk->source;
    if (!piece || (!rewrite.target && !rewrite.incoming))
        return piece;
    if (!(rewrite.tokens = derive_tokens(source, piece, &rewrite.count)))
        return NULL;
    bool is_sure = rewrite.target && !rewrite.assigned->write->tables.ptr && !derive_has_word(source, piece, "select");
    Buffer out = { .arena = source->arena };
    for (const Token *at = rewrite.tokens; at < rewrite.tokens + rewrite.count; at++) {
        const char *sql = NULL;
        size_t length = rewrite.incoming ? values_match_incoming(&rewrite, at, &sql) : 0;
        if (!length && rewrite.target)
            length = values_match_assigned(&rewrite, at, is_sure, &sql);
        if (!length)
            continue;
        if (!sql || out.len > VALUES_LONGEST_PIECE)
            return NULL;
        buffer_printf(&out, "%.*s(%s)", (int)(at->text.ptr - piece), piece, sql);
        at += length - 1;
        piece = at->text.ptr + at->text.len;
    }
    buffer_add_string(&out, piece);
    return buffer_text(&out).ptr;
}

const char *root_with_incoming(ChangeWalk *walk, const Root *incoming, const char *piece) {
    return values_rewrite((ValuesRewrite){ walk, .incoming = incoming }, piece);
}

void root_assign(ChangeWalk *walk, Root *root, const OutlineRelation *target, OutlineAssignments set,
                 const Root *incoming) {
    for (size_t i = 0; i < set.count; i++) {
        const OutlineAssignment *assignment = &set.items[i];
        const ChangeColumn *column = change_column(&walk->tables, root->table, assignment->column);
        if (assignment->table && root->write->tables.ptr &&
            !str_is_nocase(str_of(assignment->table), target->alias ? target->alias : target->name))
            continue;
        /* SQLite's rowid is another name for the column that holds it. */
        for (size_t j = 0; !column && !root->write->guesses_targets && j < root->table->column_count; j++)
            if (root->table->columns[j].is_automatic && words_contain("rowid _rowid_ oid", str_of(assignment->column)))
                column = &root->table->columns[j];
        if (!column)
            continue;
        bool is_whole = !assignment->shares_value && !assignment->is_partial;
        ValuesRewrite rewrite = { .walk = walk,
                                  .target = walk->tables.assigns_in_turn && root->value_count ? target : NULL,
                                  .assigned = root,
                                  .incoming = incoming };
        RootValue value = root_value_of(
            walk, column, is_whole ? values_rewrite(rewrite, derive_piece(&walk->source, assignment->value)) : NULL);
        value.text = assignment->value;
        root_doubt_value(walk, &value, value.text);
        root_give(walk, root, value);
    }
}
