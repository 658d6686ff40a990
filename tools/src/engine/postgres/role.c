/* PostgreSQL's role. Every role that SET ROLE could reach counts, whether or not it is inherited. */
#include "engine/postgres/engine.h"

#ifndef AGENTDB_OMIT_POSTGRES

#include "engine/health/role_sql.h"
#include "guard/sql/names.h"

static const char role_postgres_query[] =
    "WITH mine AS (SELECT * FROM pg_roles WHERE pg_has_role(session_user, oid, 'MEMBER')), "
    "homes AS (SELECT * FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname <> 'information_schema') "
    "SELECT 'PostgreSQL ' || split_part(current_setting('server_version'), ' ', 1) AS version, session_user AS name, "
    "COALESCE((SELECT 'it is a superuser' FROM mine WHERE rolsuper LIMIT 1), "
    "(SELECT 'it may change ' || c.oid::regclass FROM pg_class c, mine r WHERE c.relnamespace IN (SELECT oid FROM "
    "homes) "
    "AND CASE WHEN c.relkind = 'S' THEN has_sequence_privilege(r.oid, c.oid, 'USAGE, UPDATE') "
    "WHEN c.relkind IN ('r', 'p', 'f', 'v', 'm') THEN c.relowner = r.oid "
    "OR has_table_privilege(r.oid, c.oid, 'DELETE, TRUNCATE, TRIGGER') "
    "OR has_any_column_privilege(r.oid, c.oid, 'INSERT, UPDATE') END LIMIT 1), "
    "(SELECT 'it may create objects in schema ' || quote_ident(nspname) FROM homes h, mine r "
    "WHERE has_schema_privilege(r.oid, h.oid, 'CREATE') LIMIT 1), "
    "(SELECT 'it may create schemas' FROM mine WHERE has_database_privilege(oid, current_database(), 'CREATE') LIMIT "
    "1), "
    "(SELECT 'it may create roles or databases' FROM mine WHERE rolcreaterole OR rolcreatedb LIMIT 1), "
    "(SELECT 'it is a member of ' || rolname FROM mine "
    "WHERE rolname IN ('pg_write_all_data', 'pg_write_server_files', 'pg_execute_server_program') LIMIT 1)) AS way, "
    "(SELECT p.oid::regproc::text FROM pg_proc p, mine r WHERE p.prosecdef AND p.pronamespace IN (SELECT oid FROM "
    "homes) "
    "AND p.prorettype NOT IN ('trigger'::regtype, 'event_trigger'::regtype) "
    "AND has_schema_privilege(r.oid, p.pronamespace, 'USAGE') AND has_function_privilege(r.oid, p.oid, 'EXECUTE') "
    "LIMIT 1) AS definer, quote_ident(current_database()) AS database, "
    "(SELECT string_agg(quote_ident(nspname), ', ' ORDER BY nspname) FROM homes "
    "WHERE has_schema_privilege(oid, 'USAGE')) AS schemas, "
    "(SELECT string_agg(quote_ident(nspname), ', ' ORDER BY nspname) FROM homes "
    "WHERE has_schema_privilege('public', oid, 'CREATE')) AS open_schemas";

bool role_in_postgres(Role *role) {
    const Row *row = role_ask(role, role_postgres_query);
    if (!row)
        return false;
    Str schemas = row_text(row, "schemas"), open_schemas = row_text(row, "open_schemas");
    Str way = row_text(row, "way"), definer = row_text(row, "definer");
    ROLE_ADVISE(role, "CREATE ROLE " ROLE_NEW_NAME " LOGIN PASSWORD '" ROLE_NEW_PASSWORD "';");
    ROLE_ADVISE(role, "GRANT CONNECT ON DATABASE %s TO " ROLE_NEW_NAME ";", row_text(row, "database").ptr);
    if (schemas.len) {
        ROLE_ADVISE(role, "GRANT USAGE ON SCHEMA %s TO " ROLE_NEW_NAME ";", schemas.ptr);
        ROLE_ADVISE(role, "GRANT SELECT ON ALL TABLES IN SCHEMA %s TO " ROLE_NEW_NAME ";", schemas.ptr);
        ROLE_ADVISE(role, "ALTER DEFAULT PRIVILEGES FOR ROLE %s GRANT SELECT ON TABLES TO " ROLE_NEW_NAME ";",
                    sql_name(role->arena, ENGINE_POSTGRES, str_of(role->name).ptr));
    }
    if (open_schemas.len)
        ROLE_ADVISE(role, "REVOKE CREATE ON SCHEMA %s FROM PUBLIC; -- affects every role that has no grant of its own",
                    open_schemas.ptr);
    role->needs_strict_guard = way.len || definer.len;
    if (way.len || !definer.len)
        return role_conclude_from(role, way);
    return role_conclude(role, ROLE_UNKNOWN,
                         arena_printf(role->arena,
                                      "it has no privilege that writes, but may call %s, which runs with "
                                      "its owner's",
                                      definer.ptr));
}

#endif
