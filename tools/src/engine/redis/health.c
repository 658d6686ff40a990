/* Redis's health checks. It runs one command at a time, so it has no locks, and it has no indexes. */
#include "engine/redis/engine.h"

#ifndef AGENTDB_OMIT_REDIS

#include "base/clock.h"
#include "base/number.h"
#include "engine/health/storage.h"
#include "engine/redis/key_patterns.h"
#include "engine/redis/survey.h"

#include <stdlib.h>

enum {
    HEALTH_REDIS_LARGE_BYTES = 1000 * 1000,
    HEALTH_REDIS_HUGE_BYTES = 10 * HEALTH_REDIS_LARGE_BYTES,
    HEALTH_REDIS_MOST_NAMED = 5,
    HEALTH_REDIS_MOST_PATTERNS = 20,
    HEALTH_REDIS_EXPIRIES_A_PATTERN = 20,
    HEALTH_REDIS_KEY_CHARS = 100,
    HEALTH_REDIS_FULL_PERCENT = 90,
};

/* ---- Clients and commands */

/* In a line such as "id=3 addr=… flags=N". */
static const char *health_redis_client_field(Arena *arena, Str line, const char *name) {
    for (Str pair, key, value; str_next_field(&line, ' ', &pair);)
        if (str_cut(pair, '=', &key, &value) && str_is(key, name))
            return arena_string(arena, value);
    return "";
}

/* While we are being answered, no other command runs: a client can only be blocked, or be queueing a transaction. */
static bool health_redis_check_clients(Checkup *checkup) {
    Arena *arena = checkup->arena;
    Rows rows;
    if (!checkup_ask_text(checkup, "CLIENT LIST", "This check takes the permission +client|list.", &rows))
        return false;
    for (size_t i = 0; i < rows.count; i++) {
        Str line = rows.items[i].values[0].text;
        const char *flags = health_redis_client_field(arena, line, "flags"),
                   *id = health_redis_client_field(arena, line, "id");
        Finding finding = { .kind = strchr(flags, 'b') ? "waiting" : "idleInTransaction",
                            .subject = arena_printf(arena, "client %s", id),
                            .session = id,
                            .user = health_redis_client_field(arena, line, "user"),
                            .statement = health_redis_client_field(arena, line, "cmd") };
        number_to_double(str_of(health_redis_client_field(arena, line, "idle")), &finding.seconds);
        finding.weight = finding.seconds;
        finding.evidence = arena_printf(arena,
                                        strchr(flags, 'b') ? "It has waited for data for %s, and holds nobody up."
                                                           : "It has been idle inside MULTI for %s.",
                                        checkup_duration(arena, finding.seconds));
        if (strpbrk(flags, "bx"))
            checkup_add(checkup, finding);
    }
    CHECKUP_NOTE(checkup, "%zu client%s connected, this one included.", rows.count, rows.count == 1 ? " is" : "s are");
    return true;
}

static const char *health_redis_redact(Checkup *checkup, Str command) {
    const Json *words = json_parse(checkup->arena, command, NULL);
    Statement statement = { 0 };
    JSON_EACH (word, words)
        if (ARENA_PUSH(checkup->arena, statement.redis.words, statement.redis.count))
            statement.redis.words[statement.redis.count - 1] = word->text;
    return statement.redis.count ? checkup_redact(checkup, statement) : NULL;
}

static bool health_redis_check_slow(Checkup *checkup) {
    StatementCost *costs = NULL;
    size_t count = 0;
    Rows rows;
    if (!checkup_ask_text(checkup, "SLOWLOG GET 1024", "This check takes the permission +slowlog|get.", &rows))
        return false;
    for (const Row *row = rows.items; row && row < rows.items + rows.count && ARENA_PUSH(checkup->arena, costs, count);
         row++)
        costs[count - 1] = (StatementCost){ "slow log", health_redis_redact(checkup, row_text(row, "command")), 1,
                                            checkup_number(row, "microseconds") / 1000 };
    checkup_add_costs(checkup, costs, count);
    CHECKUP_NOTE(checkup, "The slow log keeps only the latest commands that took longer than slowlog-log-slower-than, "
                          "of every database.");
    return true;
}

/* ---- Keys */

typedef struct {
    Str key;
    double bytes;
} HealthRedisKey;

static int health_redis_compare_keys(const void *left, const void *right) {
    const HealthRedisKey *a = left, *b = right;
    return (a->bytes < b->bytes) - (a->bytes > b->bytes);
}

static bool health_redis_ask_of_key(Checkup *checkup, const char *command, Str key, const char *lack, double *number) {
    Rows rows;
    *number = 0;
    if (!checkup_ask_text(checkup, arena_printf(checkup->arena, "%s %s", command, key_word(checkup->arena, key)), lack,
                          &rows))
        return false;
    *number = rows.count ? checkup_number(rows.items, "value") : 0;
    return true;
}

static void health_redis_add_key(Checkup *checkup, const HealthRedisKey *key) {
    Arena *arena = checkup->arena;
    bool is_large = key->bytes >= HEALTH_REDIS_LARGE_BYTES;
    Str word = utf8_is_valid(key->key) ? key->key : str_of(key_word(arena, key->key));
    checkup_add(
        checkup,
        (Finding){ .severity = key->bytes >= HEALTH_REDIS_HUGE_BYTES ? SEVERITY_HIGH
                               : is_large                            ? SEVERITY_MEDIUM
                                                                     : SEVERITY_INFO,
                   .kind = is_large ? "largeKey" : "largest",
                   .subject = text_excerpt(arena, word, HEALTH_REDIS_KEY_CHARS),
                   .evidence = arena_printf(
                       arena, "It takes about %s.%s", checkup_size(arena, key->bytes),
                       is_large
                           ? " Reading or deleting it whole holds up every client: split it, or remove it with UNLINK."
                           : ""),
                   .weight = key->bytes });
}

/* Returns how many keys were measured. */
static size_t health_redis_find_largest(Checkup *checkup, const KeySurvey *survey) {
    HealthRedisKey *keys = ARENA_ARRAY(checkup->arena, HealthRedisKey, survey->count + 1);
    int64_t end = clock_steady_ms() + STORAGE_SURVEY_MS;
    size_t count = 0;
    for (; keys && count < survey->count && clock_steady_ms() < end; count++) {
        keys[count].key = survey->keys[count];
        if (!health_redis_ask_of_key(checkup, "MEMORY USAGE", keys[count].key,
                                     "The sizes of keys take the permission +memory|usage on them.",
                                     &keys[count].bytes))
            break;
    }
    if (count)
        qsort(keys, count, sizeof *keys, health_redis_compare_keys);
    for (size_t i = 0; i < count && (i < HEALTH_REDIS_MOST_NAMED || keys[i].bytes >= HEALTH_REDIS_LARGE_BYTES); i++)
        health_redis_add_key(checkup, &keys[i]);
    return count;
}

/* Where some keys of a pattern expire and others do not, a write has likely forgotten to say so. */
static bool health_redis_judge_expiry(Checkup *checkup, const KeyPattern *pattern) {
    size_t asked =
        pattern->key_count < HEALTH_REDIS_EXPIRIES_A_PATTERN ? pattern->key_count : HEALTH_REDIS_EXPIRIES_A_PATTERN;
    size_t lasting = 0, expiring = 0;
    for (size_t i = 0; i < asked; i++) {
        double seconds;
        if (!health_redis_ask_of_key(checkup, "TTL", pattern->keys[i * pattern->key_count / asked],
                                     "Expiries take the permission +ttl.", &seconds))
            return false;
        lasting += (int)(seconds < 0 ? seconds : 0) == -1;
        expiring += seconds >= 0;
    }
    if (lasting)
        checkup_add(
            checkup,
            (Finding){
                .severity = expiring ? SEVERITY_MEDIUM : SEVERITY_INFO,
                .kind = "noExpiry",
                .subject = pattern->glob,
                .evidence = arena_printf(
                    checkup->arena,
                    "No expiry is set on %zu of the %zu that were looked at%s. The scan saw %zu of this pattern.",
                    lasting, asked, expiring ? ", though it is on the others" : "", pattern->key_count),
                .weight = (double)pattern->key_count });
    return true;
}

static void health_redis_judge_memory(Checkup *checkup) {
    double used = 0, most = 0;
    const char *policy = "";
    Rows rows;
    checkup_ask_text(checkup, "INFO memory", "The server's use of memory takes the permission +info.", &rows);
    for (const Row *row = rows.items; row && row < rows.items + rows.count; row++) {
        Str field = row_text(row, "field");
        used = str_is(field, "used_memory") ? checkup_number(row, "value") : used;
        most = str_is(field, "maxmemory") ? checkup_number(row, "value") : most;
        policy = str_is(field, "maxmemory_policy") ? row_text(row, "value").ptr : policy;
    }
    if (most > 0 && 100 * used >= HEALTH_REDIS_FULL_PERCENT * most && !str_starts_with(str_of(policy), "allkeys"))
        checkup_add(
            checkup,
            (Finding){
                .severity = SEVERITY_HIGH,
                .kind = "memoryNearEnd",
                .subject = "the server",
                .evidence = arena_printf(
                    checkup->arena,
                    "It uses %s of its maxmemory of %s. Under the policy %s, writes fail once nothing can be evicted.",
                    checkup_size(checkup->arena, used), checkup_size(checkup->arena, most), policy),
                .weight = used });
}

/* The scan is bound by the masks, so it gives no hidden key. */
static bool health_redis_check_storage(Checkup *checkup) {
    KeySurvey survey;
    health_redis_judge_memory(checkup);
    if (!redis_survey_keys(checkup->session, &survey)) {
        CHECKUP_NOTE(checkup, "Looking at keys takes the permission +scan.");
        return call_forgive_refusal(checkup->session->call);
    }
    size_t measured = health_redis_find_largest(checkup, &survey);
    if (measured && (survey.is_partial || measured < survey.count))
        CHECKUP_NOTE(checkup, "Only the first %zu keys of a scan were measured. A larger one may be among the rest.",
                     measured);
    if (survey.notice)
        CHECKUP_NOTE(checkup, "%s", survey.notice);
    KeyPatterns patterns = key_patterns_of(checkup->arena, survey.keys, survey.count);
    for (size_t i = 0; i < patterns.count && i < HEALTH_REDIS_MOST_PATTERNS; i++)
        if (!patterns.items[i].is_literal && !health_redis_judge_expiry(checkup, &patterns.items[i]))
            break;
    return true;
}

const Checks *checks_of_redis(void) {
    static const Checks checks = { .run = { [CHECK_ACTIVITY] = health_redis_check_clients,
                                            [CHECK_SLOW] = health_redis_check_slow,
                                            [CHECK_STORAGE] = health_redis_check_storage } };
    return &checks;
}

#endif
