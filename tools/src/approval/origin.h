/* Who is calling and from where, and the projects that calls have lately come from. */
#ifndef AGENTDB_APPROVAL_ORIGIN_H
#define AGENTDB_APPROVAL_ORIGIN_H

#include "base/call.h"
#include "base/names.h"

/* The parent process's name, and those of the next two above it that are no shells or wrappers: "bash, under claude".
 */
INTERNAL const char *origin_parent(Arena *);

/* folder as an absolute path; NULL is the current one. Empty if that is gone. */
INTERNAL const char *origin_folder(Arena *, const char *folder);

/* Notes that agentdb was used in that absolute folder just now: one system call, but for the first time. A
 * failure is of no consequence. */
INTERNAL void origin_note_use(Arena *, const char *state_folder, const char *folder);

/* Their roots, the last used first; each still exists. */
INTERNAL bool origin_recent_projects(Call *, const char *state_folder, Names *roots);

#endif
