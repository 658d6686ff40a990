#include "engine/postgres/values.h"

#include "base/number.h"
#include "base/text.h"

#ifndef AGENTDB_OMIT_POSTGRES
/* ---- Dates and times, from DateStyle ISO and IntervalStyle postgres */

enum { POSTGRES_DAY_LEN = sizeof "2024-01-31" - 1 };

/* The server leaves out an offset's minutes when they are zero. */
static void postgres_add_time(Buffer *out, Str time) {
    buffer_add(out, time);
    if (time.len > 3 && (time.ptr[time.len - 3] == '+' || time.ptr[time.len - 3] == '-'))
        buffer_add(out, STR(":00"));
}

/* In ISO 8601, 1 BC is the year 0, and a year outside 0 to 9999 has a sign. */
static void postgres_add_date(Buffer *out, Str text) {
    Str date, time, digits, month_and_day;
    int64_t year;
    bool is_bc = text.len > 3 && text.ptr[text.len - 1] == 'C';
    if (!is_bc && text.len > POSTGRES_DAY_LEN && text.ptr[POSTGRES_DAY_LEN] == ' ') { /* nearly every timestamp */
        size_t space = out->len + POSTGRES_DAY_LEN;
        postgres_add_time(out, text);
        if (!out->failed)
            out->data[space] = 'T';
        return;
    }
    text.len -= is_bc ? strlen(" BC") : 0;
    str_cut(text, ' ', &date, &time);
    str_cut(date, '-', &digits, &month_and_day);
    if (is_bc && number_to_integer(digits, &year)) {
        buffer_printf(out, "%s%04lld-%.*s", year > 1 ? "-" : "", (long long)year - 1, STR_ARG(month_and_day));
    } else {
        if (digits.len > 4 && month_and_day.len)
            buffer_add_char(out, '+');
        buffer_add(out, date);
    }
    if (time.len) {
        buffer_add_char(out, 'T');
        postgres_add_time(out, time);
    }
}

static void postgres_add_clock_part(Buffer *out, Str digits, bool is_negative, char unit) {
    while (digits.len > 1 && digits.ptr[0] == '0' && digits.ptr[1] != '.')
        digits = str_skip(digits, 1);
    if (!str_is(digits, "0"))
        buffer_printf(out, "%s%.*s%c", is_negative ? "-" : "", STR_ARG(digits), unit);
}

/* "1 year -2 mons +3 days -04:05:06.7" is P1Y-2M3DT-4H-5M-6.7S. The server could write this itself, but the
 * setting would also change what a statement's own casts to text give. */
static void postgres_add_interval(Buffer *out, Str text) {
    if (str_ends_with(text, "infinity") || str_is(text, "00:00:00")) {
        buffer_add(out, text.ptr[0] == '0' ? STR("PT0S") : text);
        return;
    }
    buffer_add_char(out, 'P');
    for (Str amount, unit; str_next_field(&text, ' ', &amount);) {
        str_take(&amount, "+");
        if (str_next_field(&text, ' ', &unit) && unit.len) {
            buffer_printf(out, "%.*s%c", STR_ARG(amount), char_upper(unit.ptr[0]));
            continue;
        }
        bool is_negative = str_take(&amount, "-");
        buffer_add_char(out, 'T');
        Str part;
        for (const char *letter = "HMS"; *letter && str_next_field(&amount, ':', &part); letter++)
            postgres_add_clock_part(out, part, is_negative, *letter);
    }
}

/* ---- Scalars */

/* Either of bytea_output's forms: \x and hex, or bytes with \\ and octal escapes. */
static Value postgres_bytes(Arena *scratch, Str text, size_t max_bytes) {
    bool is_hex = str_take(&text, "\\x");
    size_t room = is_hex ? text.len / 2 : text.len, count = 0, at = 0;
    if (max_bytes && room > max_bytes)
        room = max_bytes;
    char *bytes = arena_alloc(scratch, room + 1);
    for (; bytes && count < room && at < text.len; count++) {
        const char *next = text.ptr + at;
        if (is_hex) {
            bytes[count] = char_from_hex(next);
            at += 2;
        } else if (next[0] == '\\' && text.len - at >= 4 && next[1] != '\\') {
            bytes[count] = (char)((next[1] - '0') * 64 + (next[2] - '0') * 8 + (next[3] - '0'));
            at += 4;
        } else {
            bytes[count] = next[0];
            at += next[0] == '\\' ? 2 : 1;
        }
    }
    return (Value){ VALUE_BYTES, { bytes ? bytes : "", count }, at < text.len };
}

/* The server's digits are right already, but it turns to exponents sooner than the other engines' values do. */
static Str postgres_float(Arena *scratch, Str text) {
    NumberText room;
    double number;
    if (!memchr(text.ptr, 'e', text.len) || !number_to_double(text, &number))
        return text;
    return arena_copy(scratch, number_from_double(&room, number));
}

static Str postgres_rewritten(Arena *scratch, void (*add)(Buffer *, Str), Str text) {
    Buffer out = { .arena = scratch };
    add(&out, text);
    return buffer_text(&out);
}

static inline void postgres_read_scalar(Value *value, Arena *scratch, PostgresForm form, Str text, size_t max_bytes) {
    *value = (Value){ .kind = VALUE_TEXT, .text = text };
    switch (form) {
    case POSTGRES_TEXT: break;
    case POSTGRES_INTEGER: value->kind = VALUE_INTEGER; break;
    case POSTGRES_DECIMAL: value->kind = VALUE_DECIMAL; break;
    case POSTGRES_JSON: value->kind = VALUE_JSON; break;
    case POSTGRES_BOOLEAN:
        value->kind = VALUE_BOOLEAN;
        value->text = text.len && text.ptr[0] == 't' ? STR("true") : STR("false");
        break;
    case POSTGRES_FLOAT:
        value->kind = VALUE_FLOAT;
        value->text = postgres_float(scratch, text);
        break;
    case POSTGRES_BYTES: *value = postgres_bytes(scratch, text, max_bytes); break;
    case POSTGRES_DATE: value->text = postgres_rewritten(scratch, postgres_add_date, text); break;
    case POSTGRES_TIME: value->text = postgres_rewritten(scratch, postgres_add_time, text); break;
    case POSTGRES_INTERVAL: value->text = postgres_rewritten(scratch, postgres_add_interval, text); break;
    }
}

/* ---- Arrays */

static void postgres_add_element(Buffer *out, Arena *scratch, PostgresForm form, Str text) {
    Value value;
    postgres_read_scalar(&value, scratch, form, text, 0);
    if (value.kind == VALUE_BYTES || !utf8_is_valid(value.text)) {
        json_add_hex(out, value.text);
    } else if (value.kind == VALUE_FLOAT && text.len && char_is_digit(text.ptr[text.len - 1])) {
        /* Written out in full, 1e+20 would pass for an integer too large to be safe. */
        buffer_add(out, number_is_safe(value.text) ? value.text : text);
    } else if (value.kind == VALUE_TEXT || value.kind == VALUE_DECIMAL || value.kind == VALUE_FLOAT) {
        json_add_string(out, value.text);
    } else {
        buffer_add(out, value.text);
    }
}

/* Takes the element that starts rest; its ptr is NULL for a null. */
static Str postgres_take_element(Arena *scratch, Str *rest, char delimiter) {
    size_t at = 0;
    if (!str_take(rest, "\"")) {
        while (at < rest->len && rest->ptr[at] != delimiter && rest->ptr[at] != '}')
            at++;
        Str bare = { rest->ptr, at };
        *rest = str_skip(*rest, at);
        return str_is(bare, "NULL") ? (Str){ NULL, 0 } : bare;
    }
    Buffer unquoted = { .arena = scratch };
    for (; at < rest->len && rest->ptr[at] != '"'; at++) {
        at += rest->ptr[at] == '\\' && at + 1 < rest->len;
        buffer_add_char(&unquoted, rest->ptr[at]);
    }
    *rest = str_skip(*rest, at + (at < rest->len));
    return buffer_text(&unquoted);
}

/* Each level of nesting doubles the quoting, so the recursion is as shallow as the text's length is in bits. */
static void postgres_add_array(Buffer *out, const PostgresType *type, int nesting, Str text) {
    Arena scratch = { 0 };
    Str bounds;
    if (str_starts_with(text, "["))
        str_cut(text, '=', &bounds, &text);
    while (text.len) {
        char c = text.ptr[0];
        if (c == '{' || c == '}' || c == type->delimiter) {
            buffer_add_char(out, (char)(c == '{' ? '[' : c == '}' ? ']' : ','));
            text = str_skip(text, 1);
            continue;
        }
        Str element = postgres_take_element(&scratch, &text, type->delimiter);
        if (!element.ptr)
            buffer_add(out, STR("null"));
        else if (nesting > 1 && element.len && (element.ptr[0] == '{' || element.ptr[0] == '['))
            postgres_add_array(out, type, nesting - 1, element);
        else
            postgres_add_element(out, &scratch, type->form, element);
        arena_reset(&scratch);
    }
    out->arena->exhausted |= scratch.exhausted;
    arena_free(&scratch);
}

void postgres_read_value(Value *value, Arena *scratch, const PostgresType *type, Str text, size_t max_bytes) {
    if (!type->nesting) {
        postgres_read_scalar(value, scratch, type->form, text, max_bytes);
        return;
    }
    Buffer out = { .arena = scratch };
    postgres_add_array(&out, type, type->nesting, text);
    *value = (Value){ .kind = VALUE_JSON, .text = buffer_text(&out) };
}

/* ---- Parameters */

static void postgres_add_quoted(Buffer *out, Str text) {
    buffer_add_char(out, '"');
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i] == '"' || text.ptr[i] == '\\')
            buffer_add_char(out, '\\');
        buffer_add_char(out, text.ptr[i]);
    }
    buffer_add_char(out, '"');
}

/* Inner arrays are further dimensions, unless the elements are JSON. They nest no deeper than JSON_MAX_DEPTH. */
static void postgres_add_array_literal(Buffer *out, const PostgresType *type, const Json *array) {
    bool holds_json = type->form == POSTGRES_JSON;
    buffer_add_char(out, '{');
    JSON_EACH (element, array) {
        if (element != array->first)
            buffer_add_char(out, type->delimiter);
        if (element->type == JSON_NULL)
            buffer_add(out, STR("NULL"));
        else if (element->type == JSON_ARRAY && !holds_json)
            postgres_add_array_literal(out, type, element);
        else if (element->type == JSON_OBJECT || holds_json)
            postgres_add_quoted(out, json_compact(out->arena, element));
        else
            postgres_add_quoted(out, element->text);
    }
    buffer_add_char(out, '}');
}

const char *postgres_parameter(Arena *arena, const PostgresType *type, const Json *value) {
    if (value->type == JSON_NULL)
        return NULL;
    if (value->type != JSON_ARRAY && value->type != JSON_OBJECT)
        return value->text.ptr;
    if (value->type == JSON_OBJECT || !type->nesting)
        return json_compact(arena, value).ptr;
    Buffer literal = { .arena = arena };
    postgres_add_array_literal(&literal, type, value);
    return buffer_text(&literal).ptr;
}
#endif
