/* YAML, as libyaml parses it, with aliases and merge keys worked out. */
#ifndef AGENTDB_DISCOVER_FORMATS_YAML_TREE_H
#define AGENTDB_DISCOVER_FORMATS_YAML_TREE_H

#include "discover/scan.h"

typedef struct YamlNode YamlNode;

typedef struct {
    Str key; /* empty in a list */
    const YamlNode *value;
} YamlEntry;

struct YamlNode {
    enum { YAML_IS_NULL, YAML_IS_SCALAR, YAML_IS_LIST, YAML_IS_MAP } type;
    bool replaces; /* compose's tags !override and !reset */
    Str text;      /* of a scalar, ending in NUL; otherwise empty */
    YamlEntry *entries;
    size_t count;
    size_t line;
    size_t weight, height; /* with its aliases written out: how many nodes, and how deep */
};

/* A list of the documents in text. NULL, with a notice, if it is broken or past a limit. */
INTERNAL const YamlNode *yaml_tree_read(Scan *, const char *path, Str text);

/* These accept NULL, and give NULL or empty text. */
INTERNAL const YamlNode *yaml_tree_get(const YamlNode *map, Str key);
INTERNAL Str yaml_tree_text(const YamlNode *map, Str key);

#define YAML_EACH(entry, node)                                                                                       \
    for (const YamlEntry *entry = (node) ? (node)->entries : NULL; entry && entry < (node)->entries + (node)->count; \
         entry++)

#endif
