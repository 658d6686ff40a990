/* From a call's profile or uri to one connection with its settings. */
#ifndef AGENTDB_TOOL_RESOLVE_H
#define AGENTDB_TOOL_RESOLVE_H

#include "base/json.h"
#include "tool/resolve_known.h"

/* Safe from any thread. */
INTERNAL ProfileCache *profile_cache_new(void);
INTERNAL void profile_cache_free(ProfileCache *);

/* Discovered and saved connections as one list in the call's arena, with ids and the settings in force. */
INTERNAL bool resolve_all(Call *, const Context *, Discovery *);

INTERNAL Wish resolve_wish_of(const Json *arguments);

/* The result has the settings in force: writes is never unset, and the settings for TLS and ssh are in its target.
 * Connects to nothing and fetches no password. */
INTERNAL bool resolve_profile(Call *, const Context *, Wish, Profile *);

/* Just before connecting: fetches a stored password. Fails, with the command that fills it in, if a field is missing
 * that there is no use in trying without. */
INTERNAL bool resolve_credentials(Call *, const Context *, Profile *);

#endif
