#include "guard/script/state.h"

/* Whether the server runs the comment that this token opens. One whose release is not known yet is taken to. */
static bool script_runs_comment(ScriptReader *reader, Str opener) {
    enum { FIRST_OF_MYSQL_ALONE = 50700, FIRST_OF_MARIADB = 100000 };
    ServerReading server = reader->script->file.server;
    bool is_for_mariadb = opener.ptr[2] == 'M';
    unsigned long release = 0;
    for (size_t i = strlen("/*!") + is_for_mariadb; i < opener.len; i++)
        release = release * 10 + (unsigned long)(opener.ptr[i] - '0');
    if (!is_for_mariadb && release < FIRST_OF_MYSQL_ALONE)
        return true;
    reader->step->statement.verdict.depends_on_release = true;
    if (!server.release)
        return true;
    return release <= server.release &&
           (server.is_mariadb ? is_for_mariadb || release >= FIRST_OF_MARIADB : !is_for_mariadb);
}

void script_advance(ScriptReader *reader) {
    Token *token = &reader->token;
    for (bool is_skipping = false;;) {
        tokenizer_next(&reader->tokenizer, token);
        if (token->kind == TOKEN_END || !outline_span_holds(reader->step->statement.text, token->text)) {
            *token = (Token){ STR(""), TOKEN_END, KEYWORD_NONE };
            reader->tokenizer.at = "";
            return;
        }
        if (token->kind == TOKEN_EXECUTABLE_COMMENT)
            is_skipping = !str_ends_with(token->text, "*/") && !script_runs_comment(reader, token->text);
        else if (!is_skipping && token->kind != TOKEN_HINT)
            return;
    }
}

ScriptReader script_reader(Script *script, Arena *arena, ScriptStep *step) {
    ScriptReader reader = { .script = script,
                            .arena = arena,
                            .step = step,
                            .tokenizer = sql_tokenizer_at(&step->statement, step->statement.text.ptr) };
    script_advance(&reader);
    return reader;
}

bool script_take(ScriptReader *reader, const char *words) {
    bool is_there = token_in(&reader->token, words);
    if (is_there)
        script_advance(reader);
    return is_there;
}

bool script_find(ScriptReader *reader, const char *words) {
    for (long depth = 0; reader->token.kind != TOKEN_END; script_advance(reader)) {
        if (depth == 0 && script_take(reader, words))
            return true;
        depth += token_nesting(&reader->token);
    }
    return false;
}
