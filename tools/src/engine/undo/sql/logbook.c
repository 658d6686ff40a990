#include "engine/undo/sql/logbook.h"

#include "engine/mask/mask.h"
#include "engine/steps.h"
#include "engine/undo/sql/dialect.h"
#include "engine/undo/sql/obstacles.h"
#include "guard/words.h"

/* ---- Tables */

bool logbook_forget_names(Logbook *logbook) {
    ChangeTables *tables = ARENA_NEW(logbook->arena, ChangeTables);
    if (!tables)
        return call_ok(logbook->session->call);
    tables->session = logbook->session;
    logbook->tables = tables;
    return change_tables_start(tables);
}

Logbook *logbook_new(Session *session) {
    Arena *arena = &session->call->arena;
    Logbook *logbook = ARENA_NEW(arena, Logbook);
    if (!session_connect(session) || !logbook)
        return NULL;
    *logbook = (Logbook){ .session = session, .arena = arena, .dialect = (const UndoDialect *)session->engine->undo() };
    return logbook_forget_names(logbook) ? logbook : NULL;
}

ChangeWalk *logbook_walk(Logbook *logbook, const Statement *statement, bool locks) {
    ChangeWalk *walk = ARENA_NEW(logbook->arena, ChangeWalk);
    if (!walk)
        return NULL;
    *walk = (ChangeWalk){ .tables = *logbook->tables, .statement = statement, .locks = locks };
    logbook->tables = &walk->tables;
    return walk_plan(walk) ? walk : NULL;
}

Layout *logbook_layout(Logbook *logbook, ChangeTable *table) {
    if (!table || !change_table_describe(logbook->tables, table))
        return NULL;
    for (size_t i = 0; i < logbook->layout_count; i++)
        if (strcmp(logbook->layouts[i]->table->sql, table->sql) == 0)
            return logbook->layouts[i];
    Layout *layout = layout_new(logbook, table);
    if (!layout || !ARENA_PUSH(logbook->arena, logbook->layouts, logbook->layout_count))
        return NULL;
    return logbook->layouts[logbook->layout_count - 1] = layout;
}

bool logbook_ask(Logbook *logbook, Statement statement, RowSink *sink) {
    Session *session = logbook->session;
    if (!call_ok(session->call))
        return false;
    if (!session->transaction)
        return session_ask_into(session, statement, &(Run){ .sink = sink });
    return (logbook->is_optional ? transaction_try : transaction_ask)(session->transaction, statement, sink, NULL);
}

bool logbook_ask_rows(Logbook *logbook, const char *sql, Rows *rows) {
    rows_start(rows, logbook->arena, 0);
    return logbook_ask(logbook, (Statement){ .text = str_of(sql) }, &rows->sink);
}

/* ---- Rows. rows_by_key gives the number, from 1, of the row that has a key by now; 0 where one had it. */

bool logbook_holds(const Layout *layout, Str key) {
    const NameEntry *entry = name_map_get(&layout->rows_by_key, key);
    return entry && entry->value;
}

/* All give up their keys before any takes one, since a statement may pass keys from row to row. */
bool logbook_enter(Layout *layout, const UndoRow *changes, size_t count) {
    Arena *arena = layout->logbook->arena;
    UndoTable *images = &layout->images;
    size_t *numbers = ARENA_ARRAY(arena, size_t, count + 1);
    for (size_t i = 0; numbers && i < count; i++) {
        Str key = layout->rows_by_key.count ? layout_part(arena, changes[i].before, images->key) : (Str){ 0 };
        NameEntry *known = key.ptr ? name_map_get(&layout->rows_by_key, key) : NULL;
        if (known && known->value) {
            numbers[i] = known->value;
            known->value = 0;
        } else if (ARENA_PUSH(arena, images->rows, images->row_count)) {
            numbers[i] = images->row_count;
            images->rows[numbers[i] - 1].before = changes[i].before;
        }
    }
    for (size_t i = 0; i < count && !arena->exhausted; i++) {
        Str key = layout_part(arena, changes[i].after, images->key);
        images->rows[numbers[i] - 1].after = changes[i].after;
        if (key.ptr)
            name_map_put(&layout->rows_by_key, key, numbers[i]);
    }
    return call_ok(layout->logbook->session->call);
}

/* A row that was deleted and inserted again under its key is one row that was updated. */
static void logbook_join_halves(Layout *layout) {
    UndoTable *images = &layout->images;
    for (size_t i = 0; layout->rows_by_key.count && i < images->row_count; i++) {
        UndoRow *row = &images->rows[i];
        Str key = row->after.ptr ? (Str){ 0 } : layout_part(layout->logbook->arena, row->before, images->key);
        const NameEntry *heir = key.ptr ? name_map_get(&layout->rows_by_key, key) : NULL;
        if (heir && heir->value && !images->rows[heir->value - 1].before.ptr) {
            images->rows[heir->value - 1].before = row->before;
            row->before = (Str){ 0 };
        }
    }
}

static void logbook_drop_unchanged(UndoTable *images) {
    size_t kept = 0;
    for (size_t i = 0; i < images->row_count; i++)
        if (!str_equal(images->rows[i].before, images->rows[i].after))
            images->rows[kept++] = images->rows[i];
    images->row_count = kept;
}

static const char *logbook_image_flaw(const Layout *layout, Str image) {
    const UndoDialect *dialect = layout->logbook->dialect;
    const ColumnSet *key = &layout->images.key;
    for (size_t i = 0; image.ptr && i < key->count; i++)
        if (layout->columns[key->at[i]].is_nullable && image_value(image, key->at[i]).kind == VALUE_NULL)
            return arena_printf(layout->logbook->arena, LOGBOOK_NULL_KEY, layout->table->label);
    return image.ptr && dialect->image_flaw ? dialect->image_flaw(layout, image) : NULL;
}

/* False if it has given up. */
static bool logbook_add_to_record(Layout *layout, Capture *capture) {
    logbook_join_halves(layout);
    logbook_drop_unchanged(&layout->images);
    UndoTable *table = layout->images.row_count ? undo_record_add_table(&capture->record, layout->images) : NULL;
    for (size_t i = 0; table && i < layout->images.row_count && !capture->why_not; i++) {
        UndoRow row = layout->images.rows[i];
        const char *flaw = logbook_image_flaw(layout, row.before);
        if (flaw || (flaw = logbook_image_flaw(layout, row.after)))
            capture_give_up(capture, "%s", flaw);
        else if (!capture_add_row(capture, table, row))
            break;
    }
    return !capture->why_not && call_ok(capture->call);
}

bool logbook_close(Logbook *logbook, Capture *capture) {
    const char *why_not = NULL;
    for (size_t i = 0; i < logbook->layout_count; i++)
        if (!logbook_add_to_record(logbook->layouts[i], capture))
            return call_ok(capture->call);
    if (logbook->dialect->find_record_flaw && !logbook->dialect->find_record_flaw(logbook, &why_not))
        return false;
    logbook->is_optional = true;
    if (!why_not && !obstacles_note_excuses(logbook, &capture->record.settings, &why_not))
        why_not = "the server refused to show the rows that these are linked with";
    if (!call_forgive_refusal(capture->call))
        return false;
    return why_not ? capture_give_up(capture, "%s", why_not) : capture->keep(capture);
}

/* ---- What cannot be undone */

static const char *logbook_function_flaw(Arena *arena, const Outline *outline) {
    /* These only make values. The last two are words of syntax that may stand before a parenthesis. */
    static const char harmless[] = "nextval currval lastval last_insert_id uuid* gen_random_uuid insert set";
    for (size_t i = 0; i < outline->function_count; i++) {
        const OutlineFunction *function = &outline->functions[i];
        if (!function->is_builtin && !function->is_trusted && !words_contain(harmless, str_of(function->name)))
            return arena_printf(arena, "it calls %s, which may change other things", function->name);
    }
    return NULL;
}

const char *logbook_statement_flaw(Arena *arena, const Statement *statement, bool *is_idle) {
    const Outline *outline = statement->outline;
    *is_idle = true;
    if (statement_verb_in(statement, "savepoint rollback abort"))
        return "it may roll a part of itself back";
    if (statement->verdict.class == CLASS_READ || statement_leaves_rows_alone(statement))
        return NULL;
    if (statement_verb_in(statement, "create alter drop rename comment"))
        return "it changes the schema";
    if (statement_verb_in(statement, "truncate"))
        return "TRUNCATE does not tell which rows it takes, as DELETE would";
    if (statement_verb_in(statement, "set reset pragma"))
        return statement->verdict.reason;
    if (outline->explained.ptr || (!outline->write_count && !statement->verdict.is_query) || outline->ddl.object_count)
        return "only INSERT, UPDATE, DELETE and their like can be undone";
    if (outline->unplaced)
        return outline->unplaced;
    if (!outline->write_count && statement->verdict.class > CLASS_UNPROVEN)
        return statement->verdict.reason;
    *is_idle = !outline->write_count;
    return statement->verdict.is_plannable ? NULL : logbook_function_flaw(arena, outline);
}

const char *logbook_file_flaw(const Logbook *logbook, const Statement *statement) {
    bool is_several = statement->is_file || statement->part_count;
    for (Str words = str_of(logbook->dialect->looks_back), word; is_several && str_next_field(&words, ' ', &word);)
        if (str_contains_nocase(statement->text, word))
            return arena_printf(logbook->arena,
                                "it asks for %.*s) of an earlier statement, which reading the rows would disturb",
                                STR_ARG(word));
    return NULL;
}

const char *logbook_run_flaw(const Transaction *transaction, size_t count) {
    return !transaction->is_atomic ? LOGBOOK_NOT_ATOMIC : count > LOGBOOK_MOST_STATEMENTS ? LOGBOOK_TOO_LONG : NULL;
}

bool logbook_table_flaw(Layout *layout, const WalkStep *changes, const char **why_not) {
    Logbook *logbook = layout->logbook;
    const ChangeTable *table = layout->table;
    const char *flaw =
        !table->exists   ? "does not exist"
        : table->is_view ? "is a view, or another table whose rows are kept elsewhere"
        : !table->can_roll_back
            ? arena_printf(logbook->arena, "is a %s table, which has no transactions", str_of(table->storage).ptr)
        : !layout->images.key.count ? "has no primary key, so its rows cannot be told apart"
        : table->is_filtered        ? "has row policies, which may hide rows"
        : table->has_heirs          ? "has tables that inherit from it"
                                    : NULL;
    *why_not = flaw ? arena_printf(logbook->arena, "%s %s", table->label, flaw) : NULL;
    if (!flaw && !logbook->dialect->find_flaw(logbook, layout, changes, why_not))
        return false;
    if (*why_not && mask_hides(logbook->session, table->schema, table->name))
        *why_not = "it reaches a hidden table whose rows could not be put back";
    return call_ok(logbook->session->call);
}

unsigned logbook_actions(const WalkStep *changes) {
    unsigned both_ways = FIRES_ON_INSERT | FIRES_ON_DELETE;
    return !changes ? both_ways | FIRES_ON_UPDATE : changes->action == CHANGE_UPDATE ? FIRES_ON_UPDATE : both_ways;
}
