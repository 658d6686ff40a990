/* A script outlives its client and holds up every other, so one that we give up on has to be stopped. */
#ifndef AGENTDB_ENGINE_REDIS_SCRIPT_H
#define AGENTDB_ENGINE_REDIS_SCRIPT_H

#include "engine/redis/node.h"

typedef enum {
    REDIS_SCRIPT_KILLED, /* it had written nothing, or the server would have refused */
    REDIS_SCRIPT_ENDED,  /* by itself, in the meantime */
    REDIS_SCRIPT_LOOSE,  /* it may still be running */
} RedisScriptFate;

INTERNAL bool redis_is_script(const RedisCommand *);

/* Stops the script that the node has not answered, and never another client's. The server listens again only
 * once a script has run for busy-reply-threshold, 5 s by default, so this can take that long. */
INTERNAL RedisScriptFate redis_script_stop(RedisNode *, const Target *, const RedisCommand *);

#endif
