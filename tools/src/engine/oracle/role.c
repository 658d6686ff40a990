/* Oracle's role, from version 12.1 */
#include "engine/oracle/engine.h"

#ifndef AGENTDB_OMIT_ORACLE

#include "engine/health/role_sql.h"
#include "guard/sql/names.h"

static const char role_oracle_query[] =
    "SELECT (SELECT 'Oracle ' || MAX(version) FROM product_component_version WHERE product LIKE 'Oracle%') "
    "AS \"version\", USER AS \"name\", SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA') AS \"schema\", COALESCE("
    "(SELECT 'it owns ' || table_name FROM user_tables WHERE ROWNUM = 1), "
    "(SELECT 'it has ' || privilege FROM session_privs WHERE privilege NOT IN ('CREATE SESSION', 'ALTER SESSION', "
    "'SET CONTAINER', 'READ ANY TABLE', 'SELECT ANY TABLE', 'SELECT ANY DICTIONARY') AND ROWNUM = 1), "
    "(SELECT 'it has ' || privilege || ' on ' || table_schema || '.' || table_name FROM "
    "(SELECT grantee, privilege, table_schema, table_name FROM all_tab_privs UNION ALL "
    "SELECT grantee, privilege, table_schema, table_name FROM all_col_privs) "
    "WHERE privilege IN ('INSERT', 'UPDATE', 'DELETE', 'ALTER', 'INDEX', 'EXECUTE', 'WRITE') "
    "AND (grantee IN (USER, 'PUBLIC') OR grantee IN (SELECT role FROM session_roles)) "
    "AND table_schema IN (SELECT username FROM all_users WHERE oracle_maintained = 'N') AND ROWNUM = 1)) "
    "AS \"way\" FROM dual";

bool ping_oracle(Session *session) {
    return session_ask_sql(session, "SELECT 1 FROM dual", NULL, &(Rows){ 0 });
}

/* READ, unlike SELECT, does not let a user lock rows. */
bool role_in_oracle(Role *role) {
    const Row *row = role_ask(role, role_oracle_query);
    if (!row)
        return false;
    ROLE_ADVISE(role, "CREATE USER " ROLE_NEW_NAME " IDENTIFIED BY \"" ROLE_NEW_PASSWORD "\";");
    ROLE_ADVISE(role, "GRANT CREATE SESSION TO " ROLE_NEW_NAME ";");
    ROLE_ADVISE(role,
                "BEGIN FOR t IN (SELECT owner, table_name FROM all_tables WHERE owner = %s AND dropped = 'NO') LOOP "
                "EXECUTE IMMEDIATE 'GRANT READ ON \"' || t.owner || '\".\"' || t.table_name || '\" TO " ROLE_NEW_NAME
                "'; END LOOP; END;",
                sql_quoted(role->arena, '\'', row_text(row, "schema").ptr));
    return role_conclude_from(role, row_text(row, "way"));
}

#endif
