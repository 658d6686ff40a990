#include "render/result.h"

#include "base/json.h"

#include <errno.h>

enum { RESULT_PIECE_SIZE = 64 * 1024, RESULT_MAX_CHARACTER_BYTES = 4 };

/* ---- Columns */

static ResultColumn *result_column_named(Result *result, Str name) {
    const NameEntry *known = name_map_get(&result->column_numbers, name);
    if (known)
        return &result->columns[known->value];

    Arena *arena = &result->call->arena;
    Buffer key = { .arena = arena };
    name = arena_copy(arena, name);
    buffer_add_char(&key, ',');
    json_add_string(&key, name);
    buffer_add_char(&key, ':');
    if (!name_map_put(&result->column_numbers, name, result->column_count) ||
        (result->grid.style && !grid_add_column(&result->grid, name)))
        return NULL;
    ResultColumn *column = ARENA_PUSH(arena, result->columns, result->column_count);
    if (column)
        *column = (ResultColumn){ .column.name = name, .key = buffer_text(&key) };
    return column;
}

/* Gives a field the column, unless an earlier field of this row has it. A null says little about a type. */
static bool result_claim(Result *result, ResultColumn *column, const Column *field, size_t *place) {
    if (!column || column->used_by == result->row_count + 1)
        return false;
    column->used_by = result->row_count + 1;
    column->last_digit = 1;
    const char *known = column->column.type;
    if (field->type && (!known || (strcmp(known, "null") == 0 && strcmp(field->type, known) != 0)))
        column->column.type = arena_string(&result->call->arena, str_of(field->type));
    *place = (size_t)(column - result->columns);
    return true;
}

/* A repeated name gets _2, _3. The names that are really there go first, so that none is taken from its owner. */
static bool result_place_fields(Result *result, const Column *fields, size_t count, size_t *places) {
    bool *is_repeat = ARENA_ARRAY(&result->scratch, bool, count);
    if (!is_repeat || !places)
        return call_out_of_memory(result->call);
    for (size_t i = 0; i < count; i++) {
        Cell name;
        cell_set(&name, &result->scratch, &(Value){ .kind = VALUE_TEXT, .text = fields[i].name }, 0);
        ResultColumn *column = result_column_named(result, name.text);
        if (!column)
            return call_out_of_memory(result->call);
        places[i] = (size_t)(column - result->columns);
        is_repeat[i] = !result_claim(result, column, &fields[i], &places[i]);
    }
    for (size_t i = 0; i < count; i++)
        while (is_repeat[i] && !result->scratch.exhausted && call_ok(result->call)) {
            ResultColumn *first = &result->columns[places[i]];
            Buffer name = { .arena = &result->scratch };
            buffer_add(&name, first->column.name);
            buffer_printf(&name, "_%zu", ++first->last_digit);
            ResultColumn *column = result_column_named(result, buffer_text(&name));
            is_repeat[i] = !result_claim(result, column, &fields[i], &places[i]);
        }
    return result->scratch.exhausted ? call_out_of_memory(result->call) : call_ok(result->call);
}

/* ---- The two forms */

static bool result_text_is(const Result *result, Format format) {
    return result->options.wants_text && result->options.format == format;
}

/* Where the JSON array is built: with the format json, the text is that array. */
static Buffer *result_array(Result *result) {
    return result_text_is(result, FORMAT_JSON) ? &result->text_buffer
           : result->options.wants_rows        ? &result->rows_buffer
                                               : NULL;
}

static void result_add_object(Buffer *out, const Result *result, const Cell *cells, const size_t *places,
                              size_t count) {
    buffer_add_char(out, '{');
    for (size_t i = 0; i < count; i++) {
        buffer_add(out, str_skip(result->columns[places[i]].key, i == 0));
        cell_add_json(out, &cells[i]);
    }
    buffer_add_char(out, '}');
}

/* Borders are too short to be worth measuring and copying. */
static inline void result_add_border(Buffer *out, const char *border) {
    while (*border)
        buffer_add_char(out, *border++);
}

static void result_add_line(Buffer *out, const Result *result, const Cell *cells, size_t count) {
    const GridStyle *style = result->grid.style;
    for (size_t i = 0; i < count; i++) {
        result_add_border(out, i ? style->separator : style->open);
        style->add_cell(out, &cells[i], result->options.is_raw);
    }
    if (count)
        result_add_border(out, style->close);
}

static bool result_write_text(Result *result, size_t at_least) {
    Buffer *text = &result->text_buffer;
    if (!result->options.write_text || text->len < at_least || !call_ok(result->call))
        return call_ok(result->call);
    if (!result->options.write_text(result->options.front, buffer_text(text), result->row_count))
        return call_fail(result->call, ERROR_INTERNAL, "The output is incomplete.", "could not write the rows: %s",
                         error_system_text(&result->call->arena, errno));
    result->text_written += text->len;
    text->len = 0;
    return true;
}

/* Adds a row to each form that is wanted, or, if that would take one of them past the byte cap, to none. */
static bool result_add_row(Result *result, const Cell *cells, const size_t *places, size_t count) {
    Buffer *text = &result->text_buffer, *rows = &result->rows_buffer, *array = result_array(result);
    size_t text_len = text->len, rows_len = rows->len, max_bytes = result->options.max_bytes;
    if (array) {
        if (result->row_count)
            buffer_add_char(array, ',');
        result_add_object(array, result, cells, places, count);
    }
    if (result_text_is(result, FORMAT_JSONL)) {
        result_add_object(text, result, cells, places, count);
        buffer_add_char(text, '\n');
    } else if (result->grid.style && !result->holds_rows) {
        result_add_line(text, result, cells, count);
    }
    /* The array still needs its closing bracket. */
    bool fits =
        !max_bytes || (result->text_written + text->len + (array == text) <= max_bytes && rows->len < max_bytes);
    if (fits && (!result->holds_rows || grid_take(&result->grid, &result->scratch, cells, places, count, max_bytes)))
        return true;
    text->len = text_len;
    rows->len = rows_len;
    return false;
}

/* ---- The sink */

/* Whether a row can still be taken; one that comes after the last allowed is what makes a result truncated. */
static bool result_has_room(Result *result) {
    if (!result->cut && result->options.max_rows && result->row_count == result->options.max_rows)
        result->cut = CUT_MAX_ROWS;
    return !result->cut && call_ok(result->call);
}

static bool result_pass_row_on(Result *result, const Cell *cells, const size_t *places, size_t count) {
    Buffer object = { .arena = &result->scratch };
    result_add_object(&object, result, cells, places, count);
    return !result->scratch.exhausted && result->options.take_row(result->options.front, buffer_text(&object));
}

static bool result_take(Result *result, const Value *values, Cell *cells, const size_t *places, size_t count) {
    size_t cut_cells = 0;
    for (size_t i = 0; i < count; i++) {
        cell_set(&cells[i], &result->scratch, &values[i], result->options.max_cell_chars);
        cut_cells += cells[i].is_cut;
    }
    if (!result_add_row(result, cells, places, count))
        result->cut = CUT_MAX_BYTES;
    else
        result->row_count++;
    bool is_taken = !result->cut;
    result->cut_cell_count += is_taken ? cut_cells : 0;
    if (is_taken && result->options.take_row && !result_pass_row_on(result, cells, places, count))
        result->options.max_rows = result->row_count;
    if (result->scratch.exhausted)
        return call_out_of_memory(result->call);
    arena_reset(&result->scratch);
    return result_write_text(result, RESULT_PIECE_SIZE) && is_taken;
}

static bool result_take_columns(RowSink *sink, const Column *columns, size_t count) {
    Result *result = (Result *)sink;
    sink->has_begun = true;
    result->places = ARENA_ARRAY(&result->call->arena, size_t, count);
    result->cells = ARENA_ARRAY(&result->call->arena, Cell, count);
    if (!result_place_fields(result, columns, count, result->places))
        return false;

    /* Repeated names were placed last, but a result keeps its order. */
    ResultColumn *placed = result->columns;
    result->columns = ARENA_ARRAY(&result->call->arena, ResultColumn, count);
    result->grid.column_count = 0;
    for (size_t i = 0; i < count && result->columns; i++) {
        result->columns[i] = placed[result->places[i]];
        result->places[i] = i;
        if (result->grid.style)
            grid_add_column(&result->grid, result->columns[i].column.name);
    }
    if (result->grid.style && !result->grid.style->is_aligned) {
        result->holds_rows = false;
        grid_add_header(&result->text_buffer, &result->grid);
    }
    return call_ok(result->call);
}

static bool result_take_row(RowSink *sink, const Value *values) {
    Result *result = (Result *)sink;
    return result_has_room(result) && result_take(result, values, result->cells, result->places, result->column_count);
}

static bool result_take_document(RowSink *sink, const Column *fields, const Value *values, size_t count) {
    Result *result = (Result *)sink;
    sink->has_begun = true;
    if (!result_has_room(result))
        return false;
    size_t known_columns = result->column_count;
    Cell *cells = ARENA_ARRAY(&result->scratch, Cell, count);
    size_t *places = ARENA_ARRAY(&result->scratch, size_t, count);
    if (result_place_fields(result, fields, count, places) && result_take(result, values, cells, places, count))
        return true;
    result->column_count = known_columns;
    result->grid.column_count = result->grid.style ? known_columns : 0;
    return false;
}

static void result_take_message(RowSink *sink, const ServerMessage *message) {
    Result *result = (Result *)sink;
    messages_add(&result->call->arena, result->options.messages, message, 0);
}

size_t result_cell_bytes(const ResultOptions *options) {
    return options->max_cell_chars ? RESULT_MAX_CHARACTER_BYTES * (options->max_cell_chars + 1)
           : options->max_bytes    ? options->max_bytes + RESULT_MAX_CHARACTER_BYTES
                                   : 0;
}

void result_start(Result *result, Call *call, ResultOptions options) {
    *result = (Result){
        .sink = { result_take_columns, result_take_row, result_take_document,
                  options.max_rows ? options.max_rows + 1 : 0, result_cell_bytes(&options), false,
                  options.messages ? result_take_message : NULL },
        .call = call,
        .options = options,
        .column_numbers.arena = &call->arena,
        .text_buffer.arena = &call->arena,
        .rows_buffer.arena = &call->arena,
    };
    const GridStyle *style = options.wants_text ? format_grid_style(options.format) : NULL;
    grid_start(&result->grid, call, style, options.is_raw, options.write_text != NULL);
    result->holds_rows = style != NULL;
    if (result_array(result))
        buffer_add_char(result_array(result), '[');
}

static void result_complete(Result *result) {
    Buffer *text = &result->text_buffer, *array = result_array(result);
    if (result->cut && !result->row_count) {
        text->len = 0;
        buffer_add_string(text, array == text ? "null" : "");
        array = NULL;
    } else if (array) {
        buffer_add_char(array, ']');
    }
    if (result->holds_rows && (result->row_count || !result->cut) && spool_rewind(&result->grid.spool)) {
        grid_add_header(text, &result->grid);
        for (size_t i = 0; i < result->row_count; i++)
            if (!grid_add_next_row(text, &result->grid) || !result_write_text(result, RESULT_PIECE_SIZE))
                return;
    }
    result_write_text(result, 1);
    result->text = buffer_text(text);
    if (array && result->options.wants_rows)
        result->rows = buffer_text(array);
    if (result->row_count || !result->cut)
        result->bytes = result->options.wants_text ? result->text_written + text->len : result->rows.len;
}

bool result_finish(Result *result) {
    if (call_ok(result->call))
        result_complete(result);
    spool_close(&result->grid.spool);
    arena_free(&result->scratch);
    return call_ok(result->call);
}
