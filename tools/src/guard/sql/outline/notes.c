/* What the classifier notes in the outline as it goes, whether or not the outliner still follows. */
#include "base/number.h"
#include "guard/sql/names.h"
#include "guard/sql/scan.h"

bool outline_has_room(Outline *outline, size_t count) {
    if (count >= OUTLINE_MOST_ITEMS && !outline->unplaced)
        outline->unplaced = "it names more than 65,536 things of one kind";
    return count < OUTLINE_MOST_ITEMS;
}

void outline_note_function(SqlScan *scan, Str text, bool is_builtin, bool is_trusted) {
    Outline *outline = scan->outline;
    if (!outline)
        return;
    if (scan->is_at_name) {
        scan->has_other_doubt |= !is_builtin && !is_trusted;
        return;
    }
    /* MySQL's sum (1) is another function than sum(1). */
    const NameEntry *known = name_map_get(&scan->functions, text);
    if (known) {
        outline->functions[known->value].is_builtin &= is_builtin;
        return;
    }
    OutlineFunction *function = OUTLINE_PUSH(scan, outline->functions, outline->function_count);
    scan->has_other_doubt |= !function;
    if (!function)
        return;
    const Token *schema = sql_token(scan, -1)->kind == TOKEN_DOT ? sql_token(scan, -2) : NULL;
    *function = (OutlineFunction){
        .schema = schema ? sql_name_of_token(scan->arena, scan->engine, schema) : NULL,
        .name = sql_name_of_token(scan->arena, scan->engine, sql_token(scan, 0)),
        .text = text,
        .is_builtin = is_builtin,
        .is_trusted = is_trusted,
    };
    scan->has_other_doubt |= schema && schema->kind != TOKEN_WORD && schema->kind != TOKEN_QUOTED_NAME;
    name_map_put(&scan->functions, text, outline->function_count - 1);
}

/* Oracle's :name takes one value, however often it is used. */
static size_t outline_index_of_name(SqlScan *scan, Str text) {
    Str name = str_of(str_lower(scan->arena, text));
    const NameEntry *known = name_map_get(&scan->placeholder_names, name);
    if (known)
        return known->value;
    size_t index = scan->placeholder_names.count;
    name_map_put(&scan->placeholder_names, name, index);
    return index;
}

void outline_note_placeholder(SqlScan *scan) {
    Outline *outline = scan->outline;
    Str text = sql_token(scan, 0)->text;
    if (scan->engine == ENGINE_SQLITE && text.ptr[0] != '?') {
        if (!outline->is_surely_foreign)
            outline->foreign_placeholder = text;
        outline->is_surely_foreign = true;
        return;
    }
    int64_t number;
    size_t index;
    if (number_to_integer(str_skip(text, 1), &number)) {
        index = (size_t)number - 1;
        scan->highest_number = (size_t)number > scan->highest_number ? (size_t)number : scan->highest_number;
    } else {
        index = scan->engine == ENGINE_ORACLE ? outline_index_of_name(scan, text) : scan->highest_number++;
    }
    outline->value_count = scan->highest_number + scan->placeholder_names.count;
    if (OUTLINE_PUSH(scan, outline->placeholders, outline->placeholder_count))
        outline->placeholders[outline->placeholder_count - 1] = (OutlinePlaceholder){ text, index };
}

static bool outline_follows_value(const Token *previous) {
    if (previous->kind == TOKEN_WORD)
        return !token_in(previous, "select where and or like ilike between limit offset when then else");
    return previous->kind != TOKEN_SYMBOL && previous->kind != TOKEN_OPEN && previous->kind != TOKEN_COMMA;
}

/* ?, %s, :name, @name or $1 in a dialect where it is something else. After a value, each is an operator. */
void outline_note_foreign_placeholder(SqlScan *scan) {
    Outline *outline = scan->outline;
    const Token *previous = sql_token(scan, -1), *token = sql_token(scan, 0), *next = sql_token(scan, 1);
    char first = token->text.ptr[0];
    bool touches = next->text.ptr == token->text.ptr + 1 && (next->kind == TOKEN_WORD || next->kind == TOKEN_NUMBER);
    bool is_symbol = token->kind == TOKEN_SYMBOL;
    bool is_pair = is_symbol && touches && first != '?';
    bool is_name = token->kind == TOKEN_VARIABLE || (first == '$' && char_is_digit(token->text.ptr[1]));
    if (outline->is_surely_foreign || !(is_pair || is_name || (is_symbol && first == '?')) ||
        outline_follows_value(previous))
        return;
    /* Operators such as @? and ?- end or start with the same character, and a slice can start with a colon. */
    bool is_sure = first != '@' && next->kind != TOKEN_SYMBOL && !token_is_symbol(previous, '@') &&
                   previous->kind != TOKEN_OPEN_BRACKET && !(first == '?' && next->kind == TOKEN_STRING);
    if (!outline->foreign_placeholder.ptr || is_sure)
        outline->foreign_placeholder = (Str){ token->text.ptr, token->text.len + (is_pair ? next->text.len : 0) };
    outline->is_surely_foreign = is_sure;
}
