#include "engine/mongodb/keyset.h"

#ifndef AGENTDB_OMIT_MONGODB

#include <math.h>

/* A sort orders values by rank first, while $gt and $lt see only values of their operand's rank. NaN sorts below
 * every other number and compares with none, so here it has a rank of its own. */
enum { MONGODB_RANK_NULL = 2, MONGODB_RANK_NAN, MONGODB_RANK_NUMBER };

static const struct {
    bson_type_t type;
    int rank;
    bool is_comparable;
} mongodb_ranks[] = {
    { BSON_TYPE_MINKEY, 0, false },
    { BSON_TYPE_UNDEFINED, 1, false },
    { BSON_TYPE_NULL, MONGODB_RANK_NULL, true },
    { BSON_TYPE_INT32, MONGODB_RANK_NUMBER, true },
    { BSON_TYPE_INT64, MONGODB_RANK_NUMBER, true },
    { BSON_TYPE_DOUBLE, MONGODB_RANK_NUMBER, true },
    { BSON_TYPE_DECIMAL128, MONGODB_RANK_NUMBER, true },
    { BSON_TYPE_UTF8, 5, true },
    { BSON_TYPE_SYMBOL, 5, true },
    { BSON_TYPE_DOCUMENT, 6, true },
    { BSON_TYPE_BINARY, 7, true },
    { BSON_TYPE_OID, 8, true },
    { BSON_TYPE_BOOL, 9, true },
    { BSON_TYPE_DATE_TIME, 10, true },
    { BSON_TYPE_TIMESTAMP, 11, true },
    { BSON_TYPE_REGEX, 12, false },
    { BSON_TYPE_DBPOINTER, 13, false },
    { BSON_TYPE_CODE, 14, false },
    { BSON_TYPE_CODEWSCOPE, 15, false },
    { BSON_TYPE_MAXKEY, 16, false },
};

static bool mongodb_is_nan(MongodbValue value) {
    uint64_t bits;
    double real;
    if (value.type == BSON_TYPE_DECIMAL128 && value.bytes.len == 16)
        return (value.bytes.ptr[15] & 0x7c) == 0x7c;
    if (value.type != BSON_TYPE_DOUBLE || value.bytes.len != sizeof bits)
        return false;
    memcpy(&bits, value.bytes.ptr, sizeof bits);
    bits = BSON_UINT64_FROM_LE(bits);
    memcpy(&real, &bits, sizeof real);
    return isnan(real);
}

/* Negative for a value that is not comparable. */
static int mongodb_rank_of(MongodbValue value) {
    for (size_t i = 0; i < COUNT_OF(mongodb_ranks); i++)
        if (mongodb_ranks[i].type == value.type && mongodb_ranks[i].is_comparable)
            return mongodb_is_nan(value) ? MONGODB_RANK_NAN : mongodb_ranks[i].rank;
    return -1;
}

bool mongodb_is_comparable(MongodbValue value) {
    return mongodb_rank_of(value) >= 0;
}

bool mongodb_order_of(const Json *sort, MongodbOrder *order) {
    bool is_descending = false;
    order->count = 0;
    JSON_EACH (member, sort) {
        double direction = 0;
        if (member->type != JSON_NUMBER || !number_to_double(member->text, &direction) ||
            (direction != 1 && direction != -1) || !member->key.len || member->key.ptr[0] == '$' ||
            strlen(member->key.ptr) != member->key.len || order->count == MONGODB_MAX_SORT_KEYS - 1)
            return false;
        is_descending = direction < 0;
        if (str_is(member->key, "_id"))
            break;
        order->keys[order->count++] = (MongodbSortKey){ member->key.ptr, is_descending };
    }
    order->keys[order->count++] = (MongodbSortKey){ "_id", is_descending };
    return true;
}

MongodbValue mongodb_key_value(Arena *arena, const bson_t *document, const char *path) {
    bson_iter_t at, inner;
    Str rest = str_of(path), name;
    bool goes_on = bson_iter_init(&at, document);
    while (goes_on && str_next_field(&rest, '.', &name) && bson_iter_find_w_len(&at, name.ptr, (int)name.len)) {
        if (BSON_ITER_HOLDS_ARRAY(&at))
            return (MongodbValue){ BSON_TYPE_ARRAY, STR("") };
        if (!rest.len)
            return mongodb_copy_value(arena, &at);
        goes_on = BSON_ITER_HOLDS_DOCUMENT(&at) && bson_iter_recurse(&at, &inner);
        if (goes_on)
            at = inner;
    }
    return (MongodbValue){ BSON_TYPE_NULL, STR("") };
}

/* The branches of an $or. Each has the first tie_count keys equal to the place's, and one more condition. */
typedef struct {
    Buffer *out;
    MongodbIndex index;
    const MongodbSortKey *keys;
    const MongodbValue *place;
    size_t tie_count;
} MongodbBranches;

static void mongodb_add_condition(Buffer *out, const char *path, const char *comparison, MongodbValue operand) {
    size_t condition = mongodb_begin(out, path);
    mongodb_add_value(out, comparison, operand);
    mongodb_end(out, condition);
}

static void mongodb_add_branch(MongodbBranches *any, const char *path, const char *comparison, MongodbValue operand) {
    size_t branch = mongodb_begin(any->out, mongodb_next_index(&any->index));
    for (size_t i = 0; i < any->tie_count; i++)
        mongodb_add_condition(any->out, any->keys[i].path, "$eq", any->place[i]);
    mongodb_add_condition(any->out, path, comparison, operand);
    mongodb_end(any->out, branch);
}

/* The types of the ranks beyond, but for null, which $type would not find where a field is missing. */
static MongodbValue mongodb_types_beyond(Arena *arena, int rank, bool is_descending) {
    Buffer types = { .arena = arena };
    MongodbIndex index = { 0 };
    mongodb_begin_array(&types, NULL);
    for (size_t i = 0; i < COUNT_OF(mongodb_ranks); i++) {
        int other = mongodb_ranks[i].rank;
        bson_type_t type = mongodb_ranks[i].type;
        if (other != MONGODB_RANK_NULL && (is_descending ? other < rank : other > rank) &&
            !(rank == MONGODB_RANK_NAN && other == MONGODB_RANK_NUMBER))
            mongodb_add_integer(&types, mongodb_next_index(&index), type == BSON_TYPE_MINKEY ? -1 : (int)type);
    }
    mongodb_end(&types, 0);
    return (MongodbValue){ BSON_TYPE_ARRAY, buffer_text(&types) };
}

/* An array sorts by one of its elements, which the other branches find. One that has no such element sorts with
 * null or just below it. */
static void mongodb_add_empty_array_branches(MongodbBranches *any, const char *path) {
    const MongodbValue empty = { BSON_TYPE_ARRAY, STR("\5\0\0\0\0") }, array = { BSON_TYPE_INT32, STR("\4\0\0\0") };
    mongodb_add_branch(any, path, "$eq", empty);
    for (const char *dot = strchr(path, '.'); dot; dot = strchr(dot + 1, '.'))
        mongodb_add_branch(any, arena_string(any->out->arena, (Str){ path, (size_t)(dot - path) }), "$type", array);
}

static void mongodb_add_branches_beyond(MongodbBranches *any, MongodbSortKey key, MongodbValue value) {
    const MongodbValue null = { BSON_TYPE_NULL, STR("") }, nan = { BSON_TYPE_DOUBLE, STR("\0\0\0\0\0\0\xf8\x7f") },
                       minus_infinity = { BSON_TYPE_DOUBLE, STR("\0\0\0\0\0\0\xf0\xff") };
    int rank = mongodb_rank_of(value);
    if (rank > MONGODB_RANK_NAN)
        mongodb_add_branch(any, key.path, key.is_descending ? "$lt" : "$gt", value);
    mongodb_add_branch(any, key.path, "$type", mongodb_types_beyond(any->out->arena, rank, key.is_descending));
    if (!key.is_descending && rank == MONGODB_RANK_NAN)
        mongodb_add_branch(any, key.path, "$gte", minus_infinity);
    if (key.is_descending && rank == MONGODB_RANK_NUMBER)
        mongodb_add_branch(any, key.path, "$eq", nan);
    if (key.is_descending && rank > MONGODB_RANK_NULL)
        mongodb_add_branch(any, key.path, "$eq", null);
    if (key.is_descending && strcmp(key.path, "_id") != 0)
        mongodb_add_empty_array_branches(any, key.path);
}

void mongodb_add_after(Buffer *out, const char *key, const MongodbOrder *order, const MongodbValue *place) {
    size_t filter = mongodb_begin(out, key), list = mongodb_begin_array(out, "$or");
    MongodbBranches any = { .out = out, .keys = order->keys, .place = place };
    for (; any.tie_count < order->count; any.tie_count++)
        mongodb_add_branches_beyond(&any, order->keys[any.tie_count], place[any.tie_count]);
    mongodb_end(out, list);
    mongodb_end(out, filter);
}

void mongodb_add_up_to(Buffer *out, const char *key, MongodbSortKey sort_key, MongodbValue value) {
    size_t filter = mongodb_begin(out, key), list = mongodb_begin_array(out, "$or");
    MongodbBranches any = { .out = out };
    mongodb_add_branch(&any, sort_key.path, "$eq", value);
    sort_key.is_descending = !sort_key.is_descending;
    mongodb_add_branches_beyond(&any, sort_key, value);
    mongodb_end(out, list);
    mongodb_end(out, filter);
}

#endif
