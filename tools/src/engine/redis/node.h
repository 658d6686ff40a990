/* One Redis server that we are logged in to, and what we ask it on our own account. */
#ifndef AGENTDB_ENGINE_REDIS_NODE_H
#define AGENTDB_ENGINE_REDIS_NODE_H

#include "engine/redis/wire.h"

typedef enum { REDIS_MODE_UNKNOWN, REDIS_MODE_ALONE, REDIS_MODE_CLUSTER } RedisMode;

/* It owns its memory, so it outlives the call. */
typedef struct RedisNode {
    struct RedisNode *next; /* for its owner's list */
    Arena arena;
    Host host;
    Tls tls;
    RedisMode mode;
    RedisWire wire;
} RedisNode;

/* Not yet connected. NULL when out of memory. */
INTERNAL RedisNode *redis_node_new(Call *, Host, Tls);
INTERNAL void redis_node_free(RedisNode *);

/* Connects, logs in and selects the database, in at most one round trip. It waits for the answer, since a
 * command sent along would run after a failure too: as the default user, or in database 0. */
INTERNAL bool redis_node_connect(Call *, RedisNode *, const Target *);

/* Gives the first item of a command's reply, and skips the others. */
INTERNAL bool redis_node_ask(Call *, RedisNode *, RedisCommand, RespItem *);

/* Finds out, once, whether the node is part of a cluster. The mode stays unknown if the server will not say. */
INTERNAL bool redis_node_learn_mode(Call *, RedisNode *);

/* Turns the bare cause of a failure on the wire into an error that names the server. Returns false. */
INTERNAL bool redis_node_failed(Call *, RedisNode *, const Target *);

/* Fails the call with an error that the server gave, its first word as the code. */
INTERNAL bool redis_node_refused(Call *, RedisNode *, const Target *, const char *text);

#endif
