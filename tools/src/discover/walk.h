/* Lists the files that may name a database, by their names alone. */
#ifndef AGENTDB_DISCOVER_WALK_H
#define AGENTDB_DISCOVER_WALK_H

#include "discover/scan.h"

/* Fills scan->folders. Links to folders are not followed. Returns whether the root shows signs of being a project. */
INTERNAL bool walk_project(Scan *, bool only_the_root);

#endif
