#include "engine/mongodb/json.h"

#ifndef AGENTDB_OMIT_MONGODB

#include <math.h>
#include <openssl/evp.h>

/* ---- Dates */

/* Takes exactly count digits that lie between least and most. */
static bool ejson_take_digits(Str *text, size_t count, int least, int most, int *value) {
    if (text->len < count)
        return false;
    *value = 0;
    for (size_t i = 0; i < count; i++) {
        if (!char_is_digit(text->ptr[i]))
            return false;
        *value = *value * 10 + (text->ptr[i] - '0');
    }
    *text = str_skip(*text, count);
    return *value >= least && *value <= most;
}

static bool ejson_take_day(Str *text, int64_t *days_since_1970) {
    static const int before_month[] = { 0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365 };
    enum { DAYS_BEFORE_1970 = 719528 };
    int year, month, day;
    if (!ejson_take_digits(text, 4, 0, 9999, &year) || !str_take(text, "-") ||
        !ejson_take_digits(text, 2, 1, 12, &month) || !str_take(text, "-"))
        return false;
    bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    if (!ejson_take_digits(text, 2, 1, before_month[month] - before_month[month - 1] + (is_leap && month == 2), &day))
        return false;
    int leap_days = (year + 3) / 4 - (year + 99) / 100 + (year + 399) / 400 + (is_leap && month > 2);
    *days_since_1970 = year * 365 + leap_days + before_month[month - 1] + day - 1 - DAYS_BEFORE_1970;
    return true;
}

/* Digits past the millisecond are taken only if they are zeros, since BSON could not keep others. */
static bool ejson_take_time(Str *text, int64_t *ms) {
    int hour, minute, second = 0, digit;
    if (!ejson_take_digits(text, 2, 0, 23, &hour) || !str_take(text, ":") ||
        !ejson_take_digits(text, 2, 0, 59, &minute))
        return false;
    bool has_seconds = str_take(text, ":");
    if (has_seconds && !ejson_take_digits(text, 2, 0, 59, &second))
        return false;
    *ms = ((hour * 60 + minute) * 60 + second) * 1000;
    if (has_seconds && str_take(text, "."))
        for (int weight = 100; ejson_take_digits(text, 1, 0, 9, &digit); weight /= 10) {
            if (digit && !weight)
                return false;
            *ms += digit * weight;
        }
    return true;
}

static bool ejson_take_zone(Str *text, int64_t *ms_ahead) {
    int sign = str_take(text, "+") ? 1 : str_take(text, "-") ? -1 : 0, hours, minutes = 0;
    if (!sign)
        return !text->len || str_take_nocase(text, "Z");
    if (!ejson_take_digits(text, 2, 0, 23, &hours) ||
        ((str_take(text, ":") || text->len) && !ejson_take_digits(text, 2, 0, 59, &minutes)))
        return false;
    *ms_ahead = sign * (hours * 60 + minutes) * 60000;
    return true;
}

/* ISO 8601. Without a time it is midnight, and without an offset UTC. */
static bool ejson_parse_date(Str text, int64_t *ms) {
    int64_t days, time = 0, ahead = 0;
    if (!ejson_take_day(&text, &days))
        return false;
    if ((str_take_nocase(&text, "T") || str_take(&text, " ")) &&
        !(ejson_take_time(&text, &time) && ejson_take_zone(&text, &ahead)))
        return false;
    *ms = days * 86400000 + time - ahead;
    return text.len == 0;
}

/* ---- Wrappers. Each writes the value of its type from the member that names it; false if that is malformed. */

static bool ejson_add_document(Call *, Buffer *, const char *key, const Json *);

static bool ejson_is_scalar(const Json *value) {
    return json_is(value, JSON_STRING) || json_is(value, JSON_NUMBER);
}

static bool ejson_integer(const Json *value, int64_t least, int64_t most, int64_t *integer) {
    return ejson_is_scalar(value) && number_to_integer(value->text, integer) && *integer >= least && *integer <= most;
}

static bool ejson_is_pair(const Json *value) {
    return json_is(value, JSON_OBJECT) && value->count == 2;
}

static bool ejson_add_integer(Buffer *out, const Json *value, int64_t least, int64_t most, size_t byte_count) {
    int64_t integer;
    if (!ejson_integer(value, least, most, &integer))
        return false;
    mongodb_add_bits(out, (uint64_t)integer, byte_count);
    return true;
}

static bool ejson_int32(Call *call, Buffer *out, const Json *value) {
    (void)call;
    return ejson_add_integer(out, value, INT32_MIN, INT32_MAX, 4);
}

static bool ejson_int64(Call *call, Buffer *out, const Json *value) {
    (void)call;
    return ejson_add_integer(out, value, INT64_MIN, INT64_MAX, 8);
}

static bool ejson_double(Call *call, Buffer *out, const Json *value) {
    (void)call;
    double number = str_is(value->text, "NaN") ? NAN : str_is(value->text, "Infinity") ? INFINITY : 0;
    if (str_is(value->text, "-Infinity"))
        number = -INFINITY;
    if (isfinite(number) && !(ejson_is_scalar(value) && number_to_double(value->text, &number)))
        return false;
    mongodb_add_double(out, NULL, number);
    return true;
}

static bool ejson_decimal(Call *call, Buffer *out, const Json *value) {
    (void)call;
    bson_decimal128_t number;
    if (!ejson_is_scalar(value) || strlen(value->text.ptr) != value->text.len ||
        !bson_decimal128_from_string(value->text.ptr, &number))
        return false;
    mongodb_add_bits(out, number.low, 8);
    mongodb_add_bits(out, number.high, 8);
    return true;
}

static bool ejson_object_id(Call *call, Buffer *out, const Json *value) {
    (void)call;
    return json_is(value, JSON_STRING) && value->text.len == 24 && text_add_unhexed(out, value->text);
}

static bool ejson_date(Call *call, Buffer *out, const Json *value) {
    int64_t ms;
    if (json_is(value, JSON_OBJECT))
        return value->count == 1 && ejson_int64(call, out, json_get(value, "$numberLong"));
    if (!json_is(value, JSON_STRING))
        return ejson_int64(call, out, value);
    if (!ejson_parse_date(value->text, &ms))
        return false;
    mongodb_add_bits(out, (uint64_t)ms, 8);
    return true;
}

static bool ejson_timestamp(Call *call, Buffer *out, const Json *value) {
    (void)call;
    return ejson_is_pair(value) && ejson_add_integer(out, json_get(value, "i"), 0, UINT32_MAX, 4) &&
           ejson_add_integer(out, json_get(value, "t"), 0, UINT32_MAX, 4);
}

static bool ejson_add_binary(Buffer *out, const char *base64, const char *subtype) {
    Str text = str_of(base64), kind = str_of(subtype);
    size_t padding = str_ends_with(text, "==") ? 2 : str_ends_with(text, "=");
    size_t digits = strspn(text.ptr, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/");
    if (!base64 || text.len % 4 || digits + padding != text.len || kind.len < 1 || kind.len > 2)
        return false;
    int high = kind.len == 2 ? char_hex_value(kind.ptr[0]) : 0, low = char_hex_value(kind.ptr[kind.len - 1]);
    if (high < 0 || low < 0)
        return false;
    size_t size = text.len / 4 * 3 - padding;
    bool repeats_size = high * 16 + low == BSON_SUBTYPE_BINARY_DEPRECATED;
    mongodb_add_bits(out, repeats_size ? size + 4 : size, 4);
    buffer_add_char(out, (char)(high * 16 + low));
    if (repeats_size)
        mongodb_add_bits(out, size, 4);
    char *room = buffer_reserve(out, size + padding);
    if (!room || EVP_DecodeBlock((unsigned char *)room, (const unsigned char *)text.ptr, (int)text.len) < 0)
        return false;
    out->len += size;
    return true;
}

static bool ejson_binary(Call *call, Buffer *out, const Json *value) {
    (void)call;
    return ejson_is_pair(value) &&
           ejson_add_binary(out, json_string(json_get(value, "base64")), json_string(json_get(value, "subType")));
}

static bool ejson_old_binary(Call *call, Buffer *out, const Json *value) {
    (void)call;
    return ejson_add_binary(out, json_string(value), json_string(json_get(value->parent, "$type")));
}

static bool ejson_uuid(Call *call, Buffer *out, const Json *value) {
    (void)call;
    mongodb_add_bits(out, 16, 4);
    buffer_add_char(out, BSON_SUBTYPE_UUID);
    size_t start = out->len;
    for (Str rest = str_of(json_string(value)), group; str_next_field(&rest, '-', &group);)
        if (!text_add_unhexed(out, group))
            return false;
    return out->len - start == 16;
}

/* BSON wants the flags in alphabetical order. */
static bool ejson_add_regex(Buffer *out, const char *pattern, const char *flags) {
    static const char known[] = "ilmsux";
    if (!pattern || !flags || flags[strspn(flags, known)])
        return false;
    buffer_add(out, (Str){ pattern, strlen(pattern) + 1 });
    for (const char *flag = known; *flag; flag++)
        if (strchr(flags, *flag))
            buffer_add_char(out, *flag);
    buffer_add_char(out, '\0');
    return true;
}

static bool ejson_regex(Call *call, Buffer *out, const Json *value) {
    (void)call;
    return ejson_is_pair(value) &&
           ejson_add_regex(out, json_string(json_get(value, "pattern")), json_string(json_get(value, "options")));
}

static bool ejson_old_regex(Call *call, Buffer *out, const Json *value) {
    (void)call;
    const Json *flags = json_get(value->parent, "$options");
    return ejson_add_regex(out, json_string(value), flags ? json_string(flags) : "");
}

static bool ejson_text(Call *call, Buffer *out, const Json *value) {
    (void)call;
    if (!json_is(value, JSON_STRING))
        return false;
    mongodb_add_counted(out, value->text);
    return true;
}

static bool ejson_scoped_code(Call *call, Buffer *out, const Json *value) {
    const Json *scope = json_get(value->parent, "$scope");
    size_t start = mongodb_begin(out, NULL);
    if (!json_is(scope, JSON_OBJECT) || !ejson_text(call, out, value) || !ejson_add_document(call, out, NULL, scope))
        return false;
    out->len--; /* it has a size as a document does, but ends with its scope's last byte */
    mongodb_end(out, start);
    return true;
}

static bool ejson_pointer(Call *call, Buffer *out, const Json *value) {
    return ejson_is_pair(value) && ejson_text(call, out, json_get(value, "$ref")) &&
           ejson_object_id(call, out, json_get(json_get(value, "$id"), "$oid"));
}

static bool ejson_marker(Call *call, Buffer *out, const Json *value) {
    (void)call, (void)out;
    return value->type == JSON_TRUE || str_is(value->text, "1");
}

typedef struct {
    const char *key, *second_key;
    bson_type_t type;
    bool (*add)(Call *, Buffer *, const Json *value);
    const char *example;
} EjsonWrapper;

/* Where a key has two rows, the one with a second key comes first. */
static const EjsonWrapper ejson_wrappers[] = {
    { "$oid", NULL, BSON_TYPE_OID, ejson_object_id, "{\"$oid\":\"65f1a2b3c4d5e6f708192a3b\"}, with 24 hex digits" },
    { "$date", NULL, BSON_TYPE_DATE_TIME, ejson_date,
      "{\"$date\":\"2024-01-31\"} or {\"$date\":\"2024-01-31T09:30:00.250Z\"}, to the millisecond at most" },
    { "$numberInt", NULL, BSON_TYPE_INT32, ejson_int32, "{\"$numberInt\":\"42\"}, within 32 bits" },
    { "$numberLong", NULL, BSON_TYPE_INT64, ejson_int64, "{\"$numberLong\":\"42\"}, within 64 bits" },
    { "$numberDouble", NULL, BSON_TYPE_DOUBLE, ejson_double, "{\"$numberDouble\":\"0.5\"}" },
    { "$numberDecimal", NULL, BSON_TYPE_DECIMAL128, ejson_decimal,
      "{\"$numberDecimal\":\"19.90\"}, with 34 digits at most" },
    { "$binary", "$type", BSON_TYPE_BINARY, ejson_old_binary, "{\"$binary\":\"3q0A/w==\",\"$type\":\"00\"}" },
    { "$binary", NULL, BSON_TYPE_BINARY, ejson_binary, "{\"$binary\":{\"base64\":\"3q0A/w==\",\"subType\":\"00\"}}" },
    { "$uuid", NULL, BSON_TYPE_BINARY, ejson_uuid, "{\"$uuid\":\"123e4567-e89b-12d3-a456-426614174000\"}" },
    { "$timestamp", NULL, BSON_TYPE_TIMESTAMP, ejson_timestamp, "{\"$timestamp\":{\"t\":1706693400,\"i\":1}}" },
    { "$regularExpression", NULL, BSON_TYPE_REGEX, ejson_regex,
      "{\"$regularExpression\":{\"pattern\":\"^a\",\"options\":\"i\"}}" },
    { "$regex", "$options", BSON_TYPE_REGEX, ejson_old_regex, "{\"$regex\":\"^a\",\"$options\":\"imsx\"}" },
    { "$regex", NULL, BSON_TYPE_REGEX, ejson_old_regex, "{\"$regex\":\"^a\"}" },
    { "$code", "$scope", BSON_TYPE_CODEWSCOPE, ejson_scoped_code, "{\"$code\":\"x\",\"$scope\":{\"x\":1}}" },
    { "$code", NULL, BSON_TYPE_CODE, ejson_text, "{\"$code\":\"x\"}" },
    { "$symbol", NULL, BSON_TYPE_SYMBOL, ejson_text, "{\"$symbol\":\"x\"}" },
    { "$dbPointer", NULL, BSON_TYPE_DBPOINTER, ejson_pointer,
      "{\"$dbPointer\":{\"$ref\":\"users\",\"$id\":{\"$oid\":\"65f1a2b3c4d5e6f708192a3b\"}}}" },
    { "$minKey", NULL, BSON_TYPE_MINKEY, ejson_marker, "{\"$minKey\":1}" },
    { "$maxKey", NULL, BSON_TYPE_MAXKEY, ejson_marker, "{\"$maxKey\":1}" },
    { "$undefined", NULL, BSON_TYPE_UNDEFINED, ejson_marker, "{\"$undefined\":true}" },
};

/* $regex is an operator, and with $options also the old form of a regular expression. Where either could be
 * meant they match the same documents; $elemMatch takes only the operator, and $in only the value. */
static bool ejson_is_regex_value(const Json *object) {
    if (!json_is(json_get(object, "$regex"), JSON_STRING) || str_is(object->key, "$elemMatch"))
        return false;
    if (object->count > 1)
        return object->count == 2 && json_get(object, "$options");
    Str list = json_is(object->parent, JSON_ARRAY) ? object->parent->key : STR("");
    return str_is(list, "$in") || str_is(list, "$nin") || str_is(list, "$all");
}

static const EjsonWrapper *ejson_wrapper_of(const Json *object) {
    JSON_EACH (member, object) {
        if (member->key.ptr[0] != '$' || (str_is(member->key, "$regex") && !ejson_is_regex_value(object)))
            continue;
        for (const EjsonWrapper *row = ejson_wrappers; row < ejson_wrappers + COUNT_OF(ejson_wrappers); row++)
            if (str_is(member->key, row->key) && (!row->second_key || json_get(object, row->second_key)))
                return row;
    }
    return NULL;
}

/* ---- Values. These recurse, no deeper than JSON_MAX_DEPTH. */

static bool ejson_refuse(Call *call, const char *problem, Str text, const char *hint) {
    Str start = utf8_prefix(text, 100);
    return call_fail(call, ERROR_VALIDATION, hint, "%s: %.*s%s", problem, STR_ARG(start),
                     start.len < text.len ? "..." : "");
}

static bool ejson_add_wrapped(Call *call, Buffer *out, const char *key, const Json *object, const EjsonWrapper *row) {
    mongodb_add_key(out, row->type, key);
    if (object->count == (row->second_key ? 2U : 1U) && row->add(call, out, json_get(object, row->key)))
        return true;
    return ejson_refuse(call, arena_printf(&call->arena, "not a valid \"%s\"", row->key), object->text,
                        arena_printf(&call->arena, "Write it as in %s.", row->example));
}

static bool ejson_add_number(Call *call, Buffer *out, const char *key, Str text) {
    bool is_integer = !strpbrk(text.ptr, ".eE") && !str_is(text, "-0");
    int64_t integer;
    double real;
    if (is_integer && number_to_integer(text, &integer))
        mongodb_add_integer(out, key, integer);
    else if (!is_integer && number_to_double(text, &real))
        mongodb_add_double(out, key, real);
    else
        return ejson_refuse(call, "the number does not fit in 64 bits", text,
                            "Write it as {\"$numberDecimal\":\"...\"}, which keeps 34 digits, or as a string.");
    return true;
}

static bool ejson_add_value(Call *call, Buffer *out, const char *key, const Json *value) {
    const EjsonWrapper *wrapper = value->type == JSON_OBJECT ? ejson_wrapper_of(value) : NULL;
    switch (value->type) {
    case JSON_NULL: mongodb_add_key(out, BSON_TYPE_NULL, key); return true;
    case JSON_FALSE:
    case JSON_TRUE: mongodb_add_boolean(out, key, value->type == JSON_TRUE); return true;
    case JSON_NUMBER: return ejson_add_number(call, out, key, value->text);
    case JSON_STRING: mongodb_add_key(out, BSON_TYPE_UTF8, key); return ejson_text(call, out, value);
    default:
        return wrapper ? ejson_add_wrapped(call, out, key, value, wrapper) : ejson_add_document(call, out, key, value);
    }
}

bool mongodb_add_member(Call *call, Buffer *out, const Json *member) {
    if (strlen(member->key.ptr) != member->key.len)
        return ejson_refuse(call, "a field name cannot hold a NUL, as this one does after", str_of(member->key.ptr),
                            "Take \\u0000 out of the name.");
    return ejson_add_value(call, out, member->key.ptr, member);
}

static bool ejson_add_document(Call *call, Buffer *out, const char *key, const Json *container) {
    bool is_array = json_is(container, JSON_ARRAY);
    size_t start = is_array ? mongodb_begin_array(out, key) : mongodb_begin(out, key);
    MongodbIndex index = { 0 };
    JSON_EACH (item, container) {
        if (!(is_array ? ejson_add_value(call, out, mongodb_next_index(&index), item)
                       : mongodb_add_member(call, out, item)))
            return false;
    }
    mongodb_end(out, start);
    return !out->failed || call_out_of_memory(call);
}

bool mongodb_add_json(Call *call, Buffer *out, const char *key, const Json *argument) {
    if (argument && argument->type != JSON_OBJECT && argument->type != JSON_ARRAY)
        return ejson_refuse(call, "expected a JSON object", argument->text, "Write a document, as in {\"age\":1}.");
    return ejson_add_document(call, out, key, argument);
}

#endif
