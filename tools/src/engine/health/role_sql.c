#include "engine/health/role_sql.h"

bool role_sql_ping(Session *session) {
    return session_ask_sql(session, "SELECT 1", NULL, &(Rows){ 0 });
}

const Row *role_ask(Role *role, const char *sql) {
    Rows rows;
    if (!session_ask_sql(role->session, sql, NULL, &rows))
        return NULL;
    if (!rows.count) {
        call_fail(role->session->call, ERROR_DATABASE, NULL, "the server does not say who is logged in");
        return NULL;
    }
    role->version = row_text(rows.items, "version").ptr;
    role->name = row_text(rows.items, "name").len ? row_text(rows.items, "name").ptr : NULL;
    return rows.items;
}

bool role_conclude_from(Role *role, Str way_to_write) {
    return way_to_write.len ? role_conclude(role, ROLE_CAN_WRITE, way_to_write.ptr)
                            : role_conclude(role, ROLE_ONLY_READS, "it owns no table and has no privilege that writes");
}
