/* The impact of a write: counts the steps of its walk, and the rows that a constraint would refuse. */
#include "engine/change/sql.h"

#include "engine/plan/plan.h"

/* MariaDB takes 64 CTEs in one statement. */
enum { FIGURES_IN_ONE_READ = 24 };

/* One number to ask for: that of a step, of a bar, or else of an expression. */
typedef struct {
    const WalkStep *step;
    const WalkBar *bar;
    const char *expression;
    const char *warning; /* to give unless the number is 0, with {} for so many rows */
    int64_t rows;        /* negative while it is not known */
} Figure;

typedef struct {
    Assessment *assessment;
    ChangeWalk *walk;
    Arena *arena;
    Figure *items; /* those of the steps first, in their order */
    size_t count;
} Figures;

static void figures_add(Figures *figures, Figure figure) {
    figure.rows = -1;
    if ((figure.step || figure.bar || figure.expression) && ARENA_PUSH(figures->arena, figures->items, figures->count))
        figures->items[figures->count - 1] = figure;
}

/* ---- What constraints will refuse */

static bool figures_writes_to(const ChangeWalk *walk, const ChangeTable *table) {
    for (size_t i = 0; i < walk->step_count; i++)
        if (walk->steps[i].table == table)
            return true;
    return false;
}

/* Literals, and the column itself, with nothing but arithmetic between them. */
static bool figures_is_never_null(const Figures *figures, const RootValue *value) {
    const Source *source = &figures->walk->source;
    Tokenizer tokenizer = derive_tokenizer(source, derive_piece(source, value->text));
    Token token;
    do
        tokenizer_next(&tokenizer, &token);
    while (token_is_literal(&token) || derive_token_names(&token, value->column->name) ||
           token_in(&token, "true false") || (token.kind == TOKEN_SYMBOL && strchr("+-*", *token.text.ptr)));
    return token.kind == TOKEN_END && value->text.ptr;
}

static void figures_add_refusals(Figures *figures, const Root *root) {
    const ChangeWalk *walk = figures->walk;
    const ChangeTable *table = root->table;
    Arena *arena = figures->arena;
    for (size_t i = 0; i < table->trigger_count; i++)
        if (table->triggers[i].is_before && table->triggers[i].actions >> root->action & 1)
            return;
    if (root->doubt.reason || root->write->conflict.action >= CONFLICT_SKIPS)
        return;
    for (const RootValue *value = root->values; value && value < root->values + root->value_count; value++)
        if (!value->varies && !figures_is_never_null(figures, value))
            figures_add(figures,
                        (Figure){ .expression = root_count_nulls(walk, root, value),
                                  .warning = arena_printf(arena, "NOT NULL will refuse it: {} would have no %s.%s.",
                                                          table->label, value->column->name) });
    for (const ChangeKey *key = table->keys; key && key < table->keys + table->key_count; key++) {
        const char *warning = arena_printf(arena, "A unique key will refuse it: {} would repeat a value of %s (%s).",
                                           table->label, names_join(arena, key->columns, ", "));
        const char *repeats = root_count_repeats(walk, root, key);
        const char *taken = walk->step_count == 1 ? root_count_taken(walk, root, key) : NULL;
        figures_add(figures,
                    (Figure){ .expression = repeats && taken ? arena_printf(arena, "%s + %s", repeats, taken) : repeats,
                              .warning = warning });
    }
    for (const ChangeLink *link = table->references; link && link < table->references + table->reference_count; link++)
        if (!figures_writes_to(walk, link->parent))
            figures_add(figures,
                        (Figure){ .expression = root_count_orphans(walk, root, link),
                                  .warning = arena_printf(
                                      arena, "The foreign key %s will refuse it: {} would refer to nothing in %s.",
                                      link->name, link->parent->label) });
}

static void figures_add_bars(Figures *figures) {
    const WalkGraph *graph = figures->walk->graph;
    for (const WalkBar *bar = graph->bars; bar && bar < graph->bars + graph->bar_count; bar++) {
        const char *what = graph->sets[bar->parent].column ? "a key that it changes in" : "what it deletes from";
        /* The child may be updated too, and another row may take the parent's key. */
        bool is_sure = !walk_doubt_of(figures->walk, bar->parent).reason &&
                       walk_find_set(graph, bar->link->parent, CHANGE_INSERT, NULL) == graph->count &&
                       walk_find_set(graph, bar->link->child, CHANGE_UPDATE, NULL) == graph->count;
        if (walk_doubt_of(figures->walk, bar->parent).level < DOUBT_ALL)
            figures_add(figures, (Figure){ .bar = bar,
                                           .warning = arena_printf(
                                               figures->arena,
                                               "The foreign key %s %s refuse it: {} of %s would still refer to %s %s.",
                                               bar->link->name, is_sure ? "will" : "may", bar->link->child->label, what,
                                               bar->link->parent->label) });
    }
}

/* ---- Asking */

static bool figures_is_wanted(const Figure *figure) {
    return figure->rows < 0 && !(figure->step && figure->step->is_unknown);
}

/* One read for all that are wanted among them. */
static bool figures_ask(Figures *figures, Figure *first, size_t count) {
    WalkRead read = { .walk = figures->walk };
    Names list = { 0 };
    for (const Figure *figure = first; figure < first + count; figure++)
        if (figures_is_wanted(figure))
            names_add(figures->arena, &list,
                      arena_printf(figures->arena, "%s AS agentdb_%zu",
                                   figure->step  ? walk_count_step(&read, figure->step)
                                   : figure->bar ? walk_count_barring(&read, figure->bar)
                                                 : figure->expression,
                                   list.count));
    if (!list.count)
        return true;
    Rows rows;
    const char *sql = arena_printf(figures->arena, "SELECT %s", names_join(figures->arena, list, ", "));
    if (!assess_ask(figures->assessment, walk_read_finish(&read, sql), 0, count > 1 || !first->step, &rows) ||
        !rows.count)
        return false;
    const Value *value = rows.items->values;
    for (Figure *figure = first; figure < first + count; figure++)
        if (figures_is_wanted(figure))
            figure->rows = walk_count_in(value++);
    return true;
}

/* One table that this role cannot read, or that is slow to, must not cost the others their figures. */
static void figures_ask_all(Figures *figures) {
    Assessment *assessment = figures->assessment;
    for (size_t at = 0; at < figures->count && !assessment->is_late; at += FIGURES_IN_ONE_READ) {
        size_t count = figures->count - at < FIGURES_IN_ONE_READ ? figures->count - at : FIGURES_IN_ONE_READ;
        if (figures_ask(figures, &figures->items[at], count) || count == 1)
            continue;
        assessment->is_late &= at > 0 || !figures_is_wanted(figures->items);
        for (size_t i = at; i < at + count && !assessment->is_late; i++)
            figures_ask(figures, &figures->items[i], 1);
    }
}

/* The text may tell a root's rows, and a sample that is not full does. Where all have none, nothing follows. */
static void figures_take_known(Figures *figures, bool wants_sample) {
    const ChangeWalk *walk = figures->walk;
    bool has_rows = false;
    for (size_t i = 0; i < walk->root_count; i++) {
        const Root *root = walk->roots[i];
        int64_t rows = wants_sample ? assess_sample(figures->assessment, walk, root) : -1;
        rows = root->rows >= 0 ? root->rows : rows;
        has_rows |= rows != 0;
        for (size_t j = 0; j < walk->step_count; j++)
            if (walk_sole_root(walk, &walk->steps[j]) == root)
                figures->items[j].rows = rows;
    }
    for (size_t i = 0; !has_rows && i < figures->count; i++)
        figures->items[i].rows = 0;
}

/* ---- Telling */

/* For want of time: the planner's guess, or else all the rows that the table has. */
static void figures_estimate(Figures *figures, const WalkStep *step, ImpactChange *change) {
    const ChangeWalk *walk = figures->walk;
    change->rows = step->is_named && walk->root_count == 1 && !walk->tables.session->transaction
                       ? plan_estimate_affected(walk->tables.session, walk->statement)
                       : -1;
    change->is_ceiling = change->rows < 0;
    if (change->is_ceiling && step->action != CHANGE_INSERT)
        change->rows = step->table->rows;
    if (change->rows < 0 && step->action != CHANGE_INSERT && walk->tables.dialect->counts_tables_fast) {
        figures->assessment->is_late = false;
        change->rows =
            assess_count(figures->assessment, arena_printf(figures->arena, "count(*) FROM %s", step->table->sql), true);
        figures->assessment->is_late = true;
    }
    change->basis = change->rows < 0 ? BASIS_UNKNOWN : BASIS_ESTIMATED;
}

static void figures_warn_of_every_row(Figures *figures, const WalkStep *step, int64_t rows) {
    Assessment *assessment = figures->assessment;
    if (!step->is_named || step->action == CHANGE_INSERT)
        return;
    if (figures->walk->statement->verdict.lacks_where && figures->walk->root_count == 1 &&
        !figures->walk->roots[0]->order_and_limit && !figures->walk->roots[0]->repeats) {
        impact_warn(assessment->impact, "There is no WHERE: it affects every row of the table.");
        return;
    }
    const char *first_rows = arena_printf(figures->arena, "SELECT 1 AS agentdb_one FROM %s LIMIT %lld",
                                          step->table->sql, (long long)rows + 1);
    if (rows > 1 && !step->doubt && !assessment->impact->skips_sample && !assessment->is_provisional &&
        assess_count(assessment, root_count_of(figures->arena, first_rows, NULL), true) == rows)
        impact_warn(assessment->impact, "It affects every row of %s.", step->table->label);
}

static void figures_warn_of_cleared(Figures *figures, const WalkStep *step) {
    const WalkSet *set = &figures->walk->graph->sets[step->set];
    const ChangeLink *link = set->arm_count == 1 ? set->arms->link : NULL;
    if (!link || step->action != CHANGE_UPDATE ||
        (figures->walk->graph->sets[set->arms->parent].column ? link->on_update : link->on_delete) != LINK_SETS_NULL)
        return;
    for (size_t i = 0; i < step->columns.count; i++) {
        const ChangeColumn *column = change_column(&figures->walk->tables, step->table, step->columns.items[i]);
        if (column && !column->is_nullable)
            impact_warn(figures->assessment->impact, "NOT NULL will refuse it: the foreign key %s sets %s.%s to NULL.",
                        link->name, step->table->label, column->name);
    }
}

static void figures_tell_step(Figures *figures, const WalkStep *step, int64_t rows) {
    Assessment *assessment = figures->assessment;
    Impact *impact = assessment->impact;
    ImpactChange change = assess_change_to(step->table, step->action);
    bool is_exact = !step->doubt || step->keeps_count || (step->takes_fewer && rows == 0);
    change.via = step->is_named ? NULL : names_join(figures->arena, step->via, ", ");
    change.rows = rows;
    change.basis = rows < 0 || step->is_unknown              ? BASIS_UNKNOWN
                   : is_exact && !assessment->is_provisional ? BASIS_COUNTED
                                                             : BASIS_ESTIMATED;
    change.is_ceiling = step->takes_fewer && !assessment->is_provisional;
    if (rows < 0 && !step->is_unknown && assessment->is_late)
        figures_estimate(figures, step, &change);
    impact_add(impact, change);
    if (step->doubt && change.basis != BASIS_COUNTED)
        impact_warn(impact, "It cannot be counted%s: %s.", step->is_unknown ? "" : " exactly", step->doubt);
    else if (step->doubt && rows)
        impact_warn(impact, "The count holds, but %s.", step->doubt);
    if ((rows || step->is_named) && (step->is_named || figures->walk->tables.dialect->cascades_fire_triggers))
        assess_triggers(assessment, step->table, step->action, step->columns);
    if (rows > 0)
        figures_warn_of_cleared(figures, step);
    if (step->table->storage && !step->table->can_roll_back)
        impact_warn(impact, "%s is a %s table: if the statement fails, what it has changed stays.", step->table->label,
                    step->table->storage);
    figures_warn_of_every_row(figures, step, rows);
}

static void figures_tell(Figures *figures) {
    Impact *impact = figures->assessment->impact;
    for (const Figure *figure = figures->items; figure && figure < figures->items + figures->count; figure++)
        if (figure->step)
            figures_tell_step(figures, figure->step, figure->rows);
        else if (figure->rows > 0)
            impact_warn(impact, "%s",
                        derive_fill(figures->arena, figure->warning, "{}",
                                    assess_so_many(figures->arena, figure->rows, "row")));
    if (figures->walk->gap) {
        impact->is_open_ended = true;
        impact_warn(impact, "It may change more than is listed: %s.", figures->walk->gap);
    }
}

/* ---- The whole */

static void figures_heed_earlier(Assessment *assessment, const ChangeWalk *walk) {
    for (size_t i = 0; i < walk->step_count; i++) {
        const Root *root = walk_sole_root(walk, &walk->steps[i]);
        const ChangeTable *table = walk->steps[i].table;
        assess_depends_on(assessment, table, !root || root->rows < 0 || root->settles);
        bool may_skip_orphans = walk->tables.dialect->ignores_orphans && assessment->earlier &&
                                walk->roots[0]->write->conflict.action == CONFLICT_SKIPS;
        for (size_t j = 0; may_skip_orphans && j < table->reference_count; j++)
            assess_depends_on(assessment, table->references[j].parent, true);
    }
}

/* One that cannot be settled stays a doubt. */
static void figures_settle(Assessment *assessment, ChangeWalk *walk) {
    const char *asked = NULL;
    int64_t rows = -1;
    for (size_t i = 0; i < walk->root_count; i++) {
        Root *root = walk->roots[i];
        if (root->settles && root->settles != asked)
            rows = assess_count(assessment, asked = root->settles, true);
        if (root->settles)
            walk_settle_root(walk, root, rows == 0);
    }
}

bool assess_write(Assessment *assessment) {
    Impact *impact = assessment->impact;
    Call *call = impact->session->call;
    ChangeWalk *walk = ARENA_NEW(&call->arena, ChangeWalk);
    if (!walk)
        return call_ok(call);
    *walk = (ChangeWalk){ *assessment->tables, impact->statement, .locks = impact->session->transaction != NULL,
                          .is_brief = impact->skips_sample };
    bool is_planned = walk_plan(walk);
    *assessment->tables = walk->tables;
    if (!is_planned)
        return false;
    impact->walk = walk;
    figures_heed_earlier(assessment, walk);
    figures_settle(assessment, walk);

    Figures figures = { .assessment = assessment, .walk = walk, .arena = &call->arena };
    bool wants_more = !impact->skips_sample && !assessment->is_provisional;
    for (size_t i = 0; i < walk->step_count; i++)
        figures_add(&figures, (Figure){ .step = &walk->steps[i] });
    if (wants_more)
        figures_add_bars(&figures);
    for (size_t i = 0; wants_more && !assessment->earlier && i < walk->root_count; i++)
        figures_add_refusals(&figures, walk->roots[i]);
    if (!call_ok(call))
        return false;
    figures_take_known(&figures, wants_more);
    figures_ask_all(&figures);
    figures_tell(&figures);
    return call_ok(call);
}
