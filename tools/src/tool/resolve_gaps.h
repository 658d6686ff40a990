/* What a project's files leave open about a connection: whether to try all the same, and what to say if that fails. */
#ifndef AGENTDB_TOOL_RESOLVE_GAPS_H
#define AGENTDB_TOOL_RESOLVE_GAPS_H

#include "connection/profile.h"

/* Where neither host nor password is written, takes the server's local socket, at which it may know the user. */
INTERNAL void gaps_choose_socket(Arena *, Profile *);

/* A login that is written nowhere is tried without. Any other gap fails the call, with the command that fills it. */
INTERNAL bool gaps_allow_a_try(Call *, const Profile *);

/* After any call: if it could not connect, adds what the project's files tell about the cause. */
INTERNAL void gaps_explain_failure(Call *, const Profile *);

#endif
