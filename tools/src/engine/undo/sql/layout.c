#include "engine/undo/sql/layout.h"

#include "base/number.h"
#include "engine/undo/sql/dialect.h"

/* Servers plan a list of values well up to here. SQLite nests ORs, and no deeper than 1,000. */
enum { LAYOUT_MOST_VALUES = 2000, LAYOUT_MOST_ALTERNATIVES = 200, LAYOUT_MOST_BYTES = 256 * 1024 };

/* ---- Columns */

static bool layout_needs(const ChangeTables *tables, const ChangeTable *table, const ChangeColumn *column) {
    bool is_needed = !column->is_generated;
    for (size_t i = 0; i < table->key_count; i++)
        is_needed |= change_names_hold(tables, table->keys[i].columns, column->name);
    for (size_t i = 0; i < table->reference_count; i++)
        is_needed |= change_names_hold(tables, table->references[i].child_columns, column->name);
    return is_needed;
}

static void layout_add_column(Layout *layout, ChangeColumn column) {
    Arena *arena = layout->logbook->arena;
    layout->columns[layout->all.count] = column;
    layout->all.at[layout->all.count] = layout->all.count;
    layout->all.count++;
    names_add(arena, &layout->images.columns, column.name);
    names_add(arena, &layout->images.types, column.type);
}

Layout *layout_new(Logbook *logbook, ChangeTable *table) {
    Arena *arena = logbook->arena;
    Layout *layout = ARENA_NEW(arena, Layout);
    if (!layout)
        return NULL;
    *layout = (Layout){ .logbook = logbook,
                        .table = table,
                        .images = { .schema = table->schema, .name = table->name, .label = table->label },
                        .columns = ARENA_ARRAY(arena, ChangeColumn, table->column_count + 1),
                        .all = { ARENA_ARRAY(arena, size_t, table->column_count + 1), 0 },
                        .rows_by_key = { .arena = arena } };
    if (arena->exhausted)
        return NULL;
    for (size_t i = 0; i < table->column_count; i++)
        if (layout_needs(logbook->tables, table, &table->columns[i]))
            layout_add_column(layout, table->columns[i]);
    const char *position = logbook->dialect->position ? logbook->dialect->position(table) : NULL;
    layout->has_position = position != NULL;
    if (position)
        layout_add_column(layout, (ChangeColumn){ .name = "", .sql = position, .type = UNDO_POSITION_TYPE });
    if (!arena->exhausted)
        layout->images.key = layout_columns(layout, table->key);
    return arena->exhausted ? NULL : layout;
}

ColumnSet layout_columns(const Layout *layout, Names names) {
    ColumnSet set = { ARENA_ARRAY(layout->logbook->arena, size_t, names.count + 1), 0 };
    for (size_t i = 0; set.at && i < names.count; i++) {
        const ChangeColumn *wanted = change_column(layout->logbook->tables, layout->table, names.items[i]);
        for (size_t at = 0; wanted && at < layout->all.count; at++)
            if (layout->columns[at].sql == wanted->sql)
                set.at[set.count++] = at;
    }
    set.count = set.count == names.count ? set.count : 0;
    return set;
}

/* ---- Images */

Str layout_part(Arena *arena, Str image, ColumnSet columns) {
    if (!image.ptr)
        return image;
    if (columns.count == 1) { /* the value as it stands in the image */
        Value value;
        for (size_t i = 0; i < columns.at[0]; i++)
            image_next(&image, &value);
        Str rest = image;
        image_next(&rest, &value);
        return value.kind == VALUE_NULL ? (Str){ 0 } : (Str){ image.ptr, image.len - rest.len };
    }
    Buffer part = { .arena = arena };
    return image_add_part(&part, image, columns) && part.len ? buffer_text(&part) : (Str){ 0 };
}

static Str layout_without_position(const Layout *layout, Str image) {
    if (layout->has_position)
        image.len -= layout_part(NULL, image, (ColumnSet){ &layout->all.at[layout->all.count - 1], 1 }).len;
    return image;
}

bool layout_agree(const Layout *layout, Str a, Str b) {
    return str_equal(a, b) || str_equal(layout_without_position(layout, a), layout_without_position(layout, b));
}

void images_add(Arena *arena, Images *images, Str image) {
    Str *slot = ARENA_PUSH(arena, images->items, images->count);
    if (slot)
        *slot = image;
}

/* ---- SQL */

void layout_add_quoted(Buffer *out, Str text, bool has_escapes) {
    buffer_add_char(out, '\'');
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i] == '\'' || (has_escapes && text.ptr[i] == '\\'))
            buffer_add_char(out, text.ptr[i]);
        buffer_add_char(out, text.ptr[i]);
    }
    buffer_add_char(out, '\'');
}

bool layout_is_numeral(Value value) {
    double number;
    return (value.kind == VALUE_INTEGER || value.kind == VALUE_DECIMAL || value.kind == VALUE_FLOAT) &&
           number_to_double(value.text, &number);
}

const char *layout_select(const Layout *layout, ColumnSet columns, const char *alias) {
    Arena *arena = layout->logbook->arena;
    Buffer list = { .arena = arena };
    for (size_t i = 0; i < columns.count; i++) {
        const ChangeColumn *column = &layout->columns[columns.at[i]];
        const char *reference = alias ? arena_printf(arena, "%s.%s", alias, column->sql) : column->sql;
        buffer_printf(&list, "%s%s", i ? ", " : "", layout->logbook->dialect->exact(arena, column, reference));
    }
    return buffer_text(&list).ptr;
}

static void layout_add_compared(Buffer *out, Match match, size_t part) {
    const UndoDialect *dialect = match.layout->logbook->dialect;
    const ChangeColumn *column = &match.layout->columns[match.columns.at[part]];
    bool is_exact = dialect->compares_exactly && dialect->compares_exactly(column);
    buffer_add_string(out, is_exact ? dialect->exact(out->arena, column, column->sql) : column->sql);
}

static void layout_add_value(Buffer *out, Match match, size_t part, Str *values) {
    Value value;
    image_next(values, &value);
    match.layout->logbook->dialect->add_literal(out, &match.source->columns[match.source_columns.at[part]], value,
                                                false);
}

size_t layout_add_match(Buffer *out, Match match, const Str *values, size_t count) {
    bool is_list = match.columns.count == 1;
    size_t taken = 0, start = out->len, most = is_list ? LAYOUT_MOST_VALUES : LAYOUT_MOST_ALTERNATIVES;
    if (is_list)
        layout_add_compared(out, match, 0);
    buffer_add_string(out, is_list ? " IN (" : "(");
    for (; taken < count && taken < most && (!taken || out->len - start < LAYOUT_MOST_BYTES); taken++) {
        Str rest = values[taken];
        buffer_add_string(out, !taken ? "" : is_list ? "," : " OR ");
        for (size_t part = 0; part < match.columns.count; part++) {
            if (!is_list) {
                buffer_add_string(out, part ? " AND " : "");
                layout_add_compared(out, match, part);
                buffer_add(out, STR(" = "));
            }
            layout_add_value(out, match, part, &rest);
        }
    }
    buffer_add_char(out, ')');
    return taken;
}

/* ---- Reading */

static bool layout_take_columns(RowSink *sink, const Column *columns, size_t count) {
    (void)columns, (void)count;
    sink->has_begun = true;
    return true;
}

static bool layout_take_row(RowSink *sink, const Value *values) {
    ImageSink *own = (ImageSink *)sink;
    Logbook *logbook = own->logbook;
    own->row.len = 0;
    for (size_t i = 0; i < own->width; i++) /* whether a server says that text is JSON depends on the read */
        image_add(&own->row, (Value){ .kind = values[i].kind == VALUE_JSON ? VALUE_TEXT : values[i].kind,
                                      .text = values[i].text });
    if (own->wants && !own->wants(own, buffer_text(&own->row)))
        return !logbook->arena->exhausted;
    if (own->is_counted && !logbook_has_room(logbook, own->row.len))
        return false;
    images_add(logbook->arena, &own->images, arena_copy(logbook->arena, buffer_text(&own->row)));
    if (own->has_places)
        images_add(logbook->arena, &own->places, arena_copy(logbook->arena, values[own->width].text));
    return !logbook->arena->exhausted;
}

ImageSink layout_sink(Logbook *logbook, size_t width) {
    return (ImageSink){ .sink = { .columns = layout_take_columns, .row = layout_take_row },
                        .logbook = logbook,
                        .width = width,
                        .row = { .arena = logbook->arena } };
}

static const char *layout_hint(Match match) {
    const UndoDialect *dialect = match.layout->logbook->dialect;
    const char *hint = NULL;
    for (size_t i = 0; dialect->look_up_hint && !hint && i < match.columns.count; i++)
        hint = dialect->look_up_hint(&match.layout->columns[match.columns.at[i]]);
    return hint ? hint : "";
}

bool layout_fetch(Match match, Images values, ColumnSet wanted, const char *lock, ImageSink *sink) {
    Logbook *logbook = match.layout->logbook;
    Arena scratch = { 0 };
    Buffer sql = { .arena = &scratch };
    if (values.count)
        buffer_printf(&sql, "SELECT %s%s FROM %s WHERE %s%s", layout_hint(match),
                      layout_select(match.layout, wanted, NULL), match.layout->table->sql,
                      str_of(logbook->adoption).ptr, logbook->adoption ? " AND " : "");
    size_t head = sql.len;
    bool is_done = true;
    for (size_t done = 0; is_done && done < values.count; sql.len = head) {
        done += layout_add_match(&sql, match, values.items + done, values.count - done);
        buffer_add_string(&sql, logbook->session->transaction ? lock : NULL);
        logbook->arena->exhausted |= scratch.exhausted;
        is_done = logbook_ask(logbook, (Statement){ .text = buffer_text(&sql) }, &sink->sink);
    }
    arena_free(&scratch);
    return is_done;
}
