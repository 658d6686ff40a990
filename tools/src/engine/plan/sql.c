#include "engine/plan/sql.h"

#include "engine/plan/filter.h"
#include "guard/classify.h"

bool plan_sql_admit(Call *call, Statement *statement) {
    const Verdict *verdict = &statement->verdict;
    if (verdict->class == CLASS_SCRIPT)
        return call_fail(call, ERROR_VALIDATION, "Send one statement a call.", "cannot plan several statements");
    if (!words_contain("select values table insert update delete merge replace", str_of(verdict->verb)))
        return call_fail(call, ERROR_VALIDATION,
                         "Give a query, INSERT, UPDATE, DELETE or MERGE by itself, without EXPLAIN before it.",
                         "cannot plan this kind of statement");
    return verdict->is_plannable ? classify_check_placeholders(call, statement) : plan_refuse_doubt(call, verdict);
}

bool plan_ask(QueryPlan *plan, const char *explain, Rows *rows) {
    const Statement *statement = plan->statement;
    Str body = statement->verdict.body, before = { statement->text.ptr, (size_t)(body.ptr - statement->text.ptr) };
    Str text = str_of(arena_printf(plan->arena, "%s%.*s", explain, STR_ARG(body)));
    if (session_ask(plan->session,
                    (Statement){ .text = text, .params = statement->params, .server = statement->server }, 0, rows))
        return true;
    size_t *position = &plan->session->call->error.position;
    *position = *position > strlen(explain) ? *position - strlen(explain) + utf8_count(before) : 0;
    return false;
}

bool plan_ask_for_lines(QueryPlan *plan, const char *explain) {
    Rows rows;
    if (!plan_ask(plan, explain, &rows))
        return false;
    for (size_t i = 0; i < rows.count; i++)
        names_add(plan->arena, &plan->lines, rows.items[i].values[0].text.ptr);
    return true;
}

CatalogTable *plan_find_table(const QueryPlan *plan, Str name) {
    const OutlineRelation *named = outline_relation_called(plan->statement->outline, name);
    return named ? catalog_match(&plan->catalog, named->schema, named->name)
                 : catalog_match(&plan->catalog, NULL, arena_string(plan->arena, name));
}

void plan_propose_from_text(QueryPlan *plan, PlanScan *scan, Str name) {
    const Statement *statement = plan->statement;
    const OutlineRelation *named = outline_relation_called(statement->outline, name);
    CatalogTable *table = scan && named ? plan_find_table(plan, name) : NULL;
    if (plan_describe(plan, table))
        plan_propose_index(
            plan, scan, table,
            filter_of_sql(plan->arena, sql_tokenizer_at(statement, statement->verdict.body.ptr), false, table, name));
}
