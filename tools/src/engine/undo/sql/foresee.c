/* Whether a statement or a file could be undone, from reads alone. It asks what capture will ask. */
#include "base/number.h"
#include "engine/change/derive.h"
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

static bool foresee_is_short(const ChangeColumn *column) {
    static const char types[] =
        "int* tinyint* smallint* mediumint* bigint* real float* double* bool* date* time* year* uuid";
    return words_contain(types, str_of(column->type)) && !str_ends_with(str_of(column->type), "]");
}

/* Adds about the size of the step's images. Only the columns that may be long are measured. */
static bool foresee_measure(Foresight *foresight, ChangeWalk *walk, const WalkStep *step, const Layout *layout) {
    Logbook *logbook = foresight->logbook;
    Arena *arena = logbook->arena;
    int64_t rows = foresee_rows(foresight, step, BASIS_ESTIMATED), sides = step->action == CHANGE_UPDATE ? 2 : 1;
    int64_t least = 2 + 4 * (int64_t)layout->all.count, bytes = rows > 0 ? rows * least : 0;
    Buffer sum = { .arena = arena };
    for (size_t i = 0; i < layout->all.count - layout->has_position; i++)
        if (!foresee_is_short(&layout->columns[i]))
            buffer_printf(&sum, "coalesce(%s, 0) + ",
                          logbook->dialect->length(arena, &layout->columns[i],
                                                   arena_printf(arena, "%s.%s", step->alias, layout->columns[i].sql)));
    if (sum.len && rows && bytes * sides <= UNDO_MAX_BYTES && step->action != CHANGE_INSERT && !step->is_unknown &&
        foresight->measure_count++ < FORESEE_MOST_MEASURES) {
        Statement read =
            walk_select(walk, step, arena_printf(arena, "%s%lld AS bytes", buffer_text(&sum).ptr, (long long)least));
        Rows total;
        read.text = str_of(arena_printf(arena, "SELECT sum(bytes) FROM (%.*s) sizes", STR_ARG(read.text)));
        bool is_answered;
        if (!foresee_ask(foresight, read, &total, &is_answered))
            return false;
        if (total.count)
            number_to_integer(total.items->values->text, &bytes);
    }
    foresight->bytes += bytes * sides;
    if (foresight->bytes > UNDO_MAX_BYTES)
        foresight->why_not = UNDO_TOO_LARGE;
    return true;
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
    return foresight->why_not ? foresee_excuse(foresight, walk, step) : foresee_measure(foresight, walk, step, layout);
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
    if (is_well && statement->is_file)
        is_well = foresee_file(&foresight, statement);
    else if (is_well && is_one)
        is_well = foresee_statement(&foresight, statement, impact ? impact->walk : NULL);
    for (size_t i = 0; is_well && !foresight.why_not && i < statement->part_count; i++)
        is_well = foresee_statement(&foresight, &statement->parts[i], NULL);
    *why_not = foresight.why_not || foresight.write_count ? foresight.why_not : "it is no INSERT, UPDATE or DELETE";
    return call_ok(session->call) && is_well;
}
