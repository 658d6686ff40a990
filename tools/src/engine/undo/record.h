/* What a write did to rows, documents or keys: each one's image before and after. It knows no engine. */
#ifndef AGENTDB_ENGINE_UNDO_RECORD_H
#define AGENTDB_ENGINE_UNDO_RECORD_H

#include "base/names.h"
#include "render/sink.h"

enum { UNDO_MAX_BYTES = 64 * 1024 * 1024 };
#define UNDO_TOO_LARGE "its undo record would be larger than 64 MiB"

/* An image is one value for each of its table's columns, packed into bytes, so that equal rows have equal images. A
 * value's bytes are the engine's own exact form: a BSON document, a Redis DUMP, a column's text. */
INTERNAL void image_add(Buffer *, Value);
INTERNAL Str image_of(Arena *, const Value *, size_t count);

/* Takes the next value off an image; its text points into the image. False at the end, and where the bytes are none
 * that image_add wrote. */
INTERNAL bool image_next(Str *image, Value *);

/* The value in a column that the image has. */
INTERNAL Value image_value(Str image, size_t column);

/* Some of a table's columns, by position. */
typedef struct {
    size_t *at;
    size_t count;
} ColumnSet;

/* Adds to out the image of those columns alone. Returns whether none of them is NULL. */
INTERNAL bool image_add_part(Buffer *out, Str image, ColumnSet);

/* A ptr is NULL on the side where there was no such row. The two keys may differ. */
typedef struct {
    Str before, after;
} UndoRow;

typedef struct {
    const char *schema; /* or NULL */
    const char *name;
    const char *label; /* what people call it; NULL for its schema and name */
    Names columns;
    Names types;   /* one for each column, in the engine's words */
    ColumnSet key; /* what tells its rows apart */
    UndoRow *rows; /* each at most once, in the order in which they were changed */
    size_t row_count;
} UndoTable;

/* The type of a last column that only says where its row is stored. It is never shown, nor held against a row. */
#define UNDO_POSITION_TYPE "(position)"

INLINE bool undo_column_is_position(const UndoTable *table, size_t column) {
    return column < table->types.count && str_is(str_of(table->types.items[column]), UNDO_POSITION_TYPE);
}

/* Starts as { .arena }. */
typedef struct {
    Arena *arena;
    const char *settings; /* whatever else the engine needs to read the images as they were meant, or NULL */
    UndoTable **tables;
    size_t table_count;
    size_t bytes; /* that all images take in the file */
} UndoRecord;

/* A copy of the description, without rows; its strings are not copied. NULL when memory runs out. */
INTERNAL UndoTable *undo_record_add_table(UndoRecord *, UndoTable description);

/* The images are not copied. A row whose two images are equal is left out. False when memory runs out or the record
 * has passed UNDO_MAX_BYTES. */
INTERNAL bool undo_record_add_row(UndoRecord *, UndoTable *, UndoRow);

/* What undoing the record does, which is the undo's own record. It shares the images. */
INTERNAL UndoRecord undo_record_inverse(const UndoRecord *);

typedef struct {
    int64_t inserted, updated, deleted;
} UndoCounts;
INTERNAL UndoCounts undo_table_counts(const UndoTable *);

#endif
