#include "engine/redis/key_patterns.h"

#ifndef AGENTDB_OMIT_REDIS

#include "base/name_map.h"
#include "base/text.h"

#include <stdlib.h>

enum {
    KEY_MOST_SEGMENTS = 8,
    /* More different words than this in one place are data, such as users' names. */
    KEY_MOST_FIRST_WORDS = 100,
    KEY_MOST_LATER_WORDS = 12,
    KEY_LONGEST_WORD = 40,
};

typedef struct {
    Str rest;
    Buffer glob;
    bool has_wildcard;
} KeyShape;

/* Through the next separator, or to the end. */
static Str key_next_segment(Str rest, Str *word) {
    size_t len = 0;
    while (len < rest.len && rest.ptr[len] != ':' && rest.ptr[len] != '/' && rest.ptr[len] != '|')
        len++;
    *word = (Str){ rest.ptr, len };
    return (Str){ rest.ptr, len + (len < rest.len) };
}

/* A number, an id, a date, an address or bytes; but v2 and oauth2 are words. */
static bool key_word_is_data(Str word) {
    size_t digits = 0, letters = 0;
    for (size_t i = 0; i < word.len; i++) {
        if (word.ptr[i] == '@' || (unsigned char)word.ptr[i] < ' ')
            return true;
        digits += char_is_digit(word.ptr[i]);
        letters += char_is_letter(word.ptr[i]);
    }
    return digits > 2 || (digits && !letters) || word.len > KEY_LONGEST_WORD || !utf8_is_valid(word);
}

/* In user_17 or job-17, the part that stays. */
static Str key_stem(Str word) {
    size_t end = word.len;
    while (end && char_is_digit(word.ptr[end - 1]))
        end--;
    Str stem = { word.ptr, end };
    bool is_numbered = end > 1 && end < word.len && strchr("_-.", word.ptr[end - 1]);
    return is_numbered && !key_word_is_data(stem) ? stem : STR("");
}

static void key_add_literal(Buffer *glob, Str text) {
    for (size_t i = 0; i < text.len; i++) {
        if (strchr("*?[]\\", text.ptr[i]))
            buffer_add_char(glob, '\\');
        buffer_add_char(glob, text.ptr[i]);
    }
}

/* For each glob so far, how many different words follow it. */
static NameMap key_count_words(Arena *arena, KeyShape *shapes, size_t count) {
    NameMap seen = { .arena = arena }, counts = { .arena = arena };
    for (size_t i = 0; i < count; i++) {
        Str word, glob = buffer_text(&shapes[i].glob);
        key_next_segment(shapes[i].rest, &word);
        if (!word.len || key_word_is_data(word) || key_stem(word).len)
            continue;
        Str longer = str_of(arena_printf(arena, "%s%.*s", glob.ptr, STR_ARG(word)));
        if (name_map_get(&seen, longer))
            continue;
        name_map_put(&seen, longer, 0);
        const NameEntry *entry = name_map_get(&counts, glob);
        name_map_put(&counts, (Str){ longer.ptr, glob.len }, entry ? entry->value + 1 : 1);
    }
    return counts;
}

static void key_take_segment(KeyShape *shape, const NameMap *word_counts, size_t most_words) {
    Str word, segment = key_next_segment(shape->rest, &word), stem = key_stem(word);
    const NameEntry *words = name_map_get(word_counts, buffer_text(&shape->glob));
    bool varies = stem.len || key_word_is_data(word) || (words && words->value > most_words);
    key_add_literal(&shape->glob, varies ? stem : word);
    buffer_add_repeated(&shape->glob, '*', varies);
    buffer_add(&shape->glob, str_skip(segment, word.len));
    shape->has_wildcard |= varies;
    shape->rest = str_skip(shape->rest, segment.len);
}

static int key_compare_patterns(const void *left, const void *right) {
    const KeyPattern *a = left, *b = right;
    return a->key_count == b->key_count ? strcmp(a->glob, b->glob) : a->key_count > b->key_count ? -1 : 1;
}

static KeyPatterns key_group(Arena *arena, const Str *keys, KeyShape *shapes, size_t count) {
    KeyPatterns patterns = { 0 };
    NameMap places = { .arena = arena };
    for (size_t i = 0; i < count; i++) {
        buffer_add_repeated(&shapes[i].glob, '*', shapes[i].rest.len > 0);
        Str glob = buffer_text(&shapes[i].glob);
        const NameEntry *place = name_map_get(&places, glob);
        KeyPattern *pattern = place ? &patterns.items[place->value] : ARENA_PUSH(arena, patterns.items, patterns.count);
        if (!pattern || !ARENA_PUSH(arena, pattern->keys, pattern->key_count))
            return (KeyPatterns){ 0 };
        pattern->keys[pattern->key_count - 1] = keys[i];
        pattern->glob = glob.ptr;
        pattern->is_literal = !shapes[i].has_wildcard && !shapes[i].rest.len;
        name_map_put(&places, glob, (size_t)(pattern - patterns.items));
    }
    if (patterns.count)
        qsort(patterns.items, patterns.count, sizeof *patterns.items, key_compare_patterns);
    return patterns;
}

KeyPatterns key_patterns_of(Arena *arena, const Str *keys, size_t count) {
    KeyShape *shapes = ARENA_ARRAY(arena, KeyShape, count);
    if (!shapes)
        return (KeyPatterns){ 0 };
    for (size_t i = 0; i < count; i++)
        shapes[i] = (KeyShape){ .rest = keys[i], .glob.arena = arena };
    for (int depth = 0; depth < KEY_MOST_SEGMENTS; depth++) {
        NameMap word_counts = key_count_words(arena, shapes, count);
        for (size_t i = 0; i < count; i++)
            if (shapes[i].rest.len)
                key_take_segment(&shapes[i], &word_counts, depth ? KEY_MOST_LATER_WORDS : KEY_MOST_FIRST_WORDS);
    }
    return key_group(arena, keys, shapes, count);
}

const char *key_word(Arena *arena, Str key) {
    bool is_text = utf8_is_valid(key);
    Buffer word = { .arena = arena };
    buffer_add_char(&word, '"');
    for (size_t i = 0; i < key.len; i++) {
        unsigned char c = (unsigned char)key.ptr[i];
        if (c < ' ' || c == 0x7f || (c > 0x7f && !is_text))
            buffer_printf(&word, "\\x%02x", c);
        else
            buffer_printf(&word, c == '"' || c == '\\' ? "\\%c" : "%c", c);
    }
    buffer_add_char(&word, '"');
    return buffer_text(&word).ptr;
}

const char *key_word_of_shown(Arena *arena, const char *shown) {
    Str digits = str_of(shown);
    bool is_hex = str_take(&digits, "\\x") && strspn(digits.ptr, "0123456789abcdef") == digits.len;
    return is_hex ? shown : key_word(arena, str_of(shown));
}

#endif
