/* MySQL's role. A privilege that is not listed here counts as one that writes. */
#include "engine/mysql/engine.h"

#ifndef AGENTDB_OMIT_MYSQL

#include "engine/health/role_sql.h"
#include "engine/mysql/grants.h"
#include "guard/sql/names.h"

static bool role_my_only_reads(Str privilege) {
    static const char *const harmless[] = {
        "USAGE",         "SELECT",          "SHOW VIEW",           "SHOW DATABASES",          "SHOW_ROUTINE",
        "PROCESS",       "LOCK TABLES",     "REPLICATION CLIENT",  "REPLICATION SLAVE",       "BINLOG MONITOR",
        "SLAVE MONITOR", "REPLICA MONITOR", "SHOW CREATE ROUTINE", "CREATE TEMPORARY TABLES",
    };
    return STR_IS_AMONG(privilege, harmless);
}

static void role_my_judge_grant(Role *role, const MyGrant *grant, Str active_roles) {
    for (size_t i = 0; i < grant->items.count && role->power != ROLE_CAN_WRITE; i++) {
        const char *item = grant->items.items[i];
        if (!grant->scope.len && !str_contains(active_roles, item))
            role_conclude(role, ROLE_UNKNOWN, arena_printf(role->arena, "it may switch to role %s", item));
        if (grant->scope.len && !role_my_only_reads(str_of(item)))
            role_conclude(role, ROLE_CAN_WRITE,
                          arena_printf(role->arena, "it has %s on %.*s", item, STR_ARG(grant->scope)));
    }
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
    ServerReading server = session_reading(role->session);
    bool is_mariadb = server.is_mariadb;
    const char *roles = is_mariadb                           ? "CONCAT('`', CURRENT_ROLE(), '`')"
                        : server.release >= FIRST_WITH_ROLES ? "CURRENT_ROLE()"
                                                             : "NULL";
    const Row *row = role_ask(role, arena_printf(role->arena,
                                                 "SELECT SUBSTRING_INDEX(VERSION(), '-', 1) AS version, CURRENT_USER() "
                                                 "AS name, DATABASE() AS db, %s AS roles",
                                                 roles));
    MyGrants grants;
    if (!row || !my_grants_read(role->session, &grants))
        return false;
    role->version = arena_printf(role->arena, "%s %s", is_mariadb ? "MariaDB" : "MySQL", role->version);
    role_conclude(role, ROLE_ONLY_READS, "it has no privilege that writes");
    for (size_t i = 0; i < grants.count; i++)
        role_my_judge_grant(role, &grants.items[i], row_text(row, "roles"));
    ROLE_ADVISE(role, "CREATE USER '" ROLE_NEW_NAME "'@'%%' IDENTIFIED BY '" ROLE_NEW_PASSWORD "';");
    ROLE_ADVISE(role, "GRANT SELECT, SHOW VIEW ON %s.* TO '" ROLE_NEW_NAME "'@'%%';",
                role_my_scope(role->arena, row_text(row, "db")));
    return true;
}

#endif
