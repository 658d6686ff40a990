/* Commands out and replies in, in the protocol that every Redis speaks (RESP2). A reply is read an item at a
 * time, because hiredis's reader holds a whole string in memory, and in 0.14 nests only seven deep. */
#ifndef AGENTDB_ENGINE_REDIS_WIRE_H
#define AGENTDB_ENGINE_REDIS_WIRE_H

#include "base/buffer.h"
#include "engine/redis/link.h"
#include "guard/statement.h"

/* Zero is closed. */
typedef struct {
    RedisLink link;
    bool has_answered; /* it has shown itself to be a Redis server */
    int64_t owed;      /* items that are announced or asked for, and unread */
    int64_t unwanted;  /* the first so many of them are to be skipped, with all that they hold */
    size_t unread;     /* bytes of the last string that are to be skipped */
} RedisWire;

typedef enum { RESP_NIL, RESP_NIL_ARRAY, RESP_STRING, RESP_ERROR, RESP_INTEGER, RESP_ARRAY } RespType;

typedef struct {
    RespType type;
    int64_t count; /* an array's elements, which are the items that follow */
    Str text;
    bool is_partial;
} RespItem;

#define REDIS_COMMAND(...) ((RedisCommand){ (Str[]){ __VA_ARGS__ }, COUNT_OF(((Str[]){ __VA_ARGS__ })) })

/* Sends the commands together. Each gets a reply, in order. */
INTERNAL bool redis_send(Call *, RedisWire *, const RedisCommand *, size_t count);

/* Reads the next item. Its text replaces what room held, and stops at limit bytes (0 for no limit). What is
 * left out is not even received, unless a later item is asked for. */
INTERNAL bool redis_next(Call *, RedisWire *, Buffer *room, size_t limit, RespItem *);

/* Gives up on the items that come before the last `owed`. */
INTERNAL void redis_skip_to(RedisWire *, int64_t owed);

/* Whether the next command's reply would be the next thing read. */
INTERNAL bool redis_wire_is_idle(const RedisWire *);

INTERNAL void redis_wire_close(RedisWire *);

#endif
