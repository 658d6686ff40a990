/* Classifies MongoDB requests, on decoded keys at every depth. */
#ifndef AGENTDB_GUARD_MONGODB_DOCUMENTS_H
#define AGENTDB_GUARD_MONGODB_DOCUMENTS_H

#include "guard/verdict.h"

INTERNAL void documents_classify(Arena *, Statement *);

/* What to do about text that did not parse as JSON. */
INTERNAL const char *documents_syntax_hint(Str text);

#endif
