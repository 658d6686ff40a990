#include "engine/undo/keyed.h"

enum { KEYED_MAX_COLUMNS = 8, KEYED_FINISH_MS = 10000 };

static size_t keyed_column_count(const KeyedForm *form) {
    size_t count = 0;
    while (form->columns[count])
        count++;
    return count;
}

static bool keyed_is_same(const KeyedForm *form, Str image, Str other) {
    return str_equal(image, other) || (image.ptr && other.ptr && form->is_same && form->is_same(image, other));
}

static bool keyed_is_unfinished(const KeyedRow *row) {
    return row->after.ptr && image_value(row->after, 1).kind == VALUE_NULL;
}

/* Replaces all that the record holds. False if that passes the limit, or memory runs out. */
static bool keyed_fill(UndoRecord *record, KeyedRows rows) {
    static const size_t key_column = 0;
    size_t width = keyed_column_count(rows.form);
    UndoTable shape = { .columns = { (const char **)rows.form->columns, width },
                        .types = { (const char **)rows.form->types, width },
                        .key = { (size_t *)&key_column, 1 } },
              *table = NULL;
    *record = (UndoRecord){ .arena = record->arena };
    for (size_t i = 0; i < rows.count; i++) {
        const KeyedRow *row = &rows.items[i];
        if (keyed_is_same(rows.form, row->before, row->after))
            continue;
        shape.name = row->table;
        if (!table || table->name != row->table)
            table = undo_record_add_table(record, shape);
        if (!table || !undo_record_add_row(record, table, (UndoRow){ row->before, row->after }))
            return false;
    }
    return true;
}

bool keyed_keep(Capture *capture, KeyedRows rows) {
    return keyed_fill(&capture->record, rows) ? capture->keep(capture) : capture_give_up(capture, UNDO_TOO_LARGE);
}

bool keyed_keep_unfinished(Capture *capture, KeyedRows rows) {
    for (size_t i = 0; i < rows.count; i++) {
        Value values[KEYED_MAX_COLUMNS] = { rows.items[i].key };
        rows.items[i].after = image_of(capture->record.arena, values, keyed_column_count(rows.form));
    }
    return call_ok(capture->call) && keyed_keep(capture, rows);
}

void keyed_finish(Capture *capture, KeyedRows *rows, bool (*take_images)(void *), void *subject) {
    Call *call = capture->call;
    CallAside aside = call_begin_aside(call, KEYED_FINISH_MS);
    UndoRecord finished = { .arena = capture->record.arena };
    if ((!take_images || take_images(subject)) && keyed_fill(&finished, *rows)) {
        capture->record = finished;
        capture->keep(capture);
    }
    call_end_aside(call, aside);
}

bool keyed_rows_of(const Restoration *restoration, const KeyedForm *form, KeyedRows *rows) {
    Call *call = restoration->session->call;
    const UndoRecord *record = restoration->record;
    *rows = (KeyedRows){ .form = form };
    for (size_t t = 0; t < record->table_count; t++) {
        const UndoTable *table = record->tables[t];
        if (table->columns.count != keyed_column_count(form))
            return call_fail(call, ERROR_VALIDATION, NULL, "the undo record was not written for this engine");
        for (size_t i = 0; i < table->row_count && ARENA_PUSH(&call->arena, rows->items, rows->count); i++) {
            UndoRow row = table->rows[i];
            rows->items[rows->count - 1] = (KeyedRow){ .table = table->name,
                                                       .key = image_value(row.before.ptr ? row.before : row.after, 0),
                                                       .before = row.before,
                                                       .after = row.after,
                                                       .home = table };
        }
    }
    return call_ok(call);
}

bool keyed_check(Restoration *restoration, KeyedRows *rows) {
    size_t kept = 0;
    bool was_unfinished = false;
    for (size_t i = 0; i < rows->count; i++) {
        KeyedRow row = rows->items[i];
        if (keyed_is_unfinished(&row)) {
            was_unfinished = true;
            row.after = row.now;
        } else if (!keyed_is_same(rows->form, row.now, row.after)) {
            ObstacleKind kind = !row.now.ptr ? OBSTACLE_GONE : !row.after.ptr ? OBSTACLE_TAKEN : OBSTACLE_CHANGED;
            obstacles_add(&restoration->obstacles, kind, row.home, row.now.ptr ? row.now : row.after);
        }
        if (!keyed_is_same(rows->form, row.before, row.after))
            rows->items[kept++] = row;
    }
    rows->count = kept;
    if (was_unfinished) {
        restoration->caveat = "The write was interrupted before its result was recorded. Whatever others have changed "
                              "here since cannot be told from it, and is taken back too.";
        if (!keyed_fill(restoration->record, *rows))
            restoration->obstacles.reason = UNDO_TOO_LARGE;
        else if (!kept)
            restoration->obstacles.reason = "the write was interrupted before it changed anything";
    }
    return call_ok(restoration->session->call);
}
