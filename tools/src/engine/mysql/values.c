#include "engine/mysql/values.h"

#ifndef AGENTDB_OMIT_MYSQL

#include "base/number.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MYDB_BINARY_CHARSET = 63,
    MYDB_TYPE_VECTOR = 242, /* older libraries have no name for it */
    MYDB_DECIMAL_DIGITS = 65,
    MYDB_DECIMAL_SCALE = 30,
    MYDB_FIRST_ROOM = 128, /* for a column's text; the longest DECIMAL fits */
};

typedef union {
    int64_t integer;
    uint64_t natural;
    float single;
    double real;
    MYSQL_TIME time;
} MydbScalar;

/* ---- Parameters */

static bool mydb_to_natural(Str digits, uint64_t *natural) {
    *natural = 0;
    for (size_t i = 0; i < digits.len; i++) {
        unsigned digit = (unsigned)(digits.ptr[i] - '0');
        if (digit > 9 || *natural > (UINT64_MAX - digit) / 10)
            return false;
        *natural = *natural * 10 + digit;
    }
    return true;
}

static bool mydb_fits_decimal(Str number) {
    Str whole, fraction;
    str_take(&number, "-");
    str_cut(number, '.', &whole, &fraction);
    return !str_contains_nocase(number, STR("e")) && fraction.len <= MYDB_DECIMAL_SCALE &&
           whole.len + fraction.len <= MYDB_DECIMAL_DIGITS;
}

static MYSQL_BIND mydb_bind_text(enum enum_field_types type, Str text) {
    return (MYSQL_BIND){ .buffer_type = type, .buffer = (void *)text.ptr, .buffer_length = text.len };
}

/* A number gets the type that it would have as a literal. */
static bool mydb_bind_number(Call *call, Str number, MYSQL_BIND *binding, MydbScalar *scalar) {
    *binding = (MYSQL_BIND){ .buffer_type = MYSQL_TYPE_LONGLONG, .buffer = scalar };
    if (number_to_integer(number, &scalar->integer))
        return true;
    if (mydb_to_natural(number, &scalar->natural))
        binding->is_unsigned = true;
    else if (mydb_fits_decimal(number))
        *binding = mydb_bind_text(MYSQL_TYPE_NEWDECIMAL, number);
    else if ((number_is_safe(number) || str_contains_nocase(number, STR("e"))) &&
             number_to_double(number, &scalar->real))
        binding->buffer_type = MYSQL_TYPE_DOUBLE;
    else
        return call_fail(call, ERROR_VALIDATION, "Pass it as a string, or with fewer digits.",
                         "cannot bind %.*s: neither DECIMAL nor DOUBLE holds it", STR_ARG(utf8_prefix(number, 80)));
    return true;
}

static bool mydb_bind_parameter(Call *call, const Json *param, MYSQL_BIND *binding, MydbScalar *scalar) {
    switch (param->type) {
    case JSON_NULL: binding->buffer_type = MYSQL_TYPE_NULL; break;
    case JSON_FALSE: return mydb_bind_number(call, STR("0"), binding, scalar);
    case JSON_TRUE: return mydb_bind_number(call, STR("1"), binding, scalar);
    case JSON_NUMBER: return mydb_bind_number(call, param->text, binding, scalar);
    case JSON_STRING: *binding = mydb_bind_text(MYSQL_TYPE_STRING, param->text); break;
    case JSON_ARRAY:
    case JSON_OBJECT: *binding = mydb_bind_text(MYSQL_TYPE_STRING, json_compact(&call->arena, param));
    }
    return true;
}

MYSQL_BIND *mydb_bind_parameters(Call *call, const Json *params) {
    MYSQL_BIND *bindings = ARENA_ARRAY(&call->arena, MYSQL_BIND, params->count);
    MydbScalar *scalars = ARENA_ARRAY(&call->arena, MydbScalar, params->count);
    size_t i = 0;
    JSON_EACH (param, params) {
        if (!bindings || !scalars || !mydb_bind_parameter(call, param, &bindings[i], &scalars[i]))
            break;
        i++;
    }
    return call_ok(call) ? bindings : NULL;
}

/* ---- Columns */

/* How a column's values are converted. Those up to MYDB_DATETIME are fetched as a MydbScalar. */
typedef enum {
    MYDB_INTEGER,
    MYDB_FLOAT,
    MYDB_DOUBLE,
    MYDB_DATE,
    MYDB_TIME,
    MYDB_DATETIME,
    MYDB_DECIMAL,
    MYDB_BITS,
    MYDB_COMPUTED_BITS,
    MYDB_TEXT,
    MYDB_BYTES,
    MYDB_JSON,
} MydbShape;

struct MydbCell {
    MydbShape shape;
    unsigned decimals;
    unsigned long width; /* of a BIT */
    MydbFlag is_null;
    unsigned long length; /* of the whole value, which the binding may lack room for */
    MydbScalar scalar;
    NumberText text;
};

typedef struct {
    int type;
    MydbShape shape;
    const char *name;
    const char *other_name; /* a number's when it is unsigned, and a string's when it is binary */
} MydbType;

static const MydbType mydb_types[] = {
    { MYSQL_TYPE_TINY, MYDB_INTEGER, "tinyint", "tinyint unsigned" },
    { MYSQL_TYPE_SHORT, MYDB_INTEGER, "smallint", "smallint unsigned" },
    { MYSQL_TYPE_INT24, MYDB_INTEGER, "mediumint", "mediumint unsigned" },
    { MYSQL_TYPE_LONG, MYDB_INTEGER, "int", "int unsigned" },
    { MYSQL_TYPE_LONGLONG, MYDB_INTEGER, "bigint", "bigint unsigned" },
    { MYSQL_TYPE_YEAR, MYDB_INTEGER, "year", "year" },
    { MYSQL_TYPE_FLOAT, MYDB_FLOAT, "float", NULL },
    { MYSQL_TYPE_DOUBLE, MYDB_DOUBLE, "double", NULL },
    { MYSQL_TYPE_DECIMAL, MYDB_DECIMAL, "decimal", NULL },
    { MYSQL_TYPE_NEWDECIMAL, MYDB_DECIMAL, "decimal", NULL },
    { MYSQL_TYPE_BIT, MYDB_BITS, "bit", NULL },
    { MYSQL_TYPE_DATE, MYDB_DATE, "date", NULL },
    { MYSQL_TYPE_TIME, MYDB_TIME, "time", NULL },
    { MYSQL_TYPE_DATETIME, MYDB_DATETIME, "datetime", NULL },
    { MYSQL_TYPE_TIMESTAMP, MYDB_DATETIME, "timestamp", NULL },
    { MYSQL_TYPE_STRING, MYDB_TEXT, "char", "binary" },
    { MYSQL_TYPE_VARCHAR, MYDB_TEXT, "varchar", "varbinary" },
    { MYSQL_TYPE_VAR_STRING, MYDB_TEXT, "varchar", "varbinary" },
    { MYSQL_TYPE_TINY_BLOB, MYDB_TEXT, "tinytext", "tinyblob" },
    { MYSQL_TYPE_BLOB, MYDB_TEXT, "text", "blob" },
    { MYSQL_TYPE_MEDIUM_BLOB, MYDB_TEXT, "mediumtext", "mediumblob" },
    { MYSQL_TYPE_LONG_BLOB, MYDB_TEXT, "longtext", "longblob" },
    { MYSQL_TYPE_JSON, MYDB_JSON, "json", NULL },
    { MYSQL_TYPE_GEOMETRY, MYDB_BYTES, "geometry", NULL },
    { MYDB_TYPE_VECTOR, MYDB_BYTES, "vector", NULL },
    { MYSQL_TYPE_NULL, MYDB_TEXT, "null", "null" },
};

/* A table's TEXT and BLOB columns all arrive as BLOB, with their size in bytes, four to a character. */
static int mydb_true_type(const MYSQL_FIELD *field) {
    if (field->type != MYSQL_TYPE_BLOB)
        return (int)field->type;
    unsigned long size = field->length / (field->charsetnr == MYDB_BINARY_CHARSET ? 1 : 4);
    return size <= 0xff       ? MYSQL_TYPE_TINY_BLOB
           : size <= 0xffff   ? MYSQL_TYPE_BLOB
           : size <= 0xffffff ? MYSQL_TYPE_MEDIUM_BLOB
                              : MYSQL_TYPE_LONG_BLOB;
}

/* MariaDB sends JSON, UUID, INET6 and the like as plain strings, and names them on the side. */
static void mydb_refine_type(Arena *arena, const MYSQL_FIELD *field, MydbType *type) {
#ifdef MYDB_HAS_CONNECTOR_C
    MARIADB_CONST_STRING format, name;
    if (!mariadb_field_attr(&format, field, MARIADB_FIELD_ATTR_FORMAT_NAME) &&
        str_is((Str){ format.str, format.length }, "json"))
        *type = (MydbType){ .shape = MYDB_JSON, .name = "json" };
    else if (!mariadb_field_attr(&name, field, MARIADB_FIELD_ATTR_DATA_TYPE_NAME) && name.length)
        type->name = arena_string(arena, (Str){ name.str, name.length });
#endif
    (void)arena;
    if (field->flags & (ENUM_FLAG | SET_FLAG))
        type->name = field->flags & ENUM_FLAG ? "enum" : "set";
    if (type->shape == MYDB_BITS && (field->flags & BINARY_FLAG || !field->org_table_length))
        type->shape = MYDB_COMPUTED_BITS;
}

static MydbType mydb_type_of(Arena *arena, const MYSQL_FIELD *field) {
    MydbType type = { .type = mydb_true_type(field), .shape = MYDB_TEXT };
    for (size_t i = 0; i < COUNT_OF(mydb_types); i++)
        if (mydb_types[i].type == type.type)
            type = mydb_types[i];
    bool is_binary = type.shape == MYDB_TEXT && field->charsetnr == MYDB_BINARY_CHARSET;
    if (is_binary || (type.shape == MYDB_INTEGER && field->flags & UNSIGNED_FLAG))
        type.name = type.other_name;
    if (is_binary)
        type.shape = MYDB_BYTES;
    mydb_refine_type(arena, field, &type);
    return type;
}

static MYSQL_BIND mydb_bind_cell(Arena *arena, MydbCell *cell, const MYSQL_FIELD *field) {
    MYSQL_BIND binding = { .buffer = &cell->scalar, .length = &cell->length, .is_null = &cell->is_null };
    binding.is_unsigned = (MydbFlag)((field->flags & UNSIGNED_FLAG) != 0);
    if (cell->shape <= MYDB_DATETIME) {
        binding.buffer_type = cell->shape == MYDB_INTEGER ? MYSQL_TYPE_LONGLONG : field->type;
    } else {
        binding.buffer_type = MYSQL_TYPE_BLOB;
        binding.buffer = arena_alloc(arena, MYDB_FIRST_ROOM);
        binding.buffer_length = MYDB_FIRST_ROOM;
    }
    return binding;
}

bool mydb_row_start(MydbRow *row, Arena *arena, MYSQL_RES *description, size_t cell_bytes) {
    size_t count = mysql_num_fields(description);
    *row = (MydbRow){
        .arena = arena,
        .count = count,
        .cell_bytes = cell_bytes,
        .columns = ARENA_ARRAY(arena, Column, count),
        .values = ARENA_ARRAY(arena, Value, count),
        .cells = ARENA_ARRAY(arena, MydbCell, count),
        .bindings = ARENA_ARRAY(arena, MYSQL_BIND, count),
    };
    MYSQL_FIELD *fields = mysql_fetch_fields(description);
    for (size_t i = 0; i < count && !arena->exhausted; i++) {
        MydbType type = mydb_type_of(arena, &fields[i]);
        row->columns[i] = (Column){ arena_copy(arena, str_of(fields[i].name)), type.name };
        row->cells[i] = (MydbCell){ .shape = type.shape, .decimals = fields[i].decimals, .width = fields[i].length };
        row->bindings[i] = mydb_bind_cell(arena, &row->cells[i], &fields[i]);
#ifdef MYDB_HAS_CONNECTOR_C
        /* Connector/C refuses to fetch a VECTOR, which is sent just as a BLOB is. */
        if (type.type == MYDB_TYPE_VECTOR)
            fields[i].type = MYSQL_TYPE_BLOB;
#endif
    }
    return !arena->exhausted;
}

/* ---- Cells */

static Str mydb_format_natural(NumberText *room, uint64_t natural) {
    if (natural <= INT64_MAX)
        return number_from_integer(room, (int64_t)natural);
    return (Str){ room->bytes, (size_t)snprintf(room->bytes, sizeof room->bytes, "%" PRIu64, natural) };
}

/* Writes the last digits of a number and a separator, and returns where the next part goes. */
static char *mydb_put_digits(char *at, unsigned long number, size_t width, char separator) {
    for (size_t i = width; i-- > 0; number /= 10)
        at[i] = (char)('0' + number % 10);
    at[width] = separator;
    return at + width + 1;
}

/* A TIME is a span, such as -838:59:59. A fraction has the column's digits, and more only if it needs them. */
static Str mydb_format_time(MydbCell *cell) {
    const MYSQL_TIME *time = &cell->scalar.time;
    char *start = cell->text.bytes, *at = start;
    if (cell->shape != MYDB_TIME) {
        at = mydb_put_digits(at, time->year, 4, '-');
        at = mydb_put_digits(at, time->month, 2, '-');
        at = mydb_put_digits(at, time->day, 2, 'T');
    } else if (time->neg) {
        *at++ = '-';
    }
    if (cell->shape != MYDB_DATE) {
        at = mydb_put_digits(at, time->hour, time->hour > 99 ? 3 : 2, ':');
        at = mydb_put_digits(at, time->minute, 2, ':');
        at = mydb_put_digits(at, time->second, 2, '.');
        size_t digits = 6, wanted = cell->decimals <= 6 ? cell->decimals : time->second_part ? 6 : 0;
        mydb_put_digits(at, time->second_part, digits, '\0');
        while (digits > wanted && at[digits - 1] == '0')
            digits--;
        at += digits ? digits + 1 : 0;
    }
    return (Str){ start, (size_t)(at - 1 - start) };
}

static Value mydb_scalar_value(MydbCell *cell, bool is_unsigned) {
    switch (cell->shape) {
    case MYDB_INTEGER:
        return (Value){ .kind = VALUE_INTEGER,
                        .text = is_unsigned ? mydb_format_natural(&cell->text, cell->scalar.natural)
                                            : number_from_integer(&cell->text, cell->scalar.integer) };
    case MYDB_FLOAT: return (Value){ .kind = VALUE_FLOAT, .text = number_from_float(&cell->text, cell->scalar.single) };
    case MYDB_DOUBLE: return (Value){ .kind = VALUE_FLOAT, .text = number_from_double(&cell->text, cell->scalar.real) };
    default: return (Value){ .kind = VALUE_TEXT, .text = mydb_format_time(cell) };
    }
}

static Str mydb_without_zerofill(Str number) {
    while (number.len > 1 && number.ptr[0] == '0' && char_is_digit(number.ptr[1]))
        number = str_skip(number, 1);
    return number;
}

/* A BIT comes as big-endian bytes, but both servers send some that they compute, such as COALESCE(b), in decimal
 * digits, and do not say which. The width nearly always tells; where it does not, the bytes are shown as sent. */
static Value mydb_bits_value(MydbCell *cell, Str sent) {
    uint64_t from_bytes = 0, from_digits, most = cell->width < 64 ? (UINT64_C(1) << cell->width) - 1 : UINT64_MAX;
    for (size_t i = 0; i < sent.len; i++)
        from_bytes = from_bytes << 8 | (unsigned char)sent.ptr[i];
    bool may_be_bytes = sent.len == (cell->width + 7) / 8 && from_bytes <= most;
    bool may_be_digits =
        cell->shape == MYDB_COMPUTED_BITS && sent.len && mydb_to_natural(sent, &from_digits) && from_digits <= most;
    if (may_be_digits ? may_be_bytes : sent.len > sizeof from_bytes)
        return (Value){ .kind = VALUE_BYTES, .text = sent };
    return (Value){ .kind = VALUE_INTEGER,
                    .text = mydb_format_natural(&cell->text, may_be_digits ? from_digits : from_bytes) };
}

static Value mydb_text_value(MydbCell *cell, Str text) {
    switch (cell->shape) {
    case MYDB_INTEGER: return (Value){ .kind = VALUE_INTEGER, .text = mydb_without_zerofill(text) };
    case MYDB_FLOAT:
    case MYDB_DOUBLE:
        if (!number_to_double(text, &cell->scalar.real))
            return (Value){ .kind = VALUE_TEXT, .text = text };
        return (Value){ .kind = VALUE_FLOAT, .text = number_from_double(&cell->text, cell->scalar.real) };
    case MYDB_DECIMAL: return (Value){ .kind = VALUE_DECIMAL, .text = mydb_without_zerofill(text) };
    case MYDB_BITS:
    case MYDB_COMPUTED_BITS: return mydb_bits_value(cell, text);
    case MYDB_BYTES: return (Value){ .kind = VALUE_BYTES, .text = text };
    case MYDB_JSON: return (Value){ .kind = VALUE_JSON, .text = text };
    default: return (Value){ .kind = VALUE_TEXT, .text = text };
    }
}

/* Fetches a value again, into room that later rows will use too. */
static bool mydb_refetch(MydbRow *row, MYSQL_STMT *statement, size_t column, size_t size) {
    MYSQL_BIND *binding = &row->bindings[column];
    size = size > binding->buffer_length * 2 ? size : binding->buffer_length * 2;
    binding->buffer = arena_grow(row->arena, binding->buffer, binding->buffer_length, size);
    binding->buffer_length = size;
    return binding->buffer && !mysql_stmt_fetch_column(statement, binding, (unsigned)column, 0);
}

/* Drops the last character, which a cut may have broken. */
static Str mydb_whole_characters(Str text) {
    while (text.len && (text.ptr[--text.len] & 0xc0) == 0x80) {
    }
    return text;
}

bool mydb_row_take_bound(MydbRow *row, MYSQL_STMT *statement) {
    bool has_moved = false;
    for (size_t i = 0; i < row->count; i++) {
        MydbCell *cell = &row->cells[i];
        const MYSQL_BIND *binding = &row->bindings[i];
        if (cell->is_null) {
            row->values[i] = (Value){ .kind = VALUE_NULL };
            continue;
        }
        if (cell->shape <= MYDB_DATETIME) {
            row->values[i] = mydb_scalar_value(cell, binding->is_unsigned);
            continue;
        }
        size_t enough = row->cell_bytes + 4; /* leaves the sink all it can show after the last character goes */
        bool is_partial =
            row->cell_bytes && cell->length > enough && (cell->shape == MYDB_TEXT || cell->shape == MYDB_BYTES);
        size_t size = is_partial ? enough : cell->length;
        if (size > binding->buffer_length) {
            if (!mydb_refetch(row, statement, i, size))
                return false;
            has_moved = true;
        }
        Str text = { binding->buffer, size };
        row->values[i] =
            mydb_text_value(cell, is_partial && cell->shape == MYDB_TEXT ? mydb_whole_characters(text) : text);
        row->values[i].is_partial = is_partial;
    }
    return !has_moved || !mysql_stmt_bind_result(statement, row->bindings);
}

void mydb_row_take_text(MydbRow *row, MYSQL_ROW texts, const unsigned long *lengths) {
    const size_t date_length = strlen("2024-01-31");
    for (size_t i = 0; i < row->count; i++) {
        if (!texts[i]) {
            row->values[i] = (Value){ .kind = VALUE_NULL };
            continue;
        }
        if (row->cells[i].shape == MYDB_DATETIME && lengths[i] > date_length)
            texts[i][date_length] = 'T';
        row->values[i] = mydb_text_value(&row->cells[i], (Str){ texts[i], lengths[i] });
    }
}

#endif
