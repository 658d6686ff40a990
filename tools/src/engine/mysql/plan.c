/* MySQL's plan. A row for each table that is read, with the rows that it expects to examine. */
#include "engine/mysql/engine.h"

#ifndef AGENTDB_OMIT_MYSQL

#include "base/number.h"
#include "engine/plan/sql.h"
#include "guard/sql/names.h"

static const char *plan_my_line(Arena *arena, const Row *row) {
    Buffer line = { .arena = arena };
    for (size_t i = 0; i < row->count; i++)
        if (row->values[i].text.len)
            buffer_printf(&line, "%s%s: %s", line.len ? ", " : "", row->columns[i].name.ptr, row->values[i].text.ptr);
    return buffer_text(&line).ptr;
}

bool plan_of_mysql(QueryPlan *plan) {
    Rows rows;
    if (!plan_ask(plan, "EXPLAIN FORMAT=TRADITIONAL ", &rows))
        return false;
    NamedTables tables = sql_named_tables(plan->arena, plan->statement);
    for (const Row *row = rows.items; row && row < rows.items + rows.count; row++) {
        names_add(plan->arena, &plan->lines, plan_my_line(plan->arena, row));
        Str alias = row_text(row, "table");
        const NamedTable *named = sql_table_called(tables, alias);
        PlanScan scan = { .table = sql_name(plan->arena, ENGINE_MYSQL, named ? named->name : alias.ptr) };
        bool is_derived = str_starts_with(alias, "<");
        if (words_contain("all index", row_text(row, "type")) && !is_derived &&
            number_to_integer(row_text(row, "rows"), &scan.rows))
            plan_add_scan(plan, scan);
    }
    return true;
}

#endif
