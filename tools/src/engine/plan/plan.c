#include "engine/plan/plan.h"

#include "engine/catalog/keys.h"
#include "engine/health/checkup.h"
#include "engine/mask/mask.h"
#include "engine/witness.h"
#include "guard/classify.h"

enum { PLAN_LARGE_TABLE_ROWS = 10000, PLAN_MOST_MEASURED = 32, PLAN_MOST_INDEXED = 3, PLAN_ESTIMATE_TIMEOUT_MS = 2000 };

bool plan_admit(Session *session, Statement *statement) {
    const Verdict *verdict = &statement->verdict;
    if ((verdict->class != CLASS_INVALID || classify_may_ease(statement)) && !session_settle(session, statement))
        return false;
    if (verdict->class == CLASS_INVALID && session->engine->plan)
        return call_fail(session->call, ERROR_VALIDATION, verdict->hint, "%s", verdict->reason);
    return witness_settle(session, statement) && session->engine->admit_to_plan(session->call, statement);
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

PlanScan *plan_add_scan(QueryPlan *plan, PlanScan scan) {
    for (size_t i = 0; i < plan->scan_count; i++)
        if (strcmp(plan->scans[i].table, scan.table) == 0)
            return NULL;
    PlanScan *added =
        scan.rows >= PLAN_LARGE_TABLE_ROWS ? ARENA_PUSH(plan->arena, plan->scans, plan->scan_count) : NULL;
    if (added)
        *added = scan;
    return added;
}

PlanScan *plan_measure_scan(QueryPlan *plan, CatalogTable *table) {
    if (!table || names_contain(plan->measured, table->label))
        return NULL;
    if (table->rows < 0 && plan->measured.count < PLAN_MOST_MEASURED) {
        names_add(plan->arena, &plan->measured, table->label);
        catalog_measure(&plan->catalog, table);
        call_forgive_refusal(plan->session->call);
    }
    return plan_add_scan(plan, (PlanScan){ table->label, table->rows, .has_more_rows = table->has_more_rows });
}

bool plan_describe(QueryPlan *plan, CatalogTable *table) {
    if (!table || table->is_view || !plan->session->engine->checks || !call_ok(plan->session->call))
        return false;
    CallAside aside = call_begin_aside(plan->session->call, CATALOG_ASIDE_MS);
    bool is_described = catalog_describe(&plan->catalog, table);
    call_end_aside(plan->session->call, aside);
    return is_described;
}

/* An index finds rows by equal values first, and then by one range. It cannot find a pseudonym. */
void plan_propose_index(QueryPlan *plan, PlanScan *scan, const CatalogTable *table, PlanFilter filter) {
    Names columns = { 0 };
    for (size_t i = 0; i <= filter.equal.count && columns.count < PLAN_MOST_INDEXED; i++) {
        const char *name = i < filter.equal.count ? filter.equal.items[i] : filter.range;
        if (name && !mask_covers(plan->session, table->home, table->name, name))
            names_add_once(plan->arena, &columns, name);
    }
    bool exists =
        !columns.count || (table->primary_key.count == 1 && names_contain(columns, table->primary_key.items[0]));
    for (size_t i = 0; i < table->index_count; i++)
        exists |= !table->indexes[i].detail && catalog_starts_with(&table->indexes[i], columns);
    if (!exists)
        scan->fix = plan->session->engine->checks()->add_index(plan->arena, table, columns);
}
