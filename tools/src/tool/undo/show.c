#include "tool/undo/show.h"

#include "engine/mask/mask.h"
#include "render/cell.h"
#include "tool/undo/label.h"

enum { UNDO_SHOW_CELL_CHARS = 200 };

typedef enum { SHOW_KEY, SHOW_ALL, SHOW_CHANGED } UndoShown;

/* Some columns of an image as a JSON object. other is the image from which SHOW_CHANGED picks those that differ. */
static Str undo_show_row(Job *job, const UndoTable *table, Str image, UndoShown which, Str other) {
    const UndoMethods *methods = job->session.engine->undo();
    Arena *arena = &job->call.arena;
    Buffer out = { .arena = arena };
    if (!image.ptr)
        return image;
    buffer_add_char(&out, '{');
    for (size_t i = 0; i < (which == SHOW_KEY ? table->key.count : table->columns.count); i++) {
        size_t column = which == SHOW_KEY ? table->key.at[i] : i;
        Value value = image_value(image, column), was = which == SHOW_CHANGED ? image_value(other, column) : value;
        if (undo_column_is_position(table, column) ||
            (which == SHOW_CHANGED && value.kind == was.kind && str_equal(value.text, was.text)))
            continue;
        Cell cell;
        value = methods->show && value.kind != VALUE_NULL ? methods->show(arena, table, column, value) : value;
        if (value.kind == VALUE_JSON && engine_in(job->profile.target.engine, ON_DOCUMENTS))
            value.text = mask_json_at(&job->session, table->name,
                                      column == table->key.at[0] ? table->columns.items[column] : NULL, value.text);
        cell_set(&cell, arena, &value, UNDO_SHOW_CELL_CHARS);
        json_add_key(&out, table->columns.items[column]);
        cell_add_json(&out, &cell);
    }
    buffer_add_char(&out, '}');
    return buffer_text(&out);
}

/* ---- The impact */

static void undo_show_sample(Job *job, Impact *impact, const UndoTable *table, const UndoRow *row) {
    UndoShown which = row->before.ptr && row->after.ptr ? SHOW_CHANGED : SHOW_ALL;
    impact_add_sample(impact,
                      (ImpactSample){ .table = label_table_name(&job->call.arena, table),
                                      .schema = table->schema,
                                      .name = table->name,
                                      .key = undo_show_row(job, table, row->after.ptr ? row->after : row->before,
                                                           SHOW_KEY, (Str){ 0 }),
                                      .before = undo_show_row(job, table, row->after, which, row->before),
                                      .after = undo_show_row(job, table, row->before, which, row->after) });
}

void undo_show_impact(Job *job, const Restoration *restoration, Impact *impact) {
    const UndoRecord *record = restoration->record;
    EngineId engine = job->profile.target.engine;
    impact->unit = engine_in(engine, ON_DOCUMENTS) ? "document" : engine_in(engine, ON_KEYS) ? "key" : NULL;
    impact->is_undoable = true;
    for (size_t t = 0; t < record->table_count; t++) {
        const UndoTable *table = record->tables[t];
        UndoCounts counts = undo_table_counts(table);
        if (mask_hides(&job->session, table->schema, table->name)) {
            impact_warn(impact, "It also changes a hidden table, which is not listed here.");
            continue;
        }
        const int64_t rows[] = {
            [CHANGE_INSERT] = counts.deleted, [CHANGE_UPDATE] = counts.updated, [CHANGE_DELETE] = counts.inserted
        };
        for (ChangeAction action = CHANGE_INSERT; action <= CHANGE_DELETE; action++)
            if (rows[action])
                impact_add(impact, (ImpactChange){ .table = label_table_name(&job->call.arena, table),
                                                   .schema = table->schema,
                                                   .name = table->name,
                                                   .action = action,
                                                   .rows = rows[action],
                                                   .basis = BASIS_COUNTED });
        for (size_t i = 0; i < table->row_count && impact->sample_count < IMPACT_SAMPLE_ROWS; i++)
            undo_show_sample(job, impact, table, &table->rows[i]);
    }
    if (restoration->caveat)
        impact_warn(impact, "%s", restoration->caveat);
}

/* ---- A refusal */

bool undo_show_obstacles(Job *job, const Obstacles *obstacles, const char *id, const char *hint) {
    static const char *const words[] = {
        [OBSTACLE_CHANGED] = "has changed since",
        [OBSTACLE_GONE] = "has been deleted since",
        [OBSTACLE_TAKEN] = "now has a key that the undo needs",
        [OBSTACLE_LATER] = "came later, and refers to a row that the undo would take away",
        [OBSTACLE_ORPHAN] = "would refer to a row that is gone",
    };
    Call *call = &job->call;
    Buffer text = { .arena = &call->arena };
    call->error = (Error){ .kind = ERROR_NONE };
    buffer_add_string(&text, obstacles->reason);
    for (size_t i = 0; i < obstacles->count && i < OBSTACLES_NAMED; i++) {
        const UndoTable *table = obstacles->first[i].table;
        Str key = undo_show_row(job, table, obstacles->first[i].image, SHOW_KEY, (Str){ 0 });
        key = mask_json(&job->session, table->schema, table->name, key);
        const char *row = "a row of a hidden table";
        if (!mask_hides(&job->session, table->schema, table->name))
            row = arena_printf(&call->arena, "%s %.*s", label_table_name(&call->arena, table), STR_ARG(key));
        buffer_printf(&text, "%s%s %s", text.len ? "; " : "", row, words[obstacles->first[i].kind]);
    }
    if (obstacles->count > OBSTACLES_NAMED)
        buffer_printf(&text, "; and %s more", impact_figure(&call->arena, (int64_t)obstacles->count - OBSTACLES_NAMED));
    return call_fail(call, ERROR_POLICY, hint, "cannot undo %s: %s", id, buffer_text(&text).ptr);
}
