/* db-connections.json: hand-made connections, and what their owner decided about discovered ones. */
#ifndef AGENTDB_CONNECTION_SAVED_H
#define AGENTDB_CONNECTION_SAVED_H

#include "connection/profile.h"
#include "connection/property.h"

/* Strings are NULL where unset. */
typedef struct {
    const char *name;
    const char *project;  /* its identity; NULL for a connection that every project sees */
    const char *found_as; /* the id that a discovered connection has before its fields are filled in; NULL: hand-made */
    const char *uri;      /* without the password. For a discovered one, where it was when last saved, if known */
    Target target;        /* uri, parsed */
    const char *host, *database, *user; /* with port, these replace the project's own */
    int64_t port;
    Settings settings;
    Secret secret;
} SavedEntry;

typedef struct {
    SavedEntry *entries;
    size_t count;
    const char *damage; /* why the file cannot be used, or NULL. Then there are no entries, which is not "no rules" */
    bool may_conceal;   /* the damaged file may have held masks, or hidden something */
} Saved;

/* The members of SavedEntry, those of its settings included. False past the last. */
INTERNAL bool saved_property_at(size_t index, Property *);

/* The file's bytes; ptr is NULL if there is none. A file that cannot be read is damage, not a failure, and so is
 * one that held masks and is gone. */
INTERNAL Str saved_read_text(Arena *, const char *state_folder, const char **damage);

/* Stands for a file that could not be read, which may hold anything. */
INTERNAL Saved saved_unread(Arena *, const char *state_folder, const char *damage);

/* Damage is not a failure either: only memory can run out. */
INTERNAL Saved saved_parse(Arena *, const char *state_folder, Str text);

/* Fails the call with the damage, and with what to do about it. */
INTERNAL bool saved_fail(Call *, const Saved *);

/* Waits for other writers. Returns a descriptor to close once the file is read, changed and written; or -1. */
INTERNAL int saved_lock(Call *, const char *state_folder);
INTERNAL bool saved_write(Call *, const char *state_folder, const Saved *);

/* Sets a field or a setting from a person's text; an empty value unsets it. key may be in camel or kebab case, and
 * with + or - at its end adds to a list or takes from it. Relative paths start at folder. */
INTERNAL bool saved_assign(Call *, SavedEntry *, Str key, Str value, const char *folder);

#endif
