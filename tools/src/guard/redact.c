/* A statement's shape without its values. */
#include "guard/classify.h"

#include "base/json_reader.h"
#include "guard/redis/commands.h"
#include "guard/script/script.h"
#include "guard/sql/names.h"

static bool redact_is_value(EngineId engine, const Token *previous, const Token *token) {
    if (token_is_literal(token) || token->kind == TOKEN_EXECUTABLE_COMMENT)
        return true;
    /* SQLite takes "text" for a string where no column has that name. */
    if (engine == ENGINE_SQLITE && token->text.ptr[0] == '"')
        return previous->kind != TOKEN_DOT && token->text.ptr[token->text.len] != '.' &&
               !token_in(previous, "from join into update table as set by where");
    return false;
}

/* After a flaw, nobody knows which quotes were meant to pair up, so all from the first quote on is left out. */
static void redact_sql(Buffer *out, const Statement *statement) {
    Tokenizer tokenizer = sql_tokenizer_at(statement, statement->text.ptr);
    Token previous = { .kind = TOKEN_END }, token;
    size_t before_quotes = SIZE_MAX;
    bool in_password = false; /* IDENTIFIED BY new REPLACE old, which Oracle writes as names */
    for (tokenizer_next(&tokenizer, &token); token.kind != TOKEN_END; tokenizer_next(&tokenizer, &token)) {
        if (token.kind == TOKEN_HINT)
            continue;
        if (previous.kind != TOKEN_END && token.text.ptr != previous.text.ptr + previous.text.len)
            buffer_add_char(out, ' ');
        bool is_uri = token_is_symbol(&token, ':') && strncmp(token.text.ptr, "://", 3) == 0; /* sent by mistake */
        bool is_flawed = token_is_flaw(&token) || token_has_curly_quote(&token) || is_uri;
        if (before_quotes == SIZE_MAX && (is_flawed || token.kind == TOKEN_STRING || token.kind == TOKEN_QUOTED_NAME))
            before_quotes = out->len;
        /* So too after 'O'Brien', where a word runs on from a string. */
        if (is_flawed || (previous.kind == TOKEN_STRING && token.kind == TOKEN_WORD && !token.keyword &&
                          token.text.ptr == previous.text.ptr + previous.text.len)) {
            out->len = before_quotes;
            buffer_add_char(out, '?');
            return;
        }
        bool is_secret = in_password && token_in(&previous, "by replace");
        buffer_add(out, is_secret || redact_is_value(statement->engine, &previous, &token) ? STR("?") : token.text);
        in_password |= token.text.len == strlen("identified") && token_in(&token, "identified");
        previous = token;
    }
}

/* Statement by statement, since COPY's data and a client's commands are no SQL, and modes change where a value ends. */
static void redact_file(Buffer *out, const Statement *statement) {
    Statement file = *statement;
    file.wants_no_outline = true;
    Script *script = script_open(out->arena, &file, NULL);
    Arena scratch = { 0 };
    ScriptStep step;
    for (const char *before = ""; script && script_next(script, &scratch, &step);
         arena_reset(&scratch), before = "; ") {
        buffer_add_string(out, before);
        redact_sql(out, &step.statement);
        if (!step.statement.text.len)
            buffer_add_char(out, '?');
    }
    out->arena->exhausted |= scratch.exhausted;
    arena_free(&scratch);
}

static void redact_json(Buffer *out, Str text) {
    JsonReader reader = { .source = text };
    JsonToken token;
    bool needs_comma = false;
    while (json_read(&reader, &token)) {
        bool is_bracket = token.type == JSON_ARRAY || token.type == JSON_OBJECT;
        if (needs_comma && !token.closes)
            buffer_add_char(out, ',');
        if (token.key.ptr && !token.closes) {
            buffer_add(out, token.key);
            buffer_add_char(out, ':');
        }
        buffer_add(out, is_bracket ? token.text : STR("?"));
        needs_comma = !is_bracket || token.closes;
    }
    if (reader.error)
        buffer_add_char(out, '?');
}

static void redact_command(Buffer *out, const RedisCommand *command) {
    size_t named = key_commands_name_length(command);
    for (size_t i = 0; i < command->count; i++) {
        if (i)
            buffer_add_char(out, ' ');
        buffer_add(out, i < named ? command->words[i] : STR("?"));
    }
}

void classify_add_redacted(Buffer *out, const Statement *statement) {
    if (engine_in(statement->engine, ON_DOCUMENTS))
        redact_json(out, statement->text);
    else if (engine_in(statement->engine, ON_KEYS))
        redact_command(out, &statement->redis);
    else if (statement->is_file)
        redact_file(out, statement);
    else
        redact_sql(out, statement);
}
