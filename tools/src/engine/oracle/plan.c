/* Oracle's plan. DBMS_XPLAN draws a table: | Id | Operation | Name | … */
#include "engine/oracle/engine.h"

#ifndef AGENTDB_OMIT_ORACLE

#include "engine/plan/sql.h"
#include "guard/sql/names.h"

bool plan_of_oracle(QueryPlan *plan) {
    if (!plan_ask_for_lines(plan, "EXPLAIN PLAN FOR ") || !catalog_list(plan->session, &plan->catalog))
        return false;
    NamedTables tables = sql_named_tables(plan->arena, plan->statement);
    for (size_t i = 0; i < plan->lines.count; i++) {
        Str rest = str_of(strstr(plan->lines.items[i], "TABLE ACCESS ")), operation, name;
        if (str_cut(rest, '|', &operation, &rest) && str_contains(operation, " FULL") &&
            str_cut(rest, '|', &name, &rest))
            plan_measure_scan(plan, plan_find_table(plan, tables, str_trim(name)));
    }
    return true;
}

#endif
