/* Running a program that handles a password, which travels only through pipes. */
#ifndef AGENTDB_CONNECTION_CHILD_H
#define AGENTDB_CONNECTION_CHILD_H

#include "base/call.h"

#ifdef __APPLE__
#include <crt_externs.h>
#define CHILD_ENVIRONMENT (*_NSGetEnviron())
#else
#include <unistd.h>
#define CHILD_ENVIRONMENT environ
#endif

typedef struct {
    const char *const *arguments; /* ending in NULL; the first is looked up in PATH */
    Str input;                    /* at most 8 KiB, which a pipe takes without a reader */
    int status;                   /* its exit status; 127 if it could not be started, 128 + N after signal N */
    Str output;
} Child;

/* Runs it to its end, and drops what it writes to standard error. It fails only if the call must stop, memory or
 * descriptors run out, or the output passes 64 KiB; the program and its own children are then ended. */
INTERNAL bool child_run(Call *, Child *);

#endif
