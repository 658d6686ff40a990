#include "tool/query/estimate.h"

#include "base/number.h"
#include "guard/words.h"

enum { ESTIMATE_TIMEOUT_MS = 2000 };

/* The top node writes, and counts only rows that it returns. Its outer input yields the rows to be written. */
static Str estimate_in_postgres_plan(Arena *arena, const Rows *plan, const Verdict *verdict) {
    (void)verdict;
    const Json *plans = json_parse(arena, plan->items[0].values[0].text, NULL);
    const Json *inputs = json_get(json_get(plans && plans->count == 1 ? plans->first : NULL, "Plan"), "Plans");
    JSON_EACH (input, inputs) {
        const Json *rows = json_get(input, "Plan Rows");
        if (rows && str_is(str_of(json_string(json_get(input, "Parent Relationship"))), "Outer"))
            return rows->text;
    }
    return STR("");
}

/* The plan counts the rows that are examined. That says nothing of how many a WHERE picks from a whole table. */
static Str estimate_in_mysql_plan(Arena *arena, const Rows *plan, const Verdict *verdict) {
    (void)arena;
    bool scans_all = words_contain("all index", row_text(plan->items, "type"));
    return !scans_all || verdict->lacks_where ? row_text(plan->items, "rows") : STR("");
}

static const struct {
    const char *explain, *verbs;
    Str (*find)(Arena *, const Rows *plan, const Verdict *); /* in a plan of one row */
} estimate_planners[ENGINE_COUNT] = {
    [ENGINE_POSTGRES] = { "EXPLAIN (FORMAT JSON)", "insert update delete", estimate_in_postgres_plan },
    [ENGINE_MYSQL] = { "EXPLAIN FORMAT=TRADITIONAL", "update delete", estimate_in_mysql_plan },
};

int64_t estimate_affected_rows(Job *job, const Statement *statement) {
    Call *call = &job->call;
    const Verdict *verdict = &statement->verdict;
    const char *explain = estimate_planners[statement->engine].explain;
    /* Planning can call functions: PostgreSQL folds immutable ones, and MariaDB evaluates constant subqueries. */
    if (!call_ok(call) || !explain || !verdict->is_plannable ||
        !words_contain(estimate_planners[statement->engine].verbs, str_of(verdict->verb)))
        return -1;

    int64_t rows;
    Str text = str_of(arena_printf(&call->arena, "%s %.*s", explain, STR_ARG(verdict->body)));
    Rows plan;
    CallAside aside = call_begin_aside(&job->call, ESTIMATE_TIMEOUT_MS);
    if (!session_ask(&job->session, (Statement){ .text = text, .params = statement->params }, 0, &plan) ||
        plan.count != 1 ||
        !number_to_integer(estimate_planners[statement->engine].find(&call->arena, &plan, verdict), &rows))
        rows = -1;
    call_end_aside(&job->call, aside);
    return rows;
}
