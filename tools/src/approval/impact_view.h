/* An impact as a person reads it in a terminal or a prompt. */
#ifndef AGENTDB_APPROVAL_IMPACT_VIEW_H
#define AGENTDB_APPROVAL_IMPACT_VIEW_H

#include "base/json.h"

/* Gives each labelled piece in turn, the sentence first. Its text may have several lines, and nothing else in it can
 * steer a terminal. The impact's own warnings are left to the caller, who has others to put them with. */
INTERNAL void impact_view_each(Arena *, const Json *impact, void (*take)(void *owner, const char *label, Str text),
                               void *owner);

#endif
