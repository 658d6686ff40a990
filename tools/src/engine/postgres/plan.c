/* PostgreSQL's plan. The text is for reading; only the JSON says exactly which table a node scans. */
#include "base/number.h"
#include "engine/mask/mask.h"
#include "engine/plan/filter.h"
#include "engine/postgres/engine.h"

#ifndef AGENTDB_OMIT_POSTGRES

#include "engine/plan/sql.h"

static bool plan_pg_node_is(const Json *node, const char *type) {
    return str_is(json_get_string(node, "Node Type"), type);
}

static bool plan_pg_reads_whole_table(const Json *node) {
    const Json *above = node->parent ? node->parent->parent : NULL;
    return plan_pg_node_is(node, "Seq Scan") && (json_get(node, "Filter") || !plan_pg_node_is(above, "Limit"));
}

/* An index does not pay where the filter keeps much of the table. */
static void plan_pg_propose_index(QueryPlan *plan, PlanScan *scan, CatalogTable *table, const Json *node,
                                  int64_t kept) {
    enum { WORTH_ONE_IN = 5 };
    Tokenizer filter = { .engine = ENGINE_POSTGRES, .at = json_get_string(node, "Filter").ptr };
    if (scan && *filter.at && kept * WORTH_ONE_IN <= scan->rows && plan_describe(plan, table))
        plan_propose_index(plan, scan, table,
                           filter_of_sql(plan->arena, filter, true, table, json_get_string(node, "Alias")));
}

/* The scans of one table's partitions, which count together. */
typedef struct {
    CatalogTable *table;
    const Json *first_node;
    int64_t rows, kept;
    size_t partitions;
} PlanPgRoot;

typedef struct {
    Rows rows;      /* every partition: its root's home and name, and its rows */
    NameMap places; /* in those, by schema and name; a partition that has been counted has SIZE_MAX */
    PlanPgRoot *roots;
    size_t root_count;
} PlanPgPartitions;

static bool plan_pg_read_partitions(QueryPlan *plan, PlanPgPartitions *partitions) {
    static const char query[] =
        "SELECT (SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace) || '.' || c.relname AS partition, "
        "(SELECT nspname FROM pg_namespace WHERE oid = r.relnamespace) AS home, r.relname AS name, "
        "CASE WHEN c.reltuples > 0 THEN c.reltuples::bigint ELSE pg_stat_get_live_tuples(c.oid) END AS size "
        "FROM pg_class c JOIN pg_class r ON r.oid = pg_partition_root(c.oid) WHERE c.relispartition AND c.relkind = "
        "'r'";
    if (partitions->places.arena)
        return true;
    partitions->places.arena = plan->arena;
    mask_lift(plan->session); /* only tables that the catalog has are named */
    bool is_read = session_ask_sql(plan->session, query, NULL, &partitions->rows);
    mask_lower(plan->session);
    if (!is_read)
        return false;
    for (size_t i = 0; i < partitions->rows.count; i++)
        name_map_put(&partitions->places, row_text(&partitions->rows.items[i], "partition"), i);
    return true;
}

/* False if the table is no partition. */
static bool plan_pg_count_partition(QueryPlan *plan, PlanPgPartitions *partitions, const CatalogTable *table,
                                    const Json *node, int64_t kept) {
    Str key = str_of(arena_printf(plan->arena, "%s.%s", table->home, table->name));
    NameEntry *entry = plan_pg_read_partitions(plan, partitions) ? name_map_get(&partitions->places, key) : NULL;
    if (!entry || entry->value == SIZE_MAX)
        return entry != NULL;
    const Row *row = &partitions->rows.items[entry->value];
    CatalogTable *whole = catalog_match(&plan->catalog, row_text(row, "home").ptr, row_text(row, "name").ptr);
    int64_t rows = 0;
    size_t i = 0;
    while (i < partitions->root_count && partitions->roots[i].table != whole)
        i++;
    if (!whole || (i == partitions->root_count && !ARENA_PUSH(plan->arena, partitions->roots, partitions->root_count)))
        return false;
    number_to_integer(row_text(row, "size"), &rows);
    PlanPgRoot *root = &partitions->roots[i];
    *root = (PlanPgRoot){ whole, root->first_node ? root->first_node : node, root->rows + rows, root->kept + kept,
                          root->partitions + 1 };
    entry->value = SIZE_MAX;
    return true;
}

static void plan_pg_find_scans(QueryPlan *plan, const Json *top) {
    PlanPgPartitions partitions = { 0 };
    for (const Json *node = top; node; node = json_walk(top, node)) {
        CatalogTable *table = plan_pg_reads_whole_table(node)
                                  ? catalog_match(&plan->catalog, json_string(json_get(node, "Schema")),
                                                  json_get_string(node, "Relation Name").ptr)
                                  : NULL;
        int64_t kept = 0;
        json_integer(json_get(node, "Plan Rows"), &kept);
        if (table && !(table->is_hidden && plan_pg_count_partition(plan, &partitions, table, node, kept)))
            plan_pg_propose_index(plan, plan_measure_scan(plan, table), table, node, kept);
    }
    for (size_t i = 0; i < partitions.root_count; i++) {
        const PlanPgRoot *root = &partitions.roots[i];
        PlanScan *scan =
            plan_add_scan(plan, (PlanScan){ root->table->label, root->rows, .partitions = root->partitions });
        plan_pg_propose_index(plan, scan, root->table, root->first_node, root->kept);
    }
}

bool plan_of_postgres(QueryPlan *plan) {
    Rows rows;
    if (!plan_ask_for_lines(plan, plan->is_timed ? "EXPLAIN ANALYZE " : "EXPLAIN "))
        return false;
    timing_read_lines(plan->arena, &plan->timing, plan->lines);
    if (!str_contains(str_of(names_join(plan->arena, plan->lines, "\n")), "Seq Scan"))
        return true;
    if (!plan_ask(plan, "EXPLAIN (VERBOSE, FORMAT JSON) ", &rows) || !catalog_list(plan->session, &plan->catalog))
        return false;
    const Json *top = rows.count ? json_parse(plan->arena, rows.items[0].values[0].text, NULL) : NULL;
    if (!top)
        plan->caveat = "The plan is too deep to be searched for full scans.";
    plan_pg_find_scans(plan, top);
    return call_ok(plan->session->call);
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
        if (str_is(json_get_string(input, "Parent Relationship"), "Outer") &&
            json_integer(json_get(input, "Plan Rows"), &count))
            return count;
    return -1;
}

#endif
