/* How a file will run, from its text alone. */
#ifndef AGENTDB_ENGINE_FILE_PLAN_H
#define AGENTDB_ENGINE_FILE_PLAN_H

#include "guard/statement.h"

/* Whether agentdb puts one transaction around it. Otherwise it runs as in the engine's own client, where a statement
 * outside the file's own transactions commits by itself. */
INLINE bool file_is_wrapped(const Statement *file) {
    return !file->file.control_line && !file->file.refusing_line;
}

/* Whether all that it changes commits at once, at its end, or not at all: it is wrapped and nothing in it commits by
 * itself, or one BEGIN precedes all its writes and one COMMIT ends it. */
INTERNAL bool file_is_atomic(Arena *, const Statement *file, const char *trusted_functions);

/* For whoever is about to run it: a sentence on why a failure may leave it half applied, or NULL. */
INTERNAL const char *file_caveat(Arena *, const Statement *file, const char *trusted_functions);

#endif
