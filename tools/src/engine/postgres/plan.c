/* PostgreSQL's plan. The text is for reading; only the JSON says exactly which table a node scans. */
#include "engine/postgres/engine.h"

#ifndef AGENTDB_OMIT_POSTGRES

#include "engine/plan/sql.h"
#include "guard/sql/names.h"

static bool plan_pg_node_is(const Json *node, const char *type) {
    return str_is(str_of(json_string(json_get(node, "Node Type"))), type);
}

static bool plan_pg_reads_whole_table(const Json *node) {
    const Json *above = node->parent ? node->parent->parent : NULL;
    return plan_pg_node_is(node, "Seq Scan") && (json_get(node, "Filter") || !plan_pg_node_is(above, "Limit"));
}

bool plan_of_postgres(QueryPlan *plan) {
    Rows rows;
    if (!plan_ask_for_lines(plan, "EXPLAIN "))
        return false;
    if (!str_contains(str_of(names_join(plan->arena, plan->lines, "\n")), "Seq Scan"))
        return true;
    if (!plan_ask(plan, "EXPLAIN (VERBOSE, FORMAT JSON) ", &rows) || !catalog_list(plan->session, &plan->catalog))
        return false;
    const Json *root = rows.count ? json_parse(plan->arena, rows.items[0].values[0].text, NULL) : NULL;
    if (!root)
        plan->caveat = "The plan is too deep to be searched for full scans.";
    for (const Json *node = root; node; node = json_walk(root, node))
        if (plan_pg_reads_whole_table(node))
            plan_measure_scan(plan, catalog_match(&plan->catalog, json_string(json_get(node, "Schema")),
                                                  str_of(json_string(json_get(node, "Relation Name"))).ptr));
    return true;
}

/* The top node writes, and counts only rows that it returns. Its outer input yields the rows to be written. */
int64_t estimate_in_postgres(QueryPlan *plan) {
    Rows rows;
    if (!words_contain("insert update delete", str_of(plan->statement->verdict.verb)) ||
        !plan_ask(plan, "EXPLAIN (FORMAT JSON) ", &rows) || rows.count != 1)
        return -1;
    const Json *plans = json_parse(plan->arena, rows.items[0].values[0].text, NULL);
    const Json *inputs = json_get(json_get(plans && plans->count == 1 ? plans->first : NULL, "Plan"), "Plans");
    int64_t count;
    JSON_EACH (input, inputs)
        if (str_is(str_of(json_string(json_get(input, "Parent Relationship"))), "Outer") &&
            json_integer(json_get(input, "Plan Rows"), &count))
            return count;
    return -1;
}

#endif
