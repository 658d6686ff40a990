#include "engine/redis/node.h"

#ifndef AGENTDB_OMIT_REDIS

#include <stdlib.h>

enum { REDIS_ANSWER_BYTES = 4096 };

/* By how the server's error starts; the first match decides. */
static const struct {
    const char *start;
    bool is_about_login;
    const char *hint;
} redis_errors[] = {
    { "NOAUTH", true, "The server needs a password. In a URI it stands as redis://:PASSWORD@host." },
    { "WRONGPASS", true, "Check the user and the password. In a URI, a password alone stands after a colon." },
    { "DENIED", true, "The server is in protected mode. Ask its owner to set a password." },
    { "ERR max number of clients", true, "Try again when other clients have left." },
    { "ERR AUTH <password> called without", true, "The server has no password. Leave it out." },
    { "ERR Client sent AUTH, but", true, "The server has no password. Leave it out." },
    { "ERR wrong number of arguments for 'auth'", true, "Servers before Redis 6 have no users. Give only a password." },
    { "ERR DB index is out of range", false, "Databases are numbered from 0, and by default there are 16." },
    { "ERR SELECT is not allowed in cluster", true, "A cluster has only database 0." },
    { "NOPERM", false, "This Redis user may not do that. Use another command or key, or ask the user." },
    { "READONLY", false, "This server is a replica. Connect to its primary to write." },
    { "BUSY ", false, "Another client's script is running. Try again when it has ended." },
    { "LOADING", false, "The server is still starting. Try again shortly." },
    { "OOM", false, "The server has reached its maxmemory, and takes no more data." },
    { "NOSCRIPT", false, "The server does not have that script. Send its text with EVAL." },
    { "CROSSSLOT", false, "In a cluster, one command's keys must share a slot. Send one command for each key." },
    { "TRYAGAIN", false, "These keys are moving between nodes, and nothing ran. Try again shortly." },
    { "CLUSTERDOWN", false, "Part of the cluster is not being served. CLUSTER INFO shows its state." },
    { "ERR unknown command", false, "Check the spelling. The server may be older than the command, or disable it." },
    { "ERR wrong number of arguments", false, "Check the command's form. An argument with a space needs quotes." },
};

RedisNode *redis_node_new(Call *call, Host host, Tls tls) {
    RedisNode *node = calloc(1, sizeof *node);
    if (node) {
        node->host = (Host){ arena_string(&node->arena, str_of(host.name)), host.port };
        node->tls = (Tls){ tls.level, arena_string(&node->arena, str_of(tls.roots_file)) };
        if (!node->arena.exhausted)
            return node;
        redis_node_free(node);
    }
    call_out_of_memory(call);
    return NULL;
}

void redis_node_free(RedisNode *node) {
    redis_wire_close(&node->wire);
    arena_free(&node->arena);
    free(node);
}

/* The target, with this node as its only host. */
static Target redis_node_target(RedisNode *node, const Target *target) {
    Target own = *target;
    own.hosts = &node->host;
    own.host_count = 1;
    return own;
}

/* A server that wants more of TLS than it gets just hangs up, and its alert is often lost in the reset. */
static const char *redis_hang_up_hint(Call *call, const RedisNode *node, const Target *target) {
    if (node->tls.level == TLS_OFF)
        return tls_hint(call, target, TLS_FAULT_DEMANDED);
    return target->sslcert ? "Check that the server trusts the client certificate."
                           : "The server may want a client certificate: add sslcert=FILE and sslkey=FILE to the URI.";
}

bool redis_node_failed(Call *call, RedisNode *node, const Target *target) {
    Target own = redis_node_target(node, target);
    Error cause = call->error;
    if (cause.code)
        return false;
    if (cause.kind == ERROR_TIMEOUT && cause.hint && !node->wire.link.is_shaking_hands)
        cause.hint = call->error.hint =
            arena_printf(&call->arena, "%s, or raise %s.",
                         node->wire.has_answered ? "Ask for less at a time"
                                                 : "Check the host and port, and that the server is not stuck",
                         call_argument_name(call, "timeout"));
    if (cause.kind != ERROR_CONNECTION && (cause.kind != ERROR_TIMEOUT || node->wire.has_answered))
        return false;

    call->error = (Error){ .kind = ERROR_NONE };
    if (node->wire.has_answered)
        return call_fail(call, ERROR_CONNECTION, "Check that the server is running, and try again.",
                         "lost the connection to %s: %s", target_describe(&call->arena, &own), cause.message);
    target_fail(call, &own, cause.message,
                cause.hint || cause.kind != ERROR_CONNECTION ? cause.hint : redis_hang_up_hint(call, node, &own));
    call->error.kind = cause.kind;
    return false;
}

static bool redis_fail_with_text(Call *call, const Target *target, const char *text, bool is_about_login) {
    const char *hint = NULL;
    for (size_t i = 0; i < COUNT_OF(redis_errors) && !hint; i++)
        if (str_starts_with(str_of(text), redis_errors[i].start)) {
            hint = redis_errors[i].hint;
            is_about_login |= redis_errors[i].is_about_login;
        }
    const char *message = target_mask_password(&call->arena, target, text);
    if (is_about_login)
        target_fail(call, target, message, hint);
    else
        call_fail(call, ERROR_DATABASE, hint, "%s", message);

    /* A script's own error need not start with a code. */
    size_t len = strspn(message, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_");
    if (len > 1 && (message[len] == ' ' || !message[len]))
        call->error.code = arena_string(&call->arena, (Str){ message, len });
    return false;
}

bool redis_node_refused(Call *call, RedisNode *node, const Target *target, const char *text) {
    Target own = redis_node_target(node, target);
    return redis_fail_with_text(call, &own, text, false);
}

static bool redis_node_log_in(Call *call, RedisNode *node, const Target *target) {
    Target own = redis_node_target(node, target);
    Str user = str_of(target->user), password = str_of(target->password), database = str_of(target->database);
    const RedisCommand as_user = REDIS_COMMAND(STR("AUTH"), user, password);
    const RedisCommand as_default = REDIS_COMMAND(STR("AUTH"), password);
    const RedisCommand choice = REDIS_COMMAND(STR("SELECT"), database);
    RedisCommand login[2];
    size_t count = 0;
    if (password.len || (user.len && !str_is(user, "default")))
        login[count++] = user.len ? as_user : as_default;
    if (database.len && !str_is(database, "0"))
        login[count++] = choice;

    if (!redis_link_open(call, &node->wire.link, &own, &node->tls) || !redis_send(call, &node->wire, login, count))
        return redis_node_failed(call, node, target);
    Buffer room = { .arena = &call->arena };
    for (RespItem reply; count > 0; count--) {
        if (!redis_next(call, &node->wire, &room, REDIS_ANSWER_BYTES, &reply))
            return redis_node_failed(call, node, target);
        if (!str_is(reply.text, "OK"))
            return redis_fail_with_text(call, &own, reply.text.ptr, true);
    }
    return true;
}

bool redis_node_connect(Call *call, RedisNode *node, const Target *target) {
    redis_wire_close(&node->wire);
    if (redis_node_log_in(call, node, target))
        return true;
    redis_wire_close(&node->wire);
    return false;
}

/* Reads a whole reply: its first item, and whether any item holds the word. */
static bool redis_node_search(Call *call, RedisNode *node, RedisCommand command, RespItem *first, const char *word,
                              bool *is_found) {
    Buffer room = { .arena = &call->arena };
    if (!redis_send(call, &node->wire, &command, 1) || !redis_next(call, &node->wire, &room, REDIS_ANSWER_BYTES, first))
        return false;
    *is_found = str_contains(first->text, word);
    for (RespItem item; node->wire.owed > 0; *is_found |= str_is(item.text, word))
        if (!redis_next(call, &node->wire, &room, REDIS_ANSWER_BYTES, &item))
            return false;
    return true;
}

bool redis_node_ask(Call *call, RedisNode *node, RedisCommand command, RespItem *reply) {
    Buffer room = { .arena = &call->arena };
    if (!redis_send(call, &node->wire, &command, 1) || !redis_next(call, &node->wire, &room, REDIS_ANSWER_BYTES, reply))
        return false;
    redis_skip_to(&node->wire, 0);
    return true;
}

/* No ACL can deny HELLO, but servers before Redis 6 lack it. */
bool redis_node_learn_mode(Call *call, RedisNode *node) {
    if (node->mode != REDIS_MODE_UNKNOWN)
        return true;
    RespItem reply;
    bool is_cluster;
    if (!redis_node_search(call, node, REDIS_COMMAND(STR("HELLO"), STR("2")), &reply, "cluster", &is_cluster))
        return false;
    if (reply.type == RESP_ERROR && !redis_node_search(call, node, REDIS_COMMAND(STR("INFO"), STR("cluster")), &reply,
                                                       "cluster_enabled:1", &is_cluster))
        return false;
    if (reply.type != RESP_ERROR)
        node->mode = is_cluster ? REDIS_MODE_CLUSTER : REDIS_MODE_ALONE;
    return true;
}

#endif
