#include "engine/redis/rows.h"

#ifndef AGENTDB_OMIT_REDIS

#include "engine/redis/values.h"

/* Each step returns false to stop: the sink is full, or the call has failed. */
typedef struct {
    RedisValues values;
    Run *run;
    const RedisShape *shape;
    size_t width;
    size_t first; /* the column that elements start at: 1 where a key comes before them */
    bool has_announced, is_configuration;
    Value row[REDIS_MAX_COLUMNS];
    Buffer rooms[REDIS_MAX_COLUMNS];
} RedisRows;

void redis_add_notice(Call *call, Run *run, const char *sentence) {
    run->notice = run->notice ? arena_printf(&call->arena, "%s %s", run->notice, sentence) : sentence;
}

static void redis_take_shape(RedisRows *rows, const RedisShape *shape) {
    rows->shape = shape;
    rows->first = shape->wrapping == REDIS_AFTER_KEY || shape->wrapping == REDIS_BY_KEY;
    for (rows->width = 0; shape->columns[rows->width].name;)
        rows->width++;
}

static bool redis_announce(RedisRows *rows) {
    static const char *const types[] = {
        [REDIS_ANY] = "any",      [REDIS_STRING] = "string", [REDIS_INTEGER] = "integer",
        [REDIS_SCORE] = "double", [REDIS_ARRAY] = "array",   [REDIS_MAP] = "map",
    };
    if (rows->has_announced)
        return true;
    rows->has_announced = true;
    Column columns[REDIS_MAX_COLUMNS];
    for (size_t i = 0; i < rows->width; i++) {
        const RedisColumn *column = &rows->shape->columns[i];
        columns[i] = (Column){ str_of(column->name ? column->name : "extra"), types[column->form] };
    }
    return rows->run->sink->columns(rows->run->sink, columns, rows->width);
}

/* These settings hold other passwords than the connection's own. */
static void redis_mask_setting(RedisRows *rows) {
    const RedisCommand setting = REDIS_COMMAND(rows->row[0].text);
    if (rows->row[1].text.len &&
        redis_command_in(&setting, "requirepass,masterauth,primaryauth,tls-key-file-pass,tls-client-key-file-pass")) {
        rows->row[1] = (Value){ .kind = VALUE_TEXT, .text = STR(REDIS_MASK) };
        rows->values.has_masked = true;
    }
}

static bool redis_emit(RedisRows *rows) {
    if (rows->is_configuration && rows->width == 2)
        redis_mask_setting(rows);
    return redis_announce(rows) && rows->run->sink->row(rows->run->sink, rows->row);
}

static bool redis_is_misshapen(RedisRows *rows) {
    return call_fail(rows->values.call, ERROR_DATABASE, NULL,
                     "cannot show the reply: it is not in this command's form");
}

/* Reads count cells from the column `from` on. Those that are left over are null. */
static bool redis_read_cells(RedisRows *rows, size_t from, size_t count) {
    for (size_t i = from; i < rows->width; i++) {
        RespItem item = { .type = RESP_NIL, .text = STR("") };
        if ((i < from + count && !redis_values_next(&rows->values, &rows->rooms[i], &item)) ||
            !redis_value_of(&rows->values, &rows->rooms[i], item, rows->shape->columns[i].form, &rows->row[i]))
            return false;
    }
    return true;
}

/* Reads the start of an array. Nil counts as an empty one. */
static bool redis_read_count(RedisRows *rows, int64_t *count) {
    RespItem item;
    if (!redis_values_next(&rows->values, &rows->values.scratch, &item))
        return false;
    *count = item.count;
    return item.type == RESP_ARRAY || item.type == RESP_NIL_ARRAY || item.type == RESP_NIL || redis_is_misshapen(rows);
}

/* Newer servers add elements to their tuples, so the first may widen the table. */
static bool redis_deliver_tuple(RedisRows *rows) {
    int64_t count;
    if (!redis_read_count(rows, &count))
        return false;
    uint64_t width = rows->first + (uint64_t)count;
    if (width > rows->width && (rows->has_announced || width > REDIS_MAX_COLUMNS))
        return redis_is_misshapen(rows);
    if (width > rows->width)
        rows->width = (size_t)width;
    return redis_read_cells(rows, rows->first, (size_t)count) && redis_emit(rows);
}

static bool redis_deliver_elements(RedisRows *rows, int64_t count) {
    bool is_flat = rows->shape->layout == REDIS_FLAT;
    int64_t step = is_flat && rows->width > rows->first ? (int64_t)(rows->width - rows->first) : 1;
    if (count % step)
        return redis_is_misshapen(rows);
    for (; count > 0; count -= step)
        if (is_flat ? !redis_read_cells(rows, rows->first, (size_t)step) || !redis_emit(rows)
                    : !redis_deliver_tuple(rows))
            return false;
    return true;
}

static bool redis_deliver_after_key(RedisRows *rows) {
    int64_t count;
    return redis_read_cells(rows, 0, 1) && redis_read_count(rows, &count) && redis_deliver_elements(rows, count);
}

static bool redis_deliver_by_key(RedisRows *rows, int64_t keys) {
    for (int64_t count; keys > 0; keys--)
        if (!redis_read_count(rows, &count) ||
            (count == 2 ? !redis_deliver_after_key(rows) : !redis_is_misshapen(rows)))
            return false;
    return true;
}

/* Going on from the position would skip whatever a cap left out of this batch, so then there is none. */
static bool redis_deliver_scan(RedisRows *rows) {
    Call *call = rows->values.call;
    Buffer room = { .arena = &call->arena };
    RespItem position;
    int64_t count;
    if (!redis_next(call, rows->values.wire, &room, REDIS_LINK_CHUNK, &position) || !redis_read_count(rows, &count))
        return false;
    if (!redis_deliver_elements(rows, count)) {
        redis_add_notice(call, rows->run,
                         "The batch was cut, so there is no position to go on from. "
                         "Repeat it with a lower COUNT or a higher cap.");
        return false;
    }
    rows->run->next_cursor = position.text.ptr;
    return true;
}

static bool redis_deliver_array(RedisRows *rows, int64_t count) {
    const RedisShape *shape = rows->shape;
    if (shape->wrapping == REDIS_BY_KEY)
        return redis_deliver_by_key(rows, count);
    if (shape->wrapping == REDIS_AFTER_KEY && count == 2)
        return redis_deliver_after_key(rows);
    if (shape->wrapping == REDIS_AFTER_POSITION && count == 2)
        return redis_deliver_scan(rows);
    bool fits = shape->layout == REDIS_TUPLES || (shape->layout == REDIS_FLAT && count % (int64_t)rows->width == 0);
    if (shape->wrapping != REDIS_BARE || !fits)
        redis_take_shape(rows, redis_plain_shape());
    return redis_deliver_elements(rows, count);
}

static bool redis_deliver_lines(RedisRows *rows, Str text) {
    Str line, cells[3] = { STR("") }; /* section, field and value, of which the shape takes the last few */
    while (str_next_field(&text, '\n', &line)) {
        line.len -= str_ends_with(line, "\r");
        if (!line.len)
            continue;
        if (rows->shape->layout == REDIS_LINES) {
            cells[2] = line;
        } else if (str_take(&line, "# ")) {
            cells[0] = line;
            continue;
        } else {
            str_cut(line, ':', &cells[1], &cells[2]);
        }
        for (size_t i = 0; i < rows->width; i++)
            rows->row[i] = (Value){ .kind = VALUE_TEXT, .text = cells[COUNT_OF(cells) - rows->width + i] };
        if (!redis_emit(rows))
            return false;
    }
    return true;
}

static bool redis_deliver_scalar(RedisRows *rows, RespItem item) {
    static const RedisShape string = { .columns = { { "value", REDIS_STRING } } };
    static const RedisShape integer = { .columns = { { "value", REDIS_INTEGER } } };
    if (rows->width > 1 || rows->shape->columns[0].form != REDIS_SCORE)
        redis_take_shape(rows, item.type == RESP_INTEGER ? &integer : &string);
    return redis_value_of(&rows->values, &rows->rooms[0], item, rows->shape->columns[0].form, &rows->row[0]) &&
           redis_emit(rows);
}

bool redis_deliver(Call *call, RedisWire *wire, Run *run, const char **refusal) {
    const RedisCommand *command = &run->statement->redis;
    RedisRows rows = { .run = run, .is_configuration = redis_command_in(command, "CONFIG GET") };
    for (size_t i = 0; i < REDIS_MAX_COLUMNS; i++)
        rows.rooms[i].arena = &call->arena;
    redis_take_shape(&rows, redis_shape_of(command));
    redis_values_start(&rows.values, call, wire, run);
    bool has_lines = rows.shape->layout == REDIS_LINES || rows.shape->layout == REDIS_SECTIONS;
    if (has_lines)
        rows.values.limit = 0;

    RespItem reply;
    if (!redis_values_next(&rows.values, &rows.rooms[0], &reply))
        return false;
    if (reply.type == RESP_ERROR) {
        *refusal = reply.text.ptr;
        return true;
    }
    if (reply.type == RESP_ARRAY)
        redis_deliver_array(&rows, reply.count);
    else if (reply.type == RESP_STRING && has_lines)
        redis_deliver_lines(&rows, reply.text);
    else if (reply.type != RESP_NIL_ARRAY && (reply.type != RESP_NIL || rows.width == 1))
        redis_deliver_scalar(&rows, reply);
    if (rows.values.has_masked)
        redis_add_notice(call, run, "A password in the reply is shown as " REDIS_MASK ".");
    if (call_ok(call))
        redis_announce(&rows);
    return call_ok(call);
}

#endif
