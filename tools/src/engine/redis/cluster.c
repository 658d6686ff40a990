#include "engine/redis/cluster.h"

#ifndef AGENTDB_OMIT_REDIS

#include "base/number.h"
#include "connection/host.h"
#include "engine/redis/script.h"
#include "engine/redis/shapes.h"

enum { REDIS_MAX_NODES = 16 };

bool redis_covers_one_node(const RedisCommand *command) {
    if (redis_is_script(command))
        return command->count > 2 && str_is(command->words[2], "0");
    return redis_command_in(command, "SCAN,KEYS,DBSIZE,RANDOMKEY,FLUSHALL,FLUSHDB,INFO,CONFIG,CLIENT,ACL,SLOWLOG,"
                                     "COMMANDLOG,LATENCY,PUBSUB,SCRIPT,FUNCTION,MODULE,MEMORY STATS,MEMORY DOCTOR,"
                                     "MEMORY PURGE,SAVE,BGSAVE,BGREWRITEAOF,LASTSAVE,CLUSTER COUNTKEYSINSLOT,"
                                     "CLUSTER GETKEYSINSLOT");
}

/* "MOVED 3999 10.0.0.7:6381". IPv6 comes without brackets, and no host at all means the sender's. */
static bool redis_parse_redirect(Call *call, const RedisNode *sender, const char *error, RedisRedirect *redirect) {
    Str text = str_of(error), slot, address;
    redirect->is_ask = str_take(&text, "ASK ");
    if ((!redirect->is_ask && !str_take(&text, "MOVED ")) || !str_cut(text, ' ', &slot, &address))
        return false;
    const char *colon = strrchr(address.ptr, ':');
    int64_t port;
    if (!colon || !number_to_integer(str_of(colon + 1), &port) || port < 1 || port > UINT16_MAX)
        return false;
    Str name = colon == address.ptr ? str_of(sender->host.name) : (Str){ address.ptr, (size_t)(colon - address.ptr) };
    redirect->host = (Host){ arena_string(&call->arena, name), (int)port };
    return call_ok(call) && !host_is_socket(&redirect->host) && host_name_is_valid(name);
}

/* A script can return any error that it likes, after writing. Following that would run it twice, and would
 * take the password wherever it said. So the server must redirect a plain read of its first key alike. */
bool redis_is_redirected(Call *call, RedisNode *node, const RedisCommand *command, const char *error,
                         RedisRedirect *redirect) {
    if (!redis_parse_redirect(call, node, error, redirect))
        return false;
    if (!redis_is_script(command))
        return true;
    RespItem reply;
    return command->count > 3 && redis_node_ask(call, node, REDIS_COMMAND(STR("EXISTS"), command->words[3]), &reply) &&
           reply.type == RESP_ERROR && str_is(reply.text, error);
}

/* The new host is judged as if it had been configured, but never gets less protection than home has. */
static bool redis_redirect_tls(Call *call, const RedisNode *home, const Target *there, Tls *tls) {
    bool starts_local = host_is_socket(&home->host) || host_is_loopback(&home->host),
         ends_local = hosts_are_local(there);
    if (there->ssh)
        return target_fail(call, there, "cannot follow a cluster's redirect through a tunnel",
                           "Save a connection to that node.");
    if (ends_local && !starts_local)
        return target_fail(call, there, "cannot follow a redirect from another machine to this one",
                           "The cluster must announce addresses that its clients can reach (cluster-announce-ip).");
    if (!tls_decide(call, there, tls))
        return false;
    if (home->tls.level < tls->level)
        *tls = home->tls;
    if (tls->level == TLS_OFF && starts_local && !ends_local && there->password && there->password[0])
        return target_fail(call, there, "cannot follow a redirect that would send the password off loopback in clear",
                           "Use rediss://, or connect to the cluster by an address that its nodes announce.");
    return true;
}

static bool redis_node_is_at(const RedisNode *node, Host host) {
    return node->host.port == host.port && strcmp(node->host.name, host.name) == 0;
}

RedisNode *redis_cluster_node(Call *call, RedisNode *home, const Target *target, Host host) {
    if (redis_node_is_at(home, host))
        return home;
    RedisNode **place = &home->next;
    for (int i = 1; *place && !redis_node_is_at(*place, host); i++) {
        if (i == REDIS_MAX_NODES) {
            redis_node_free(*place);
            *place = NULL;
            break;
        }
        place = &(*place)->next;
    }
    if (!*place) {
        Target there = *target;
        there.hosts = &host;
        there.host_count = 1;
        Tls tls = { .level = TLS_VERIFIED };
        if (!redis_redirect_tls(call, home, &there, &tls) || !(*place = redis_node_new(call, host, tls)))
            return NULL;
    }
    return redis_wire_is_idle(&(*place)->wire) || redis_node_connect(call, *place, target) ? *place : NULL;
}

#endif
