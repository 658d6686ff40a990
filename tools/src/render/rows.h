/* A sink that keeps rows in memory, for code that reads a result itself. */
#ifndef AGENTDB_RENDER_ROWS_H
#define AGENTDB_RENDER_ROWS_H

#include "base/text.h"
#include "render/sink.h"

typedef struct {
    const Column *columns; /* the result's, or this document's own */
    const Value *values;   /* each text ends in NUL; a NULL's is empty */
    size_t count;
} Row;

typedef struct {
    RowSink sink;
    Arena *arena;
    Column *columns;
    size_t column_count;
    Row *items;
    size_t count;
    bool has_more; /* a row past the limit was offered */
} Rows;

/* Keeps at most limit rows; 0 for all. */
INTERNAL void rows_start(Rows *, Arena *, size_t limit);

/* The value in the column of that name, or NULL. */
INTERNAL const Value *row_get(const Row *, const char *column);

/* Its text, which is empty for NULL and for a column that is not there. */
INLINE Str row_text(const Row *row, const char *column) {
    const Value *value = row_get(row, column);
    return value ? value->text : STR("");
}

/* Whether it is true, which an engine without booleans writes as 1. */
INLINE bool row_flag(const Row *row, const char *column) {
    Str text = row_text(row, column);
    return str_is(text, "true") || str_is(text, "1");
}

#endif
