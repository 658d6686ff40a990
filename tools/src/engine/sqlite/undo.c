/* Undo on SQLite. Rows go back with foreign keys and triggers off, since all that those did is in the record. */
#include "engine/sqlite/engine.h"

#ifndef AGENTDB_OMIT_SQLITE

#include "base/number.h"
#include "engine/sqlite/handle.h"
#include "engine/sqlite/undo_hook.h"
#include "engine/undo/sql/dialect.h"
#include "engine/undo/sql/rewrite.h"
#include "guard/sql/names.h"

/* ---- Values */

static const char *lite_undo_exact(Arena *arena, const ChangeColumn *column, const char *reference) {
    (void)arena, (void)column;
    return reference;
}

static const char *lite_undo_length(Arena *arena, const ChangeColumn *column, const char *reference) {
    (void)column;
    return arena_printf(arena, "length(CAST(%s AS BLOB))", reference);
}

/* SQLite does not always read decimal digits as the nearest double, but an integer times powers of two is exact. */
static void lite_undo_add_real(Buffer *out, double real) {
    enum { FRACTION_BITS = 52, BIAS = 1075, MOST_SHIFT = 62 };
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    uint64_t unit = UINT64_C(1) << FRACTION_BITS, whole = bits & (unit - 1);
    int stored = (int)(bits >> FRACTION_BITS & 0x7FF), exponent = stored ? stored - BIAS : whole ? 1 - BIAS : 0;
    for (whole |= stored ? unit : 0; whole && !(whole & 1); whole >>= 1)
        exponent++;
    buffer_printf(out, "(%s1.0*%llu", bits >> 63 ? "-" : "", (unsigned long long)whole);
    for (int left = exponent < 0 ? -exponent : exponent; left > 0; left -= MOST_SHIFT)
        buffer_printf(out, "%c%llu", exponent < 0 ? '/' : '*', 1ULL << (left < MOST_SHIFT ? left : MOST_SHIFT));
    buffer_add_char(out, ')');
}

static void lite_undo_add_literal(Buffer *out, const ChangeColumn *column, Value value, bool is_stored) {
    (void)column, (void)is_stored;
    if (value.kind == VALUE_NULL) {
        buffer_add(out, STR("NULL"));
    } else if (value.kind == VALUE_FLOAT) {
        lite_undo_add_real(out, lite_hook_real(value.text));
    } else if (layout_is_numeral(value)) {
        buffer_add(out, value.text);
    } else if (value.kind == VALUE_TEXT && utf8_is_valid(value.text) && !memchr(value.text.ptr, '\0', value.text.len)) {
        layout_add_quoted(out, value.text, false);
    } else {
        buffer_add_string(out, value.kind == VALUE_BYTES ? "x'" : "CAST(x'");
        buffer_add_hex(out, value.text);
        buffer_add_string(out, value.kind == VALUE_BYTES ? "'" : "' AS TEXT)");
    }
}

/* The rowid, where no column stands for it. It decides the order of a dump, and full-text indexes refer to it. */
static const char *lite_undo_position(const ChangeTable *table) {
    for (size_t i = 0; table->row_id.count && i < table->column_count; i++)
        if (table->columns[i].is_automatic || strcmp(table->columns[i].sql, table->row_id.items[0]) == 0)
            return NULL;
    return table->row_id.count ? table->row_id.items[0] : NULL;
}

/* ---- Where triggers lead */

typedef struct {
    Logbook *logbook;
    Layout **items; /* the first is where it starts */
    size_t count;
} LiteReach;

static bool lite_undo_add_to_reach(LiteReach *reach, ChangeTable *table) {
    Layout *layout = logbook_layout(reach->logbook, table);
    for (size_t i = 1; layout && i < reach->count; i++)
        if (reach->items[i] == layout)
            return true;
    if (!layout || !ARENA_PUSH(reach->logbook->arena, reach->items, reach->count))
        return false;
    reach->items[reach->count - 1] = layout;
    return true;
}

/* The table follows INTO, DELETE FROM, or UPDATE and perhaps an OR with its word. */
static bool lite_undo_add_targets(LiteReach *reach, const char *definition) {
    Logbook *logbook = reach->logbook;
    Tokenizer tokenizer = { .engine = ENGINE_SQLITE, .at = definition };
    Token token, previous = { .kind = TOKEN_END };
    for (tokenizer_next(&tokenizer, &token); token.kind != TOKEN_END;
         previous = token, tokenizer_next(&tokenizer, &token)) {
        if (!token_in(&token, "into update") && !(token_in(&token, "from") && token_in(&previous, "delete")))
            continue;
        tokenizer_next(&tokenizer, &token);
        for (int skipped = token_in(&token, "or") ? 2 : 0; skipped; skipped--)
            tokenizer_next(&tokenizer, &token);
        if (!token_in(&token, "of on set") &&
            !lite_undo_add_to_reach(
                reach,
                change_table_named(logbook->tables, NULL, sql_name_of_token(logbook->arena, ENGINE_SQLITE, &token))))
            return false;
    }
    return true;
}

static bool lite_undo_extend_reach(LiteReach *reach, size_t from) {
    const ChangeTable *table = reach->items[from]->table;
    Rows triggers = { 0 };
    if (table->trigger_count &&
        !change_table_ask(reach->logbook->tables, table,
                          "SELECT sql FROM sqlite_master WHERE type = 'trigger' AND tbl_name = {name} COLLATE NOCASE",
                          &triggers))
        return false;
    for (size_t i = 0; i < triggers.count; i++)
        if (!lite_undo_add_targets(reach, triggers.items[i].values->text.ptr))
            return false;
    for (const ChangeLink *link = table->referrers; from && link && link < table->referrers + table->referrer_count;
         link++)
        if ((link->on_delete != LINK_REFUSES || link->on_update != LINK_REFUSES) &&
            !lite_undo_add_to_reach(reach, link->child))
            return false;
    return true;
}

static const char *lite_undo_own_flaw(const Layout *layout) {
    if (layout->table->is_view)
        return "is a view or a virtual table";
    return layout->images.key.count ? lite_hook_flaw(layout) : "has no primary key";
}

/* Every table that its triggers can reach gets a layout, so the hook will know it. */
static bool lite_undo_find_flaw(Logbook *logbook, Layout *layout, const WalkStep *changes, const char **why_not) {
    LiteReach reach = { .logbook = logbook };
    (void)changes;
    if (!lite_hook_exists()) {
        *why_not = "this SQLite library was built without the pre-update hook";
        return true;
    }
    if (!lite_undo_add_to_reach(&reach, layout->table))
        return false;
    for (size_t i = 0; i < reach.count && !*why_not; i++) {
        const char *flaw = lite_undo_own_flaw(reach.items[i]), *label = reach.items[i]->table->label;
        if (flaw && i)
            *why_not = arena_printf(logbook->arena, "a trigger on %s leads to %s, which %s", layout->table->label,
                                    label, flaw);
        else if (flaw)
            *why_not = arena_printf(logbook->arena, "%s %s", label, flaw);
        else if (!lite_undo_extend_reach(&reach, i))
            return false;
    }
    return true;
}

/* ---- Restoring */

static bool lite_undo_restore_rows(Logbook *logbook, Transaction *transaction) {
    const Lite *lite = transaction->link;
    sqlite3_db_config(lite->db, SQLITE_DBCONFIG_ENABLE_FKEY, 0, (int *)NULL);
    sqlite3_db_config(lite->db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, (int *)NULL);
    return rewrite_unlinked(logbook, NULL);
}

const UndoMethods *undo_in_sqlite(void) {
    static const UndoDialect dialect = {
        .methods = { sql_undo_foresee, lite_hook_capture, sql_undo_check, sql_undo_restore, NULL },
        .exact = lite_undo_exact,
        .add_literal = lite_undo_add_literal,
        .position = lite_undo_position,
        .length = lite_undo_length,
        .find_flaw = lite_undo_find_flaw,
        .is_told_of_rows = true,
        /* The file's size, with room for a byte that is written out as digits or as an escape. */
        .most_bytes = "SELECT 8 * page_count * page_size FROM pragma_page_count, pragma_page_size",
        .insert = "INSERT OR ABORT INTO",
        .restore_rows = lite_undo_restore_rows,
    };
    return &dialect.methods;
}

#endif
