#include "engine/plan/plan.h"

enum { PLAN_LARGE_TABLE_ROWS = 10000, PLAN_MOST_MEASURED = 32, PLAN_ESTIMATE_TIMEOUT_MS = 2000 };

bool plan_admit(Session *session, Statement *statement) {
    const Verdict *verdict = &statement->verdict;
    if (verdict->class == CLASS_INVALID && session->engine->plan)
        return call_fail(session->call, ERROR_VALIDATION, verdict->hint, "%s", verdict->reason);
    return session->engine->admit_to_plan(session->call, statement);
}

bool plan_refuse_doubt(Call *call, const Verdict *verdict) {
    bool knows_why = verdict->class == CLASS_UNPROVEN || verdict->has_write_stage;
    return call_fail(call, ERROR_POLICY,
                     "A server can run parts of a statement while it plans them. Leave that part out, or put a value "
                     "in its place.",
                     "cannot prove that planning this runs nothing: %s",
                     knows_why ? verdict->reason : "it has a call, lock, hint or clause that is not known to be pure");
}

/* Planning can call functions: PostgreSQL folds immutable ones, and MariaDB evaluates constant subqueries. */
int64_t plan_estimate_affected(Session *session, const Statement *statement) {
    Call *call = session->call;
    if (!call_ok(call) || !session->engine->estimate || !statement->verdict.is_plannable)
        return -1;
    CallAside aside = call_begin_aside(call, PLAN_ESTIMATE_TIMEOUT_MS);
    int64_t rows =
        session->engine->estimate(&(QueryPlan){ .session = session, .arena = &call->arena, .statement = statement });
    call_end_aside(call, aside);
    return rows;
}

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
