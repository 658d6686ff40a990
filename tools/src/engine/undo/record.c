#include "engine/undo/record.h"

#include "engine/undo/format.h"

/* ---- Images. These letters are part of the stored format. */

static const char image_tags[] = {
    [VALUE_NULL] = 'n',    [VALUE_BOOLEAN] = 'l', [VALUE_INTEGER] = 'i', [VALUE_FLOAT] = 'f',
    [VALUE_DECIMAL] = 'd', [VALUE_TEXT] = 't',    [VALUE_BYTES] = 'b',   [VALUE_JSON] = 'j',
};

void image_add(Buffer *out, Value value) {
    buffer_add_char(out, image_tags[value.kind]);
    if (value.kind != VALUE_NULL)
        undo_format_add_bytes(out, value.text);
}

Str image_of(Arena *arena, const Value *values, size_t count) {
    size_t size = 1;
    for (size_t i = 0; i < count; i++)
        size += values[i].kind == VALUE_NULL ? 1 : 1 + undo_format_bytes_size(values[i].text.len);
    Buffer image = { .arena = arena, .data = arena_alloc(arena, size), .capacity = size };
    if (!image.data)
        return STR("");
    for (size_t i = 0; i < count; i++)
        image_add(&image, values[i]);
    return (Str){ image.data, image.len };
}

bool image_next(Str *image, Value *value) {
    const char *tag = image->len ? memchr(image_tags, image->ptr[0], sizeof image_tags) : NULL;
    *value = (Value){ .kind = tag ? (ValueKind)(tag - image_tags) : VALUE_NULL, .text = STR("") };
    if (!tag)
        return false;
    *image = str_skip(*image, 1);
    return value->kind == VALUE_NULL || undo_format_take_bytes(image, &value->text);
}

Value image_value(Str image, size_t column) {
    Value value;
    for (size_t i = 0; image_next(&image, &value) && i < column;)
        i++;
    return value;
}

bool image_add_part(Buffer *out, Str image, ColumnSet columns) {
    bool is_whole = true;
    for (size_t i = 0; i < columns.count; i++) {
        Value value = image_value(image, columns.at[i]);
        is_whole &= value.kind != VALUE_NULL;
        image_add(out, value);
    }
    return is_whole;
}

/* ---- Records */

UndoTable *undo_record_add_table(UndoRecord *record, UndoTable description) {
    UndoTable *table = ARENA_NEW(record->arena, UndoTable);
    UndoTable **slot = table ? ARENA_PUSH(record->arena, record->tables, record->table_count) : NULL;
    if (!slot)
        return NULL;
    *table = description;
    table->rows = NULL;
    table->row_count = 0;
    return *slot = table;
}

bool undo_record_add_row(UndoRecord *record, UndoTable *table, UndoRow row) {
    if (str_equal(row.before, row.after))
        return true;
    UndoRow *slot = ARENA_PUSH(record->arena, table->rows, table->row_count);
    if (slot)
        *slot = row;
    record->bytes += undo_format_bytes_size(row.before.len) + undo_format_bytes_size(row.after.len);
    return slot && record->bytes <= UNDO_MAX_BYTES;
}

UndoRecord undo_record_inverse(const UndoRecord *record) {
    UndoRecord inverse = { .arena = record->arena, .settings = record->settings };
    for (size_t t = 0; t < record->table_count; t++) {
        const UndoTable *table = record->tables[t];
        UndoTable *copy = undo_record_add_table(&inverse, *table);
        for (size_t i = table->row_count; copy && i-- > 0;)
            undo_record_add_row(&inverse, copy, (UndoRow){ table->rows[i].after, table->rows[i].before });
    }
    return inverse;
}

UndoCounts undo_table_counts(const UndoTable *table) {
    UndoCounts counts = { 0 };
    for (size_t i = 0; i < table->row_count; i++) {
        const UndoRow *row = &table->rows[i];
        ++*(!row->before.ptr ? &counts.inserted : !row->after.ptr ? &counts.deleted : &counts.updated);
    }
    return counts;
}
