/* Connection URIs, as people and frameworks write them. */
#ifndef AGENTDB_CONNECTION_URI_H
#define AGENTDB_CONNECTION_URI_H

#include "base/buffer.h"
#include "connection/target.h"

/* Relative paths start at folder; NULL is the current one. Nothing is expanded, and nothing comes from the
 * environment. A failure (validation) never quotes what might be a password. */
INTERNAL bool uri_parse(Call *, Str uri, const char *folder, Target *);

/* Whether text starts with a scheme of one of the engines, with or without jdbc:, r2dbc: or +driver. */
INTERNAL bool uri_has_known_scheme(Str text);

/* Whether the command line's -c means a URI or a SQLite file rather than a connection's name. */
INTERNAL bool uri_is_meant(Str text);

/* Applies one option as a URI would, for sources that list options apart. Unknown names are ignored. */
INTERNAL bool uri_apply_option(Call *, Str name, Str value, Target *);

/* Leads a target to another database on its server, with the same login. A SQLite file has no other. */
INTERNAL bool uri_change_database(Call *, Target *, const char *database);

/* A URI without the password, which uri_parse reads back as the same target. */
INTERNAL const char *uri_format(Arena *, const Target *);

/* Percent-encodes all but the unreserved characters and those of also_plain. */
INTERNAL void uri_add_encoded(Buffer *, const char *text, const char *also_plain);

/* A path made absolute from folder (NULL: the current one). Its links are not followed. */
INTERNAL const char *uri_absolute_path(Call *, const char *folder, Str path);

/* The path in a file:// URI of this machine; NULL for any other text. */
INTERNAL const char *uri_file_path(Call *, Str uri);

/* From 1 to 65535, or else 0. */
INTERNAL int uri_port(Str digits);

#endif
