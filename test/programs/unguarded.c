/* unguarded ENGINE ARGUMENT…: runs SQL with no guard at all, several statements at once included.
 *   postgres URI  |  mysql HOST PORT USER DATABASE, with MYSQL_PWD  |  sqlite FILE FUNCTION…
 * Each line of input is a JSON string, or an array of them to run until one fails. Each line of output is
 * {"cells": all that they returned} or {"error": …}.
 * SQLite has no stored functions, so each FUNCTION is one that counts its calls, and returns that count. */
#include "base/json.h"
#include "base/text.h"

#include <libpq-fe.h>
#include <mysql.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

/* Returns the error, or NULL. */
typedef const char *Runner(void *connection, const char *sql, Buffer *cells);

static int add_cells(void *cells, int count, char **values, char **names) {
    (void)names;
    for (int i = 0; i < count; i++)
        buffer_printf(cells, "%s\n", values[i] ? values[i] : "NULL");
    return 0;
}

static const char *run_postgres(void *pg, const char *sql, Buffer *cells) {
    PGresult *result = PQexec(pg, sql);
    for (int row = 0; row < PQntuples(result); row++)
        for (int column = 0; column < PQnfields(result); column++)
            buffer_printf(cells, "%s\n", PQgetvalue(result, row, column));
    bool failed = PQresultStatus(result) == PGRES_FATAL_ERROR;
    PQclear(result);
    return failed ? PQerrorMessage(pg) : NULL;
}

static const char *run_mysql(void *mysql, const char *sql, Buffer *cells) {
    for (int status = mysql_query(mysql, sql); status == 0; status = mysql_next_result(mysql)) {
        MYSQL_RES *result = mysql_store_result(mysql);
        for (MYSQL_ROW row; result && (row = mysql_fetch_row(result));)
            add_cells(cells, (int)mysql_num_fields(result), row, NULL);
        mysql_free_result(result);
        if (mysql_errno(mysql)) /* asking for the next result would forget it */
            break;
    }
    return mysql_errno(mysql) ? mysql_error(mysql) : NULL;
}

static const char *run_sqlite(void *db, const char *sql, Buffer *cells) {
    return sqlite3_exec(db, sql, add_cells, cells, NULL) ? sqlite3_errmsg(db) : NULL;
}

static void count_call(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count, (void)values;
    int *calls = sqlite3_user_data(context);
    sqlite3_result_int(context, ++*calls);
}

static void serve(Runner *run, void *connection) {
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t len; (len = getline(&line, &capacity, stdin)) > 0;) {
        Arena arena = { 0 };
        Buffer cells = { .arena = &arena }, answer = { .arena = &arena };
        const Json *request = json_parse(&arena, (Str){ line, (size_t)len }, NULL);
        const char *error = json_is(request, JSON_ARRAY) ? NULL : run(connection, json_string(request), &cells);
        JSON_EACH (statement, request)
            error = error ? error : run(connection, json_string(statement), &cells);
        json_add_string(&answer, error ? str_of(error) : buffer_text(&cells));
        printf("{\"%s\":%s}\n", error ? "error" : "cells", buffer_text(&answer).ptr);
        fflush(stdout);
        arena_free(&arena);
    }
    free(line);
}

int main(int argc, char **argv) {
    if (argc == 3 && str_is(STR("postgres"), argv[1])) {
        PGconn *pg = PQconnectdb(argv[2]);
        serve(run_postgres, pg);
        PQfinish(pg);
    } else if (argc == 6 && str_is(STR("mysql"), argv[1])) {
        MYSQL *mysql = mysql_init(NULL);
        mysql_options(mysql, MYSQL_SET_CHARSET_NAME, "utf8mb4");
        mysql_real_connect(mysql, argv[2], argv[4], getenv("MYSQL_PWD"), argv[5], (unsigned)strtoul(argv[3], NULL, 10),
                           NULL, CLIENT_MULTI_STATEMENTS);
        serve(run_mysql, mysql);
        mysql_close(mysql);
    } else if (argc >= 3 && str_is(STR("sqlite"), argv[1])) {
        sqlite3 *db;
        int calls = 0;
        sqlite3_open(argv[2], &db);
        for (int i = 3; i < argc; i++)
            sqlite3_create_function(db, argv[i], -1, SQLITE_UTF8, &calls, count_call, NULL, NULL);
        serve(run_sqlite, db);
        sqlite3_close(db);
    } else {
        return 2;
    }
    return 0;
}
