/* A list of strings that belong to someone else. Zero is empty. */
#ifndef AGENTDB_BASE_NAMES_H
#define AGENTDB_BASE_NAMES_H

#include "base/json.h"

typedef struct {
    const char **items;
    size_t count;
} Names;

INTERNAL void names_add(Arena *, Names *, const char *name);
INTERNAL void names_add_once(Arena *, Names *, const char *name); /* unless it is there */
INTERNAL bool names_contain(Names, const char *name);
INTERNAL const char *names_join(Arena *, Names, const char *separator);

/* A member whose value is an array. The second leaves it out if the list is empty. */
INTERNAL void names_add_json_always(Buffer *, const char *key, Names);
INTERNAL void names_add_json(Buffer *, const char *key, Names);

#endif
