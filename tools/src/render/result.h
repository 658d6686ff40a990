/* The sink behind db_query: it holds rows to the three caps and renders them as they arrive. */
#ifndef AGENTDB_RENDER_RESULT_H
#define AGENTDB_RENDER_RESULT_H

#include "base/name_map.h"
#include "render/grid.h"
#include "render/messages.h"

typedef struct {
    Format format;
    size_t max_rows, max_bytes, max_cell_chars; /* 0 for no limit */
    bool wants_rows, wants_text, is_raw;
    /* If set, these take the text in pieces and each row as a JSON object, and neither is kept. A false from
     * write_text fails the call with errno; one from take_row ends the rows as a cap would. */
    bool (*write_text)(void *front, Str piece, size_t rows_so_far);
    bool (*take_row)(void *front, Str row);
    void *front;
    Messages *messages; /* takes the server's; or NULL */
} ResultOptions;

typedef enum { CUT_NONE, CUT_MAX_ROWS, CUT_MAX_BYTES } Cut;

typedef struct {
    Column column;     /* its name is unique, and valid UTF-8 */
    Str key;           /* a comma, the name as a JSON string, and a colon */
    size_t used_by;    /* the number of the last row that had it */
    size_t last_digit; /* the highest suffix that a repeat of its name got in that row */
} ResultColumn;

typedef struct {
    RowSink sink;
    Call *call;
    ResultOptions options;

    ResultColumn *columns;
    size_t column_count;
    size_t row_count;
    size_t cut_cell_count;
    Cut cut;

    /* Set by result_finish. */
    Str text;
    Str rows; /* a JSON array; ptr is NULL if it was not wanted or not one row fits */
    size_t bytes;

    NameMap column_numbers;
    size_t *places; /* the column of each value in a row */
    Cell *cells;
    Arena scratch; /* for one row */
    Buffer text_buffer, rows_buffer;
    size_t text_written;
    Grid grid;
    bool holds_rows; /* in the grid; otherwise each becomes text at once */
} Result;

/* As in RowSink. */
INTERNAL size_t result_cell_bytes(const ResultOptions *);

INTERNAL void result_start(Result *, Call *, ResultOptions);

/* Must follow every start. If the call has not failed, it completes the text and the rows. */
INTERNAL bool result_finish(Result *);

#endif
