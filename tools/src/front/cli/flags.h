/* A command's flags: its own, those that its tool's arguments become, and those that every command has. */
#ifndef AGENTDB_FRONT_CLI_FLAGS_H
#define AGENTDB_FRONT_CLI_FLAGS_H

#include "front/cli/cli.h"

#ifndef AGENTDB_OMIT_MAIN

typedef struct {
    Flag flag;
    const Argument *argument; /* the tool's argument of the same name, or NULL */
} KnownFlag;

typedef struct {
    KnownFlag *items; /* in help's order */
    size_t count;
} KnownFlags;

/* One for each field and setting of a connection. */
INTERNAL KnownFlags cli_assignment_flags(Arena *);

/* The one list behind parsing, help, the manual page and completions. */
INTERNAL KnownFlags cli_known_flags(Arena *, const Command *);

#endif
#endif
