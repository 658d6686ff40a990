/* Decides what a statement can do, from its text alone. */
#ifndef AGENTDB_GUARD_CLASSIFY_H
#define AGENTDB_GUARD_CLASSIFY_H

#include "base/call.h"
#include "guard/statement.h"

/* Fills in the verdict and what goes with it. trusted_functions is NULL or a list with commas of names, or
 * prefixes that end in *, which count as pure. Out of memory, the class is never a read. */
INTERNAL void classify(Arena *, Statement *, const char *trusted_functions);

INTERNAL const char *class_name(StatementClass);

/* For a classified SQL statement: fails the call (validation) unless its placeholders are in the engine's
 * style and match params in number, with a hint that shows the right style. */
INTERNAL bool classify_check_placeholders(Call *, const Statement *);

/* Whether the verdict or the outline could be another once the server is known. */
INTERNAL bool classify_awaits_server(const Statement *);

/* Whether that verdict could be more lenient, so that not even a refusal is sure before then. */
INTERNAL bool classify_may_ease(const Statement *);

/* Makes the verdict and the outline hold for this server. It costs nothing where they do already. Every statement
 * must pass through here before it runs, whatever classify_awaits_server says: some modes change any text. */
INTERNAL void classify_settle(Arena *, Statement *, ServerReading, const char *trusted_functions);

/* Appends the statement with each literal as ? and without comments, for the audit log. It works on invalid
 * text too: whatever might be a value is left out. */
INTERNAL void classify_add_redacted(Buffer *, const Statement *);

#endif
