/* SQLite's plan. A tree, in which each row names its parent. */
#include "base/clock.h"
#include "engine/sqlite/engine.h"

#ifndef AGENTDB_OMIT_SQLITE

#include "engine/plan/sql.h"

/* The name in "SCAN name USING …", or before 3.36 in "SCAN TABLE name AS …". Empty for any other step. */
static Str plan_lite_scanned_name(Str step) {
    static const char *const endings[] = { " USING ", " AS ", " LEFT-JOIN" };
    if (!str_take(&step, "SCAN "))
        return STR("");
    str_take(&step, "TABLE ");
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        const char *end = strstr(step.ptr, endings[i]);
        if (end && (size_t)(end - step.ptr) < step.len)
            step.len = (size_t)(end - step.ptr);
    }
    return step;
}

typedef struct {
    RowSink sink;
    size_t rows;
} PlanLiteCounter;

static bool plan_lite_take_columns(RowSink *sink, const Column *columns, size_t count) {
    (void)sink, (void)columns, (void)count;
    return true;
}

static bool plan_lite_count_row(RowSink *sink, const Value *values) {
    (void)values;
    ((PlanLiteCounter *)sink)->rows++;
    return true;
}

static bool plan_lite_time(QueryPlan *plan) {
    const Statement *statement = plan->statement;
    PlanLiteCounter counter = { .sink = {
                                    .columns = plan_lite_take_columns, .row = plan_lite_count_row, .cell_bytes = 1 } };
    int64_t start = clock_steady_us();
    if (!session_ask_into(plan->session, (Statement){ .text = statement->text, .params = statement->params },
                          &(Run){ .sink = &counter.sink }))
        return false;
    plan->timing.ms = (double)(clock_steady_us() - start) / 1000;
    plan->caveat = "SQLite gives no rows or times for single steps, only for the whole statement.";
    names_add(plan->arena, &plan->lines, arena_printf(plan->arena, "actual rows: %zu", counter.rows));
    return true;
}

bool plan_of_sqlite(QueryPlan *plan) {
    Rows rows;
    if (!plan_ask(plan, "EXPLAIN QUERY PLAN ", &rows) || !catalog_list(plan->session, &plan->catalog))
        return false;
    NameMap indents = { .arena = plan->arena };
    for (const Row *row = rows.items; row && row < rows.items + rows.count; row++) {
        const NameEntry *parent = name_map_get(&indents, row_text(row, "parent"));
        size_t indent = parent ? parent->value + 2 : 0;
        name_map_put(&indents, row_text(row, "id"), indent);
        Str step = row_text(row, "detail"), name = plan_lite_scanned_name(step);
        names_add(plan->arena, &plan->lines, arena_printf(plan->arena, "%*s%s", (int)indent, "", step.ptr));
        if (name.len)
            plan_propose_from_text(plan, plan_measure_scan(plan, plan_find_table(plan, name)), name);
    }
    return !plan->is_timed || plan_lite_time(plan);
}

#endif
