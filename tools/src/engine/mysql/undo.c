/* Undo on MySQL and MariaDB. Locking reads make the record whole, and the statement's count is held against it. Rows
 * go back with foreign keys off. Triggers cannot be switched off, so a table that has one is out of reach. */
#include "engine/mysql/engine.h"

#ifndef AGENTDB_OMIT_MYSQL

#include "base/clock.h"
#include "base/number.h"
#include "engine/change/derive.h"
#include "engine/mysql/grants.h"
#include "engine/undo/sql/dialect.h"
#include "engine/undo/sql/rewrite.h"
#include "engine/undo/sql/vigil.h"
#include "guard/words.h"

/* ---- Values */

static bool my_undo_type_in(const char *type, const char *types) {
    return words_contain(types, (Str){ type, strcspn(type, " (") });
}

static bool my_undo_is_timestamp(const ChangeColumn *column) {
    return my_undo_type_in(column->type, "timestamp");
}

/* MySQL will not compare with a date that its mode forbids, though a table may hold one from a laxer day. */
static const char *my_undo_look_up_hint(const ChangeColumn *column) {
    return my_undo_type_in(column->type, "date datetime") ? "/*+ SET_VAR(sql_mode = 'ALLOW_INVALID_DATES') */ " : NULL;
}

/* Some character sets spell one character in two ways, which Unicode would not keep apart. */
static bool my_undo_needs_bytes(const ChangeColumn *column) {
    const char *using = column->stored ? strstr(column->stored, " USING ") : NULL;
    return using && !words_contain("utf* ucs2* latin1* ascii*", str_of(using + strlen(" USING ")));
}

/* A TIMESTAMP's local time is ambiguous for an hour a year. JSON may hold dates and decimals that its text does not
 * tell from strings and doubles; such a value is marked. */
static const char *my_undo_exact(Arena *arena, const ChangeColumn *column, const char *reference) {
    static const struct {
        const char *types, *pattern;
    } forms[] = {
        { "timestamp", "UNIX_TIMESTAMP({})" },
        { "float", "{} * 1e0" },
        { "bit", "CAST({} AS UNSIGNED)" },
        { "char", "RTRIM({})" },
        { "json", "IF({} <=> CAST(CAST({} AS CHAR) AS JSON), CAST({} AS CHAR), CONCAT('!', SHA2({}, 256)))" },
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (my_undo_type_in(column->type, forms[i].types))
            reference = derive_fill(arena, forms[i].pattern, "{}", reference);
    return my_undo_needs_bytes(column) ? arena_printf(arena, "CAST(%s AS BINARY)", reference) : reference;
}

static const char *my_undo_length(Arena *arena, const ChangeColumn *column, const char *reference) {
    (void)column;
    return arena_printf(arena, "LENGTH(%s)", reference);
}

static void my_undo_add_literal(Buffer *out, const ChangeColumn *column, Value value, bool is_stored) {
    if (value.kind == VALUE_NULL) {
        buffer_add(out, STR("NULL"));
    } else if (!layout_is_numeral(value)) {
        buffer_add_string(out, value.kind == VALUE_BYTES ? "X'" : "_utf8mb4 X'");
        buffer_add_hex(out, value.text);
        buffer_add_char(out, '\'');
    } else if (is_stored && my_undo_is_timestamp(column)) {
        double seconds;
        bool is_zero = number_to_double(value.text, &seconds) && seconds == 0;
        buffer_printf(out, is_zero ? "'0000-00-00 00:00:0%.*s'" : "FROM_UNIXTIME(%.*s)", STR_ARG(value.text));
    } else {
        buffer_add(out, value.text);
        buffer_add_string(out, value.kind == VALUE_FLOAT && !str_contains(value.text, "e") ? "e0" : "");
    }
}

static Value my_undo_show(Arena *arena, const UndoTable *table, size_t column, Value value) {
    const char *type = table->types.items[column];
    Buffer text = { .arena = arena };
    NumberText digits;
    Str whole, fraction;
    int64_t seconds;
    double real;
    str_cut(value.text, '.', &whole, &fraction);
    if (my_undo_type_in(type, "timestamp") && number_to_integer(whole, &seconds) && seconds >= 0 &&
        seconds <= UINT32_MAX) {
        clock_add_iso(&text, seconds * 1000);
        text.len -= text.len > 0;
        buffer_printf(&text, "%s%.*sZ", fraction.len ? "." : "", STR_ARG(fraction));
        return (Value){ .kind = VALUE_TEXT, .text = seconds ? buffer_text(&text) : STR("0000-00-00T00:00:00") };
    }
    if (my_undo_type_in(type, "float") && number_to_double(value.text, &real))
        value.text = arena_copy(arena, number_from_float(&digits, (float)real));
    value.kind = my_undo_type_in(type, "json") ? VALUE_JSON : value.kind;
    return value;
}

/* A row goes back as one statement, in hexadecimal. */
static const char *my_undo_image_flaw(const Layout *layout, Str image) {
    enum { ROOM_FOR_THE_REST = 64 * 1024 };
    Logbook *logbook = layout->logbook;
    const int64_t *packet_bytes = logbook->notes;
    if (packet_bytes && 2 * (int64_t)image.len + ROOM_FOR_THE_REST > *packet_bytes)
        return arena_printf(logbook->arena, "a row of %s is too large to be sent back (max_allowed_packet)",
                            layout->table->label);
    Value value;
    for (const ChangeColumn *column = layout->columns; image_next(&image, &value); column++)
        if (str_starts_with(value.text, "!") && my_undo_type_in(column->type, "json"))
            return arena_printf(logbook->arena, "%s of %s holds JSON that its text does not give exactly", column->name,
                                layout->table->label);
    return NULL;
}

/* ---- Which rows are deleted and inserted anew: those that may get another value in a unique key */

static bool my_undo_is_unique(const Layout *layout, const char *name) {
    const ChangeTables *tables = layout->logbook->tables;
    for (size_t k = 0; k < layout->table->key_count; k++) {
        Names columns = layout->table->keys[k].columns;
        for (size_t i = 0; i < columns.count; i++) {
            const ChangeColumn *column = change_column(tables, layout->table, columns.items[i]);
            if (!column || column->is_generated || column->is_stamped)
                return true;
        }
        if (change_names_hold(tables, columns, name))
            return true;
    }
    return false;
}

static bool my_undo_replaces(const Layout *layout, UndoRow row) {
    Value was, is;
    for (const ChangeColumn *column = layout->columns; image_next(&row.before, &was) && image_next(&row.after, &is);
         column++)
        if ((was.kind != is.kind || !str_equal(was.text, is.text)) && my_undo_is_unique(layout, column->name))
            return true;
    return false;
}

static bool my_undo_find_flaw(Logbook *logbook, Layout *layout, const WalkStep *changes, const char **why_not) {
    static const char *const privileges[] = {
        [CHANGE_INSERT] = "INSERT", [CHANGE_UPDATE] = "UPDATE", [CHANGE_DELETE] = "DELETE"
    };
    const ChangeTable *table = layout->table;
    const MyGrants *grants = logbook->tables->privileges;
    unsigned actions = logbook_actions(changes);
    for (size_t i = 0; changes && changes->action == CHANGE_UPDATE && i < changes->columns.count; i++)
        actions |= my_undo_is_unique(layout, changes->columns.items[i]) ? logbook_actions(NULL) : 0;
    for (ChangeAction action = CHANGE_INSERT; grants && action <= CHANGE_DELETE; action++)
        if (actions >> action & 1 && !my_grants_allow(*grants, privileges[action], table->schema, table->name))
            *why_not = arena_printf(logbook->arena, "undoing it takes the privilege %s on %s", privileges[action],
                                    table->label);
    if (table->may_hide_referrers)
        *why_not = arena_printf(logbook->arena,
                                "without SELECT on its whole database, the foreign keys that lead to %s cannot be seen",
                                table->label);
    if (table->may_hide_triggers)
        *why_not = arena_printf(logbook->arena, "without the privilege TRIGGER, the triggers of %s cannot be seen",
                                table->label);
    for (size_t i = 0; i < table->trigger_count; i++)
        if (table->triggers[i].actions & actions)
            *why_not = arena_printf(logbook->arena, "what the trigger %s on %s does is not watched",
                                    table->triggers[i].name, table->label);
    return true;
}

/* ---- Capturing */

/* NOW() must choose the same rows for our reads as for the statement. A server may forbid that. */
static bool my_undo_hold_clock(Vigil *vigil, const char *sql) {
    Transaction *transaction = vigil->logbook->session->transaction;
    return transaction_try(transaction, (Statement){ .text = str_of(sql) }, NULL, NULL) ||
           call_forgive_refusal(transaction->call);
}

static bool my_undo_before_reading(Vigil *vigil) {
    Logbook *logbook = vigil->logbook;
    Rows rows;
    if (!logbook->notes && (!logbook_ask_rows(logbook, "SELECT @@max_allowed_packet", &rows) || !rows.count ||
                            !(logbook->notes = ARENA_NEW(logbook->arena, int64_t)) ||
                            !number_to_integer(rows.items->values->text, logbook->notes)))
        return false;
    return my_undo_hold_clock(vigil, "SET timestamp = @@timestamp");
}

static bool my_undo_after_running(Vigil *vigil) {
    return my_undo_hold_clock(vigil, "SET timestamp = DEFAULT");
}

/* The server counts a row that is matched, deleted or inserted once, and one that an insert changes or replaces once
 * more. It does not count what foreign keys do, nor always a row that is replaced by its like.
 * An upsert may meet one row again and again, so there only the locks rule out a missed row. */
static bool my_undo_account(Vigil *vigil, int64_t affected_rows) {
    const OutlineWrite *write = vigil->statement->outline->writes;
    bool may_repeat = write->conflict.action >= CONFLICT_REPLACES || str_is(str_of(write->verb), "replace");
    int64_t least = 0, most = 0;
    for (const Watched *watched = vigil->tables; watched && watched < vigil->tables + vigil->table_count; watched++) {
        int64_t gained = (int64_t)(watched->count - watched->read_count), named = (int64_t)watched->named_count;
        int64_t vanished = (int64_t)vigil_vanished(watched), changed = 0, lost = 0;
        for (size_t i = 0; i < watched->read_count; i++) {
            const UndoRow *row = &watched->rows[i];
            changed += row->after.ptr && !str_equal(row->before, row->after);
            lost += !row->after.ptr && i < watched->updated_count;
        }
        bool inserts = watched->actions & FIRES_ON_INSERT;
        if (!inserts &&
            (gained > vanished || (gained < lost && watched->actions == FIRES_ON_UPDATE && !watched->is_led_to)))
            return vigil_missed_rows(vigil);
        if (inserts && (watched->is_whole || may_repeat))
            most += affected_rows;
        else if (inserts)
            most += gained + named + (int64_t)watched->read_count - vanished;
        else if (watched->is_named)
            most += watched->actions & FIRES_ON_DELETE ? vanished : named;
        if (inserts)
            least += watched->is_led_to ? 0 : gained + vanished + 2 * changed;
    }
    if (affected_rows < least || affected_rows > most)
        return vigil_missed_rows(vigil);
    return true;
}

/* ---- Restoring */

/* Whatever a column could hold must be taken again, so no mode is strict. The rows are compared afterwards. */
static bool my_undo_restore_rows(Logbook *logbook, Transaction *transaction) {
    return transaction_ask_sql(transaction,
                               "SET foreign_key_checks = 0, time_zone = '+00:00', "
                               "sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES'",
                               NULL, NULL) &&
           rewrite_unlinked(logbook, my_undo_replaces);
}

const UndoMethods *undo_in_mysql(void) {
    static const UndoDialect dialect = {
        .methods = { sql_undo_foresee, sql_undo_capture, sql_undo_check, sql_undo_restore, my_undo_show },
        .exact = my_undo_exact,
        .add_literal = my_undo_add_literal,
        .compares_exactly = my_undo_is_timestamp,
        .look_up_hint = my_undo_look_up_hint,
        .image_flaw = my_undo_image_flaw,
        .length = my_undo_length,
        .find_flaw = my_undo_find_flaw,
        .looks_back = "ROW_COUNT( FOUND_ROWS(",
        .most_rows_swept = 200000,
        .before_reading = my_undo_before_reading,
        .after_running = my_undo_after_running,
        .account = my_undo_account,
        .lock = " FOR UPDATE",
        .shared_lock = " LOCK IN SHARE MODE",
        .insert = "INSERT INTO",
        .restore_rows = my_undo_restore_rows,
    };
    return &dialect.methods;
}

#endif
