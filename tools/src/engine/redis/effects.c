#include "engine/redis/effects.h"

#ifndef AGENTDB_OMIT_REDIS

#include "base/name_map.h"
#include "base/number.h"
#include "engine/redis/engine.h"
#include "guard/words.h"

typedef enum {
    WRITES_FIRST,  /* the word after the command */
    WRITES_SECOND, /* the word after that */
    WRITES_BOTH,
    WRITES_ALL,      /* every word after the command */
    WRITES_PAIRS,    /* every other one */
    WRITES_ITS_KEYS, /* as the server finds them */
    WRITES_LAST_KEY,
} KeysWritten;

/* A write that is not here may change any of its keys. */
static const struct {
    const char *commands;
    KeysWritten written;
    KeyEffect effect;
    int operand;
    const char *type;
} redis_effects[] = {
    { "set", WRITES_FIRST, KEY_IS_SET, 2, NULL },
    { "getset", WRITES_FIRST, KEY_IS_SET, 2, "string" },
    { "setex psetex", WRITES_FIRST, KEY_IS_SET, 3, NULL },
    { "mset", WRITES_PAIRS, KEY_IS_SET, 2, NULL },
    { "setnx", WRITES_FIRST, KEY_IS_ADDED, 0, NULL },
    { "msetnx", WRITES_PAIRS, KEY_MAY_CHANGE, 0, NULL },
    { "del unlink", WRITES_ALL, KEY_IS_REMOVED, 0, NULL },
    { "getdel", WRITES_FIRST, KEY_IS_REMOVED, 0, "string" },
    { "rename renamenx", WRITES_BOTH, KEY_IS_RENAMED, 0, NULL },
    { "expire", WRITES_FIRST, KEY_EXPIRES, 1000, NULL },
    { "pexpire", WRITES_FIRST, KEY_EXPIRES, 1, NULL },
    { "expireat", WRITES_FIRST, KEY_EXPIRES_AT, 1000, NULL },
    { "pexpireat", WRITES_FIRST, KEY_EXPIRES_AT, 1, NULL },
    { "getex", WRITES_FIRST, KEY_MAY_BE_TOUCHED, 0, "string" },
    { "persist", WRITES_FIRST, KEY_IS_TOUCHED, 0, NULL },
    { "incr incrby", WRITES_FIRST, KEY_IS_RAISED, 1, "string" },
    { "decr decrby", WRITES_FIRST, KEY_IS_RAISED, -1, "string" },
    { "append incrbyfloat setbit pfadd pfmerge", WRITES_FIRST, KEY_IS_WRITTEN, 0, "string" },
    { "hset hmset", WRITES_FIRST, KEY_GETS_FIELDS, 0, "hash" },
    { "hsetnx hincrby hincrbyfloat", WRITES_FIRST, KEY_IS_WRITTEN, 0, "hash" },
    { "hdel", WRITES_FIRST, KEY_LOSES_MEMBERS, 0, "hash" },
    { "lpush rpush", WRITES_FIRST, KEY_GETS_ITEMS, 0, "list" },
    { "lpushx rpushx lset linsert", WRITES_FIRST, KEY_IS_TOUCHED, 0, "list" },
    { "lpop rpop", WRITES_FIRST, KEY_LOSES_ITEMS, 0, "list" },
    { "ltrim", WRITES_FIRST, KEY_LOSES_RANGE, -1, "list" },
    { "lrem", WRITES_FIRST, KEY_MAY_BE_TOUCHED, 0, "list" },
    { "lmpop zmpop blpop brpop blmpop bzpopmin bzpopmax bzmpop", WRITES_ITS_KEYS, KEY_MAY_BE_TOUCHED, 0, NULL },
    { "sadd", WRITES_FIRST, KEY_IS_WRITTEN, 0, "set" },
    { "srem", WRITES_FIRST, KEY_LOSES_MEMBERS, 0, "set" },
    { "spop", WRITES_FIRST, KEY_LOSES_ITEMS, 0, "set" },
    { "zadd zincrby geoadd", WRITES_FIRST, KEY_IS_WRITTEN, 0, "zset" },
    { "zrem", WRITES_FIRST, KEY_LOSES_MEMBERS, 0, "zset" },
    { "zpopmin zpopmax", WRITES_FIRST, KEY_LOSES_ITEMS, 0, "zset" },
    { "zremrangebyrank", WRITES_FIRST, KEY_LOSES_RANGE, 0, "zset" },
    { "zremrangebyscore", WRITES_FIRST, KEY_LOSES_BETWEEN, 0, "zset" },
    { "zremrangebylex", WRITES_FIRST, KEY_LOSES_BETWEEN, 1, "zset" },
    { "xadd", WRITES_FIRST, KEY_IS_WRITTEN, 0, "stream" },
    { "xdel xtrim xack xclaim xautoclaim xsetid", WRITES_FIRST, KEY_IS_TOUCHED, 0, "stream" },
    { "xreadgroup", WRITES_ITS_KEYS, KEY_IS_TOUCHED, 0, "stream" },
    { "sunionstore", WRITES_FIRST, KEY_IS_FILLED, 2, NULL },
    { "sdiffstore sinterstore zdiffstore zinterstore zunionstore zrangestore geosearchstore", WRITES_FIRST,
      KEY_MAY_CHANGE, 0, NULL },
    { "lmove rpoplpush", WRITES_BOTH, KEY_GIVES_ITEM, 0, "list" },
    { "copy", WRITES_SECOND, KEY_IS_COPIED, 0, NULL },
    { "bitop", WRITES_SECOND, KEY_MAY_CHANGE, 0, NULL },
    { "sort georadius georadiusbymember", WRITES_LAST_KEY, KEY_MAY_CHANGE, 0, NULL },
};

/* Options that give a command another effect. */
static const struct {
    const char *commands;
    size_t first;
    const char *options;
    KeyEffect effect;
} redis_effect_options[] = {
    { "set", 3, "nx", KEY_IS_ADDED },
    { "set", 3, "xx", KEY_IS_TOUCHED },
    { "set", 3, "exat pxat if*", KEY_MAY_CHANGE }, /* a time that is past deletes */
    { "expire pexpire expireat pexpireat", 3, "nx xx gt lt", KEY_MAY_BE_TOUCHED },
    { "zadd geoadd", 2, "xx", KEY_MAY_CHANGE },
    { "sort", 2, "store", KEY_IS_FILLED },
    { "sort", 2, "limit", KEY_MAY_CHANGE },
    { "copy", 3, "db", KEY_MAY_CHANGE },
    { "xadd", 2, "nomkstream", KEY_MAY_BE_TOUCHED },
};

/* Inside MULTI, where the images are taken, a command that would wait gives up at once. */
static const struct {
    const char *commands, *option, *why_not;
} redis_beyond_undo[] = {
    { "blpop brpop blmpop blmove brpoplpush bzpopmin bzpopmax bzmpop", NULL, "it waits for other clients" },
    { "xreadgroup", "block", "it waits for other clients" },
    { "move", NULL, "it writes to another database" },
    { "copy", "db", "it writes to another database" },
    { "publish spublish", NULL, "a message cannot be called back" },
};

const KeyType *redis_key_type(Str name) {
    static const KeyType types[] = {
        { "string", "string", "byte", "STRLEN", NULL, "GET", { NULL }, 0 },
        { "list", "list", "item", "LLEN", NULL, "LRANGE", { "0", "-1" }, 0 },
        { "hash", "hash", "field", "HLEN", "HEXISTS", "HGETALL", { NULL }, 2 },
        { "set", "set", "member", "SCARD", "SISMEMBER", "SMEMBERS", { NULL }, 1 },
        { "zset", "sorted set", "member", "ZCARD", "ZRANK", "ZRANGE", { "0", "-1", "WITHSCORES" }, 2 },
        { "stream", "stream", "record", "XLEN", NULL, NULL, { NULL }, 0 },
    };
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (str_is(name, types[i].name))
            return &types[i];
    return NULL;
}

const char *redis_key_title(Arena *arena, Str key) {
    if (utf8_is_valid(key) && !memchr(key.ptr, '\0', key.len))
        return arena_string(arena, key);
    Buffer hex = { .arena = arena };
    buffer_add(&hex, STR("\\x"));
    buffer_add_hex(&hex, key);
    return buffer_text(&hex).ptr;
}

bool redis_mentions(const RedisCommand *command, size_t first, const char *options) {
    for (size_t i = first; i < command->count; i++)
        if (words_contain(options, str_of(command->words[i].ptr)))
            return true;
    return false;
}

bool redis_ask_words(Session *session, const Str *words, size_t count, Rows *rows) {
    Buffer text = { .arena = &session->call->arena };
    for (const Str *word = words; word < words + count; word++) {
        buffer_add_char(&text, '"');
        for (const char *c = word->ptr; c < word->ptr + word->len; c++)
            if (*c >= ' ' && *c <= '~' && *c != '"' && *c != '\\')
                buffer_add_char(&text, *c);
            else
                buffer_printf(&text, "\\x%02x", (unsigned char)*c);
        buffer_add(&text, STR("\" "));
    }
    return session_ask(session, (Statement){ .text = buffer_text(&text) }, 0, rows);
}

int64_t redis_first_integer(const Rows *rows, int64_t absent) {
    int64_t integer;
    return rows->count && number_to_integer(rows->items[0].values[0].text, &integer) ? integer : absent;
}

/* ---- The keys */

static void redis_add_key(NameMap *seen, KeyEffects *effects, Str key) {
    if (!name_map_get(seen, key) && name_map_put(seen, key, 0) &&
        ARENA_PUSH(seen->arena, effects->keys, effects->key_count))
        effects->keys[effects->key_count - 1] = key;
}

static bool redis_get_keys(Session *session, const RedisCommand *command, Rows *keys) {
    Str *words = ARENA_ARRAY(&session->call->arena, Str, command->count + 2);
    *keys = (Rows){ 0 };
    if (!words)
        return call_out_of_memory(session->call);
    words[0] = STR("COMMAND");
    words[1] = STR("GETKEYS");
    memcpy(words + 2, command->words, command->count * sizeof *words);
    return redis_ask_words(session, words, command->count + 2, keys);
}

/* The server counts a command's words before it looks for the keys. Its other refusals prove nothing. */
bool write_check_in_redis(Session *session, const Statement *statement) {
    Call *call = session->call;
    if (statement->verdict.class != CLASS_WRITE || redis_get_keys(session, &statement->redis, &(Rows){ 0 }))
        return true;
    bool is_miscounted = str_contains(str_of(call->error.message), "Invalid number of arguments");
    return call_forgive_refusal(call) &&
           (!is_miscounted || call_fail(call, ERROR_VALIDATION, "Nothing ran. COMMAND DOCS lists what a command takes.",
                                        "wrong number of arguments for %s", statement->redis.words[0].ptr));
}

static void redis_ask_for_keys(Session *session, const RedisCommand *command, bool only_last, NameMap *seen,
                               KeyEffects *effects) {
    Rows keys;
    if (!redis_get_keys(session, command, &keys))
        call_forgive_refusal(session->call);
    for (size_t i = only_last && keys.count ? keys.count - 1 : 0; i < keys.count; i++)
        redis_add_key(seen, effects, keys.items[i].values[0].text);
}

static void redis_find_written_keys(Session *session, const RedisCommand *command, KeysWritten written,
                                    KeyEffects *effects) {
    static const struct {
        size_t first, last, step;
    } places[] = {
        [WRITES_FIRST] = { 1, 1, 1 },      [WRITES_SECOND] = { 2, 2, 1 },       [WRITES_BOTH] = { 1, 2, 1 },
        [WRITES_ALL] = { 1, SIZE_MAX, 1 }, [WRITES_PAIRS] = { 1, SIZE_MAX, 2 },
    };
    NameMap seen = { .arena = &session->call->arena };
    if (written >= WRITES_ITS_KEYS)
        redis_ask_for_keys(session, command, written == WRITES_LAST_KEY, &seen, effects);
    else
        for (size_t i = places[written].first; i < command->count && i <= places[written].last;
             i += places[written].step)
            redis_add_key(&seen, effects, command->words[i]);
}

bool redis_effects_of(Session *session, const Statement *statement, KeyEffects *effects) {
    const RedisCommand *command = &statement->redis;
    *effects = (KeyEffects){ .why_not = "the keys that it writes are not known" };
    if (statement->verdict.class != CLASS_WRITE)
        return true;
    Str name = command->words[0];
    KeysWritten written = WRITES_ITS_KEYS;
    for (size_t i = 0; i < COUNT_OF(redis_effects); i++)
        if (words_contain(redis_effects[i].commands, name)) {
            written = redis_effects[i].written;
            effects->effect = redis_effects[i].effect;
            effects->operand = redis_effects[i].operand;
            effects->type = redis_effects[i].type;
        }
    for (size_t i = 0; i < COUNT_OF(redis_effect_options); i++)
        if (words_contain(redis_effect_options[i].commands, name) &&
            redis_mentions(command, redis_effect_options[i].first, redis_effect_options[i].options))
            effects->effect = redis_effect_options[i].effect;
    redis_find_written_keys(session, command, written, effects);
    if (effects->key_count)
        effects->why_not = NULL;
    for (size_t i = 0; i < COUNT_OF(redis_beyond_undo); i++)
        if (words_contain(redis_beyond_undo[i].commands, name) &&
            (!redis_beyond_undo[i].option || redis_mentions(command, 3, redis_beyond_undo[i].option)))
            effects->why_not = redis_beyond_undo[i].why_not;
    return call_ok(session->call);
}

#endif
