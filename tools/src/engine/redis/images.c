#include "engine/redis/images.h"

#ifndef AGENTDB_OMIT_REDIS

#include "base/sha256.h"
#include "engine/redis/effects.h"

enum {
    REDIS_LONGEST_PLAIN_VALUE = 1024,
    REDIS_FIRST_LATER_ENCODING = 22, /* a dump's first byte; from here on a hash's fields have expiries of their own */
};

static bool redis_images_are_same(Str image, Str other) {
    for (size_t column = IMAGE_TYPE; column <= IMAGE_EXPIRY; column++) {
        Value a = image_value(image, column), b = image_value(other, column);
        if (a.kind != b.kind || !str_equal(a.text, b.text))
            return false;
    }
    return image_value(image, IMAGE_VALUE).kind != VALUE_NULL;
}

const KeyedForm *redis_image_form(void) {
    static const char *const columns[] = { "key", "type", "value", "expiresAt", "dump", NULL };
    static const char *const types[] = { "string", "string", "description", "milliseconds", "dump" };
    static const KeyedForm form = { .columns = columns, .types = types, .is_same = redis_images_are_same };
    return &form;
}

/* ---- Replies */

static bool redis_next_reply(RedisKeys *keys, Buffer *room, RespItem *item) {
    return redis_next(keys->call, &keys->node->wire, room, 0, item) &&
           (item->type != RESP_ERROR || redis_node_refused(keys->call, keys->node, keys->target, item->text.ptr));
}

bool redis_expect_replies(RedisKeys *keys, size_t count) {
    Buffer room = { .arena = &keys->call->arena };
    for (RespItem item; count; count--)
        if (!redis_next_reply(keys, &room, &item))
            return false;
    return true;
}

bool redis_order(RedisKeys *keys, RedisCommand command) {
    return redis_send(keys->call, &keys->node->wire, &command, 1) && redis_expect_replies(keys, 1);
}

/* ---- Dumps */

bool redis_ask_for_images(RedisKeys *keys) {
    static const char *const reads[REDIS_IMAGE_REPLIES] = { "TYPE", "PEXPIRETIME", "DUMP" };
    size_t count = keys->rows.count * REDIS_IMAGE_REPLIES;
    RedisCommand *commands = ARENA_ARRAY(&keys->call->arena, RedisCommand, count);
    Str *words = ARENA_ARRAY(&keys->call->arena, Str, 2 * count);
    for (size_t i = 0; commands && words && i < count; i++) {
        words[2 * i] = str_of(reads[i % REDIS_IMAGE_REPLIES]);
        words[2 * i + 1] = keys->rows.items[i / REDIS_IMAGE_REPLIES].key.text;
        commands[i] = (RedisCommand){ &words[2 * i], 2 };
    }
    return call_ok(keys->call) && redis_send(keys->call, &keys->node->wire, commands, count);
}

bool redis_read_images(RedisKeys *keys) {
    Arena *arena = &keys->call->arena;
    Buffer rooms[REDIS_IMAGE_REPLIES] = { { .arena = arena }, { .arena = arena }, { .arena = arena } };
    for (size_t i = 0; i < keys->rows.count; i++) {
        KeyedRow *row = &keys->rows.items[i];
        RespItem type, expiry, dump;
        if (!redis_next_reply(keys, &rooms[0], &type) || !redis_next_reply(keys, &rooms[1], &expiry) ||
            !redis_next_reply(keys, &rooms[2], &dump))
            return false;
        bool is_alike = row->now.ptr && str_equal(image_value(row->now, IMAGE_DUMP).text, dump.text);
        Value values[IMAGE_COLUMNS] = {
            [IMAGE_KEY] = row->key,
            [IMAGE_TYPE] = { VALUE_TEXT, type.text, false },
            [IMAGE_VALUE] = is_alike ? image_value(row->now, IMAGE_VALUE) : (Value){ .kind = VALUE_NULL },
            [IMAGE_EXPIRY] = { str_starts_with(expiry.text, "-") ? VALUE_NULL : VALUE_INTEGER, expiry.text, false },
            [IMAGE_DUMP] = { VALUE_BYTES, dump.text, false },
        };
        row->now = dump.type == RESP_NIL ? (Str){ 0 } : image_of(arena, values, IMAGE_COLUMNS);
    }
    return call_ok(keys->call);
}

/* ---- Descriptions. How they are made is part of the stored format. */

/* A digest is the exclusive or of its parts' hashes, so their order is no part of it. */
typedef struct {
    unsigned char digits[32];
} RedisDigest;

static void redis_digest_add(RedisDigest *digest, Str part) {
    Sha256 hash = sha256_of(part);
    for (size_t i = 0; i < sizeof digest->digits; i++)
        digest->digits[i] ^= (unsigned char)char_hex_value(hash.hex[i]);
}

/* A short string stands for itself. Anything else is its size and a digest, in which a list's items are numbered. */
static bool redis_read_description(RedisKeys *keys, const KeyType *type, Value *description) {
    Arena *arena = &keys->call->arena;
    Buffer room = { .arena = arena }, part = { .arena = arena }, text = { .arena = arena };
    RedisDigest digest = { { 0 } };
    RespItem reply, item;
    if (!redis_next(keys->call, &keys->node->wire, &room, 0, &reply))
        return false;
    if (reply.type == RESP_STRING && reply.text.len <= REDIS_LONGEST_PLAIN_VALUE) {
        *description = (Value){ .kind = VALUE_BYTES, .text = reply.text };
        return true;
    }
    int64_t group = type->group ? type->group : 1, size = (int64_t)reply.text.len;
    if (reply.type == RESP_STRING)
        redis_digest_add(&digest, reply.text);
    for (int64_t i = 0; i < reply.count; i++) {
        if (!redis_next(keys->call, &keys->node->wire, &room, 0, &item))
            return false;
        buffer_printf(&part, "%lld:%zu:", type->group ? 0LL : (long long)i, item.text.len);
        buffer_add(&part, item.text);
        if ((i + 1) % group == 0) {
            redis_digest_add(&digest, buffer_text(&part));
            part.len = 0;
            size++;
        }
    }
    buffer_printf(&text, "%lld %s%s, digest ", (long long)size, type->element, size == 1 ? "" : "s");
    for (size_t i = 0; i < sizeof digest.digits; i++)
        buffer_add_char(&text, "0123456789abcdef"[digest.digits[i]]);
    bool is_read = reply.type == RESP_STRING || reply.type == RESP_ARRAY;
    *description = (Value){ .kind = is_read ? VALUE_TEXT : VALUE_NULL, .text = buffer_text(&text) };
    return true;
}

/* NULL where the image needs no description, or can have none. */
static const KeyType *redis_type_to_describe(const KeyedRow *row) {
    Str dump = image_value(row->now, IMAGE_DUMP).text;
    const KeyType *type = redis_key_type(image_value(row->now, IMAGE_TYPE).text);
    bool is_plain = type && type->reading && dump.len && (unsigned char)dump.ptr[0] < REDIS_FIRST_LATER_ENCODING;
    return is_plain && image_value(row->now, IMAGE_VALUE).kind == VALUE_NULL ? type : NULL;
}

/* The second DUMP shows that what was read is what the image holds. */
static bool redis_ask_for_descriptions(RedisKeys *keys) {
    enum { MOST_WORDS = 5 };
    Arena *arena = &keys->call->arena;
    RedisCommand *commands = ARENA_ARRAY(arena, RedisCommand, 2 * keys->rows.count);
    size_t count = 0;
    for (size_t i = 0; commands && i < keys->rows.count; i++) {
        const KeyType *type = redis_type_to_describe(&keys->rows.items[i]);
        Str *words = type ? ARENA_ARRAY(arena, Str, 2 + MOST_WORDS) : NULL;
        if (!words)
            continue;
        RedisCommand reading = { words + 2, 2 };
        words[0] = STR("DUMP");
        words[2] = str_of(type->reading);
        words[1] = words[3] = keys->rows.items[i].key.text;
        for (; reading.count < MOST_WORDS && type->reading_options[reading.count - 2]; reading.count++)
            reading.words[reading.count] = str_of(type->reading_options[reading.count - 2]);
        commands[count++] = reading;
        commands[count++] = (RedisCommand){ words, 2 };
    }
    return call_ok(keys->call) && redis_send(keys->call, &keys->node->wire, commands, count);
}

bool redis_describe_images(RedisKeys *keys) {
    Arena *arena = &keys->call->arena;
    Buffer room = { .arena = arena };
    if (!redis_ask_for_descriptions(keys))
        return false;
    for (size_t i = 0; i < keys->rows.count; i++) {
        KeyedRow *row = &keys->rows.items[i];
        const KeyType *type = redis_type_to_describe(row);
        Value values[IMAGE_COLUMNS];
        RespItem dump;
        for (size_t column = 0; column < IMAGE_COLUMNS; column++)
            values[column] = image_value(row->now, column);
        if (type &&
            (!redis_read_description(keys, type, &values[IMAGE_VALUE]) || !redis_next_reply(keys, &room, &dump)))
            return false;
        if (type && str_equal(dump.text, values[IMAGE_DUMP].text))
            row->now = image_of(arena, values, IMAGE_COLUMNS);
    }
    return call_ok(keys->call);
}

bool redis_take_images(RedisKeys *keys) {
    return redis_ask_for_images(keys) && redis_read_images(keys) && redis_describe_images(keys);
}

Value redis_show_image(Arena *arena, const UndoTable *table, size_t column, Value value) {
    (void)table;
    if (column == IMAGE_DUMP && value.kind != VALUE_NULL)
        value.text = str_of(arena_printf(arena, "%zu bytes", value.text.len));
    value.kind = value.kind == VALUE_BYTES ? VALUE_TEXT : value.kind;
    return value;
}

#endif
