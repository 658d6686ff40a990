/* Whether a statement or a file could be undone, from reads alone. It asks what capture will ask. */
#include "base/number.h"
#include "engine/change/derive.h"
#include "engine/change/root.h"
#include "engine/file/plan.h"
#include "engine/undo/sql/dialect.h"
#include "engine/undo/sql/vigil.h"
#include "guard/classify.h"
#include "guard/script/script.h"

enum {
    FORESEE_MOST_MEASURES = 20, /* in a file */
};

typedef struct {
    Logbook *logbook;
    const Impact *impact; /* with the counts of the one statement, or NULL */
    size_t write_count, measure_count;
    int64_t bytes;
    const char *why_not;
} Foresight;

/* Negative if they are not known. */
static int64_t foresee_rows(const Foresight *foresight, const WalkStep *step, Basis least) {
    for (size_t i = 0; foresight->impact && i < foresight->impact->change_count; i++) {
        const ImpactChange *change = &foresight->impact->changes[i];
        if (change->action == step->action && strcmp(change->table, step->table->label) == 0)
            return change->basis >= least ? change->rows : -1;
    }
    return -1;
}

/* Reads one row. It holds the caller's text, so it is not asked unless the guard takes it for a read. */
static bool foresee_ask(Foresight *foresight, Statement read, Rows *rows, bool *is_answered) {
    Session *session = foresight->logbook->session;
    *rows = (Rows){ 0 };
    *is_answered = session_classify(session, &read) && read.verdict.class == CLASS_READ;
    return *is_answered ? session_ask(session, read, 1, rows) : call_ok(session->call);
}

/* How many bytes a value takes at most; negative where its type sets no bound. */
static int64_t foresee_most_bytes(const ChangeColumn *column) {
    enum { SHORT_BYTES = 40, CHARACTER_BYTES = 4 };
    static const char short_types[] =
        "int* tinyint* smallint* mediumint* bigint* real float* double* bool* date* time* year* uuid";
    Str type = str_of(column->type), name, length;
    int64_t count;
    if (str_ends_with(type, "]"))
        return -1;
    if (words_contain(short_types, type) || strcmp(column->type, UNDO_POSITION_TYPE) == 0)
        return SHORT_BYTES;
    if (!str_cut(type, '(', &name, &length) || !words_contain("char* varchar binary varbinary numeric decimal", name))
        return -1;
    length.len = strcspn(length.ptr, ",)");
    return number_to_integer(length, &count) && count >= 0 && count < UNDO_MAX_BYTES ? CHARACTER_BYTES * (count + 1)
                                                                                     : -1;
}

/* Leaves bytes alone if the server does not tell in time. The limit is then met only when the write runs. */
static bool foresee_sum_lengths(Foresight *foresight, ChangeWalk *walk, const WalkStep *step, const Layout *layout,
                                int64_t *bytes) {
    Logbook *logbook = foresight->logbook;
    Call *call = logbook->session->call;
    Arena *arena = logbook->arena;
    Buffer sum = { .arena = arena };
    for (size_t i = 0; i < layout->all.count - layout->has_position; i++) {
        const ChangeColumn *column = &layout->columns[i];
        buffer_printf(&sum, "%scoalesce(%s, 0) + 2", i ? " + " : "",
                      logbook->dialect->length(arena, column, arena_printf(arena, "%s.%s", step->alias, column->sql)));
    }
    buffer_add(&sum, STR(" AS bytes"));
    Statement read = walk_select(walk, step, buffer_text(&sum).ptr);
    read.text = str_of(arena_printf(arena, "SELECT sum(bytes) FROM (%.*s) sizes", STR_ARG(read.text)));
    Rows total;
    bool is_answered;
    CallAside aside = call_begin_aside(call, IMPACT_COUNTING_MS);
    if (foresee_ask(foresight, read, &total, &is_answered) && total.count)
        number_to_integer(total.items->values->text, bytes);
    call_end_aside(call, aside);
    return call_ok(call) && call_continues(call);
}

/* Whether so many rows surely take no more than that room. False also if the call has failed. */
static bool foresee_must_fit(const Logbook *logbook, const Layout *layout, int64_t rows, int64_t room) {
    int64_t most = 0;
    Rows whole;
    if (logbook->dialect->most_bytes)
        return session_ask(logbook->session, (Statement){ .text = str_of(logbook->dialect->most_bytes) }, 1, &whole) &&
               whole.count && number_to_integer(whole.items->values->text, &most) && most <= room;
    for (size_t i = 0; i < layout->all.count && most >= 0; i++)
        most = foresee_most_bytes(&layout->columns[i]) < 0 ? -1 : most + foresee_most_bytes(&layout->columns[i]);
    return most >= 0 && most <= room / rows;
}

/* Adds about the size of the step's images. They are measured only where they could pass the limit. */
static bool foresee_measure(Foresight *foresight, ChangeWalk *walk, const WalkStep *step, const Layout *layout) {
    enum { LEAST_VALUE_BYTES = 3 };
    int64_t rows = foresee_rows(foresight, step, BASIS_ESTIMATED), sides = step->action == CHANGE_UPDATE ? 2 : 1;
    int64_t room = (UNDO_MAX_BYTES - foresight->bytes) / sides;
    int64_t bytes = rows <= 0 ? 0 : (rows < room ? rows : room + 1) * LEAST_VALUE_BYTES * (int64_t)layout->all.count;
    if (rows && bytes <= room && step->action != CHANGE_INSERT && !step->is_unknown &&
        (rows < 0 || !foresee_must_fit(foresight->logbook, layout, rows, room)) &&
        foresight->measure_count++ < FORESEE_MOST_MEASURES &&
        !foresee_sum_lengths(foresight, walk, step, layout, &bytes))
        return false;
    if (bytes > room)
        foresight->why_not = UNDO_TOO_LARGE;
    else
        foresight->bytes += bytes * sides;
    return true;
}

static bool foresee_leaves_out(const ChangeWalk *walk, const WalkStep *step, const ChangeColumn *column) {
    for (size_t i = 0; !column->has_default && i < walk->root_count; i++) {
        const Root *root = walk->roots[i];
        if (root->table == step->table && root->action == CHANGE_INSERT && root->from && !root_value(root, column))
            return true;
    }
    return false;
}

/* The key's index answers the first read, which nearly always spares the second. */
static bool foresee_meets_null(Foresight *foresight, ChangeWalk *walk, const WalkStep *step,
                               const ChangeColumn *column) {
    Logbook *logbook = foresight->logbook;
    Arena *arena = logbook->arena;
    const char *any = arena_printf(arena, "SELECT 1 FROM %s WHERE %s IS NULL LIMIT 1", step->table->sql, column->sql);
    Rows rows;
    bool is_answered;
    if (step->is_unknown || !logbook_ask_rows(logbook, any, &rows) || !rows.count)
        return false;
    Statement read = walk_select(walk, step, arena_printf(arena, "%s.%s AS part", step->alias, column->sql));
    read.text = str_of(arena_printf(arena, "SELECT 1 FROM (%.*s) parts WHERE part IS NULL", STR_ARG(read.text)));
    return foresee_ask(foresight, read, &rows, &is_answered) && rows.count;
}

/* SQLite lets a primary key hold NULL, and such a row cannot be found again by it. */
static bool foresee_null_keys(Foresight *foresight, ChangeWalk *walk, const WalkStep *step, const Layout *layout) {
    Logbook *logbook = foresight->logbook;
    for (size_t i = 0; i < layout->images.key.count && !foresight->why_not; i++) {
        const ChangeColumn *column =
            change_column(&walk->tables, step->table, layout->columns[layout->images.key.at[i]].name);
        if (column && column->is_nullable && !column->is_automatic &&
            (step->action == CHANGE_INSERT ? foresee_leaves_out(walk, step, column)
                                           : foresee_meets_null(foresight, walk, step, column)))
            foresight->why_not = arena_printf(logbook->arena, LOGBOOK_NULL_KEY, step->table->label);
    }
    return call_ok(logbook->session->call);
}

/* A table whose rows could not be put back does no harm while a foreign key leads to none of them. */
static bool foresee_excuse(Foresight *foresight, ChangeWalk *walk, const WalkStep *step) {
    Rows rows;
    bool is_answered;
    if (step->is_named || step->doubt || foresight->impact)
        return true;
    if (!foresee_ask(foresight, walk_select(walk, step, "1"), &rows, &is_answered))
        return false;
    foresight->why_not = is_answered && !rows.count ? NULL : foresight->why_not;
    return true;
}

static bool foresee_step(Foresight *foresight, ChangeWalk *walk, const WalkStep *step) {
    Logbook *logbook = foresight->logbook;
    if (!step->is_named && foresee_rows(foresight, step, BASIS_COUNTED) == 0)
        return true;
    Layout *layout = logbook_layout(logbook, step->table);
    if (!layout || !logbook_table_flaw(layout, step, &foresight->why_not) ||
        (!foresight->why_not && !logbook->dialect->is_told_of_rows &&
         !vigil_step_flaw(layout, walk, step, &foresight->why_not)))
        return false;
    if (foresight->why_not)
        return foresee_excuse(foresight, walk, step);
    return foresee_null_keys(foresight, walk, step, layout) && foresee_measure(foresight, walk, step, layout);
}

/* walk is the statement's, or NULL. */
static bool foresee_statement(Foresight *foresight, const Statement *statement, ChangeWalk *walk) {
    Logbook *logbook = foresight->logbook;
    bool is_idle;
    foresight->why_not = logbook_statement_flaw(logbook->arena, statement, &is_idle);
    if (!foresight->why_not && (foresight->write_count += !is_idle) > LOGBOOK_MOST_STATEMENTS)
        foresight->why_not = LOGBOOK_TOO_LONG;
    if (foresight->why_not || is_idle)
        return true;
    if (walk)
        logbook->tables = &walk->tables;
    else if (!(walk = logbook_walk(logbook, statement, false)) ||
             (!logbook->dialect->is_told_of_rows && !walk_settle(walk)))
        return false;
    for (size_t i = 0; i < walk->step_count && !foresight->why_not; i++)
        if (!foresee_step(foresight, walk, &walk->steps[i]))
            return false;
    if (!foresight->why_not && (!logbook->dialect->is_told_of_rows || !walk->step_count))
        foresight->why_not = walk->gap;
    return true;
}

static bool foresee_file(Foresight *foresight, const Statement *file) {
    Logbook *logbook = foresight->logbook;
    const char *trusted = logbook->session->settings ? logbook->session->settings->trusted_functions : NULL;
    Script *script = script_open(logbook->arena, file, trusted);
    Arena scratch = { 0 };
    bool is_well = script != NULL;
    for (ScriptStep step; is_well && !foresight->why_not && script_next(script, &scratch, &step);
         arena_reset(&scratch)) {
        is_well = foresee_statement(foresight, &step.statement, NULL);
        if (step.moves_names)
            foresight->why_not = "it changes which tables its names mean";
        if (foresight->why_not)
            foresight->why_not = arena_printf(logbook->arena, "at line %zu, %s", step.line, foresight->why_not);
    }
    logbook->arena->exhausted |= scratch.exhausted;
    arena_free(&scratch);
    if (is_well && !foresight->why_not && !file_is_atomic(logbook->arena, file, trusted))
        foresight->why_not = LOGBOOK_NOT_ATOMIC;
    return is_well;
}

bool sql_undo_foresee(Session *session, const Statement *statement, const Impact *impact, const char **why_not) {
    bool is_one = !statement->is_file && !statement->part_count;
    Foresight foresight = { .logbook = logbook_new(session), .impact = is_one ? impact : NULL };
    bool is_well = foresight.logbook != NULL;
    foresight.why_not = is_well ? logbook_file_flaw(foresight.logbook, statement) : NULL;
    if (is_well && statement->is_file)
        is_well = foresee_file(&foresight, statement);
    else if (is_well && is_one)
        is_well = foresee_statement(&foresight, statement, impact ? impact->walk : NULL);
    for (size_t i = 0; is_well && !foresight.why_not && i < statement->part_count; i++)
        is_well = foresee_statement(&foresight, &statement->parts[i], NULL);
    *why_not = foresight.why_not || foresight.write_count ? foresight.why_not : "it is no INSERT, UPDATE or DELETE";
    return call_ok(session->call) && is_well;
}
