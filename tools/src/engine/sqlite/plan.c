/* SQLite's plan. A tree, in which each row names its parent. */
#include "engine/sqlite/engine.h"

#ifndef AGENTDB_OMIT_SQLITE

#include "engine/plan/sql.h"
#include "guard/sql/names.h"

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

bool plan_of_sqlite(QueryPlan *plan) {
    Rows rows;
    if (!plan_ask(plan, "EXPLAIN QUERY PLAN ", &rows) || !catalog_list(plan->session, &plan->catalog))
        return false;
    NamedTables tables = sql_named_tables(plan->arena, plan->statement);
    NameMap indents = { .arena = plan->arena };
    for (const Row *row = rows.items; row && row < rows.items + rows.count; row++) {
        const NameEntry *parent = name_map_get(&indents, row_text(row, "parent"));
        size_t indent = parent ? parent->value + 2 : 0;
        name_map_put(&indents, row_text(row, "id"), indent);
        Str step = row_text(row, "detail"), name = plan_lite_scanned_name(step);
        names_add(plan->arena, &plan->lines, arena_printf(plan->arena, "%*s%s", (int)indent, "", step.ptr));
        if (name.len)
            plan_measure_scan(plan, plan_find_table(plan, tables, name));
    }
    return true;
}

#endif
