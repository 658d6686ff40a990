#include "engine/undo/sql/newcomers.h"

#include "engine/change/derive.h"
#include "engine/undo/sql/dialect.h"
#include "guard/sql/names.h"

/* ---- What the statement says of its new rows */

/* The only write of the statement, if it is an INSERT. */
static const OutlineWrite *newcomers_insert(const Statement *statement) {
    const Outline *outline = statement->outline;
    return outline->write_count == 1 && words_contain("insert replace", str_of(outline->writes->verb)) ? outline->writes
                                                                                                       : NULL;
}

/* Which of a row's values goes to the column; SIZE_MAX if none does. */
static size_t newcomers_place_of(const Layout *layout, const OutlineWrite *insert, const ChangeColumn *column) {
    const ChangeTables *tables = layout->logbook->tables;
    const ChangeTable *table = layout->table;
    for (size_t i = 0; i < insert->columns.count; i++)
        if (change_column(tables, table, insert->columns.items[i]) == column)
            return i;
    for (size_t i = 0; i < insert->set.count; i++)
        if (change_column(tables, table, insert->set.items[i].column) == column)
            return i;
    size_t place = 0;
    for (const ChangeColumn *earlier = table->columns; earlier < column; earlier++)
        place += !earlier->is_invisible;
    return insert->columns.count || !insert->source.ptr || column->is_invisible ? SIZE_MAX : place;
}

/* Adds the value if it is a constant. One that asks for the column's next number needs no mention. */
static bool newcomers_add_item(Buffer *list, const Layout *layout, const ChangeColumn *column,
                               const Statement *statement, Str item) {
    Tokenizer tokenizer = sql_tokenizer_at(statement, item.ptr);
    Token token;
    tokenizer_next(&tokenizer, &token);
    if (token_is_symbol(&token, '-'))
        tokenizer_next(&tokenizer, &token);
    if (token.text.ptr + token.text.len != item.ptr + item.len)
        return false;
    if (token_in(&token, "null default"))
        return column->is_automatic;
    if (!token_is_literal(&token) && token.kind != TOKEN_PLACEHOLDER)
        return false;
    const char *piece = derive_piece(&(Source){ layout->logbook->session, list->arena, statement }, item);
    buffer_printf(list, "%s%s", list->len ? "," : "", derive_fill(list->arena, column->stored, "{}", piece));
    return true;
}

/* Whether the statement gives the column nothing but constants, which the list then has, and numbers of its own. */
static bool newcomers_list_values(Buffer *list, const Layout *layout, const ChangeColumn *column,
                                  const Statement *statement) {
    const OutlineWrite *insert = newcomers_insert(statement);
    size_t place = insert ? newcomers_place_of(layout, insert, column) : SIZE_MAX;
    for (size_t i = 0; insert && i < insert->conflict.set.count; i++) /* a later row may meet a new one */
        if (change_column(layout->logbook->tables, layout->table, insert->conflict.set.items[i].column) == column)
            return false;
    if (!insert || place == SIZE_MAX)
        return insert && column->is_automatic;
    if (insert->set.count)
        return newcomers_add_item(list, layout, column, statement, insert->set.items[place].value);
    for (Str rows = insert->rows, row; rows.ptr && outline_next_item(statement, &rows, &row);) {
        Str values = outline_inside(statement, row), item = { 0 };
        for (size_t i = 0; i <= place; i++)
            if (!outline_next_item(statement, &values, &item))
                return false;
        if (!newcomers_add_item(list, layout, column, statement, item))
            return false;
    }
    return insert->rows.ptr != NULL;
}

/* The first column of some key by which all new rows can be found, with the constants that it is given; or NULL. */
static const ChangeColumn *newcomers_choose_column(const Layout *layout, const Statement *statement, Buffer *list) {
    for (size_t i = 0; i < layout->table->key_count; i++) {
        const ChangeColumn *column =
            change_column(layout->logbook->tables, layout->table, layout->table->keys[i].columns.items[0]);
        list->len = 0;
        if (column && !column->is_generated && column->stored && newcomers_list_values(list, layout, column, statement))
            return column;
    }
    return NULL;
}

bool newcomers_are_narrowed(const Layout *layout, const Statement *statement) {
    return newcomers_choose_column(layout, statement, &(Buffer){ .arena = layout->logbook->arena });
}

static bool newcomers_make_filter(Watched *watched) {
    const Layout *layout = watched->layout;
    Logbook *logbook = layout->logbook;
    Buffer list = { .arena = logbook->arena }, filter = { .arena = logbook->arena };
    const ChangeColumn *column = watched->keys_move ? NULL : newcomers_choose_column(layout, watched->statement, &list);
    Rows highest;
    if (!column)
        return true;
    buffer_printf(&filter, "(%s IN (%s)", column->sql, list.len ? buffer_text(&list).ptr : "NULL");
    if (column->is_automatic) {
        if (!logbook_ask_rows(logbook,
                              arena_printf(logbook->arena, "SELECT max(%s) FROM %s", column->sql, layout->table->sql),
                              &highest))
            return false;
        if (!highest.count || highest.items->values->kind != VALUE_INTEGER)
            return true;
        buffer_printf(&filter, " OR %s > %s", column->sql, highest.items->values->text.ptr);
    }
    buffer_add_char(&filter, ')');
    watched->filter = buffer_text(&filter).ptr;
    return true;
}

/* ---- Reading */

static bool newcomers_read_keys(Watched *watched, ImageSink *sink) {
    const Layout *layout = watched->layout;
    Logbook *logbook = layout->logbook;
    const char *is_new = logbook->dialect->is_new;
    const char *sql = arena_printf(logbook->arena, "SELECT %s FROM %s WHERE %s AND %s",
                                   layout_select(layout, layout->images.key, NULL), layout->table->sql,
                                   watched->filter ? watched->filter : "TRUE", is_new ? is_new : "TRUE");
    return logbook_ask(
        logbook, derive_statement(&(Source){ logbook->session, logbook->arena, watched->statement }, sql), &sink->sink);
}

static bool newcomers_note_old_key(ImageSink *sink, Str key) {
    Watched *watched = sink->subject;
    name_map_put(&watched->known, arena_copy(sink->logbook->arena, key), true);
    return false;
}

bool newcomers_prepare(Watched *watched) {
    Logbook *logbook = watched->layout->logbook;
    ImageSink old = layout_sink(logbook, watched->layout->images.key.count);
    old.wants = newcomers_note_old_key;
    old.subject = watched;
    return newcomers_make_filter(watched) && (logbook->dialect->is_new || newcomers_read_keys(watched, &old));
}

static bool newcomers_wants_key(ImageSink *sink, Str key) {
    const Watched *watched = sink->subject;
    const NameEntry *known = name_map_get(&watched->known, key);
    return known ? !known->value : !logbook_holds(watched->layout, key);
}

bool newcomers_find(Watched *watched) {
    const Layout *layout = watched->layout;
    Logbook *logbook = layout->logbook;
    Arena *arena = logbook->arena;
    for (size_t i = 0; i < watched->read_count; i++)
        name_map_put(&watched->known, layout_part(arena, watched->rows[i].before, layout->images.key), false);
    for (size_t i = 0; i < watched->count; i++)
        if (watched->rows[i].after.ptr)
            name_map_put(&watched->known, layout_part(arena, watched->rows[i].after, layout->images.key), true);

    ImageSink keys = layout_sink(logbook, layout->images.key.count), rows = layout_sink(logbook, layout->all.count);
    keys.wants = newcomers_wants_key;
    keys.subject = watched;
    rows.is_counted = true;
    if (!newcomers_read_keys(watched, &keys) ||
        !layout_fetch(layout_by_key(layout), keys.images, layout->all, NULL, &rows))
        return false;
    for (size_t i = 0; i < rows.images.count; i++)
        if (ARENA_PUSH(arena, watched->rows, watched->count))
            watched->rows[watched->count - 1].after = rows.images.items[i];
    return call_ok(logbook->session->call);
}
