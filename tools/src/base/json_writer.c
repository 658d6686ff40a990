#include "base/json.h"

#include "base/clock.h"
#include "base/json_reader.h"
#include "base/number.h"

enum { JSON_SLICE_BYTES = 1024 };

static char *json_put_escape(char *to, unsigned char c) {
    static const char letters[] = {
        ['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n', ['\f'] = 'f', ['\r'] = 'r', ['"'] = '"', ['\\'] = '\\'
    };
    *to++ = '\\';
    if (c < sizeof letters && letters[c]) {
        *to++ = letters[c];
        return to;
    }
    unsigned code_point = c < 0x80 ? c : 0xFFFDU;
    *to++ = 'u';
    for (int shift = 12; shift >= 0; shift -= 4)
        *to++ = "0123456789abcdef"[code_point >> shift & 15];
    return to;
}

/* Escapes the characters that start in the text's first count bytes, and steps past them. */
static char *json_put_escaped(char *to, Str *text, size_t count) {
    const char *from = text->ptr, *end = from + text->len;
    for (const char *stop = from + count; from < stop;) {
        unsigned char c = (unsigned char)*from;
        uint32_t code_point;
        size_t len;
        if (c >= 0x20 && c < 0x80 && c != '"' && c != '\\') {
            *to++ = *from++;
        } else if (c >= 0x80 && (len = utf8_decode((Str){ from, (size_t)(end - from) }, &code_point))) {
            while (len--)
                *to++ = *from++;
        } else {
            to = json_put_escape(to, c);
            from++;
        }
    }
    *text = (Str){ from, (size_t)(end - from) };
    return to;
}

void json_add_escaped(Buffer *out, Str text) {
    while (text.len) {
        size_t count = text.len < JSON_SLICE_BYTES ? text.len : JSON_SLICE_BYTES;
        char *room = buffer_reserve(out, count * JSON_LONGEST_ESCAPE);
        if (!room)
            return;
        out->len += (size_t)(json_put_escaped(room, &text, count) - room);
    }
}

void json_add_string(Buffer *out, Str text) {
    buffer_add_char(out, '"');
    json_add_escaped(out, text);
    buffer_add_char(out, '"');
}

void json_add_string_or_null(Buffer *out, const char *text) {
    if (text)
        json_add_string(out, str_of(text));
    else
        buffer_add(out, STR("null"));
}

void json_add_hex(Buffer *out, Str bytes) {
    buffer_add(out, STR("\"\\\\x"));
    buffer_add_hex(out, bytes);
    buffer_add_char(out, '"');
}

void json_add_string_or_hex(Buffer *out, Str text) {
    (utf8_is_valid(text) ? json_add_string : json_add_hex)(out, text);
}

NOT_INLINE void json_add_comma(Buffer *out) {
    if (out->len && !strchr("[{,:\n", out->data[out->len - 1]))
        buffer_add_char(out, ',');
}

NOT_INLINE void json_add_key(Buffer *out, const char *key) {
    json_add_comma(out);
    json_add_string(out, str_of(key));
    buffer_add_char(out, ':');
}

NOT_INLINE static void json_open(Buffer *out, const char *key, char bracket) {
    if (key)
        json_add_key(out, key);
    else
        json_add_comma(out);
    buffer_add_char(out, bracket);
}

void json_open_array(Buffer *out, const char *key) {
    json_open(out, key, '[');
}

void json_open_object(Buffer *out, const char *key) {
    json_open(out, key, '{');
}

NOT_INLINE void json_add_text_member(Buffer *out, const char *key, Str text) {
    json_add_key(out, key);
    json_add_string(out, text);
}

NOT_INLINE void json_add_string_member(Buffer *out, const char *key, const char *value) {
    if (value)
        json_add_text_member(out, key, str_of(value));
}

void json_add_integer_member(Buffer *out, const char *key, int64_t value) {
    json_add_key(out, key);
    buffer_add_integer(out, value);
}

void json_add_boolean_member(Buffer *out, const char *key, bool value) {
    json_add_key(out, key);
    buffer_add_string(out, value ? "true" : "false");
}

void json_add_flag_member(Buffer *out, const char *key, bool is_set) {
    if (is_set)
        json_add_boolean_member(out, key, true);
}

void json_add_value_member(Buffer *out, const char *key, const Json *value) {
    json_add_key(out, key);
    json_add_value(out, value);
}

void json_add_time_member(Buffer *out, const char *key, int64_t wall_ms) {
    json_add_key(out, key);
    buffer_add_char(out, '"');
    clock_add_iso(out, wall_ms);
    buffer_add_char(out, '"');
}

static bool json_add_compact(Buffer *out, Str source, bool quote_unsafe_numbers) {
    JsonReader reader = { .source = source };
    size_t start = out->len;
    JsonToken token;
    for (bool follows_value = false; json_read(&reader, &token); follows_value = reader.after_value) {
        if (follows_value && !token.closes)
            buffer_add_char(out, ',');
        if (token.key.ptr) {
            buffer_add(out, token.key);
            buffer_add_char(out, ':');
        }
        if (quote_unsafe_numbers && token.type == JSON_NUMBER && !number_is_safe(token.text))
            json_add_string(out, token.text);
        else
            buffer_add(out, token.text);
    }
    if (reader.error)
        out->len = start;
    return !reader.error;
}

void json_add_value(Buffer *out, const Json *value) {
    if (!value)
        buffer_add(out, STR("null"));
    else if (value->type == JSON_STRING)
        json_add_string(out, value->text);
    else
        json_add_compact(out, value->text, false);
}

Str json_compact(Arena *arena, const Json *value) {
    Buffer text = { .arena = arena };
    json_add_value(&text, value);
    return buffer_text(&text);
}

bool json_add_exact(Buffer *out, Str source) {
    return json_add_compact(out, source, true);
}
