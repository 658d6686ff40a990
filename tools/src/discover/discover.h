/* Finds a project's databases in its own configuration. It only reads: it runs nothing, connects to nothing
 * and writes nothing. */
#ifndef AGENTDB_DISCOVER_DISCOVER_H
#define AGENTDB_DISCOVER_DISCOVER_H

#include "base/names.h"
#include "connection/profile.h"

typedef struct {
    const char *root;     /* the enclosing git work tree, or else the folder itself; absolute, without links */
    const char *identity; /* the same for every worktree of one repository: the main one's root */
    const char *here;     /* the folder that was asked about, from the root */
} Project;

/* folder NULL is the current one. */
INTERNAL bool project_find(Call *, const char *folder, Project *);

/* Whether it is a repository, or holds a file of settings or dependencies at its top. The home folder never is one. */
INTERNAL bool discover_is_project(Call *, const Project *);

typedef struct {
    Profile *profiles; /* in a stable order, with name, source, target, missing and stage */
    size_t count;
    Names notices; /* files that were skipped or are broken, with name and line; never a value */
} Discovery;

/* The source of a connection that only the environment of the process names. */
#define DISCOVER_PROCESS_SOURCE "$DATABASE_URL"

/* database_url is the process's DATABASE_URL, or NULL. Fails only when memory runs out or the call must stop. */
INTERNAL bool discover(Call *, const Project *, const char *database_url, Discovery *);

#endif
