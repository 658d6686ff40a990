/* JPA's persistence.xml and Hibernate's hibernate.cfg.xml: the properties of each unit. */
#include "discover/sources/sources.h"

#include "discover/formats/blocks.h"

static Str jpa_decode(Arena *arena, Str text) {
    static const char *const entities[] = { "&amp;", "&lt;", "&gt;", "&quot;", "&apos;" };
    Buffer plain = { .arena = arena };
    while (text.len) {
        size_t i = 0;
        while (i < COUNT_OF(entities) && !str_take(&text, entities[i]))
            i++;
        if (i < COUNT_OF(entities)) {
            buffer_add_char(&plain, "&<>\"'"[i]);
        } else {
            buffer_add_char(&plain, str_starts_with(text, "&#") ? (char)MARK_UNKNOWN : *text.ptr);
            text = str_skip(text, 1);
        }
    }
    return buffer_text(&plain);
}

/* rest starts after "<property". Hibernate's own format has the value between the tags. */
static Variable jpa_take_property(Arena *arena, Str *rest) {
    Variable property = { .key = STR("") };
    Str name, value;
    while ((*rest = str_trim(*rest)).len && !strchr("/>", *rest->ptr) && str_cut(*rest, '=', &name, rest)) {
        *rest = str_trim(*rest);
        if (!rest->len || !str_cut(str_skip(*rest, 1), *rest->ptr, &value, rest))
            break;
        if (str_is(str_trim(name), "name"))
            property.key = value;
        else if (str_is(str_trim(name), "value"))
            property.template = jpa_decode(arena, value);
    }
    if (!property.template.ptr && str_take(rest, ">") && str_cut(*rest, '<', &value, &name))
        property.template = jpa_decode(arena, str_trim(value));
    return property;
}

void source_jpa(Scan *scan, const Folder *folder, const File *file) {
    Str text, skipped;
    if (!scan_read(scan, file->path, &text))
        return;
    Variables unit = { 0 };
    BlockRules rules = { .folder = folder, .base = "", .stage = folder->stage };
    text = str_trim(text);
    while (str_cut(text, '<', &skipped, &text)) {
        if (str_take(&text, "!--")) {
            while (str_cut(text, '-', &skipped, &text) && !str_take(&text, "->"))
                continue;
        } else if (str_starts_with(text, "/persistence-unit")) {
            blocks_find_by_stage(scan, &unit, rules);
            unit = (Variables){ 0 };
        } else if (str_take(&text, "property") && text.len && char_is_space(*text.ptr)) {
            Variable property = jpa_take_property(scan->arena, &text);
            property.source = file->path;
            /* The prefix is optional there. */
            if (word_is_in(property.key, "connection.*"))
                property.key = variables_key(scan->arena, STR("hibernate"), property.key);
            if (property.template.ptr)
                variables_set(scan->arena, &unit, property);
        }
    }
    blocks_find_by_stage(scan, &unit, rules);
}
