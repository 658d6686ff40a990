/* Comparing, cutting and decoding text. Case is ASCII case, whatever the locale. */
#ifndef AGENTDB_BASE_TEXT_H
#define AGENTDB_BASE_TEXT_H

#include "base/buffer.h"

INLINE bool char_is_digit(char c) {
    return c >= '0' && c <= '9';
}

INLINE bool char_is_letter(char c) {
    return (c | 32) >= 'a' && (c | 32) <= 'z';
}

/* A letter, a digit or one of the others. */
INLINE bool char_is_word(char c, const char *others) {
    return char_is_letter(c) || char_is_digit(c) || (c && strchr(others, c));
}

INLINE bool char_is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

INLINE char char_lower(char c) {
    return (char)(c >= 'A' && c <= 'Z' ? c + 32 : c);
}

INLINE char char_upper(char c) {
    return (char)(c >= 'a' && c <= 'z' ? c - 32 : c);
}

/* 0 to 15, or -1. */
INLINE int char_hex_value(char c) {
    return char_is_digit(c) ? c - '0' : (c | 32) >= 'a' && (c | 32) <= 'f' ? (c | 32) - 'a' + 10 : -1;
}

/* The byte that two hex digits stand for. */
INLINE char char_from_hex(const char *digits) {
    return (char)(char_hex_value(digits[0]) * 16 + char_hex_value(digits[1]));
}

/* Eight bytes at a time. A test is nonzero exactly when some byte of the word passes it. */
#define OCTET_EACH(byte) (UINT64_C(0x0101010101010101) * (unsigned char)(byte))

INLINE uint64_t octet_at(const char *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* bound is at most 128. */
INLINE uint64_t octet_has_below(uint64_t word, unsigned char bound) {
    return (word - OCTET_EACH(bound)) & ~word & OCTET_EACH(0x80);
}

INLINE uint64_t octet_has(uint64_t word, char byte) {
    return octet_has_below(word ^ OCTET_EACH(byte), 1);
}

/* What follows the first count bytes, of which there must be that many. */
INLINE Str str_skip(Str text, size_t count) {
    return (Str){ count ? text.ptr + count : text.ptr, text.len - count }; /* C11 lets nothing be added to NULL */
}

INLINE bool str_equal(Str a, Str b) {
    return a.len == b.len && (a.len == 0 || memcmp(a.ptr, b.ptr, a.len) == 0);
}

INLINE bool str_is(Str text, const char *word) {
    return str_equal(text, str_of(word));
}

INTERNAL bool str_equal_nocase(Str, Str);
INTERNAL bool str_is_nocase(Str, const char *word);
INTERNAL bool str_starts_with(Str, const char *prefix);
INTERNAL bool str_ends_with(Str, const char *suffix);
INTERNAL bool str_contains(Str, const char *part);
INTERNAL bool str_contains_nocase(Str, Str part);
INTERNAL Str str_trim(Str);
INTERNAL const char *str_lower(Arena *, Str);

/* Whether each character, if there is any, passes char_is_word. */
INTERNAL bool str_is_word(Str, const char *others);

/* Whether it is exactly one of an array's strings. */
#define STR_IS_AMONG(text, array) str_is_among(text, array, COUNT_OF(array))
INTERNAL bool str_is_among(Str, const char *const *strings, size_t count);

/* Steps past a prefix, if it is there. */
INTERNAL bool str_take(Str *, const char *prefix);
INTERNAL bool str_take_nocase(Str *, const char *prefix);

/* Splits at the first separator. Without one, returns false, with all in before and nothing in after. */
INTERNAL bool str_cut(Str, char separator, Str *before, Str *after);

/* Takes the next field off rest; false once rest is empty. */
INTERNAL bool str_next_field(Str *rest, char separator, Str *field);

/* maxRows as max-rows. */
INTERNAL const char *text_in_kebab_case(Arena *, const char *name);

/* A name that was not understood, for a message: short, and ending where a URI or an assignment, either of which
 * might hold a password, goes on. */
INTERNAL const char *text_to_quote(Arena *, Str);

/* The first count characters, and an ellipsis if there are more. */
INTERNAL const char *text_excerpt(Arena *, Str, size_t count);

/* Appends the bytes that hex digits stand for; false, having stopped there, at anything else. */
INTERNAL bool text_add_unhexed(Buffer *, Str digits);

/* FNV-1a, for tables that are keyed by names. */
INTERNAL uint32_t str_hash(Str);

/* The length of the well-formed UTF-8 character that starts text, or 0. */
INTERNAL size_t utf8_decode(Str text, uint32_t *code_point);
INTERNAL bool utf8_is_valid(Str);
INTERNAL size_t utf8_count(Str);
/* The first count characters. */
INTERNAL Str utf8_prefix(Str, size_t count);
INTERNAL Str utf8_without_bom(Str);

/* Finds the likeliest meant name: start with { .wanted = name }, offer each candidate, then read best. */
typedef struct {
    Str wanted;
    Str best; /* ptr is NULL while nothing has come close */
    size_t distance;
} Nearest;
INTERNAL void nearest_offer(Nearest *, Str candidate);

#endif
