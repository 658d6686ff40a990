#include "discover/formats/formats.h"

#include "base/json.h"

static size_t formats_json_comment_length(Str text) {
    bool is_block = str_starts_with(text, "/*");
    if (!is_block && !str_starts_with(text, "//"))
        return 0;
    for (size_t len = 2; len < text.len; len++)
        if (str_starts_with(str_skip(text, len), is_block ? "*/" : "\n"))
            return len + (is_block ? 2 : 0);
    return is_block ? 0 : text.len;
}

/* .NET allows comments and trailing commas. Spaces in their place keep every offset as it was. */
static Str formats_json_strict(Arena *arena, Str text) {
    Buffer strict = { .arena = arena };
    buffer_add(&strict, text);
    char *comma = NULL;
    bool in_string = false;
    for (size_t at = 0; at < strict.len; at++) {
        char *c = strict.data + at;
        size_t comment = !in_string && *c == '/' ? formats_json_comment_length(str_skip(text, at)) : 0;
        if (!in_string && *c == '/' && !comment)
            break;
        memset(c, ' ', comment);
        if (in_string) {
            in_string = *c != '"';
            at += *c == '\\';
        } else if (!char_is_space(*c)) {
            if (comma && (*c == '}' || *c == ']'))
                *comma = ' ';
            comma = *c == ',' ? c : NULL;
            in_string = *c == '"';
        }
    }
    return buffer_text(&strict);
}

static void formats_json_flatten(Arena *arena, const File *file, const Json *value, Str key, Variables *into) {
    size_t place = 0;
    if (value->type != JSON_ARRAY && value->type != JSON_OBJECT)
        variables_set(arena, into,
                      (Variable){ .key = key, .template = value->type ? value->text : STR(""), .source = file->path });
    JSON_EACH (child, value) {
        Str name = child->key.ptr ? child->key : str_of(arena_printf(arena, "%zu", place++));
        formats_json_flatten(arena, file, child, variables_key(arena, key, name), into);
    }
}

void formats_parse_json(Scan *scan, const File *file, Str text, Documents *documents) {
    JsonError error;
    Str strict = formats_json_strict(scan->arena, text);
    if (!str_trim(strict).len)
        return;
    const Json *root = json_parse(scan->arena, strict, &error);
    Variables *into = root ? ARENA_PUSH(scan->arena, documents->items, documents->count) : NULL;
    if (into)
        formats_json_flatten(scan->arena, file, root, STR(""), into);
    else if (!scan->arena->exhausted)
        scan_notice(scan, file->path, scan_line_at(text, error.offset), "skipped: not valid JSON: %s", error.message);
}
