#include "render/rows.h"

#include "base/text.h"

static Column *rows_copy_columns(Arena *arena, const Column *columns, size_t count) {
    Column *copy = ARENA_ARRAY(arena, Column, count);
    for (size_t i = 0; copy && i < count; i++) {
        copy[i].name = arena_copy(arena, columns[i].name);
        copy[i].type = columns[i].type ? arena_string(arena, str_of(columns[i].type)) : NULL;
    }
    return copy;
}

static bool rows_keep(Rows *rows, const Column *columns, const Value *values, size_t count) {
    if (rows->count + 1 == rows->sink.fetch_rows) {
        rows->has_more = true;
        return false;
    }
    Value *copy = ARENA_ARRAY(rows->arena, Value, count);
    Row *row = copy && columns ? ARENA_PUSH(rows->arena, rows->items, rows->count) : NULL;
    if (!row)
        return false;
    for (size_t i = 0; i < count; i++) {
        copy[i] = values[i];
        copy[i].text = values[i].kind == VALUE_NULL ? STR("") : arena_copy(rows->arena, values[i].text);
    }
    *row = (Row){ columns, copy, count };
    return !rows->arena->exhausted;
}

static bool rows_take_columns(RowSink *sink, const Column *columns, size_t count) {
    Rows *rows = (Rows *)sink;
    sink->has_begun = true;
    rows->columns = rows_copy_columns(rows->arena, columns, count);
    rows->column_count = rows->columns ? count : 0;
    return !rows->arena->exhausted;
}

static bool rows_take_row(RowSink *sink, const Value *values) {
    Rows *rows = (Rows *)sink;
    return rows_keep(rows, rows->columns, values, rows->column_count);
}

static bool rows_take_document(RowSink *sink, const Column *fields, const Value *values, size_t count) {
    Rows *rows = (Rows *)sink;
    sink->has_begun = true;
    return rows_keep(rows, rows_copy_columns(rows->arena, fields, count), values, count);
}

void rows_start(Rows *rows, Arena *arena, size_t limit) {
    RowSink sink = { rows_take_columns, rows_take_row, rows_take_document, limit ? limit + 1 : 0, 0, false, NULL };
    *rows = (Rows){ .sink = sink, .arena = arena };
}

const Value *row_get(const Row *row, const char *column) {
    for (size_t i = 0; i < row->count; i++)
        if (str_is(row->columns[i].name, column))
            return &row->values[i];
    return NULL;
}
