#include "tool/schema/preview.h"

#include "engine/catalog/slice.h"
#include "tool/caps.h"

enum { PREVIEW_DEFAULT_ROWS = 20 };

static bool preview_add_arguments(Job *job, const char *name, int64_t rows, Buffer *arguments) {
    Catalog catalog;
    const CatalogTable *table = catalog_list(&job->session, &catalog) ? catalog_find(&catalog, name) : NULL;
    if (!table)
        return false;
    slice_add_arguments(&catalog, table, &(Slice){ .rows = rows }, arguments);
    return call_ok(&job->call);
}

static bool preview_run(Job *job) {
    Arena *arena = &job->call.arena;
    int64_t rows = job_integer(job, "limit", PREVIEW_DEFAULT_ROWS);
    Buffer arguments = { .arena = arena };
    buffer_add_char(&arguments, '{');
    JSON_EACH (given, job->arguments)
        json_add_value_member(&arguments, given->key.ptr, given);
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
