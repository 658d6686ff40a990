#include "engine/redis/undo.h"

#ifndef AGENTDB_OMIT_REDIS

#include "base/number.h"
#include "engine/redis/driver.h"
#include "engine/redis/effects.h"
#include "engine/redis/engine.h"
#include "engine/writes.h"

static bool redis_reach_keys(Call *call, Conn *conn, const Target *target, RedisKeys *keys) {
    keys->call = call;
    keys->target = target;
    keys->node = redis_node_of_key(call, conn, target, keys->rows.count ? keys->rows.items[0].key.text : STR(""));
    return keys->node != NULL;
}

/* Closing the connection is what ends a WATCH or a MULTI that was left open. */
static bool redis_leave_keys(Session *session, RedisKeys *keys) {
    if (call_ok(keys->call))
        return true;
    if (keys->node) {
        redis_node_failed(keys->call, keys->node, keys->target);
        redis_wire_close(&keys->node->wire);
    }
    session->conn->is_spent = true;
    return false;
}

/* ---- Beforehand */

static KeyedRows redis_rows_for(Arena *arena, const KeyEffects *effects) {
    KeyedRows rows = { redis_image_form(), ARENA_ARRAY(arena, KeyedRow, effects->key_count), 0 };
    for (; rows.items && rows.count < effects->key_count; rows.count++) {
        Str key = effects->keys[rows.count];
        rows.items[rows.count] = (KeyedRow){ .table = redis_key_title(arena, key), .key = { VALUE_BYTES, key, false } };
    }
    return rows;
}

/* The server checks a command's name and the user's right to it as it is queued, so none of these ever runs. */
static const char *redis_why_server_cannot(RedisKeys *keys) {
    Str key = keys->rows.items[0].key.text;
    const RedisCommand needs[] = {
        REDIS_COMMAND(STR("TYPE"), key),
        REDIS_COMMAND(STR("PEXPIRETIME"), key),
        REDIS_COMMAND(STR("DUMP"), key),
        REDIS_COMMAND(STR("RESTORE"), key, STR("0"), STR("")),
    };
    const char *lacking = redis_order(keys, REDIS_COMMAND(STR("MULTI"))) ? NULL : "MULTI";
    if (!lacking) {
        RespItem reply;
        for (size_t i = 0; i < COUNT_OF(needs) && !lacking && redis_node_ask(keys->call, keys->node, needs[i], &reply);
             i++)
            lacking = reply.type == RESP_ERROR ? needs[i].words[0].ptr : NULL;
        if (call_ok(keys->call))
            redis_order(keys, REDIS_COMMAND(STR("DISCARD")));
    } else {
        call_forgive_refusal(keys->call);
    }
    return !lacking ? NULL
                    : arena_printf(&keys->call->arena,
                                   "the server refuses %s, which needs Redis 7 and a user who may run it", lacking);
}

/* A dump holds up the server while it is made, so the keys are weighed first. */
static bool redis_keys_are_too_large(RedisKeys *keys) {
    int64_t bytes = 0, weight;
    RespItem reply;
    for (size_t i = 0; i < keys->rows.count && bytes <= UNDO_MAX_BYTES / 2; i++)
        if (redis_node_ask(keys->call, keys->node,
                           REDIS_COMMAND(STR("MEMORY"), STR("USAGE"), keys->rows.items[i].key.text), &reply) &&
            reply.type == RESP_INTEGER && number_to_integer(reply.text, &weight))
            bytes += weight;
    return bytes > UNDO_MAX_BYTES / 2;
}

static bool redis_foresee_keys(Session *session, const Statement *statement, KeyedRows *rows, const char **why_not) {
    Call *call = session->call;
    KeyEffects effects;
    if (!session_connect(session) || !redis_effects_of(session, statement, &effects))
        return false;
    *why_not = effects.why_not;
    RedisKeys keys = { .rows = *rows = redis_rows_for(&call->arena, &effects) };
    if (*why_not || !call_ok(call) || !session_connect(session))
        return call_ok(call);
    if (redis_reach_keys(call, session->conn, session->target, &keys))
        *why_not = redis_why_server_cannot(&keys);
    if (!*why_not && call_ok(call) && redis_keys_are_too_large(&keys))
        *why_not = UNDO_TOO_LARGE;
    return redis_leave_keys(session, &keys);
}

static bool redis_foresee(Session *session, const Statement *statement, const struct Impact *impact,
                          const char **why_not) {
    (void)impact;
    return redis_foresee_keys(session, statement, &(KeyedRows){ 0 }, why_not);
}

/* ---- Recording */

static bool redis_capture(Session *session, Run *run, Capture *capture) {
    KeyedRows *rows = ARENA_NEW(&session->call->arena, KeyedRows);
    const char *why_not;
    if (!rows || !redis_foresee_keys(session, run->statement, rows, &why_not))
        return call_ok(session->call);
    capture->subject = rows;
    run->capture = why_not ? NULL : capture;
    return !why_not || capture_give_up(capture, "%s", why_not);
}

static void redis_note_as_before(RedisKeys *keys) {
    for (size_t i = 0; i < keys->rows.count; i++)
        keys->rows.items[i].before = keys->rows.items[i].now;
}

bool redis_recording_begin(Call *call, Conn *conn, const Run *run, RedisKeys *keys) {
    *keys = (RedisKeys){ .rows = *(KeyedRows *)run->capture->subject };
    if (!redis_reach_keys(call, conn, run->target, keys) || !redis_take_images(keys))
        return false;
    redis_note_as_before(keys);
    return keyed_keep_unfinished(run->capture, keys->rows) && redis_order(keys, REDIS_COMMAND(STR("MULTI"))) &&
           redis_ask_for_images(keys) && redis_send(call, &keys->node->wire, &run->statement->redis, 1) &&
           redis_ask_for_images(keys) && redis_expect_replies(keys, 2 * keys->rows.count * REDIS_IMAGE_REPLIES + 1);
}

bool redis_recording_read_before(RedisKeys *keys) {
    if (!redis_expect_replies(keys, 1) || !redis_read_images(keys))
        return false;
    redis_note_as_before(keys);
    return true;
}

static bool redis_take_after_images(void *subject) {
    RedisKeys *keys = subject;
    redis_skip_to(&keys->node->wire, (int64_t)keys->rows.count * REDIS_IMAGE_REPLIES);
    if (!redis_read_images(keys) || !redis_describe_images(keys))
        return false;
    for (size_t i = 0; i < keys->rows.count; i++)
        keys->rows.items[i].after = keys->rows.items[i].now;
    return true;
}

void redis_recording_finish(const Run *run, RedisKeys *keys) {
    if (!run->capture->why_not)
        keyed_finish(run->capture, &keys->rows, redis_take_after_images, keys);
}

/* ---- Putting keys back */

static bool redis_open_record(Restoration *restoration, RedisKeys *keys) {
    Session *session = restoration->session;
    return keyed_rows_of(restoration, redis_image_form(), &keys->rows) &&
           redis_reach_keys(session->call, session->conn, session->target, keys);
}

static bool redis_check(Restoration *restoration) {
    RedisKeys keys = { .call = restoration->session->call };
    if (!session_connect(restoration->session))
        return false;
    if (redis_open_record(restoration, &keys) && redis_take_images(&keys))
        keyed_check(restoration, &keys.rows);
    return redis_leave_keys(restoration->session, &keys);
}

static bool redis_watch(RedisKeys *keys) {
    RedisCommand watch = { ARENA_ARRAY(&keys->call->arena, Str, keys->rows.count + 1), keys->rows.count + 1 };
    for (size_t i = 0; watch.words && i < watch.count; i++)
        watch.words[i] = i ? keys->rows.items[i - 1].key.text : STR("WATCH");
    return call_ok(keys->call) && (!keys->rows.count || redis_order(keys, watch));
}

/* A key whose moment to expire has passed meanwhile is deleted by this, as it would have been by then. */
static bool redis_queue_way_back(RedisKeys *keys) {
    bool is_queued = redis_order(keys, REDIS_COMMAND(STR("MULTI")));
    for (size_t i = 0; i < keys->rows.count && is_queued; i++) {
        const KeyedRow *row = &keys->rows.items[i];
        Value expiry = image_value(row->before, IMAGE_EXPIRY);
        const RedisCommand deleting = REDIS_COMMAND(STR("DEL"), row->key.text);
        const RedisCommand restoring =
            REDIS_COMMAND(STR("RESTORE"), row->key.text, expiry.kind == VALUE_NULL ? STR("0") : expiry.text,
                          image_value(row->before, IMAGE_DUMP).text, STR("REPLACE"), STR("ABSTTL"));
        is_queued = redis_send(keys->call, &keys->node->wire, row->before.ptr ? &restoring : &deleting, 1);
    }
    return is_queued && redis_expect_replies(keys, keys->rows.count);
}

static void redis_execute_way_back(Restoration *restoration, RedisKeys *keys) {
    Call *call = keys->call;
    Buffer room = { .arena = &call->arena };
    RespItem reply;
    if (!redis_send(call, &keys->node->wire, &REDIS_COMMAND(STR("EXEC")), 1))
        return;
    call->effect = EFFECT_POSSIBLE;
    if (!redis_next(call, &keys->node->wire, &room, 0, &reply)) {
        write_outcome_is_unknown(call, call->error.message);
    } else if (reply.type != RESP_ARRAY) {
        call->effect = EFFECT_NONE;
        if (reply.type == RESP_ERROR)
            redis_node_refused(call, keys->node, keys->target, reply.text.ptr);
        else
            restoration->obstacles.reason = "another client changed one of its keys just now";
    } else if (redis_expect_replies(keys, keys->rows.count)) {
        call->effect = EFFECT_COMMITTED;
    } else {
        call->error.remains = REMAINS_SOME;
        call->error.hint = "The other keys of the record may have been restored. Read them to see which.";
    }
}

static bool redis_restore(Restoration *restoration) {
    RedisKeys keys = { .call = restoration->session->call };
    if (!session_connect(restoration->session))
        return false;
    if (redis_open_record(restoration, &keys) && redis_watch(&keys) && redis_take_images(&keys) &&
        keyed_check(restoration, &keys.rows) && !obstacles_exist(&restoration->obstacles) &&
        redis_queue_way_back(&keys) && restoration->commit_to(restoration))
        redis_execute_way_back(restoration, &keys);
    if (obstacles_exist(&restoration->obstacles))
        call_fail(keys.call, ERROR_POLICY, NULL, "keys have changed since");
    return redis_leave_keys(restoration->session, &keys);
}

const UndoMethods *undo_in_redis(void) {
    static const UndoMethods methods = {
        .foresee = redis_foresee,
        .capture = redis_capture,
        .check = redis_check,
        .restore = redis_restore,
        .show = redis_show_image,
    };
    return &methods;
}

#endif
