/* What a statement's first words make of it. */
#include "guard/sql/scan.h"

typedef enum {
    VERB_QUERY,
    VERB_SHOW,
    VERB_WRITE,
    VERB_EXPLAIN,
    VERB_PRAGMA,
    VERB_BLOCK,   /* procedural code, in which semicolons end nothing */
    VERB_CHANGE,  /* destructive, for the reason given */
    VERB_SESSION, /* invalid */
    VERB_CLIENT,  /* invalid */
} VerbKind;

/* The first row that fits decides. A read verb only opens the proof: every later token must pass too. */
static const struct {
    const char *verbs;
    const char *next; /* the words of which one must follow, or NULL */
    unsigned engines;
    VerbKind kind;
    const char *effect;
} sql_verbs[] = {
    { "select values", NULL, ON_SQL, VERB_QUERY, NULL },
    { "table", NULL, ON_POSTGRES | ON_MYSQL, VERB_QUERY, NULL },
    { "show", NULL, ON_POSTGRES | ON_MYSQL, VERB_SHOW, NULL },
    { "insert update delete", NULL, ON_SQL, VERB_WRITE, NULL },
    { "merge", NULL, ON_POSTGRES | ON_ORACLE, VERB_WRITE, NULL },
    { "replace", NULL, ON_MYSQL | ON_SQLITE, VERB_WRITE, NULL },
    { "explain", NULL, ON_SQL, VERB_EXPLAIN, NULL },
    { "describe desc", NULL, ON_MYSQL, VERB_EXPLAIN, NULL },
    { "analyze", "select with values insert update delete replace format", ON_MYSQL, VERB_EXPLAIN, NULL },
    { "pragma", NULL, ON_SQLITE, VERB_PRAGMA, NULL },

    { "begin declare", NULL, ON_ORACLE, VERB_BLOCK, NULL },
    { "begin", "not", ON_MYSQL, VERB_BLOCK, NULL },
    { "set", "global persist persist_only password default statement resource", ON_MYSQL, VERB_CHANGE,
      "changes the server" },
    { "start stop", "replica slave group_replication all", ON_MYSQL, VERB_CHANGE, "changes the server" },
    { "commit rollback", "prepared", ON_POSTGRES, VERB_CHANGE, "ends another session's transaction" },
    { "alter", "session", ON_ORACLE, VERB_SESSION, NULL },
    { "begin start commit end rollback savepoint release set use", NULL, ON_SQL, VERB_SESSION, NULL },
    { "abort reset discard listen unlisten prepare deallocate declare fetch move close", NULL, ON_POSTGRES,
      VERB_SESSION, NULL },
    { "xa prepare deallocate unlock", NULL, ON_MYSQL, VERB_SESSION, NULL },
    { "delimiter source", NULL, ON_MYSQL, VERB_CLIENT, NULL },

    { "create alter drop rename comment import", NULL, ON_SQL, VERB_CHANGE, "changes the schema" },
    { "grant revoke reassign security", NULL, ON_SQL, VERB_CHANGE, "changes privileges" },
    { "truncate refresh purge flashback", NULL, ON_SQL, VERB_CHANGE, "replaces or removes everything it names" },
    { "call do execute exec", NULL, ON_SQL, VERB_CHANGE, "runs code that can do anything" },
    { "copy load attach detach", NULL, ON_SQL, VERB_CHANGE, "can reach files and programs on the server" },
    { "analyze analyse vacuum reindex cluster checkpoint optimize repair", NULL, ON_SQL, VERB_CHANGE,
      "rewrites tables or their statistics" },
    { "lock handler", NULL, ON_SQL, VERB_CHANGE, "blocks other sessions" },
    { "flush kill reset shutdown restart install uninstall change notify", NULL, ON_SQL, VERB_CHANGE,
      "acts on the server" },
};

/* Verbs that every query or write has as a constant, so that a read allocates nothing. */
static const char *const sql_keyword_verbs[] = {
    [KEYWORD_SELECT] = "select", [KEYWORD_VALUES] = "values", [KEYWORD_TABLE] = "table", [KEYWORD_INSERT] = "insert",
    [KEYWORD_UPDATE] = "update", [KEYWORD_DELETE] = "delete", [KEYWORD_MERGE] = "merge", [KEYWORD_REPLACE] = "replace",
};

const char *sql_verb_of(Keyword keyword) {
    return sql_keyword_verbs[keyword];
}

static void sql_name_verb(SqlScan *scan, const char *verb, bool is_query) {
    if (scan->nest->kind != NEST_MAIN || scan->verdict->verb)
        return;
    scan->verdict->verb = verb;
    scan->verdict->is_query = is_query;
    scan->verdict->is_plannable = is_query || words_contain("insert update delete merge replace", str_of(verb));
}

void sql_begin_query(SqlScan *scan) {
    Keyword verb = sql_token(scan, 0)->keyword;
    scan->nest->clause = verb == KEYWORD_VALUES ? CLAUSE_OTHER : CLAUSE_SELECT;
    sql_name_verb(scan, sql_keyword_verbs[verb], true);
}

/* Without printf, which would take a fifth of the time that a file of small INSERTs needs. */
static void sql_raise_to_write(SqlScan *scan, Str verb) {
    Buffer reason = { .arena = scan->arena };
    buffer_add(&reason, verb);
    buffer_add(&reason, STR(" changes data"));
    scan->verdict->class = CLASS_WRITE;
    scan->verdict->reason = buffer_text(&reason).ptr;
    scan->verdict->hint = NULL;
}

void sql_begin_write(SqlScan *scan) {
    const Token *verb = sql_token(scan, 0);
    scan->nest->clause = CLAUSE_OTHER;
    if (verb->keyword == KEYWORD_UPDATE || verb->keyword == KEYWORD_DELETE)
        scan->nest->unfiltered = (unsigned char)verb->keyword;
    scan->write_count++;
    scan->verdict->has_nested_write |= scan->nest->kind != NEST_MAIN;
    sql_name_verb(scan, sql_keyword_verbs[verb->keyword], false);
    if (scan->plans_only)
        verdict_raise(scan->arena, scan->verdict, CLASS_UNPROVEN, NULL, "it is EXPLAIN of a write (%.*s)",
                      STR_ARG(verb->text));
    else if (scan->verdict->class < CLASS_WRITE)
        sql_raise_to_write(scan, verb->text);
}

static bool sql_take(SqlScan *scan, const char *words) {
    bool is_there = token_in(sql_token(scan, 1), words);
    if (is_there)
        sql_advance(scan);
    return is_there;
}

static bool sql_take_value(SqlScan *scan) {
    const Token *next = sql_token(scan, 1);
    bool is_there = token_is_name(next) || next->kind == TOKEN_STRING || next->kind == TOKEN_NUMBER;
    if (is_there)
        sql_advance(scan);
    return is_there;
}

/* Takes EXPLAIN's (option value, …), and tells whether one of them may be ANALYZE. */
static bool sql_take_explain_list(SqlScan *scan) {
    Token first = sql_peek(scan);
    if (sql_token(scan, 1)->kind != TOKEN_OPEN || !token_is_name(&first) || first.keyword)
        return false;
    bool runs = false;
    do {
        sql_advance(scan);
        while (sql_take_value(scan)) {
            const Token *option = sql_token(scan, 0);
            runs |= option->kind == TOKEN_ESCAPED_NAME || words_contain("analyze analyse", token_name(option));
        }
    } while (sql_token(scan, 1)->kind == TOKEN_COMMA);
    if (sql_token(scan, 1)->kind == TOKEN_CLOSE)
        sql_advance(scan);
    return runs;
}

static bool sql_take_mysql_explain_options(SqlScan *scan) {
    bool runs = token_in(sql_token(scan, 0), "analyze");
    for (;;) {
        Token after = sql_peek(scan);
        if (sql_take(scan, "analyze")) {
            runs = true;
        } else if ((token_is_symbol(&after, '=') && sql_take(scan, "format")) ||
                   (token_in(&after, "schema database") && sql_take(scan, "for"))) {
            sql_advance(scan);
            sql_take_value(scan);
        } else if (after.kind == TOKEN_VARIABLE && sql_take(scan, "into")) {
            sql_advance(scan);
            SQL_RAISE(scan, CLASS_UNPROVEN, "Leave the INTO clause out to get the plan.", "INTO sets a variable");
        } else if (!sql_take(scan, "extended partitions")) {
            return runs;
        }
    }
}

/* Leaves the clause at its start where a statement follows, so that its verb is judged next. */
static void sql_judge_explain(SqlScan *scan) {
    bool runs = false, has_statement = true;
    if (scan->engine == ENGINE_POSTGRES) {
        runs = sql_take_explain_list(scan) || sql_take(scan, "analyze analyse");
        sql_take(scan, "verbose");
    } else if (scan->engine == ENGINE_MYSQL) {
        runs = sql_take_mysql_explain_options(scan);
        const Token *next = sql_token(scan, 1); /* or else a table to describe, or FOR CONNECTION */
        has_statement = next->kind == TOKEN_OPEN || token_in(next, "select with table values insert update delete "
                                                                   "replace create alter drop call set explain");
    } else if (scan->engine == ENGINE_SQLITE) {
        if (sql_take(scan, "query"))
            sql_take(scan, "plan");
    } else {
        has_statement = false;
        SQL_RAISE(scan, CLASS_WRITE, "Ask agentdb to explain the statement instead.",
                  "EXPLAIN PLAN writes to the plan table");
    }
    scan->plans_only = !runs && !scan->is_explained;
    scan->is_explained = true;
    if (has_statement)
        scan->nest->clause = CLAUSE_START;
}

/* Notes whether CREATE or ALTER is about something with a body. Modifiers come first: OR REPLACE, DEFINER = …. */
static void sql_note_routine(SqlScan *scan) {
    enum { MOST_MODIFIER_TOKENS = 16 };
    Tokenizer ahead = scan->tokenizer;
    Token token = *sql_token(scan, 1);
    const char *kinds = scan->engine == ENGINE_ORACLE ? "function procedure trigger package type library java"
                                                      : "function procedure trigger event rule";
    for (int i = 0; i < MOST_MODIFIER_TOKENS && !token_in(&token, kinds); i++) {
        if (token.kind == TOKEN_SEMICOLON || token_in(&token, "table view index sequence schema database user role"))
            return;
        tokenizer_next(&ahead, &token);
    }
    scan->defines_routine = token_in(&token, kinds);
    scan->tokenizer.has_dollar_bodies = scan->defines_routine;
    scan->takes_the_rest =
        scan->defines_routine && scan->engine == ENGINE_ORACLE && token_in(sql_token(scan, 0), "create");
}

static void sql_refuse_session_control(SqlScan *scan, Str verb) {
    if (scan->statement->framing && !scan->is_explained) {
        scan->verdict->controls_session = true;
        scan->locks_subqueries = scan->engine == ENGINE_MYSQL;
        return;
    }
    Token scope = sql_peek(scan);
    if (scan->engine == ENGINE_MYSQL && scope.kind == TOKEN_VARIABLE &&
        words_contain("@global.* @persist.* @persist_only.*", scope.text) && sql_token(scan, 1)->text.len == 1)
        SQL_RAISE(scan, CLASS_DESTRUCTIVE, NULL, "%.*s changes the server", STR_ARG(verb));
    else
        SQL_RAISE(scan, CLASS_INVALID,
                  words_contain("use", verb)
                      ? "Qualify the names with the database, or use a connection to that database."
                      : "Leave it out. Each call is one transaction of its own, and its settings end with it.",
                  "%.*s controls a session, and no session outlives a call", STR_ARG(verb));
}

static void sql_refuse_client_command(SqlScan *scan, Str command) {
    SQL_RAISE(scan, CLASS_INVALID,
              "Send plain SQL, one statement a call; a routine's body needs no delimiter. To see tables and columns, "
              "ask for the schema.",
              "\"%.*s\" is a command of the database's own shell, not SQL", STR_ARG(verdict_excerpt(command)));
}

static const char *sql_unknown_verb_hint(SqlScan *scan, const Token *verb) {
    static const char *const common[] = { "SELECT", "WITH", "EXPLAIN", "INSERT", "UPDATE", "DELETE" };
    if (token_in(verb, "show describe desc"))
        return "This engine has no such statement. To see tables and columns, ask for the schema.";
    if (utf8_count(verb->text) != verb->text.len)
        return "It holds a character that is not ASCII, perhaps a no-break space. Type it again.";
    Nearest nearest = { .wanted = verb->text };
    for (size_t i = 0; i < COUNT_OF(common); i++)
        nearest_offer(&nearest, str_of(common[i]));
    return nearest.best.ptr ? arena_printf(scan->arena, "Did you mean %s?", nearest.best.ptr) : NULL;
}

static void sql_judge_unknown_verb(SqlScan *scan, const Token *verb) {
    const Token *next = sql_token(scan, 1);
    if (verb->kind == TOKEN_DOT && next->kind == TOKEN_WORD && next->text.ptr == verb->text.ptr + 1) {
        sql_refuse_client_command(scan, (Str){ verb->text.ptr, 1 + next->text.len });
        return;
    }
    scan->takes_the_rest = scan->engine == ENGINE_ORACLE && token_is_symbol(verb, '<'); /* <<label>> */
    if (scan->verdict->class < CLASS_DESTRUCTIVE)
        SQL_RAISE(scan, CLASS_DESTRUCTIVE, sql_unknown_verb_hint(scan, verb), "\"%.*s\" is not a known verb of %s",
                  STR_ARG(verdict_excerpt(verb->text)), engine_title(scan->engine));
}

void sql_judge_verb(SqlScan *scan) {
    const Token *verb = sql_token(scan, 0);
    Str text = verb->text;
    size_t row = 0;
    while (row < COUNT_OF(sql_verbs) &&
           !(engine_in(scan->engine, sql_verbs[row].engines) && token_in(verb, sql_verbs[row].verbs) &&
             (!sql_verbs[row].next || token_in(sql_token(scan, 1), sql_verbs[row].next))))
        row++;
    scan->nest->clause = CLAUSE_OTHER;
    if (row == COUNT_OF(sql_verbs)) {
        sql_judge_unknown_verb(scan, verb);
        return;
    }
    VerbKind kind = sql_verbs[row].kind;
    if (kind != VERB_QUERY && kind != VERB_WRITE && !scan->verdict->verb)
        sql_name_verb(scan, str_lower(scan->arena, text), false);
    switch (kind) {
    case VERB_QUERY: sql_begin_query(scan); break;
    case VERB_SHOW: scan->locks_subqueries = scan->engine == ENGINE_MYSQL; break;
    case VERB_WRITE: sql_begin_write(scan); break;
    case VERB_EXPLAIN: sql_judge_explain(scan); break;
    case VERB_PRAGMA: sql_judge_pragma(scan); break;
    case VERB_SESSION: sql_refuse_session_control(scan, text); break;
    case VERB_CLIENT: sql_refuse_client_command(scan, text); break;
    case VERB_BLOCK:
        scan->defines_routine = true;
        scan->open_blocks = 1;
        scan->takes_the_rest = scan->engine == ENGINE_ORACLE;
        SQL_RAISE(scan, CLASS_DESTRUCTIVE, NULL, "%.*s starts a block of code that can do anything", STR_ARG(text));
        break;
    case VERB_CHANGE:
        if (token_in(verb, "create alter"))
            sql_note_routine(scan);
        SQL_RAISE(scan, CLASS_DESTRUCTIVE, NULL, "%.*s %s", STR_ARG(text), sql_verbs[row].effect);
        break;
    }
}
