#include "engine/plan/plan.h"

enum { PLAN_LARGE_TABLE_ROWS = 10000, PLAN_MOST_MEASURED = 32 };

void plan_add_scan(QueryPlan *plan, PlanScan scan) {
    for (size_t i = 0; i < plan->scan_count; i++)
        if (strcmp(plan->scans[i].table, scan.table) == 0)
            return;
    if (scan.rows >= PLAN_LARGE_TABLE_ROWS && ARENA_PUSH(plan->arena, plan->scans, plan->scan_count))
        plan->scans[plan->scan_count - 1] = scan;
}

void plan_measure_scan(QueryPlan *plan, CatalogTable *table) {
    if (!table || names_contain(plan->measured, table->label))
        return;
    if (table->rows < 0 && plan->measured.count < PLAN_MOST_MEASURED) {
        names_add(plan->arena, &plan->measured, table->label);
        catalog_measure(&plan->catalog, table);
        call_forgive_refusal(plan->session->call);
    }
    plan_add_scan(plan, (PlanScan){ table->label, table->rows, table->has_more_rows });
}
