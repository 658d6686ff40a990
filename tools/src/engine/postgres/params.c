#include "engine/postgres/params.h"

#include "engine/postgres/types.h"
#include "engine/postgres/values.h"

#ifndef AGENTDB_OMIT_POSTGRES
enum { POSTGRES_MAX_PARAMS = 65535 };

static bool postgres_take_param_types(PostgresLink *link, PGresult *description, PostgresType *types, size_t count) {
    for (int i = 0; i < (int)count && i < PQnparams(description); i++)
        types[i].oid = PQparamtype(description, i);
    PQclear(description);
    return call_ok(link->call) && postgres_types_look_up(link, types, count);
}

bool postgres_must_describe(const Statement *statement) {
    JSON_EACH (value, statement->params)
        if (value->type == JSON_ARRAY)
            return true;
    return false;
}

bool postgres_bind(PostgresLink *link, const Statement *statement, PostgresDescribe *describe, PostgresParams *params) {
    Call *call = link->call;
    const Json *given = statement->params;
    if (!given || !given->count)
        return true;
    if (given->count > POSTGRES_MAX_PARAMS)
        return call_fail(call, ERROR_VALIDATION, "Pass the values as one array, as in: id = ANY($1).",
                         "cannot bind more than %d parameters", POSTGRES_MAX_PARAMS);
    for (const Json *node = given->first; node; node = json_walk(given, node)) {
        if (node->type == JSON_STRING && !json_string(node))
            return call_fail(call, ERROR_VALIDATION, "PostgreSQL's text cannot hold NUL. Pass bytes as \\x and hex.",
                             "cannot bind a parameter that holds a NUL character");
    }
    PostgresType *types = ARENA_ARRAY(&call->arena, PostgresType, given->count);
    params->values = ARENA_ARRAY(&call->arena, const char *, given->count);
    if (!types || !params->values ||
        (postgres_must_describe(statement) &&
         !postgres_take_param_types(link, describe(link, statement->text.ptr), types, given->count)))
        return call_ok(call);
    JSON_EACH (value, given) {
        params->values[params->count] = postgres_parameter(&call->arena, &types[params->count], value);
        params->count++;
    }
    return call_ok(call);
}
#endif
