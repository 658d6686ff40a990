#include "engine/redis/values.h"

#ifndef AGENTDB_OMIT_REDIS

#include "base/number.h"
#include "base/sha256.h"

#include <stdlib.h>

/* A shorter password may be an ordinary word, such as "redis" or "password", and masking that in data would
 * falsify it. It is masked only where it is a whole value, in replies that are about the server. */
enum { REDIS_DISTINCTIVE_BYTES = 12 };

void redis_values_start(RedisValues *values, Call *call, RedisWire *wire, const Run *run) {
    const Buffer empty = { .arena = &call->arena };
    *values = (RedisValues){ .call = call, .wire = wire, .scratch = empty, .spare = empty, .names = empty };
    Str password = str_of(run->target->password);
    bool is_about_server = redis_command_in(&run->statement->redis, "ACL,COMMANDLOG,CONFIG,DEBUG,SENTINEL,SLOWLOG");
    bool is_users_name = str_equal(password, str_of(run->target->user ? run->target->user : "default"));
    if (!is_users_name && (is_about_server || password.len >= REDIS_DISTINCTIVE_BYTES))
        values->secrets[0] = password;
    if (is_about_server && password.len) {
        Sha256 hash = sha256_of(password);
        values->secrets[1] = arena_copy(&call->arena, str_of(hash.hex));
    }
    /* The margin is what redis_values_next takes off a partial text again. */
    if (run->sink->cell_bytes)
        values->limit = run->sink->cell_bytes + values->secrets[0].len + values->secrets[1].len;
}

static void redis_mask(RedisValues *values, Buffer *room, Str secret) {
    Str text = buffer_text(room);
    if (secret.len < REDIS_DISTINCTIVE_BYTES && !str_equal(text, secret))
        return;
    Buffer masked = values->spare;
    masked.len = 0;
    size_t copied = 0;
    const char *found;
    for (size_t at = 0; (found = memmem(text.ptr + at, text.len - at, secret.ptr, secret.len));) {
        size_t start = (size_t)(found - text.ptr), end = start + secret.len;
        buffer_add(&masked, (Str){ text.ptr + copied, start - copied });
        buffer_add(&masked, STR(REDIS_MASK));
        at = copied = end;
    }
    if (!copied)
        return;
    buffer_add(&masked, str_skip(text, copied));
    values->spare = *room;
    *room = masked;
    values->has_masked = true;
}

bool redis_values_next(RedisValues *values, Buffer *room, RespItem *item) {
    if (!redis_next(values->call, values->wire, room, values->limit, item))
        return false;
    if (item->type != RESP_STRING && item->type != RESP_ERROR)
        return true;
    for (size_t i = 0; i < COUNT_OF(values->secrets); i++)
        if (values->secrets[i].len)
            redis_mask(values, room, values->secrets[i]);
    /* A partial text may end in half a secret. */
    size_t margin = item->is_partial ? values->secrets[0].len + values->secrets[1].len : 0;
    room->len -= margin < room->len ? margin : room->len;
    item->text = buffer_text(room);
    return call_ok(values->call);
}

/* ---- Nested replies */

/* Of an array, only the opening bracket. */
static void redis_add_json_item(Buffer *json, const RespItem *item) {
    switch (item->type) {
    case RESP_NIL:
    case RESP_NIL_ARRAY: buffer_add(json, STR("null")); break;
    case RESP_INTEGER: buffer_add(json, item->text); break;
    case RESP_STRING: json_add_string_or_hex(json, item->text); break;
    case RESP_ARRAY: buffer_add_char(json, '['); break;
    case RESP_ERROR:
        buffer_add(json, STR("{\"error\":"));
        json_add_string_or_hex(json, item->text);
        buffer_add_char(json, '}');
        break;
    }
}

static int redis_compare_names(const void *left, const void *right) {
    const RedisName *a = left, *b = right;
    return a->len == b->len ? memcmp(a->text, b->text, a->len) : a->len < b->len ? -1 : 1;
}

/* Turns ["a",1,"b",2] into {"a":1,"b":2}, unless a name repeats: JSON readers would keep only one of those. */
static void redis_array_to_object(Buffer *json, RedisName *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        names[i].text = json->data + names[i].start;
    qsort(names, count, sizeof *names, redis_compare_names);
    for (size_t i = 1; i < count; i++)
        if (redis_compare_names(&names[i - 1], &names[i]) == 0)
            return;
    for (size_t i = 0; i < count; i++)
        json->data[names[i].start + names[i].len] = ':';
    json->data[0] = '{';
    json->data[json->len - 1] = '}';
}

/* Writes an array of count elements as JSON, or as much of it as the limit calls for. */
static bool redis_read_array(RedisValues *values, Buffer *json, int64_t count, RedisForm form, Value *value) {
    int64_t left[JSON_MAX_DEPTH] = { count }, owed_after = values->wire->owed - count;
    bool is_partial = false;
    json->len = values->names.len = 0;
    buffer_add_char(json, '[');
    for (int depth = 0; depth >= 0 && !is_partial;) {
        if (left[depth] == 0) {
            buffer_add_char(json, ']');
            depth--;
            continue;
        }
        RespItem item;
        if (!redis_values_next(values, &values->scratch, &item))
            return false;
        json_add_comma(json);
        size_t start = json->len;
        redis_add_json_item(json, &item);
        if (left[depth]-- % 2 == 0 && form == REDIS_MAP && depth == 0 && item.type == RESP_STRING)
            buffer_add(&values->names, (Str){ (const char *)&(RedisName){ .start = start, .len = json->len - start },
                                              sizeof(RedisName) });
        if (item.type == RESP_ARRAY && ++depth == JSON_MAX_DEPTH)
            return call_fail(values->call, ERROR_DATABASE, "Return a flatter value.",
                             "cannot show a reply that is nested more than %d deep", JSON_MAX_DEPTH);
        if (item.type == RESP_ARRAY)
            left[depth] = item.count;
        json->len -= item.is_partial && json->len; /* a string that was cut gets no closing quote */
        is_partial = item.is_partial || (values->limit && json->len > values->limit);
    }
    if (!call_ok(values->call))
        return false;
    size_t name_count = values->names.len / sizeof(RedisName);
    if (is_partial)
        redis_skip_to(values->wire, owed_after);
    else if (name_count && 2 * name_count == (uint64_t)count)
        redis_array_to_object(json, (RedisName *)(void *)values->names.data, name_count);
    *value = (Value){ is_partial ? VALUE_TEXT : VALUE_JSON, buffer_text(json), is_partial };
    return true;
}

/* Servers before 7.2 send 0.1 as 0.10000000000000001. */
static void redis_shorten_score(Buffer *room, Value *value) {
    NumberText digits;
    double score;
    Str shortest = str_is(value->text, "inf")              ? STR("Infinity")
                   : str_is(value->text, "-inf")           ? STR("-Infinity")
                   : number_to_double(value->text, &score) ? number_from_double(&digits, score)
                                                           : STR("");
    if (!shortest.len)
        return;
    room->len = 0;
    buffer_add(room, shortest);
    *value = (Value){ .kind = VALUE_FLOAT, .text = buffer_text(room) };
}

bool redis_value_of(RedisValues *values, Buffer *room, RespItem item, RedisForm form, Value *value) {
    *value = (Value){ VALUE_TEXT, item.text, item.is_partial };
    switch (item.type) {
    case RESP_ARRAY: return redis_read_array(values, room, item.count, form, value);
    case RESP_NIL:
    case RESP_NIL_ARRAY: value->kind = VALUE_NULL; break;
    case RESP_INTEGER: value->kind = VALUE_INTEGER; break;
    case RESP_STRING:
        if (form == REDIS_SCORE && !item.is_partial)
            redis_shorten_score(room, value);
        break;
    case RESP_ERROR:
        values->scratch.len = 0;
        redis_add_json_item(&values->scratch, &item);
        room->len = 0;
        buffer_add(room, buffer_text(&values->scratch));
        *value = (Value){ item.is_partial ? VALUE_TEXT : VALUE_JSON, buffer_text(room), item.is_partial };
        break;
    }
    return call_ok(values->call);
}

#endif
