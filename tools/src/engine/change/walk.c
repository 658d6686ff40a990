/* Follows foreign keys from a statement's roots, and says how far the sets that it finds can be trusted. */
#include "engine/change/graph.h"

enum { WALK_MOST_SETS = 500 };

size_t walk_find_set(const WalkGraph *graph, const ChangeTable *table, ChangeAction action,
                     const ChangeColumn *column) {
    size_t at = 0;
    while (at < graph->count &&
           (graph->sets[at].table != table || graph->sets[at].action != action || graph->sets[at].column != column))
        at++;
    return at;
}

/* ---- Finding the sets */

static WalkSet *walk_add_arm(ChangeWalk *walk, ChangeTable *table, ChangeAction action, const ChangeColumn *column,
                             WalkArm arm) {
    WalkGraph *graph = walk->graph;
    size_t at = walk_find_set(graph, table, action, column);
    if (at == WALK_MOST_SETS) {
        walk->gap = "its foreign keys lead to too many tables to follow them all";
        for (size_t i = 0; i < graph->count; i++)
            doubt_raise(&graph->sets[i].doubt, DOUBT_OTHERS, walk->gap);
        return NULL;
    }
    if (at == graph->count) {
        if (!ARENA_PUSH(walk->source.arena, graph->sets, graph->count))
            return NULL;
        graph->sets[at] = (WalkSet){ .table = table, .action = action, .column = column };
    }
    WalkSet *set = &graph->sets[at];
    WalkArm *added = ARENA_PUSH(walk->source.arena, set->arms, set->arm_count);
    if (added)
        *added = arm;
    return set;
}

static bool walk_is_referred_to(const ChangeWalk *walk, const ChangeTable *table, const ChangeColumn *column) {
    for (size_t i = 0; column && i < table->referrer_count; i++)
        if (change_names_hold(&walk->tables, table->referrers[i].parent_columns, column->name))
            return true;
    return false;
}

/* Notes that the arm's rows are updated in those columns. A column that is computed may change with any other. */
static void walk_add_update(ChangeWalk *walk, ChangeTable *table, Names columns, WalkArm arm) {
    WalkSet *set = walk_add_arm(walk, table, CHANGE_UPDATE, NULL, arm);
    for (size_t i = 0; set && i < columns.count; i++)
        if (!change_names_hold(&walk->tables, set->columns, columns.items[i]))
            names_add(walk->source.arena, &set->columns, columns.items[i]);
    for (const ChangeColumn *column = table->columns; column && column < table->columns + table->column_count;
         column++) {
        bool is_set = change_names_hold(&walk->tables, columns, column->name);
        if ((!is_set && !column->is_generated) || !walk_is_referred_to(walk, table, column))
            continue;
        const RootValue *value = arm.root ? root_value(arm.root, column) : NULL;
        set = walk_add_arm(walk, table, CHANGE_UPDATE, column, arm);
        if (set && (!is_set || (arm.root && !walk_knows_change(arm.root, value))))
            doubt_raise(&set->doubt, DOUBT_FEWER,
                        arena_printf(walk->source.arena, "no read can tell in which rows %s.%s changes", table->label,
                                     column->name));
    }
}

static void walk_add_root(ChangeWalk *walk, Root *root) {
    Names columns = { 0 };
    for (size_t i = 0; i < root->value_count; i++)
        names_add(walk->source.arena, &columns, root->values[i].column->name);
    if (root->action == CHANGE_UPDATE)
        walk_add_update(walk, root->table, columns, (WalkArm){ .root = root });
    else
        walk_add_arm(walk, root->table, root->action, NULL, (WalkArm){ .root = root });
}

/* The columns of the child that a link's action sets, when that column of the parent has changed or its row is gone. */
static Names walk_columns_set(const ChangeWalk *walk, const ChangeLink *link, const ChangeColumn *changed) {
    if (!changed || link->on_update != LINK_CASCADES)
        return changed ? link->child_columns : link->cleared_columns;
    Names columns = { 0 };
    for (size_t i = 0; i < link->parent_columns.count; i++)
        if (change_column(&walk->tables, link->parent, link->parent_columns.items[i]) == changed)
            names_add(walk->source.arena, &columns, link->child_columns.items[i]);
    return columns;
}

static bool walk_follow(ChangeWalk *walk, size_t at, const ChangeLink *link) {
    WalkGraph *graph = walk->graph;
    const ChangeColumn *changed = graph->sets[at].column;
    LinkAction action = changed ? link->on_update : link->on_delete;
    if (changed && !change_names_hold(&walk->tables, link->parent_columns, changed->name))
        return true;
    if (action == LINK_REFUSES) {
        if (ARENA_PUSH(walk->source.arena, graph->bars, graph->bar_count))
            graph->bars[graph->bar_count - 1] = (WalkBar){ link, at };
        return true;
    }
    if (!change_table_describe(&walk->tables, link->child))
        return false;
    WalkArm arm = { .link = link, .parent = at };
    if (action == LINK_CASCADES && !changed)
        walk_add_arm(walk, link->child, CHANGE_DELETE, NULL, arm);
    else
        walk_add_update(walk, link->child, walk_columns_set(walk, link, changed), arm);
    return true;
}

static bool walk_find_sets(ChangeWalk *walk) {
    WalkGraph *graph = walk->graph;
    for (size_t i = 0; i < walk->root_count; i++)
        walk_add_root(walk, walk->roots[i]);
    for (size_t at = 0; at < graph->count; at++) {
        const ChangeTable *table = graph->sets[at].table;
        if (graph->sets[at].action != CHANGE_DELETE && !graph->sets[at].column)
            continue;
        if (table->may_hide_referrers && !walk->gap)
            walk->gap = "this user is not shown the foreign keys of tables that it has no privilege on";
        for (size_t i = 0; i < table->referrer_count; i++)
            if (!walk_follow(walk, at, &table->referrers[i]))
                return false;
    }
    return call_ok(walk->tables.session->call);
}

/* ---- Their order */

static void walk_find_needs(const WalkGraph *graph, size_t of, size_t *queue) {
    WalkSet *set = &graph->sets[of];
    set->needs[queue[set->depth++] = of] = true;
    for (size_t next = 0; next < set->depth; next++) {
        const WalkSet *needed = &graph->sets[queue[next]];
        for (const WalkArm *arm = needed->arms; arm < needed->arms + needed->arm_count; arm++)
            if (arm->link && !set->needs[arm->parent])
                set->needs[queue[set->depth++] = arm->parent] = true;
    }
}

static bool walk_order_sets(ChangeWalk *walk) {
    WalkGraph *graph = walk->graph;
    graph->order = ARENA_ARRAY(walk->source.arena, size_t, graph->count + 1);
    for (size_t i = 0; i < graph->count; i++) {
        graph->sets[i].needs = ARENA_ARRAY(walk->source.arena, bool, graph->count);
        if (!call_ok(walk->tables.session->call))
            return false;
        walk_find_needs(graph, i, graph->order);
    }
    size_t placed = 0;
    for (size_t depth = 1; placed < graph->count; depth++)
        for (size_t i = 0; i < graph->count; i++)
            if (graph->sets[i].depth == depth)
                graph->order[placed++] = i;
    return true;
}

/* ---- Steps */

static bool walk_has_root(const WalkSet *set) {
    return set->arm_count && set->arms[0].root;
}

static void walk_add_step(ChangeWalk *walk, size_t at) {
    const WalkSet *set = &walk->graph->sets[at];
    WalkStep *step = ARENA_PUSH(walk->source.arena, walk->steps, walk->step_count);
    if (!step)
        return;
    *step = (WalkStep){ set->table, set->action, walk_has_root(set), .columns = set->columns, .set = at };
    for (size_t i = 0; i < set->arm_count; i++)
        if (set->arms[i].link && !names_contain(step->via, set->arms[i].link->name))
            names_add(walk->source.arena, &step->via, set->arms[i].link->name);
    const Root *root = walk_sole_root(walk, step);
    step->alias = root && !root->repeats ? root->alias : "agentdb_t";
}

const Root *walk_sole_root(const ChangeWalk *walk, const WalkStep *step) {
    const WalkGraph *graph = walk->graph;
    const WalkSet *set = &graph->sets[step->set];
    bool loses_rows =
        set->action == CHANGE_UPDATE && walk_find_set(graph, set->table, CHANGE_DELETE, NULL) < graph->count;
    return set->arm_count == 1 && !loses_rows ? set->arms[0].root : NULL;
}

bool walk_plan(ChangeWalk *walk) {
    Call *call = walk->tables.session->call;
    walk->source = (Source){ walk->tables.session, &call->arena, walk->statement };
    WalkGraph *graph = walk->graph = ARENA_NEW(&call->arena, WalkGraph);
    if (!graph || !change_tables_start(&walk->tables) || !root_find_all(walk) || !walk_find_sets(walk) ||
        !walk_order_sets(walk))
        return call_ok(call);
    for (size_t i = 0; i < graph->count; i++)
        if (!graph->sets[i].column && walk_has_root(&graph->sets[i]))
            walk_add_step(walk, i);
    for (ChangeAction action = CHANGE_DELETE; action >= CHANGE_UPDATE; action--)
        for (const size_t *at = graph->order; at < graph->order + graph->count; at++)
            if (graph->sets[*at].action == action && !graph->sets[*at].column && !walk_has_root(&graph->sets[*at]))
                walk_add_step(walk, *at);
    if (call_ok(call))
        walk_find_doubts(walk);
    return call_ok(call);
}
