#include "discover/formats/yaml_tree.h"
#include "base/library.h"

#ifndef AGENTDB_OMIT_YAML
#include <yaml.h>

/* How many nodes aliases may add, beyond one for every eight bytes of the file. */
enum { YAML_TREE_ALIAS_ALLOWANCE = 20000 };

typedef struct {
    Scan *scan;
    const char *path;
    Str text;
    yaml_parser_t parser;
    yaml_event_t event;
    Variables anchors; /* each one's place is that of its node */
    const YamlNode **anchored;
    size_t anchored_count, allowance;
} YamlReader;

static bool yaml_tree_advance(YamlReader *reader) {
    const yaml_parser_t *parser = &reader->parser;
    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(&reader->parser, &reader->event))
        return true;
    if (parser->error == YAML_MEMORY_ERROR || !parser->problem)
        return call_out_of_memory(reader->scan->call);
    bool is_encoding = parser->error == YAML_READER_ERROR;
    size_t line = is_encoding ? scan_line_at(reader->text, parser->problem_offset) : parser->problem_mark.line + 1;
    bool is_tab = parser->error == YAML_SCANNER_ERROR && parser->buffer.pointer && *parser->buffer.pointer == '\t';
    scan_notice(reader->scan, reader->path, line, "skipped: not valid YAML: %s%s",
                is_tab ? "a tab where YAML wants spaces" : parser->problem,
                is_encoding ? "; save it as plain UTF-8 text" : "");
    return false;
}

static const YamlNode *yaml_tree_refuse(YamlReader *reader, const char *problem) {
    scan_notice(reader->scan, reader->path, reader->event.start_mark.line + 1, "skipped: %s", problem);
    return NULL;
}

static const YamlNode *yaml_tree_refuse_depth(YamlReader *reader) {
    return yaml_tree_refuse(reader,
                            arena_printf(reader->scan->arena, "nested deeper than the limit of %d", SCAN_DEPTH_LIMIT));
}

static const YamlNode *yaml_tree_alias(YamlReader *reader, size_t depth) {
    const Variable *anchor = variables_find(&reader->anchors, str_of((const char *)reader->event.data.alias.anchor));
    if (!anchor)
        return yaml_tree_refuse(reader, "not valid YAML: an alias has no anchor before it");
    const YamlNode *node = reader->anchored[anchor - reader->anchors.items];
    if (node->weight > reader->allowance)
        return yaml_tree_refuse(reader, "its aliases expand to too much");
    reader->allowance -= node->weight;
    return depth + node->height > SCAN_DEPTH_LIMIT ? yaml_tree_refuse_depth(reader) : node;
}

static bool yaml_tree_anchor(YamlReader *reader, Str name, const YamlNode *node) {
    Arena *arena = reader->scan->arena;
    const Variable *anchor = variables_set(arena, &reader->anchors, (Variable){ .key = name });
    if (anchor && reader->anchored_count < reader->anchors.count &&
        !ARENA_PUSH(arena, reader->anchored, reader->anchored_count))
        return false;
    if (anchor)
        reader->anchored[anchor - reader->anchors.items] = node;
    return true;
}

static bool yaml_tree_append(Arena *arena, YamlNode *node, YamlEntry entry) {
    YamlEntry *added = ARENA_PUSH(arena, node->entries, node->count);
    if (added)
        *added = entry;
    return added;
}

/* Adds what "<<" names, one map or a list of them, under the keys that are still free. */
static void yaml_tree_merge(Arena *arena, YamlNode *map, const YamlNode *from, Variables *taken) {
    YAML_EACH (entry, from) {
        if (from->type == YAML_IS_LIST)
            yaml_tree_merge(arena, map, entry->value, taken);
        else if (!variables_find(taken, entry->key) && variables_set(arena, taken, (Variable){ .key = entry->key }))
            yaml_tree_append(arena, map, *entry);
    }
}

static const YamlNode *yaml_tree_node(YamlReader *, size_t depth);

static bool yaml_tree_children(YamlReader *reader, YamlNode *node, size_t depth) {
    Arena *arena = reader->scan->arena;
    YamlNode merged = { .type = YAML_IS_LIST };
    const YamlNode *key = NULL;
    while (yaml_tree_advance(reader)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT || reader->event.type == YAML_MAPPING_END_EVENT) {
            Variables taken = { 0 };
            for (size_t i = 0; merged.count && i < node->count; i++)
                variables_set(arena, &taken, (Variable){ .key = node->entries[i].key });
            yaml_tree_merge(arena, node, &merged, &taken);
            node->height++;
            return true;
        }
        const YamlNode *child = yaml_tree_node(reader, depth + 1);
        if (!child)
            return false;
        node->weight += child->weight;
        node->height = child->height > node->height ? child->height : node->height;
        if (node->type == YAML_IS_MAP && !key) {
            key = child;
            continue;
        }
        YamlEntry entry = { key ? key->text : STR(""), child };
        if (!yaml_tree_append(arena, str_is(entry.key, "<<") ? &merged : node, entry))
            return false;
        key = NULL;
    }
    return false;
}

/* The node that the current event starts, inside depth collections. */
static const YamlNode *yaml_tree_node(YamlReader *reader, size_t depth) {
    Arena *arena = reader->scan->arena;
    const yaml_event_t *event = &reader->event;
    if (event->type == YAML_ALIAS_EVENT)
        return yaml_tree_alias(reader, depth);
    bool is_scalar = event->type == YAML_SCALAR_EVENT;
    if (!is_scalar && depth == SCAN_DEPTH_LIMIT)
        return yaml_tree_refuse_depth(reader);
    YamlNode *node = ARENA_NEW(arena, YamlNode);
    if (!node)
        return NULL;
    /* The three kinds of event begin alike, with an anchor and a tag. */
    Str anchor = str_of((const char *)event->data.scalar.anchor);
    anchor = anchor.len ? arena_copy(arena, anchor) : anchor;
    *node = (YamlNode){ .text = STR(""), .line = event->start_mark.line + 1, .weight = 1 };
    node->replaces = word_is_in(str_of((const char *)event->data.scalar.tag), "!override !reset");
    if (is_scalar) {
        Str text = { (const char *)event->data.scalar.value, event->data.scalar.length };
        if (event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE || (text.len && !word_is_in(text, "~ null"))) {
            node->type = YAML_IS_SCALAR;
            node->text = arena_copy(arena, text);
        }
    } else {
        node->type = event->type == YAML_MAPPING_START_EVENT ? YAML_IS_MAP : YAML_IS_LIST;
        if (!yaml_tree_children(reader, node, depth))
            return NULL;
    }
    return !anchor.len || yaml_tree_anchor(reader, anchor, node) ? node : NULL;
}

static bool yaml_tree_documents(YamlReader *reader, YamlNode *documents) {
    while (yaml_tree_advance(reader)) {
        if (reader->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        const YamlNode *root = yaml_tree_advance(reader) ? yaml_tree_node(reader, 0) : NULL;
        if (!root || !yaml_tree_append(reader->scan->arena, documents, (YamlEntry){ STR(""), root }))
            return false;
    }
    return false;
}

const YamlNode *yaml_tree_read(Scan *scan, const char *path, Str text) {
    if (!library_load(scan->call, "yaml"))
        return NULL;
    YamlReader reader = { .scan = scan, .path = path, .text = text };
    reader.allowance = YAML_TREE_ALIAS_ALLOWANCE + text.len / 8;
    YamlNode *documents = ARENA_NEW(scan->arena, YamlNode);
    if (!documents || !yaml_parser_initialize(&reader.parser)) {
        call_out_of_memory(scan->call);
        return NULL;
    }
    *documents = (YamlNode){ .type = YAML_IS_LIST, .text = STR("") };
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text.ptr, text.len);
    bool is_read = yaml_tree_documents(&reader, documents);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return is_read ? documents : NULL;
}

#else

const YamlNode *yaml_tree_read(Scan *scan, const char *path, Str text) {
    (void)text;
    scan_notice(scan, path, 0, "skipped: this build reads no YAML (AGENTDB_OMIT_YAML)");
    return NULL;
}

#endif

const YamlNode *yaml_tree_get(const YamlNode *map, Str key) {
    for (size_t i = map ? map->count : 0; i-- > 0;)
        if (str_equal(map->entries[i].key, key))
            return map->entries[i].value;
    return NULL;
}

Str yaml_tree_text(const YamlNode *map, Str key) {
    const YamlNode *value = yaml_tree_get(map, key);
    return value ? value->text : STR("");
}
