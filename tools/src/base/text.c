#include "base/text.h"

bool str_equal_nocase(Str a, Str b) {
    if (a.len != b.len)
        return false;
    for (size_t i = 0; i < a.len; i++)
        if (char_lower(a.ptr[i]) != char_lower(b.ptr[i]))
            return false;
    return true;
}

bool str_is_nocase(Str text, const char *word) {
    return str_equal_nocase(text, str_of(word));
}

bool str_starts_with(Str text, const char *prefix) {
    return str_take(&text, prefix);
}

bool str_ends_with(Str text, const char *suffix) {
    size_t len = strlen(suffix);
    return text.len >= len && str_is(str_skip(text, text.len - len), suffix);
}

bool str_contains(Str text, const char *part) {
    return text.len && memmem(text.ptr, text.len, part, strlen(part));
}

/* Steps over eight places at a time where the part's first and last bytes cannot both be. */
bool str_contains_nocase(Str text, Str part) {
    if (!part.len)
        return true;
    const uint64_t either_case = OCTET_EACH(32);
    uint64_t first = OCTET_EACH(part.ptr[0]), last = OCTET_EACH(part.ptr[part.len - 1]);
    for (size_t at = 0; at + part.len <= text.len; at += 8) {
        if (at + part.len + 7 <= text.len) {
            uint64_t unlike = (octet_at(text.ptr + at) ^ first) | (octet_at(text.ptr + at + part.len - 1) ^ last);
            if (!octet_has(unlike & ~either_case, 0))
                continue;
        }
        for (size_t i = at; i < at + 8 && i + part.len <= text.len; i++)
            if (str_equal_nocase((Str){ text.ptr + i, part.len }, part))
                return true;
    }
    return false;
}

Str str_trim(Str text) {
    while (text.len && char_is_space(text.ptr[0]))
        text = str_skip(text, 1);
    while (text.len && char_is_space(text.ptr[text.len - 1]))
        text.len--;
    return text;
}

const char *str_lower(Arena *arena, Str text) {
    char *lower = arena_alloc(arena, text.len + 1);
    for (size_t i = 0; lower && i < text.len; i++)
        lower[i] = char_lower(text.ptr[i]);
    return lower ? lower : "";
}

bool str_is_word(Str text, const char *others) {
    while (text.len && char_is_word(*text.ptr, others))
        text = str_skip(text, 1);
    return !text.len;
}

bool str_is_among(Str text, const char *const *strings, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (str_is(text, strings[i]))
            return true;
    return false;
}

bool str_take(Str *text, const char *prefix) {
    size_t len = strlen(prefix);
    if (text->len < len || !str_is((Str){ text->ptr, len }, prefix))
        return false;
    *text = str_skip(*text, len);
    return true;
}

bool str_take_nocase(Str *text, const char *prefix) {
    size_t len = strlen(prefix);
    if (text->len < len || !str_is_nocase((Str){ text->ptr, len }, prefix))
        return false;
    *text = str_skip(*text, len);
    return true;
}

bool str_cut(Str text, char separator, Str *before, Str *after) {
    const char *found = text.len ? memchr(text.ptr, separator, text.len) : NULL;
    *before = found ? (Str){ text.ptr, (size_t)(found - text.ptr) } : text;
    *after = found ? str_skip(text, before->len + 1) : STR("");
    return found != NULL;
}

bool str_next_field(Str *rest, char separator, Str *field) {
    if (!rest->len)
        return false;
    str_cut(*rest, separator, field, rest);
    return true;
}

const char *text_in_kebab_case(Arena *arena, const char *name) {
    Buffer kebab = { .arena = arena };
    for (; *name; name++) {
        if (char_lower(*name) != *name)
            buffer_add_char(&kebab, '-');
        buffer_add_char(&kebab, char_lower(*name));
    }
    return buffer_text(&kebab).ptr;
}

const char *text_to_quote(Arena *arena, Str text) {
    enum { LONGEST = 60 };
    Str shown = utf8_prefix(text, LONGEST);
    for (size_t i = 0; i < shown.len; i++)
        if (shown.ptr[i] == ':' || shown.ptr[i] == '=' || shown.ptr[i] == '\0')
            shown.len = i;
    return arena_printf(arena, "%.*s%s", STR_ARG(shown), shown.len < text.len ? "…" : "");
}

const char *text_excerpt(Arena *arena, Str text, size_t count) {
    Str shown = utf8_prefix(text, count);
    return arena_printf(arena, "%.*s%s", STR_ARG(shown), shown.len < text.len ? "…" : "");
}

bool text_add_unhexed(Buffer *out, Str digits) {
    for (; digits.len >= 2; digits = str_skip(digits, 2)) {
        if (char_hex_value(digits.ptr[0]) < 0 || char_hex_value(digits.ptr[1]) < 0)
            return false;
        buffer_add_char(out, char_from_hex(digits.ptr));
    }
    return digits.len == 0;
}

uint32_t str_hash(Str text) {
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < text.len; i++)
        hash = (hash ^ (unsigned char)text.ptr[i]) * 16777619U;
    return hash;
}

size_t utf8_decode(Str text, uint32_t *code_point) {
    static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
    if (!text.len)
        return 0;
    unsigned char lead = (unsigned char)text.ptr[0];
    size_t len = lead < 0x80 ? 1 : lead < 0xC0 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : lead < 0xF8 ? 4 : 0;
    if (!len || len > text.len)
        return 0;
    uint32_t value = len == 1 ? lead : lead & (0x7FU >> len);
    for (size_t i = 1; i < len; i++) {
        if ((text.ptr[i] & 0xC0) != 0x80)
            return 0;
        value = value << 6 | (text.ptr[i] & 0x3F);
    }
    if (value < smallest[len] || value > 0x10FFFF || (value >= 0xD800 && value <= 0xDFFF))
        return 0;
    *code_point = value;
    return len;
}

static bool text_is_ascii(Str text) {
    uint64_t seen = text.len >= 8 ? octet_at(text.ptr + text.len - 8) : 0;
    for (size_t i = 0; i + 8 < text.len; i += 8)
        seen |= octet_at(text.ptr + i);
    for (size_t i = 0; text.len < 8 && i < text.len; i++)
        seen |= (unsigned char)text.ptr[i];
    return !(seen & OCTET_EACH(0x80));
}

bool utf8_is_valid(Str text) {
    if (text_is_ascii(text))
        return true;
    for (size_t step; text.len; text = str_skip(text, step)) {
        uint32_t code_point;
        if (text.len >= 8 && !(octet_at(text.ptr) & OCTET_EACH(0x80)))
            step = 8;
        else if (!(step = (unsigned char)text.ptr[0] < 0x80 ? 1 : utf8_decode(text, &code_point)))
            return false;
    }
    return true;
}

size_t utf8_count(Str text) {
    size_t count = 0;
    for (size_t i = 0; i < text.len; i++)
        count += (text.ptr[i] & 0xC0) != 0x80;
    return count;
}

Str utf8_prefix(Str text, size_t count) {
    for (size_t i = 0; i < text.len; i++)
        if ((text.ptr[i] & 0xC0) != 0x80 && count-- == 0)
            return (Str){ text.ptr, i };
    return text;
}

Str utf8_without_bom(Str text) {
    str_take(&text, "\xEF\xBB\xBF");
    return text;
}

enum { NEAREST_MAX_LEN = 128 };

/* Lower case without separators, so that max_rows, max-rows and maxRows are one name. */
static size_t nearest_fold(Str name, char folded[NEAREST_MAX_LEN]) {
    size_t len = 0;
    for (size_t i = 0; i < name.len && len < NEAREST_MAX_LEN; i++)
        if (name.ptr[i] != '_' && name.ptr[i] != '-')
            folded[len++] = char_lower(name.ptr[i]);
    return len;
}

/* Edits that turn a into b, where swapping two neighbours is one edit. */
static size_t nearest_distance(Str a, Str b) {
    size_t rows[3][NEAREST_MAX_LEN + 1] = { { 0 } };
    for (size_t i = 0; i <= a.len; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        for (size_t j = 0; j <= b.len; j++) {
            size_t best = i && j ? above[j - 1] + (a.ptr[i - 1] != b.ptr[j - 1]) : i + j;
            if (i && above[j] + 1 < best)
                best = above[j] + 1;
            if (j && row[j - 1] + 1 < best)
                best = row[j - 1] + 1;
            if (i > 1 && j > 1 && a.ptr[i - 1] == b.ptr[j - 2] && a.ptr[i - 2] == b.ptr[j - 1] &&
                two_above[j - 2] + 1 < best)
                best = two_above[j - 2] + 1;
            row[j] = best;
        }
    }
    return rows[a.len % 3][b.len];
}

void nearest_offer(Nearest *nearest, Str candidate) {
    char wanted_room[NEAREST_MAX_LEN], offered_room[NEAREST_MAX_LEN];
    Str wanted = { wanted_room, nearest_fold(nearest->wanted, wanted_room) };
    Str offered = { offered_room, nearest_fold(candidate, offered_room) };
    Str shorter = wanted.len < offered.len ? wanted : offered, longer = wanted.len < offered.len ? offered : wanted;
    size_t distance = nearest_distance(wanted, offered);
    bool is_close = distance <= (longer.len + 1) / 3 || (shorter.len >= 3 && str_contains_nocase(longer, shorter));
    if (is_close && (!nearest->best.ptr || distance < nearest->distance)) {
        nearest->best = candidate;
        nearest->distance = distance;
    }
}
