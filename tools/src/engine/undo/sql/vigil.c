#include "engine/undo/sql/vigil.h"

#include "engine/change/derive.h"
#include "engine/undo/sql/dialect.h"
#include "engine/undo/sql/newcomers.h"

/* A table of up to so many rows may be read and locked whole. */
enum { VIGIL_MOST_ROWS_OF_WHOLE = 10000 };

bool vigil_give_up(Vigil *vigil, const char *reason) {
    capture_give_up(vigil->capture, "%s", reason);
    return false;
}

bool vigil_missed_rows(Vigil *vigil) {
    vigil->capture->is_by_chance = true;
    return vigil_give_up(
        vigil, "other rows changed than were read just before, perhaps because another session wrote meanwhile");
}

size_t vigil_vanished(const Watched *watched) {
    size_t count = 0;
    for (size_t i = 0; i < watched->read_count; i++)
        count += !watched->rows[i].after.ptr;
    return count;
}

static bool vigil_is_within_limit(Vigil *vigil) {
    return vigil->logbook->bytes <= UNDO_MAX_BYTES || vigil_give_up(vigil, UNDO_TOO_LARGE);
}

/* Whether rows may appear under keys that no row of the step had. A server that gives places needs no key. */
static bool vigil_may_gain(const Layout *layout, const WalkStep *step) {
    if (step->action != CHANGE_UPDATE || layout->logbook->dialect->follow)
        return step->action == CHANGE_INSERT;
    for (size_t i = 0; i < layout->images.key.count; i++) {
        const ChangeColumn *column = &layout->columns[layout->images.key.at[i]];
        if (column->is_stamped || column->is_generated ||
            change_names_hold(layout->logbook->tables, step->columns, column->name))
            return true;
    }
    return false;
}

/* Whether the write may take rows that the step's read does not. */
static bool vigil_is_blind(const WalkStep *step) {
    return step->action != CHANGE_INSERT && step->doubt && !step->takes_fewer;
}

bool vigil_step_flaw(Layout *layout, const ChangeWalk *walk, const WalkStep *step, const char **why_not) {
    Logbook *logbook = layout->logbook;
    const ChangeTable *table = layout->table;
    Rows excess = { 0 };
    if (vigil_is_blind(step) && !logbook_ask_rows(logbook,
                                                  arena_printf(logbook->arena, "SELECT 1 FROM %s LIMIT 1 OFFSET %d",
                                                               table->sql, VIGIL_MOST_ROWS_OF_WHOLE),
                                                  &excess))
        return false;
    if (excess.count)
        *why_not = arena_printf(logbook->arena,
                                "its rows cannot be known beforehand (%s), and the table is too large to be read whole",
                                step->doubt);
    else if (vigil_may_gain(layout, step) && table->rows > logbook->dialect->most_rows_swept &&
             (step->action != CHANGE_INSERT || !newcomers_are_narrowed(layout, walk->statement)))
        *why_not = "its table is too large to be searched for new rows whose keys it does not spell out";
    return true;
}

/* ---- Before the statement */

static Watched *vigil_table(Vigil *vigil, Layout *layout) {
    for (size_t i = 0; i < vigil->table_count; i++)
        if (vigil->tables[i].layout == layout)
            return &vigil->tables[i];
    Watched *watched = ARENA_PUSH(vigil->logbook->arena, vigil->tables, vigil->table_count);
    if (watched)
        *watched =
            (Watched){ .layout = layout, .statement = vigil->statement, .known = { .arena = vigil->logbook->arena } };
    return watched;
}

static bool vigil_read_step(Vigil *vigil, const WalkStep *step, bool is_whole, const char *columns, RowSink *sink) {
    Logbook *logbook = vigil->logbook;
    const UndoDialect *dialect = logbook->dialect;
    if (is_whole) {
        const char *sql = arena_printf(logbook->arena, "SELECT %s FROM %s %s%s", columns, step->table->sql, step->alias,
                                       dialect->lock);
        return logbook_ask(logbook, (Statement){ .text = str_of(sql) }, sink);
    }
    Statement read = walk_select(vigil->walk, step, columns);
    if (dialect->step_lock)
        read.text = str_of(arena_printf(logbook->arena, "%.*s%s", STR_ARG(read.text),
                                        derive_fill(logbook->arena, dialect->step_lock, "{}", step->alias)));
    return logbook_ask(logbook, read, sink);
}

/* A table whose rows could not be put back does no harm while a foreign key leads to none of them. */
static bool vigil_require_no_rows(Vigil *vigil, const WalkStep *step, const char *flaw) {
    Rows rows;
    rows_start(&rows, vigil->logbook->arena, 1);
    if (step->is_named || vigil_is_blind(step) || step->action == CHANGE_INSERT)
        return vigil_give_up(vigil, flaw);
    return vigil_read_step(vigil, step, false, "1", &rows.sink) && (!rows.count || vigil_give_up(vigil, flaw));
}

static void vigil_add_rows(Arena *arena, Watched *watched, const ImageSink *sink, bool go_first) {
    size_t count = sink->images.count, old_count = watched->count;
    for (size_t i = 0; i < count; i++) {
        ARENA_PUSH(arena, watched->rows, watched->count);
        if (sink->has_places)
            images_add(arena, &watched->places, STR(""));
    }
    if (arena->exhausted || !count)
        return;
    size_t start = go_first ? 0 : old_count;
    memmove(watched->rows + start + count, watched->rows + start, (old_count - start) * sizeof(UndoRow));
    for (size_t i = 0; i < count; i++)
        watched->rows[start + i] = (UndoRow){ .before = sink->images.items[i] };
    if (sink->has_places) {
        memmove(watched->places.items + start + count, watched->places.items + start,
                (old_count - start) * sizeof(Str));
        memcpy(watched->places.items + start, sink->places.items, count * sizeof(Str));
    }
    watched->read_count = watched->count;
}

/* Rows that only a cascade deletes go with their locked parents, so they need not be looked for again. */
static bool vigil_needs_places(const ChangeWalk *walk, const WalkStep *step) {
    for (const WalkStep *other = walk->steps; other < walk->steps + walk->step_count; other++)
        if (other->table == step->table && (other->action != CHANGE_DELETE || other->is_named || other->doubt))
            return true;
    return false;
}

/* In a table that is read whole, any row may be one that is updated. */
static bool vigil_read_rows(Vigil *vigil, Watched *watched, const WalkStep *step) {
    Logbook *logbook = vigil->logbook;
    const Layout *layout = watched->layout;
    const char *place = vigil_needs_places(vigil->walk, step) ? logbook->dialect->place : NULL;
    const char *columns = layout_select(layout, layout->all, step->alias);
    bool are_updated = watched->is_whole || step->action == CHANGE_UPDATE;
    ImageSink sink = layout_sink(logbook, layout->all.count);
    sink.is_counted = true;
    sink.has_places = place != NULL;
    if (place)
        columns =
            arena_printf(logbook->arena, "%s, %s", columns, derive_fill(logbook->arena, place, "{}", step->alias));
    if (!vigil_read_step(vigil, step, watched->is_whole, columns, &sink.sink) || !vigil_is_within_limit(vigil))
        return false;
    vigil_add_rows(logbook->arena, watched, &sink, are_updated);
    watched->updated_count += are_updated ? sink.images.count : 0;
    watched->named_count += watched->is_whole || step->is_named ? sink.images.count : 0;
    return call_ok(vigil->capture->call);
}

static bool vigil_step(Vigil *vigil, const WalkStep *step) {
    const ChangeWalk *walk = vigil->walk;
    const char *flaw;
    Layout *layout = logbook_layout(vigil->logbook, step->table);
    if (!layout || !logbook_table_flaw(layout, step, &flaw) || (!flaw && !vigil_step_flaw(layout, walk, step, &flaw)))
        return false;
    if (!layout->table->exists && step->is_named) /* the server's own error says more */
        return true;
    if (flaw)
        return vigil_require_no_rows(vigil, step, flaw);
    Watched *watched = vigil_table(vigil, layout);
    if (!watched)
        return false;
    for (size_t i = 0; i < walk->step_count; i++)
        watched->is_whole |= walk->steps[i].table == step->table && vigil_is_blind(&walk->steps[i]);
    watched->actions |= 1u << step->action;
    watched->is_named |= step->is_named;
    watched->is_led_to |= step->via.count > 0;
    watched->may_gain |= vigil_may_gain(layout, step);
    watched->keys_move |= step->action == CHANGE_UPDATE && vigil_may_gain(layout, step);
    return step->action == CHANGE_INSERT || (watched->is_whole && watched->count) ||
           vigil_read_rows(vigil, watched, step);
}

static bool vigil_prepare(Vigil *vigil, Transaction *transaction, const Statement *statement) {
    Logbook *logbook = vigil->logbook;
    const UndoDialect *dialect = logbook->dialect;
    bool is_idle;
    const char *flaw = logbook_statement_flaw(logbook->arena, statement, &is_idle);
    if (flaw || (flaw = logbook_run_flaw(transaction, vigil->statement_count += !is_idle)))
        return vigil_give_up(vigil, flaw);
    if (is_idle)
        return statement->verdict.is_query || logbook_forget_names(logbook);

    vigil->statement = statement;
    vigil->tables = NULL;
    vigil->table_count = 0;
    if ((dialect->before_reading && !dialect->before_reading(vigil)) ||
        !(vigil->walk = logbook_walk(logbook, statement, true)) || !walk_settle(vigil->walk))
        return false;
    for (size_t i = 0; i < vigil->walk->step_count; i++)
        if (!vigil_step(vigil, &vigil->walk->steps[i]))
            return false;
    for (size_t i = 0; i < vigil->table_count; i++)
        if (vigil->tables[i].may_gain && !newcomers_prepare(&vigil->tables[i]))
            return false;
    return !dialect->before_running || dialect->before_running(vigil);
}

/* ---- After it */

static bool vigil_follow_keys(Vigil *vigil, Watched *watched) {
    Logbook *logbook = vigil->logbook;
    const Layout *layout = watched->layout;
    Images keys = { 0 };
    NameMap found = { .arena = logbook->arena };
    ImageSink sink = layout_sink(logbook, layout->all.count);
    sink.is_counted = true;
    for (size_t i = 0; i < watched->read_count; i++)
        images_add(logbook->arena, &keys, layout_part(logbook->arena, watched->rows[i].before, layout->images.key));
    if (!layout_fetch(layout_by_key(layout), keys, layout->all, logbook->dialect->lock, &sink))
        return false;
    for (size_t i = 0; i < sink.images.count; i++)
        name_map_put(&found, layout_part(logbook->arena, sink.images.items[i], layout->images.key), i);
    for (size_t i = 0; found.count && i < keys.count; i++) {
        const NameEntry *after = name_map_get(&found, keys.items[i]);
        if (after)
            watched->rows[i].after = sink.images.items[after->value];
    }
    return true;
}

/* An updated row that was lost under its key or place is one of those that appeared. Which is of no consequence. */
static void vigil_pair_moved_rows(Watched *watched) {
    size_t next = watched->read_count;
    for (size_t i = 0; i < watched->updated_count && next < watched->count; i++)
        if (!watched->rows[i].after.ptr) {
            watched->rows[i].after = watched->rows[next].after;
            watched->rows[next++].after = (Str){ 0 };
        }
}

static bool vigil_conclude(Vigil *vigil, int64_t affected_rows) {
    const UndoDialect *dialect = vigil->logbook->dialect;
    if (vigil->walk->gap)
        return vigil_give_up(vigil, vigil->walk->gap);
    for (size_t i = 0; i < vigil->table_count; i++) {
        Watched *watched = &vigil->tables[i];
        if ((watched->count && !(dialect->follow ? dialect->follow : vigil_follow_keys)(vigil, watched)) ||
            (watched->may_gain && !newcomers_find(watched)))
            return false;
    }
    if (!vigil_is_within_limit(vigil) || !dialect->account(vigil, affected_rows) || !vigil_is_within_limit(vigil))
        return false;
    for (size_t i = 0; i < vigil->table_count; i++) {
        Watched *watched = &vigil->tables[i];
        if (!(watched->actions & FIRES_ON_INSERT))
            vigil_pair_moved_rows(watched);
        if (!logbook_enter(watched->layout, watched->rows, watched->count))
            return false;
    }
    return true;
}

/* ---- As an observer */

/* A read of ours that the server refuses ends only the record, unless that was promised. */
static bool vigil_goes_on(Vigil *vigil, bool is_done) {
    Call *call = vigil->capture->call;
    if (is_done || (vigil->capture->why_not && call_ok(call)))
        return true;
    call->error.position = 0;
    return !vigil->capture->is_promised && call_forgive_refusal(call) &&
           capture_give_up(vigil->capture, "the server refused a read of the rows that it changes");
}

static bool vigil_before_statement(Observer *observer, Transaction *transaction, const Statement *statement) {
    Vigil *vigil = (Vigil *)observer;
    vigil->statement = NULL;
    return vigil->capture->why_not || vigil_goes_on(vigil, vigil_prepare(vigil, transaction, statement));
}

static bool vigil_after_statement(Observer *observer, Transaction *transaction, const Statement *statement,
                                  int64_t affected_rows) {
    Vigil *vigil = (Vigil *)observer;
    (void)transaction, (void)statement;
    const UndoDialect *dialect = vigil->logbook->dialect;
    return !vigil->statement ||
           ((vigil->capture->why_not || vigil_goes_on(vigil, vigil_conclude(vigil, affected_rows))) &&
            (!dialect->after_running || dialect->after_running(vigil)));
}

static bool vigil_before_commit(Observer *observer, Transaction *transaction) {
    Vigil *vigil = (Vigil *)observer;
    (void)transaction;
    return vigil->capture->why_not || logbook_close(vigil->logbook, vigil->capture);
}

bool sql_undo_capture(Session *session, Run *run, Capture *capture) {
    Logbook *logbook = logbook_new(session);
    Vigil *vigil = logbook ? ARENA_NEW(logbook->arena, Vigil) : NULL;
    if (!vigil)
        return call_ok(session->call);
    const char *flaw = logbook_file_flaw(logbook, run->statement);
    if (flaw)
        return capture_give_up(capture, "%s", flaw);
    logbook->is_optional = !capture->is_promised;
    *vigil = (Vigil){ .observer = { .before_statement = vigil_before_statement,
                                    .after_statement = vigil_after_statement,
                                    .before_commit = vigil_before_commit },
                      .capture = capture,
                      .logbook = logbook };
    run_add_observer(run, &vigil->observer);
    return true;
}
