/* Taking a record back: check, rewrite the rows, and check that they are now exactly what they were. */
#include "engine/undo/sql/dialect.h"
#include "engine/undo/sql/obstacles.h"

static bool restore_names_agree(Names a, Names b) {
    for (size_t i = 0; a.count == b.count && i < a.count; i++)
        if (strcmp(a.items[i], b.items[i]) != 0)
            return false;
    return a.count == b.count;
}

static bool restore_fits(const UndoTable *then, const UndoTable *now) {
    return restore_names_agree(then->columns, now->columns) && restore_names_agree(then->types, now->types) &&
           then->key.count == now->key.count && memcmp(then->key.at, now->key.at, now->key.count * sizeof(size_t)) == 0;
}

static bool restore_has(const UndoTable *table, ChangeAction action) {
    UndoCounts counts = undo_table_counts(table);
    return action == CHANGE_UPDATE ? counts.updated : counts.inserted || counts.deleted;
}

/* The columns in which some updated row differs. */
static Names restore_changed_columns(Arena *arena, const UndoTable *table) {
    Names names = { 0 };
    bool *differs = ARENA_ARRAY(arena, bool, table->columns.count);
    for (size_t i = 0; differs && i < table->row_count; i++) {
        UndoRow row = table->rows[i];
        Value was, is;
        for (size_t at = 0; image_next(&row.before, &was) && image_next(&row.after, &is); at++)
            differs[at] |= was.kind != is.kind || !str_equal(was.text, is.text);
    }
    for (size_t at = 0; differs && at < table->columns.count; at++)
        if (differs[at])
            names_add(arena, &names, table->columns.items[at]);
    return names;
}

/* Gives the layout its rows, unless the table is no longer what it was. */
static bool restore_load_table(Logbook *logbook, const UndoTable *stored, const char **reason) {
    Layout *layout = logbook_layout(logbook, change_table_named(logbook->tables, stored->schema, stored->name));
    if (!layout)
        return false;
    if (!layout->table->exists || layout->images.row_count || !restore_fits(stored, &layout->images)) {
        *reason = arena_printf(logbook->arena, "%s has been %s since", layout->table->label,
                               layout->table->exists ? "altered" : "dropped or renamed");
        return true;
    }
    for (ChangeAction action = CHANGE_INSERT; action <= CHANGE_UPDATE && !*reason; action++) {
        WalkStep changes = { .table = layout->table,
                             .action = action,
                             .columns = restore_changed_columns(logbook->arena, stored) };
        if (restore_has(stored, action) && !logbook_table_flaw(layout, &changes, reason))
            return false;
    }
    layout->images.rows = stored->rows;
    layout->images.row_count = stored->row_count;
    return true;
}

/* NULL if the call has failed. */
static Logbook *restore_check(Restoration *restoration) {
    const UndoRecord *record = restoration->record;
    Obstacles *obstacles = &restoration->obstacles;
    Logbook *logbook = logbook_new(restoration->session);
    *obstacles = (Obstacles){ 0 };
    if (!logbook)
        return NULL;
    const Json *settings = json_parse(logbook->arena, str_of(record->settings), NULL),
               *session = json_get(settings, "session");
    if (session && session->count && logbook->dialect->adopt_settings) {
        logbook->session_settings = arena_string(logbook->arena, session->text);
        logbook->adoption = logbook->dialect->adopt_settings(logbook->arena, session);
    }
    for (size_t i = 0; i < record->table_count && !obstacles->reason; i++)
        if (!restore_load_table(logbook, record->tables[i], &obstacles->reason))
            return NULL;
    if (!obstacles_exist(obstacles))
        obstacles_find_in_rows(logbook, obstacles);
    if (!obstacles_exist(obstacles))
        obstacles_find_in_links(logbook, settings, obstacles);
    return call_ok(restoration->session->call) ? logbook : NULL;
}

bool sql_undo_check(Restoration *restoration) {
    return restore_check(restoration) || call_ok(restoration->session->call);
}

static bool restore_invert(Logbook *logbook) {
    for (size_t t = 0; t < logbook->layout_count; t++) {
        UndoTable *images = &logbook->layouts[t]->images;
        UndoRow *rows = ARENA_ARRAY(logbook->arena, UndoRow, images->row_count + 1);
        for (size_t i = 0; rows && i < images->row_count; i++)
            rows[i] = (UndoRow){ images->rows[i].after, images->rows[i].before };
        images->rows = rows;
    }
    return call_ok(logbook->session->call);
}

/* The rows are right when nothing would stand in the way of undoing the undo. */
static bool restore_verify(Logbook *logbook, Restoration *restoration) {
    Obstacles left = { 0 };
    const char *why_not = NULL;
    if (!restore_invert(logbook) || !obstacles_find_in_rows(logbook, &left))
        return false;
    if (left.count)
        restoration->obstacles.reason =
            arena_printf(logbook->arena, "the server would not store the rows of %s exactly as they were",
                         left.first[0].table->label);
    return !left.count && obstacles_note_excuses(logbook, &restoration->settings, &why_not);
}

static bool restore_in_transaction(Transaction *transaction, void *subject) {
    Restoration *restoration = subject;
    Logbook *logbook = restore_check(restoration);
    if (logbook && !obstacles_exist(&restoration->obstacles) && logbook->dialect->restore_rows(logbook, transaction) &&
        restore_verify(logbook, restoration))
        return restoration->commit_to(restoration);
    return call_fail(transaction->call, ERROR_POLICY, NULL, "the rows cannot be put back");
}

bool sql_undo_restore(Restoration *restoration) {
    Run run = { .is_last = true, .max_affected_rows = -1 };
    return transaction_run(restoration->session, &run, restore_in_transaction, restoration);
}
