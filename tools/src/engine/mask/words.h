/* What a server says about a statement, fit to be shown under masks. */
#ifndef AGENTDB_ENGINE_MASK_WORDS_H
#define AGENTDB_ENGINE_MASK_WORDS_H

#include "engine/mask/veil.h"

/* A read saw only pseudonyms, so its error needs only to lose the secret, and to point into the caller's own text. */
INTERNAL void mask_reword_read(const Veil *);

/* A write ran on the real values, which the server may quote. */
INTERNAL void mask_reword_write(const Veil *);

#endif
