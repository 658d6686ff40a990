/* A list of strings that belong to someone else. Zero is empty. */
#ifndef AGENTDB_BASE_NAMES_H
#define AGENTDB_BASE_NAMES_H

#include "base/json.h"

typedef struct {
    const char **items;
    size_t count;
} Names;

INTERNAL void names_add(Arena *, Names *, const char *name);
INTERNAL bool names_contain(Names, const char *name);
INTERNAL const char *names_join(Arena *, Names, const char *separator);

/* A member whose value is an array. An empty list leaves it out. */
INTERNAL void names_add_json(Buffer *, const char *key, Names);

#endif
