/* A program that must not outlive this process, however that ends.
 *
 * Nothing of ours runs after SIGKILL, so a small process stands between the two. It waits on a pipe that only we hold,
 * and when that closes it ends the program, with the program's own children, and removes its files. */
#ifndef AGENTDB_NET_KEEPER_H
#define AGENTDB_NET_KEEPER_H

#include "base/base.h"

#include <sys/types.h>

/* Each list ends in NULL. */
typedef struct {
    const char *const *arguments; /* the first is looked up in PATH */
    const char *const *environment;
    const char *const *litter; /* files and empty folders, removed in this order */
} KeeperPlan;

/* What the program seems to write if it could not be started. */
#define KEEPER_NOT_STARTED "the program could not be started"

typedef struct {
    pid_t pid;
    int lifeline;
    int complaints; /* the program's standard error, which does not block and ends when the program does */
} Keeper;

/* The program has no terminal and no input. On failure the cause is in errno. */
INTERNAL bool keeper_start(Keeper *, const KeeperPlan *);

/* The program and its files are gone when this returns. */
INTERNAL void keeper_stop(Keeper *);

#endif
