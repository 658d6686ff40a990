#include "engine/redis/script.h"

#ifndef AGENTDB_OMIT_REDIS

#include "engine/redis/shapes.h"

enum { REDIS_STOP_MS = 6000 };

bool redis_is_script(const RedisCommand *command) {
    return redis_command_in(command, "EVAL,EVAL_RO,EVALSHA,EVALSHA_RO,FCALL,FCALL_RO");
}

/* A busy server answers BUSY to every command but the one that it is running. So if it has answered two later
 * ones, a turn of its loop apart, and still not ours, the script is ours. */
static RedisScriptFate redis_script_kill(Call *call, RedisNode *helper, const RedisNode *node, Str kind) {
    RespItem reply;
    for (int i = 0; i < 2; i++)
        if (!redis_node_ask(call, helper, REDIS_COMMAND(STR("PING")), &reply))
            return REDIS_SCRIPT_LOOSE;
    if (!redis_link_is_quiet(&node->wire.link))
        return REDIS_SCRIPT_ENDED;
    /* A user who may not PING hears NOPERM from a busy server too. */
    bool is_killed = reply.type == RESP_ERROR &&
                     redis_node_ask(call, helper, REDIS_COMMAND(kind, STR("KILL")), &reply) && str_is(reply.text, "OK");
    return is_killed ? REDIS_SCRIPT_KILLED : REDIS_SCRIPT_LOOSE;
}

RedisScriptFate redis_script_stop(RedisNode *node, const Target *target, const RedisCommand *command) {
    Call call = { 0 };
    call_set_timeout(&call, REDIS_STOP_MS);
    Target login = *target;
    login.database = NULL; /* a busy server refuses SELECT */
    Str kind = redis_command_in(command, "FCALL,FCALL_RO") ? STR("FUNCTION") : STR("SCRIPT");

    RedisScriptFate fate = REDIS_SCRIPT_LOOSE;
    RedisNode *helper = redis_node_new(&call, node->host, node->tls);
    if (helper) {
        if (redis_node_connect(&call, helper, &login))
            fate = redis_script_kill(&call, helper, node, kind);
        redis_node_free(helper);
    }
    arena_free(&call.arena);
    return fate;
}

#endif
