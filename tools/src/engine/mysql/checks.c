#include "engine/mysql/checks.h"

#ifndef AGENTDB_OMIT_MYSQL

#include "engine/mysql/query.h"
#include "engine/writes.h"
#include "guard/classify.h"
#include "guard/sql/tokenizer.h"

#define MYDB_WRITE_VERBS "insert update delete replace"

static Token mydb_next_token(Tokenizer *tokenizer) {
    Token token;
    tokenizer_next(tokenizer, &token);
    return token;
}

/* ---- Reads */

static bool mydb_has_functions_of(Call *call, const Conn *conn, const Verdict *verdict) {
    Verdict read = { .varying_functions = verdict->varying_functions, .varying_count = verdict->varying_count };
    return classify_fits_release(&call->arena, &read, conn->is_mariadb, conn->mysql_release) ||
           call_fail(call, ERROR_POLICY, read.hint, "cannot prove that the statement only reads: %s", read.reason);
}

/* After EXPLAIN. Only FORMAT may stand before the write, so never ANALYZE. */
static MydbReading mydb_check_explain(Call *call, const Conn *conn, const Statement *statement, Tokenizer *tokenizer) {
    Token token = mydb_next_token(tokenizer);
    if (token_in(&token, "format"))
        for (int skipped = 0; skipped < 3; skipped++)
            token = mydb_next_token(tokenizer);
    if (!token_in(&token, MYDB_WRITE_VERBS " with"))
        return MYDB_REPORT;
    size_t start = (size_t)(token.text.ptr - statement->text.ptr);
    Statement inner = { .engine = ENGINE_MYSQL, .text = str_skip(statement->text, start) };
    classify(&call->arena, &inner, NULL);
    if (!inner.verdict.is_plannable || !words_contain(MYDB_WRITE_VERBS, str_of(inner.verdict.verb)))
        return MYDB_REPORT;
    return call_ok(call) && mydb_has_functions_of(call, conn, &inner.verdict) ? MYDB_PLAN_OF_WRITE : MYDB_NO_READ;
}

MydbReading mydb_check_reading(Call *call, const Conn *conn, const Statement *statement) {
    if (!mydb_has_functions_of(call, conn, &statement->verdict))
        return MYDB_NO_READ;
    Tokenizer tokenizer = { .engine = ENGINE_MYSQL, .at = statement->text.ptr };
    Token first = mydb_next_token(&tokenizer);
    if (first.kind == TOKEN_OPEN || token_in(&first, "select with values table"))
        return MYDB_QUERY;
    if (token_in(&first, "explain"))
        return mydb_check_explain(call, conn, statement, &tokenizer);
    if (token_in(&first, "show describe desc help"))
        return MYDB_REPORT;
    /* These are left to the server, which refuses them all in read-only mode, and says so itself. */
    if (token_in(&first, MYDB_WRITE_VERBS " create alter drop truncate rename"))
        return MYDB_REPORT;
    call_fail(call, ERROR_POLICY, NULL, "cannot run this as a read: it starts with \"%.*s\"",
              STR_ARG(utf8_prefix(first.text, 40)));
    return MYDB_NO_READ;
}

/* ---- Tables. Any name might be a table's or a database's, so a check can refuse too much, but never too little. */

static void mydb_add_name(Buffer *names, const Token *token) {
    if (!token_is_name(token))
        return;
    Str name = token_name(token);
    buffer_add_string(names, ", LOWER(_utf8mb4 X'");
    for (size_t i = 0; i < name.len; i += name.ptr[i] == '`' ? 2 : 1)
        buffer_add_hex(names, (Str){ name.ptr + i, 1 });
    buffer_add_string(names, "')");
}

/* The first table among the names that meets the condition, as NAME and ENGINE; a view has no engine. */
static bool mydb_find_table(MydbSession *session, Buffer *names, const char *condition, const char *found[2]) {
    Call *call = session->call;
    const char *list = buffer_text(names).ptr;
    const char *sql = arena_printf(&call->arena,
                                   "SELECT TABLE_NAME, ENGINE FROM information_schema.TABLES "
                                   "WHERE LOWER(TABLE_SCHEMA) IN (LOWER(DATABASE())%s) "
                                   "AND LOWER(TABLE_NAME) IN (NULL%s) AND %s LIMIT 1",
                                   list, list, condition);
    Statement lookup = { .engine = ENGINE_MYSQL, .text = str_of(sql) };
    MydbQuery query = { .call = call, .conn = session->conn, .statement = &lookup };
    bool has_row = call_ok(call) && mydb_query_prepare(&query) && mydb_query_execute(&query) &&
                   mydb_query_open_rows(&query, 0) && mydb_query_next_row(&query);
    for (size_t i = 0; has_row && i < 2; i++)
        found[i] = query.row.values[i].kind == VALUE_NULL ? NULL : arena_string(&call->arena, query.row.values[i].text);
    mydb_query_close(&query);
    return has_row;
}

bool mydb_check_names_no_view(MydbSession *session, const Statement *statement) {
    Buffer names = { .arena = &session->call->arena };
    Tokenizer tokenizer = { .engine = ENGINE_MYSQL, .at = statement->text.ptr };
    for (Token token = mydb_next_token(&tokenizer); token.kind != TOKEN_END; token = mydb_next_token(&tokenizer))
        mydb_add_name(&names, &token);
    const char *found[2];
    if (!mydb_find_table(session, &names, "TABLE_TYPE = 'VIEW'", found))
        return call_ok(session->call);
    return call_fail(session->call, ERROR_POLICY, "Ask for the plan of a SELECT with the same WHERE clause.",
                     "cannot plan a write that uses view \"%s\": planning may run the view's functions", found[0]);
}

/* A write's tables stand between its verb and the first of these, outside brackets. */
static bool mydb_ends_targets(const Token *token, bool adds_rows) {
    return token_in(token, "set where") ||
           (adds_rows && (token->kind == TOKEN_OPEN || token_in(token, "values select")));
}

bool mydb_check_can_roll_back(MydbSession *session, const Statement *statement) {
    Call *call = session->call;
    Buffer names = { .arena = &call->arena };
    Tokenizer tokenizer = { .engine = ENGINE_MYSQL, .at = statement->text.ptr };
    bool adds_rows = words_contain("insert replace", str_of(statement->verdict.verb));
    bool is_past_verb = false, follows_dot = false;
    size_t depth = 0;
    for (Token token = mydb_next_token(&tokenizer); token.kind != TOKEN_END; token = mydb_next_token(&tokenizer)) {
        if (token.kind == TOKEN_EXECUTABLE_COMMENT)
            return write_cannot_be_limited(call, "an executable comment can hide a table");
        if (is_past_verb && !depth && !follows_dot && mydb_ends_targets(&token, adds_rows))
            break;
        if (is_past_verb)
            mydb_add_name(&names, &token);
        is_past_verb |= !depth && token_in(&token, MYDB_WRITE_VERBS);
        depth += (size_t)((token.kind == TOKEN_OPEN) - (token.kind == TOKEN_CLOSE));
        follows_dot = token.kind == TOKEN_DOT;
    }
    const char *found[2];
    if (!mydb_find_table(session, &names,
                         "IFNULL(ENGINE, '') NOT IN "
                         "(SELECT ENGINE FROM information_schema.ENGINES WHERE TRANSACTIONS = 'YES')",
                         found))
        return call_ok(call);
    return write_cannot_be_limited(
        call, found[1] ? arena_printf(&call->arena, "table \"%s\" uses %s, which cannot roll back", found[0], found[1])
                       : arena_printf(&call->arena, "view \"%s\" may hide a table that cannot roll back", found[0]));
}

#endif
