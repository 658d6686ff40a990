/* Finds the connections in a table of settings: whole ones by their value, and split ones by their keys. */
#ifndef AGENTDB_DISCOVER_FORMATS_BLOCKS_H
#define AGENTDB_DISCOVER_FORMATS_BLOCKS_H

#include "discover/scan.h"

/* What a source knows about its settings, beyond what they say themselves. */
typedef struct {
    const Folder *folder;
    const char *base;     /* where relative paths start, from the project's root; NULL for the folder */
    Stage stage;          /* unless a key names one */
    bool is_wordpress;    /* so DB_NAME needs no word on the engine */
    bool is_in_container; /* whose files are not this machine's */
    bool is_client;       /* a framework reads this, and takes localhost and the usual port for what is unset */
    bool is_all_database; /* the file's name says so, as that of db.config.js does */
} BlockRules;

/* Adds a mention for each connection that does not consist of inherited variables alone. */
INTERNAL void blocks_find(Scan *, Scope *, BlockRules);

/* The same for a file that has a section for each stage. Each is resolved with its stage's .env files. */
INTERNAL void blocks_find_by_stage(Scan *, const Variables *, BlockRules);

/* Some files describe several "connections" and name one of them under the key selector. This gives that one
 * alone, or nothing. */
INTERNAL Variables blocks_chosen(Scan *, const Folder *, Variables, const char *selector);

#endif
