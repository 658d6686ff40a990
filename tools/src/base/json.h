/* JSON whose numbers stay text, so that none is ever rounded. Nothing here recurses. */
#ifndef AGENTDB_BASE_JSON_H
#define AGENTDB_BASE_JSON_H

#include "base/text.h"

enum { JSON_MAX_DEPTH = 200, JSON_LONGEST_ESCAPE = 6 };

typedef enum { JSON_NULL, JSON_FALSE, JSON_TRUE, JSON_NUMBER, JSON_STRING, JSON_ARRAY, JSON_OBJECT } JsonType;

/* Members keep their order, and repeated keys are all kept. Keys and the text of scalars are copies that
 * end in NUL (and may hold one); the text of an array or object points into the source. */
typedef struct Json {
    JsonType type;
    uint32_t count; /* of elements or members */
    Str key;        /* decoded; ptr is NULL outside an object */
    Str text;       /* a string decoded; anything else as written */
    const struct Json *first, *next, *parent;
} Json;

typedef struct {
    const char *message; /* constant text, such as "expected a colon" */
    size_t offset;       /* in bytes */
} JsonError;

/* Exactly one value, in valid UTF-8, by RFC 8259. On failure returns NULL and fills error, which may be NULL. */
INTERNAL const Json *json_parse(Arena *, Str source, JsonError *error);

/* The accessors accept NULL and values of another type, and then give NULL or false. */
INTERNAL const Json *json_get(const Json *object, const char *key); /* the last member of that name */
INTERNAL const char *json_string(const Json *);                     /* NULL too if it holds a NUL */
INTERNAL bool json_integer(const Json *, int64_t *);
INLINE bool json_is(const Json *value, JsonType type) {
    return value && value->type == type;
}

/* The text of a value of any type; empty for NULL. */
INLINE Str json_text(const Json *value) {
    return value ? value->text : STR("");
}

/* A member that json_string takes, or else empty; and one whose text is a number, in quotes or not. */
INTERNAL Str json_get_string(const Json *object, const char *key);
INTERNAL double json_get_number(const Json *object, const char *key, double otherwise);

INLINE const Json *json_first(const Json *container) {
    return container ? container->first : NULL;
}

#define JSON_EACH(child, container) for (const Json *child = json_first(container); (child); (child) = (child)->next)

/* The node after this one in document order, within root; NULL at the end. */
INTERNAL const Json *json_walk(const Json *root, const Json *node);

/* Writing. A byte that is not UTF-8 becomes U+FFFD, so the output is always JSON. */
INTERNAL void json_add_string(Buffer *, Str);
INTERNAL void json_add_escaped(Buffer *, Str); /* the same without the quotes */
INTERNAL void json_add_string_or_null(Buffer *, const char *);
INTERNAL void json_add_value(Buffer *, const Json *); /* compact, on one line */
INTERNAL Str json_compact(Arena *, const Json *);     /* the same as a text of its own */

/* Bytes, as a string of \x and their digits; and text, which is shown that way unless it is UTF-8. */
INTERNAL void json_add_hex(Buffer *, Str bytes);
INTERNAL void json_add_string_or_hex(Buffer *, Str);

/* Starts an element, or a member up to its colon, with the comma that the text so far calls for. */
INTERNAL void json_add_comma(Buffer *);
INTERNAL void json_add_key(Buffer *, const char *key);

/* Starts a member up to its opening bracket; with a NULL key, an element. */
INTERNAL void json_open_array(Buffer *, const char *key);
INTERNAL void json_open_object(Buffer *, const char *key);

/* Whole members. A NULL string leaves the member out, as does a flag that is not set. */
INTERNAL void json_add_string_member(Buffer *, const char *key, const char *value);
INTERNAL void json_add_integer_member(Buffer *, const char *key, int64_t value);
INTERNAL void json_add_boolean_member(Buffer *, const char *key, bool value);
INTERNAL void json_add_flag_member(Buffer *, const char *key, bool is_set);
INTERNAL void json_add_text_member(Buffer *, const char *key, Str text);
INTERNAL void json_add_value_member(Buffer *, const char *key, const Json *);
INTERNAL void json_add_time_member(Buffer *, const char *key, int64_t wall_ms); /* as clock_add_iso has it */

/* Copies JSON text compactly, with the numbers that a double would change as strings. Returns false and adds
 * nothing if source is not JSON. */
INTERNAL bool json_add_exact(Buffer *, Str source);

#endif
