#include "engine/mongodb/slice.h"

#ifndef AGENTDB_OMIT_MONGODB

enum { SLICE_OBJECT_ID_DIGITS = 24 };

static void slice_add_regex(Buffer *out, Str part) {
    Buffer pattern = { .arena = out->arena };
    for (size_t i = 0; i < part.len; i++) {
        buffer_add_string(&pattern, part.ptr[i] && strchr("\\^$.|?*+()[]{}", part.ptr[i]) ? "\\" : "");
        buffer_add_char(&pattern, part.ptr[i]);
    }
    json_add_text_member(out, "$regex", buffer_text(&pattern));
    json_add_string_member(out, "$options", "i");
}

static bool slice_may_be_object_id(const Json *value) {
    return value->type == JSON_STRING && value->text.len == SLICE_OBJECT_ID_DIGITS &&
           strspn(value->text.ptr, "0123456789abcdef") == SLICE_OBJECT_ID_DIGITS;
}

static void slice_add_operator(Buffer *out, const SliceFilter *filter) {
    static const char *const operators[] = {
        [SLICE_IS] = "$eq",    [SLICE_IS_NOT] = "$ne",  [SLICE_BELOW] = "$lt",
        [SLICE_ABOVE] = "$gt", [SLICE_IS_NULL] = "$eq", [SLICE_IS_NOT_NULL] = "$ne"
    };
    const Json *value = filter->value;
    if (filter->test == SLICE_CONTAINS) {
        slice_add_regex(out, value->text);
    } else if (filter->test <= SLICE_IS_NOT && slice_may_be_object_id(value)) {
        json_add_key(out, filter->test == SLICE_IS ? "$in" : "$nin");
        buffer_printf(out, "[\"%s\",{\"$oid\":\"%s\"}]", value->text.ptr, value->text.ptr);
    } else {
        json_add_key(out, operators[filter->test]);
        if (filter->test >= SLICE_IS_NULL)
            buffer_add(out, STR("null"));
        else
            json_add_value(out, value);
    }
}

static Str slice_filter_document(Arena *arena, const Slice *slice) {
    Buffer out = { .arena = arena };
    buffer_add_string(&out, slice->filter_count > 1 ? "{\"$and\":[" : slice->filter_count ? "" : "{}");
    for (size_t i = 0; i < slice->filter_count; i++) {
        buffer_add_string(&out, i ? ",{" : "{");
        json_add_string(&out, str_of(slice->filters[i].column));
        buffer_add(&out, STR(":{"));
        slice_add_operator(&out, &slice->filters[i]);
        buffer_add(&out, STR("}}"));
    }
    buffer_add_string(&out, slice->filter_count > 1 ? "]}" : "");
    return buffer_text(&out);
}

/* A find breaks its own ties. */
void slice_add_mongodb(const Catalog *catalog, const CatalogTable *table, Slice *slice, Buffer *arguments) {
    slice->heeds_columns = true;
    json_add_string_member(arguments, "query", slice_filter_document(catalog->arena, slice).ptr);
    json_add_string_member(arguments, "collection", table->name);
    if (slice->order) {
        json_open_object(arguments, "sort");
        json_add_string(arguments, str_of(slice->order));
        buffer_add_string(arguments, slice->descends ? ":-1}" : ":1}");
    }
    if (slice->rows)
        json_add_integer_member(arguments, "limit", slice->rows);
    if (slice->offset)
        json_add_integer_member(arguments, "offset", slice->offset);
}

#endif
