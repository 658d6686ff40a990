/* A value that a person can set and that the saved file keeps: how it is read from text, and printed. */
#ifndef AGENTDB_CONNECTION_PROPERTY_H
#define AGENTDB_CONNECTION_PROPERTY_H

#include "base/json.h"

/* Zero, or NULL, is unset. */
typedef enum {
    PROPERTY_INTEGER, /* an int64_t from 1 to max */
    PROPERTY_WORD,    /* an enum that counts the words of the placeholder from 1 */
    PROPERTY_SSLMODE, /* an SslMode */
    PROPERTY_TEXT,    /* this and the rest are strings */
    PROPERTY_HOST,
    PROPERTY_PATH,
    PROPERTY_SSH,
    PROPERTY_FUNCTIONS, /* this and the next are lists, with commas */
    PROPERTY_RULES,
} PropertyType;

/* Which of a setting's values is the stricter. */
typedef enum {
    STRICTER_NONE,   /* not a setting, or one of TLS, which depends on the target */
    STRICTER_LOWER,  /* a ceiling */
    STRICTER_LATER,  /* the later word; unset stands just before first_strict */
    STRICTER_FEWER,  /* a list of what is let through */
    STRICTER_MORE,   /* a list of what is held back */
    STRICTER_UNKNOWN /* so any change needs a person, and no other connection inherits it */
} Stricter;

typedef struct {
    const char *name;
    size_t offset; /* in the struct that its table describes */
    PropertyType type;
    const char *placeholder; /* what help calls the value: "N", or "allow|ask|deny" */
    const char *help;        /* NULL for one that agentdb derives, and that no person assigns */
    Stricter stricter;
    int64_t max;
    int first_strict;
    const char *unset_word; /* a word that means what an empty value does, or NULL */
    int version;            /* of the saved file's format that brought it; 0 for the first */
} Property;

INLINE void *property_slot(const Property *property, const void *owner) {
    return (char *)owner + property->offset;
}

INTERNAL bool property_is_set(const Property *, const void *owner);
INTERNAL void property_copy(const Property *, void *to, const void *from);

/* Returns NULL, or else what the value should have been. An empty value unsets. */
INTERNAL const char *property_parse(Arena *, const Property *, void *owner, Str value);

/* As property_parse takes it; NULL if it is unset. */
INTERNAL const char *property_text(Arena *, const Property *, const void *owner);

/* A JSON member, unless it is unset. */
INTERNAL void property_add_json(Buffer *, const Property *, const void *owner);

/* Lists with commas, where NULL is empty: a's items that b has (or lacks), and the items of both. */
INTERNAL const char *property_list_filter(Arena *, const char *a, const char *b, bool b_has);
INTERNAL const char *property_list_union(Arena *, const char *a, const char *b);

#endif
