/* The Redis driver. Redis has no transaction to roll back and no read-only mode, so reads and writes differ
 * only in what a failure means. */
#include "engine/redis/driver.h"
#include "engine/redis/engine.h"

#ifndef AGENTDB_OMIT_REDIS

#include "engine/redis/cluster.h"
#include "engine/redis/rows.h"
#include "engine/redis/script.h"
#include "engine/redis/shapes.h"
#include "engine/redis/undo.h"
#include "engine/session.h"
#include "engine/writes.h"
#include "render/terminal.h"

#include <stdlib.h>

enum { REDIS_MAX_REDIRECTS = 5, REDIS_HINTED_KEYS = 4, REDIS_HINTED_KEY_CHARACTERS = 200 };

/* Every command starts at home, so a scan's position always goes back to the node that gave it. */
typedef struct {
    Conn conn;
    RedisNode *home; /* followed by the nodes that redirects have led to */
} RedisConn;

static void redis_close(Conn *conn) {
    for (RedisNode *node = ((RedisConn *)conn)->home, *next; node; node = next) {
        next = node->next;
        redis_node_free(node);
    }
    free(conn);
}

static Conn *redis_open(Call *call, const Target *target, const Tls *tls) {
    for (size_t i = 0; i < target->host_count; i++) {
        call->error = (Error){ .kind = ERROR_NONE };
        RedisNode *node = redis_node_new(call, target->hosts[i], *tls);
        if (!node)
            return NULL;
        if (redis_node_connect(call, node, target)) {
            RedisConn *redis = malloc(sizeof *redis);
            if (redis) {
                *redis = (RedisConn){ .home = node };
                return &redis->conn;
            }
            call_out_of_memory(call);
        }
        redis_node_free(node);
        if (call->error.kind != ERROR_CONNECTION || call->error.code)
            return NULL;
    }
    call_fail(call, ERROR_VALIDATION, NULL, "cannot connect to Redis without a host");
    return NULL;
}

static bool redis_is_alive(Conn *conn) {
    return redis_wire_is_idle(&((RedisConn *)conn)->home->wire);
}

/* ---- The hint for WRONGTYPE */

static void redis_describe_key(Buffer *hint, Str key, Str type) {
    static const struct {
        const char *type, *title, *readers;
    } types[] = {
        { "string", "string", "GET" },
        { "list", "list", "LRANGE key 0 -1" },
        { "hash", "hash", "HGETALL or HSCAN" },
        { "set", "set", "SMEMBERS or SSCAN" },
        { "zset", "sorted set (zset)", "ZRANGE key 0 -1 WITHSCORES or ZSCAN" },
        { "stream", "stream", "XRANGE key - +" },
        { "ReJSON-RL", "JSON document", "JSON.GET" },
    };
    buffer_add_string(hint, hint->len ? " The key \"" : "The key \"");
    terminal_add_line(hint, utf8_prefix(key, REDIS_HINTED_KEY_CHARACTERS));
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (str_is(type, types[i].type)) {
            buffer_printf(hint, "\" holds a %s: read it with %s.", types[i].title, types[i].readers);
            return;
        }
    buffer_printf(hint, "\" holds a value of type %.*s.", STR_ARG(type));
}

/* The server knows which words are keys. For a user who may not ask it, the first argument has to do. */
static size_t redis_find_keys(Call *call, RedisNode *node, const RedisCommand *command, Str keys[REDIS_HINTED_KEYS]) {
    RedisCommand question = { ARENA_ARRAY(&call->arena, Str, command->count + 2), command->count + 2 };
    if (!question.words || command->count < 2)
        return 0;
    question.words[0] = STR("COMMAND");
    question.words[1] = STR("GETKEYS");
    memcpy(question.words + 2, command->words, command->count * sizeof(Str));
    Buffer room = { .arena = &call->arena };
    RespItem reply, key;
    if (!redis_send(call, &node->wire, &question, 1) || !redis_next(call, &node->wire, &room, 0, &reply))
        return 0;
    keys[0] = command->words[1];
    size_t count = 0;
    for (; count < REDIS_HINTED_KEYS && node->wire.owed > 0; count++) {
        if (!redis_next(call, &node->wire, &room, 0, &key))
            return 0;
        keys[count] = arena_copy(&call->arena, key.text);
    }
    redis_skip_to(&node->wire, 0);
    return reply.type == RESP_ARRAY ? count : 1;
}

/* It asks on a call of its own, so that no failure here replaces the error. */
static const char *redis_wrong_type_hint(Call *call, RedisNode *node, const Run *run) {
    Call aside = { .cancel = call->cancel, .deadline = call->deadline };
    Buffer hint = { .arena = &call->arena };
    Str keys[REDIS_HINTED_KEYS];
    size_t count = redis_find_keys(&aside, node, &run->statement->redis, keys);
    RespItem type;
    for (size_t i = 0; i < count && redis_node_ask(&aside, node, REDIS_COMMAND(STR("TYPE"), keys[i]), &type); i++)
        if (type.type == RESP_STRING && !str_is(type.text, "none"))
            redis_describe_key(&hint, keys[i], type.text);
    if (!call_ok(&aside))
        redis_wire_close(&node->wire);
    call->arena.exhausted |= aside.arena.exhausted;
    arena_free(&aside.arena);
    return hint.len ? target_mask_password(&call->arena, run->target, buffer_text(&hint).ptr)
                    : "TYPE shows what a key holds.";
}

/* ---- Running a command */

/* What is asked before the command, where it is needed. None of it has an effect that lasts. */
static bool redis_prepare(Call *call, RedisNode *node, Run *run, bool may_write, bool is_ask) {
    if (redis_covers_one_node(&run->statement->redis)) {
        if (!redis_node_learn_mode(call, node))
            return false;
        if (node->mode == REDIS_MODE_CLUSTER)
            redis_add_notice(call, run,
                             arena_printf(&call->arena,
                                          "This covers only one node of a Redis Cluster, %s:%d. For the whole cluster, "
                                          "repeat it on each primary that CLUSTER NODES lists.",
                                          node->host.name, node->host.port));
    }
    RespItem reply;
    if (is_ask)
        return redis_node_ask(call, node, REDIS_COMMAND(STR("ASKING")), &reply) &&
               (reply.type != RESP_ERROR || redis_node_refused(call, node, run->target, reply.text.ptr));
    /* A write goes only to a server that is known to listen, or every wrong port would be an unknown outcome. */
    return !may_write || node->wire.has_answered || redis_node_ask(call, node, REDIS_COMMAND(STR("PING")), &reply);
}

/* The command was sent and no reply has begun. Closing the connection is what ends a blocking command. */
static bool redis_unanswered(Call *call, RedisNode *node, const Run *run, bool may_write) {
    static const char *const fates[] = {
        [REDIS_SCRIPT_KILLED] = "the script was stopped before it wrote anything",
        [REDIS_SCRIPT_ENDED] = "the script is no longer running",
        [REDIS_SCRIPT_LOOSE] = "the script could not be stopped and may still hold up the server",
    };
    const RedisCommand *command = &run->statement->redis;
    redis_node_failed(call, node, run->target);
    if (call->error.kind == ERROR_TIMEOUT && redis_is_script(command)) {
        RedisScriptFate fate = redis_script_stop(node, run->target, command);
        call->error.message = arena_printf(&call->arena, "%s, and %s", call->error.message, fates[fate]);
        may_write &= fate != REDIS_SCRIPT_KILLED;
    }
    return may_write ? write_outcome_is_unknown(call, call->error.message) : false;
}

/* Runs the command on one node. True with *refusal set: the server answered with that error. With a recording, the
 * command has been queued among its images. */
static bool redis_attempt(Call *call, RedisNode *node, Run *run, bool may_write, RedisKeys *recording,
                          const char **refusal) {
    /* The server runs a command only when it has all of it, so a failure to send changes nothing. */
    if (!redis_send(call, &node->wire, recording ? &REDIS_COMMAND(STR("EXEC")) : &run->statement->redis, 1))
        return redis_node_failed(call, node, run->target);
    if (!redis_link_receive(call, &node->wire.link))
        return redis_unanswered(call, node, run, may_write);
    bool is_refused = node->wire.link.received.ptr[0] == '-';
    if ((!recording || is_refused || redis_recording_read_before(recording)) &&
        redis_deliver(call, &node->wire, run, refusal)) {
        if (recording && !is_refused)
            redis_recording_finish(run, recording);
        return true;
    }
    redis_node_failed(call, node, run->target);
    if (may_write && is_refused)
        return write_outcome_is_unknown(call, call->error.message);
    if (may_write) {
        call->error.message =
            arena_printf(&call->arena, "the write ran, but its reply is lost: %s", call->error.message);
        call->error.remains = REMAINS_SOME;
        call->error.hint = "Do not repeat it. Read the data to see what it did.";
    }
    return false;
}

static bool redis_fail_refused(Call *call, RedisNode *node, const Run *run, const char *refusal) {
    redis_node_refused(call, node, run->target, refusal);
    if (str_is(str_of(call->error.code), "WRONGTYPE"))
        call->error.hint = redis_wrong_type_hint(call, node, run);
    return false;
}

static bool redis_fail_redirected(Call *call) {
    return call_fail(call, ERROR_CONNECTION, "Nothing ran. Try again when the cluster has settled.",
                     "could not find the key's node in %d redirects", REDIS_MAX_REDIRECTS);
}

/* A key in transit is served only one command at a time, so for this its node is the one that redirects. */
RedisNode *redis_node_of_key(Call *call, Conn *conn, const Target *target, Str key) {
    RedisNode *home = ((RedisConn *)conn)->home, *node = home;
    const RedisCommand probe = REDIS_COMMAND(STR("TYPE"), key);
    RedisRedirect redirect;
    RespItem reply;
    for (int redirects = 0; node && redirects <= REDIS_MAX_REDIRECTS; redirects++) {
        if (!redis_node_ask(call, node, probe, &reply)) {
            redis_node_failed(call, node, target);
            redis_wire_close(&node->wire);
            return NULL;
        }
        if (reply.type != RESP_ERROR || !redis_is_redirected(call, node, &probe, reply.text.ptr, &redirect))
            return call_ok(call) ? node : NULL;
        node = redis_cluster_node(call, home, target, redirect.host);
    }
    redis_fail_redirected(call);
    return NULL;
}

static void redis_run_recorded(Call *call, Conn *conn, Run *run, RedisNode **node) {
    RedisKeys recording;
    const char *refusal = NULL;
    bool has_begun = redis_recording_begin(call, conn, run, &recording);
    *node = recording.node;
    if (has_begun && redis_attempt(call, *node, run, true, &recording, &refusal) && refusal)
        redis_fail_refused(call, *node, run, refusal);
    if (!has_begun && *node) {
        redis_node_failed(call, *node, run->target);
        redis_wire_close(&(*node)->wire); /* which discards what was queued */
    }
}

/* Follows redirects. *node is left at the last one that was used, or is NULL. */
static bool redis_route(Call *call, RedisNode *home, Run *run, bool may_write, RedisNode **node) {
    RedisRedirect redirect = { .is_ask = false };
    for (int redirects = 0; *node; redirects++) {
        const char *refusal = NULL;
        if (!redis_prepare(call, *node, run, may_write, redirect.is_ask))
            return redis_node_failed(call, *node, run->target);
        if (!redis_attempt(call, *node, run, may_write, NULL, &refusal))
            return false;
        if (!refusal)
            return true;
        if (redirects == REDIS_MAX_REDIRECTS)
            return redis_fail_redirected(call);
        if (!redis_is_redirected(call, *node, &run->statement->redis, refusal, &redirect)) {
            if (call->error.kind != ERROR_INTERNAL)
                call->error = (Error){ .kind = ERROR_NONE };
            return redis_fail_refused(call, *node, run, refusal);
        }
        *node = redis_cluster_node(call, home, run->target, redirect.host);
    }
    return false;
}

static bool redis_run(Call *call, Conn *conn, Run *run, bool may_write) {
    RedisNode *home = ((RedisConn *)conn)->home, *last = home;
    if (run->capture)
        redis_run_recorded(call, conn, run, &last);
    else
        redis_route(call, home, run, may_write, &last);

    /* Closing is the one reset that covers whatever a command that the guard does not know may have set. */
    bool is_failed = !call_ok(call) && !call->error.code;
    bool may_leave_state = run->statement->verdict.class > CLASS_WRITE && !redis_is_script(&run->statement->redis);
    if (last && (is_failed || may_leave_state || last->wire.owed || last->wire.unread))
        redis_wire_close(&last->wire);
    conn->is_spent = !home->wire.link.is_open || call->error.kind == ERROR_CONNECTION;
    return call_ok(call);
}

static bool redis_read(Call *call, Conn *conn, Run *run) {
    return redis_run(call, conn, run, false);
}

static bool redis_write(Call *call, Conn *conn, Run *run) {
    bool may_write = run->statement->verdict.class != CLASS_UNPROVEN &&
                     !redis_command_in(&run->statement->redis, "EVAL_RO,EVALSHA_RO,FCALL_RO,XREAD");
    return redis_run(call, conn, run, may_write);
}

static bool redis_can_be_limited(Session *session, const Statement *statement, int64_t max_affected_rows) {
    (void)statement, (void)max_affected_rows;
    return write_cannot_be_limited(session->call, "Redis cannot roll a command back");
}

const Driver *redis_driver(void) {
    static const Driver driver = {
        .open = redis_open,
        .read = redis_read,
        .write = redis_write,
        .can_be_limited = redis_can_be_limited,
        .is_alive = redis_is_alive,
        .close = redis_close,
    };
    return &driver;
}

#endif
