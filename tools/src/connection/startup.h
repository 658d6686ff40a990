/* The settings that a URI gives a session: PostgreSQL's options= and MySQL's sessionVariables=. */
#ifndef AGENTDB_CONNECTION_STARTUP_H
#define AGENTDB_CONNECTION_STARTUP_H

#include "base/buffer.h"
#include "connection/target.h"

/* Takes the next of PostgreSQL's options off rest, split as the server splits them: -c name=value or --name=value.
 * For any other word, such as a proxy's endpoint=, name is NULL and value is the word. False at the end. */
INTERNAL bool startup_next_option(Arena *, Str *rest, TargetOption *);

/* Appends one, in the form that the server takes. */
INTERNAL void startup_add_option(Buffer *, TargetOption);

/* Appends MySQL's name=value,… as the assignments of a SET that can only reach the session. Returns NULL, or else the
 * name of the first whose value is no plain number, word or string, or that is no session's variable. */
INTERNAL const char *startup_add_variables(Buffer *, Str list);

#endif
