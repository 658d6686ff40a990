/* A reply's items as values, in memory bounded by the cell cap, and without the connection's password. */
#ifndef AGENTDB_ENGINE_REDIS_VALUES_H
#define AGENTDB_ENGINE_REDIS_VALUES_H

#include "engine/driver.h"
#include "engine/redis/shapes.h"
#include "engine/redis/wire.h"

#define REDIS_MASK "***"

typedef struct {
    size_t start, len;
    const char *text;
} RedisName;

typedef struct {
    Call *call;
    RedisWire *wire;
    size_t limit;   /* bytes of a cell that are worth reading; 0 for all */
    Str secrets[2]; /* the password and its hash; empty where there is nothing to hide */
    bool has_masked;
    Buffer scratch, spare;
    Buffer names; /* a RedisName for each name in the map that is being read */
} RedisValues;

INTERNAL void redis_values_start(RedisValues *, Call *, RedisWire *, const Run *);

/* redis_next, with secrets masked. */
INTERNAL bool redis_values_next(RedisValues *, Buffer *room, RespItem *);

/* Makes a value of the item that was just read into room, reading its elements if it is an array. */
INTERNAL bool redis_value_of(RedisValues *, Buffer *room, RespItem, RedisForm, Value *);

#endif
