/* MySQL's role. A privilege that is not listed here counts as one that writes. */
#include "engine/mysql/engine.h"

#ifndef AGENTDB_OMIT_MYSQL

#include "engine/health/role_sql.h"
#include "guard/sql/names.h"

static bool role_my_only_reads(Str privilege) {
    static const char *const harmless[] = {
        "USAGE",         "SELECT",          "SHOW VIEW",           "SHOW DATABASES",          "SHOW_ROUTINE",
        "PROCESS",       "LOCK TABLES",     "REPLICATION CLIENT",  "REPLICATION SLAVE",       "BINLOG MONITOR",
        "SLAVE MONITOR", "REPLICA MONITOR", "SHOW CREATE ROUTINE", "CREATE TEMPORARY TABLES",
    };
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        if (str_is(privilege, harmless[i]))
            return true;
    return false;
}

/* Reads GRANT a, b (columns) ON what TO …, or GRANT role, role TO …. What follows TO may hold a password's hash. */
static void role_my_judge_grant(Role *role, const char *grant, Str active_roles) {
    Tokenizer tokenizer = { .engine = ENGINE_MYSQL, .at = grant };
    Token token;
    tokenizer_next(&tokenizer, &token);
    if (!token_in(&token, "grant"))
        return;
    Str writing = STR(""), idle_role = STR("");
    do {
        tokenizer_next(&tokenizer, &token);
        Token first = token;
        Str item = { token.text.ptr, 0 };
        for (; token.kind == TOKEN_WORD && !token_in(&token, "on to"); tokenizer_next(&tokenizer, &token))
            item.len = (size_t)(token.text.ptr - item.ptr) + token.text.len;
        for (int depth = 0;
             token.kind != TOKEN_END && (depth || !(token.kind == TOKEN_COMMA || token_in(&token, "on to")));
             tokenizer_next(&tokenizer, &token))
            depth += (token.kind == TOKEN_OPEN) - (token.kind == TOKEN_CLOSE);
        if (!writing.len && !role_my_only_reads(item))
            writing = item;
        if (!str_contains(active_roles, arena_string(role->arena, first.text)))
            idle_role = first.text;
    } while (token.kind == TOKEN_COMMA);

    if (!token_in(&token, "on")) {
        if (idle_role.len)
            role_conclude(role, ROLE_UNKNOWN,
                          arena_printf(role->arena, "it may switch to role %.*s", STR_ARG(idle_role)));
        return;
    }
    const char *scope = tokenizer.at;
    while (token.kind != TOKEN_END && !token_in(&token, "to"))
        tokenizer_next(&tokenizer, &token);
    if (writing.len)
        role_conclude(role, ROLE_CAN_WRITE,
                      arena_printf(role->arena, "it has %.*s on %.*s", STR_ARG(writing),
                                   STR_ARG(str_trim((Str){ scope, (size_t)(token.text.ptr - scope) }))));
}

/* In a grant, _ and % in a database's name are wildcards. */
static const char *role_my_scope(Arena *arena, Str database) {
    Buffer pattern = { .arena = arena };
    for (size_t i = 0; i < database.len; i++)
        buffer_printf(&pattern, strchr("_%\\", database.ptr[i]) ? "\\%c" : "%c", database.ptr[i]);
    return database.len ? sql_name(arena, ENGINE_MYSQL, buffer_text(&pattern).ptr) : "CHOOSE_A_DATABASE";
}

bool role_in_mysql(Role *role) {
    enum { FIRST_WITH_ROLES = 80000 };
    const Conn *conn = role->session->conn;
    bool is_mariadb = conn->is_mariadb;
    const char *roles = is_mariadb                                ? "CONCAT('`', CURRENT_ROLE(), '`')"
                        : conn->mysql_release >= FIRST_WITH_ROLES ? "CURRENT_ROLE()"
                                                                  : "NULL";
    const Row *row = role_ask(role, arena_printf(role->arena,
                                                 "SELECT SUBSTRING_INDEX(VERSION(), '-', 1) AS version, CURRENT_USER() "
                                                 "AS name, DATABASE() AS db, %s AS roles",
                                                 roles));
    Rows grants;
    if (!row || !session_ask_sql(role->session, "SHOW GRANTS", NULL, &grants))
        return false;
    role->version = arena_printf(role->arena, "%s %s", is_mariadb ? "MariaDB" : "MySQL", role->version);
    role_conclude(role, ROLE_ONLY_READS, "it has no privilege that writes");
    for (size_t i = 0; i < grants.count && role->power != ROLE_CAN_WRITE; i++)
        role_my_judge_grant(role, grants.items[i].values[0].text.ptr, row_text(row, "roles"));
    ROLE_ADVISE(role, "CREATE USER '" ROLE_NEW_NAME "'@'%%' IDENTIFIED BY '" ROLE_NEW_PASSWORD "';");
    ROLE_ADVISE(role, "GRANT SELECT, SHOW VIEW ON %s.* TO '" ROLE_NEW_NAME "'@'%%';",
                role_my_scope(role->arena, row_text(row, "db")));
    return true;
}

#endif
