/* Masks on Redis. A rule covers a key's values, which get their pseudonyms here, on their way out. So a masked key
 * is open only to commands that return values whole, or that do not look at them. */
#include "engine/redis/engine.h"

#ifndef AGENTDB_OMIT_REDIS

#include "engine/mask/rules.h"
#include "engine/mask/veil.h"
#include "engine/redis/shapes.h"
#include "guard/redis/commands.h"
#include "guard/words.h"

#define MASKS_REDIS_WHOLE_VALUES                                                                                      \
    "get mget getex getdel getset hget hmget hgetall hvals hscan lrange lindex lpop rpop smembers sscan srandmember " \
    "spop zrange zrevrange zscan xrange xrevrange json.get"

#define MASKS_REDIS_NO_VALUES                                                                                      \
    "exists type ttl pttl expiretime pexpiretime touch hkeys hlen hexists hrandfield httl hpttl llen scard zcard " \
    "xlen del unlink expire pexpire expireat pexpireat persist set setnx setex psetex mset msetnx hset hsetnx "    \
    "hmset hdel lpush rpush lset ltrim xadd xdel xtrim"

/* With one of these, a command above compares values or picks some by their content. */
#define MASKS_REDIS_PROBING_OPTIONS "match byscore bylex withvalues get ifeq ifne ifdeq ifdne"

/* Commands whose only key is their first argument. In any other, each argument is taken for a key. */
#define MASKS_REDIS_ONE_KEY                                                                                         \
    "get getex getdel getset getrange set setnx setex psetex append incr* decr* expire* pexpire* h* lpush* rpush* " \
    "lrange lindex lpos lrem lset linsert sadd srem sismember smismember sscan zadd zrem zscore zrank zscan xadd "  \
    "json.get json.set"

#define MASKS_REDIS_NO_KEYS "keys scan ping echo info config command publish client pubsub"

/* These reach keys that they do not name, or show what other clients sent. */
#define MASKS_REDIS_DOORS "eval* fcall* ft.* ts.m* ts.queryindex slowlog debug hotkeys migrate replicaof slaveof module"

static bool masks_redis_match(const char *rules, Str key) {
    MASK_RULES_EACH(rule, rules)
    if (mask_glob(rule, key))
        return true;
    return false;
}

static const char *masks_redis_option(const RedisCommand *command, const char *options) {
    for (size_t i = 2; i < command->count; i++)
        if (words_contain(options, str_of(command->words[i].ptr)))
            return command->words[i].ptr;
    return NULL;
}

static void masks_redis_judge_doors(Veil *veil, const RedisCommand *command) {
    Str name = command->words[0];
    if (words_contain(MASKS_REDIS_DOORS, name) || !key_commands_name_length(command) ||
        redis_command_in(command, "ACL LOG,CLUSTER GETKEYSINSLOT") ||
        (words_contain("sort sort_ro", name) && masks_redis_option(command, "by get")))
        veil_object(veil, "Name each key in a plain command.", "%s can reach keys that it does not name", name.ptr);
    if (veil->hide && words_contain("flushdb flushall swapdb", name))
        veil_object(veil, NULL, "%s changes the hidden keys too", name.ptr);
    if (veil->hide && words_contain("keys scan randomkey", name))
        veil->name_column = "";
}

static void masks_redis_judge_masked(Veil *veil, const RedisCommand *command, size_t key_count, size_t masked_count) {
    Str name = command->words[0];
    bool gives_values = words_contain(MASKS_REDIS_WHOLE_VALUES, name),
         stores = words_contain("hset hmset hsetnx lpush rpush xadd mset", name);
    bool names_fields = words_contain("hget hmget hdel hexists hscan", name);
    const char *option = stores || names_fields ? NULL : masks_redis_option(command, MASKS_REDIS_PROBING_OPTIONS);
    veil->touches_masks = true;
    veil->gives_values = stores || words_contain("set* psetex msetnx getset lset", name);
    if (option || !(gives_values || words_contain(MASKS_REDIS_NO_VALUES, name)) ||
        (str_is_nocase(name, "json.get") && command->count > 2))
        veil_object(
            veil,
            "Read the key whole, as GET, HGETALL, LRANGE, SMEMBERS and ZRANGE do; its values then come as pseudonyms.",
            "%s%s%s looks into the values of a masked key", name.ptr, option ? " with " : "", option ? option : "");
    else if (gives_values && masked_count < key_count)
        veil_object(veil, "Ask for the masked keys and the others apart.", "it reads both masked keys and others");
    else if (gives_values)
        veil->all_but = "field id";
    for (size_t i = 2; veil->gives_values && i < command->count; i++)
        if (str_starts_with(command->words[i], MASK_PREFIX))
            veil_object(veil, "Leave masked values as they are.",
                        "it holds a pseudonym, which a write would take for a real value");
}

static bool masks_redis_judge(Veil *veil) {
    const RedisCommand *command = &veil->statement->redis;
    Str name = command->words[0];
    size_t last = words_contain(MASKS_REDIS_NO_KEYS, name) ? 0 : command->count - 1, masked_count = 0;
    if (last && words_contain(MASKS_REDIS_ONE_KEY, name))
        last = 1;
    masks_redis_judge_doors(veil, command);
    for (size_t i = 1; i <= last; i++) {
        if (masks_redis_match(veil->hide, command->words[i]))
            veil_forbid(veil, "key", command->words[i].ptr);
        masked_count += masks_redis_match(veil->mask, command->words[i]);
    }
    if (!masked_count)
        return true;
    /* Arguments that are no keys, such as a range's bounds, do not make it a command of mixed keys. */
    masks_redis_judge_masked(veil, command, str_is_nocase(name, "mget") ? last : masked_count, masked_count);
    for (size_t i = 1; veil->all_but && i <= last; i++)
        if (masks_redis_match(veil->mask, command->words[i]))
            veil_touch(veil, command->words[i].ptr, NULL);
    return true;
}

/* A key that is not text goes by its bytes in hex (redis_key_title), and a key that is text may look just so. */
static bool masks_redis_match_title(Session *session, const char *rules, const char *title) {
    Str hex = str_of(title);
    Buffer key = { .arena = &session->call->arena };
    bool is_hex = str_take(&hex, "\\x");
    for (size_t i = 0; is_hex && i + 1 < hex.len; i += 2)
        buffer_add_char(&key, (char)(char_hex_value(hex.ptr[i]) * 16 + char_hex_value(hex.ptr[i + 1])));
    return masks_redis_match(rules, str_of(title)) || (is_hex && masks_redis_match(rules, buffer_text(&key)));
}

static bool masks_redis_hides(Session *session, const char *schema, const char *key) {
    (void)schema;
    return masks_redis_match_title(session, session->settings->hide, key);
}

static bool masks_redis_covers(Session *session, const char *schema, const char *key, const char *field) {
    (void)schema;
    return !str_is(str_of(field), "key") && masks_redis_match_title(session, veil_mask_rules(session), key);
}

/* A scan that ends without a match proves that there is none; one that is given up proves nothing. */
static bool masks_redis_may_match(Session *session, Str rule) {
    enum { MOST_SCANS = 20 };
    Arena *arena = &session->call->arena;
    Buffer pattern = { .arena = arena };
    for (size_t i = 0; i < rule.len; i++)
        buffer_printf(&pattern,
                      char_is_letter(rule.ptr[i]) ? "[%c%c]"
                      : rule.ptr[i] == '*'        ? "%c"
                                                  : "\\\\%c",
                      char_lower(rule.ptr[i]), char_upper(rule.ptr[i]));
    Run run = { .next_cursor = "0" };
    for (int i = 0; i < MOST_SCANS; i++) {
        Rows rows;
        rows_start(&rows, arena, 0);
        run.sink = &rows.sink;
        const char *text =
            arena_printf(arena, "SCAN %s MATCH \"%s\" COUNT 5000", run.next_cursor, buffer_text(&pattern).ptr);
        if (!session_ask_into(session, (Statement){ .text = str_of(text) }, &run) || rows.count || run.notice)
            return true;
        if (!run.next_cursor || str_is(str_of(run.next_cursor), "0"))
            return false;
    }
    return true;
}

static bool masks_redis_check_rules(Session *session) {
    const char *lists[] = { veil_mask_rules(session), session->settings->hide };
    Arena *arena = &session->call->arena;
    session->masks.unmatched = (Names){ 0 };
    mask_lift(session);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        MASK_RULES_EACH(rule, lists[i])
    if (!masks_redis_may_match(session, rule))
        names_add(arena, &session->masks.unmatched, arena_string(arena, rule));
    mask_lower(session);
    return call_ok(session->call) || call_forgive_refusal(session->call);
}

static const char *masks_redis_clean_message(Arena *arena, const char *code, const char *message) {
    (void)arena;
    bool is_about_form =
        str_contains(str_of(message), "wrong number of arguments") || str_ends_with(str_of(message), "syntax error");
    return is_about_form || words_contain("wrongtype noperm oom readonly crossslot", str_of(code)) ? message : NULL;
}

const MaskMethods *masks_of_redis(void) {
    static const MaskMethods methods = { .judge = masks_redis_judge,
                                         .hides = masks_redis_hides,
                                         .covers = masks_redis_covers,
                                         .check_rules = masks_redis_check_rules,
                                         .clean_message = masks_redis_clean_message };
    return &methods;
}

#endif
