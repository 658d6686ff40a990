#include "engine/mongodb/values.h"

#ifndef AGENTDB_OMIT_MONGODB

#include "base/clock.h"

#include <openssl/evp.h>

/* As $type spells them. */
static const char *mongodb_type_name(bson_type_t type) {
    static const char *const names[] = {
        NULL,   "double",    "string", "object",  "array",     "binData",    "undefined", "objectId",
        "bool", "date",      "null",   "regex",   "dbPointer", "javascript", "symbol",    "javascriptWithScope",
        "int",  "timestamp", "long",   "decimal",
    };
    return (size_t)type < COUNT_OF(names) ? names[type] : type == BSON_TYPE_MAXKEY ? "maxKey" : "minKey";
}

/* Whether JSON has a plain form for the value that every reader keeps. Its text may point into room. */
static bool mongodb_plain_value(const bson_iter_t *at, NumberText *room, Value *value) {
    switch (bson_iter_type(at)) {
    case BSON_TYPE_NULL: *value = (Value){ .kind = VALUE_NULL, .text = STR("null") }; return true;
    case BSON_TYPE_BOOL:
        *value = (Value){ .kind = VALUE_BOOLEAN, .text = bson_iter_bool(at) ? STR("true") : STR("false") };
        return true;
    case BSON_TYPE_UTF8: {
        uint32_t size;
        const char *text = bson_iter_utf8(at, &size);
        *value = (Value){ .kind = VALUE_TEXT, .text = { text, size } };
        return true;
    }
    case BSON_TYPE_INT32:
    case BSON_TYPE_INT64: {
        int64_t integer = bson_iter_as_int64(at);
        *value = (Value){ .kind = VALUE_INTEGER, .text = number_from_integer(room, integer) };
        return integer >= -NUMBER_MAX_SAFE && integer <= NUMBER_MAX_SAFE;
    }
    case BSON_TYPE_DOUBLE: {
        /* A larger one could be read back as an integer with other digits. NaN fails both comparisons. */
        double real = bson_iter_double(at);
        *value = (Value){ .kind = VALUE_FLOAT, .text = number_from_double(room, real) };
        return real >= (double)-NUMBER_MAX_SAFE && real <= (double)NUMBER_MAX_SAFE;
    }
    default: return false;
    }
}

static void mongodb_show_member(Buffer *out, const char *key, Str text) {
    json_add_key(out, key);
    json_add_string_or_hex(out, text);
}

static void mongodb_show_object_id(Buffer *out, const bson_oid_t *id) {
    buffer_add(out, STR("\"$oid\":\""));
    buffer_add_hex(out, (Str){ (const char *)id->bytes, sizeof id->bytes });
    buffer_add_char(out, '"');
}

static void mongodb_show_date(Buffer *out, int64_t ms) {
    const int64_t year_10000 = INT64_C(253402300800000);
    if (ms < 0 || ms >= year_10000) {
        buffer_printf(out, "\"$date\":{\"$numberLong\":\"%lld\"}", (long long)ms);
        return;
    }
    buffer_add(out, STR("\"$date\":\""));
    clock_add_iso(out, ms);
    buffer_add_char(out, '"');
}

static void mongodb_show_uuid(Buffer *out, const char *bytes) {
    static const size_t groups[] = { 4, 2, 2, 2, 6 };
    buffer_add(out, STR("\"$uuid\":"));
    for (size_t i = 0; i < COUNT_OF(groups); bytes += groups[i++]) {
        buffer_add_char(out, i ? '-' : '"');
        buffer_add_hex(out, (Str){ bytes, groups[i] });
    }
    buffer_add_char(out, '"');
}

static void mongodb_show_binary(Buffer *out, const uint8_t *bytes, uint32_t size, bson_subtype_t subtype) {
    if (subtype == BSON_SUBTYPE_UUID && size == 16) {
        mongodb_show_uuid(out, (const char *)bytes);
        return;
    }
    buffer_add(out, STR("\"$binary\":{\"base64\":\""));
    char *room = buffer_reserve(out, ((size_t)size + 2) / 3 * 4);
    if (room)
        out->len += (size_t)EVP_EncodeBlock((unsigned char *)room, bytes, (int)size);
    buffer_printf(out, "\",\"subType\":\"%02x\"}", (unsigned)subtype);
}

static bool mongodb_show_document(Buffer *, const uint8_t *bytes, size_t size, bool is_array, int depth);

/* The members of the object that stands for a type which JSON lacks. */
static bool mongodb_show_wrapped(Buffer *out, const bson_value_t *any, int depth) {
    char decimal[BSON_DECIMAL128_STRING];
    NumberText number;
    switch (any->value_type) {
    case BSON_TYPE_OID: mongodb_show_object_id(out, &any->value.v_oid); break;
    case BSON_TYPE_DATE_TIME: mongodb_show_date(out, any->value.v_datetime); break;
    case BSON_TYPE_INT64:
        mongodb_show_member(out, "$numberLong", number_from_integer(&number, any->value.v_int64));
        break;
    case BSON_TYPE_DOUBLE:
        mongodb_show_member(out, "$numberDouble", number_from_double(&number, any->value.v_double));
        break;
    case BSON_TYPE_DECIMAL128:
        bson_decimal128_to_string(&any->value.v_decimal128, decimal);
        mongodb_show_member(out, "$numberDecimal", str_of(decimal));
        break;
    case BSON_TYPE_BINARY:
        mongodb_show_binary(out, any->value.v_binary.data, any->value.v_binary.data_len, any->value.v_binary.subtype);
        break;
    case BSON_TYPE_TIMESTAMP:
        buffer_printf(out, "\"$timestamp\":{\"t\":%lu,\"i\":%lu}", (unsigned long)any->value.v_timestamp.timestamp,
                      (unsigned long)any->value.v_timestamp.increment);
        break;
    case BSON_TYPE_REGEX:
        buffer_add(out, STR("\"$regularExpression\":{"));
        mongodb_show_member(out, "pattern", str_of(any->value.v_regex.regex));
        mongodb_show_member(out, "options", str_of(any->value.v_regex.options));
        buffer_add_char(out, '}');
        break;
    case BSON_TYPE_DBPOINTER:
        buffer_add(out, STR("\"$dbPointer\":{"));
        mongodb_show_member(out, "$ref",
                            (Str){ any->value.v_dbpointer.collection, any->value.v_dbpointer.collection_len });
        buffer_add(out, STR(",\"$id\":{"));
        mongodb_show_object_id(out, &any->value.v_dbpointer.oid);
        buffer_add(out, STR("}}"));
        break;
    case BSON_TYPE_SYMBOL:
        mongodb_show_member(out, "$symbol", (Str){ any->value.v_symbol.symbol, any->value.v_symbol.len });
        break;
    case BSON_TYPE_CODE:
        mongodb_show_member(out, "$code", (Str){ any->value.v_code.code, any->value.v_code.code_len });
        break;
    case BSON_TYPE_CODEWSCOPE:
        mongodb_show_member(out, "$code", (Str){ any->value.v_codewscope.code, any->value.v_codewscope.code_len });
        json_add_key(out, "$scope");
        return mongodb_show_document(out, any->value.v_codewscope.scope_data, any->value.v_codewscope.scope_len, false,
                                     depth);
    case BSON_TYPE_MINKEY: buffer_add(out, STR("\"$minKey\":1")); break;
    case BSON_TYPE_MAXKEY: buffer_add(out, STR("\"$maxKey\":1")); break;
    case BSON_TYPE_UNDEFINED: buffer_add(out, STR("\"$undefined\":true")); break;
    default: return false;
    }
    return true;
}

/* False for BSON that is corrupt, or nested deeper than a server would store. */
static bool mongodb_show_value(Buffer *out, bson_iter_t *at, int depth) {
    NumberText number;
    Value plain;
    if (mongodb_plain_value(at, &number, &plain)) {
        (plain.kind == VALUE_TEXT ? json_add_string_or_hex : buffer_add)(out, plain.text);
        return true;
    }
    const bson_value_t *any = bson_iter_value(at);
    if (!any)
        return false;
    if (any->value_type == BSON_TYPE_DOCUMENT || any->value_type == BSON_TYPE_ARRAY)
        return mongodb_show_document(out, any->value.v_doc.data, any->value.v_doc.data_len,
                                     any->value_type == BSON_TYPE_ARRAY, depth);
    buffer_add_char(out, '{');
    bool is_shown = mongodb_show_wrapped(out, any, depth);
    buffer_add_char(out, '}');
    return is_shown;
}

static bool mongodb_show_document(Buffer *out, const uint8_t *bytes, size_t size, bool is_array, int depth) {
    bson_iter_t at;
    if (depth > JSON_MAX_DEPTH || !bson_iter_init_from_data(&at, bytes, size))
        return false;
    buffer_add_char(out, is_array ? '[' : '{');
    while (bson_iter_next(&at)) {
        json_add_comma(out);
        if (!is_array) {
            json_add_string_or_hex(out, str_of(bson_iter_key(&at)));
            buffer_add_char(out, ':');
        }
        if (!mongodb_show_value(out, &at, depth + 1))
            return false;
    }
    buffer_add_char(out, is_array ? ']' : '}');
    return !at.err_off;
}

const char *mongodb_json_of(Arena *arena, bson_iter_t *at) {
    Buffer json = { .arena = arena };
    return mongodb_show_value(&json, at, 1) ? buffer_text(&json).ptr : NULL;
}

static bool mongodb_field_value(Arena *scratch, bson_iter_t *at, NumberText *room, Value *value) {
    if (mongodb_plain_value(at, room, value))
        return true;
    Buffer json = { .arena = scratch };
    bool is_shown = mongodb_show_value(&json, at, 1);
    *value = (Value){ .kind = VALUE_JSON, .text = buffer_text(&json) };
    return is_shown;
}

static bool mongodb_is_hidden(const char *key, const char *const *hidden) {
    while (hidden && *hidden && strcmp(*hidden, key) != 0)
        hidden++;
    return hidden && *hidden;
}

bool mongodb_give(MongodbOutput *output, const bson_t *document, const char *const *hidden) {
    Arena *scratch = &output->scratch;
    arena_reset(scratch);
    size_t room = (size_t)bson_count_keys(document) + 1, count = 0;
    Column *fields = ARENA_ARRAY(scratch, Column, room);
    Value *values = ARENA_ARRAY(scratch, Value, room);
    NumberText *numbers = ARENA_ARRAY(scratch, NumberText, room);
    if (!fields || !values || !numbers)
        return call_out_of_memory(output->call);
    bson_iter_t at;
    bool is_sound = bson_iter_init(&at, document);
    while (is_sound && bson_iter_next(&at)) {
        if (mongodb_is_hidden(bson_iter_key(&at), hidden))
            continue;
        fields[count] = (Column){ str_of(bson_iter_key(&at)), mongodb_type_name(bson_iter_type(&at)) };
        is_sound = mongodb_field_value(scratch, &at, &numbers[count], &values[count]);
        count++;
    }
    if (scratch->exhausted)
        return call_out_of_memory(output->call);
    if (!is_sound || at.err_off)
        return call_fail(output->call, ERROR_DATABASE, "Leave the document or its field out of the query.",
                         "the server sent a document that is corrupt or nested more than %d deep", JSON_MAX_DEPTH);
    return output->sink->document(output->sink, fields, values, count);
}

bool mongodb_give_built(MongodbOutput *output, Buffer *built) {
    bson_t document;
    mongodb_end(built, 0);
    return mongodb_view(buffer_text(built), &document) ? mongodb_give(output, &document, NULL)
                                                       : call_out_of_memory(output->call);
}

#endif
