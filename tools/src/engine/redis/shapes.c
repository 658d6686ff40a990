#include "engine/redis/shapes.h"

#ifndef AGENTDB_OMIT_REDIS

#include "base/number.h"
#include "base/text.h"

/* Options that follow as many keys as the first argument says. */
enum { REDIS_AFTER_KEYS = -1 };

/* The first row that matches decides. Options start at a known word, so a key named "withscores" is only a key. */
static const struct {
    const char *commands;
    const char *option; /* that the command must have; "" for any word, NULL for none */
    int options_from;
    RedisShape shape;
} redis_shapes[] = {
/* clang-format off */
#define REDIS_VALUE  { "value", REDIS_STRING }
#define REDIS_PAIR   { "field", REDIS_STRING }, REDIS_VALUE
#define REDIS_MEMBER { "member", REDIS_STRING }, { "score", REDIS_SCORE }
#define REDIS_ENTRY  { "id", REDIS_STRING }, { "fields", REDIS_MAP }
#define REDIS_KEY    { "key", REDIS_STRING }
    { "SCAN,SSCAN", NULL, 0,        { REDIS_FLAT, REDIS_AFTER_POSITION, { REDIS_VALUE } } },
    { "CLUSTERSCAN", NULL, 0,       { REDIS_FLAT, REDIS_AFTER_POSITION, { REDIS_VALUE } } },
    { "HSCAN",      "NOVALUES", 3,  { REDIS_FLAT, REDIS_AFTER_POSITION, { REDIS_VALUE } } },
    { "HSCAN",      NULL, 0,        { REDIS_FLAT, REDIS_AFTER_POSITION, { REDIS_PAIR } } },
    { "ZSCAN",      "NOSCORES", 3,  { REDIS_FLAT, REDIS_AFTER_POSITION, { REDIS_VALUE } } },
    { "ZSCAN",      NULL, 0,        { REDIS_FLAT, REDIS_AFTER_POSITION, { REDIS_MEMBER } } },

    { "HGETALL,CONFIG GET", NULL, 0,   { .columns = { REDIS_PAIR } } },
    { "HRANDFIELD", "WITHVALUES", 3,   { .columns = { REDIS_PAIR } } },
    { "XINFO STREAM,MEMORY STATS,ACL GETUSER,COMMAND DOCS,FUNCTION STATS,CLIENT TRACKINGINFO,LATENCY HISTOGRAM",
      NULL, 0,                         { .columns = { { "field", REDIS_STRING }, { "value", REDIS_ANY } } } },
    { "PUBSUB NUMSUB,PUBSUB SHARDNUMSUB",
      NULL, 0,                         { .columns = { { "field", REDIS_STRING }, { "value", REDIS_INTEGER } } } },
    { "XINFO GROUPS,XINFO CONSUMERS,ACL LOG,MODULE LIST,FUNCTION LIST,CLUSTER SHARDS,CLUSTER LINKS",
      NULL, 0,                         { .columns = { { "value", REDIS_MAP } } } },

    { "ZRANGE,ZREVRANGE,ZRANGEBYSCORE,ZREVRANGEBYSCORE", "WITHSCORES", 4, { .columns = { REDIS_MEMBER } } },
    { "ZUNION,ZINTER,ZDIFF", "WITHSCORES", REDIS_AFTER_KEYS,              { .columns = { REDIS_MEMBER } } },
    { "ZRANDMEMBER", "WITHSCORES", 3,     { .columns = { REDIS_MEMBER } } },
    { "ZPOPMIN,ZPOPMAX", NULL, 0,         { .columns = { REDIS_MEMBER } } },
    { "BZPOPMIN,BZPOPMAX", NULL, 0,       { .columns = { REDIS_KEY, REDIS_MEMBER } } },
    { "ZMPOP,BZMPOP", NULL, 0,            { REDIS_TUPLES, REDIS_AFTER_KEY, { REDIS_KEY, REDIS_MEMBER } } },
    { "ZRANK,ZREVRANK", "WITHSCORE", 3,   { .columns = { { "rank", REDIS_INTEGER }, { "score", REDIS_SCORE } } } },
    { "ZSCORE,ZMSCORE,ZINCRBY", NULL, 0,  { .columns = { { "value", REDIS_SCORE } } } },

    { "BLPOP,BRPOP", NULL, 0,   { .columns = { REDIS_KEY, REDIS_VALUE } } },
    { "LMPOP,BLMPOP", NULL, 0,  { REDIS_FLAT, REDIS_AFTER_KEY, { REDIS_KEY, REDIS_VALUE } } },

    { "XCLAIM", "JUSTID", 6,               { .columns = { REDIS_VALUE } } },
    { "XRANGE,XREVRANGE,XCLAIM", NULL, 0,  { REDIS_TUPLES, REDIS_BARE, { REDIS_ENTRY } } },
    { "XREAD,XREADGROUP", NULL, 0,         { REDIS_TUPLES, REDIS_BY_KEY, { REDIS_KEY, REDIS_ENTRY } } },
    { "XPENDING", "", 3,                   { REDIS_TUPLES, REDIS_BARE, {
        { "id", REDIS_STRING }, { "consumer", REDIS_STRING }, { "idleMs", REDIS_INTEGER },
        { "deliveries", REDIS_INTEGER } } } },
    { "XPENDING", NULL, 0,                 { .columns = {
        { "count", REDIS_INTEGER }, { "first", REDIS_STRING }, { "last", REDIS_STRING },
        { "consumers", REDIS_ARRAY } } } },

    { "SLOWLOG GET", NULL, 0,  { REDIS_TUPLES, REDIS_BARE, {
        { "id", REDIS_INTEGER }, { "unixTime", REDIS_INTEGER }, { "microseconds", REDIS_INTEGER },
        { "command", REDIS_ARRAY }, { "client", REDIS_STRING }, { "clientName", REDIS_STRING } } } },
    { "INFO", NULL, 0,         { REDIS_SECTIONS, REDIS_BARE, { { "section", REDIS_STRING }, REDIS_PAIR } } },
    { "CLUSTER INFO", NULL, 0, { REDIS_SECTIONS, REDIS_BARE, { REDIS_PAIR } } },
    { "CLIENT LIST,CLUSTER NODES", NULL, 0, { REDIS_LINES, REDIS_BARE, { REDIS_VALUE } } },

    { "GET,MGET,KEYS,HGET,HMGET,HKEYS,HVALS,HRANDFIELD,LRANGE,LINDEX,LPOP,RPOP,SMEMBERS,SRANDMEMBER,SPOP,SUNION,"
      "SINTER,SDIFF,SORT_RO,ZRANGE,ZREVRANGE,ZRANGEBYSCORE,ZREVRANGEBYSCORE,ZRANGEBYLEX,ZREVRANGEBYLEX,"
      "ZRANDMEMBER,ZUNION,ZINTER,ZDIFF", NULL, 0, { .columns = { REDIS_VALUE } } },
#undef REDIS_VALUE
#undef REDIS_PAIR
#undef REDIS_MEMBER
#undef REDIS_ENTRY
#undef REDIS_KEY
    /* clang-format on */
};

const RedisShape *redis_plain_shape(void) {
    static const RedisShape plain = { .columns = { { "value", REDIS_ANY } } };
    return &plain;
}

bool redis_command_in(const RedisCommand *command, const char *list) {
    Str rest = str_of(list), entry, name, subcommand;
    while (str_next_field(&rest, ',', &entry)) {
        bool has_subcommand = str_cut(entry, ' ', &name, &subcommand);
        if (str_equal_nocase(command->words[0], name) &&
            (!has_subcommand || (command->count > 1 && str_equal_nocase(command->words[1], subcommand))))
            return true;
    }
    return false;
}

static bool redis_has_option(const RedisCommand *command, const char *option, int from) {
    int64_t keys = 0;
    if (from == REDIS_AFTER_KEYS && (command->count < 2 || !number_to_integer(command->words[1], &keys) || keys < 0))
        return false;
    for (uint64_t i = from == REDIS_AFTER_KEYS ? 2 + (uint64_t)keys : (uint64_t)from; i < command->count; i++) {
        if (!option[0] || str_is_nocase(command->words[i], option))
            return true;
        i += str_is_nocase(command->words[i], "MATCH"); /* its pattern can be any word */
    }
    return false;
}

const RedisShape *redis_shape_of(const RedisCommand *command) {
    for (size_t i = 0; i < COUNT_OF(redis_shapes); i++)
        if (redis_command_in(command, redis_shapes[i].commands) &&
            (!redis_shapes[i].option ||
             redis_has_option(command, redis_shapes[i].option, redis_shapes[i].options_from)))
            return &redis_shapes[i].shape;
    return redis_plain_shape();
}

#endif
