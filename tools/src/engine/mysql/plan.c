/* MySQL's plan. A row for each table that is read, with the rows that it expects to examine. */
#include "engine/mysql/engine.h"

#ifndef AGENTDB_OMIT_MYSQL

#include "base/number.h"
#include "engine/plan/sql.h"
#include "guard/sql/names.h"

static const char *plan_my_line(Arena *arena, const Row *row) {
    Buffer line = { .arena = arena };
    for (size_t i = 0; i < row->count; i++)
        if (row->values[i].text.len)
            buffer_printf(&line, "%s%s: %s", line.len ? ", " : "", row->columns[i].name.ptr, row->values[i].text.ptr);
    return buffer_text(&line).ptr;
}

static void plan_my_find_scan(QueryPlan *plan, const Row *row) {
    Str alias = row_text(row, "table"), partitions = row_text(row, "partitions");
    const OutlineRelation *named = outline_relation_called(plan->statement->outline, alias);
    PlanScan found = { .table = sql_name(plan->arena, ENGINE_MYSQL, named ? named->name : alias.ptr) };
    bool is_derived = str_starts_with(alias, "<");
    if (!words_contain("all index", row_text(row, "type")) || is_derived ||
        !number_to_integer(row_text(row, "rows"), &found.rows))
        return;
    for (Str name; str_next_field(&partitions, ',', &name);)
        found.partitions++;
    PlanScan *scan = plan_add_scan(plan, found);
    if (scan && (plan->catalog.source || catalog_list(plan->session, &plan->catalog)))
        plan_propose_from_text(plan, scan, alias);
}

/* ---- Real rows and times */

/* MariaDB's JSON, as a line for each block, sort and table. The parser's limit on depth bounds the recursion. */
static void plan_mariadb_add_steps(QueryPlan *plan, const Json *node, size_t depth) {
    const char *table = json_string(json_get(node, "table_name")), *key = json_string(json_get(node, "key"));
    bool is_step = json_get(node, "r_loops") && (table || words_contain("query_block filesort", node->key));
    if (is_step) {
        const char *access = json_get_string(node, "access_type").ptr,
                   *condition = json_string(json_get(node, "attached_condition"));
        PlanStep step = { .text = table ? arena_printf(plan->arena, "%s of %s%s%s", access, table, key ? " using " : "",
                                                       key ? key : "")
                                        : node->key.ptr,
                          .depth = depth,
                          .estimated_rows = json_get(node, "rows") ? json_get_number(node, "rows", 0) : -1,
                          .rows = json_get_number(node, table ? "r_rows" : "r_output_rows", 0),
                          .loops = json_get_number(node, "r_loops", 0),
                          .ms = json_get_number(node, "r_total_time_ms", 0) +
                                json_get_number(node, "r_table_time_ms", 0) +
                                json_get_number(node, "r_other_time_ms", 0) };
        Buffer line = { .arena = plan->arena };
        buffer_printf(&line, "%*s%s", 2 * (int)depth, "", step.text);
        JSON_EACH (figure, node)
            if (figure->type == JSON_NUMBER && (str_starts_with(figure->key, "r_") || str_is(figure->key, "rows")))
                buffer_printf(&line, ", %s: %s", figure->key.ptr, figure->text.ptr);
        buffer_printf(&line, "%s%s", condition ? ", where: " : "", condition ? condition : "");
        names_add(plan->arena, &plan->lines, buffer_text(&line).ptr);
        timing_add_step(plan->arena, &plan->timing, step);
    }
    JSON_EACH (child, node)
        plan_mariadb_add_steps(plan, child, depth + is_step);
}

static bool plan_my_time(QueryPlan *plan) {
    bool is_mariadb = session_reading(plan->session).is_mariadb;
    Rows rows;
    if (!plan_ask(plan, is_mariadb ? "ANALYZE FORMAT=JSON " : "EXPLAIN ANALYZE FORMAT=TREE ", &rows) || !rows.count)
        return call_ok(plan->session->call);
    Str text = rows.items[0].values[0].text;
    const Json *top = is_mariadb ? json_parse(plan->arena, text, NULL) : NULL;
    plan->lines = (Names){ 0 };
    if (top)
        plan_mariadb_add_steps(plan, top, 0);
    if (plan->lines.count)
        return true;
    for (Str line; str_next_field(&text, '\n', &line);)
        names_add(plan->arena, &plan->lines, arena_string(plan->arena, line));
    timing_read_lines(plan->arena, &plan->timing, plan->lines);
    return true;
}

bool plan_of_mysql(QueryPlan *plan) {
    Rows rows;
    if (!plan_ask(plan, "EXPLAIN FORMAT=TRADITIONAL ", &rows))
        return false;
    for (const Row *row = rows.items; row && row < rows.items + rows.count; row++) {
        names_add(plan->arena, &plan->lines, plan_my_line(plan->arena, row));
        plan_my_find_scan(plan, row);
    }
    return plan->is_timed ? plan_my_time(plan) : call_ok(plan->session->call);
}

/* The plan counts the rows that are examined. That says nothing of how many a WHERE picks from a whole table. */
int64_t estimate_in_mysql(QueryPlan *plan) {
    const Verdict *verdict = &plan->statement->verdict;
    Rows rows;
    if (!words_contain("update delete", str_of(verdict->verb)) ||
        !plan_ask(plan, "EXPLAIN FORMAT=TRADITIONAL ", &rows) || rows.count != 1)
        return -1;
    int64_t count;
    bool is_telling = verdict->lacks_where || !words_contain("all index", row_text(rows.items, "type"));
    return is_telling && number_to_integer(row_text(rows.items, "rows"), &count) ? count : -1;
}

#endif
