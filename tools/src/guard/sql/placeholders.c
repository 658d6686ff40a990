/* Whether a statement's placeholders fit its engine and its params. */
#include "guard/classify.h"

#include "base/number.h"
#include "guard/sql/tokenizer.h"
#include "guard/verdict.h"

#include <stdlib.h>

static const char *const placeholder_styles[ENGINE_COUNT] = {
    [ENGINE_POSTGRES] = "$1, $2",
    [ENGINE_MYSQL] = "?",
    [ENGINE_SQLITE] = "?",
    [ENGINE_ORACLE] = ":1, :2",
};

typedef struct {
    size_t wanted;      /* how many values the statement takes */
    Str foreign;        /* the first thing that looks like another engine's placeholder */
    bool is_sure;       /* that it can be nothing else */
    const char **names; /* Oracle's :name, in lower case, once for each use */
    size_t name_count;
} Placeholders;

static bool placeholder_follows_value(const Token *previous) {
    if (previous->kind == TOKEN_WORD)
        return !token_in(previous, "select where and or like ilike between limit offset when then else");
    return previous->kind != TOKEN_SYMBOL && previous->kind != TOKEN_OPEN && previous->kind != TOKEN_COMMA;
}

/* ?, %s, :name, @name or $1 in a dialect where it is something else. After a value, each is an operator. */
static void placeholder_note_foreign(Placeholders *found, const Token *previous, const Token *token,
                                     const Token *next) {
    char first = token->text.ptr[0];
    bool touches = next->text.ptr == token->text.ptr + 1 && (next->kind == TOKEN_WORD || next->kind == TOKEN_NUMBER);
    bool is_symbol = token->kind == TOKEN_SYMBOL;
    bool is_pair = is_symbol && touches && strchr("%:@$", first);
    bool is_name = token->kind == TOKEN_VARIABLE || (first == '$' && char_is_digit(token->text.ptr[1]));
    if (found->is_sure || !(is_pair || is_name || (is_symbol && first == '?')) || placeholder_follows_value(previous))
        return;
    /* Operators such as @? and ?- end or start with the same character, and a slice can start with a colon. */
    bool is_sure = first != '@' && next->kind != TOKEN_SYMBOL && !token_is_symbol(previous, '@') &&
                   previous->kind != TOKEN_OPEN_BRACKET && !(first == '?' && next->kind == TOKEN_STRING);
    if (!found->foreign.ptr || is_sure)
        found->foreign = (Str){ token->text.ptr, token->text.len + (is_pair ? next->text.len : 0) };
    found->is_sure = is_sure;
}

static void placeholder_count(Arena *arena, Placeholders *found, EngineId engine, Str text) {
    int64_t number;
    bool is_native = engine != ENGINE_SQLITE || text.ptr[0] == '?';
    if (!is_native && !found->is_sure) {
        *found = (Placeholders){ .foreign = text, .is_sure = true };
    } else if (number_to_integer(str_skip(text, 1), &number)) {
        found->wanted = (uint64_t)number > found->wanted ? (size_t)number : found->wanted;
    } else if (engine == ENGINE_ORACLE) {
        const char **name = ARENA_PUSH(arena, found->names, found->name_count);
        if (name)
            *name = str_lower(arena, text);
    } else {
        found->wanted++;
    }
}

static int placeholder_compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* A name takes one value, however often it is used. */
static size_t placeholders_distinct(const char **names, size_t count) {
    if (count == 0)
        return 0;
    qsort((void *)names, count, sizeof *names, placeholder_compare_names);
    size_t distinct = 1;
    for (size_t i = 1; i < count; i++)
        distinct += strcmp(names[i - 1], names[i]) != 0;
    return distinct;
}

static Placeholders placeholders_find(Arena *arena, const Statement *statement) {
    Placeholders found = { 0 };
    Tokenizer tokenizer = { .engine = statement->engine, .at = statement->text.ptr };
    Token previous = { .kind = TOKEN_END }, token, next;
    for (tokenizer_next(&tokenizer, &token); token.kind != TOKEN_END; previous = token, token = next) {
        tokenizer_next(&tokenizer, &next);
        if (token.kind == TOKEN_PLACEHOLDER)
            placeholder_count(arena, &found, statement->engine, token.text);
        else
            placeholder_note_foreign(&found, &previous, &token, &next);
    }
    found.wanted += placeholders_distinct(found.names, found.name_count);
    return found;
}

bool classify_check_placeholders(Call *call, const Statement *statement) {
    const Verdict *verdict = &statement->verdict;
    size_t given = statement->params ? statement->params->count : 0;
    if (verdict->class == CLASS_INVALID || !engine_in(statement->engine, ON_SQL))
        return true;
    if (verdict->class == CLASS_SCRIPT)
        return !given || call_fail(call, ERROR_VALIDATION, "Send one statement a call, each with its own params.",
                                   "cannot bind params to several statements");
    /* In a routine's body, $1 and :new are the routine's own. */
    if (!given && (words_contain("create alter", str_of(verdict->verb)) || !strpbrk(statement->text.ptr, "?$:%@#")))
        return true;

    Placeholders found = placeholders_find(&call->arena, statement);
    const char *engine = engine_title(statement->engine), *style = placeholder_styles[statement->engine];
    if (found.wanted == given && !found.is_sure)
        return true;
    const char *hint = arena_printf(&call->arena,
                                    "%s placeholders are written %s, outside any quotes, and params holds a value "
                                    "for each, in order.",
                                    engine, style);
    if (found.is_sure || (found.foreign.ptr && found.wanted < given))
        return call_fail(call, ERROR_VALIDATION, hint, "\"%.*s\" is not the placeholder style for %s",
                         STR_ARG(verdict_excerpt(found.foreign)), engine);
    return call_fail(call, ERROR_VALIDATION, hint, "the statement has %zu placeholder%s, but params has %zu value%s",
                     found.wanted, found.wanted == 1 ? "" : "s", given, given == 1 ? "" : "s");
}
