#include "connection/property.h"

#include "base/number.h"
#include "connection/host.h"
#include "connection/tls.h"

static size_t property_size(const Property *property) {
    return property->type == PROPERTY_INTEGER ? sizeof(int64_t)
           : property->type < PROPERTY_TEXT   ? sizeof(int)
                                              : sizeof(char *);
}

bool property_is_set(const Property *property, const void *owner) {
    const void *slot = property_slot(property, owner);
    return property->type == PROPERTY_INTEGER ? *(const int64_t *)slot != 0
           : property->type < PROPERTY_TEXT   ? *(const int *)slot != 0
                                              : *(const char *const *)slot != NULL;
}

void property_copy(const Property *property, void *to, const void *from) {
    memmove(property_slot(property, to), property_slot(property, from), property_size(property));
}

/* ---- Lists */

static bool property_list_has(const char *list, Str item) {
    for (Str rest = str_of(list), each; str_next_field(&rest, ',', &each);)
        if (str_equal(each, item))
            return true;
    return false;
}

const char *property_list_filter(Arena *arena, const char *a, const char *b, bool b_has) {
    Buffer kept = { .arena = arena };
    for (Str rest = str_of(a), item; str_next_field(&rest, ',', &item);)
        if (property_list_has(b, item) == b_has)
            buffer_printf(&kept, "%s%.*s", kept.len ? "," : "", STR_ARG(item));
    return kept.len ? buffer_text(&kept).ptr : NULL;
}

const char *property_list_union(Arena *arena, const char *a, const char *b) {
    const char *added = property_list_filter(arena, b, a, false);
    return a && added ? arena_printf(arena, "%s,%s", a, added) : a ? a : added;
}

static bool property_is_function_name(Str name) {
    for (size_t i = 0; i < name.len; i++) {
        char c = name.ptr[i];
        bool is_wild = c == '*' && i && i == name.len - 1;
        if (!char_is_word(c, "_.$#") && (unsigned char)c < 128 && !is_wild)
            return false;
    }
    return true;
}

/* Names are written bare, so a rule in an engine's quotes would match nothing. */
static bool property_is_rule(Str rule) {
    for (size_t i = 0; i < rule.len; i++)
        if ((unsigned char)rule.ptr[i] < ' ' || strchr("\"`", rule.ptr[i]))
            return false;
    return true;
}

/* Without the spaces around its commas; NULL if an item is malformed. */
static const char *property_tidy_list(Arena *arena, Str list, bool (*is_item)(Str)) {
    Buffer tidy = { .arena = arena };
    for (Str item; str_next_field(&list, ',', &item);) {
        item = str_trim(item);
        if (!is_item(item))
            return NULL;
        if (item.len)
            buffer_printf(&tidy, "%s%.*s", tidy.len ? "," : "", STR_ARG(item));
    }
    return tidy.len ? buffer_text(&tidy).ptr : NULL;
}

/* ---- Reading and printing */

/* Nothing that ssh could take for an option, or a shell for a command. */
static bool property_is_ssh_address(Str address) {
    for (size_t i = 0; i < address.len; i++) {
        char c = address.ptr[i];
        bool starts_part = !i || address.ptr[i - 1] == '@';
        if (!char_is_word(c, starts_part ? "_[" : "_.-@:[]"))
            return false;
    }
    return address.ptr[address.len - 1] != '@';
}

static const char *property_parse_word(Arena *arena, const Property *property, Str value, int *slot) {
    *slot = 0;
    if (!value.len || (property->unset_word && str_is_nocase(value, property->unset_word)))
        return NULL;
    Buffer words = { .arena = arena };
    Str rest = str_of(property->placeholder), word;
    for (int number = 1; str_next_field(&rest, '|', &word); number++) {
        if (str_equal_nocase(word, value)) {
            *slot = number;
            return NULL;
        }
        buffer_printf(&words, "%s%.*s", number == 1 ? "" : rest.len ? ", " : " or ", STR_ARG(word));
    }
    return buffer_text(&words).ptr;
}

const char *property_parse(Arena *arena, const Property *property, void *owner, Str value) {
    void *slot = property_slot(property, owner);
    const char *text = value.len ? arena_string(arena, value) : NULL;
    if (!utf8_is_valid(value) || strlen(text ? text : "") != value.len)
        return "UTF-8 text";
    int64_t number = 0;
    switch (property->type) {
    case PROPERTY_INTEGER:
        if (text && !(number_to_integer(value, &number) && number >= 1 && number <= property->max))
            return arena_printf(arena, "a whole number from 1 to %lld", (long long)property->max);
        *(int64_t *)slot = number;
        return NULL;
    case PROPERTY_WORD: return property_parse_word(arena, property, value, slot);
    case PROPERTY_SSLMODE:
        *(SslMode *)slot = SSLMODE_UNSET;
        return !text || tls_mode_from_name(value, slot) ? NULL : "verify-full, require, prefer, no-verify or disable";
    case PROPERTY_HOST:
        if (text && !host_name_is_valid(value))
            return "a host's name or address without a port, or a socket's path";
        break;
    case PROPERTY_PATH:
        if (text && *text != '/')
            return "an absolute path";
        break;
    case PROPERTY_SSH:
        if (text && !property_is_ssh_address(value))
            return "[user@]host[:port]";
        break;
    case PROPERTY_FUNCTIONS:
        if (text && !(text = property_tidy_list(arena, value, property_is_function_name)))
            return "function names with commas between them, each perhaps ending in *";
        break;
    case PROPERTY_RULES:
        if (text && !(text = property_tidy_list(arena, value, property_is_rule)))
            return "names without quotes, with commas between them, where * stands for any text";
        break;
    case PROPERTY_TEXT: break;
    }
    *(const char **)slot = text;
    return NULL;
}

const char *property_text(Arena *arena, const Property *property, const void *owner) {
    const void *slot = property_slot(property, owner);
    if (!property_is_set(property, owner))
        return NULL;
    if (property->type == PROPERTY_INTEGER)
        return arena_printf(arena, "%lld", (long long)*(const int64_t *)slot);
    if (property->type == PROPERTY_SSLMODE)
        return tls_mode_name(*(const SslMode *)slot);
    if (property->type != PROPERTY_WORD)
        return *(const char *const *)slot;
    Str rest = str_of(property->placeholder), word = STR("");
    for (int left = *(const int *)slot; left > 0; left--)
        str_next_field(&rest, '|', &word);
    return arena_string(arena, word);
}

void property_add_json(Buffer *out, const Property *property, const void *owner) {
    if (property->type != PROPERTY_INTEGER)
        json_add_string_member(out, property->name, property_text(out->arena, property, owner));
    else if (property_is_set(property, owner))
        json_add_integer_member(out, property->name, *(const int64_t *)property_slot(property, owner));
}
