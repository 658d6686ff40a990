/* Rails and Maven fill in their YAML before it is parsed. So each tag of theirs is swapped for a plain word, and
 * after parsing the word is swapped for what the tag means. */
#include "discover/formats/formats.h"

#include "base/number.h"
#include "discover/formats/code.h"
#include "discover/formats/yaml_tree.h"

#define FORMATS_TAG "agentdb0tag"

typedef struct {
    Scan *scan;
    const File *file;
    Str *tags; /* their templates */
    size_t tag_count;
} YamlTags;

static void formats_yaml_add_tag(YamlTags *tags, Buffer *plain, Str template) {
    buffer_printf(plain, FORMATS_TAG "%zux", tags->tag_count);
    Str *tag = ARENA_PUSH(plain->arena, tags->tags, tags->tag_count);
    if (tag)
        *tag = template.ptr ? template : STR(TEXT_UNKNOWN);
}

static bool formats_yaml_at_line_start(const Buffer *plain) {
    size_t at = plain->len;
    while (at && plain->data[at - 1] == ' ' && plain->len - at < VARIABLE_KEY_LIMIT)
        at--;
    return !at || plain->data[at - 1] == '\n';
}

/* rest starts after "<%". */
static void formats_yaml_take_erb(YamlTags *tags, Code *ruby, Str *rest, Buffer *plain) {
    bool is_output = str_take(rest, "=");
    Str source = { rest->ptr, 0 };
    while (rest->len && !str_take(rest, "-%>") && !str_take(rest, "%>")) {
        *rest = str_skip(*rest, 1);
        source.len++;
    }
    if (!is_output)
        code_parse(ruby, source);
    else if (!formats_yaml_at_line_start(plain) || str_starts_with(*rest, ":"))
        formats_yaml_add_tag(tags, plain, code_evaluate(ruby, source));
    buffer_add_repeated(plain, '\n', scan_line_at(source, source.len) - 1);
}

/* Maven's @name@ where a value starts, which YAML forbids. */
static bool formats_yaml_take_maven(Str *rest) {
    size_t len = 1;
    while (len < rest->len && (char_is_letter(rest->ptr[len]) || strchr("._-0123456789", rest->ptr[len])))
        len++;
    bool is_tag = len > 1 && len < rest->len && rest->ptr[len] == '@';
    *rest = str_skip(*rest, is_tag ? len + 1 : 0);
    return is_tag;
}

static Str formats_yaml_without_tags(YamlTags *tags, Str text) {
    Buffer plain = { .arena = tags->scan->arena };
    Code ruby = { .scan = tags->scan, .language = LANGUAGE_RUBY, .file = tags->file };
    for (char previous = '\n'; text.len; previous = text.ptr[-1]) {
        if (*text.ptr == '<' && str_take(&text, "<%")) {
            formats_yaml_take_erb(tags, &ruby, &text, &plain);
        } else if (*text.ptr == '@' && strchr(" \"'", previous) && formats_yaml_take_maven(&text)) {
            formats_yaml_add_tag(tags, &plain, STR(TEXT_UNKNOWN));
        } else {
            buffer_add_char(&plain, *text.ptr);
            text = str_skip(text, 1);
        }
    }
    return buffer_text(&plain);
}

static Str formats_yaml_with_tags(const YamlTags *tags, Str value) {
    if (!tags->tag_count || value.len > VARIABLE_VALUE_LIMIT || !str_contains(value, FORMATS_TAG))
        return value;
    Buffer template = { .arena = tags->scan->arena };
    for (const char *tag; (tag = strstr(value.ptr, FORMATS_TAG)) && template.len <= VARIABLE_VALUE_LIMIT;) {
        Str digits;
        int64_t place;
        buffer_add(&template, (Str){ value.ptr, (size_t)(tag - value.ptr) });
        str_cut(str_of(tag + strlen(FORMATS_TAG)), 'x', &digits, &value);
        bool is_ours = number_to_integer(digits, &place) && (uint64_t)place < tags->tag_count;
        buffer_add(&template, is_ours ? tags->tags[place] : STR(TEXT_UNKNOWN));
    }
    buffer_add(&template, value);
    return scan_spend(tags->scan, template.len) ? buffer_text(&template) : STR(TEXT_UNKNOWN);
}

static void formats_yaml_flatten(const YamlTags *tags, const YamlNode *node, Str key, Variables *into) {
    Arena *arena = tags->scan->arena;
    if (node->type == YAML_IS_NULL || node->type == YAML_IS_SCALAR)
        variables_set(arena, into,
                      (Variable){ .key = key,
                                  .template = formats_yaml_with_tags(tags, node->text),
                                  .source = tags->file->path,
                                  .line = node->line });
    for (size_t i = 0; i < node->count; i++) {
        Str name = node->type == YAML_IS_MAP ? node->entries[i].key : str_of(arena_printf(arena, "%zu", i));
        formats_yaml_flatten(tags, node->entries[i].value, variables_key(arena, key, name), into);
    }
}

void formats_parse_yaml(Scan *scan, const File *file, Str text, Documents *documents) {
    YamlTags tags = { .scan = scan, .file = file };
    const YamlNode *roots = yaml_tree_read(scan, file->path, formats_yaml_without_tags(&tags, text));
    YAML_EACH (root, roots) {
        Variables *into = ARENA_PUSH(scan->arena, documents->items, documents->count);
        if (into)
            formats_yaml_flatten(&tags, root->value, STR(""), into);
    }
}
