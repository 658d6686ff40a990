#include "engine/catalog/values.h"

#include "base/number.h"
#include "engine/catalog/source.h"
#include "guard/words.h"

#include <math.h>
#include <stdlib.h>

enum {
    VALUES_TIMEOUT_MS = 5000,
    VALUES_MOST_BYTES = 8 * 1024 * 1024,
    VALUES_CELL_BYTES = 64 * 1024,
    VALUES_SHOWN_CHARS = 60,
    VALUES_FEW = 30, /* up to so many different values are all shown */
    VALUES_MOST_COMMON = 5,
    VALUES_COMMON_ONE_IN = 50,
    VALUES_MOST_KEYS = 30,
    VALUES_KEY_DEPTH = 3,
    VALUES_MOST_ELEMENTS = 20, /* of one array */
    VALUES_MOST_ADDED_COLUMNS = 100,
};

typedef struct {
    const char *json;
    bool is_number;
    double number;
    size_t rows, last_row;
} TalliedValue;

typedef struct {
    ColumnValues held;
    size_t rows, last_row; /* that have a value; the number of the last */
    TalliedValue *values;
    size_t value_count;
    NameMap places; /* in values */
} ColumnTally;

typedef struct {
    RowSink sink;
    Catalog *catalog;
    CatalogTable *table;
    Arena *arena, scratch;
    ColumnTally **tallies; /* one for each of the table's columns */
    size_t tally_count;
    NameMap places; /* in tallies, by name */
    const Column *columns;
    size_t column_count, rows, bytes;
} Tally;

/* ---- Counting */

static bool tally_add_column(Tally *tally, const char *name) {
    ColumnTally *column = ARENA_NEW(tally->arena, ColumnTally);
    if (!column || !ARENA_PUSH(tally->arena, tally->tallies, tally->tally_count))
        return false;
    column->places.arena = tally->arena;
    tally->tallies[tally->tally_count - 1] = column;
    return name_map_put(&tally->places, str_of(name), tally->tally_count - 1);
}

static ColumnTally *tally_find_column(const Tally *tally, Str name) {
    const NameEntry *entry = name_map_get(&tally->places, name);
    return entry ? tally->tallies[entry->value] : NULL;
}

/* Where the columns themselves come from one key, another may bring more. */
static ColumnTally *tally_find_or_add_column(Tally *tally, Str name) {
    CatalogTable *table = tally->table;
    if (tally_find_column(tally, name) || !tally->catalog->source->lists_samples ||
        table->column_count >= VALUES_MOST_ADDED_COLUMNS)
        return tally_find_column(tally, name);
    const char *copy = arena_string(tally->arena, name);
    if (tally_add_column(tally, copy) && ARENA_PUSH(tally->arena, table->columns, table->column_count))
        table->columns[table->column_count - 1] = (CatalogColumn){ copy, "string", .is_nullable = true };
    return tally_find_column(tally, name);
}

static void tally_note_presence(const Tally *tally, ColumnTally *column) {
    column->rows += column->last_row != tally->rows;
    column->last_row = tally->rows;
}

static const char *tally_spell(Arena *arena, Str text, bool is_quoted) {
    Buffer json = { .arena = arena };
    Str shown = utf8_prefix(text, VALUES_SHOWN_CHARS);
    if (!is_quoted && shown.len == text.len)
        return arena_string(arena, text);
    buffer_add_char(&json, '"');
    json_add_escaped(&json, shown);
    buffer_add_string(&json, shown.len < text.len ? "…\"" : "\"");
    return buffer_text(&json).ptr;
}

typedef enum { SCALAR_TEXT, SCALAR_NUMBER, SCALAR_DIGITS /* a number that JSON must quote */, SCALAR_JSON } ScalarKind;

/* The digits inside a document's {"$numberLong":…} and the like, and inside a date before 1970; or else empty. */
static Str tally_wrapped_digits(Arena *arena, Str text) {
    const Json *wrapper = str_starts_with(text, "{") ? json_parse(arena, text, NULL) : NULL;
    const Json *date = json_get(wrapper, "$date");
    JSON_EACH (member, date ? date : wrapper)
        if (str_starts_with(member->key, "$number") && (!date || str_starts_with(member->text, "-")))
            return member->text;
    return STR("");
}

static bool tally_read_number(Str digits, double *number) {
    if (!str_is(digits, "Infinity") && !str_is(digits, "-Infinity"))
        return digits.len && number_to_double(digits, number);
    *number = *digits.ptr == '-' ? -HUGE_VAL : HUGE_VAL;
    return true;
}

static void tally_note_scalar(Tally *tally, ColumnTally *column, Str text, ScalarKind kind) {
    column->held.is_masked |= kind == SCALAR_TEXT && str_starts_with(text, "masked:");
    Str key = str_of(arena_printf(&tally->scratch, "%d%x%.*s", kind, (unsigned)str_hash(text),
                                  STR_ARG(utf8_prefix(text, VALUES_SHOWN_CHARS))));
    const NameEntry *known = name_map_get(&column->places, key);
    TalliedValue *value =
        known ? &column->values[known->value] : ARENA_PUSH(tally->arena, column->values, column->value_count);
    if (!value)
        return;
    if (!known) {
        name_map_put(&column->places, arena_copy(tally->arena, key), column->value_count - 1);
        value->is_number =
            kind != SCALAR_TEXT &&
            tally_read_number(kind == SCALAR_JSON ? tally_wrapped_digits(&tally->scratch, text) : text, &value->number);
        bool is_bare = kind == SCALAR_JSON ||
                       (kind == SCALAR_NUMBER && value->is_number && isfinite(value->number) && number_is_safe(text));
        value->json = arena_string(tally->arena, str_of(tally_spell(&tally->scratch, text, !is_bare)));
    }
    value->rows += value->last_row != tally->rows;
    value->last_row = tally->rows;
}

static const char *tally_path(Tally *tally, const char *above, const Json *member) {
    return arena_printf(&tally->scratch, "%s%s%s", above, *above ? "." : "", member->key.ptr);
}

/* A path goes through an array as if it were not there. The parser's limit on depth bounds the recursion. */
static void tally_note_keys(Tally *tally, ColumnValues *held, const char *above, const Json *value, int depth) {
    JSON_EACH (child, value) {
        const char *path = child->key.ptr ? tally_path(tally, above, child) : above;
        if (child->key.ptr && !names_contain(held->keys, path)) {
            held->has_more_keys |= held->keys.count == VALUES_MOST_KEYS;
            if (held->has_more_keys)
                return;
            names_add(tally->arena, &held->keys, arena_string(tally->arena, str_of(path)));
        }
        if (!child->key.ptr || depth < VALUES_KEY_DEPTH)
            tally_note_keys(tally, held, path, child, depth + (child->key.ptr != NULL));
    }
}

/* In a document, each path is a column of its own, and {"$date":…} is one value. */
static void tally_note_json(Tally *tally, const char *path, const Json *value) {
    ColumnTally *column = tally_find_column(tally, str_of(path));
    bool is_document = engine_in(tally->catalog->engine, ON_DOCUMENTS);
    if (!column || value->type == JSON_NULL)
        return;
    tally_note_presence(tally, column);
    if (value->type == JSON_ARRAY) {
        const Json *element = value->first;
        for (int i = 0; element && i < VALUES_MOST_ELEMENTS; i++, element = element->next)
            tally_note_json(tally, path, element);
    } else if (value->type != JSON_OBJECT || (is_document && value->first && value->first->key.ptr[0] == '$')) {
        tally_note_scalar(tally, column, value->text,
                          value->type == JSON_STRING   ? SCALAR_TEXT
                          : value->type == JSON_NUMBER ? SCALAR_NUMBER
                                                       : SCALAR_JSON);
    } else if (is_document) {
        JSON_EACH (member, value)
            tally_note_json(tally, tally_path(tally, path, member), member);
    } else {
        tally_note_keys(tally, &column->held, "", value, 1);
    }
}

/* Some engines keep JSON as text. */
static void tally_note_value(Tally *tally, Str name, const Value *value) {
    static const ScalarKind kinds[] = {
        [VALUE_BOOLEAN] = SCALAR_JSON,   [VALUE_INTEGER] = SCALAR_NUMBER, [VALUE_FLOAT] = SCALAR_NUMBER,
        [VALUE_DECIMAL] = SCALAR_DIGITS, [VALUE_TEXT] = SCALAR_TEXT,      [VALUE_JSON] = SCALAR_TEXT
    };
    ColumnTally *column = tally_find_or_add_column(tally, name);
    tally->bytes += value->text.len;
    if (!column || value->kind == VALUE_NULL)
        return;
    bool may_be_json = value->kind == VALUE_JSON || (value->kind == VALUE_TEXT && str_starts_with(value->text, "{"));
    const Json *json = may_be_json ? json_parse(&tally->scratch, value->text, NULL) : NULL;
    tally_note_presence(tally, column);
    if (json)
        tally_note_json(tally, arena_string(&tally->scratch, name), json);
    else if (value->kind != VALUE_BYTES && utf8_is_valid(utf8_prefix(value->text, VALUES_SHOWN_CHARS)))
        tally_note_scalar(tally, column, value->text, kinds[value->kind]);
}

static bool tally_take_document(RowSink *sink, const Column *fields, const Value *values, size_t count) {
    Tally *tally = (Tally *)sink;
    sink->has_begun = true;
    tally->rows++;
    arena_reset(&tally->scratch);
    for (size_t i = 0; i < count; i++)
        tally_note_value(tally, fields[i].name, &values[i]);
    return tally->bytes < VALUES_MOST_BYTES && !tally->arena->exhausted;
}

static bool tally_take_columns(RowSink *sink, const Column *columns, size_t count) {
    Tally *tally = (Tally *)sink;
    Column *copies = ARENA_ARRAY(tally->arena, Column, count);
    for (size_t i = 0; copies && i < count; i++)
        copies[i].name = arena_copy(tally->arena, columns[i].name);
    tally->columns = copies;
    tally->column_count = copies ? count : 0;
    return copies != NULL;
}

static bool tally_take_row(RowSink *sink, const Value *values) {
    const Tally *tally = (Tally *)sink;
    return tally_take_document(sink, tally->columns, values, tally->column_count);
}

/* ---- Summing up */

/* Numbers come before text, in which ISO dates sort as they should. */
static int tally_compare_values(const void *left, const void *right) {
    const TalliedValue *a = left, *b = right;
    int order =
        a->is_number && b->is_number ? (a->number > b->number) - (a->number < b->number) : b->is_number - a->is_number;
    return order ? order : strcmp(a->json, b->json);
}

static int tally_compare_counts(const void *left, const void *right) {
    const TalliedValue *a = left, *b = right;
    return a->rows == b->rows ? tally_compare_values(a, b) : a->rows < b->rows ? 1 : -1;
}

/* These types come as text that sorts otherwise than their values do: "$98.00" is after "$105.00". */
static bool tally_can_order(const char *type) {
    Str name = str_of(type);
    bool is_array_of_digits = str_ends_with(name, "[]") && words_contain("numeric*", name);
    return !is_array_of_digits && !words_contain("money* interval* inet* cidr* int4* int8* numrange* nummulti*", name);
}

static const ColumnValues *tally_sum_up(const Tally *tally, ColumnTally *column, const char *type) {
    ColumnValues *held = &column->held;
    size_t count = held->is_masked ? 0 : column->value_count;
    if (held->is_masked)
        *held = (ColumnValues){ .is_masked = true };
    held->null_share = (double)(tally->rows - column->rows) / (double)tally->rows;
    held->distinct = count;
    if (!count)
        return held;
    if (count > VALUES_FEW && (column->values->is_number || tally_can_order(type))) {
        qsort(column->values, count, sizeof *column->values, tally_compare_values);
        held->min = column->values[0].json;
        held->max = column->values[count - 1].json;
    }
    qsort(column->values, count, sizeof *column->values, tally_compare_counts);
    for (size_t i = 0; i < count; i++) {
        const TalliedValue *value = &column->values[i];
        bool is_common = i < VALUES_MOST_COMMON && value->rows > 1 && value->rows * VALUES_COMMON_ONE_IN >= tally->rows;
        if ((count > VALUES_FEW && !is_common) || !ARENA_PUSH(tally->arena, held->common, held->common_count))
            break;
        held->common[i] = (CommonValue){ value->json, (double)value->rows / (double)tally->rows };
    }
    return held;
}

static const char *tally_describe(const Tally *tally, const char *choice) {
    const char *noun = tally->catalog->session->engine->row_noun, *plural = tally->rows == 1 ? "" : "s";
    if (!choice && tally->bytes < VALUES_MOST_BYTES)
        return arena_printf(tally->arena, "all %zu %s%s", tally->rows, noun, plural);
    return arena_printf(tally->arena, "a sample of %zu %s%s, %s; rare values may be missing", tally->rows, noun, plural,
                        choice ? choice : "the first");
}

bool catalog_read_values(Catalog *catalog, CatalogTable *table) {
    Call *call = catalog->session->call;
    Tally tally = { .sink = { .columns = tally_take_columns,
                              .row = tally_take_row,
                              .document = tally_take_document,
                              .fetch_rows = 2 * (size_t)CATALOG_SAMPLE_ROWS,
                              .cell_bytes = VALUES_CELL_BYTES },
                    .catalog = catalog,
                    .table = table,
                    .arena = catalog->arena,
                    .places.arena = catalog->arena };
    for (size_t i = 0; i < table->column_count; i++)
        tally_add_column(&tally, table->columns[i].name);
    if (!call_ok(call))
        return false;
    int left = call_time_left(call);
    CallAside aside = call_begin_aside(call, left > 0 && left < VALUES_TIMEOUT_MS ? left : VALUES_TIMEOUT_MS);
    const char *choice = catalog->source->sample(catalog, table, &tally.sink);
    bool is_read = call_ok(call);
    table->values_source =
        is_read ? tally_describe(&tally, choice)
                : arena_printf(catalog->arena, "nothing, since no sample could be read: %s", call->error.message);
    call_end_aside(call, aside);
    for (size_t i = 0; is_read && tally.rows && i < table->column_count; i++)
        table->columns[i].held = tally_sum_up(&tally, tally.tallies[i], table->columns[i].type);
    catalog->arena->exhausted |= tally.scratch.exhausted;
    arena_free(&tally.scratch);
    return call_ok(call) && call_continues(call);
}
