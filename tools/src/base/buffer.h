/* Growing text, owned by an arena. A failed append exhausts the arena, and every later one adds nothing. */
#ifndef AGENTDB_BASE_BUFFER_H
#define AGENTDB_BASE_BUFFER_H

#include "base/arena.h"

/* Starts as { .arena = arena }. Lowering len drops the tail. */
typedef struct {
    Arena *arena;
    char *data;
    size_t len, capacity;
    bool failed;
} Buffer;

INTERNAL char *buffer_grow(Buffer *, size_t more);

/* Room for more bytes and a NUL, or NULL. The caller writes there and then raises len. */
INLINE char *buffer_reserve(Buffer *buffer, size_t more) {
    return buffer->capacity > buffer->len && more < buffer->capacity - buffer->len ? buffer->data + buffer->len
                                                                                   : buffer_grow(buffer, more);
}

INLINE void buffer_add(Buffer *buffer, Str text) {
    char *room = buffer_reserve(buffer, text.len);
    if (room && text.len) {
        memcpy(room, text.ptr, text.len);
        buffer->len += text.len;
    }
}

INLINE void buffer_add_char(Buffer *buffer, char c) {
    char *room = buffer_reserve(buffer, 1);
    if (room) {
        *room = c;
        buffer->len++;
    }
}

/* NULL adds nothing. */
INTERNAL void buffer_add_string(Buffer *, const char *);
INTERNAL void buffer_add_repeated(Buffer *, char, size_t count);
INTERNAL void buffer_add_integer(Buffer *, int64_t);
/* Two lower-case digits a byte. */
INTERNAL void buffer_add_hex(Buffer *, Str bytes);
INTERNAL void buffer_add_utf8(Buffer *, uint32_t code_point);
INTERNAL void buffer_printf(Buffer *, const char *format, ...) PRINTF_LIKE(2, 3);

/* Adds each of its strings in turn, at a tenth of what buffer_printf costs. */
#define BUFFER_JOIN(buffer, ...)                                     \
    buffer_add_strings(buffer, (const char *const[]){ __VA_ARGS__ }, \
                       sizeof(const char *[]){ __VA_ARGS__ } / sizeof(char *))
INTERNAL void buffer_add_strings(Buffer *, const char *const *strings, size_t count);

/* The text so far, NUL-terminated and valid until the next append. Empty after a failure, never partial. */
INTERNAL Str buffer_text(Buffer *);

#endif
