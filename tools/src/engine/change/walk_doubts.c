/* Where a write may take other rows than its reads do. */
#include "engine/change/graph.h"

bool walk_knows_change(const Root *root, const RootValue *value) {
    return value && value->sql && value->is_exact && !root->repeats;
}

const ChangeTrigger *walk_skipping_trigger(const ChangeTable *table, ChangeAction action) {
    for (size_t i = 0; i < table->trigger_count; i++)
        if (table->triggers[i].may_skip && table->triggers[i].actions >> action & 1)
            return &table->triggers[i];
    return NULL;
}

/* ---- A set's own */

static bool doubts_has_links(const WalkSet *set) {
    return set->arms[set->arm_count - 1].link;
}

static bool doubts_is_in_cycle(const WalkGraph *graph, size_t at) {
    for (size_t i = 0; i < graph->sets[at].arm_count; i++)
        if (graph->sets[at].arms[i].link && graph->sets[graph->sets[at].arms[i].parent].needs[at])
            return true;
    return false;
}

/* Without a row id, the ways into a table can be joined only as conditions, which a root is not. */
static void doubts_without_row_id(ChangeWalk *walk, size_t at) {
    const WalkGraph *graph = walk->graph;
    WalkSet *set = &graph->sets[at];
    size_t other = walk_find_set(graph, set->table, set->action == CHANGE_UPDATE ? CHANGE_DELETE : CHANGE_UPDATE, NULL);
    if (!set->table->row_id.count && set->action != CHANGE_INSERT &&
        (doubts_is_in_cycle(graph, at) || (set->arms[0].root && (set->arm_count > 1 || other < graph->count))))
        doubt_raise(&set->doubt, DOUBT_ALL,
                    arena_printf(walk->source.arena, "%s has no key to tell its rows apart", set->table->label));
}

static bool doubts_overlap(const ChangeWalk *walk, Names columns, Names others) {
    for (size_t i = 0; i < columns.count; i++)
        if (change_names_hold(&walk->tables, others, columns.items[i]))
            return true;
    return false;
}

/* Where two things happen to one table, what the second finds depends on which comes first. */
static bool doubts_depends_on_order(const ChangeWalk *walk, const WalkSet *set, const WalkSet *other) {
    if (set->table != other->table)
        return set->table->family && str_is(str_of(other->table->family), set->table->family) &&
               set->action != CHANGE_INSERT && other->action != CHANGE_INSERT;
    if (set->column)
        return other->action == CHANGE_DELETE;
    if (other->action == CHANGE_INSERT)
        return false;
    if (set->action == CHANGE_INSERT)
        return doubts_has_links(other) && other->action == CHANGE_DELETE;
    if (set->arms[0].root && other->arms[0].root && set->arms[0].root->write != other->arms[0].root->write)
        return true;
    for (size_t i = 0; set->action == CHANGE_DELETE && i < set->arm_count; i++)
        if (set->arms[i].link && doubts_overlap(walk, set->arms[i].link->child_columns, other->columns))
            return true;
    return false;
}

static void doubts_of_set(ChangeWalk *walk, size_t at) {
    Arena *arena = walk->source.arena;
    const WalkGraph *graph = walk->graph;
    WalkSet *set = &graph->sets[at];
    const ChangeTable *table = set->table;
    const ChangeTrigger *trigger = walk_skipping_trigger(table, set->action);
    if (trigger)
        doubt_raise(&set->doubt, DOUBT_FEWER,
                    arena_printf(arena, "the %s %s may keep rows from being written",
                                 trigger->is_rule ? "rule" : "trigger", trigger->name));
    if (table->is_filtered && set->action != CHANGE_INSERT)
        doubt_raise(
            &set->doubt, DOUBT_OTHERS,
            arena_printf(arena, "row policies on %s may let a write reach other rows than a read", table->label));
    if (!table->exists && doubts_has_links(set))
        doubt_raise(&set->doubt, DOUBT_ALL, arena_printf(arena, "%s cannot be looked into", table->label));
    doubts_without_row_id(walk, at);
    for (size_t i = 0; i < graph->count; i++)
        if (i != at && doubts_depends_on_order(walk, set, &graph->sets[i]))
            doubt_raise(&set->doubt, DOUBT_OTHERS,
                        arena_printf(arena, "it changes %s in two ways, and their order decides", table->label));
    if (doubts_has_links(set) && walk->tables.replaces_in_place &&
        walk->roots[0]->write->conflict.action == CONFLICT_REPLACES)
        doubt_raise(&set->doubt, DOUBT_FEWER, "this server's REPLACE may spare the rows that refer to a key it keeps");
    /* A row that the statement inserts may refer to one that it deletes. */
    if (doubts_has_links(set) && walk_find_set(graph, table, CHANGE_INSERT, NULL) < graph->count)
        doubt_raise(&set->doubt, DOUBT_OTHERS, "a key's action may reach the rows that it inserts");
}

/* ---- Actions that run while rows are still being chosen */

/* Whether a statement reads a table only as in "id IN (SELECT parent_id FROM child WHERE …)", by the link that leads
 * there. Each parent then takes away only rows that say nothing of any other. */
static bool doubts_reads_own_children(const ChangeWalk *walk, const WalkSet *set, const OutlineRelation *relation) {
    const Root *root = walk->roots[0];
    const ChangeLink *link = set->arms[0].link;
    if (walk->statement->outline->relation_count != 2 || set->arm_count != 1 || !link || link->parent != root->table ||
        link->child_columns.count != 1 || !outline_span_holds(root->write->where, relation->text) ||
        doubts_has_links(&walk->graph->sets[set->arms[0].parent]) ||
        derive_has_word(&walk->source, root->where, "limit having over union except intersect"))
        return false;
    const char *const expected[] = { link->parent_columns.items[0], "in", "select", link->child_columns.items[0],
                                     "from" };
    Token last[COUNT_OF(expected)] = { 0 }, token;
    Tokenizer tokenizer = derive_tokenizer(&walk->source, root->write->where.ptr);
    for (tokenizer_next(&tokenizer, &token); token.text.ptr < relation->item.ptr; tokenizer_next(&tokenizer, &token)) {
        Token *newest = &last[COUNT_OF(last) - 1];
        if (token.kind == TOKEN_OPEN || token_in(&token, "distinct"))
            continue;
        if (token.kind != TOKEN_DOT && newest->kind != TOKEN_DOT)
            memmove(last, last + 1, sizeof last - sizeof *last);
        *newest = token;
    }
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        if (!derive_token_names(&last[i], expected[i]))
            return false;
    return true;
}

/* Whether a span may read a column that the set's links update: by name, unnamed, or through one computed from it. */
static bool doubts_reads_linked_column(const ChangeWalk *walk, const WalkSet *set, Str span) {
    const char *piece = derive_piece(&walk->source, span);
    if (!piece)
        return false;
    if (strchr(piece, '*') || derive_has_word(&walk->source, piece, "natural table"))
        return true;
    for (size_t i = 0; i < set->table->column_count; i++) {
        const ChangeColumn *column = &set->table->columns[i];
        bool changes = column->is_generated;
        for (const WalkArm *arm = set->arms; arm < set->arms + set->arm_count; arm++)
            changes |= arm->link && change_names_hold(&walk->tables, arm->link->child_columns, column->name);
        if (changes && derive_mentions(&walk->source, piece, column->name))
            return true;
    }
    return false;
}

static bool doubts_choice_sees(const ChangeWalk *walk, const WalkSet *set) {
    const Outline *outline = walk->statement->outline;
    const OutlineWrite *write = walk->roots[0]->write;
    const Str choosing[] = { outline->with.text, write->tables,   write->from,
                             write->where,       write->order_by, write->source };
    bool is_visible = set->action != CHANGE_UPDATE;
    for (size_t i = 0; i < COUNT_OF(choosing); i++)
        is_visible |= doubts_reads_linked_column(walk, set, choosing[i]);
    if (walk->reads_view || !is_visible)
        return walk->reads_view;
    for (const OutlineRelation *at = outline->relations; at < outline->relations + outline->relation_count; at++)
        if (at->place != PLACE_TARGET && !at->is_cte && str_is_nocase(str_of(at->name), set->table->name) &&
            !doubts_reads_own_children(walk, set, at))
            return true;
    return set->table == walk->roots[0]->table && (set->action == CHANGE_UPDATE || write->limit.ptr);
}

/* It matters only if the action has any rows. */
static void doubts_of_early_actions(ChangeWalk *walk) {
    const WalkGraph *graph = walk->graph;
    for (size_t at = 0; walk->tables.dialect->acts_row_by_row && at < graph->count; at++) {
        const WalkSet *set = &graph->sets[at];
        if (set->column || !doubts_has_links(set) || !doubts_choice_sees(walk, set))
            continue;
        const char *reason = arena_printf(walk->source.arena, "a key's action changes %s while rows are chosen by it",
                                          set->table->label);
        WalkRead read = { .walk = walk };
        bool has_read = walk_doubt_of(walk, at).level < DOUBT_ALL;
        const char *linked = has_read
                                 ? walk_read_finish(&read, arena_printf(walk->source.arena, "SELECT %s AS agentdb_n",
                                                                        walk_count_linked(&read, at)))
                                 : NULL;
        for (size_t i = 0; i < walk->root_count; i++)
            if (linked)
                root_settle_by(walk, walk->roots[i], arena_printf(walk->source.arena, "(%s)", linked), reason);
            else
                doubt_raise(&walk->roots[i]->doubt, DOUBT_OTHERS, reason);
    }
}

/* ---- What a step inherits */

static void doubts_add(Doubt *sum, Doubt more, bool is_own) {
    doubt_raise(sum, more.is_arbitrary && !is_own && more.level < DOUBT_OTHERS ? DOUBT_OTHERS : more.level,
                more.reason);
    sum->is_arbitrary |= more.is_arbitrary;
    sum->reason = sum->reason ? sum->reason : more.reason;
}

Doubt walk_doubt_of(const ChangeWalk *walk, size_t at) {
    const WalkGraph *graph = walk->graph;
    Doubt sum = { .level = DOUBT_NONE };
    for (size_t i = 0; i < graph->count; i++) {
        const WalkSet *set = &graph->sets[i];
        bool is_own = i == at && set->arm_count == 1 && !set->column;
        if (!graph->sets[at].needs[i])
            continue;
        doubts_add(&sum, set->doubt, is_own);
        for (size_t j = 0; j < set->arm_count && set->arms[j].root; j++) {
            doubts_add(&sum, set->arms[j].root->doubt, is_own);
            doubts_add(&sum, set->arms[j].root->unsettled, is_own);
        }
    }
    return sum;
}

static void doubts_give_to_steps(ChangeWalk *walk) {
    const WalkGraph *graph = walk->graph;
    for (size_t i = 0; i < walk->step_count; i++) {
        WalkStep *step = &walk->steps[i];
        Doubt doubt = walk_doubt_of(walk, step->set);
        size_t deleted = walk_find_set(graph, step->table, CHANGE_DELETE, NULL);
        if (step->action == CHANGE_UPDATE && deleted < graph->count) {
            Doubt other = walk_doubt_of(walk, deleted);
            if (other.reason || doubt.is_arbitrary)
                doubt_raise(&doubt, other.level == DOUBT_ALL ? DOUBT_ALL : DOUBT_OTHERS,
                            other.reason ? other.reason : doubt.reason);
        }
        step->doubt = doubt.reason;
        step->keeps_count = doubt.reason && doubt.level == DOUBT_NONE;
        step->takes_fewer = doubt.level == DOUBT_FEWER;
        step->is_unknown = doubt.level == DOUBT_ALL;
    }
}

void walk_find_doubts(ChangeWalk *walk) {
    for (size_t i = 0; i < walk->graph->count; i++)
        doubts_of_set(walk, i);
    doubts_of_early_actions(walk);
    doubts_give_to_steps(walk);
}

void walk_settle_root(ChangeWalk *walk, Root *root, bool is_clear) {
    root->settles = NULL;
    if (is_clear)
        root->unsettled = (Doubt){ .level = DOUBT_NONE };
    doubts_give_to_steps(walk);
}

bool walk_settle(ChangeWalk *walk) {
    for (size_t i = 0; i < walk->root_count; i++) {
        Root *root = walk->roots[i];
        Rows rows;
        if (!root->settles)
            continue;
        if (!derive_ask(&walk->source, arena_printf(walk->source.arena, "SELECT %s", root->settles), 0, &rows))
            return false;
        walk_settle_root(walk, root, rows.count == 1 && walk_count_in(rows.items->values) == 0);
    }
    return true;
}
