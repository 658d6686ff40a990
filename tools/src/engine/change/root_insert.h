/* An INSERT or REPLACE while its roots are being made. */
#ifndef AGENTDB_ENGINE_CHANGE_ROOT_INSERT_H
#define AGENTDB_ENGINE_CHANGE_ROOT_INSERT_H

#include "engine/change/root.h"

typedef struct {
    ChangeWalk *walk;
    const Source *source;
    Arena *arena;
    const OutlineWrite *write;
    Root root;
    const ChangeColumn **given; /* in the order of the statement's values */
    size_t given_count;
    const ChangeKey **keys; /* those on which a row can conflict */
    size_t key_count;
} Insert;

INTERNAL bool insert_is_in_key(const Insert *, const ChangeColumn *);

/* The value for a cell of a row; without text, the column's default. */
INTERNAL RootValue insert_cell(const Insert *, const ChangeColumn *, Str text);

/* Adds the root of the offered rows, and that of the rows which they update or replace. */
INTERNAL bool insert_add_with_conflicts(Insert *);

#endif
