/* .env files: a source of connections, and the only place where references get their values. */
#ifndef AGENTDB_DISCOVER_FORMATS_DOTENV_H
#define AGENTDB_DISCOVER_FORMATS_DOTENV_H

#include "discover/scan.h"

INTERNAL void dotenv_parse(Scan *, const char *path, Str text, Variables *into);

/* The variables in force in a folder for a stage, those of the folders above included. May be NULL. */
INTERNAL Scope *dotenv_scope(Scan *, const Folder *, Stage);

/* Those that fill in a compose file. Compose reads no layer that is a developer's own, such as .env.local. A stage's
 * layers count, as its compose file is started with --env-file. */
INTERNAL Scope *dotenv_scope_of_compose(Scan *, const Folder *, Stage);

#endif
