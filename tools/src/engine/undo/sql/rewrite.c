#include "engine/undo/sql/rewrite.h"

#include "engine/undo/sql/dialect.h"

/* A CASE is searched anew for each row, so an UPDATE takes few. */
enum { REWRITE_MOST_UPDATES = 100, REWRITE_MOST_BYTES = 256 * 1024 };

/* One statement in the making. */
typedef struct {
    const Layout *layout;
    Arena *scratch;
    Buffer sql;
} Draft;

static ChangeAction rewrite_action(UndoRow row) {
    return !row.before.ptr ? CHANGE_DELETE : !row.after.ptr ? CHANGE_INSERT : CHANGE_UPDATE;
}

static size_t rewrite_add_keys(Draft *draft, const UndoRow *rows, size_t count) {
    Images keys = { 0 };
    for (size_t i = 0; i < count; i++)
        images_add(draft->scratch, &keys, layout_part(draft->scratch, rows[i].after, draft->layout->images.key));
    return draft->scratch->exhausted
               ? count
               : layout_add_match(&draft->sql, layout_by_key(draft->layout), keys.items, keys.count);
}

/* Each of these writes a statement for the first rows, and returns for how many. */

static size_t rewrite_delete(Draft *draft, const UndoRow *rows, size_t count) {
    enum { ENOUGH = 2000 };
    buffer_printf(&draft->sql, "DELETE FROM %s WHERE ", draft->layout->table->sql);
    return rewrite_add_keys(draft, rows, count < ENOUGH ? count : ENOUGH);
}

static void rewrite_add_tuple(Draft *draft, Str image) {
    const Layout *layout = draft->layout;
    const char *separator = "(";
    Value value;
    for (const ChangeColumn *column = layout->columns; image_next(&image, &value); column++)
        if (!column->is_generated) {
            buffer_add_string(&draft->sql, separator);
            layout->logbook->dialect->add_literal(&draft->sql, column, value, true);
            separator = ",";
        }
    buffer_add_char(&draft->sql, ')');
}

static size_t rewrite_insert(Draft *draft, const UndoRow *rows, size_t count) {
    const Layout *layout = draft->layout;
    const UndoDialect *dialect = layout->logbook->dialect;
    Names columns = { 0 };
    for (size_t i = 0; i < layout->all.count; i++)
        if (!layout->columns[i].is_generated)
            names_add(draft->scratch, &columns, layout->columns[i].sql);
    buffer_printf(&draft->sql, "%s %s (%s) %s VALUES ", dialect->insert, layout->table->sql,
                  names_join(draft->scratch, columns, ", "), str_of(dialect->insert_option).ptr);
    size_t taken = 0;
    for (; taken < count && (!taken || draft->sql.len + rows[taken].before.len < REWRITE_MOST_BYTES); taken++) {
        buffer_add_string(&draft->sql, taken ? "," : "");
        rewrite_add_tuple(draft, rows[taken].before);
    }
    return taken;
}

/* A byte for each column: whether it must be set. One that the server stamps at every update always must. */
static Str rewrite_differences(Draft *draft, UndoRow row) {
    Buffer marks = { .arena = draft->scratch };
    Value was, is;
    for (const ChangeColumn *column = draft->layout->columns;
         image_next(&row.before, &was) && image_next(&row.after, &is); column++)
        buffer_add_char(&marks, (char)(!column->is_generated &&
                                       (column->is_stamped || was.kind != is.kind || !str_equal(was.text, is.text))));
    return buffer_text(&marks);
}

static void rewrite_add_assignment(Draft *draft, size_t at, const UndoRow *rows, size_t count) {
    const ChangeColumn *column = &draft->layout->columns[at];
    const UndoDialect *dialect = draft->layout->logbook->dialect;
    ColumnSet one = { &at, 1 };
    size_t alike = 1;
    while (alike < count && str_equal(layout_part(NULL, rows[alike].before, one), layout_part(NULL, rows->before, one)))
        alike++;
    buffer_printf(&draft->sql, "%s = ", column->sql);
    if (alike == count) {
        dialect->add_literal(&draft->sql, column, image_value(rows->before, at), true);
        return;
    }
    buffer_add(&draft->sql, STR("CASE"));
    for (size_t i = 0; i < count; i++) {
        buffer_add(&draft->sql, STR(" WHEN "));
        rewrite_add_keys(draft, &rows[i], 1);
        buffer_add(&draft->sql, STR(" THEN "));
        dialect->add_literal(&draft->sql, column, image_value(rows[i].before, at), true);
    }
    buffer_add(&draft->sql, STR(" END"));
}

/* Rows go together while the same columns differ. The statement is empty if none does. */
static size_t rewrite_update(Draft *draft, const UndoRow *rows, size_t count) {
    Str marks = rewrite_differences(draft, *rows);
    size_t taken = 1, bytes = rows->before.len + rows->after.len;
    while (taken < count && taken < REWRITE_MOST_UPDATES &&
           (bytes += rows[taken].before.len + rows[taken].after.len) < REWRITE_MOST_BYTES / 8 &&
           str_equal(rewrite_differences(draft, rows[taken]), marks))
        taken++;
    for (size_t at = 0; at < marks.len; at++) {
        if (!marks.ptr[at])
            continue;
        if (draft->sql.len)
            buffer_add(&draft->sql, STR(", "));
        else
            buffer_printf(&draft->sql, "UPDATE %s SET ", draft->layout->table->sql);
        rewrite_add_assignment(draft, at, rows, taken);
    }
    if (!draft->sql.len)
        return taken;
    buffer_add(&draft->sql, STR(" WHERE "));
    return rewrite_add_keys(draft, rows, taken);
}

bool rewrite_rows(const Rewriter *rewriter, const Layout *layout, ChangeAction action, const UndoRow *rows,
                  size_t count) {
    static size_t (*const writers[])(Draft *, const UndoRow *, size_t) = {
        [CHANGE_INSERT] = rewrite_insert, [CHANGE_UPDATE] = rewrite_update, [CHANGE_DELETE] = rewrite_delete
    };
    Logbook *logbook = rewriter->logbook;
    Arena memory = { 0 }, scratch = { 0 };
    UndoRow *chosen = NULL;
    size_t chosen_count = 0;
    for (size_t i = 0; i < count; i++)
        if (rewrite_action(rows[i]) == action && ARENA_PUSH(&memory, chosen, chosen_count))
            chosen[chosen_count - 1] = rows[i];
    logbook->arena->exhausted |= memory.exhausted;

    for (size_t done = 0; done < chosen_count && call_ok(logbook->session->call); arena_reset(&scratch)) {
        Draft draft = { layout, &scratch, { .arena = &scratch } };
        done += writers[action](&draft, chosen + done, chosen_count - done);
        logbook->arena->exhausted |= scratch.exhausted;
        if (draft.sql.len && rewriter->take)
            rewriter->take(rewriter->subject, buffer_text(&draft.sql));
        else if (draft.sql.len)
            logbook_ask(logbook, (Statement){ .text = buffer_text(&draft.sql) }, NULL);
    }
    arena_free(&scratch);
    arena_free(&memory);
    return call_ok(logbook->session->call);
}

/* ---- Without foreign keys */

/* A row whose position a later one has taken gets a new one, once the others have theirs. */
static bool rewrite_insert_in_place(const Rewriter *rewriter, const Layout *layout, UndoRow *rows, size_t count) {
    Logbook *logbook = rewriter->logbook;
    ColumnSet position = { &layout->all.at[layout->all.count - 1], 1 };
    Images wanted = { 0 };
    ImageSink found = layout_sink(logbook, 1);
    NameMap taken = { .arena = logbook->arena };
    for (size_t i = 0; layout->has_position && i < count; i++)
        images_add(logbook->arena, &wanted, layout_part(NULL, rows[i].before, position));
    if (!layout_fetch((Match){ layout, position, layout, position }, wanted, position, NULL, &found))
        return false;
    for (size_t i = 0; i < found.images.count; i++)
        name_map_put(&taken, found.images.items[i], 0);
    for (size_t i = 0, placed = count; taken.count && i < placed;) {
        Str image = rows[i].before, place = layout_part(NULL, image, position);
        if (!name_map_get(&taken, place)) {
            i++;
            continue;
        }
        Buffer moved = { .arena = logbook->arena };
        buffer_add(&moved, (Str){ image.ptr, image.len - place.len });
        image_add(&moved, (Value){ .kind = VALUE_NULL });
        rows[i] = rows[--placed];
        rows[placed].before = buffer_text(&moved);
    }
    return rewrite_rows(rewriter, layout, CHANGE_INSERT, rows, count);
}

static bool rewrite_table(const Rewriter *rewriter, const Layout *layout, bool (*replaces)(const Layout *, UndoRow)) {
    Arena *arena = rewriter->logbook->arena;
    size_t count = layout->images.row_count, returning_count = 0;
    UndoRow *rows = ARENA_ARRAY(arena, UndoRow, count), *returning = ARENA_ARRAY(arena, UndoRow, count);
    if (!rows || !returning)
        return call_ok(rewriter->logbook->session->call);
    for (size_t i = 0; i < count; i++) {
        rows[i] = layout->images.rows[i];
        if (rows[i].before.ptr && (!rows[i].after.ptr || !replaces || replaces(layout, rows[i]))) {
            returning[returning_count++].before = rows[i].before;
            rows[i].before = rows[i].after.ptr ? (Str){ 0 } : rows[i].before;
        }
    }
    return rewrite_rows(rewriter, layout, CHANGE_DELETE, rows, count) &&
           rewrite_rows(rewriter, layout, CHANGE_UPDATE, rows, count) &&
           rewrite_insert_in_place(rewriter, layout, returning, returning_count);
}

bool rewrite_unlinked(Logbook *logbook, bool (*replaces)(const Layout *, UndoRow)) {
    for (size_t i = 0; i < logbook->layout_count; i++)
        if (logbook->layouts[i]->images.row_count &&
            !rewrite_table(&(Rewriter){ .logbook = logbook }, logbook->layouts[i], replaces))
            return false;
    return true;
}
