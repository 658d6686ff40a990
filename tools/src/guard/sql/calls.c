/* Which names are calls, and which calls are pure. A name before a parenthesis is a call unless its place proves
 * otherwise. */
#include "guard/sql/scan.h"

/* Types that have no function of their name. */
static const char calls_postgres_types[] =
    "inet jsonb jsonpath tsquery tsvector uuid regtype regproc regrole regnamespace";

static const char calls_oracle_packages[] = "dbms_* utl_* owa_* apex_* ctx_* sdo_* htp htf";

/* Keywords that can also name a function, and are syntax only after certain words. */
static const struct {
    unsigned engines;
    const char *before, *words;
} calls_phrases[] = {
    { ON_SQL, "order group partition", "by" },
    { ON_SQL, "grouping", "sets" },
    { ON_SQL, "on", "conflict" },
    { ON_POSTGRES, "character char nchar bit", "varying" },
    { ON_POSTGRES | ON_ORACLE, "time", "zone" },
    { ON_POSTGRES | ON_ORACLE, "fetch", "first next" },
    { ON_POSTGRES | ON_MYSQL, "tablesample", "system bernoulli" },
    { ON_MYSQL, "select distinct", "sql_buffer_result sql_cache sql_no_cache" },
    { ON_MYSQL, "member", "of" },
    { ON_MYSQL, "returning", "datetime" },
    { ON_ORACLE, "cross outer", "apply" },
    { ON_ORACLE, "include exclude", "nulls" },
    { ON_ORACLE, "interval to", "day year second" },
    { ON_ORACLE, "of between", "scn" },
    { ON_ORACLE, "by", "nocycle" },
    { ON_ORACLE, "pivot", "xml" },
    { ON_ORACLE, "sample", "block" },
};

/* The words that an operand can follow, in any dialect, outside XML and JSON syntax. */
static const char calls_leading_words[] =
    "select distinct all distinctrow unique sql_* high_priority straight_join from join apply lateral only on using "
    "where having qualify by limit offset fetch case when then else and or xor not is between symmetric asymmetric "
    "in like ilike rlike regexp glob match likec like2 like4 similar to escape div mod binary interval of for "
    "placing both leading trailing variadic default rows range groups prior nocycle connect_by_root with as "
    "returning scn timestamp transaction tablesample member submultiset union except intersect set";

/* A long statement asks about the same few names again and again. */
static inline bool calls_is_listed(SqlScan *scan, BuiltinList list, Str name) {
    size_t slot = name.len ? list + 5 * name.len + 3 * (size_t)name.ptr[0] + (size_t)name.ptr[name.len - 1] : 0;
    LookUp *known = &scan->look_ups[slot % COUNT_OF(scan->look_ups)];
    if (known->list != list || !str_equal(known->name, name))
        *known = (LookUp){ name, list, sorted_words_contain(builtins(list), name) };
    return known->is_listed;
}

/* Whether an operand has just ended at that distance, so that no call can come next. */
static bool calls_operand_ends(SqlScan *scan, int distance) {
    if (sql_has_word(scan, distance, "not")) /* name NOT ILIKE (…) */
        distance--;
    const Token *token = sql_token(scan, distance);
    const Token *before = sql_token(scan, distance - 1);
    if (token_is_symbol(before, '{')) /* ODBC's {word expression} */
        return false;
    if (token->kind == TOKEN_CLOSE)
        return scan->closed != NEST_PREFIX;
    if (token->kind != TOKEN_WORD)
        return token_is_name(token) || token_is_literal(token) || token->kind == TOKEN_PLACEHOLDER ||
               token->kind == TOKEN_CLOSE_BRACKET;
    if (before->kind == TOKEN_DOT || before->kind == TOKEN_CAST)
        return true;
    if (scan->nest->kind == NEST_WORDY)
        return before->keyword == KEYWORD_AS;
    if (scan->engine == ENGINE_POSTGRES && token_in(token, "to"))
        return token_in(before, "day hour minute"); /* of an interval's type */
    return !token_in(token, calls_leading_words) && !token_in(before, "fetch") &&
           !(token_in(token, "zone") && token_in(before, "time"));
}

bool sql_is_table_position(SqlScan *scan, int distance) {
    const Token *before = sql_token(scan, distance - 1);
    if (before->kind == TOKEN_OPEN)
        return scan->nest->kind == NEST_TABLES;
    if (scan->nest->clause != CLAUSE_FROM)
        return false;
    return before->kind == TOKEN_COMMA || before->keyword == KEYWORD_JOIN || token_in(before, "only") ||
           (before->keyword == KEYWORD_FROM && !token_in(sql_token(scan, distance - 2), "distinct system_time"));
}

/* FROM users u(a, b). The FROM or USING of a write is no clause of its own, so there only (…) v(a, b) is known. */
static bool calls_is_table_alias(SqlScan *scan) {
    const Token *previous = sql_token(scan, -1);
    bool is_in_from = scan->nest->clause == CLAUSE_FROM;
    bool is_in_write = engine_in(scan->engine, ON_POSTGRES | ON_MYSQL) && scan->verdict->class == CLASS_WRITE;
    if (previous->kind == TOKEN_CLOSE)
        return (is_in_from || is_in_write) && scan->closed != NEST_PREFIX;
    if (!is_in_from || scan->engine != ENGINE_POSTGRES || !token_is_name(previous))
        return false;
    const Token *before = sql_token(scan, -2);
    return before->kind == TOKEN_DOT || (before->keyword == KEYWORD_WITH && token_in(previous, "ordinality")) ||
           (sql_is_table_position(scan, -1) && !token_in(previous, "lateral only not"));
}

/* WITH t(a, b) AS. Takes the list, so that a column that is named like a verb is not taken for one. */
static bool calls_take_column_list(SqlScan *scan) {
    Tokenizer ahead = scan->tokenizer;
    Token token;
    size_t count = 1;
    for (tokenizer_next(&ahead, &token); token_is_name(&token) || token.kind == TOKEN_COMMA; count++)
        tokenizer_next(&ahead, &token);
    if (token.kind != TOKEN_CLOSE)
        return false;
    tokenizer_next(&ahead, &token);
    if (token.keyword != KEYWORD_AS)
        return false;
    for (size_t i = 0; i <= count; i++)
        sql_advance(scan);
    return true;
}

/* ROLLUP and CUBE at the start of an item of GROUP BY. */
static bool calls_is_grouping(SqlScan *scan, const Token *name) {
    const Token *previous = sql_token(scan, -1);
    bool starts_item =
        previous->kind == TOKEN_COMMA || previous->kind == TOKEN_OPEN || sql_has_word(scan, -1, "by distinct all");
    return engine_in(scan->engine, ON_POSTGRES | ON_ORACLE) && starts_item && token_in(name, "rollup cube") &&
           (scan->nest->clause == CLAUSE_GROUP || scan->nest->kind == NEST_GROUPS);
}

/* Whether the parentheses that come next hold one token, which starts with that character. */
static bool calls_has_lone_argument(const SqlScan *scan, char first) {
    Tokenizer ahead = scan->tokenizer;
    Token argument, close;
    tokenizer_next(&ahead, &argument);
    tokenizer_next(&ahead, &close);
    return argument.text.ptr[0] == first && close.kind == TOKEN_CLOSE;
}

/* PostgreSQL takes type('literal') for a cast, even where a function has that name. */
static bool calls_is_literal_cast(SqlScan *scan, const Token *name) {
    return scan->engine == ENGINE_POSTGRES && token_in(name, calls_postgres_types) &&
           calls_has_lone_argument(scan, '\'');
}

static bool calls_is_syntax_here(SqlScan *scan, const Token *name, bool is_qualified) {
    const Token *lead = sql_token(scan, is_qualified ? -3 : -1);
    /* A type or an alias. Oracle also has expressions after AS. */
    if (lead->kind == TOKEN_CAST || (lead->keyword == KEYWORD_AS && scan->engine != ENGINE_ORACLE))
        return true;
    if (lead->keyword == KEYWORD_INTO || (lead->keyword == KEYWORD_INSERT && scan->engine == ENGINE_MYSQL))
        return true; /* a table and its columns */
    if (scan->engine == ENGINE_ORACLE && calls_has_lone_argument(scan, '+'))
        return true; /* an outer join: a.id = b.id(+) */
    if (is_qualified)
        return false;
    if (scan->nest->kind == NEST_CONVERT && lead->kind == TOKEN_COMMA)
        return true;
    if (scan->engine == ENGINE_MYSQL && token_in(name, "json_table") && sql_is_table_position(scan, 0))
        return true;
    if (scan->nest->clause == CLAUSE_WITH && token_in(name, "materialized") && token_in(sql_token(scan, -2), "as"))
        return true;
    for (size_t i = 0; i < COUNT_OF(calls_phrases); i++)
        if (engine_in(scan->engine, calls_phrases[i].engines) && token_in(name, calls_phrases[i].words) &&
            sql_has_word(scan, -1, calls_phrases[i].before))
            return true;
    return (token_in(name, scan->dialect->infix_words) && calls_operand_ends(scan, -1)) || calls_is_table_alias(scan) ||
           calls_is_grouping(scan, name) || calls_is_literal_cast(scan, name);
}

/* PostgreSQL folds bare names to lower case, so a quoted name is the same one only if it has no capitals. */
static Str calls_postgres_name(const Token *token) {
    Str name = token_name(token);
    for (size_t i = 0; token->kind == TOKEN_QUOTED_NAME && i < name.len; i++)
        if (name.ptr[i] != char_lower(name.ptr[i]))
            return token->text;
    return name;
}

bool sql_is_postgres_builtin(SqlScan *scan, bool is_qualified) {
    const Token *token = sql_token(scan, 0);
    Str name = calls_postgres_name(token);
    if (!is_qualified)
        return calls_is_listed(scan, BUILTINS_POSTGRES, name) ||
               (token->kind == TOKEN_WORD && calls_is_listed(scan, BUILTINS_POSTGRES_SYNTAX, name));
    Str schema = calls_postgres_name(sql_token(scan, -2));
    if (str_is_nocase(schema, "pg_catalog"))
        return calls_is_listed(scan, BUILTINS_POSTGRES, name);
    return str_is_nocase(schema, "information_schema") && calls_is_listed(scan, BUILTINS_POSTGRES_STANDARD, name);
}

/* RANK () OVER: no stored function takes OVER. The search is short, so that nested calls stay linear. */
static bool calls_has_window(const SqlScan *scan) {
    enum { MOST_TOKENS = 32 };
    Tokenizer ahead = scan->tokenizer;
    Token token;
    int depth = 1;
    for (int i = 0; i < MOST_TOKENS && depth > 0; i++) {
        tokenizer_next(&ahead, &token);
        depth += token_nesting(&token);
    }
    tokenizer_next(&ahead, &token);
    return depth == 0 && token_in(&token, "over");
}

/* Whether a built-in's name means the built-in as it is written here. */
static bool calls_reaches_mysql_builtin(SqlScan *scan, const Token *name) {
    if (token_in(name, "last_insert_id"))
        return sql_peek(scan).kind == TOKEN_CLOSE; /* with an argument, it sets the value */
    if (token_in(name, "linestring polygon multi* geometrycollection") && sql_peek(scan).kind == TOKEN_CLOSE)
        return false; /* without any, MariaDB looks for a stored function */
    return name->text.ptr[name->text.len] == '(' || !calls_is_listed(scan, BUILTINS_MYSQL_TOUCHING, name->text) ||
           calls_has_window(scan);
}

bool sql_is_mysql_builtin(SqlScan *scan, bool is_qualified) {
    const Token *name = sql_token(scan, 0);
    return !is_qualified && name->kind == TOKEN_WORD && calls_is_listed(scan, BUILTINS_MYSQL, name->text) &&
           calls_reaches_mysql_builtin(scan, name);
}

bool sql_is_sqlite_builtin(SqlScan *scan, bool is_qualified) {
    (void)is_qualified; /* main.json_each is the same function */
    const Token *name = sql_token(scan, 0);
    return calls_is_listed(scan, BUILTINS_SQLITE, token_name(name)) ||
           (name->kind == TOKEN_WORD && calls_is_listed(scan, BUILTINS_SQLITE_SYNTAX, name->text)) ||
           sql_pragma_table_reads(token_name(name));
}

bool sql_is_oracle_builtin(SqlScan *scan, bool is_qualified) {
    const Token *name = sql_token(scan, 0);
    return !is_qualified && name->kind == TOKEN_WORD && sorted_words_contain(builtins_of_oracle(), name->text);
}

/* Accepts a name that only some releases of MySQL and MariaDB have, unless the server is known to lack it. */
static bool calls_rely_on_release(SqlScan *scan, const Token *name) {
    SortedWords varying = builtins(BUILTINS_MYSQL_VARYING);
    size_t index = sorted_words_find(varying, name->text);
    if (index == varying.count || !calls_reaches_mysql_builtin(scan, name))
        return false;
    ServerReading server = scan->statement->server;
    scan->verdict->depends_on_release = true;
    Releases releases = builtins_varying_releases(index, server.is_mariadb);
    if (server.release && (server.release < releases.first || server.release >= releases.end)) {
        SQL_RAISE(scan, CLASS_UNPROVEN, "Use this server's own built-in functions.",
                  "function \"%s\" is not built into %s %lu.%lu", varying.names[index],
                  server.is_mariadb ? "MariaDB" : "MySQL", server.release / 10000, server.release / 100 % 100);
        outline_note_function(scan, name->text, false, false);
    }
    return true;
}

/* The current name with its qualifiers, as written. */
static Str calls_full_name(SqlScan *scan) {
    int first = 0;
    while (first > -4 && sql_token(scan, first - 1)->kind == TOKEN_DOT && token_is_name(sql_token(scan, first - 2)))
        first -= 2;
    const char *start = sql_token(scan, first)->text.ptr;
    Str last = sql_token(scan, 0)->text;
    return (Str){ start, (size_t)(last.ptr + last.len - start) };
}

/* An entry names a function as the statement does: with its schema, or without. A * stays within one name. */
static bool calls_is_trusted(SqlScan *scan, Str name) {
    Str rest = str_of(scan->trusted_functions), entry;
    while (str_next_field(&rest, ',', &entry)) {
        entry = str_trim(entry);
        bool is_prefix = str_ends_with(entry, "*");
        size_t len = entry.len - is_prefix;
        if (entry.len == 0 || name.len < len || !str_equal_nocase((Str){ entry.ptr, len }, (Str){ name.ptr, len }))
            continue;
        if (is_prefix ? !memchr(name.ptr + len, '.', name.len - len) : name.len == len)
            return true;
    }
    return false;
}

static bool calls_refuse_administrative(SqlScan *scan, const Token *name) {
    if (name->kind == TOKEN_ESCAPED_NAME)
        SQL_RAISE(scan, CLASS_DESTRUCTIVE, "Write the name without Unicode escapes.",
                  "the escapes in %.*s can hide any function", STR_ARG(verdict_excerpt(name->text)));
    else if (words_contain(scan->dialect->administrative, token_name(name)))
        SQL_RAISE(scan, CLASS_DESTRUCTIVE, NULL, "\"%.*s\" can change the server or run any statement",
                  STR_ARG(verdict_excerpt(token_name(name))));
    else
        return false;
    outline_note_function(scan, calls_full_name(scan), false, false);
    return true;
}

static void calls_refuse(SqlScan *scan) {
    const Token *last = sql_token(scan, 0);
    Str name = calls_full_name(scan);
    bool is_trusted = calls_is_trusted(scan, name);
    outline_note_function(scan, name, false, is_trusted);
    if (is_trusted || scan->verdict->has_doubt)
        return;
    const char *hint = "Use only the engine's pure built-in functions. If this one is pure too, the user can list it "
                       "in the connection's trustedFunctions.";
    if (scan->engine == ENGINE_MYSQL && name.len == last->text.len && name.ptr[name.len] != '(' &&
        calls_is_listed(scan, BUILTINS_MYSQL_TOUCHING, name))
        hint = "Put the parenthesis directly after the name: with anything between them, it names a stored function.";
    scan->verdict->has_doubt = true;
    verdict_raise(scan->arena, scan->verdict, CLASS_UNPROVEN, hint, "function \"%.*s\" is not a known pure built-in",
                  STR_ARG(verdict_excerpt(name)));
}

/* OPERATOR(schema.+) runs that schema's function. */
static void calls_judge_operator(SqlScan *scan) {
    Token schema = sql_peek(scan);
    scan->opening = NEST_PREFIX;
    if (schema.kind != TOKEN_SYMBOL && !str_is_nocase(calls_postgres_name(&schema), "pg_catalog"))
        SQL_RAISE(scan, CLASS_UNPROVEN, NULL, "an operator of schema \"%.*s\" is not built in",
                  STR_ARG(verdict_excerpt(token_name(&schema))));
}

static NestKind calls_nest_kind(SqlScan *scan, const Token *name) {
    switch (char_lower(name->text.ptr[0])) {
    case 'o': return token_in(name, "on") && token_in(sql_token(scan, -1), "distinct") ? NEST_PREFIX : NEST_PLAIN;
    case 'w': return token_in(name, "with") && sql_has_word(scan, -1, "returning") ? NEST_PREFIX : NEST_PLAIN;
    case 's': return token_in(name, "sets") && token_in(sql_token(scan, -1), "grouping") ? NEST_GROUPS : NEST_PLAIN;
    case 'c': return scan->engine == ENGINE_MYSQL && token_in(name, "convert") ? NEST_CONVERT : NEST_PLAIN;
    case 'p': return scan->engine == ENGINE_MYSQL && token_in(name, "point") ? NEST_POINT : NEST_PLAIN;
    case 'j':
    case 'x':
        return scan->engine == ENGINE_POSTGRES && token_in(name, "xml* json_object json_objectagg json_query "
                                                                 "json_value json_exists json_table")
                   ? NEST_WORDY
                   : NEST_PLAIN;
    default: return NEST_PLAIN;
    }
}

void sql_judge_call(SqlScan *scan) {
    const Token *name = sql_token(scan, 0);
    bool is_qualified = sql_token(scan, -1)->kind == TOKEN_DOT;
    if (scan->nest->clause == CLAUSE_WITH && name->keyword != KEYWORD_AS && calls_take_column_list(scan))
        return;
    scan->opening = is_qualified ? NEST_PLAIN : calls_nest_kind(scan, name);
    if (scan->engine == ENGINE_ORACLE && is_qualified && calls_refuse_administrative(scan, sql_token(scan, -2)))
        return;
    if (scan->dialect->is_builtin(scan, is_qualified)) {
        if (scan->outline && !name->keyword)
            outline_note_function(scan, calls_full_name(scan), true, false);
        return;
    }
    if (scan->engine == ENGINE_POSTGRES && sql_has_word(scan, 0, "operator")) {
        calls_judge_operator(scan);
        return;
    }
    if (calls_is_syntax_here(scan, name, is_qualified) || calls_refuse_administrative(scan, name))
        return;
    if (scan->engine == ENGINE_MYSQL && !is_qualified && !calls_is_trusted(scan, name->text) &&
        calls_rely_on_release(scan, name))
        outline_note_function(scan, name->text, true, false);
    else
        calls_refuse(scan);
}

/* In PostgreSQL, value.name calls name(value) where the value has no such field. A literal never has one. */
static void calls_judge_field(SqlScan *scan, const Token *field) {
    bool is_of_literal = sql_token(scan, -2)->kind == TOKEN_CLOSE && token_is_literal(sql_token(scan, -3)) &&
                         sql_token(scan, -4)->kind == TOKEN_OPEN;
    Str name = token_name(field);
    bool is_call = is_of_literal ? !calls_is_listed(scan, BUILTINS_POSTGRES, calls_postgres_name(field))
                                 : field->kind == TOKEN_ESCAPED_NAME ||
                                       (name.len >= strlen("dblink") && words_contain("dblink dblink_exec", name)) ||
                                       calls_is_listed(scan, BUILTINS_POSTGRES_IMPURE_UNARY, name);
    if (!is_call || calls_refuse_administrative(scan, field))
        return;
    scan->has_other_doubt = true; /* what stands before the dot is no schema */
    calls_refuse(scan);
}

/* U&"name" UESCAPE '!' (…) */
static void calls_judge_escape_clause(SqlScan *scan, const Token *name) {
    Tokenizer ahead = scan->tokenizer;
    Token token;
    tokenizer_next(&ahead, &token);
    tokenizer_next(&ahead, &token);
    if (token.kind == TOKEN_OPEN)
        calls_refuse_administrative(scan, name);
}

void sql_judge_name(SqlScan *scan) {
    const Token *name = sql_token(scan, 0);
    bool is_field = sql_token(scan, -1)->kind == TOKEN_DOT;
    if (scan->engine == ENGINE_SQLITE) {
        if (name->text.len > sizeof "pragma_" && sql_token(scan, -1)->kind != TOKEN_SYMBOL &&
            sql_pragma_table_acts(token_name(name)))
            SQL_RAISE(scan, CLASS_UNPROVEN, NULL, "reading \"%.*s\" runs a pragma that acts",
                      STR_ARG(token_name(name)));
    } else if (scan->engine == ENGINE_POSTGRES) {
        if (is_field)
            calls_judge_field(scan, name);
        else if (name->kind == TOKEN_ESCAPED_NAME && token_in(sql_token(scan, 1), "uescape"))
            calls_judge_escape_clause(scan, name);
    } else if (is_field && words_contain("nextval", token_name(name))) {
        SQL_RAISE(scan, CLASS_UNPROVEN, NULL, "NEXTVAL advances a sequence");
    } else if (scan->engine == ENGINE_ORACLE && is_field) {
        /* Oracle calls a function without parentheses too. */
        const Token *package = sql_token(scan, -2);
        if (words_contain(calls_oracle_packages, token_name(package)) && !calls_refuse_administrative(scan, package))
            calls_refuse(scan);
    }
}
