/* The settings, and how they compare and combine. A TLS mode is strict or lax only for some target, so most take one.
 */
#ifndef AGENTDB_CONNECTION_SETTINGS_H
#define AGENTDB_CONNECTION_SETTINGS_H

#include "connection/profile.h"
#include "connection/property.h"

/* The members of Settings, ending in a row without a name. */
INTERNAL const Property *settings_properties(void);

INTERNAL bool settings_are_empty(const Settings *);

/* A copy that shares no memory with the original. */
INTERNAL Settings settings_copy(Arena *, const Settings *);

/* Gives own what floor has and own leaves unset, and all of floor's rules. TLS is left alone. */
INTERNAL void settings_inherit(Arena *, Settings *own, const Settings *floor);

/* For each setting the stricter of the two, where unset counts as a named connection's default. */
INTERNAL Settings settings_strictest(Arena *, const Target *, const Settings *, const Settings *);

/* Only what is stricter than a named connection's default. */
INTERNAL Settings settings_restrictions(const Target *, const Settings *);

/* A setting that after loosens or removes, or NULL. target is without either's TLS settings. */
INTERNAL const Property *settings_loosened(Arena *, const Target *, const Settings *before, const Settings *after);

/* Puts the TLS settings into a target. With may_tighten, a stricter mode of the target's own stays. */
INTERNAL void settings_apply_tls(const Settings *, Target *, bool may_tighten);

#endif
