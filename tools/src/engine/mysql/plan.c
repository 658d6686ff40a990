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

/* The plan counts the rows that are examined. That says nothing of how many a WHERE picks from a whole table. */
int64_t estimate_in_mysql(QueryPlan *plan) {
    const Verdict *verdict = &plan->statement->verdict;
    Rows rows;
    if (!words_contain("update delete", str_of(verdict->verb)) ||
        !plan_ask(plan, "EXPLAIN FORMAT=TRADITIONAL ", &rows) || rows.count != 1)
        return -1;
    int64_t count;
    bool is_telling = verdict->lacks_where || !words_contain("all index", row_text(rows.items, "type"));
    return is_telling && number_to_integer(row_text(rows.items, "rows"), &count) ? count : -1;
}

#endif
