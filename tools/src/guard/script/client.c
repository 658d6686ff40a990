/* What psql, mysql, sqlite3 and SQL*Plus read themselves: their commands, delimiters and COPY's data. */
#include "guard/script/state.h"

typedef enum {
    CLIENT_IGNORED, /* it only shapes what the client prints, or asks for what agentdb does anyway */
    CLIENT_DELIMITER,
    CLIENT_REACHES_OUT,
    CLIENT_CONNECTS,
    CLIENT_OTHER,
} ClientCommandKind;

/* The first row that fits decides. */
static const struct {
    unsigned engines;
    ClientCommandKind kind;
    const char *commands;
    const char *arguments; /* the words of which one must follow, or NULL */
} script_commands[] = {
    { ON_POSTGRES, CLIENT_IGNORED, "\\restrict \\unrestrict \\echo \\qecho \\warn \\timing \\pset \\x \\a \\t", NULL },
    { ON_POSTGRES, CLIENT_IGNORED, "\\set \\unset", "on_error_stop verbosity echo quiet show_context" },
    { ON_POSTGRES, CLIENT_IGNORED, "\\encoding", "utf8 utf-8" },
    { ON_POSTGRES, CLIENT_CONNECTS, "\\c \\connect", NULL },
    { ON_POSTGRES, CLIENT_REACHES_OUT, "\\!* \\i \\ir \\include* \\o \\out \\w \\write \\copy \\cd \\e \\edit \\lo_*",
      NULL },

    { ON_MYSQL, CLIENT_DELIMITER, "delimiter \\d", NULL },
    { ON_MYSQL, CLIENT_IGNORED, "warnings nowarning \\w", NULL },
    { ON_MYSQL, CLIENT_CONNECTS, "connect \\r", NULL },
    { ON_MYSQL, CLIENT_REACHES_OUT, "source system tee pager edit \\!* \\.*", NULL },
    { ON_MYSQL, CLIENT_OTHER, "charset clear ego exit go nopager notee print prompt quit rehash resetconnection status",
      NULL },

    { ON_SQLITE, CLIENT_IGNORED,
      ".bail .changes .echo .header .headers .mode .nullvalue .print .separator .timer .width #*", NULL },
    { ON_SQLITE, CLIENT_CONNECTS, ".open .connection", NULL },
    { ON_SQLITE, CLIENT_REACHES_OUT, ".shell .system .read .import .output .once .load .backup .restore .save .cd",
      NULL },
    { ON_SQLITE, CLIENT_OTHER, ".*", NULL },

    { ON_ORACLE, CLIENT_IGNORED, "prompt rem remark", NULL },
    { ON_ORACLE, CLIENT_IGNORED, "set", "define echo feedback heading linesize pagesize serveroutput timing verify" },
    { ON_ORACLE, CLIENT_CONNECTS, "conn connect", NULL },
    { ON_ORACLE, CLIENT_REACHES_OUT, "@* !* host spool start", NULL },
    { ON_ORACLE, CLIENT_OTHER, "accept column define exit quit show variable whenever", NULL },

    { ON_SQL, CLIENT_OTHER, "\\*", NULL },
};

static Str script_rest_of_line(const char *at) {
    return (Str){ at, strcspn(at, "\n") };
}

/* No command is longer than this, and a longer word must not be read again for each delimiter in it. */
enum { SCRIPT_LONGEST_WORD = 64 };

static Str script_first_word(const char *at) {
    size_t len = 0;
    while (len < SCRIPT_LONGEST_WORD && at[len] && at[len] != ';' && !char_is_space(at[len]))
        len++;
    return (Str){ at, len };
}

static bool script_set_delimiter(Script *script, const char *at) {
    enum { LONGEST = 15 }; /* the client's own limit */
    Str delimiter = { at, strcspn(at, " \t\r\n") };
    if (delimiter.len > 2 && strchr("'\"`", *at) && at[delimiter.len - 1] == *at)
        delimiter = (Str){ at + 1, delimiter.len - 2 };
    script->delimiter = str_is(delimiter, ";") ? (Str){ 0 } : delimiter;
    for (size_t i = 0; i < delimiter.len; i++)
        if (strchr("\\'\"`", delimiter.ptr[i]))
            return false;
    return delimiter.len && delimiter.len <= LONGEST;
}

static void script_refuse_command(Arena *arena, ScriptStep *step, ClientCommandKind kind, Str command) {
    static const struct {
        const char *why, *hint;
    } refusals[] = {
        [CLIENT_DELIMITER] = { "needs a delimiter of at most 15 characters, without quotes or backslashes",
                               "Write it as in: DELIMITER //" },
        [CLIENT_REACHES_OUT] = { "reaches outside the database",
                                 "Remove that line. Run each file by itself, and put any data into the file." },
        [CLIENT_CONNECTS] = { "opens another connection",
                              "Split the file at that line, and run the second part on the database that it names." },
        [CLIENT_OTHER] = { "is not one that agentdb takes", "Remove that line, or write plain SQL in its place." },
    };
    verdict_raise(arena, &step->statement.verdict, CLASS_INVALID, refusals[kind].hint, "the client command \"%s\" %s",
                  text_to_quote(arena, command), refusals[kind].why);
}

bool script_take_client_command(Script *script, Arena *arena, const Token *first, ScriptStep *step) {
    if (first->keyword)
        return false;
    Str command = script_first_word(first->text.ptr);
    const char *argument = command.ptr + command.len;
    argument += strspn(argument, " \t");
    size_t row = 0;
    while (row < COUNT_OF(script_commands) &&
           !(engine_in(script->file.engine, script_commands[row].engines) &&
             words_contain(script_commands[row].commands, command) &&
             (!script_commands[row].arguments ||
              words_contain(script_commands[row].arguments, script_first_word(argument)))))
        row++;
    if (row == COUNT_OF(script_commands))
        return false;

    ClientCommandKind kind = script_commands[row].kind;
    Str rest = script_rest_of_line(argument);
    /* In psql's arguments, backticks run a shell, and a backslash starts another command or more SQL. */
    if (kind == CLIENT_IGNORED && script->file.engine == ENGINE_POSTGRES)
        kind = memchr(rest.ptr, '`', rest.len) ? CLIENT_REACHES_OUT : str_contains(rest, " \\") ? CLIENT_OTHER : kind;
    else if (kind == CLIENT_IGNORED && script->file.engine == ENGINE_MYSQL && str_trim(rest).len > 1)
        kind = CLIENT_OTHER;
    if (kind != CLIENT_IGNORED && !(kind == CLIENT_DELIMITER && script_set_delimiter(script, argument)))
        script_refuse_command(arena, step, kind, command);
    step->span = (Str){ command.ptr, (size_t)(rest.ptr + rest.len - command.ptr) };
    return true;
}

/* ---- Delimiters */

bool script_has_delimiter(const Script *script) {
    return script->delimiter.len || script->file.engine == ENGINE_ORACLE;
}

/* mysql finds its delimiter anywhere outside quotes and comments, even in a word: END$$. */
static Str script_delimiter_in(const Script *script, const Token *token) {
    Str delimiter = script->delimiter;
    bool is_quoted = token->kind == TOKEN_STRING || token->kind == TOKEN_QUOTED_NAME || token->kind == TOKEN_HINT ||
                     token->kind == TOKEN_EXECUTABLE_COMMENT || token_is_flaw(token);
    for (size_t i = 0; !is_quoted && i < token->text.len; i++)
        if (token->text.ptr[i] == *delimiter.ptr && strncmp(token->text.ptr + i, delimiter.ptr, delimiter.len) == 0)
            return (Str){ token->text.ptr + i, delimiter.len };
    return (Str){ 0 };
}

/* SQL*Plus ends PL/SQL at a line that holds only a slash. */
static Str script_slash_in(const Script *script, const Token *token) {
    const char *at = token->text.ptr;
    if (!token_is_symbol(token, '/') || !strchr("\n", at[1 + strspn(at + 1, " \t\r")]))
        return (Str){ 0 };
    while (at > script->file.text.ptr && (at[-1] == ' ' || at[-1] == '\t'))
        at--;
    return at == script->file.text.ptr || at[-1] == '\n' ? token->text : (Str){ 0 };
}

bool script_find_piece(Script *script) {
    Tokenizer tokenizer = { .engine = script->file.engine,
                            .modes = script->session.values[FOLLOWS_MODES],
                            .at = script->at,
                            .is_in_file = true };
    Token token;
    Str delimiter;
    do {
        tokenizer_next(&tokenizer, &token);
        delimiter = token.kind == TOKEN_END ? token.text
                    : script->delimiter.len ? script_delimiter_in(script, &token)
                                            : script_slash_in(script, &token);
    } while (!delimiter.ptr);
    script->file.verdict.depends_on |= tokenizer.depends_on;
    script->piece = (Str){ script->at, (size_t)(delimiter.ptr - script->at) };
    script->piece_end = delimiter.ptr + delimiter.len;
    script->piece_copy.len = 0;
    buffer_add(&script->piece_copy, script->piece);
    return tokenizer.at - script->piece_end <= SCRIPT_LONGEST_WORD;
}

/* ---- COPY */

void script_take_copy_data(Script *script, Arena *arena, ScriptStep *step) {
    Tokenizer tokenizer = sql_tokenizer_at(&step->statement, script->at);
    Token semicolon;
    tokenizer_next(&tokenizer, &semicolon);
    Str rest = script_rest_of_line(tokenizer.at), trailing = str_trim(rest);
    if (trailing.len && !str_starts_with(trailing, "--")) {
        verdict_raise(arena, &step->statement.verdict, CLASS_INVALID, "End the line after the semicolon.",
                      "COPY's data must start on the next line, but something stands before that");
        return;
    }
    const char *line_end = rest.ptr + rest.len, *mark = line_end;
    while ((mark = strstr(mark, "\n\\.")) && !strchr("\n", mark[3 + (mark[3] == '\r')]))
        mark++;
    if (!mark) {
        verdict_raise(arena, &step->statement.verdict, CLASS_INVALID,
                      "End the data with a line that holds only \\. and check that the file is complete.",
                      "COPY's data never ends");
        return;
    }
    step->copy_data = (Str){ line_end + 1, (size_t)(mark - line_end) };
    step->span.len = (size_t)(mark + strlen("\n\\.") - step->span.ptr);
}
