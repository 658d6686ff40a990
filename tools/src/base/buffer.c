#include "base/buffer.h"

#include "base/number.h"

#include <stdio.h>

enum { BUFFER_FIRST_CAPACITY = 128 };

static char *buffer_give_up(Buffer *buffer) {
    buffer->arena->exhausted = buffer->failed = true;
    buffer->capacity = 0; /* sends every later append to buffer_grow */
    return NULL;
}

char *buffer_grow(Buffer *buffer, size_t more) {
    if (buffer->failed || more > SIZE_MAX / 4 - buffer->len)
        return buffer_give_up(buffer);
    size_t needed = buffer->len + more + 1;
    size_t capacity = buffer->capacity ? 2 * buffer->capacity : BUFFER_FIRST_CAPACITY;
    if (capacity < needed)
        capacity = needed;
    char *data = arena_grow(buffer->arena, buffer->data, buffer->capacity, capacity);
    if (!data)
        return buffer_give_up(buffer);
    buffer->data = data;
    buffer->capacity = capacity;
    return data + buffer->len;
}

NOT_INLINE void buffer_add_string(Buffer *buffer, const char *text) {
    buffer_add(buffer, str_of(text));
}

void buffer_add_repeated(Buffer *buffer, char c, size_t count) {
    char *room = buffer_reserve(buffer, count);
    if (room) {
        memset(room, c, count);
        buffer->len += count;
    }
}

void buffer_add_integer(Buffer *buffer, int64_t value) {
    NumberText digits;
    buffer_add(buffer, number_from_integer(&digits, value));
}

void buffer_add_hex(Buffer *buffer, Str bytes) {
    static const char digits[] = "0123456789abcdef";
    char *room = buffer_reserve(buffer, 2 * bytes.len);
    if (!room)
        return;
    for (size_t i = 0; i < bytes.len; i++) {
        room[2 * i] = digits[(unsigned char)bytes.ptr[i] >> 4];
        room[2 * i + 1] = digits[bytes.ptr[i] & 15];
    }
    buffer->len += 2 * bytes.len;
}

void buffer_add_utf8(Buffer *buffer, uint32_t code_point) {
    static const unsigned char lead[] = { 0x00, 0xC0, 0xE0, 0xF0 };
    int trailing = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    buffer_add_char(buffer, (char)(lead[trailing] | code_point >> 6 * trailing));
    while (trailing-- > 0)
        buffer_add_char(buffer, (char)(0x80 | (code_point >> 6 * trailing & 0x3F)));
}

void buffer_add_strings(Buffer *buffer, const char *const *strings, size_t count) {
    for (size_t i = 0; i < count; i++)
        buffer_add_string(buffer, strings[i]);
}

void buffer_printf(Buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int len = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *room = len < 0 ? buffer_give_up(buffer) : buffer_reserve(buffer, (size_t)len);
    if (!room)
        return;
    va_start(arguments, format);
    (void)vsnprintf(room, (size_t)len + 1, format, arguments);
    va_end(arguments);
    buffer->len += (size_t)len;
}

Str buffer_text(Buffer *buffer) {
    if (buffer->failed || !buffer->data)
        return STR("");
    buffer->data[buffer->len] = '\0';
    return (Str){ buffer->data, buffer->len };
}
