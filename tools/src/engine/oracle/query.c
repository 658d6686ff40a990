#include "engine/oracle/query.h"

#ifndef AGENTDB_OMIT_ORACLE

#include "base/name_map.h"
#include "base/number.h"
#include "engine/oracle/errors.h"
#include "engine/oracle/number.h"
#include "guard/classify.h"
#include "guard/sql/tokenizer.h"

/* Longer text goes as LONG, which only a LOB or LONG column takes. */
enum { ORACLE_MAX_VARCHAR = 32767 };

/* ---- Parameters */

/* The client reads this when the statement runs, and PL/SQL may write to it. */
typedef struct {
    void *data;
    uint32_t length;
    uint16_t type;
    int16_t indicator;
    union {
        OracleNumber number;
        double real;
    } room;
} OracleParam;

/* To Oracle the empty string is NULL. */
static void oracle_param_from_text(Arena *arena, OracleParam *param, Str text) {
    Str copy = arena_copy(arena, text);
    param->data = (char *)copy.ptr;
    param->length = (uint32_t)copy.len;
    param->type = copy.len > ORACLE_MAX_VARCHAR ? SQLT_LNG : SQLT_CHR;
    param->indicator = copy.len ? 0 : OCI_IND_NULL;
}

static bool oracle_param_from_number(Call *call, OracleParam *param, Str digits) {
    *param = (OracleParam){ .data = &param->room, .length = sizeof(OracleNumber), .type = SQLT_VNU };
    if (oracle_number_parse(digits, &param->room.number))
        return true;
    param->length = sizeof(double);
    param->type = SQLT_BDOUBLE;
    return (number_is_safe(digits) && number_to_double(digits, &param->room.real)) ||
           call_fail(call, ERROR_VALIDATION, "Round it to 38 digits, or give it as a string.",
                     "cannot bind a number that neither NUMBER nor BINARY_DOUBLE holds exactly");
}

static bool oracle_param_from_json(Call *call, OracleParam *param, const Json *value) {
    switch (value->type) {
    case JSON_FALSE: return oracle_param_from_number(call, param, STR("0"));
    case JSON_TRUE: return oracle_param_from_number(call, param, STR("1"));
    case JSON_NUMBER: return oracle_param_from_number(call, param, value->text);
    case JSON_NULL: oracle_param_from_text(&call->arena, param, STR("")); break;
    case JSON_STRING: oracle_param_from_text(&call->arena, param, value->text); break;
    case JSON_ARRAY:
    case JSON_OBJECT: oracle_param_from_text(&call->arena, param, json_compact(&call->arena, value)); break;
    }
    return call_ok(call);
}

static bool oracle_bind_value(OracleQuery *query, Str placeholder, const Json *value) {
    OracleLink *link = query->link;
    OracleParam *param = ARENA_NEW(&link->call->arena, OracleParam);
    if (!param)
        return call_out_of_memory(link->call);
    void *bind = NULL; /* the statement owns it */
    return oracle_param_from_json(link->call, param, value) &&
           oracle_ok(link, link->conn->oci.BindByName2(query->handle, &bind, link->conn->error, placeholder.ptr,
                                                       (int32_t)placeholder.len, param->data,
                                                       param->length ? param->length : 1, param->type,
                                                       &param->indicator, &param->length, NULL, 0, NULL, OCI_DEFAULT));
}

/* Binding by position would give the first value to a :2 that comes first, so all is bound by name: :N takes
 * the Nth value, and other names take theirs in order of first appearance. */
static bool oracle_bind(OracleQuery *query, const Statement *statement) {
    Call *call = query->link->call;
    size_t count = 0, named = 0;
    const Json **values = ARENA_ARRAY(&call->arena, const Json *, statement->params->count);
    if (!values)
        return call_out_of_memory(call);
    JSON_EACH (value, statement->params)
        values[count++] = value;

    NameMap bound = { .arena = &call->arena };
    Statement outlined = *statement;
    if (!outlined.outline)
        classify(&call->arena, &outlined, NULL);
    for (size_t i = 0; i < outlined.outline->placeholder_count; i++) {
        OutlinePlaceholder placeholder = outlined.outline->placeholders[i];
        Str name = str_of(str_lower(&call->arena, placeholder.text));
        if (name_map_get(&bound, name))
            continue;
        named += !char_is_digit(placeholder.text.ptr[1]);
        if (!name_map_put(&bound, name, 0))
            return call_out_of_memory(call);
        if (placeholder.index >= count || (named && named != bound.count))
            return call_fail(call, ERROR_VALIDATION,
                             "Number the placeholders from :1, or name them all, and give a value for each in params.",
                             "cannot tell which value \"%.*s\" takes", STR_ARG(placeholder.text));
        if (!oracle_bind_value(query, placeholder.text, values[placeholder.index]))
            return false;
    }
    return call_ok(call);
}

/* ---- Statements */

bool oracle_query_prepare(OracleQuery *query, OracleLink *link, Str sql) {
    OracleConn *conn = link->conn;
    *query = (OracleQuery){ .link = link, .sql = sql };
    void *handle = NULL;
    if (!call_ok(link->call) ||
        !oracle_ok(link, conn->oci.StmtPrepare2(conn->service, &handle, conn->error, sql.ptr, (uint32_t)sql.len, NULL,
                                                0, OCI_NTV_SYNTAX, OCI_DEFAULT)))
        return false;
    query->handle = handle;
    uint16_t type = 0;
    bool is_known = oracle_get(link, handle, OCI_HTYPE_STMT, OCI_ATTR_STMT_TYPE, &type);
    query->gives_rows = type == OCI_STMT_SELECT;
    return is_known;
}

/* Oracle refuses a final semicolon in SQL and demands one in PL/SQL, and the verdict's body is cut to suit. */
bool oracle_query_prepare_statement(OracleQuery *query, OracleLink *link, const Statement *statement) {
    Str text = statement->text, body = statement->verdict.body.ptr ? statement->verdict.body : text;
    uint8_t is_returning = 0;
    if (!oracle_query_prepare(query, link, body) ||
        !oracle_get(link, query->handle, OCI_HTYPE_STMT, OCI_ATTR_STMT_IS_RETURNING, &is_returning))
        return false;
    if (is_returning)
        return call_fail(link->call, ERROR_VALIDATION, "Leave the clause out, and read the rows afterwards.",
                         "cannot run RETURNING INTO: params only carry values in");
    query->shift = (int64_t)utf8_count((Str){ text.ptr, (size_t)(body.ptr - text.ptr) });
    return !statement->params || !statement->params->count || oracle_bind(query, statement);
}

/* "E"."SALRY": invalid identifier */
static const char *oracle_quoted_name_in(Arena *arena, Str message) {
    Buffer name = { .arena = arena };
    for (Str part; str_take(&message, name.len ? ".\"" : "\"") && str_cut(message, '"', &part, &message);)
        buffer_printf(&name, "%s%.*s", name.len ? "." : "", STR_ARG(part));
    return name.len ? buffer_text(&name).ptr : NULL;
}

/* Before version 23 the message does not say which table is missing, but the offset points at it. */
static const char *oracle_name_at(Arena *arena, const char *sql) {
    Token token;
    tokenizer_next(&(Tokenizer){ .engine = ENGINE_ORACLE, .at = sql }, &token);
    return token_is_name(&token) ? arena_string(arena, token_name(&token)) : NULL;
}

static void oracle_locate_error(OracleQuery *query) {
    OracleLink *link = query->link;
    Arena *arena = &link->call->arena;
    Error *error = &link->call->error;
    uint16_t offset = 0;
    link->conn->oci.AttrGet(query->handle, OCI_HTYPE_STMT, &offset, NULL, OCI_ATTR_PARSE_ERROR_OFFSET,
                            link->conn->error);
    bool is_located = offset && offset <= query->sql.len && query->sql.len <= UINT16_MAX;
    int64_t position = is_located ? 1 + query->shift + (int64_t)utf8_count((Str){ query->sql.ptr, offset }) : 0;
    error->position = position > 0 ? (size_t)position : 0;

    if (link->last_code == ORA_INVALID_IDENTIFIER)
        error->unknown_name = oracle_quoted_name_in(arena, str_of(error->message));
    else if (link->last_code == ORA_NO_SUCH_TABLE && is_located)
        error->unknown_name = oracle_name_at(arena, query->sql.ptr + offset);
    if (error->unknown_name)
        error->unknown = link->last_code == ORA_NO_SUCH_TABLE ? UNKNOWN_TABLE : UNKNOWN_COLUMN;
}

bool oracle_query_execute(OracleQuery *query) {
    OracleLink *link = query->link;
    OracleConn *conn = link->conn;
    if (!oracle_may_send(link))
        return false;
    query->was_sent = conn->has_transaction = true;
    uint32_t iterations = query->gives_rows ? 0 : 1; /* a query's rows are fetched once they are described */
    int status =
        conn->oci.StmtExecute(conn->service, query->handle, conn->error, iterations, 0, NULL, NULL, OCI_DEFAULT);
    if (status == OCI_SUCCESS_WITH_INFO) {
        OracleFault warning;
        oracle_read_fault(conn, status, &warning);
        query->compiled_with_errors = warning.code == ORA_COMPILED_WITH_ERRORS;
    }
    if (oracle_ok(link, status))
        return true;
    if (link->call->error.kind == ERROR_DATABASE)
        oracle_locate_error(query);
    return false;
}

void oracle_query_close(OracleQuery *query) {
    if (query->handle)
        query->link->conn->oci.StmtRelease(query->handle, query->link->conn->error, NULL, 0, OCI_DEFAULT);
    query->handle = NULL;
}

bool oracle_execute(OracleLink *link, const char *sql) {
    OracleQuery query;
    bool done = oracle_query_prepare(&query, link, str_of(sql)) && oracle_query_execute(&query);
    oracle_query_close(&query);
    return done;
}

#endif
