/* The secret behind a connection's pseudonyms. Without one, a guess could be checked by hashing it. */
#ifndef AGENTDB_ENGINE_MASK_SECRET_H
#define AGENTDB_ENGINE_MASK_SECRET_H

#include "engine/session.h"

enum { MASK_DIGITS = 16 };

#define MASK_SECRET_END "_end"

/* A mark and then hexadecimal digits, safe between any quotes. The state folder gets its key on first use. If that
 * fails, so does the call. */
INTERNAL const char *mask_secret(Session *);

/* A plan or a message without any secret that it quotes, however short it is cut. Where the server quotes values
 * after one, all goes up to where that secret comes again, followed by MASK_SECRET_END. */
INTERNAL Str mask_without_secret(Arena *, Str text, bool quotes_values);

/* A pseudonym is MASK_PREFIX and the first MASK_DIGITS of the SHA-256 of the secret and then the value. */
INTERNAL Str mask_digest(Buffer *scratch, Str secret, Str value);

#endif
