/* Every connection that is known by name: the project's and the saved ones, laid over each other. */
#ifndef AGENTDB_TOOL_RESOLVE_KNOWN_H
#define AGENTDB_TOOL_RESOLVE_KNOWN_H

#include "connection/saved.h"
#include "discover/discover.h"
#include "tool/context.h"

typedef struct {
    Profile profile;       /* with its saved fields and settings; no default and no TLS setting is applied yet */
    const Profile *origin; /* as the project's files have it; NULL for a hand-made one */
    const char *found_as;  /* the id of origin */
    SavedEntry *entry;     /* or NULL */
} KnownConnection;

/* It points into the project, the discovery and the saved entries that it was made from. */
typedef struct {
    Project project; /* zero where the context does not discover */
    Saved saved;
    KnownConnection *connections;
    size_t count;
} Known;

/* What a call says about its connection. The strings may be NULL. */
typedef struct {
    const char *name, *uri, *database;
    unsigned engines; /* those that its other arguments are for */
    const char *query;
    bool reads_otherwise; /* than by a query, so it may show values of any database */
} Wish;

/* Finds the project and its connections, if the context discovers. */
INTERNAL bool known_discover(Call *, const Context *, Project *, Discovery *);

INTERNAL Known known_merge(Arena *, const Project *, const Discovery *, Saved);

/* Lays an entry over a connection's origin, or makes a connection of it where there is none. */
INTERNAL Profile known_overlay(Arena *, const Project *, const Profile *origin, const SavedEntry *);

/* By name or id; or NULL. */
INTERNAL const KnownConnection *known_find(const Known *, const char *name);

/* The connection of a call that names none; NULL, with the call failed, if that is not plain. */
INTERNAL const KnownConnection *known_default(Call *, const Context *, const Known *, Wish);

/* Leads a connection to another database on its server. What is saved for that database holds as well. */
INTERNAL bool known_change_database(Call *, const Known *, Profile *, const char *database);

/* Adds the mask and hide rules of the server's other databases, where the call could reach their tables. */
INTERNAL void known_borrow_rules(Arena *, const Known *, Wish, Profile *);

/* Fails the call, offering the names that there are. */
INTERNAL bool known_fail_to_find(Call *, const Known *, const char *name);

/* The names of those that are not hidden, with commas between them. */
INTERNAL const char *known_names(Arena *, const Known *);

/* Whether an entry of this project is about a connection that its files no longer have. */
INTERNAL bool known_is_orphan(const Known *, const SavedEntry *);

/* The strictest settings among the connections at a target's server, those saved in other projects too, but
 * for one entry (or NULL). False if there are none. */
INTERNAL bool known_settings_at(Arena *, const Known *, const Target *, const SavedEntry *but, Settings *);

#endif
