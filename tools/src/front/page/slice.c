/* The query for a page of a table. The page runs it as any other, and can put it in the query box. */
#include "front/page/ui.h"

#ifndef AGENTDB_OMIT_MAIN

#include "engine/catalog/slice.h"

enum { UI_SLICE_ROWS = 200 };

static bool ui_read_filter(Call *call, const Json *given, SliceFilter *filter) {
    static const char *const tests[SLICE_TEST_COUNT] = {
        [SLICE_IS] = "is",
        [SLICE_IS_NOT] = "is not",
        [SLICE_BELOW] = "is below",
        [SLICE_ABOVE] = "is above",
        [SLICE_CONTAINS] = "contains",
        [SLICE_IS_NULL] = "is null",
        [SLICE_IS_NOT_NULL] = "is not null",
    };
    *filter = (SliceFilter){ json_string(json_get(given, "column")), 0, NULL };
    while (filter->test < SLICE_TEST_COUNT && !str_is(json_get_string(given, "test"), tests[filter->test]))
        filter->test++;
    filter->value = json_parse(&call->arena, json_get_string(given, "json"), NULL);
    return (filter->column && filter->test < SLICE_TEST_COUNT && (filter->value || filter->test >= SLICE_IS_NULL)) ||
           call_fail(call, ERROR_VALIDATION, NULL, "a filter needs a column, a test and its value's JSON");
}

static bool ui_read_slice(Call *call, const Json *given, Slice *slice) {
    *slice = (Slice){ .rows = UI_SLICE_ROWS,
                      .is_paged = true,
                      .after = json_string(json_get(given, "after")),
                      .order = json_string(json_get(given, "order")),
                      .descends = json_is(json_get(given, "descends"), JSON_TRUE) };
    json_integer(json_get(given, "rows"), &slice->rows);
    json_integer(json_get(given, "offset"), &slice->offset);
    if (slice->rows < 0 || slice->rows > INT32_MAX || slice->offset < 0 || slice->offset > INT32_MAX)
        return call_fail(call, ERROR_VALIDATION, NULL, "\"rows\" and \"offset\" must be from 0 to %d", INT32_MAX);
    JSON_EACH (each, json_get(given, "filters")) {
        SliceFilter *filter = ARENA_PUSH(&call->arena, slice->filters, slice->filter_count);
        if (!filter || !ui_read_filter(call, each, filter))
            return false;
    }
    return true;
}

static bool ui_plan_slice(Job *job) {
    static const char *const pagings[] = {
        [SLICE_BY_OFFSET] = "offset", [SLICE_BY_CURSOR] = "cursor", [SLICE_BY_FIRST_CELL] = "firstCell"
    };
    const UiExchange *exchange = job->caller.front;
    Catalog catalog;
    Slice slice;
    if (!ui_read_slice(&job->call, json_get(exchange->body, "slice"), &slice))
        return call_ok(&job->call);
    const CatalogTable *table = ui_find_table(job, &catalog);
    if (!table)
        return false;
    Buffer arguments = { .arena = &job->call.arena }, *out = &job->answer.fields;
    buffer_add_char(&arguments, '{');
    slice_add_arguments(&catalog, table, &slice, &arguments);
    buffer_add_char(&arguments, '}');
    json_add_key(out, "arguments");
    buffer_add(out, buffer_text(&arguments));
    json_add_string_member(out, "argumentsText", buffer_text(&arguments).ptr); /* for a reader that rounds numbers */
    json_add_string_member(out, "paging", pagings[slice.paging]);
    json_add_boolean_member(out, "heedsColumns", slice.heeds_columns);
    json_add_boolean_member(out, "listsKeys", table->is_pattern);
    ui_add_links(out, table, true);
    return call_ok(&job->call);
}

bool ui_preview(UiExchange *exchange) {
    return ui_run_on_catalog(exchange, ui_plan_slice, true);
}

#endif
