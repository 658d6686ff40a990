/* The hook only says which row is about to change, and the row is then read as any other. The values that the hook
 * offers are wrong in many releases for columns that were added with a default, or that follow a virtual one. */
#include "engine/sqlite/undo_hook.h"

#ifndef AGENTDB_OMIT_SQLITE

#include "base/number.h"
#include "engine/sqlite/handle.h"

#include <math.h>

// NOLINTBEGIN(readability-redundant-declaration): weak, so that a library without them still links
__attribute__((weak)) void *sqlite3_preupdate_hook(
    sqlite3 *, void (*)(void *, sqlite3 *, int, const char *, const char *, sqlite3_int64, sqlite3_int64), void *);
__attribute__((weak)) int sqlite3_preupdate_old(sqlite3 *, int, sqlite3_value **);
__attribute__((weak)) int sqlite3_preupdate_new(sqlite3 *, int, sqlite3_value **);
// NOLINTEND(readability-redundant-declaration)

/* A layout's notes. An address is the image of a rowid, or of the key where there is none. */
typedef struct {
    const char *flaw;
    sqlite3_stmt *read;
    UndoRow *rows; /* until the end, after is the row's address by now */
    size_t count;
    NameMap by_address; /* the number of a row, from 1; 0 where one was */
} HookedTable;

typedef struct {
    Observer observer;
    Capture *capture;
    Logbook *logbook;
    Lite *lite;
    size_t statement_count, ready_count; /* the latter of the logbook's layouts */
    Buffer image;
    const char *trouble; /* why there can be no record */
} LiteHook;

bool lite_hook_exists(void) {
    return sqlite3_compileoption_used("ENABLE_PREUPDATE_HOOK");
}

static bool lite_hook_has_rowid(const Layout *layout) {
    return layout->has_position || layout->columns[layout->images.key.at[0]].is_automatic;
}

const char *lite_hook_flaw(const Layout *layout) {
    for (size_t i = 0; !lite_hook_has_rowid(layout) && i < layout->table->column_count; i++)
        if (layout->table->columns[i].is_generated)
            return "has generated columns and no rowid";
    return NULL;
}

/* ---- Values */

double lite_hook_real(Str text) {
    double real;
    return number_to_double(text, &real) ? real : str_starts_with(text, "-") ? -INFINITY : INFINITY;
}

/* In an address, a whole number is an integer, as the hook may give it either way. */
static void lite_hook_add_value(Buffer *image, sqlite3_value *cell, bool is_address) {
    NumberText digits;
    int type = sqlite3_value_type(cell);
    if (type == SQLITE_FLOAT && is_address && sqlite3_value_double(cell) < 0x1p63 &&
        (double)sqlite3_value_int64(cell) == sqlite3_value_double(cell))
        type = SQLITE_INTEGER;
    if (type == SQLITE_NULL) {
        image_add(image, (Value){ .kind = VALUE_NULL });
    } else if (type == SQLITE_INTEGER) {
        image_add(image,
                  (Value){ .kind = VALUE_INTEGER, .text = number_from_integer(&digits, sqlite3_value_int64(cell)) });
    } else if (type == SQLITE_FLOAT) {
        image_add(image,
                  (Value){ .kind = VALUE_FLOAT, .text = number_from_double(&digits, sqlite3_value_double(cell)) });
    } else {
        const char *bytes = type == SQLITE_BLOB ? sqlite3_value_blob(cell) : (const char *)sqlite3_value_text(cell);
        size_t length = bytes ? (size_t)sqlite3_value_bytes(cell) : 0;
        image->arena->exhausted |= !bytes && (type == SQLITE_TEXT || sqlite3_value_bytes(cell));
        image_add(image, (Value){ .kind = type == SQLITE_BLOB ? VALUE_BYTES : VALUE_TEXT, .text = { bytes, length } });
    }
}

static void lite_hook_bind(sqlite3_stmt *read, Str address) {
    Value value;
    int64_t integer;
    for (int i = 1; image_next(&address, &value); i++)
        if (value.kind == VALUE_INTEGER && number_to_integer(value.text, &integer))
            sqlite3_bind_int64(read, i, integer);
        else if (value.kind == VALUE_FLOAT)
            sqlite3_bind_double(read, i, lite_hook_real(value.text));
        else if (value.kind == VALUE_TEXT)
            sqlite3_bind_text64(read, i, value.text.ptr, value.text.len, SQLITE_STATIC, SQLITE_UTF8);
        else
            sqlite3_bind_blob64(read, i, value.text.ptr, value.text.len, SQLITE_STATIC);
}

static Str lite_hook_read(LiteHook *hook, const HookedTable *table, Str address) {
    lite_hook_bind(table->read, address);
    hook->image.len = 0;
    if (sqlite3_step(table->read) != SQLITE_ROW)
        hook->trouble = "one of its rows could not be read";
    for (int i = 0; !hook->trouble && i < sqlite3_column_count(table->read); i++)
        lite_hook_add_value(&hook->image, sqlite3_column_value(table->read, i), false);
    sqlite3_reset(table->read);
    if (!logbook_has_room(hook->logbook, hook->image.len))
        hook->trouble = UNDO_TOO_LARGE;
    return hook->trouble ? (Str){ 0 } : arena_copy(hook->logbook->arena, buffer_text(&hook->image));
}

/* ---- The hook */

static Str lite_hook_address(LiteHook *hook, const Layout *layout, int64_t rowid, bool is_old) {
    NumberText digits;
    hook->image.len = 0;
    if (lite_hook_has_rowid(layout))
        image_add(&hook->image, (Value){ .kind = VALUE_INTEGER, .text = number_from_integer(&digits, rowid) });
    for (size_t i = 0; !lite_hook_has_rowid(layout) && i < layout->images.key.count; i++) {
        sqlite3_value *cell;
        int column = (int)layout->images.key.at[i];
        if ((is_old ? sqlite3_preupdate_old(hook->lite->db, column, &cell)
                    : sqlite3_preupdate_new(hook->lite->db, column, &cell)) == SQLITE_OK)
            lite_hook_add_value(&hook->image, cell, true);
        else
            hook->logbook->arena->exhausted = true;
    }
    return arena_copy(hook->logbook->arena, buffer_text(&hook->image));
}

static const Layout *lite_hook_find(LiteHook *hook, const char *database, const char *name) {
    Logbook *logbook = hook->logbook;
    for (size_t i = 0; strcmp(database, "main") == 0 && i < hook->ready_count; i++)
        if (sqlite3_stricmp(logbook->layouts[i]->table->name, name) == 0) {
            hook->trouble = ((const HookedTable *)logbook->layouts[i]->notes)->flaw;
            return logbook->layouts[i];
        }
    hook->trouble =
        arena_printf(logbook->arena, "it changes %s, which neither it, a foreign key nor a trigger names", name);
    return NULL;
}

static void lite_hook_note(void *subject, sqlite3 *db, int action, const char *database, const char *name,
                           sqlite3_int64 old_rowid, sqlite3_int64 new_rowid) {
    LiteHook *hook = subject;
    Arena *arena = hook->logbook->arena;
    const Layout *layout = hook->trouble || arena->exhausted ? NULL : lite_hook_find(hook, database, name);
    (void)db;
    if (!layout || hook->trouble)
        return;
    HookedTable *table = layout->notes;
    Str from = action == SQLITE_INSERT ? (Str){ 0 } : lite_hook_address(hook, layout, old_rowid, true);
    Str to = action == SQLITE_DELETE ? (Str){ 0 } : lite_hook_address(hook, layout, new_rowid, false);
    NameEntry *known = from.ptr ? name_map_get(&table->by_address, from) : NULL;
    size_t number = known ? known->value : 0;
    if (known)
        known->value = 0;
    if (!number && ARENA_PUSH(arena, table->rows, table->count)) {
        number = table->count;
        table->rows[number - 1].before = from.ptr ? lite_hook_read(hook, table, from) : from;
        if (!from.ptr && !logbook_has_room(hook->logbook, 0))
            hook->trouble = UNDO_TOO_LARGE;
    }
    if (number)
        table->rows[number - 1].after = to;
    if (number && to.ptr)
        name_map_put(&table->by_address, to, number);
}

/* ---- As an observer */

static bool lite_hook_ready_table(LiteHook *hook, Layout *layout) {
    Logbook *logbook = hook->logbook;
    const ChangeTable *table = layout->table;
    HookedTable *hooked = layout->notes = ARENA_NEW(logbook->arena, HookedTable);
    if (!hooked || !logbook_table_flaw(layout, NULL, &hooked->flaw))
        return false;
    hooked->by_address.arena = logbook->arena;
    for (const ChangeLink *link = table->referrers; link && link < table->referrers + table->referrer_count; link++)
        if ((link->on_delete != LINK_REFUSES || link->on_update != LINK_REFUSES) &&
            !logbook_layout(logbook, link->child))
            return false;
    if (hooked->flaw)
        return true;
    Buffer sql = { .arena = logbook->arena };
    ColumnSet address =
        layout->has_position ? (ColumnSet){ &layout->all.at[layout->all.count - 1], 1 } : layout->images.key;
    buffer_printf(&sql, "SELECT %s FROM %s WHERE", layout_select(layout, layout->all, NULL), table->sql);
    for (size_t i = 0; i < address.count; i++)
        buffer_printf(&sql, "%s %s = ?", i ? " AND" : "", layout->columns[address.at[i]].sql);
    return call_ok(hook->capture->call) &&
           (sqlite3_prepare_v2(hook->lite->db, buffer_text(&sql).ptr, -1, &hooked->read, NULL) == SQLITE_OK ||
            lite_fail(hook->lite, NULL));
}

/* Nothing may be asked from within the hook, so every table that the write can reach is described first. */
static bool lite_hook_ready(LiteHook *hook, const OutlineRelation *target) {
    Logbook *logbook = hook->logbook;
    const Layout *named = logbook_layout(logbook, change_table_named(logbook->tables, target->schema, target->name));
    for (; named && hook->ready_count < logbook->layout_count; hook->ready_count++)
        if (!lite_hook_ready_table(hook, logbook->layouts[hook->ready_count]))
            return false;
    if (named && named->table->exists) /* otherwise the statement's own error says more */
        hook->trouble = ((const HookedTable *)named->notes)->flaw;
    return named != NULL;
}

static bool lite_hook_goes_on(LiteHook *hook) {
    return call_ok(hook->capture->call) && (!hook->trouble || capture_give_up(hook->capture, "%s", hook->trouble));
}

static bool lite_hook_before_statement(Observer *observer, Transaction *transaction, const Statement *statement) {
    LiteHook *hook = (LiteHook *)observer;
    bool is_idle = true;
    hook->lite = transaction->link;
    if (!hook->trouble)
        hook->trouble = logbook_statement_flaw(hook->logbook->arena, statement, &is_idle);
    if (!hook->trouble && !is_idle)
        hook->trouble = logbook_run_flaw(transaction, ++hook->statement_count);
    if (!hook->trouble && !is_idle && lite_hook_ready(hook, statement->outline->writes->targets) && !hook->trouble &&
        lite_hook_exists())
        sqlite3_preupdate_hook(hook->lite->db, lite_hook_note, hook);
    return lite_hook_goes_on(hook);
}

static bool lite_hook_after_statement(Observer *observer, Transaction *transaction, const Statement *statement,
                                      int64_t affected_rows) {
    (void)transaction, (void)statement, (void)affected_rows;
    return lite_hook_goes_on((LiteHook *)observer);
}

static bool lite_hook_before_commit(Observer *observer, Transaction *transaction) {
    LiteHook *hook = (LiteHook *)observer;
    Logbook *logbook = hook->logbook;
    (void)transaction;
    for (size_t t = 0; t < hook->ready_count && !hook->trouble; t++) {
        const HookedTable *table = logbook->layouts[t]->notes;
        for (size_t i = 0; i < table->count && !hook->trouble; i++)
            if (table->rows[i].after.ptr)
                table->rows[i].after = lite_hook_read(hook, table, table->rows[i].after);
        if (!call_continues(hook->capture->call) ||
            (!hook->trouble && !logbook_enter(logbook->layouts[t], table->rows, table->count)))
            return false;
    }
    return hook->trouble ? lite_hook_goes_on(hook) : logbook_close(logbook, hook->capture);
}

static void lite_hook_after_ending(Observer *observer, Transaction *transaction, Ending ending) {
    const Logbook *logbook = ((LiteHook *)observer)->logbook;
    (void)transaction, (void)ending;
    for (size_t i = 0; i < logbook->layout_count; i++)
        if (logbook->layouts[i]->notes)
            sqlite3_finalize(((HookedTable *)logbook->layouts[i]->notes)->read);
}

bool lite_hook_capture(Session *session, Run *run, Capture *capture) {
    Logbook *logbook = logbook_new(session);
    LiteHook *hook = logbook ? ARENA_NEW(logbook->arena, LiteHook) : NULL;
    if (!hook)
        return call_ok(session->call);
    *hook = (LiteHook){ .observer = { lite_hook_before_statement, lite_hook_after_statement, lite_hook_before_commit,
                                      lite_hook_after_ending, NULL },
                        .capture = capture,
                        .logbook = logbook,
                        .image = { .arena = logbook->arena } };
    run_add_observer(run, &hook->observer);
    return true;
}

#endif
