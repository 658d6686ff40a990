#include "engine/mysql/query.h"

#ifndef AGENTDB_OMIT_MYSQL

#include "engine/mysql/errors.h"
#include "engine/mysql/limit.h"

enum { MYDB_CANNOT_BE_PREPARED = 1295 };

static bool mydb_query_fail(MydbQuery *query) {
    MydbError error = mydb_last_error(query->conn->mysql);
    if (query->prepared && mysql_stmt_errno(query->prepared))
        error = (MydbError){ mysql_stmt_errno(query->prepared), mysql_stmt_error(query->prepared) };
    return mydb_fail(query->call, query->conn, error, query->statement->text);
}

bool mydb_query_prepare(MydbQuery *query) {
    const Json *params = query->statement->params;
    unsigned long given = params ? params->count : 0;
    Str text = query->statement->text;
    query->prepared = mysql_stmt_init(query->conn->mysql);
    if (!query->prepared)
        return call_out_of_memory(query->call);
    if (mysql_stmt_prepare(query->prepared, text.ptr, text.len)) {
        if (given || mysql_stmt_errno(query->prepared) != MYDB_CANNOT_BE_PREPARED)
            return mydb_query_fail(query);
        mydb_query_close(query);
        return true;
    }
    unsigned long wanted = mysql_stmt_param_count(query->prepared);
    if (wanted != given)
        return call_fail(query->call, ERROR_VALIDATION, "Give one value for each ?, in order.",
                         "the statement has %lu placeholders, and %s has %lu values", wanted,
                         call_argument_name(query->call, "params"), given);
    if (!given)
        return true;
    MYSQL_BIND *bindings = mydb_bind_parameters(query->call, params);
    return bindings && (!mysql_stmt_bind_param(query->prepared, bindings) || mydb_query_fail(query));
}

/* Where the server objects to a statement with our LIMIT, it gets the caller's own, to run or to complain about. */
bool mydb_query_prepare_capped(MydbQuery *query, size_t fetch_rows) {
    Call *call = query->call;
    const Statement *original = query->statement;
    Statement *capped = fetch_rows ? mydb_with_limit(&call->arena, original, fetch_rows) : NULL;
    if (capped) {
        query->statement = capped;
        if (mydb_query_prepare(query) || call->error.kind != ERROR_DATABASE)
            return call_ok(call);
        mydb_query_close(query);
        call->error = (Error){ .kind = ERROR_NONE };
        query->statement = original;
    }
    return call_ok(call) && mydb_query_prepare(query);
}

bool mydb_query_execute(MydbQuery *query) {
    Str text = query->statement->text;
    int failed = query->prepared ? mysql_stmt_execute(query->prepared)
                                 : mysql_real_query(query->conn->mysql, text.ptr, text.len);
    return !failed || mydb_query_fail(query);
}

bool mydb_query_has_columns(MydbQuery *query) {
    return query->prepared ? mysql_stmt_field_count(query->prepared) : mysql_field_count(query->conn->mysql);
}

int64_t mydb_query_affected_rows(MydbQuery *query) {
    return (int64_t)mysql_affected_rows(query->conn->mysql);
}

uint64_t mydb_query_new_id(MydbQuery *query) {
    return mysql_insert_id(query->conn->mysql);
}

bool mydb_query_open_rows(MydbQuery *query, size_t cell_bytes) {
    query->result =
        query->prepared ? mysql_stmt_result_metadata(query->prepared) : mysql_use_result(query->conn->mysql);
    if (!query->result || !mydb_row_start(&query->row, &query->call->arena, query->result, cell_bytes))
        return call_out_of_memory(query->call);
    return !query->prepared || !mysql_stmt_bind_result(query->prepared, query->row.bindings) || mydb_query_fail(query);
}

/* Connector/C stops at the packet that ends unbuffered rows without taking the count of warnings from it. */
static int mydb_query_fetch(MydbQuery *query) {
    int status = mysql_stmt_fetch(query->prepared);
#ifdef MYDB_HAS_CONNECTOR_C
    enum { END_OF_ROWS = 0xFE };
    MYSQL *mysql = query->conn->mysql;
    const unsigned char *packet = mysql->net.read_pos;
    if (status == MYSQL_NO_DATA && packet && packet[0] == END_OF_ROWS)
        mysql->warning_count = packet[1] | (unsigned)packet[2] << 8;
#endif
    return status;
}

static bool mydb_query_next_bound_row(MydbQuery *query) {
    int status = mydb_query_fetch(query);
    if (status == 0 || status == MYSQL_DATA_TRUNCATED)
        return mydb_row_take_bound(&query->row, query->prepared) || call_out_of_memory(query->call);
    return status != MYSQL_NO_DATA && mydb_query_fail(query);
}

static bool mydb_query_next_text_row(MydbQuery *query) {
    MYSQL_ROW texts = mysql_fetch_row(query->result);
    if (!texts)
        return mysql_errno(query->conn->mysql) && mydb_query_fail(query);
    mydb_row_take_text(&query->row, texts, mysql_fetch_lengths(query->result));
    return true;
}

bool mydb_query_next_row(MydbQuery *query) {
    return query->prepared ? mydb_query_next_bound_row(query) : mydb_query_next_text_row(query);
}

static void mydb_query_drop_result(MydbQuery *query) {
    mysql_free_result(query->result);
    query->result = NULL;
}

bool mydb_query_next_result(MydbQuery *query) {
    mydb_query_drop_result(query);
    if (!mysql_more_results(query->conn->mysql))
        return false;
    int status = query->prepared ? mysql_stmt_next_result(query->prepared) : mysql_next_result(query->conn->mysql);
    return status > 0 ? mydb_query_fail(query) : status == 0;
}

/* The library would skip the rest of the rows itself, and lose the count of warnings with them. */
void mydb_query_close(MydbQuery *query) {
    bool has_rows = query->prepared && query->result && call_ok(query->call);
    for (int status = 0; has_rows && (status == 0 || status == MYSQL_DATA_TRUNCATED);)
        status = mydb_query_fetch(query);
    mydb_query_drop_result(query);
    if (query->prepared)
        mysql_stmt_close(query->prepared);
    query->prepared = NULL;
}

#endif
