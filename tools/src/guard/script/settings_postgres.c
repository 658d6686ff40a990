/* PostgreSQL's SET, RESET, DISCARD and set_config. */
#include "guard/script/state.h"

/* A word, number, name or string without escapes, as the server takes it; otherwise NULL. */
static Str script_plain_value(const Token *token) {
    char first = token->text.ptr[0];
    bool is_plain = token->kind == TOKEN_WORD || token->kind == TOKEN_NUMBER || token->kind == TOKEN_QUOTED_NAME ||
                    (token->kind == TOKEN_STRING && first == '\'');
    return is_plain && !memchr(token->text.ptr, '\\', token->text.len) ? token_name(token) : (Str){ 0 };
}

/* A function of a schema that comes before pg_catalog takes the place of the built-in of its name. */
static void script_judge_search_path(ScriptReader *reader, Str path) {
    reader->step->moves_names = true;
    Str first, rest;
    str_cut(path, ',', &first, &rest);
    if (!path.ptr || str_contains_nocase(rest, STR("pg_catalog")))
        SCRIPT_RAISE(reader, CLASS_DESTRUCTIVE, "Leave pg_catalog out of the path: it is then searched first.",
                     "this search_path could put other functions in the place of the built-in ones");
}

static void script_follow_conforming_strings(ScriptReader *reader, Str value, bool is_default) {
    Script *script = reader->script;
    if (is_default)
        script->session.values[FOLLOWS_MODES] = script->file.server.modes;
    else if (words_contain("on true yes 1", value))
        script->session.values[FOLLOWS_MODES] = 0;
    else if (words_contain("off false no 0", value))
        script->session.values[FOLLOWS_MODES] = MODE_BACKSLASH_ESCAPES;
    else
        script_cannot_follow(reader, "this value of standard_conforming_strings");
    reader->step->statement.verdict.depends_on |= MODE_BACKSLASH_ESCAPES;
}

/* value is NULL where it is not plain. */
static void script_follow_setting(ScriptReader *reader, Str name, Str value, bool is_default, bool is_local) {
    Script *script = reader->script;
    unsigned before[FOLLOWS_COUNT];
    memcpy(before, script->session.values, sizeof before);
    if (str_is_nocase(name, "search_path")) {
        /* The server's own default may name pg_catalog anywhere. */
        script_judge_search_path(reader, is_default ? (Str){ 0 } : value);
    } else if (str_is_nocase(name, "standard_conforming_strings")) {
        script_follow_conforming_strings(reader, value, is_default);
    } else if (str_is_nocase(name, "client_encoding")) {
        script_follow_encoding(reader, is_default ? STR("utf8") : value.ptr ? value : STR("?"));
    } else {
        reader->step->moves_names = words_contain("all role authorization session_authorization", name);
        script_judge_setting(reader, name);
        if (is_default && str_is_nocase(name, "all")) {
            script_follow_conforming_strings(reader, value, true);
            script->session.values[FOLLOWS_ENCODING] = false;
        }
    }
    if (memcmp(before, script->session.values, sizeof before) == 0)
        return;
    script->rollback_changes_modes |= script->summary.unended_line || !script->summary.control_line;
    if (is_local)
        script_cannot_follow(reader, arena_printf(reader->arena, "a local change of %.*s", STR_ARG(name)));
}

/* The rest of the statement: plain values with commas between them. */
static Str script_take_values(ScriptReader *reader) {
    Buffer values = { .arena = reader->arena };
    for (;;) {
        Str value = script_plain_value(&reader->token);
        if (!value.ptr)
            return value;
        buffer_add(&values, value);
        script_advance(reader);
        if (reader->token.kind != TOKEN_COMMA)
            return reader->token.kind == TOKEN_END ? buffer_text(&values) : (Str){ 0 };
        buffer_add_char(&values, ',');
        script_advance(reader);
    }
}

static Str script_take_setting_name(ScriptReader *reader) {
    static const struct {
        const char *first, *second, *name;
    } spellings[] = {
        { "time", "zone", "timezone" },
        { "xml", "option", "xmloption" },
        { "schema", NULL, "search_path" },
        { "names", NULL, "client_encoding" },
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        ScriptReader ahead = *reader;
        if (script_take(&ahead, spellings[i].first) && ahead.token.kind != TOKEN_DOT &&
            (!spellings[i].second || script_take(&ahead, spellings[i].second))) {
            *reader = ahead;
            return str_of(spellings[i].name);
        }
    }
    Token name = reader->token;
    if (name.kind == TOKEN_ESCAPED_NAME)
        script_cannot_follow(reader, "a setting whose name has Unicode escapes");
    script_advance(reader);
    if (reader->token.kind != TOKEN_DOT)
        return token_name(&name);
    script_advance(reader);
    Str rest = token_name(&reader->token);
    script_advance(reader);
    return str_of(arena_printf(reader->arena, "%.*s.%.*s", STR_ARG(token_name(&name)), STR_ARG(rest)));
}

void script_follow_postgres_set(ScriptReader *reader, bool resets) {
    bool is_local = script_take(reader, "local");
    while (script_take(reader, "session"))
        continue;
    if (script_take(reader, "characteristics"))
        script_take(reader, "as");
    if (!resets && script_take(reader, "transaction")) {
        script_follow_characteristics(reader);
        return;
    }
    Str name = script_take_setting_name(reader);
    if (!script_take(reader, "to") && token_is_symbol(&reader->token, '='))
        script_advance(reader);
    bool is_default = resets || token_in(&reader->token, "default") || reader->token.kind == TOKEN_END;
    script_follow_setting(reader, name, script_take_values(reader), is_default, is_local);
}

/* SELECT [pg_catalog.]set_config('name', 'value', false), as pg_dump writes it. */
static bool script_follow_plain_set_config(ScriptReader *reader) {
    static const TokenKind shape[] = { TOKEN_OPEN,  TOKEN_STRING, TOKEN_COMMA, TOKEN_STRING,
                                       TOKEN_COMMA, TOKEN_WORD,   TOKEN_CLOSE, TOKEN_END };
    Token tokens[COUNT_OF(shape)];
    if (!script_take(reader, "select"))
        return false;
    if (script_take(reader, "pg_catalog"))
        script_advance(reader);
    if (!script_take(reader, "set_config"))
        return false;
    for (size_t i = 0; i < COUNT_OF(shape); script_advance(reader), i++)
        if ((tokens[i] = reader->token).kind != shape[i])
            return false;
    Str name = script_plain_value(&tokens[1]);
    if (name.ptr)
        script_follow_setting(reader, name, script_plain_value(&tokens[3]), false, !token_in(&tokens[5], "false"));
    return name.ptr != NULL;
}

void script_follow_set_config(ScriptReader *reader) {
    ScriptReader any = *reader;
    if (!str_contains_nocase(reader->step->span, STR("set_config")) || script_follow_plain_set_config(reader))
        return;
    for (; any.token.kind != TOKEN_END; script_advance(&any))
        if (token_is_name(&any.token) && str_is_nocase(token_name(&any.token), "set_config")) {
            any.step->moves_names = true;
            SCRIPT_RAISE(&any, CLASS_DESTRUCTIVE, "Use SET.", "set_config can change any setting");
        }
}
