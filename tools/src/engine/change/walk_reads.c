/* A walk's sets as SQL. Each is a CTE that holds, for each of its rows, the row's id and the columns that others refer
 * to. */
#include "base/number.h"
#include "engine/change/graph.h"

static const char *reads_printf(const WalkRead *read, const char *format, ...) PRINTF_LIKE(2, 3);

static const char *reads_printf(const WalkRead *read, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(read->walk->source.arena, format, arguments);
    va_end(arguments);
    return text;
}

static const WalkSet *reads_set(const WalkRead *read, size_t at) {
    return &read->walk->graph->sets[at];
}

static const char *reads_use(WalkRead *read, size_t at) {
    size_t count = read->walk->graph->count;
    if (!read->uses)
        read->uses = ARENA_ARRAY(read->walk->source.arena, bool, count);
    for (size_t i = 0; read->uses && i < count; i++)
        read->uses[i] |= reads_set(read, at)->needs[i];
    return reads_printf(read, "agentdb_set%zu", at);
}

static const char *reads_lock(const WalkRead *read) {
    const char *locking = read->walk->tables.dialect->locking;
    return read->walk->locks && locking ? locking : "";
}

/* ---- Columns */

/* A table's row id, over its alias; without one, as a set calls it. Each part goes through pattern. */
static const char *reads_row_id(const WalkRead *read, const ChangeTable *table, const char *alias,
                                const char *pattern) {
    Buffer list = { .arena = read->walk->source.arena };
    for (size_t i = 0; i < table->row_id.count; i++) {
        const char *part =
            alias ? reads_printf(read, "%s.%s", alias, table->row_id.items[i]) : reads_printf(read, "agentdb_r%zu", i);
        buffer_printf(&list, "%s%s", i ? ", " : "", derive_fill(list.arena, pattern, "{}", part));
    }
    return buffer_text(&list).ptr;
}

static const char *reads_identity(const WalkRead *read, const ChangeTable *table, const char *alias) {
    const ChangeDialect *dialect = read->walk->tables.dialect;
    return derive_fill(read->walk->source.arena, dialect->identity, "{}",
                       reads_row_id(read, table, alias, dialect->identity_part));
}

/* The select list of a set's rows, over the table's alias; without one, the names that it gives them. */
static const char *reads_carried(const WalkRead *read, const ChangeTable *table, const char *alias) {
    Buffer list = { .arena = read->walk->source.arena };
    buffer_add_string(&list, alias ? "1 AS agentdb_one" : "agentdb_one");
    for (size_t i = 0; i < table->row_id.count; i++)
        buffer_printf(&list, ", %sagentdb_r%zu",
                      alias ? reads_printf(read, "%s.%s AS ", alias, table->row_id.items[i]) : "", i);
    for (size_t i = 0; i < table->column_count; i++) {
        bool is_referred_to = false;
        for (size_t j = 0; j < table->referrer_count && !is_referred_to; j++)
            is_referred_to =
                change_names_hold(&read->walk->tables, table->referrers[j].parent_columns, table->columns[i].name);
        if (is_referred_to)
            buffer_printf(&list, ", %sagentdb_k%zu",
                          alias ? reads_printf(read, "%s.%s AS ", alias, table->columns[i].sql) : "", i);
    }
    return buffer_text(&list).ptr;
}

/* What the parent's set calls the column at that place of a link. */
static const char *reads_parent_column(const WalkRead *read, const ChangeLink *link, size_t place) {
    const ChangeColumn *column = change_column(&read->walk->tables, link->parent, link->parent_columns.items[place]);
    return column ? reads_printf(read, "agentdb_k%zu", (size_t)(column - link->parent->columns)) : "NULL";
}

static const char *reads_child_column(const WalkRead *read, const ChangeLink *link, size_t place) {
    return change_collated(&read->walk->tables, "agentdb_t", link->child_columns, link->collations, place);
}

/* ---- Conditions on the row of agentdb_t */

static const char *reads_refers_to(WalkRead *read, const ChangeLink *link, size_t parent) {
    Names own = { 0 }, others = { 0 };
    Arena *arena = read->walk->source.arena;
    for (size_t i = 0; i < link->child_columns.count; i++) {
        names_add(arena, &own, reads_child_column(read, link, i));
        names_add(arena, &others, reads_parent_column(read, link, i));
    }
    return reads_printf(read, "(%s) IN (SELECT %s FROM %s%s)", names_join(arena, own, ", "),
                        names_join(arena, others, ", "), reads_use(read, parent),
                        link->parent_parts ? reads_printf(read, " WHERE agentdb_r0 IN (%s)", link->parent_parts) : "");
}

/* The same as a join with agentdb_p, which has the columns of the parent's set. */
static const char *reads_joins(const WalkRead *read, const ChangeLink *link) {
    Buffer sql = { .arena = read->walk->source.arena };
    for (size_t i = 0; i < link->child_columns.count; i++)
        buffer_printf(&sql, "%s%s = agentdb_p.%s", i ? " AND " : "", reads_child_column(read, link, i),
                      reads_parent_column(read, link, i));
    if (link->parent_parts)
        buffer_printf(&sql, " AND agentdb_p.agentdb_r0 IN (%s)", link->parent_parts);
    return buffer_text(&sql).ptr;
}

static const char *reads_by_any_link(WalkRead *read, size_t at) {
    const WalkSet *set = reads_set(read, at);
    Buffer sql = { .arena = read->walk->source.arena };
    for (const WalkArm *arm = set->arms; arm < set->arms + set->arm_count; arm++)
        if (arm->link)
            buffer_printf(&sql, "%s%s", sql.len ? " OR " : "", reads_refers_to(read, arm->link, arm->parent));
    return buffer_text(&sql).ptr;
}

static const char *reads_is_in(WalkRead *read, size_t at) {
    const WalkSet *set = reads_set(read, at);
    if (!set->table->row_id.count || (set->arm_count == 1 && set->arms->link && !set->table->has_heirs))
        return reads_by_any_link(read, at);
    return reads_printf(read, "(%s) IN (SELECT %s FROM %s)", reads_row_id(read, set->table, "agentdb_t", "{}"),
                        reads_row_id(read, set->table, NULL, "{}"), reads_use(read, at));
}

/* NULL where the walk deletes nothing from the table, or no read tells what. */
static const char *reads_survives(WalkRead *read, const ChangeTable *table) {
    size_t at = walk_find_set(read->walk->graph, table, CHANGE_DELETE, NULL);
    if (at == read->walk->graph->count || walk_doubt_of(read->walk, at).level == DOUBT_ALL ||
        (!table->row_id.count && reads_set(read, at)->arms->root))
        return NULL;
    if (!read->walk->tables.dialect->prefers_not_exists)
        return reads_printf(read, "(%s) IS NOT TRUE", reads_is_in(read, at));
    return reads_printf(read, "NOT EXISTS (SELECT 1 FROM %s WHERE (%s) = (%s))", reads_use(read, at),
                        reads_row_id(read, table, "agentdb_t", "{}"), reads_row_id(read, table, NULL, "{}"));
}

/* ---- A set's rows */

static const char *reads_where(const WalkRead *read, const ChangeTable *table, const char *condition) {
    return reads_printf(read, "SELECT %s FROM %s agentdb_t WHERE %s%s", reads_carried(read, table, "agentdb_t"),
                        change_table_alone(&read->walk->tables, table), condition, reads_lock(read));
}

/* Whether a value changes is asked only of the rows that a LIMIT leaves. */
static const char *reads_root(const WalkRead *read, const WalkSet *set, const Root *root) {
    const ChangeWalk *walk = read->walk;
    const char *list = reads_carried(read, set->table, root->alias);
    const RootValue *value = set->column ? root_value(root, set->column) : NULL;
    if (!set->column || !walk_knows_change(root, value))
        return root_select(walk, root, root->repeats ? reads_printf(read, "DISTINCT %s", list) : list);
    const char *changes = derive_fill(walk->source.arena, walk->tables.dialect->distinct, "{a}",
                                      reads_printf(read, "%s.%s", root->alias, set->column->sql));
    changes = derive_fill(walk->source.arena, changes, "{b}", value->sql);
    return reads_printf(read, "SELECT %s FROM (%s) agentdb_s WHERE agentdb_changes",
                        reads_carried(read, set->table, NULL),
                        root_select(walk, root, reads_printf(read, "%s, %s AS agentdb_changes", list, changes)));
}

static const char *reads_arm(WalkRead *read, const WalkSet *set, const WalkArm *arm) {
    return arm->root ? reads_root(read, set, arm->root)
                     : reads_where(read, set->table, reads_refers_to(read, arm->link, arm->parent));
}

static const char *reads_union(WalkRead *read, size_t at) {
    const WalkSet *set = reads_set(read, at);
    Arena *arena = read->walk->source.arena;
    if (set->arm_count == 1)
        return reads_arm(read, set, set->arms);
    if (!set->table->row_id.count)
        return reads_where(read, set->table, reads_by_any_link(read, at));
    Names arms = { 0 }, loops = { 0 };
    for (const WalkArm *arm = set->arms; arm < set->arms + set->arm_count; arm++)
        if (arm->link && arm->parent == at)
            names_add(arena, &loops, reads_joins(read, arm->link));
        else
            names_add(arena, &arms, reads_printf(read, "SELECT * FROM (%s) agentdb_s", reads_arm(read, set, arm)));
    if (loops.count) {
        const char *loop = reads_printf(
            read, "SELECT %s FROM %s agentdb_p, %s agentdb_t WHERE %s", reads_carried(read, set->table, "agentdb_t"),
            reads_use(read, at), change_table_alone(&read->walk->tables, set->table), names_join(arena, loops, " OR "));
        names_add(arena, &arms, *reads_lock(read) ? reads_printf(read, "(%s%s)", loop, reads_lock(read)) : loop);
    }
    return names_join(arena, arms, " UNION ");
}

/* ---- Sets that need each other
 *
 * A CTE can need only itself. So their rows go into one, each as its set's number and one value for its id, and that
 * one grows along a list of every reference between their tables. */

/* The first set of the cycle that this one is in with others; or the graph's count. */
static size_t reads_cycle_of(const WalkGraph *graph, size_t at) {
    size_t first = graph->count, members = 0;
    for (size_t i = graph->count; i--;)
        if (walk_in_one_cycle(graph, at, graph->order[i])) {
            first = graph->order[i];
            members++;
        }
    return members > 1 ? first : graph->count;
}

static const char *reads_edges(const WalkRead *read, size_t at, const WalkArm *arm) {
    const ChangeTable *child = arm->link->child, *parent = arm->link->parent;
    return reads_printf(
        read,
        "SELECT %zu AS parent_set, %s AS parent_row, %zu AS child_set, %s AS child_row "
        "FROM (%s) agentdb_p, %s agentdb_t WHERE %s",
        arm->parent, reads_identity(read, parent, NULL), at, reads_identity(read, child, "agentdb_t"),
        reads_printf(read, "SELECT %s FROM %s agentdb_t", reads_carried(read, parent, "agentdb_t"), parent->sql),
        change_table_alone(&read->walk->tables, child), reads_joins(read, arm->link));
}

static void reads_add_cycle(WalkRead *read, Buffer *out, size_t first) {
    const WalkGraph *graph = read->walk->graph;
    Names seeds = { 0 }, edges = { 0 };
    for (size_t at = 0; at < graph->count; at++) {
        const WalkSet *set = &graph->sets[at];
        for (size_t i = 0; walk_in_one_cycle(graph, first, at) && i < set->arm_count; i++)
            if (set->arms[i].link && walk_in_one_cycle(graph, first, set->arms[i].parent))
                names_add(out->arena, &edges, reads_edges(read, at, &set->arms[i]));
            else
                names_add(out->arena, &seeds,
                          reads_printf(read, "SELECT %zu AS in_set, %s AS id FROM (%s) agentdb_s", at,
                                       reads_identity(read, set->table, NULL), reads_arm(read, set, &set->arms[i])));
    }
    buffer_printf(out,
                  "agentdb_edges%zu AS (%s), agentdb_cycle%zu AS (%s UNION SELECT child_set, child_row "
                  "FROM agentdb_cycle%zu, agentdb_edges%zu WHERE parent_set = in_set AND parent_row = id), ",
                  first, names_join(out->arena, edges, " UNION ALL "), first, names_join(out->arena, seeds, " UNION "),
                  first, first);
}

const char *walk_read_finish(WalkRead *read, const char *query) {
    const WalkGraph *graph = read->walk->graph;
    Buffer sql = { .arena = read->walk->source.arena };
    for (size_t i = 0; read->uses && i < graph->count; i++) {
        size_t at = graph->order[i];
        if (!read->uses[at])
            continue;
        size_t cycle = reads_cycle_of(graph, at);
        const ChangeTable *table = graph->sets[at].table;
        buffer_add_string(&sql, sql.len ? ", " : "WITH RECURSIVE ");
        if (cycle == at)
            reads_add_cycle(read, &sql, cycle);
        buffer_printf(
            &sql, "agentdb_set%zu AS (%s)", at,
            cycle == graph->count
                ? reads_union(read, at)
                : reads_printf(
                      read,
                      "SELECT %s FROM %s agentdb_t WHERE %s IN (SELECT id FROM agentdb_cycle%zu WHERE in_set = %zu)%s",
                      reads_carried(read, table, "agentdb_t"), table->sql, reads_identity(read, table, "agentdb_t"),
                      cycle, at, reads_lock(read)));
    }
    buffer_printf(&sql, " %s", query);
    return buffer_text(&sql).ptr;
}

/* ---- Steps */

static const char *reads_step(WalkRead *read, const WalkStep *step, const char *columns) {
    const Root *root = walk_sole_root(read->walk, step);
    if (root && !root->repeats)
        return root_select(read->walk, root, columns);
    const char *condition = derive_both(read->walk->source.arena, reads_is_in(read, step->set),
                                        step->action == CHANGE_UPDATE ? reads_survives(read, step->table) : NULL);
    return reads_printf(read, "SELECT %s FROM %s agentdb_t WHERE %s%s", columns, step->table->sql, condition,
                        reads_lock(read));
}

Statement walk_select(ChangeWalk *walk, const WalkStep *step, const char *columns) {
    WalkRead read = { .walk = walk };
    return derive_statement(&walk->source, walk_read_finish(&read, reads_step(&read, step, columns)));
}

static const char *reads_count_inserted(const WalkRead *read, const WalkSet *set) {
    Names terms = { 0 };
    Arena *arena = read->walk->source.arena;
    for (size_t i = 0; i < set->arm_count; i++) {
        const Root *root = set->arms[i].root;
        names_add(arena, &terms,
                  root->rows >= 0 ? reads_printf(read, "%lld", (long long)root->rows)
                  : root->count   ? root->count
                                  : root_count_of(arena, root_select(read->walk, root, "1 AS agentdb_one"), NULL));
    }
    return names_join(arena, terms, " + ");
}

const char *walk_count_step(WalkRead *read, const WalkStep *step) {
    const WalkGraph *graph = read->walk->graph;
    if (step->action == CHANGE_INSERT)
        return reads_count_inserted(read, reads_set(read, step->set));
    if (step->action == CHANGE_UPDATE && walk_find_set(graph, step->table, CHANGE_DELETE, NULL) < graph->count)
        return root_count_of(read->walk->source.arena, reads_step(read, step, "1 AS agentdb_one"), NULL);
    return reads_printf(read, "(SELECT count(*) FROM %s)", reads_use(read, step->set));
}

static const char *reads_count_where(const WalkRead *read, const ChangeTable *table, const char *condition) {
    return reads_printf(read, "(SELECT count(*) FROM %s agentdb_t WHERE %s)",
                        change_table_alone(&read->walk->tables, table), condition);
}

const char *walk_count_linked(WalkRead *read, size_t at) {
    return reads_count_where(read, reads_set(read, at)->table, reads_by_any_link(read, at));
}

const char *walk_count_barring(WalkRead *read, const WalkBar *bar) {
    return reads_count_where(read, bar->link->child,
                             derive_both(read->walk->source.arena, reads_refers_to(read, bar->link, bar->parent),
                                         reads_survives(read, bar->link->child)));
}

int64_t walk_count_in(const Value *value) {
    int64_t count;
    return number_to_integer(value->text, &count) ? count : -1;
}
