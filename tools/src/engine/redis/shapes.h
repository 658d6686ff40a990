/* How each command's reply divides into rows and columns, which the protocol itself does not say. */
#ifndef AGENTDB_ENGINE_REDIS_SHAPES_H
#define AGENTDB_ENGINE_REDIS_SHAPES_H

#include "guard/statement.h"

enum { REDIS_MAX_COLUMNS = 12 };

typedef enum {
    REDIS_ANY,
    REDIS_STRING,
    REDIS_INTEGER,
    REDIS_SCORE, /* a double, sent as a string */
    REDIS_ARRAY,
    REDIS_MAP, /* names and values in turn */
} RedisForm;

typedef enum {
    REDIS_FLAT,     /* [a, b, a, b, …] */
    REDIS_TUPLES,   /* [[a, b], [a, b], …] */
    REDIS_LINES,    /* one string, with a row on each line */
    REDIS_SECTIONS, /* one string, with "# section" lines and "field:value" lines */
} RedisLayout;

/* What stands around the rows. A key is the first column of each row that comes with it. */
typedef enum {
    REDIS_BARE,
    REDIS_AFTER_POSITION, /* [position, rows] */
    REDIS_AFTER_KEY,      /* [key, rows] */
    REDIS_BY_KEY,         /* [[key, rows], [key, rows], …] */
} RedisWrapping;

typedef struct {
    const char *name;
    RedisForm form;
} RedisColumn;

typedef struct {
    RedisLayout layout;
    RedisWrapping wrapping;
    RedisColumn columns[REDIS_MAX_COLUMNS]; /* up to one without a name */
} RedisShape;

INTERNAL const RedisShape *redis_shape_of(const RedisCommand *);

/* A row per element, which fits any reply. */
INTERNAL const RedisShape *redis_plain_shape(void);

/* Whether the command is in a list such as "KEYS,CONFIG GET", in any case. */
INTERNAL bool redis_command_in(const RedisCommand *, const char *list);

#endif
