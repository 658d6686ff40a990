/* Hands statements to a driver, past the gates, over connections that stay warm: driver_calls URI.
 *
 * Each line of input is { query, params, write, maxRows, maxBytes, maxCellChars, timeout, maxAffectedRows }, and gets
 * a line in answer. MongoDB has { action, collection, body, update, plan } in place of the query. SIGINT cancels the
 * running one. */
#include "connection/uri.h"
#include "engine/session.h"
#include "guard/actions.h"
#include "guard/classify.h"
#include "render/result.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static Cancel cancel;

static void on_interrupt(int number) {
    (void)number;
    cancel_request(&cancel); /* NOLINT(bugprone-signal-handler,cert-sig30-c): it is safe there by contract */
}

static int64_t integer_or(const Json *request, const char *key, int64_t otherwise) {
    int64_t value;
    return json_integer(json_get(request, key), &value) ? value : otherwise;
}

static void add_error(Buffer *out, const Error *error) {
    static const char *const unknown[] = { [UNKNOWN_TABLE] = "unknownTable", [UNKNOWN_COLUMN] = "unknownColumn" };
    json_add_key(out, "error");
    buffer_add_char(out, '{');
    json_add_string_member(out, "kind", error_kind_name(error->kind));
    json_add_string_member(out, "message", error->message);
    json_add_string_member(out, "hint", error->hint);
    json_add_string_member(out, "code", error->code);
    json_add_integer_member(out, "position", (int64_t)error->position);
    if (error->unknown)
        json_add_string_member(out, unknown[error->unknown], error->unknown_name);
    buffer_add_char(out, '}');
}

static void add_result(Buffer *out, const Result *result, const Run *run) {
    json_add_string_member(out, "timezone", run->timezone);
    json_add_integer_member(out, "affectedRows", run->affected_rows);
    json_add_boolean_member(out, "truncated", result->cut || result->cut_cell_count);
    json_add_key(out, "types");
    buffer_add_char(out, '{');
    for (size_t i = 0; i < result->column_count; i++)
        json_add_string_member(out, result->columns[i].column.name.ptr, result->columns[i].column.type);
    buffer_add_char(out, '}');
    json_add_key(out, "rows");
    buffer_add(out, result->rows.ptr ? result->rows : STR("null"));
}

/* One that callers can name, or one of those that agentdb keeps to itself. */
static MongoAction action_named(Str name) {
    MongoAction action = str_is(name, "estimatedCount")     ? MONGO_ESTIMATED_COUNT
                         : str_is(name, "buildInfo")        ? MONGO_BUILD_INFO
                         : str_is(name, "connectionStatus") ? MONGO_CONNECTION_STATUS
                                                            : MONGO_FIND;
    action_find(name, &action);
    return action;
}

static Statement statement_of(Arena *arena, EngineId engine, const Json *request, bool is_write) {
    Statement statement = {
        .engine = engine,
        .text = str_of(json_string(json_get(request, "query"))),
        .params = json_get(request, "params"),
        .mongo = { .action = action_named(json_get_string(request, "action")),
                   .plan_only = json_is(json_get(request, "plan"), JSON_TRUE),
                   .collection = json_string(json_get(request, "collection")),
                   .body = json_get(request, "body"),
                   .update = json_get(request, "update") },
    };
    if (engine != ENGINE_MONGODB)
        classify(arena, &statement, NULL);
    if (engine == ENGINE_REDIS) /* as if the classifier had erred */
        statement.verdict.class = is_write ? CLASS_DESTRUCTIVE : CLASS_READ;
    return statement;
}

static void answer(const char *uri, Pool *pool, const char *line) {
    Call call = { .cancel = &cancel };
    const Json *request = json_parse(&call.arena, str_of(line), NULL);
    Target target = { .engine = ENGINE_SQLITE };
    uri_parse(&call, str_of(uri), NULL, &target);
    bool is_write = json_is(json_get(request, "write"), JSON_TRUE);
    Statement statement = statement_of(&call.arena, target.engine, request, is_write);

    Result result;
    result_start(&result, &call,
                 (ResultOptions){ .format = FORMAT_JSON,
                                  .max_rows = (size_t)integer_or(request, "maxRows", 0),
                                  .max_bytes = (size_t)integer_or(request, "maxBytes", 0),
                                  .max_cell_chars = (size_t)integer_or(request, "maxCellChars", 0),
                                  .wants_rows = true });
    Run run = { .statement = &statement,
                .sink = &result.sink,
                .max_affected_rows = integer_or(request, "maxAffectedRows", -1) };
    Session session = { .call = &call, .target = &target, .pool = pool };
    call_set_timeout(&call, integer_or(request, "timeout", 60000));
    (is_write ? session_write : session_read)(&session, &run);
    session_end(&session);

    Buffer out = { .arena = &call.arena };
    buffer_add_char(&out, '{');
    if (result_finish(&result))
        add_result(&out, &result, &run);
    else
        add_error(&out, &call.error);
    printf("%s}\n", buffer_text(&out).ptr);
    fflush(stdout);
    cancel_clear(&cancel);
    arena_free(&call.arena);
}

int main(int argc, char **argv) {
    Pool *pool = argc == 2 && cancel_open(&cancel) ? pool_new() : NULL;
    if (!pool)
        return 2;
    signal(SIGPIPE, SIG_IGN);
    sigaction(SIGINT, &(struct sigaction){ .sa_handler = on_interrupt, .sa_flags = SA_RESTART }, NULL);
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0;)
        answer(argv[1], pool, line);
    free(line);
    pool_free(pool);
    return 0;
}
