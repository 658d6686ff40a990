/* The classifier alone, which needs no client library.
 *   verdicts ENGINE RELEASE [TRUSTED [SQL_MODE]]   a class for each line {query, action}, as that server reads it
 *   verdicts                                       the tables of built-ins, as JSON
 * RELEASE matters to mysql and mariadb: 10.11.2 is 101102. */
#include "guard/actions.h"
#include "guard/classify.h"
#include "guard/sql/builtins.h"

#include <stdio.h>
#include <stdlib.h>

static const char *const list_names[] = {
    [BUILTINS_POSTGRES] = "postgres",
    [BUILTINS_POSTGRES_SYNTAX] = "postgresSyntax",
    [BUILTINS_POSTGRES_STANDARD] = "postgresStandard",
    [BUILTINS_POSTGRES_IMPURE_UNARY] = "postgresImpureUnary",
    [BUILTINS_MYSQL] = "mysql",
    [BUILTINS_MYSQL_VARYING] = "mysqlVarying",
    [BUILTINS_MYSQL_TOUCHING] = "mysqlTouching",
    [BUILTINS_SQLITE] = "sqlite",
    [BUILTINS_SQLITE_SYNTAX] = "sqliteSyntax",
};

static void print_list(char opener, const char *name, SortedWords list) {
    printf("%c\"%s\":", opener, name);
    for (size_t i = 0; i < list.count; i++)
        printf("%c\"%s\"", i ? ',' : '[', list.names[i]);
    putchar(']');
}

static void print_tables(void) {
    print_list('{', "oracle", builtins_of_oracle());
    for (size_t i = 0; i < COUNT_OF(list_names); i++)
        print_list(',', list_names[i], builtins((BuiltinList)i));
    puts("}");
}

int main(int argc, char **argv) {
    EngineId engine;
    if (argc == 1) {
        print_tables();
        return 0;
    }
    if (argc < 3 || !engine_from_name(str_of(argv[1]), &engine))
        return 2;
    ServerReading server = { .is_mariadb = str_is(STR("mariadb"), argv[1]), .release = strtoul(argv[2], NULL, 10) };
    server.modes = server_modes_of_sql_mode(str_of(argc > 4 ? argv[4] : NULL), server.is_mariadb);
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t len; (len = getline(&line, &capacity, stdin)) > 0;) {
        Arena arena = { 0 };
        const Json *request = json_parse(&arena, (Str){ line, (size_t)len }, NULL);
        Statement statement = {
            .engine = engine,
            .text = json_get(request, "query")->text,
        };
        action_find(json_get_string(request, "action"), &statement.mongo.action);
        classify(&arena, &statement, argv[3]);
        classify_settle(&arena, &statement, server, argv[3]);
        puts(class_name(statement.verdict.class));
        arena_free(&arena);
    }
    free(line);
    return 0;
}
