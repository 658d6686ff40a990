/* What every driver says about a write, in the same words. Those that fail the call return false. */
#ifndef AGENTDB_ENGINE_WRITES_H
#define AGENTDB_ENGINE_WRITES_H

#include "engine/driver.h"

/* Gives the sink the one row of a write that has no rows of its own: affectedRows (null where it does not
 * apply) and, if new_id has digits, lastInsertId. */
INTERNAL void write_report(Run *, Str new_id);

/* Before the commit: fails (policy) if affected_rows is past the limit, and a rollback must follow. */
INTERNAL bool write_is_within_limit(Call *, const Run *);

/* Before running: there is a limit that cannot be promised, for the reason given ("DDL commits by itself"). */
INTERNAL bool write_cannot_be_limited(Call *, const char *reason);

INTERNAL bool write_cannot_copy(Call *);

/* The write or its commit was sent and got no answer. This replaces the error that the call has already. */
INTERNAL bool write_outcome_is_unknown(Call *, const char *cause);

/* Puts a sentence about what became of the write before the error's own hint. */
INTERNAL void write_add_hint(Call *, const char *sentence);

#endif
