#include "tool/schema/preview.h"

#include "engine/catalog/catalog.h"
#include "engine/redis/key_patterns.h"
#include "tool/caps.h"

enum { PREVIEW_DEFAULT_ROWS = 20 };

/* A command that reads the start of a key of some type: its name, the words after the key, and then a count. */
static const struct {
    const char *type, *command, *words;
    bool takes_count, counts_from_zero;
} preview_readers[] = {
    { "string", "GET", "", false, false },         { "hash", "HSCAN", " 0 COUNT", true, false },
    { "set", "SSCAN", " 0 COUNT", true, false },   { "list", "LRANGE", " 0", true, true },
    { "zset", "ZRANGE", " 0", true, true },        { "stream", "XRANGE", " - + COUNT", true, false },
    { "ReJSON-RL", "JSON.GET", "", false, false },
};

static const char *preview_redis_command(Arena *arena, const CatalogTable *table, int64_t rows) {
    const char *word = key_word(arena, str_of(table->name));
    if (table->is_pattern)
        return arena_printf(arena, "SCAN 0 MATCH %s COUNT 10000", word);
    for (size_t i = 0; i < COUNT_OF(preview_readers); i++) {
        if (strcmp(table->kind, preview_readers[i].type) != 0)
            continue;
        Buffer command = { .arena = arena };
        buffer_printf(&command, "%s %s%s", preview_readers[i].command, word, preview_readers[i].words);
        if (preview_readers[i].takes_count)
            buffer_printf(&command, " %lld", (long long)(rows - preview_readers[i].counts_from_zero));
        buffer_add_string(&command, strcmp(table->kind, "zset") == 0 ? " WITHSCORES" : "");
        return buffer_text(&command).ptr;
    }
    return arena_printf(arena, "TYPE %s", word);
}

static const char *preview_query(const Catalog *catalog, const CatalogTable *table, int64_t rows) {
    Arena *arena = catalog->arena;
    switch (catalog->engine) {
    case ENGINE_MONGODB: return "{}";
    case ENGINE_REDIS: return preview_redis_command(arena, table, rows);
    case ENGINE_ORACLE:
        return arena_printf(arena, "SELECT * FROM %s FETCH FIRST %lld ROWS ONLY", table->label, (long long)rows);
    default: return arena_printf(arena, "SELECT * FROM %s LIMIT %lld", table->label, (long long)rows);
    }
}

bool preview_add_arguments(Job *job, const char *name, int64_t rows, Buffer *arguments) {
    Catalog catalog;
    const CatalogTable *table = catalog_list(&job->session, &catalog) ? catalog_find(&catalog, name) : NULL;
    if (!table)
        return false;
    json_add_string_member(arguments, "query", preview_query(&catalog, table, rows));
    if (catalog.engine == ENGINE_MONGODB) {
        json_add_string_member(arguments, "collection", table->name);
        json_add_integer_member(arguments, "limit", rows);
    }
    return call_ok(&job->call);
}

/* ---- As a tool */

static bool preview_run(Job *job) {
    Arena *arena = &job->call.arena;
    int64_t rows = job_integer(job, "limit", PREVIEW_DEFAULT_ROWS);
    Buffer arguments = { .arena = arena };
    buffer_add_char(&arguments, '{');
    JSON_EACH (given, job->arguments) {
        json_add_key(&arguments, given->key.ptr);
        json_add_value(&arguments, given);
    }
    json_add_integer_member(&arguments, "maxRows", rows);
    if (!preview_add_arguments(job, job_string(job, "table"), rows, &arguments))
        return false;
    buffer_add_char(&arguments, '}');
    job->arguments = json_parse(arena, buffer_text(&arguments), NULL);
    job->tool = query_tool();
    if (!call_ok(&job->call) || !job->tool->run(job))
        return false;
    /* db_query's advice about more rows names arguments that a preview lacks. */
    Answer *answer = &job->answer;
    if (str_is(str_of(answer->limit_reason), "maxRows"))
        answer->hint = "This is only the start. A query gives the rest, and can give whole cells.";
    answer->next_cursor = NULL;
    return true;
}

const Tool *preview_tool(void) {
    static const Argument arguments[] = {
        { "table", ARGUMENT_STRING, ON_ALL, .help = "The table.", .is_required = true },
        CONNECTION_ARGUMENTS,
        { "limit", ARGUMENT_INTEGER, ON_ALL, .help = "Rows to show (default 20).", .min = 1,
          .max = CAPS_MAX_DOCUMENTS },
        { "format", ARGUMENT_CHOICE, ON_ALL, .help = "Of the text form.", .choices = format_names },
        { "maxBytes", ARGUMENT_INTEGER, ON_ALL, .help = "Rows past this many bytes are dropped.", .min = 1,
          .max = CAPS_MAX_BYTES },
        { "maxCellChars", ARGUMENT_INTEGER, ON_ALL, .help = "Characters a cell (default 4000; 0 for no limit).",
          .max = INT32_MAX },
        { 0 },
    };
    static const Tool tool = {
        .name = "preview", .arguments = arguments, .connects = true, .gives_rows = true, .run = preview_run
    };
    return &tool;
}
