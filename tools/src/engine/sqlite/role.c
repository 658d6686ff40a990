/* SQLite has no roles: the file's permissions decide. */
#include "engine/sqlite/engine.h"

#ifndef AGENTDB_OMIT_SQLITE

#include "engine/health/role_sql.h"

#include <unistd.h>

bool role_in_sqlite(Role *role) {
    const char *path = role->session->target->database;
    if (!role_ask(role, "SELECT 'SQLite ' || sqlite_version() AS version"))
        return false;
    if (strcmp(path, ":memory:") == 0)
        return role_conclude(role, ROLE_CAN_WRITE, "the database is in memory");
    return access(path, W_OK) == 0 ? role_conclude(role, ROLE_CAN_WRITE, "this user may write the file")
                                   : role_conclude(role, ROLE_ONLY_READS, "this user may not write the file");
}

#endif
