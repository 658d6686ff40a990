#include "engine/mysql/grants.h"

#ifndef AGENTDB_OMIT_MYSQL

#include "guard/sql/names.h"

#include <fnmatch.h>

/* Reads up to the comma, ON or TO that ends it. */
static Str my_grant_read_item(Tokenizer *tokenizer, Token *token) {
    tokenizer_next(tokenizer, token);
    Str item = token->text;
    for (; token->kind == TOKEN_WORD && !token_in(token, "on to"); tokenizer_next(tokenizer, token))
        item.len = (size_t)(token->text.ptr - item.ptr) + token->text.len;
    for (int depth = 0;
         token->kind != TOKEN_END && (depth || !(token->kind == TOKEN_COMMA || token_in(token, "on to")));
         tokenizer_next(tokenizer, token))
        depth += token_nesting(token);
    return item;
}

/* Under ANSI_QUOTES the server writes names in double quotes. */
static const char *my_grant_name(Arena *arena, const Token *token) {
    return token_is_symbol(token, '*') ? NULL : sql_name_of_token(arena, ENGINE_MYSQL, token);
}

/* Reads GRANT a, b (columns) ON what TO …, or GRANT role, role TO …. What follows TO may hold a password's hash. */
static MyGrant my_grant_parse(Arena *arena, const char *line) {
    MyGrant grant = { 0 };
    Tokenizer tokenizer = { .engine = ENGINE_MYSQL, .at = line };
    Token token, before[3] = { 0 };
    tokenizer_next(&tokenizer, &token);
    if (!token_in(&token, "grant"))
        return grant;
    do
        names_add(arena, &grant.items, arena_string(arena, my_grant_read_item(&tokenizer, &token)));
    while (token.kind == TOKEN_COMMA);
    if (!token_in(&token, "on"))
        return grant;
    const char *scope = tokenizer.at;
    for (; token.kind != TOKEN_END && !token_in(&token, "to"); tokenizer_next(&tokenizer, &token))
        before[2] = before[1], before[1] = before[0], before[0] = token;
    grant.scope = str_trim((Str){ scope, (size_t)(token.text.ptr - scope) });
    bool has_dot = before[1].kind == TOKEN_DOT; /* PROXY is granted on a user */
    grant.database = has_dot ? my_grant_name(arena, &before[2]) : "";
    grant.table = has_dot ? my_grant_name(arena, &before[0]) : "";
    return grant;
}

bool my_grants_read(Session *session, MyGrants *grants) {
    Arena *arena = &session->call->arena;
    Rows rows;
    *grants = (MyGrants){ 0 };
    if (!session_ask_sql(session, "SHOW GRANTS", NULL, &rows))
        return false;
    for (size_t i = 0; i < rows.count && ARENA_PUSH(arena, grants->items, grants->count); i++)
        grants->items[i] = my_grant_parse(arena, rows.items[i].values[0].text.ptr);
    return call_ok(session->call);
}

static bool my_grant_pattern_matches(const char *pattern, const char *database) {
    char glob[512], *end = glob; /* a name has at most 64 characters */
    for (; *pattern && end < glob + sizeof glob - 2; pattern++) {
        bool is_escaped = *pattern == '\\' && pattern[1];
        pattern += is_escaped;
        if (!is_escaped && strchr("%_", *pattern)) {
            *end++ = *pattern == '%' ? '*' : '?';
            continue;
        }
        if (strchr("*?[\\", *pattern))
            *end++ = '\\';
        *end++ = *pattern;
    }
    *end = '\0';
    return fnmatch(glob, database, 0) == 0;
}

static bool my_grant_covers(const MyGrant *grant, const char *database, const char *table) {
    if (!grant->database || !database)
        return grant->scope.len && !grant->database;
    if (!grant->table)
        return my_grant_pattern_matches(grant->database, database);
    return table && strcmp(grant->database, database) == 0 && strcmp(grant->table, table) == 0;
}

bool my_grants_allow(MyGrants grants, const char *privilege, const char *database, const char *table) {
    for (size_t i = 0; i < grants.count; i++) {
        Names held = grants.items[i].items;
        if ((names_contain(held, privilege) || names_contain(held, "ALL PRIVILEGES")) &&
            my_grant_covers(&grants.items[i], database, table))
            return true;
    }
    return false;
}

#endif
