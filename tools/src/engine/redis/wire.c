#include "engine/redis/wire.h"

#ifndef AGENTDB_OMIT_REDIS

#include "base/number.h"
#include "base/text.h"

#include <hiredis/hiredis.h>

enum { RESP_NUMBER_BYTES = 24, RESP_ERROR_BYTES = 4096 };

static bool resp_add_command(Call *call, Buffer *request, const RedisCommand *command) {
    const char **words = ARENA_ARRAY(&call->arena, const char *, command->count);
    size_t *lengths = ARENA_ARRAY(&call->arena, size_t, command->count);
    if (!words || !lengths)
        return call_out_of_memory(call);
    for (size_t i = 0; i < command->count; i++) {
        words[i] = command->words[i].len ? command->words[i].ptr : "";
        lengths[i] = command->words[i].len;
    }
    char *encoded;
    long long len = redisFormatCommandArgv(&encoded, (int)command->count, words, lengths);
    if (len < 0)
        return call_out_of_memory(call);
    buffer_add(request, (Str){ encoded, (size_t)len });
    redisFreeCommand(encoded);
    return call_ok(call);
}

bool redis_send(Call *call, RedisWire *wire, const RedisCommand *commands, size_t count) {
    Buffer request = { .arena = &call->arena };
    for (size_t i = 0; i < count; i++)
        if (!resp_add_command(call, &request, &commands[i]))
            return false;
    if (!call_continues(call))
        return false;
    wire->owed += (int64_t)count;
    return redis_link_send(call, &wire->link, buffer_text(&request));
}

static bool resp_is_garbled(Call *call) {
    return call_fail(call, ERROR_CONNECTION, "Check that the port is a Redis server's.",
                     "the answer is not in the Redis protocol");
}

/* Takes count bytes, into room if there is one. */
static bool resp_take(Call *call, RedisLink *link, size_t count, Buffer *room) {
    while (count) {
        if (!redis_link_receive(call, link))
            return false;
        size_t len = count < link->received.len ? count : link->received.len;
        if (room)
            buffer_add(room, (Str){ link->received.ptr, len });
        link->received = str_skip(link->received, len);
        count -= len;
    }
    return true;
}

/* Takes the rest of a line, and keeps limit bytes of it as the item's text. */
static bool resp_take_line(Call *call, RedisLink *link, Buffer *room, size_t limit, RespItem *item) {
    room->len = 0;
    for (bool has_ended = false; !has_ended;) {
        if (!redis_link_receive(call, link))
            return false;
        Str part;
        has_ended = str_cut(link->received, '\r', &part, &link->received);
        if (part.len > limit - room->len) {
            part.len = limit - room->len;
            item->is_partial = true;
        }
        buffer_add(room, part);
    }
    item->text = buffer_text(room);
    return resp_take(call, link, 1, NULL) && call_ok(call);
}

static bool resp_take_number(Call *call, RedisLink *link, Buffer *room, RespItem *item, int64_t *number) {
    return resp_take_line(call, link, room, RESP_NUMBER_BYTES, item) &&
           (number_to_integer(item->text, number) || resp_is_garbled(call));
}

static bool resp_take_string(Call *call, RedisWire *wire, Buffer *room, size_t limit, RespItem *item) {
    int64_t len;
    if (!resp_take_number(call, &wire->link, room, item, &len))
        return false;
    if (len < 0) {
        *item = (RespItem){ .type = RESP_NIL, .text = STR("") };
        return true;
    }
    item->is_partial = (uint64_t)len > limit;
    size_t kept = item->is_partial ? limit : (size_t)len;
    room->len = 0;
    if (!resp_take(call, &wire->link, kept, room))
        return false;
    item->text = buffer_text(room);
    wire->unread = item->is_partial ? (size_t)len - kept + 2 : 0;
    return (item->is_partial || resp_take(call, &wire->link, 2, NULL)) && call_ok(call);
}

static bool resp_take_array(Call *call, RedisWire *wire, Buffer *room, RespItem *item) {
    int64_t count;
    if (!resp_take_number(call, &wire->link, room, item, &count))
        return false;
    if (count > INT64_MAX - wire->owed)
        return resp_is_garbled(call);
    *item =
        (RespItem){ .type = count < 0 ? RESP_NIL_ARRAY : RESP_ARRAY, .count = count < 0 ? 0 : count, .text = STR("") };
    wire->owed += item->count;
    return true;
}

static bool resp_take_item(Call *call, RedisWire *wire, Buffer *room, size_t limit, RespItem *item) {
    RedisLink *link = &wire->link;
    if (!resp_take(call, link, wire->unread, NULL) || !redis_link_receive(call, link))
        return false;
    char mark = link->received.ptr[0];
    link->received = str_skip(link->received, 1);
    wire->unread = 0;
    wire->owed--;
    *item = (RespItem){ .type = mark == '-' ? RESP_ERROR : mark == ':' ? RESP_INTEGER : RESP_STRING };
    switch (mark) {
    case '+': return resp_take_line(call, link, room, limit, item);
    case '-': return resp_take_line(call, link, room, limit > RESP_ERROR_BYTES ? limit : RESP_ERROR_BYTES, item);
    case ':': return resp_take_number(call, link, room, item, &(int64_t){ 0 });
    case '$': return resp_take_string(call, wire, room, limit, item);
    case '*': return resp_take_array(call, wire, room, item);
    default: return resp_is_garbled(call);
    }
}

bool redis_next(Call *call, RedisWire *wire, Buffer *room, size_t limit, RespItem *item) {
    for (; wire->unwanted > 0; wire->unwanted += item->count - 1)
        if (!resp_take_item(call, wire, room, 0, item))
            return false;
    if (!resp_take_item(call, wire, room, limit ? limit : SIZE_MAX, item))
        return false;
    wire->has_answered = true;
    return true;
}

void redis_skip_to(RedisWire *wire, int64_t owed) {
    wire->unwanted = wire->owed - owed;
}

bool redis_wire_is_idle(const RedisWire *wire) {
    return !wire->owed && !wire->unread && redis_link_is_quiet(&wire->link);
}

void redis_wire_close(RedisWire *wire) {
    redis_link_close(&wire->link);
    wire->has_answered = false;
    wire->owed = wire->unwanted = 0;
    wire->unread = 0;
}

#endif
