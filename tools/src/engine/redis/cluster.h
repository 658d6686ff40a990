/* Redis Cluster: a node that does not hold a command's keys runs nothing, and names the node that does. */
#ifndef AGENTDB_ENGINE_REDIS_CLUSTER_H
#define AGENTDB_ENGINE_REDIS_CLUSTER_H

#include "engine/redis/node.h"

typedef struct {
    Host host;
    bool is_ask; /* the key is in transit, and its new node serves it only straight after ASKING */
} RedisRedirect;

/* Whether the error that a node gave for a command is a real MOVED or ASK. False after a failure too. */
INTERNAL bool redis_is_redirected(Call *, RedisNode *, const RedisCommand *, const char *error, RedisRedirect *);

/* The node at host, connected, and kept in the list that starts at home. NULL after a failure. */
INTERNAL RedisNode *redis_cluster_node(Call *, RedisNode *home, const Target *, Host);

/* Whether the command has no key to be routed by, and so is about one node of a cluster. */
INTERNAL bool redis_covers_one_node(const RedisCommand *);

#endif
