/* Redis keys, grouped by their shape: user:1:cart and user:2:cart are user:*:cart. */
#ifndef AGENTDB_ENGINE_REDIS_KEY_PATTERNS_H
#define AGENTDB_ENGINE_REDIS_KEY_PATTERNS_H

#include "base/buffer.h"

typedef struct {
    const char *glob; /* as MATCH takes it */
    bool is_literal;  /* it has no wildcard, and so one key */
    Str *keys;
    size_t key_count;
} KeyPattern;

typedef struct {
    KeyPattern *items; /* those with the most keys first */
    size_t count;
} KeyPatterns;

/* The keys must be distinct. */
INTERNAL KeyPatterns key_patterns_of(Arena *, const Str *keys, size_t count);

/* Any bytes as one word of a command, quoted as in redis-cli. */
INTERNAL const char *key_word(Arena *, Str key);

/* The same for a key as an answer shows it. One in hex stays unquoted, which is how a command takes it for its bytes.
 */
INTERNAL const char *key_word_of_shown(Arena *, const char *shown);

#endif
