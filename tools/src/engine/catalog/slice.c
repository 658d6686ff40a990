#include "engine/catalog/slice.h"

#include "engine/catalog/sql.h"
#include "guard/sql/names.h"

void slice_add_arguments(const Catalog *catalog, const CatalogTable *table, Slice *slice, Buffer *arguments) {
    catalog->source->add_slice(catalog, table, slice, arguments);
}

typedef struct {
    const Catalog *catalog;
    Buffer text, params;
    int param_count;
} SliceSql;

/* The caller then adds the value to params. */
static void slice_add_placeholder(SliceSql *sql) {
    const char *placeholder = sql->catalog->source->queries->placeholder;
    buffer_add_string(&sql->text, placeholder);
    sql->param_count++;
    if (*placeholder != '?')
        buffer_add_integer(&sql->text, sql->param_count);
    json_add_comma(&sql->params);
}

static void slice_add_likeness(SliceSql *sql, const char *column, Str part) {
    Buffer pattern = { .arena = sql->text.arena };
    buffer_add_char(&pattern, '%');
    for (size_t i = 0; i < part.len; i++) {
        buffer_add_string(&pattern, part.ptr[i] == '%' || part.ptr[i] == '_' || part.ptr[i] == '!' ? "!" : "");
        buffer_add_char(&pattern, part.ptr[i]);
    }
    buffer_add_char(&pattern, '%');
    buffer_printf(&sql->text, "lower(%s%s) LIKE lower(", column, str_of(sql->catalog->source->queries->as_text).ptr);
    slice_add_placeholder(sql);
    json_add_string(&sql->params, buffer_text(&pattern));
    buffer_add(&sql->text, STR(") ESCAPE '!'"));
}

/* Bytes are shown as \x and digits, which only some engines read back as bytes. Gives the digits. */
static bool slice_needs_hex(const CatalogTable *table, const SliceFilter *filter, Str *digits) {
    *digits = filter->value->text;
    if (!str_take(digits, "\\x") || digits->len % 2 || strspn(digits->ptr, "0123456789abcdefABCDEF") != digits->len)
        return false;
    for (size_t i = 0; i < table->column_count; i++)
        if (strcmp(table->columns[i].name, filter->column) == 0)
            return str_contains_nocase(str_of(table->columns[i].type), STR("binary")) ||
                   str_contains_nocase(str_of(table->columns[i].type), STR("blob"));
    return false;
}

static void slice_add_condition(SliceSql *sql, const CatalogTable *table, const SliceFilter *filter) {
    static const char *const operators[] = {
        [SLICE_IS] = "=",    [SLICE_IS_NOT] = "<>",       [SLICE_BELOW] = "<",
        [SLICE_ABOVE] = ">", [SLICE_IS_NULL] = "IS NULL", [SLICE_IS_NOT_NULL] = "IS NOT NULL"
    };
    const char *column = sql_name(sql->text.arena, sql->catalog->engine, filter->column);
    Str digits;
    if (filter->test == SLICE_CONTAINS) {
        slice_add_likeness(sql, column, filter->value->text);
    } else if (filter->test >= SLICE_IS_NULL) {
        buffer_printf(&sql->text, "%s %s", column, operators[filter->test]);
    } else if (slice_needs_hex(table, filter, &digits)) {
        buffer_printf(&sql->text, "%s %s X'%.*s'", column, operators[filter->test], STR_ARG(digits));
    } else {
        buffer_printf(&sql->text, "%s %s ", column, operators[filter->test]);
        slice_add_placeholder(sql);
        json_add_value(&sql->params, filter->value);
    }
}

static void slice_add_order(SliceSql *sql, const CatalogTable *table, const Slice *slice) {
    Arena *arena = sql->text.arena;
    EngineId engine = sql->catalog->engine;
    const char *direction = slice->order && slice->descends ? " DESC" : "";
    Names order = { 0 };
    if (slice->order)
        names_add(arena, &order, slice->order);
    for (size_t i = 0; slice->is_paged && i < table->primary_key.count; i++)
        if (!names_contain(order, table->primary_key.items[i]))
            names_add(arena, &order, table->primary_key.items[i]);
    for (size_t i = 0; i < order.count; i++)
        buffer_printf(&sql->text, "%s%s%s", i ? ", " : " ORDER BY ", sql_name(arena, engine, order.items[i]),
                      direction);
}

void slice_add_sql(const Catalog *catalog, const CatalogTable *table, Slice *slice, Buffer *arguments) {
    SliceSql sql = { catalog, { .arena = catalog->arena }, { .arena = catalog->arena }, 0 };
    bool is_standard = catalog->source->queries->fetches_first;
    slice->heeds_columns = true;
    buffer_printf(&sql.text, "SELECT * FROM %s", table->label);
    buffer_add_char(&sql.params, '[');
    for (size_t i = 0; i < slice->filter_count; i++) {
        buffer_add_string(&sql.text, i ? " AND " : " WHERE ");
        slice_add_condition(&sql, table, &slice->filters[i]);
    }
    slice_add_order(&sql, table, slice);
    if (slice->rows && slice->offset && is_standard)
        buffer_printf(&sql.text, " OFFSET %lld ROWS", (long long)slice->offset);
    if (slice->rows)
        buffer_printf(&sql.text, " %s", catalog_sql_limit(catalog, slice->rows));
    if (slice->rows && slice->offset && !is_standard)
        buffer_printf(&sql.text, " OFFSET %lld", (long long)slice->offset);
    json_add_string_member(arguments, "query", buffer_text(&sql.text).ptr);
    if (sql.param_count) {
        json_add_key(arguments, "params");
        buffer_printf(arguments, "%s]", buffer_text(&sql.params).ptr);
    }
}
