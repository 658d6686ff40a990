/* What outlives a call: how the front was set up, and its caches. Shared by threads, read-only once open. */
#ifndef AGENTDB_TOOL_CONTEXT_H
#define AGENTDB_TOOL_CONTEXT_H

#include "connection/profile.h"
#include "engine/session.h"

typedef struct JournalCache JournalCache;
typedef struct ProfileCache ProfileCache;

/* Zero touches nothing but the database that a call names. */
typedef struct {
    bool discovers;           /* reads the project's files */
    const char *folder;       /* where to look for the project, and where relative paths start; NULL: current */
    const char *database_url; /* the process's DATABASE_URL, or NULL */
    const char *state_folder; /* saved connections, the queue and the audit log; NULL for none */
    Writes writes;            /* replaces the defaults of the writes setting */
    bool is_ci;               /* nobody is there to ask */
    bool refuses_uris;
    bool lists_hidden; /* connections with that setting are listed, though they still cannot be used */
    const char *uri;   /* the connection of calls that name none, or NULL */
    bool only_follows; /* its calls do not count as a use of the project */
    Ceilings ceilings;
    Pool *pool;                  /* or NULL */
    ProfileCache *profile_cache; /* or NULL */
    JournalCache *journal_cache; /* or NULL */
} Context;

/* Turns on discovery and the state folder, from AGENTDB_HOME, HOME, AGENTDB_WRITES, CI and DATABASE_URL. */
INTERNAL bool context_read_environment(Call *, Context *);

/* AGENTDB_HOME, or else .agentdb in the user's home folder. */
INTERNAL const char *context_default_state_folder(Arena *);

/* For a front that makes many calls: keeps connections and the project's profiles between them. */
INTERNAL bool context_keep_warm(Context *);

/* After a warm context's folders have changed: drops what it kept from the old ones. On failure nothing changes. */
INTERNAL bool context_forget_files(Context *);

INTERNAL void context_close(Context *);

#endif
