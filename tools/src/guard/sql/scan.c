/* The pass over SQL text: statements, parentheses and clauses. */
#include "guard/sql/scan.h"

#include "guard/sql/names.h"

static void sql_judge_flaw(SqlScan *scan, const Token *token) {
    static const struct {
        const char *reason, *hint;
    } flaws[] = {
        { "a quote is never closed", "Close it. A quote inside a string is written twice, and values are safest in "
                                     "params." },
        { "a comment is never closed", "Close it with */." },
        { "a number runs into a word", "Put a space between them." },
        { "a backslash stands outside any string",
          "Commands such as \\d and \\G belong to the psql and mysql programs, not to the server. Send plain SQL, or "
          "ask for the schema to see tables and columns." },
    };
    size_t flaw = token->kind - TOKEN_OPEN_QUOTE;
    bool may_be_escaped = token->kind == TOKEN_OPEN_QUOTE && memchr(token->text.ptr, '\\', token->text.len);
    const char *hint = may_be_escaped && scan->engine == ENGINE_MYSQL
                           ? "Close it. In MySQL a backslash escapes the quote after it; write \\\\ for a backslash."
                           : flaws[flaw].hint;
    SQL_RAISE(scan, CLASS_INVALID, hint, "%s, at: %.*s", flaws[flaw].reason, STR_ARG(utf8_prefix(token->text, 20)));
}

static bool sql_grow_nests(SqlScan *scan) {
    Nest *nests = ARENA_ARRAY(scan->arena, Nest, 2 * scan->nest_capacity);
    if (!nests)
        return false;
    memcpy(nests, scan->nests, scan->nest_capacity * sizeof *nests);
    scan->nests = nests;
    scan->nest = nests + scan->nest_capacity - 1;
    scan->nest_capacity *= 2;
    return true;
}

static NestKind sql_nest_kind(SqlScan *scan) {
    Nest *outer = scan->nest;
    const Token *previous = sql_token(scan, -1);
    if (outer->clause == CLAUSE_WITH && previous->kind == TOKEN_CLOSE) {
        outer->clause = CLAUSE_OTHER;
        return (NestKind)outer->kind;
    }
    if (outer->clause == CLAUSE_WITH)
        return NEST_WITH_BODY;
    if (outer->clause == CLAUSE_START && (outer->kind == NEST_MAIN || outer->kind == NEST_WITH_BODY))
        return (NestKind)outer->kind;
    return sql_is_table_position(scan, 0) ? NEST_TABLES : scan->opening;
}

static void sql_open_nest(SqlScan *scan, NestKind kind) {
    if (scan->nest->clause == CLAUSE_START)
        scan->nest->clause = scan->nest->kind == NEST_TABLES ? CLAUSE_FROM : CLAUSE_OTHER;
    scan->opening = NEST_PLAIN;
    if (scan->nest + 1 < scan->nests + scan->nest_capacity || sql_grow_nests(scan))
        *++scan->nest = (Nest){ .kind = (unsigned char)kind, .clause = CLAUSE_START };
}

static void sql_close_nest(SqlScan *scan) {
    Nest *nest = scan->nest;
    scan->verdict->lacks_where |= nest->unfiltered != KEYWORD_NONE;
    if (nest->unfiltered == KEYWORD_DELETE && !scan->plans_only)
        verdict_raise(scan->arena, scan->verdict, CLASS_DESTRUCTIVE, "Add a WHERE clause to delete only some rows.",
                      "DELETE without WHERE removes every row");
    if (nest->kind == NEST_POINT && nest->commas != 1)
        SQL_RAISE(scan, CLASS_UNPROVEN, "Give it two coordinates.", "POINT is built in only with two arguments");
    scan->closed = (NestKind)nest->kind;
    if (nest > scan->nests)
        scan->nest--;
}

static void sql_judge_write_word(SqlScan *scan, const Token *word) {
    const Nest *nest = scan->nest;
    const Token *next = sql_token(scan, 1);
    /* UPDATE (a JOIN b) */
    bool joins_tables = word->keyword == KEYWORD_UPDATE && sql_grammar_has(scan->engine, GRAMMAR_JOINED_TARGETS);
    if (next->keyword == KEYWORD_AS || (next->kind == TOKEN_OPEN && !joins_tables))
        return;
    if (nest->clause == CLAUSE_WITH || (nest->clause == CLAUSE_START && nest->kind == NEST_WITH_BODY))
        sql_begin_write(scan);
    else if (scan->engine != ENGINE_POSTGRES && !scan->write_count && !token_in(word, "merge replace"))
        SQL_RAISE(scan, CLASS_UNPROVEN, "If it is a name, quote it.", "it holds the write keyword \"%.*s\"",
                  STR_ARG(word->text));
}

static void sql_judge_into(SqlScan *scan) {
    const Token *next = sql_token(scan, 1);
    if (scan->engine == ENGINE_MYSQL && token_in(next, "outfile dumpfile"))
        SQL_RAISE(scan, CLASS_DESTRUCTIVE, "Leave the INTO clause out to get the rows.",
                  "INTO %.*s writes a file on the server", STR_ARG(next->text));
    else if (scan->engine == ENGINE_POSTGRES && scan->nest->clause == CLAUSE_SELECT)
        SQL_RAISE(scan, CLASS_DESTRUCTIVE, "Leave the INTO clause out to get the rows.", "SELECT INTO creates a table");
    else if (!scan->write_count)
        SQL_RAISE(scan, CLASS_UNPROVEN, "Leave the INTO clause out to get the rows.", "INTO sets a variable");
}

static void sql_judge_for(SqlScan *scan) {
    const Token *next = sql_token(scan, 1);
    Token after = sql_peek(scan);
    if (token_in(next, "update share") || (token_in(next, "no key") && token_in(&after, "key share")))
        SQL_RAISE(scan, CLASS_UNPROVEN, "Leave the locking clause out: no lock outlives a call anyway.",
                  "a FOR UPDATE or FOR SHARE clause locks rows");
    else if (token_in(sql_token(scan, -1), "value") && token_in(sql_token(scan, -2), "next"))
        SQL_RAISE(scan, CLASS_UNPROVEN, NULL, "NEXT VALUE FOR advances a sequence");
}

/* Follows BEGIN … END in a routine's body. The END of a CASE expression never follows a semicolon. */
static void sql_count_blocks(SqlScan *scan, const Token *word) {
    const Token *previous = sql_token(scan, -1), *next = sql_token(scan, 1);
    if (word->keyword == KEYWORD_BEGIN) {
        bool may_nest = scan->engine == ENGINE_MYSQL;
        bool opens = scan->engine == ENGINE_POSTGRES ? token_in(next, "atomic") : next->kind == TOKEN_WORD;
        scan->open_blocks += opens && scan->nest == scan->nests && (may_nest || scan->open_blocks == 0);
    } else if (scan->open_blocks && (previous->kind == TOKEN_SEMICOLON || token_in(previous, "begin atomic"))) {
        scan->open_blocks -= !token_in(next, "if loop while repeat case for");
    }
}

/* In a WITH list, most keywords can be the names of its tables and columns, so only a verb ends it. */
static void sql_follow_with_list(SqlScan *scan, const Token *word) {
    bool follows_body = sql_token(scan, -1)->kind == TOKEN_CLOSE;
    if (word->keyword == KEYWORD_SELECT || word->keyword == KEYWORD_TABLE ||
        (word->keyword == KEYWORD_VALUES && (follows_body || sql_token(scan, 1)->kind == TOKEN_OPEN)))
        sql_begin_query(scan);
    else if (token_in(word, "insert update delete merge replace"))
        sql_judge_write_word(scan, word);
    else if (follows_body && word->keyword != KEYWORD_AS && !token_in(word, "search cycle"))
        SQL_RAISE(scan, CLASS_DESTRUCTIVE, "Check the commas and parentheses of the WITH list.",
                  "\"%.*s\" is not a known verb after WITH", STR_ARG(verdict_excerpt(word->text)));
}

static void sql_follow_keyword(SqlScan *scan, const Token *word) {
    Nest *nest = scan->nest;
    if (sql_token(scan, -1)->keyword == KEYWORD_FOR && token_in(word, "order group"))
        return; /* MySQL's USE INDEX FOR ORDER BY */
    switch (word->keyword) {
    case KEYWORD_SELECT: nest->clause = CLAUSE_SELECT; break;
    case KEYWORD_GROUP: nest->clause = token_in(sql_token(scan, 1), "by") ? CLAUSE_GROUP : nest->clause; break;
    case KEYWORD_CLAUSE: nest->clause = CLAUSE_OTHER; break;
    case KEYWORD_WITH: nest->clause = nest->clause == CLAUSE_START ? CLAUSE_WITH : nest->clause; break;
    case KEYWORD_VALUES: nest->clause = nest->clause == CLAUSE_START ? CLAUSE_OTHER : nest->clause; break;
    case KEYWORD_INTO: sql_judge_into(scan); break;
    case KEYWORD_FOR: sql_judge_for(scan); break;
    case KEYWORD_FROM:
        if (nest->clause == CLAUSE_SELECT && !token_in(sql_token(scan, -1), "distinct"))
            nest->clause = CLAUSE_FROM;
        break;
    case KEYWORD_WHERE:
        nest->clause = CLAUSE_OTHER;
        nest->unfiltered = KEYWORD_NONE;
        break;
    case KEYWORD_LOCK:
        if (scan->engine == ENGINE_MYSQL && token_in(sql_token(scan, 1), "in"))
            SQL_RAISE(scan, CLASS_UNPROVEN, "Leave the locking clause out: no lock outlives a call anyway.",
                      "LOCK IN SHARE MODE locks rows");
        break;
    case KEYWORD_INSERT:
    case KEYWORD_UPDATE:
    case KEYWORD_DELETE:
    case KEYWORD_MERGE:
    case KEYWORD_REPLACE: sql_judge_write_word(scan, word); break;
    default: break;
    }
}

/* Oracle may take a wide or invisible character for the ASCII one that it resembles, so that f（） is a call. */
static bool sql_holds_wide_punctuation(Str word) {
    for (size_t width; word.len; word = str_skip(word, width)) {
        uint32_t c;
        width = utf8_decode(word, &c);
        if (!width || c == 0xa0 || (c >= 0x2000 && c <= 0x206f) || c == 0x3000 || (c >= 0xfeff && c <= 0xff5e))
            return true;
    }
    return false;
}

static void sql_judge_oracle_word(SqlScan *scan, const Token *word) {
    const Token *previous = sql_token(scan, -1);
    bool starts_with_list = previous->keyword == KEYWORD_WITH || previous->kind == TOKEN_HINT;
    if (starts_with_list && token_in(word, "function procedure") && token_is_name(sql_token(scan, 1)) &&
        sql_token(scan, 1)->keyword != KEYWORD_AS) {
        scan->takes_the_rest = true;
        SQL_RAISE(scan, CLASS_DESTRUCTIVE, NULL, "WITH %.*s carries PL/SQL", STR_ARG(word->text));
    } else if (sql_holds_wide_punctuation(word->text)) {
        SQL_RAISE(scan, CLASS_UNPROVEN, "Type it again in ASCII, or quote the name.",
                  "\"%.*s\" holds a full-width or invisible character", STR_ARG(verdict_excerpt(word->text)));
    }
}

static void sql_judge_word(SqlScan *scan, Token *word) {
    bool is_label = sql_token(scan, -1)->keyword == KEYWORD_AS;
    if (scan->defines_routine && (word->keyword == KEYWORD_BEGIN || word->keyword == KEYWORD_END))
        sql_count_blocks(scan, word);
    if (is_label && sql_grammar_has(scan->engine, GRAMMAR_KEYWORDS_AS_LABELS))
        word->keyword = KEYWORD_NONE;

    if (scan->locks_subqueries && scan->nest > scan->nests &&
        (word->keyword == KEYWORD_SELECT || word->keyword == KEYWORD_TABLE))
        SQL_RAISE(scan, CLASS_UNPROVEN,
                  scan->verdict->controls_session ? NULL : "Select from information_schema instead.",
                  "a subquery in %s locks the rows that it reads", scan->verdict->controls_session ? "SET" : "SHOW");

    if (scan->nest->clause == CLAUSE_WITH)
        sql_follow_with_list(scan, word);
    else if (word->keyword)
        sql_follow_keyword(scan, word);
    else if (token_has_curly_quote(word) && !is_label)
        SQL_RAISE(scan, CLASS_INVALID, "Replace curly quotes with straight ones: ' for strings.",
                  "a curly quote does not quote anything, at: %.*s", STR_ARG(utf8_prefix(word->text, 20)));

    if (scan->engine == ENGINE_ORACLE)
        sql_judge_oracle_word(scan, word);
}

static void sql_judge_literal(SqlScan *scan, const Token *literal) {
    if (literal->kind == TOKEN_DOLLAR_STRING)
        SQL_RAISE(scan, CLASS_UNPROVEN, "Write the string in single quotes, or pass it in params.",
                  "it has dollar quoting");
    else if (sql_token(scan, 1)->kind == TOKEN_OPEN)
        SQL_RAISE(scan, CLASS_UNPROVEN, "Check for a missing comma or operator.", "%.*s is used like a function",
                  STR_ARG(verdict_excerpt(literal->text)));
    else if (literal->kind == TOKEN_STRING && sql_grammar_has(scan->engine, GRAMMAR_STRINGS_AS_NAMES))
        sql_judge_name(scan); /* SQLite takes a string for a table's name */
}

/* SET @name := value, in a file. */
static bool sql_is_assignment_of_set(SqlScan *scan) {
    return scan->verdict->controls_session && scan->nest == scan->nests &&
           (sql_token(scan, -2)->kind == TOKEN_COMMA || sql_has_word(scan, -2, "set"));
}

static void sql_judge_token(SqlScan *scan, Token *token) {
    switch (token->kind) {
    case TOKEN_WORD:
    case TOKEN_QUOTED_NAME:
    case TOKEN_ESCAPED_NAME:
        if (token->kind == TOKEN_WORD)
            sql_judge_word(scan, token);
        if (sql_token(scan, 1)->kind == TOKEN_OPEN)
            sql_judge_call(scan);
        else
            sql_judge_name(scan);
        break;
    case TOKEN_STRING:
    case TOKEN_DOLLAR_STRING:
    case TOKEN_NUMBER: sql_judge_literal(scan, token); break;
    case TOKEN_OPEN: sql_open_nest(scan, sql_nest_kind(scan)); return;
    case TOKEN_OPEN_BRACKET: sql_open_nest(scan, NEST_PLAIN); return;
    case TOKEN_CLOSE:
    case TOKEN_CLOSE_BRACKET: sql_close_nest(scan); return;
    case TOKEN_COMMA: scan->nest->commas += scan->nest->commas < 2; break;
    case TOKEN_HINT:
        SQL_RAISE(scan, CLASS_UNPROVEN, "Leave the hint out.", "an optimizer hint can change settings and limits");
        return;
    case TOKEN_EXECUTABLE_COMMENT:
        if (scan->outline)
            scan->outline->unplaced = "an executable comment can hide anything";
        SQL_RAISE(scan, CLASS_DESTRUCTIVE, "Write its contents as plain SQL, or leave it out.",
                  "an executable comment can hide any statement");
        return;
    case TOKEN_ASSIGN:
        if (scan->engine == ENGINE_MYSQL && !sql_is_assignment_of_set(scan))
            SQL_RAISE(scan, CLASS_UNPROVEN, "Use a window function or WITH instead.", "\":=\" sets a variable");
        break;
    case TOKEN_SYMBOL:
        if (token_is_symbol(token, '@') && scan->engine == ENGINE_ORACLE)
            SQL_RAISE(scan, CLASS_UNPROVEN, NULL, "a database link runs on another server");
        break;
    default:
        if (token_is_flaw(token))
            sql_judge_flaw(scan, token);
    }
    if (scan->nest->clause == CLAUSE_START)
        scan->nest->clause = scan->nest->kind == NEST_TABLES ? CLAUSE_FROM : CLAUSE_OTHER;
}

static bool sql_statement_ends(SqlScan *scan) {
    const Token *next = sql_token(scan, 1);
    if (next->kind != TOKEN_SEMICOLON)
        return next->kind == TOKEN_END;
    if (!scan->defines_routine || scan->takes_the_rest)
        return !scan->takes_the_rest;
    /* A MySQL body can be a lone IF or loop, and a PostgreSQL rule lists its actions in parentheses. */
    Token after = sql_peek(scan);
    bool continues = scan->engine == ENGINE_MYSQL ? token_in(&after, "end else elseif when until")
                                                  : scan->engine == ENGINE_POSTGRES && scan->nest > scan->nests;
    if (scan->statement->framing == FRAMING_DELIMITED)
        continues |= scan->tokenizer.is_in_comment ||
                     !(sql_token(scan, 0)->keyword == KEYWORD_END || token_in(&after, "create drop"));
    return after.kind == TOKEN_END || !(scan->open_blocks || continues);
}

static void sql_note_placeholders(SqlScan *scan, const Token *token) {
    char first = token->text.ptr[0];
    if (token->kind == TOKEN_PLACEHOLDER)
        outline_note_placeholder(scan);
    else if (first == '?' || first == '%' || first == ':' || first == '@' || first == '$')
        outline_note_foreign_placeholder(scan);
}

/* Steps on to the statement's end, or only once. It is the classifier's one loop. */
static void sql_run(SqlScan *scan, bool is_once) {
    const bool has_outline = scan->outline != NULL;
    for (;;) {
        sql_advance(scan);
        Token *token = sql_token(scan, 0);
        bool is_verb = scan->nest->clause == CLAUSE_START && scan->nest->kind == NEST_MAIN &&
                       token->kind != TOKEN_OPEN && token->keyword != KEYWORD_WITH && token->kind != TOKEN_HINT &&
                       token->kind != TOKEN_EXECUTABLE_COMMENT && !token_is_flaw(token);
        if (is_verb)
            sql_judge_verb(scan);
        else
            sql_judge_token(scan, token);
        TokenKind next = sql_token(scan, 1)->kind;
        if (!has_outline && next != TOKEN_END && next != TOKEN_SEMICOLON)
            continue;
        if (has_outline)
            sql_note_placeholders(scan, sql_token(scan, 0));
        scan->has_ended = sql_statement_ends(scan);
        scan->has_semicolon |= next == TOKEN_SEMICOLON && !scan->has_ended;
        if (is_once || scan->has_ended)
            return;
    }
}

void sql_step(SqlScan *scan) {
    sql_run(scan, true);
}

static void sql_begin_statement(SqlScan *scan, Verdict *verdict, Outline *outline) {
    *verdict = (Verdict){ .class = CLASS_READ, .reason = "it only reads, and calls only pure functions" };
    scan->verdict = verdict;
    scan->outline = outline;
    scan->nest = scan->nests;
    *scan->nest = (Nest){ .kind = NEST_MAIN, .clause = CLAUSE_START };
    scan->has_ended = scan->has_semicolon = scan->has_other_doubt = false;
    scan->plans_only = scan->is_explained = scan->defines_routine = scan->locks_subqueries = false;
    scan->tokenizer.has_dollar_bodies = false;
    scan->open_blocks = scan->write_count = scan->highest_number = 0;
    scan->functions = scan->placeholder_names = (NameMap){ .arena = scan->arena };
}

/* Judges the statement that starts at the next token. outline may be NULL. */
static void sql_judge_statement(SqlScan *scan, Verdict *verdict, Outline *outline) {
    const char *start = sql_token(scan, 1)->text.ptr;
    sql_begin_statement(scan, verdict, outline);
    if (outline)
        outline_lead(scan);
    if (!scan->has_ended)
        sql_run(scan, false);

    if (scan->tokenizer.is_in_comment)
        SQL_RAISE(scan, CLASS_INVALID, "Close it with */, or choose another DELIMITER before it.",
                  "the statement ends inside an executable comment");
    if (scan->has_semicolon && !scan->takes_the_rest && scan->statement->framing != FRAMING_DELIMITED &&
        (scan->open_blocks || scan->nest > scan->nests))
        SQL_RAISE(scan, CLASS_INVALID, "Close each BEGIN with END, and quote any name that is spelled begin.",
                  "cannot tell where the routine's body ends");
    while (scan->nest > scan->nests)
        sql_close_nest(scan);
    sql_close_nest(scan);
    if (!verdict->verb)
        SQL_RAISE(scan, CLASS_DESTRUCTIVE, "Check that the statement is complete.", "it has no known verb");
    if (scan->tokenizer.modes & MODE_UNKNOWN)
        SQL_RAISE(scan, CLASS_UNPROVEN, NULL, "the session's sql_mode holds a mode that agentdb does not know");
    verdict->is_plannable &= !verdict->has_doubt;
    verdict->doubts_only_functions =
        outline && verdict->class == CLASS_UNPROVEN && !scan->has_other_doubt && !scan->write_count;
    /* PL/SQL needs its last semicolon, but a query that carries some does not take one. */
    bool drops_last = sql_token(scan, 0)->kind == TOKEN_SEMICOLON && verdict->is_query;
    Str last = sql_token(scan, drops_last ? -1 : 0)->text;
    verdict->body = (Str){ start, (size_t)(last.ptr + last.len - start) };
    if (outline)
        outline_finish(scan, verdict->body);
}

static bool sql_has_statement(SqlScan *scan) {
    while (sql_token(scan, 1)->kind == TOKEN_SEMICOLON)
        sql_advance(scan);
    return sql_token(scan, 1)->kind != TOKEN_END;
}

/* Parts are large and can be very many, so their list grows by a quarter at a time, and does not double. */
static Statement *sql_push_part(SqlScan *scan, Statement *script) {
    if (script->part_count >= scan->part_capacity) {
        size_t capacity = script->part_count + script->part_count / 4 + 4;
        Statement *parts =
            arena_grow(scan->arena, script->parts, script->part_count * sizeof *parts, capacity * sizeof *parts);
        if (!parts)
            return NULL;
        script->parts = parts;
        scan->part_capacity = capacity;
    }
    return &script->parts[script->part_count++];
}

/* An outline's spans lie in its statement's own text, so a part that gets one is judged again in its copy. */
static bool sql_add_part(SqlScan *scan, Statement *script, const Verdict *verdict) {
    static const Outline too_late = { .unplaced = "it follows more than 10,000 other statements" };
    Statement *part = sql_push_part(scan, script);
    if (!part)
        return false;
    *part = (Statement){ .engine = script->engine,
                         .text = arena_copy(scan->arena, verdict->body),
                         .server = script->server,
                         .verdict = *verdict,
                         .outline = &too_late };
    part->verdict.body = part->text;
    part->verdict.depends_on = scan->tokenizer.depends_on;
    if (!script->wants_no_outline && script->part_count <= OUTLINE_MOST_PARTS && verdict->class != CLASS_INVALID)
        sql_classify_first(scan->arena, part, scan->trusted_functions);
    script->verdict.lacks_where |= verdict->lacks_where;
    script->verdict.depends_on_release |= verdict->depends_on_release;
    if (verdict->class == CLASS_INVALID)
        verdict_raise(scan->arena, &script->verdict, CLASS_INVALID, verdict->hint, "statement %zu: %s",
                      script->part_count, verdict->reason);
    return verdict->class != CLASS_INVALID;
}

static void sql_start(SqlScan *scan, Arena *arena, const Statement *statement, const char *trusted_functions) {
    *scan = (SqlScan){
        .arena = arena,
        .statement = statement,
        .engine = statement->engine,
        .dialect = sql_dialect(statement->engine),
        .trusted_functions = trusted_functions,
        .tokenizer = sql_tokenizer_at(statement, statement->text.ptr),
        .nests = scan->first_nests,
        .nest_capacity = COUNT_OF(scan->first_nests),
    };
    sql_advance(scan);
}

static void sql_judge_first(SqlScan *scan, Statement *statement) {
    if (!sql_has_statement(scan)) {
        verdict_raise(scan->arena, &statement->verdict, CLASS_INVALID, "Send one SQL statement.",
                      "the statement is empty");
        return;
    }
    Outline *outline = statement->wants_no_outline ? NULL : ARENA_NEW(scan->arena, Outline);
    sql_judge_statement(scan, &statement->verdict, outline);
    statement->verdict.depends_on = scan->tokenizer.depends_on;
    if (outline && statement->verdict.class != CLASS_INVALID)
        statement->outline = outline;
}

void sql_classify_first(Arena *arena, Statement *statement, const char *trusted_functions) {
    SqlScan scan;
    sql_start(&scan, arena, statement, trusted_functions);
    sql_judge_first(&scan, statement);
}

void sql_classify(Arena *arena, Statement *statement, const char *trusted_functions) {
    SqlScan scan;
    if (!sql_dialect(statement->engine)->is_builtin) {
        verdict_raise(arena, &statement->verdict, CLASS_INVALID, NULL, "agentdb does not know this engine's SQL");
        return;
    }
    sql_start(&scan, arena, statement, trusted_functions);
    sql_judge_first(&scan, statement);
    if (!sql_has_statement(&scan))
        return;
    Verdict part = statement->verdict;
    statement->verdict = (Verdict){ 0 };
    statement->outline = outline_of_nothing();
    while (sql_add_part(&scan, statement, &part) && sql_has_statement(&scan))
        sql_judge_statement(&scan, &part, NULL);
    verdict_raise(arena, &statement->verdict, CLASS_SCRIPT, NULL, "it holds %zu statements", statement->part_count);
    statement->verdict.depends_on = scan.tokenizer.depends_on;
}
