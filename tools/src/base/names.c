#include "base/names.h"

void names_add(Arena *arena, Names *names, const char *name) {
    const char **added = (const char **)ARENA_PUSH(arena, names->items, names->count);
    if (added)
        *added = name;
}

void names_add_once(Arena *arena, Names *names, const char *name) {
    if (!names_contain(*names, name))
        names_add(arena, names, name);
}

bool names_contain(Names names, const char *name) {
    for (size_t i = 0; i < names.count; i++)
        if (strcmp(names.items[i], name) == 0)
            return true;
    return false;
}

const char *names_join(Arena *arena, Names names, const char *separator) {
    Buffer text = { .arena = arena };
    for (size_t i = 0; i < names.count; i++) {
        buffer_add_string(&text, i ? separator : "");
        buffer_add_string(&text, names.items[i]);
    }
    return buffer_text(&text).ptr;
}

void names_add_json_always(Buffer *out, const char *key, Names names) {
    json_open_array(out, key);
    for (size_t i = 0; i < names.count; i++) {
        json_add_comma(out);
        json_add_string(out, str_of(names.items[i]));
    }
    buffer_add_char(out, ']');
}

void names_add_json(Buffer *out, const char *key, Names names) {
    if (names.count)
        names_add_json_always(out, key, names);
}
