#include "engine/change/bound.h"

#include "base/number.h"
#include "engine/change/sql.h"
#include "engine/mask/mask.h"

static int64_t bound_allowance(int64_t shown) {
    return shown + shown / 10;
}

static bool bound_holds(const ImpactChange *change) {
    return change->basis == BASIS_COUNTED && !change->is_rowless;
}

static bool bound_stop(Bound *bound, Call *call, const char *outgrowth) {
    bound->outgrowth = outgrowth;
    return call_fail(call, ERROR_POLICY,
                     "Nothing was changed. Check with a dry run whether it is still what is wanted.",
                     "the write was taken back, since the data has changed: %s", outgrowth);
}

static bool bound_stop_at(Bound *bound, Call *call, const ImpactChange *shown, int64_t rows) {
    Arena *arena = &call->arena;
    const char *unit = bound->shown->unit ? bound->shown->unit : "row";
    return bound_stop(bound, call,
                      arena_printf(arena, "it would %s %s of %s, where %s %s shown", change_action_name(shown->action),
                                   assess_so_many(arena, rows, unit), shown->table, impact_figure(arena, shown->rows),
                                   shown->rows == 1 ? "was" : "were"));
}

static const ImpactChange *bound_find(const Impact *impact, const char *table, ChangeAction action, size_t skipped) {
    for (size_t i = 0; i < impact->change_count; i++)
        if (impact->changes[i].action == action && strcmp(impact->changes[i].table, table) == 0 && !skipped--)
            return &impact->changes[i];
    return NULL;
}

/* ---- Counting again */

/* A change that was not there at all was shown as none, unless the impact said that it left some out. */
static bool bound_compare(Bound *bound, Call *call, const Impact *shown, const Impact *now) {
    for (const ImpactChange *change = now->changes; change && change < now->changes + now->change_count; change++) {
        size_t place = 0;
        while (bound_find(now, change->table, change->action, place) != change)
            place++;
        ImpactChange none = { .table = change->table, .action = change->action };
        none.basis = shown->is_open_ended || !change->via ? BASIS_UNKNOWN : BASIS_COUNTED;
        const ImpactChange *before = bound_find(shown, change->table, change->action, place);
        before = before ? before : &none;
        if (bound_holds(before) && change->basis != BASIS_UNKNOWN && change->rows > bound_allowance(before->rows))
            return bound_stop_at(bound, call, before, change->rows);
    }
    return true;
}

static bool bound_check_total(Bound *bound, Call *call, int64_t rows) {
    if (bound->most_rows < 0 || (rows >= 0 && rows <= bound->most_rows))
        return true;
    return bound_stop(bound, call,
                      arena_printf(&call->arena, "it may change more than the %s that the grant covers",
                                   assess_so_many(&call->arena, bound->most_rows, "row")));
}

static bool bound_recount(Bound *bound, Session *session) {
    const Impact *shown = bound->shown;
    Impact *now = &bound->recount;
    Basis basis;
    *now = (Impact){ .session = session, .statement = shown->statement, .skips_sample = true };
    mask_lift(session);
    bool holds = impact_assess(now);
    mask_lower(session);
    holds = holds && bound_compare(bound, session->call, shown, now);
    for (size_t i = 0; holds && i < shown->part_count && i < now->part_count; i++)
        holds = bound_compare(bound, session->call, shown->parts[i].impact, now->parts[i].impact);
    return holds && bound_check_total(bound, session->call, impact_total_rows(now, &basis));
}

/* ---- What the server counts
 *
 * Another session can add rows after the count, even while the write waits for its lock. A key's action takes those
 * too, and they are in no count of affected rows. */

static int64_t bound_ask_tally(ChangeWalk *walk, const WalkStep *step) {
    Rows rows;
    int64_t tally;
    const char *column = step->action == CHANGE_DELETE ? "deleted" : "updated";
    return step->via.count && change_table_ask(&walk->tables, step->table, walk->tables.dialect->tallies, &rows) &&
                   rows.count && number_to_integer(row_text(rows.items, column), &tally)
               ? tally
               : -1;
}

/* The server's count holds what triggers do, too, which is not bounded. */
static bool bound_start_tallies(Bound *bound, Call *call) {
    ChangeWalk *walk = bound->recount.walk;
    if (!walk || !walk->tables.dialect->tallies || bound->recount.triggers.count)
        return true;
    bound->tallies = ARENA_ARRAY(&call->arena, int64_t, walk->step_count + 1);
    for (size_t i = 0; bound->tallies && i < walk->step_count; i++)
        bound->tallies[i] = bound_ask_tally(walk, &walk->steps[i]);
    return call_ok(call);
}

/* The server counts a row for each key that updates it, and also if it is deleted afterwards. */
static bool bound_check_tallies(Bound *bound, Call *call, int64_t total) {
    ChangeWalk *walk = bound->recount.walk;
    for (size_t i = 0; bound->tallies && i < walk->step_count; i++) {
        const WalkStep *step = &walk->steps[i];
        const ImpactChange *shown = bound_find(bound->shown, step->table->label, step->action, 0);
        const ImpactChange *deleted = bound_find(&bound->recount, step->table->label, CHANGE_DELETE, 0);
        int64_t rows = bound->tallies[i] < 0 ? 0 : bound_ask_tally(walk, step) - bound->tallies[i];
        if (step->action == CHANGE_UPDATE)
            rows = rows / (int64_t)walk->graph->sets[step->set].arm_count - (deleted ? deleted->rows : 0);
        total += step->is_named || rows < 0 ? 0 : rows;
        if (call_ok(call) && shown && bound_holds(shown) && rows > bound_allowance(shown->rows))
            return bound_stop_at(bound, call, shown, rows);
    }
    return call_ok(call) && bound_check_total(bound, call, total);
}

/* ---- Observing */

static bool bound_before_statement(Observer *observer, Transaction *transaction, const Statement *statement) {
    (void)statement;
    Bound *bound = (Bound *)observer;
    return bound->recount.statement ||
           (bound_recount(bound, transaction->session) && bound_start_tallies(bound, transaction->call));
}

/* The impact that was shown for a statement of a file, or NULL. */
static const Impact *bound_next_part(Bound *bound, const Statement *statement) {
    Str start = utf8_prefix(statement->verdict.body, IMPACT_START_CHARS);
    for (size_t i = bound->next_part; start.len && i < bound->shown->part_count; i++) {
        const Impact *part = bound->shown->parts[i].impact;
        Str text = part->statement->text;
        if (str_equal(utf8_prefix(text, IMPACT_START_CHARS), start)) {
            bound->next_part = i + 1;
            return part;
        }
    }
    return NULL;
}

static bool bound_can_roll_back(const Bound *bound, const Transaction *transaction) {
    const ChangeWalk *walk = bound->recount.walk;
    for (size_t i = 0; walk && i < walk->step_count; i++)
        if (!walk->steps[i].table->can_roll_back)
            return false;
    return transaction->is_atomic;
}

static bool bound_check_affected(Bound *bound, Call *call, const Impact *shown, int64_t affected_rows) {
    ImpactChange named = { .basis = BASIS_COUNTED };
    for (const ImpactChange *change = shown->changes; change && change < shown->changes + shown->change_count;
         change++) {
        if (change->via)
            continue;
        if (!bound_holds(change) || change->action > CHANGE_DELETE)
            return true;
        named = (ImpactChange){ .table = change->table, .action = change->action, .rows = named.rows + change->rows };
    }
    return !named.table || affected_rows <= bound_allowance(named.rows) ||
           bound_stop_at(bound, call, &named, affected_rows);
}

/* An engine may count a row that meets a conflict twice, or once for each row that meets it. */
static bool bound_after_statement(Observer *observer, Transaction *transaction, const Statement *statement,
                                  int64_t affected_rows) {
    Bound *bound = (Bound *)observer;
    const Impact *shown = bound->shown->statement_count ? bound_next_part(bound, statement) : bound->shown;
    const OutlineWrite *write = statement->outline ? statement->outline->write : NULL;
    if (!shown || !bound_can_roll_back(bound, transaction))
        return true;
    if (affected_rows < 0 || !write || write->conflict.action > CONFLICT_SKIPS)
        affected_rows = 0;
    return bound_check_affected(bound, transaction->call, shown, affected_rows) &&
           (shown != bound->shown || bound_check_tallies(bound, transaction->call, affected_rows));
}

/* A dump's inserts list their rows, so they cannot grow. */
static bool bound_has_figures(const Impact *impact, bool counts_inserts) {
    for (size_t i = 0; i < impact->change_count; i++)
        if (bound_holds(&impact->changes[i]) && (counts_inserts || impact->changes[i].action != CHANGE_INSERT))
            return true;
    return false;
}

bool bound_watch(Bound *bound, Session *session, Run *run) {
    const Impact *shown = bound->shown;
    bool is_file = shown->statement_count > 0, needs_recount = false;
    if (!is_file && !bound_has_figures(shown, true) && bound->most_rows < 0)
        return true;
    for (size_t i = 0; i < shown->part_count; i++)
        needs_recount |= bound_has_figures(shown->parts[i].impact, false);
    bound->observer = (Observer){ .before_statement = is_file ? NULL : bound_before_statement,
                                  .after_statement = bound_after_statement };
    run_add_observer(run, &bound->observer);
    return !needs_recount || bound_recount(bound, session);
}
