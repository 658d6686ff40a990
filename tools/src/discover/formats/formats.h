/* Reads the formats of configuration files into dotted keys and templates. */
#ifndef AGENTDB_DISCOVER_FORMATS_FORMATS_H
#define AGENTDB_DISCOVER_FORMATS_FORMATS_H

#include "discover/scan.h"

/* One table for each document of a file. A broken file has none, and leaves a notice. */
typedef struct {
    Variables *items;
    size_t count;
} Documents;

/* The extension tells the format: YAML (with ERB), JSON (with comments), properties, or else INI and TOML. */
INTERNAL Documents formats_parse(Scan *, const File *, Str text);
INTERNAL Documents formats_read(Scan *, const File *);

/* The first document; empty without one. */
INLINE Variables formats_first(Documents documents) {
    return documents.count ? documents.items[0] : (Variables){ 0 };
}

INTERNAL void formats_parse_yaml(Scan *, const File *, Str text, Documents *);
INTERNAL void formats_parse_json(Scan *, const File *, Str text, Documents *);

#endif
