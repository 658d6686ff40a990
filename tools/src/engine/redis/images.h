/* Keys as an undo record holds them: the server's own DUMP, and the moment at which they expire. Equal values can
 * dump differently, so each image also describes its value in a way that does not depend on how it is stored. */
#ifndef AGENTDB_ENGINE_REDIS_IMAGES_H
#define AGENTDB_ENGINE_REDIS_IMAGES_H

#include "engine/redis/node.h"
#include "engine/undo/keyed.h"

typedef enum { IMAGE_KEY, IMAGE_TYPE, IMAGE_VALUE, IMAGE_EXPIRY, IMAGE_DUMP, IMAGE_COLUMNS } RedisImageColumn;

enum { REDIS_IMAGE_REPLIES = 3 }; /* for each key */

INTERNAL const KeyedForm *redis_image_form(void);

/* The keys of one command, on the node that has them. */
typedef struct {
    Call *call;
    const Target *target;
    RedisNode *node;
    KeyedRows rows;
} RedisKeys;

/* Sends the commands whose replies make an image of each key. */
INTERNAL bool redis_ask_for_images(RedisKeys *);

/* Reads those replies into each row's `now`. It keeps the description that `now` had, if the dump is the same. */
INTERNAL bool redis_read_images(RedisKeys *);

/* Gives each `now` that lacks one its description, unless the key has changed since. */
INTERNAL bool redis_describe_images(RedisKeys *);

/* All three. */
INTERNAL bool redis_take_images(RedisKeys *);

/* Reads so many replies. The first error among them fails the call. */
INTERNAL bool redis_expect_replies(RedisKeys *, size_t count);

/* Sends one command, and waits until it is not refused. */
INTERNAL bool redis_order(RedisKeys *, RedisCommand);

/* UndoMethods.show */
INTERNAL Value redis_show_image(Arena *, const UndoTable *, size_t column, Value);

#endif
