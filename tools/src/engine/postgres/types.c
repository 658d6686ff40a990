#include "engine/postgres/types.h"

#include "base/number.h"
#include "base/text.h"

#ifndef AGENTDB_OMIT_POSTGRES
#define POSTGRES_TYPE(oid, array_oid, name, form) \
    { oid, name, form, 0, ',' }, {                \
        array_oid, name "[]", form, 1, ','        \
    }

/* These numbers are fixed for good. Every type that is not read as plain text must be here. */
static const PostgresType postgres_common_types[] = {
    POSTGRES_TYPE(23, 1007, "integer", POSTGRES_INTEGER),
    POSTGRES_TYPE(25, 1009, "text", POSTGRES_TEXT),
    POSTGRES_TYPE(20, 1016, "bigint", POSTGRES_INTEGER),
    POSTGRES_TYPE(16, 1000, "boolean", POSTGRES_BOOLEAN),
    POSTGRES_TYPE(17, 1001, "bytea", POSTGRES_BYTES),
    POSTGRES_TYPE(18, 1002, "\"char\"", POSTGRES_TEXT),
    POSTGRES_TYPE(19, 1003, "name", POSTGRES_TEXT),
    POSTGRES_TYPE(21, 1005, "smallint", POSTGRES_INTEGER),
    POSTGRES_TYPE(26, 1028, "oid", POSTGRES_INTEGER),
    POSTGRES_TYPE(114, 199, "json", POSTGRES_JSON),
    POSTGRES_TYPE(142, 143, "xml", POSTGRES_TEXT),
    POSTGRES_TYPE(650, 651, "cidr", POSTGRES_TEXT),
    POSTGRES_TYPE(700, 1021, "real", POSTGRES_FLOAT),
    POSTGRES_TYPE(701, 1022, "double precision", POSTGRES_FLOAT),
    POSTGRES_TYPE(790, 791, "money", POSTGRES_TEXT),
    POSTGRES_TYPE(869, 1041, "inet", POSTGRES_TEXT),
    POSTGRES_TYPE(1042, 1014, "character", POSTGRES_TEXT),
    POSTGRES_TYPE(1043, 1015, "character varying", POSTGRES_TEXT),
    POSTGRES_TYPE(1082, 1182, "date", POSTGRES_DATE),
    POSTGRES_TYPE(1083, 1183, "time without time zone", POSTGRES_TIME),
    POSTGRES_TYPE(1114, 1115, "timestamp without time zone", POSTGRES_DATE),
    POSTGRES_TYPE(1184, 1185, "timestamp with time zone", POSTGRES_DATE),
    POSTGRES_TYPE(1186, 1187, "interval", POSTGRES_INTERVAL),
    POSTGRES_TYPE(1266, 1270, "time with time zone", POSTGRES_TIME),
    POSTGRES_TYPE(1700, 1231, "numeric", POSTGRES_DECIMAL),
    POSTGRES_TYPE(1790, 2201, "refcursor", POSTGRES_TEXT),
    POSTGRES_TYPE(2205, 2210, "regclass", POSTGRES_TEXT),
    POSTGRES_TYPE(2249, 2287, "record", POSTGRES_TEXT),
    POSTGRES_TYPE(2950, 2951, "uuid", POSTGRES_TEXT),
    POSTGRES_TYPE(3614, 3643, "tsvector", POSTGRES_TEXT),
    POSTGRES_TYPE(3802, 3807, "jsonb", POSTGRES_JSON),
    { 2277, "anyarray", POSTGRES_TEXT, 1, ',' },
    { 2278, "void", POSTGRES_TEXT, 0, ',' },
};

/* Follows each type through its domains and arrays. It may run under any search path, so all is qualified. */
static const char postgres_types_sql[] =
    "WITH RECURSIVE chain(asked, reached, nesting, steps) AS ("
    " SELECT o, o, 0, 0 FROM pg_catalog.unnest($1::pg_catalog.oid[]) o"
    " UNION ALL"
    " SELECT asked, CASE WHEN is_array THEN typelem ELSE typbasetype END,"
    "  nesting OPERATOR(pg_catalog.+) is_array::pg_catalog.int4, steps OPERATOR(pg_catalog.+) 1"
    " FROM chain JOIN pg_catalog.pg_type t ON t.oid OPERATOR(pg_catalog.=) reached,"
    "  LATERAL (SELECT typtype OPERATOR(pg_catalog.=) 'd', typtype OPERATOR(pg_catalog.<>) 'd' AND"
    "   typoutput OPERATOR(pg_catalog.=) 'pg_catalog.array_out'::pg_catalog.regproc) kind(is_domain, is_array)"
    " WHERE is_domain OR is_array)"
    " SELECT DISTINCT ON (asked) asked, pg_catalog.format_type(asked, NULL), reached, nesting, typdelim"
    " FROM chain JOIN pg_catalog.pg_type t ON t.oid OPERATOR(pg_catalog.=) reached ORDER BY asked, steps DESC";

static const PostgresType *postgres_type_among(const PostgresType *types, size_t count, Oid oid) {
    for (size_t i = 0; i < count; i++)
        if (types[i].oid == oid)
            return &types[i];
    return NULL;
}

static const PostgresType *postgres_common_type(Oid oid) {
    return postgres_type_among(postgres_common_types, COUNT_OF(postgres_common_types), oid);
}

bool postgres_types_recall(const PostgresConn *conn, PostgresType *types, size_t count) {
    bool all_known = true;
    for (size_t i = 0; i < count; i++) {
        const PostgresType *known = postgres_common_type(types[i].oid);
        if (known || (known = postgres_type_among(conn->types, conn->type_count, types[i].oid)))
            types[i] = *known;
        else
            all_known = false;
    }
    return all_known;
}

static int64_t postgres_catalog_number(const PGresult *result, int row, int column) {
    int64_t number = 0;
    number_to_integer(str_of(PQgetvalue(result, row, column)), &number);
    return number;
}

static void postgres_types_remember(PostgresConn *conn, const PGresult *result) {
    for (int row = 0; row < PQntuples(result) && PQnfields(result) == 5; row++) {
        const PostgresType *innermost = postgres_common_type((Oid)postgres_catalog_number(result, row, 2));
        PostgresType *type = ARENA_PUSH(&conn->type_memory, conn->types, conn->type_count);
        if (type)
            *type = (PostgresType){
                .oid = (Oid)postgres_catalog_number(result, row, 0),
                .name = arena_string(&conn->type_memory, str_of(PQgetvalue(result, row, 1))),
                .form = innermost ? innermost->form : POSTGRES_TEXT,
                .nesting = (int)postgres_catalog_number(result, row, 3),
                .delimiter = *PQgetvalue(result, row, 4),
            };
    }
}

bool postgres_types_look_up(PostgresLink *link, PostgresType *types, size_t count) {
    PostgresConn *conn = link->conn;
    if (postgres_types_recall(conn, types, count))
        return true;
    Buffer list = { .arena = &link->call->arena };
    for (size_t i = 0; i < count; i++)
        if (!types[i].name)
            buffer_printf(&list, "%c%u", list.len ? ',' : '{', types[i].oid);
    buffer_add_char(&list, '}');
    const char *oids = buffer_text(&list).ptr;
    postgres_send_bound(link, postgres_types_sql, 1, &oids);
    postgres_send_sync(link);
    PGresult *result = postgres_last_before_sync(link);
    postgres_types_remember(conn, result);
    PQclear(result);
    if (conn->type_memory.exhausted) {
        postgres_types_forget(conn);
        return call_out_of_memory(link->call);
    }
    postgres_types_recall(conn, types, count);
    return call_ok(link->call);
}

void postgres_types_forget(PostgresConn *conn) {
    arena_free(&conn->type_memory);
    conn->type_memory = (Arena){ 0 };
    conn->types = NULL;
    conn->type_count = 0;
}
#endif
