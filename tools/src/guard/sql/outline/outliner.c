#include "guard/sql/outline/outliner.h"

#include "guard/sql/names.h"

void outline_lose_way(Outliner *outliner) {
    const Token *next = outline_next(outliner);
    if (outliner->outline->unplaced)
        return;
    outliner->outline->unplaced = next->kind == TOKEN_END
                                      ? "it ends too early"
                                      : arena_printf(outliner->arena, "agentdb cannot follow its structure at \"%.*s\"",
                                                     STR_ARG(utf8_prefix(next->text, 40)));
}

/* ---- Tokens */

void outline_take(Outliner *outliner) {
    if (outline_next(outliner)->kind == TOKEN_END)
        return;
    sql_step(outliner->scan);
    Str last = sql_token(outliner->scan, 0)->text;
    outliner->end = last.ptr + last.len;
    while (outline_next(outliner)->kind == TOKEN_HINT)
        sql_step(outliner->scan);
}

static bool outline_take_if(Outliner *outliner, bool is_there) {
    if (is_there)
        outline_take(outliner);
    return is_there;
}

bool outline_sees_pair(Outliner *outliner, const char *first_words, const char *second_words) {
    if (!outline_sees(outliner, first_words))
        return false;
    Token second = sql_peek(outliner->scan);
    return token_in(&second, second_words);
}

/* SQLite takes a string for a name wherever only a name can stand. */
bool outline_sees_name(Outliner *outliner) {
    TokenKind kind = outline_next(outliner)->kind;
    return kind == TOKEN_WORD || kind == TOKEN_QUOTED_NAME ||
           (kind == TOKEN_STRING && sql_grammar_has(outliner->scan->engine, GRAMMAR_STRINGS_AS_NAMES));
}

const char *outline_name_of(Outliner *outliner, Str span) {
    if (!span.len)
        return NULL;
    Tokenizer tokenizer = sql_tokenizer_at(outliner->scan->statement, span.ptr);
    Token token;
    tokenizer_next(&tokenizer, &token);
    bool is_name = (token.kind == TOKEN_WORD || token.kind == TOKEN_QUOTED_NAME) && token.text.len == span.len;
    return is_name ? sql_name_of_token(outliner->arena, tokenizer.engine, &token) : NULL;
}

bool outline_take_word(Outliner *outliner, const char *words) {
    return outline_take_if(outliner, outline_sees(outliner, words));
}

bool outline_take_pair(Outliner *outliner, const char *first_words, const char *second_words) {
    return outline_take_if(outliner, outline_take_if(outliner, outline_sees_pair(outliner, first_words, second_words)));
}

bool outline_take_kind(Outliner *outliner, TokenKind kind) {
    return outline_take_if(outliner, outline_next(outliner)->kind == kind);
}

bool outline_take_symbol(Outliner *outliner, char symbol) {
    return outline_take_if(outliner, token_is_symbol(outline_next(outliner), symbol));
}

void outline_expect_word(Outliner *outliner, const char *words) {
    if (!outline_take_word(outliner, words))
        outline_lose_way(outliner);
}

const char *outline_expect_name(Outliner *outliner) {
    if (!outline_sees_name(outliner)) {
        outline_lose_way(outliner);
        return "";
    }
    const char *name = sql_name_of_token(outliner->arena, outliner->scan->engine, outline_next(outliner));
    outliner->scan->is_at_name = true;
    outline_take(outliner);
    outliner->scan->is_at_name = false;
    return name;
}

/* It stops before the .* of MySQL's DELETE t.* FROM. */
OutlineName outline_expect_dotted_name(Outliner *outliner) {
    const char *start = outline_here(outliner);
    OutlineName dotted = { .name = outline_expect_name(outliner) };
    while (outline_next(outliner)->kind == TOKEN_DOT && sql_peek(outliner->scan).kind != TOKEN_SYMBOL) {
        outline_take(outliner);
        dotted.schema = dotted.name;
        dotted.name = outline_expect_name(outliner);
    }
    dotted.text = outline_since(outliner, start);
    return dotted;
}

Names outline_expect_columns(Outliner *outliner) {
    Names columns = { 0 };
    if (!outline_open(outliner))
        return columns;
    for (bool has_more = outline_next(outliner)->kind != TOKEN_CLOSE; has_more;) {
        OutlineName column = outline_expect_dotted_name(outliner);
        if (column.schema && outliner->scan->engine == ENGINE_POSTGRES)
            outline_lose_way(outliner); /* a field of a column */
        if (outline_has_room(outliner->outline, columns.count))
            names_add(outliner->arena, &columns, column.name);
        has_more = outline_take_kind(outliner, TOKEN_COMMA);
    }
    outline_close(outliner);
    return columns;
}

bool outline_open(Outliner *outliner) {
    if (outliner->depth == OUTLINE_MOST_DEPTH && !outliner->outline->unplaced)
        outliner->outline->unplaced = "its parentheses are nested more than 200 deep";
    bool is_open = outline_take_kind(outliner, TOKEN_OPEN) || outline_take_kind(outliner, TOKEN_OPEN_BRACKET);
    if (!is_open)
        outline_lose_way(outliner);
    outliner->depth += is_open;
    return is_open;
}

void outline_close(Outliner *outliner) {
    outliner->depth--;
    if (!outline_take_kind(outliner, TOKEN_CLOSE) && !outline_take_kind(outliner, TOKEN_CLOSE_BRACKET))
        outline_lose_way(outliner);
}

/* ---- Edges. A word that an engine also takes for a name is an edge only where what surrounds it leaves no doubt. */

static bool outline_follows_is_distinct(SqlScan *scan) {
    return sql_has_word(scan, 0, "distinct") && sql_has_word(scan, sql_has_word(scan, -1, "not") ? -2 : -1, "is");
}

/* NTH_VALUE(a, 2) FROM FIRST OVER (…) */
static bool outline_sees_from_first(SqlScan *scan) {
    if (!engine_in(scan->engine, ON_MYSQL | ON_ORACLE) || sql_token(scan, 0)->kind != TOKEN_CLOSE)
        return false;
    Tokenizer ahead = scan->tokenizer;
    Token tokens[3];
    for (size_t i = 0; i < COUNT_OF(tokens); i++)
        tokenizer_next(&ahead, &tokens[i]);
    return token_in(&tokens[0], "first last") && token_in(&tokens[1], "over") && tokens[2].kind == TOKEN_OPEN;
}

static bool outline_sees_window(const SqlScan *scan) {
    Tokenizer ahead = scan->tokenizer;
    Token name, as;
    tokenizer_next(&ahead, &name);
    tokenizer_next(&ahead, &as);
    return (token_is_name(&name) || name.kind == TOKEN_STRING) && as.keyword == KEYWORD_AS;
}

/* MariaDB has the clause; to MySQL the word is a name. */
static bool outline_sees_returning(SqlScan *scan, const Token *after) {
    const Token *last = sql_token(scan, 0);
    return scan->engine != ENGINE_MYSQL ||
           !(after->kind == TOKEN_COMMA || after->kind == TOKEN_DOT || after->keyword == KEYWORD_JOIN ||
             token_in(after, "on using inner cross natural straight_join use force ignore") ||
             last->kind == TOKEN_COMMA || (last->kind == TOKEN_SYMBOL && !token_is_symbol(last, '*')) ||
             sql_has_word(scan, 0, "select from join where on and or xor not set by when then else"));
}

static unsigned outline_clause_edge(SqlScan *scan, const Token *word) {
    Token after = sql_peek(scan);
    bool is_counted = after.kind == TOKEN_NUMBER || after.kind == TOKEN_PLACEHOLDER;
    if (token_in(word, "order"))
        return token_in(&after, "by siblings") ? EDGE_ORDER : 0;
    if (token_in(word, "limit"))
        return scan->engine == ENGINE_ORACLE ? 0 : EDGE_LIMIT;
    if (token_in(word, "having"))
        return EDGE_CONDITION;
    if (token_in(word, "offset"))
        return is_counted || scan->engine == ENGINE_POSTGRES ? EDGE_OFFSET : 0;
    if (token_in(word, "fetch"))
        return token_in(&after, "first next") ? EDGE_OFFSET : 0;
    if (token_in(word, "window"))
        return outline_sees_window(scan) ? EDGE_LIST : 0;
    if (token_in(word, "returning"))
        return outline_sees_returning(scan, &after) ? EDGE_RETURNING : 0;
    return sql_has_word(scan, 0, "multiset") && scan->engine == ENGINE_ORACLE ? 0 : EDGE_SET_OPERATOR;
}

static unsigned outline_keyword_edge(Outliner *outliner, const Token *word) {
    switch (word->keyword) {
    case KEYWORD_SELECT: return EDGE_QUERY;
    case KEYWORD_TABLE: return sql_peek(outliner->scan).kind == TOKEN_OPEN ? 0 : EDGE_QUERY;
    case KEYWORD_JOIN: return EDGE_JOIN;
    case KEYWORD_FROM:
        return outline_follows_is_distinct(outliner->scan) || outline_sees_from_first(outliner->scan) ? 0 : EDGE_FROM;
    case KEYWORD_WHERE: return EDGE_WHERE;
    case KEYWORD_AS: return EDGE_AS;
    case KEYWORD_INTO: return EDGE_LIST;
    case KEYWORD_GROUP: return outline_sees_pair(outliner, "group", "by") ? EDGE_LIST : 0;
    case KEYWORD_LOCK: return outline_sees_pair(outliner, "lock", "in") ? EDGE_LIST : 0;
    case KEYWORD_FOR: return outline_sees_pair(outliner, "for", "update share no key read") ? EDGE_LIST : 0;
    case KEYWORD_WITH:
        return outline_sees_pair(outliner, "with", "no data check cascaded local read") ? EDGE_VIEW_OPTION : 0;
    case KEYWORD_CLAUSE: return outline_clause_edge(outliner->scan, word);
    default: return 0;
    }
}

static bool outline_sees_conflict(Outliner *outliner) {
    if (!outline_sees_pair(outliner, "on", "conflict duplicate"))
        return false;
    Tokenizer ahead = outliner->scan->tokenizer;
    Token token;
    tokenizer_next(&ahead, &token);
    tokenizer_next(&ahead, &token);
    return token.kind == TOKEN_OPEN || token_in(&token, "do on key");
}

static unsigned outline_word_edge(Outliner *outliner, const Token *word, unsigned edges) {
    SqlScan *scan = outliner->scan;
    if ((edges & EDGE_CONFLICT) && outline_sees_conflict(outliner))
        return EDGE_CONFLICT;
    if ((edges & EDGE_ON) && token_in(word, "on using"))
        return EDGE_ON;
    if ((edges & EDGE_SET) && token_in(word, "set"))
        return EDGE_SET;
    if ((edges & EDGE_DO) && outline_sees_pair(outliner, "do", "nothing update"))
        return EDGE_DO;
    if ((edges & EDGE_WHEN) && token_in(word, "when then"))
        return EDGE_WHEN;
    if ((edges & EDGE_JOIN) && scan->engine == ENGINE_MYSQL && token_in(word, "straight_join"))
        return EDGE_JOIN;
    if (scan->engine != ENGINE_ORACLE && !(scan->tokenizer.modes & MODE_ORACLE))
        return 0;
    if (token_in(word, "minus"))
        return EDGE_SET_OPERATOR;
    if (token_in(word, "apply") && sql_has_word(scan, 0, "cross outer"))
        return EDGE_JOIN;
    return outline_sees_pair(outliner, "connect start", "by with") ? EDGE_CONDITION : 0;
}

unsigned outline_edge(Outliner *outliner, unsigned edges) {
    const Token *next = outline_next(outliner), *last = sql_token(outliner->scan, 0);
    switch (next->kind) {
    case TOKEN_END:
    case TOKEN_SEMICOLON:
    case TOKEN_CLOSE:
    case TOKEN_CLOSE_BRACKET: return EDGE_END;
    case TOKEN_COMMA: return edges & EDGE_COMMA;
    case TOKEN_WORD: break;
    default: return 0;
    }
    bool is_label = last->keyword == KEYWORD_AS && sql_grammar_has(outliner->scan->engine, GRAMMAR_KEYWORDS_AS_LABELS);
    if (is_label || last->kind == TOKEN_DOT)
        return 0;
    unsigned edge = next->keyword ? outline_keyword_edge(outliner, next) : outline_word_edge(outliner, next, edges);
    return edge & (edges | EDGE_QUERY | EDGE_JOIN);
}

/* ---- Expressions */

/* The token just taken follows a dot, and may be the column of [database.]schema.table.column. */
static void outline_note_qualifier(Outliner *outliner) {
    SqlScan *scan = outliner->scan;
    Outline *outline = outliner->outline;
    const Token *schema = sql_token(scan, -4), *table = sql_token(scan, -2);
    TokenKind next = sql_token(scan, 1)->kind;
    if (sql_token(scan, -3)->kind != TOKEN_DOT || !token_is_name(schema) || next == TOKEN_DOT || next == TOKEN_OPEN)
        return;
    const char *start = sql_token(scan, sql_token(scan, -5)->kind == TOKEN_DOT ? -6 : -4)->text.ptr;
    OutlineQualifier *qualifier = OUTLINE_PUSH(scan, outline->qualifiers, outline->qualifier_count);
    if (qualifier)
        *qualifier = (OutlineQualifier){ sql_name_of_token(scan->arena, scan->engine, schema),
                                         sql_name_of_token(scan->arena, scan->engine, table),
                                         { start, (size_t)(table->text.ptr + table->text.len - start) } };
}

Str outline_until(Outliner *outliner, unsigned edges) {
    SqlScan *scan = outliner->scan;
    const char *start = outline_here(outliner);
    size_t open_cases = 0;
    unsigned edge;
    while (!(edge = outline_edge(outliner, open_cases ? edges & ~(unsigned)EDGE_WHEN : edges))) {
        TokenKind kind = outline_next(outliner)->kind;
        if (kind == TOKEN_OPEN || kind == TOKEN_OPEN_BRACKET) {
            outline_group(outliner);
            continue;
        }
        outline_take(outliner);
        if (sql_token(scan, -1)->kind == TOKEN_DOT)
            outline_note_qualifier(outliner);
        else if (scan->engine == ENGINE_SQLITE && sql_has_word(scan, 0, "in") && outline_sees_name(outliner))
            outline_table_after_in(outliner);
        else if ((edges & EDGE_WHEN) && sql_has_word(scan, 0, open_cases ? "case end" : "case"))
            open_cases = sql_token(scan, 0)->keyword == KEYWORD_END ? open_cases - 1 : open_cases + 1;
    }
    if (!(edge & (edges | EDGE_END)))
        outline_lose_way(outliner);
    return outline_since(outliner, start);
}

Str outline_group(Outliner *outliner) {
    if (!outline_open(outliner))
        return (Str){ 0 };
    const char *start = outline_here(outliner);
    outline_statement(outliner, 0, STANDS_INSIDE);
    Str inside = outline_since(outliner, start);
    outline_close(outliner);
    return inside;
}

/* ---- The whole */

static void outline_explained(Outliner *outliner) {
    Outline *outline = outliner->outline;
    const char *start = outline_here(outliner);
    const Token *first = outline_next(outliner);
    if (first->kind == TOKEN_OPEN || outline_starts_query(first) || outline_sees_write(outliner))
        outline_statement(outliner, 0, STANDS_OUTERMOST);
    else if (!outline_ddl(outliner) && !outline->unplaced)
        outline->unplaced = "it is no query, write or change to a table";
    if (outline_next(outliner)->kind != TOKEN_END)
        outline_lose_way(outliner);
    if (!outline->main.ptr)
        outline->main.ptr = start;
}

void outline_lead(SqlScan *scan) {
    Outline *outline = scan->outline;
    Outliner outliner = { .scan = scan, .arena = scan->arena, .outline = outline, .end = sql_token(scan, 1)->text.ptr };
    while (outline_next(&outliner)->kind == TOKEN_HINT)
        sql_step(scan);
    if (outline_take_word(&outliner, "explain describe desc analyze")) {
        if (scan->nest->clause != CLAUSE_START || scan->has_ended) {
            outline->unplaced = "it is no query, write or change to a table";
            return;
        }
        outline->explained.ptr = outline_here(&outliner);
        outline->is_executed = !scan->plans_only;
    }
    outline_explained(&outliner);
}

void outline_finish(SqlScan *scan, Str body) {
    Outline *outline = scan->outline;
    const char *end = body.ptr + body.len;
    if (!outline->main.ptr || outline->main.ptr >= end)
        outline->main.ptr = body.ptr;
    outline->main.len = (size_t)(end - outline->main.ptr);
    if (outline->explained.ptr)
        outline->explained.len = (size_t)(end - outline->explained.ptr);
    if (outline->write_count && !outline->writes[outline->write_count - 1].is_nested)
        outline->write = &outline->writes[outline->write_count - 1];
    if (!outline->unplaced && outline->write_count != scan->write_count)
        outline->unplaced = "it holds a write where agentdb expects none";
}
