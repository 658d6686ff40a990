/* Oracle's plan. DBMS_XPLAN draws a table: | Id | Operation | Name | … */
#include "engine/oracle/engine.h"

#ifndef AGENTDB_OMIT_ORACLE

#include "engine/plan/sql.h"

bool plan_of_oracle(QueryPlan *plan) {
    if (plan->is_timed)
        return call_fail(plan->session->call, ERROR_VALIDATION, "Leave it out, for the estimated plan.",
                         "cannot use \"%s\" with Oracle", call_argument_name(plan->session->call, "analyze"));
    if (!plan_ask_for_lines(plan, "EXPLAIN PLAN FOR ") || !catalog_list(plan->session, &plan->catalog))
        return false;
    for (size_t i = 0; i < plan->lines.count; i++) {
        Str rest = str_of(strstr(plan->lines.items[i], "TABLE ACCESS ")), operation, name;
        if (str_cut(rest, '|', &operation, &rest) && str_contains(operation, " FULL") &&
            str_cut(rest, '|', &name, &rest))
            plan_measure_scan(plan, plan_find_table(plan, str_trim(name)));
    }
    return true;
}

#endif
