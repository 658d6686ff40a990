/* Where a statement ends is the classifier's own finding, so the two cannot disagree. */
#include "guard/script/state.h"

#include "guard/sql/scan.h"

static void script_start(Script *script, Arena *arena, const Statement *file, const char *trusted_functions) {
    *script = (Script){
        .file = *file,
        .trusted_functions = trusted_functions,
        .is_utf8 = utf8_is_valid(file->text),
        .has_returns = engine_in(file->engine, ON_MYSQL | ON_SQLITE) && memchr(file->text.ptr, '\r', file->text.len),
        .at = file->text.ptr,
        .line = 1,
        .piece_copy = { .arena = arena },
        .session.values = { [FOLLOWS_MODES] = file->server.modes, [FOLLOWS_AUTOCOMMIT] = true },
    };
}

Script *script_open(Arena *arena, const Statement *file, const char *trusted_functions) {
    Script *script = ARENA_NEW(arena, Script);
    if (script)
        script_start(script, arena, file, trusted_functions);
    return script;
}

static void script_move_to(Script *script, const char *place) {
    for (const char *at = script->at; (at = memchr(at, '\n', (size_t)(place - at))); at++)
        script->line++;
    script->at = place;
}

/* What is left of the piece, or else of the file, followed by a NUL. */
static Str script_rest(Script *script) {
    if (!script->piece_end)
        return str_skip(script->file.text, (size_t)(script->at - script->file.text.ptr));
    Str copy = buffer_text(&script->piece_copy);
    return copy.len == script->piece.len ? str_skip(copy, (size_t)(script->at - script->piece.ptr)) : copy;
}

/* Moves to the next token, and gives it. */
static Token script_first_token(Script *script, const Statement *statement) {
    script->at += 3 * (strncmp(script->at, "\xef\xbb\xbf", 3) == 0 && !script->piece_end);
    Str rest = script_rest(script);
    Tokenizer tokenizer = sql_tokenizer_at(statement, rest.ptr);
    Token token;
    do
        tokenizer_next(&tokenizer, &token);
    while (token.kind == TOKEN_SEMICOLON);
    script_move_to(script, script->at + (token.text.ptr - rest.ptr));
    token.text.ptr = script->at;
    return token;
}

/* Moves past all that is no statement. False at the end of the file; a refused command fails the step. */
static bool script_find_statement(Script *script, Arena *scratch, ScriptStep *step) {
    for (;;) {
        Token first = script_first_token(script, &step->statement);
        step->line = script->line;
        if (first.kind == TOKEN_END && !script->piece_end)
            return false;
        if (first.kind == TOKEN_END) {
            script_move_to(script, script->piece_end);
            script->piece_end = NULL;
        } else if (first.kind == TOKEN_EXECUTABLE_COMMENT && str_contains(first.text, "!999999")) {
            script_move_to(script, script->at + first.text.len); /* MariaDB's word to its client */
        } else if (str_starts_with(first.text, "\xef\xbb\xbf") && !script->piece_end) {
            continue; /* where files were joined */
        } else if ((!script->piece_end || !script->delimiter.len) &&
                   script_take_client_command(script, scratch, &first, step)) {
            if (step->statement.verdict.class == CLASS_INVALID)
                return true;
            script_move_to(script, step->span.ptr + step->span.len);
            if (script->piece_end && script->at >= script->piece.ptr + script->piece.len)
                script->piece_end = NULL;
        } else if (!script->piece_end && script_has_delimiter(script)) {
            if (script_find_piece(script))
                continue;
            verdict_raise(scratch, &step->statement.verdict, CLASS_INVALID, "Put a line break after the delimiter.",
                          "the delimiter stands inside a long word");
            return true;
        } else {
            return true;
        }
    }
}

/* mysql takes USE name for a whole statement if the line ends there. */
static Str script_use_line(const Statement *statement, Arena *scratch) {
    Tokenizer tokenizer = sql_tokenizer_at(statement, statement->text.ptr);
    Token use, name;
    if (statement->engine != ENGINE_MYSQL || char_lower(*tokenizer.at) != 'u')
        return statement->text;
    tokenizer_next(&tokenizer, &use);
    tokenizer_next(&tokenizer, &name);
    bool is_whole = token_in(&use, "use") && tokenizer.at[strspn(tokenizer.at, " \t\r")] == '\n';
    return is_whole ? arena_copy(scratch, (Str){ use.text.ptr, (size_t)(tokenizer.at - use.text.ptr) })
                    : statement->text;
}

static void script_check_encoding(const Script *script, Arena *scratch, ScriptStep *step, bool is_declared) {
    if (script->is_utf8 || utf8_is_valid(step->span))
        return;
    if (is_declared)
        verdict_raise(scratch, &step->statement.verdict, CLASS_UNPROVEN, NULL, "it holds bytes that are not UTF-8");
    else
        step->statement.verdict = (Verdict){ .class = CLASS_INVALID,
                                             .reason = "the text is not valid UTF-8",
                                             .hint = "Save the file as UTF-8, and write bytes in hex." };
}

/* The step's text lies in the file or in the piece, and no NUL follows it. */
static bool script_judge_next(Script *script, Arena *scratch, ScriptStep *step) {
    Statement *statement = &step->statement;
    *step = (ScriptStep){ .statement = { .engine = script->file.engine,
                                         .text = STR(""),
                                         .framing = FRAMING_IN_FILE,
                                         .wants_no_outline = true,
                                         .server = script->file.server,
                                         .is_settled = script->file.is_settled,
                                         .outline = outline_of_nothing() } };
    statement->server.modes = script->session.values[FOLLOWS_MODES];
    if (script->has_failed || !script_find_statement(script, scratch, step))
        return false;
    if (statement->verdict.class != CLASS_INVALID) {
        bool declares_encoding = script->session.values[FOLLOWS_ENCODING];
        if (script->piece_end && script->delimiter.len)
            statement->framing = FRAMING_DELIMITED;
        statement->text = script_rest(script);
        statement->text = script_use_line(statement, scratch);
        sql_classify_first(scratch, statement, script->trusted_functions);
        statement->text.len = statement->verdict.body.len;
        step->span = (Str){ script->at, statement->text.len };
        script_move_to(script, script->at + step->span.len);
        script_follow(script, scratch, step);
        script_move_to(script, step->span.ptr + step->span.len);
        script_check_encoding(script, scratch, step, declares_encoding);
    }
    if (scratch->exhausted || script->piece_copy.failed)
        statement->verdict = (Verdict){ .class = CLASS_INVALID, .reason = "out of memory" };
    script->has_failed = statement->verdict.class == CLASS_INVALID;
    return true;
}

/* mysql and sqlite3 read a file by lines, and drop the carriage return that ends one, even inside a string. */
static Str script_without_returns(Arena *scratch, Str text) {
    Buffer copy = { .arena = scratch };
    buffer_reserve(&copy, text.len);
    for (size_t i = 0; i < text.len; i++)
        if (text.ptr[i] != '\r' || i + 1 == text.len || text.ptr[i + 1] != '\n')
            buffer_add_char(&copy, text.ptr[i]);
    return buffer_text(&copy);
}

bool script_next(Script *script, Arena *scratch, ScriptStep *step) {
    if (!script_judge_next(script, scratch, step))
        return false;
    Statement *statement = &step->statement;
    statement->text =
        script->has_returns ? script_without_returns(scratch, statement->text) : arena_copy(scratch, statement->text);
    statement->verdict.body = statement->text;
    statement->wants_no_outline = script->file.wants_no_outline;
    if (!statement->wants_no_outline && !script->has_failed) {
        Statement outlined = *statement;
        sql_classify_first(scratch, &outlined, script->trusted_functions);
        statement->outline = outlined.outline;
        statement->verdict.doubts_only_functions =
            outlined.verdict.doubts_only_functions && statement->verdict.class == CLASS_UNPROVEN && script->is_utf8;
    }
    if (scratch->exhausted) {
        statement->verdict = (Verdict){ .class = CLASS_INVALID, .reason = "out of memory" };
        script->has_failed = true;
    }
    return true;
}

void script_classify(Arena *arena, Statement *file, const char *trusted_functions) {
    Arena own = { 0 }, scratch = { 0 };
    Script script;
    ScriptStep step;
    Verdict whole = { .class = CLASS_READ, .reason = "every statement only reads" };
    script_start(&script, &own, file, trusted_functions);
    for (; script_judge_next(&script, &scratch, &step); arena_reset(&scratch)) {
        const Verdict *verdict = &step.statement.verdict;
        whole.lacks_where |= verdict->lacks_where;
        whole.depends_on |= verdict->depends_on;
        whole.depends_on_release |= verdict->depends_on_release;
        if (verdict->class > whole.class)
            verdict_raise(arena, &whole, verdict->class,
                          verdict->hint ? arena_string(arena, str_of(verdict->hint)) : NULL, "line %zu: %s", step.line,
                          verdict->reason);
    }
    if (!script.summary.count && whole.class == CLASS_READ)
        whole.reason = "it holds no statement";
    whole.depends_on |= script.file.verdict.depends_on;
    file->verdict = whole;
    file->file = script.summary;
    arena->exhausted |= own.exhausted || scratch.exhausted;
    arena_free(&own);
    arena_free(&scratch);
}
