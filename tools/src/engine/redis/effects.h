/* Which keys a command writes, and what it does to them. */
#ifndef AGENTDB_ENGINE_REDIS_EFFECTS_H
#define AGENTDB_ENGINE_REDIS_EFFECTS_H

#include "engine/session.h"

typedef enum {
    KEY_MAY_CHANGE,     /* it depends on what the keys hold */
    KEY_MAY_BE_TOUCHED, /* the same, but it is never made */
    KEY_IS_WRITTEN,     /* made if it is missing */
    KEY_IS_SET,         /* the same, to the string in the word at `operand`, whatever it held; its expiry goes */
    KEY_IS_ADDED,       /* only if it is missing */
    KEY_IS_TOUCHED,     /* only if it is there */
    KEY_IS_REMOVED,
    KEY_IS_RENAMED, /* the first key goes, and the second is written */
    KEY_IS_COPIED,  /* from the word after the command */
    KEY_IS_FILLED,  /* from the keys in the words from `operand` on, or else from the first; it goes if they are missing
                     */
    KEY_GIVES_ITEM, /* the first key loses one, which the second gets */
    KEY_EXPIRES,    /* the word after the key counts `operand` milliseconds */
    KEY_EXPIRES_AT, /* the same, from 1970 */
    KEY_IS_RAISED,  /* by `operand` times the word after the key, or by `operand` alone */
    KEY_GETS_FIELDS,   /* the words after the key are fields and their values */
    KEY_GETS_ITEMS,    /* it grows by the words after the key */
    KEY_LOSES_MEMBERS, /* those in the words after the key; it goes with its last one */
    KEY_LOSES_ITEMS,   /* as many as the word after the key says, or one; it goes with its last one */
    KEY_LOSES_RANGE,   /* the positions in the two words after the key, or all others if `operand` is negative */
    KEY_LOSES_BETWEEN, /* the members between two scores, or between two texts if `operand` is 1 */
} KeyEffect;

typedef struct {
    KeyEffect effect;
    int operand;
    const char *type; /* what a key that is there must hold, as TYPE says it; NULL for any */
    Str *keys;        /* each once */
    size_t key_count;
    const char *why_not; /* it cannot be undone, whatever the keys hold; or NULL */
} KeyEffects;

/* Asks the server for the keys, unless the command's form tells them. A command that is no plain write has none. */
INTERNAL bool redis_effects_of(Session *, const Statement *, KeyEffects *);

/* Whether one of the command's words from `first` on is among the options (lower case, with spaces between). */
INTERNAL bool redis_mentions(const RedisCommand *, size_t first, const char *options);

/* Runs a read of our own, as a caller's would run. */
INTERNAL bool redis_ask_words(Session *, const Str *words, size_t count, Rows *);
#define REDIS_ASK(session, rows, ...) \
    redis_ask_words(session, (Str[]){ __VA_ARGS__ }, COUNT_OF(((Str[]){ __VA_ARGS__ })), rows)

/* The first value of such a reply as a number, or `absent`. */
INTERNAL int64_t redis_first_integer(const Rows *, int64_t absent);

/* A key as text: as it is, or if it is not UTF-8, as answers print it. */
INTERNAL const char *redis_key_title(Arena *, Str key);

/* How a type's elements are counted, looked for and read in a fixed order. */
typedef struct {
    const char *name, *title, *element;
    const char *measure, *probe;
    const char *reading, *reading_options[3];
    int group; /* where the order means nothing: how many items of the reply belong together; otherwise 0 */
} KeyType;

/* NULL for a module's type. */
INTERNAL const KeyType *redis_key_type(Str name);

#endif
