/* MongoDB's plan: the winning stages as a tree, without the rejected plans and the planner's bookkeeping. */
#include "engine/mongodb/engine.h"

#ifndef AGENTDB_OMIT_MONGODB

#include "engine/plan/plan.h"
#include "guard/actions.h"
#include "guard/classify.h"
#include "guard/words.h"

/* The members through which one stage leads to others. */
#define PLAN_MONGO_BRANCHES                                                                                     \
    "stages $cursor queryplanner winningplan queryplan inputstage inputstages outerstage innerstage thenstage " \
    "elsestage shards executionstats executionstages"
#define PLAN_MONGO_NOISE                                                                                    \
    "stage iscached plannodeid indexversion multikeypaths ismultikey isunique issparse ispartial memlimit " \
    "slotbasedplan $willbemerged works advanced need* savestate restorestate iseof opens closes"

/* The filter is judged as a read's would be. It alone decides a write's plan, so any change will do. */
bool plan_admit_in_mongodb(Call *call, Statement *statement) {
    MongoRequest *request = &statement->mongo;
    Statement filter = { .engine = ENGINE_MONGODB, .text = statement->text, .mongo = *request };
    if (request->action == MONGO_INSERT || request->action == MONGO_LIST_COLLECTIONS ||
        request->action > MONGO_DELETE_ONE)
        return call_fail(call, ERROR_VALIDATION, "Only an action that has a filter or a pipeline has one.",
                         "MongoDB has no plan for \"%s\"", action_name_of(statement));
    filter.mongo.action = MONGO_EXPLAIN;
    classify(&call->arena, &filter, NULL);
    request->plan_only = true;
    if (request->action == MONGO_UPDATE || request->action == MONGO_UPDATE_ONE)
        request->update = json_parse(&call->arena, STR("{\"$set\":{}}"), NULL);
    if (request->action == MONGO_REPLACE)
        request->document = json_parse(&call->arena, STR("{}"), NULL);
    return filter.verdict.class == CLASS_READ ? call_ok(call) : plan_refuse_doubt(call, &filter.verdict);
}

static const char *plan_mongo_line(Arena *arena, const Json *stage, int indent) {
    Buffer line = { .arena = arena };
    buffer_printf(&line, "%*s%s", indent, "", json_get_string(stage, "stage").ptr);
    JSON_EACH (member, stage)
        if (!words_contain(PLAN_MONGO_BRANCHES " " PLAN_MONGO_NOISE, member->key)) {
            buffer_printf(&line, "%s%s: ", line.len > (size_t)indent ? " " : "", member->key.ptr);
            json_add_value(&line, member);
        }
    return buffer_text(&line).ptr;
}

/* The collection in the nearest "database.collection" around a stage. */
static const char *plan_mongo_collection(const QueryPlan *plan, const Json *stage) {
    Str database, name;
    for (; stage; stage = stage->parent)
        if (str_cut(json_get_string(stage, "namespace"), '.', &database, &name))
            return name.ptr;
    return plan->statement->mongo.collection;
}

static bool plan_mongo_is_pipeline_step(const Json *node) {
    return node->parent && str_is(node->parent->key, "stages") && !json_get(node, "$cursor");
}

/* The planner has rewritten the filter: {"v":{"$eq":1}}, or an $and of such. */
static void plan_mongo_read_filter(Arena *arena, const Json *filter, PlanFilter *found) {
    const Json *parts = json_get(filter, "$and");
    JSON_EACH (part, parts)
        plan_mongo_read_filter(arena, part, found);
    JSON_EACH (field, filter) {
        Str comparison = field->key.ptr[0] != '$' && field->first ? field->first->key : STR("");
        if (words_contain("$eq $in", comparison))
            names_add(arena, &found->equal, field->key.ptr);
        else if (words_contain("$gt $gte $lt $lte", comparison) && !found->range)
            found->range = field->key.ptr;
    }
}

static void plan_mongo_add_scan(QueryPlan *plan, const Json *stage) {
    CatalogTable *table = catalog_match(&plan->catalog, NULL, plan_mongo_collection(plan, stage));
    PlanScan *scan = plan_measure_scan(plan, table);
    PlanFilter filter = { 0 };
    plan_mongo_read_filter(plan->arena, json_get(stage, "filter"), &filter);
    if (scan && (filter.equal.count || filter.range) && plan_describe(plan, table))
        plan_propose_index(plan, scan, table, filter);
}

/* A stage's time includes that of the stage before it. In a pipeline that is the one above, so it is taken off here. */
static void plan_mongo_add_step(QueryPlan *plan, const Json *node, const char *stage, int indent) {
    PlanStep step = { .text = stage ? stage : node->first->key.ptr,
                      .depth = (size_t)indent,
                      .estimated_rows = -1,
                      .loops = 1,
                      .rows = json_get_number(node, "nReturned", -1),
                      .ms = json_get_number(node, "executionTimeMillisEstimate", -1) };
    double total = step.ms;
    for (const Json *before = stage ? node : node->parent->first; before != node; before = before->next)
        step.ms = total - json_get_number(before, "executionTimeMillisEstimate", -1);
    plan->timing.ms = total > plan->timing.ms ? total : plan->timing.ms;
    if (total >= 0)
        timing_add_step(plan->arena, &plan->timing, step);
}

/* The parser's limit on depth bounds the recursion. */
static void plan_mongo_add_stages(QueryPlan *plan, const Json *node, int indent) {
    const char *stage = json_string(json_get(node, "stage"));
    bool has_line = stage || plan_mongo_is_pipeline_step(node);
    if (has_line && (!plan->is_timed || json_get(node, "nReturned")))
        names_add(plan->arena, &plan->lines, plan_mongo_line(plan->arena, node, indent));
    if (has_line && node->first)
        plan_mongo_add_step(plan, node, stage, indent);
    if (json_get_number(node, "executionTimeMillis", -1) > plan->timing.ms)
        plan->timing.ms = json_get_number(node, "executionTimeMillis", -1);
    if (str_is(str_of(stage), "COLLSCAN"))
        plan_mongo_add_scan(plan, node);
    bool holds_only_stages = node->type == JSON_ARRAY || str_is(node->key, "shards");
    JSON_EACH (child, node)
        if (holds_only_stages || words_contain(PLAN_MONGO_BRANCHES, child->key))
            plan_mongo_add_stages(plan, child, indent + 2 * has_line);
}

bool plan_of_mongodb(QueryPlan *plan) {
    Rows rows;
    Statement request = { .text = plan->statement->text, .mongo = plan->statement->mongo };
    request.mongo.is_timed = plan->is_timed;
    if (!session_ask(plan->session, request, 1, &rows) || !catalog_list(plan->session, &plan->catalog))
        return false;
    Buffer reply = { .arena = plan->arena };
    buffer_add_char(&reply, '{');
    for (size_t i = 0; rows.count && i < rows.items->count; i++)
        if (rows.items->values[i].kind == VALUE_JSON) {
            json_add_key(&reply, rows.items->columns[i].name.ptr);
            buffer_add(&reply, rows.items->values[i].text);
        }
    buffer_add_char(&reply, '}');
    const Json *root = json_parse(plan->arena, buffer_text(&reply), NULL);
    if (root)
        plan_mongo_add_stages(plan, root, 0);
    if (!plan->lines.count)
        names_add(plan->arena, &plan->lines, buffer_text(&reply).ptr);
    return true;
}

#endif
