#include "discover/formats/formats.h"

/* Joins a line of a properties file with those that continue it. */
static Str formats_take_property_line(Arena *arena, Str *text, Str line, size_t *number) {
    Buffer joined = { .arena = arena };
    for (;;) {
        size_t slashes = 0;
        while (slashes < line.len && line.ptr[line.len - 1 - slashes] == '\\')
            slashes++;
        if (slashes % 2 == 0 && !joined.len)
            return line;
        buffer_add(&joined, (Str){ line.ptr, line.len - slashes % 2 });
        if (slashes % 2 == 0 || !str_next_field(text, '\n', &line))
            return buffer_text(&joined);
        line = str_trim(line);
        ++*number;
    }
}

/* Java writes a character beyond the first plane as two escapes. */
static uint32_t formats_take_code_unit(Str *text) {
    uint32_t unit = 0;
    for (size_t i = 0; i < 4 && text->len && char_hex_value(*text->ptr) >= 0; i++) {
        unit = unit * 16 + (uint32_t)char_hex_value(*text->ptr);
        *text = str_skip(*text, 1);
    }
    if (unit >> 10 == 0x36 && word_is_in(*text, "\\udc* \\udd* \\ude* \\udf*") && str_take(text, "\\u"))
        unit = 0x10000 + ((unit & 0x3FF) << 10 | (formats_take_code_unit(text) & 0x3FF));
    return unit;
}

static Str formats_unescape(Arena *arena, Str text) {
    if (!str_contains(text, "\\"))
        return text;
    Buffer plain = { .arena = arena };
    while (text.len) {
        if (str_take(&text, "\\u")) {
            buffer_add_utf8(&plain, formats_take_code_unit(&text));
        } else if (str_take(&text, "\\t") || str_take(&text, "\\n")) {
            buffer_add_char(&plain, text.ptr[-1] == 't' ? '\t' : '\n');
        } else if (!str_take(&text, "\\") || text.len) {
            buffer_add_char(&plain, *text.ptr);
            text = str_skip(text, 1);
        }
    }
    return buffer_text(&plain);
}

static void formats_parse_properties(Scan *scan, const File *file, Str text, Documents *documents) {
    Variables *into = ARENA_PUSH(scan->arena, documents->items, documents->count);
    size_t number = 0;
    for (Str line; into && str_next_field(&text, '\n', &line);) {
        Variable variable = { .source = file->path, .line = ++number };
        line = str_trim(line);
        if (str_is(line, "#---") || str_is(line, "!---"))
            into = ARENA_PUSH(scan->arena, documents->items, documents->count);
        if (!into || !line.len || *line.ptr == '#' || *line.ptr == '!')
            continue;
        line = formats_take_property_line(scan->arena, &text, line, &number);
        size_t len = 0;
        while (len < line.len && !strchr("=: \t", line.ptr[len]))
            len += line.ptr[len] == '\\' && len + 1 < line.len ? 2 : 1;
        Str value = str_trim(str_skip(line, len));
        if (!str_take(&value, "="))
            str_take(&value, ":");
        variable.key = formats_unescape(scan->arena, (Str){ line.ptr, len });
        variable.template = formats_unescape(scan->arena, str_trim(value));
        variables_set(scan->arena, into, variable);
    }
}

/* A string, a bare value, or the first string of an array. */
static Str formats_section_value(Arena *arena, Str value) {
    if (str_starts_with(value, "[\"") || str_starts_with(value, "['"))
        value = str_skip(value, 1);
    char quote = value.len && strchr("\"'`", *value.ptr) ? *value.ptr : '\0';
    for (size_t at = 1; at < value.len; at++) {
        if (quote && value.ptr[at] == quote) {
            value = (Str){ value.ptr + 1, at - 1 };
            return quote == '"' ? formats_unescape(arena, value) : value;
        }
        if (!quote && strchr("#;", value.ptr[at]) && char_is_space(value.ptr[at - 1]))
            value.len = at;
        at += quote == '"' && value.ptr[at] == '\\';
    }
    return quote ? STR(TEXT_UNKNOWN) : str_trim(value);
}

/* As much of INI and TOML as settings of one line need. */
static void formats_parse_sections(Scan *scan, const File *file, Str text, Documents *documents) {
    Variables *into = ARENA_PUSH(scan->arena, documents->items, documents->count);
    Str section = STR(""), key, value;
    size_t number = 0;
    for (Str line; into && str_next_field(&text, '\n', &line);) {
        line = str_trim(line);
        number++;
        if (str_take(&line, "[[") && str_cut(line, ']', &section, &value)) /* each is a table of its own */
            section = str_of(arena_printf(scan->arena, "%.*s.%zu", STR_ARG(section), number));
        else if (str_take(&line, "["))
            str_cut(line, ']', &section, &value);
        else if (line.len && !strchr("#;", *line.ptr) && str_cut(line, '=', &key, &value))
            variables_set(scan->arena, into,
                          (Variable){ .key = variables_key(scan->arena, str_trim(section), str_trim(key)),
                                      .template = formats_section_value(scan->arena, str_trim(value)),
                                      .source = file->path,
                                      .line = number });
    }
}

Documents formats_parse(Scan *scan, const File *file, Str text) {
    Documents documents = { 0 };
    if (word_is_in(file->name, "*.yml *.yaml"))
        formats_parse_yaml(scan, file, text, &documents);
    else if (word_is_in(file->name, "*.json *.jsonc"))
        formats_parse_json(scan, file, text, &documents);
    else if (word_is_in(file->name, "*.properties"))
        formats_parse_properties(scan, file, text, &documents);
    else
        formats_parse_sections(scan, file, text, &documents);
    return documents;
}

Documents formats_read(Scan *scan, const File *file) {
    Str text;
    return scan_read(scan, file->path, &text) ? formats_parse(scan, file, text) : (Documents){ 0 };
}
