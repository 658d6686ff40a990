/* A Redis user. ACL DRYRUN, from Redis 7, says whether a command would be let through, and does not run it. */
#include "engine/redis/engine.h"

#ifndef AGENTDB_OMIT_REDIS

#include "engine/health/role.h"
#include "engine/redis/key_patterns.h"

static bool role_redis_ask(Role *role, const char *command, Rows *rows) {
    return session_ask(role->session, (Statement){ .text = str_of(command) }, 0, rows);
}

/* A refusal is an answer too. */
bool ping_redis(Session *session) {
    return session_ask(session, (Statement){ .text = STR("PING") }, 1, &(Rows){ 0 }) ||
           (str_is(str_of(session->call->error.code), "NOPERM") && call_forgive_refusal(session->call));
}

static void role_redis_read_version(Role *role) {
    Rows rows;
    role_redis_ask(role, "INFO server", &rows);
    call_forgive_refusal(role->session->call);
    for (size_t i = 0; i < rows.count; i++) {
        Str field = row_text(&rows.items[i], "field");
        bool is_valkey = str_is(field, "valkey_version");
        if (is_valkey || (!role->version && str_is(field, "redis_version")))
            role->version = arena_printf(role->arena, "%s %s", is_valkey ? "Valkey" : "Redis",
                                         row_text(&rows.items[i], "value").ptr);
    }
}

/* A refusal that is only about our made-up key leaves others that the command may reach. */
static bool role_redis_try(Role *role, const char *command, int64_t argument_count) {
    Buffer question = { .arena = role->arena };
    buffer_printf(&question, "ACL DRYRUN %s %s", key_word(role->arena, str_of(role->name)), command);
    for (int64_t i = 0; i < argument_count; i++)
        buffer_add_string(&question, " 1");
    Rows rows;
    if (!role_redis_ask(role, buffer_text(&question).ptr, &rows))
        return false;
    if (rows.count && !str_contains(rows.items[0].values[0].text, "no permissions to run"))
        role_conclude(role, ROLE_CAN_WRITE, arena_printf(role->arena, "it may run %s", command));
    return true;
}

/* Each row of COMMAND starts with a name, an arity and flags. A container such as XGROUP has no flags of its own, so
 * its subcommands, named like xgroup|create, follow in the tenth place. */
static bool role_redis_try_if_it_writes(Role *role, const Json *command) {
    enum { SUBCOMMANDS_AT = 9, MOST_WORDS = 32 };
    if (!json_is(command, JSON_ARRAY) || command->count < 3 || role->power == ROLE_CAN_WRITE)
        return true;
    const Json *name = command->first, *arity = name->next, *flags = arity->next, *subcommands = name;
    bool writes = false;
    JSON_EACH (flag, flags)
        writes |= str_is(flag->text, "write");
    Str first, second;
    int64_t words, name_words = 1 + str_cut(name->text, '|', &first, &second);
    if (writes && json_integer(arity, &words) && words > -MOST_WORDS && words < MOST_WORDS) {
        const char *typed = arena_printf(role->arena, "%.*s %.*s", STR_ARG(first), STR_ARG(second));
        return role_redis_try(role, arena_string(role->arena, str_trim(str_of(typed))),
                              (words < 0 ? -words : words) - name_words);
    }
    for (int i = 0; subcommands && i < SUBCOMMANDS_AT; i++)
        subcommands = subcommands->next;
    JSON_EACH (subcommand, subcommands)
        if (!role_redis_try_if_it_writes(role, subcommand))
            return false;
    return true;
}

static bool role_redis_try_writes(Role *role) {
    static const struct {
        const char *command;
        int argument_count;
    } first[] = { { "set", 2 }, { "acl setuser", 1 }, { "config set", 2 }, { "module load", 1 }, { "replicaof", 2 } };
    for (size_t i = 0; i < COUNT_OF(first) && role->power != ROLE_CAN_WRITE; i++)
        if (!role_redis_try(role, first[i].command, first[i].argument_count))
            return false;
    Rows commands = { 0 };
    if (role->power != ROLE_CAN_WRITE && !role_redis_ask(role, "COMMAND", &commands))
        return false;
    for (size_t i = 0; i < commands.count; i++)
        if (!role_redis_try_if_it_writes(role, json_parse(role->arena, commands.items[i].values[0].text, NULL)))
            return false;
    return true;
}

bool role_in_redis(Role *role) {
    const char *user = role->session->target->user;
    role->name = str_of(user).len ? user : "default";
    role_redis_read_version(role);
    ROLE_ADVISE(role,
                "ACL SETUSER " ROLE_NEW_NAME " on >" ROLE_NEW_PASSWORD " ~* +@read -@dangerous +ping +select +info "
                "+asking +command +acl|dryrun");
    role_conclude(role, ROLE_ONLY_READS, "it may run no command that writes");
    if (role_redis_try_writes(role))
        return true;
    return call_forgive_refusal(role->session->call) &&
           role_conclude(role, ROLE_UNKNOWN, "finding out takes Redis 7 and a user who may run COMMAND and ACL DRYRUN");
}

#endif
