/* What became of a request, whoever decided it and even if its asker has died. */
#ifndef AGENTDB_APPROVAL_FATE_H
#define AGENTDB_APPROVAL_FATE_H

#include "approval/outcome.h"
#include "approval/queue.h"

/* Does not wait. An object for outcome_of and outcome_add_sentence, which says "started" while the asker is at work;
 * with the request's summary once it has ended. NULL while it waits, and if nothing is known of it. */
INTERNAL const Json *fate_of(Call *, const char *state_folder, const char *id);

/* For the queue: keeps the outcome of a request, given as the line that was queued. */
INTERNAL void fate_keep(Arena *, const char *state_folder, const char *id, Str request, Str outcome);

/* For the queue, about a request whose asker died: its outcome, and its record in the audit log. decision is how far
 * it had come: "abandoned" if it still waited. */
INTERNAL Str fate_without_asker(Arena *, const char *decision);
INTERNAL void fate_log(Arena *, const char *state_folder, const char *id, Str request, const char *decision);

#endif
