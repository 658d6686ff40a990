#include "engine/plan/sql.h"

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
    if (session_ask(plan->session, (Statement){ .text = text, .params = statement->params }, 0, rows))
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

CatalogTable *plan_find_table(const QueryPlan *plan, NamedTables tables, Str name) {
    const NamedTable *named = sql_table_called(tables, name);
    return named ? catalog_match(&plan->catalog, named->schema, named->name)
                 : catalog_match(&plan->catalog, NULL, arena_string(plan->arena, name));
}
