/* Undo on PostgreSQL. Values are kept as the server's own text. Its counters for the transaction prove that no row of
 * any table was missed. */
#include "engine/postgres/engine.h"

#ifndef AGENTDB_OMIT_POSTGRES

#include "base/number.h"
#include "engine/postgres/undo_order.h"
#include "engine/postgres/undo_triggers.h"
#include "engine/postgres/values.h"
#include "engine/undo/sql/dialect.h"
#include "engine/undo/sql/newcomers.h"

/* ---- Values */

/* A cast to text would trim or extend some types, and IS NULL looks inside a composite. */
static const char *pg_undo_exact(Arena *arena, const ChangeColumn *column, const char *reference) {
    if (words_contain("smallint integer bigint text numeric* uuid", str_of(column->type)) ||
        str_starts_with(str_of(column->type), "character varying"))
        return arena_printf(arena, "%s::pg_catalog.text", reference);
    return arena_printf(arena, "CASE WHEN pg_catalog.num_nulls(%s) = 0 THEN pg_catalog.concat(%s) END", reference,
                        reference);
}

static const char *pg_undo_length(Arena *arena, const ChangeColumn *column, const char *reference) {
    if (strcmp(column->type, "bytea") == 0)
        return arena_printf(arena, "2::bigint * octet_length(%s)", reference);
    return arena_printf(arena, "octet_length(%s::text)::bigint", reference);
}

static void pg_undo_add_literal(Buffer *out, const ChangeColumn *column, Value value, bool is_stored) {
    (void)is_stored;
    if (value.kind == VALUE_NULL) {
        buffer_add(out, STR("NULL"));
    } else {
        buffer_add_char(out, 'E');
        layout_add_quoted(out, value.text, true);
    }
    buffer_add(out, STR("::"));
    buffer_add_string(out, column->type);
}

static Value pg_undo_show(Arena *arena, const UndoTable *table, size_t column, Value value) {
    static const struct {
        const char *types;
        PostgresForm form;
    } forms[] = {
        { "smallint integer bigint", POSTGRES_INTEGER },
        { "real double", POSTGRES_FLOAT },
        { "numeric", POSTGRES_DECIMAL },
        { "boolean", POSTGRES_BOOLEAN },
        { "bytea", POSTGRES_BYTES },
        { "json jsonb", POSTGRES_JSON },
        { "date timestamp", POSTGRES_DATE },
        { "time", POSTGRES_TIME },
        { "interval", POSTGRES_INTERVAL },
    };
    const char *name = table->types.items[column];
    Str word = { name, strcspn(name, " ([") };
    PostgresType type = { .nesting = str_ends_with(str_of(name), "]") && !str_is(word, "box"), .delimiter = ',' };
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (words_contain(forms[i].types, word))
            type.form = forms[i].form;
    postgres_read_value(&value, arena, &type, value.text, 0);
    return value;
}

static const char *pg_undo_adopt_settings(Arena *arena, const Json *settings) {
    Buffer sql = { .arena = arena };
    buffer_add(&sql, STR("(SELECT pg_catalog.num_nulls(NULL::int"));
    JSON_EACH (setting, settings) {
        buffer_add(&sql, STR(", pg_catalog.set_config(E"));
        layout_add_quoted(&sql, setting->key, true);
        buffer_add(&sql, STR(", E"));
        layout_add_quoted(&sql, setting->text, true);
        buffer_add(&sql, STR(", true)"));
    }
    buffer_add(&sql, STR(") = 1)"));
    return buffer_text(&sql).ptr;
}

/* The first three shape the text of some types, and are kept with the record. The others must be as we set them. */
static bool pg_undo_note_settings(Vigil *vigil) {
    Logbook *logbook = vigil->logbook;
    Rows rows;
    if (!logbook_ask_rows(
            logbook,
            "SELECT json_build_object('TimeZone', current_setting('TimeZone'), 'bytea_output', "
            "current_setting('bytea_output'), 'lc_monetary', current_setting('lc_monetary'))::text "
            "WHERE current_setting('DateStyle') LIKE 'ISO%' AND current_setting('IntervalStyle') = 'postgres' "
            "AND current_setting('extra_float_digits')::int > 0",
            &rows))
        return false;
    if (!rows.count || (logbook->session_settings && !str_is(rows.items->values->text, logbook->session_settings)))
        return vigil_give_up(vigil, "it changes a setting that decides how values are written as text");
    logbook->session_settings = rows.items->values->text.ptr;
    return true;
}

/* ---- Foreseeing */

/* A row that breaks such a constraint can be deleted or mended, but not written again. */
static bool pg_undo_meets_unchecked(Arena *arena, const Row *facts, const WalkStep *changes) {
    Names columns = change_list(arena, facts, "unchecked_columns");
    bool meets = changes && changes->action == CHANGE_DELETE && columns.count;
    for (size_t i = 0; changes && changes->action == CHANGE_UPDATE && i < columns.count; i++)
        meets |= names_contain(changes->columns, columns.items[i]);
    return meets;
}

/* Locking a row takes the privilege to update it. */
static const char *pg_undo_flaw_in(const Layout *layout, const Row *facts, const WalkStep *changes) {
    Arena *arena = layout->logbook->arena;
    const char *label = layout->table->label;
    bool moves_rows = logbook_actions(changes) & FIRES_ON_INSERT;
    if (!row_flag(facts, "is_counted"))
        return "the server does not count changed rows (track_counts is off)";
    if (!row_flag(facts, "may_change") || (moves_rows && !row_flag(facts, "may_move")))
        return arena_printf(arena, "undoing it takes the privileges SELECT%s on %s",
                            moves_rows ? ", INSERT, UPDATE and DELETE" : " and UPDATE", label);
    Names fixed = change_list(arena, facts, "fixed_columns");
    for (size_t i = 0; changes && changes->action == CHANGE_UPDATE && i < fixed.count; i++)
        if (names_contain(changes->columns, fixed.items[i]))
            return arena_printf(arena, "%s of %s is GENERATED ALWAYS, so no UPDATE can set it back", fixed.items[i],
                                label);
    if (pg_undo_meets_unchecked(arena, facts, changes))
        return arena_printf(arena, "the constraint %s of %s is NOT VALID, and may refuse the rows as they were",
                            change_text(facts, "unchecked"), label);
    return NULL;
}

static bool pg_undo_find_flaw(Logbook *logbook, Layout *layout, const WalkStep *changes, const char **why_not) {
    PostgresUndoNotes *notes = layout->notes;
    if (!notes) {
        Rows rows;
        const char *sql = arena_printf(
            logbook->arena,
            "SELECT current_setting('track_counts')::bool AS is_counted, pg_has_role(relowner, 'USAGE') AS is_owner, "
            "has_table_privilege(oid, 'SELECT') AND has_table_privilege(oid, 'UPDATE') AND NOT EXISTS (SELECT FROM "
            "pg_partition_tree(oid) WHERE NOT has_table_privilege(relid, 'SELECT')) AS may_change, "
            "has_table_privilege(oid, 'INSERT') AND has_table_privilege(oid, 'DELETE') AS may_move, "
            "(SELECT json_agg(attname)::text FROM pg_attribute WHERE attrelid = oid AND attidentity = 'a') "
            "AS fixed_columns, (SELECT min(conname::text) FROM pg_constraint WHERE conrelid = c.oid AND NOT "
            "convalidated) "
            "AS unchecked, (SELECT json_agg(attname)::text FROM pg_attribute, pg_constraint WHERE conrelid = c.oid "
            "AND NOT convalidated AND attrelid = c.oid AND attnum = ANY (conkey)) AS unchecked_columns "
            "FROM pg_class c WHERE oid = %s",
            layout->table->id);
        if (!logbook_ask_rows(logbook, sql, &rows) ||
            !(layout->notes = notes = ARENA_NEW(logbook->arena, PostgresUndoNotes)))
            return false;
        notes->facts = rows.count ? *rows.items : (Row){ 0 };
        notes->is_owner = row_flag(&notes->facts, "is_owner");
    }
    *why_not = pg_undo_flaw_in(layout, &notes->facts, changes);
    return *why_not || pg_triggers_find_flaw(layout, logbook_actions(changes), why_not);
}

/* ---- The server's counts */

static Watched *pg_undo_owner(const Vigil *vigil, Str lineage) {
    for (Str id; str_next_field(&lineage, ' ', &id);)
        for (size_t i = 0; i < vigil->table_count; i++)
            if (str_is(id, vigil->tables[i].layout->table->id))
                return &vigil->tables[i];
    return NULL;
}

/* Adds them, times the sign, to the tallies: a partition's to its table's, and any other table's to the vigil's. */
static bool pg_undo_tally(Vigil *vigil, int64_t sign) {
    Rows rows;
    if (!logbook_ask_rows(
            vigil->logbook,
            "SELECT inserted, updated, deleted, concat_ws(' ', oid, (SELECT string_agg(relid::oid::text, ' ') "
            "FROM pg_partition_ancestors(oid))) FROM (SELECT oid, pg_stat_get_xact_tuples_inserted(oid) "
            "AS inserted, pg_stat_get_xact_tuples_updated(oid) AS updated, "
            "pg_stat_get_xact_tuples_deleted(oid) AS deleted FROM pg_class WHERE relkind = 'r') counts "
            "WHERE inserted + updated + deleted > 0",
            &rows))
        return false;
    for (const Row *row = rows.items; row && row < rows.items + rows.count; row++) {
        Watched *owner = pg_undo_owner(vigil, row->values[CHANGE_DELETE + 1].text);
        for (ChangeAction action = CHANGE_INSERT; action <= CHANGE_DELETE; action++) {
            int64_t count = 0;
            number_to_integer(row->values[action].text, &count);
            *(owner ? &owner->tallies[action] : &vigil->tally) += sign * count;
        }
    }
    return true;
}

static bool pg_undo_start_tallies(Vigil *vigil) {
    return pg_undo_tally(vigil, -1);
}

/* A row may be updated more than once by one statement, so where the counts differ, the whole table is searched. */
static bool pg_undo_account(Vigil *vigil, int64_t affected_rows) {
    (void)affected_rows;
    if (!pg_undo_tally(vigil, 1))
        return false;
    if (vigil->tally)
        return vigil_give_up(vigil, "it changed a table that neither it nor a foreign key names");
    for (Watched *watched = vigil->tables; watched && watched < vigil->tables + vigil->table_count; watched++) {
        const int64_t *tallies = watched->tallies;
        if (tallies[CHANGE_INSERT] != (int64_t)(watched->count - watched->read_count) ||
            tallies[CHANGE_UPDATE] != (int64_t)watched->moved_count) {
            watched->filter = NULL;
            if (!newcomers_find(watched))
                return false;
        }
        if (vigil->logbook->bytes <= UNDO_MAX_BYTES &&
            (tallies[CHANGE_INSERT] != (int64_t)(watched->count - watched->read_count) ||
             tallies[CHANGE_DELETE] != (int64_t)vigil_vanished(watched)))
            return vigil_missed_rows(vigil);
    }
    return true;
}

/* ---- Finding a row again. A place is a partition's oid and a ctid. */

static void pg_undo_add_places(Buffer *sql, const Str *places, size_t count, bool wants_oids) {
    buffer_add(sql, STR("'{"));
    for (size_t i = 0; i < count; i++) {
        Str oid, ctid;
        str_cut(places[i], ' ', &oid, &ctid);
        buffer_add(sql, i ? STR(",\"") : STR("\""));
        buffer_add(sql, wants_oids ? oid : ctid);
        buffer_add_char(sql, '"');
    }
    buffer_add_string(sql, wants_oids ? "}'::oid[]" : "}'::tid[]");
}

/* Following a row costs far more than seeing that it is gone. */
static bool pg_undo_count_survivors(const Watched *watched, size_t *count) {
    Logbook *logbook = watched->layout->logbook;
    Buffer sql = { .arena = logbook->arena };
    Rows rows = { 0 };
    buffer_printf(&sql, "SELECT 1 FROM %s WHERE ctid = ANY (", watched->layout->table->sql);
    pg_undo_add_places(&sql, watched->places.items + watched->updated_count,
                       watched->read_count - watched->updated_count, false);
    buffer_add(&sql, STR(") LIMIT 1"));
    bool is_done =
        watched->read_count == watched->updated_count || logbook_ask_rows(logbook, buffer_text(&sql).ptr, &rows);
    *count = rows.count;
    return is_done;
}

/* currtid2 leads from a version of a row to its latest, whatever has become of its key. */
static bool pg_undo_follow(Vigil *vigil, Watched *watched) {
    Logbook *logbook = vigil->logbook;
    const Layout *layout = watched->layout;
    size_t survivors;
    if (!watched->places.count)
        return true;
    if (!pg_undo_count_survivors(watched, &survivors))
        return false;
    size_t count = survivors ? watched->read_count : watched->updated_count;
    Buffer sql = { .arena = logbook->arena };
    buffer_add(&sql, STR("SELECT t.*, CASE WHEN u.latest = u.tid THEN -u.n ELSE u.n END::text "
                         "FROM (SELECT *, currtid2(part::regclass::text, tid) AS latest FROM unnest("));
    pg_undo_add_places(&sql, watched->places.items, count, true);
    buffer_add_char(&sql, ',');
    pg_undo_add_places(&sql, watched->places.items, count, false);
    buffer_printf(&sql,
                  ") WITH ORDINALITY u (part, tid, n) OFFSET 0) u, LATERAL (SELECT %s FROM %s r WHERE r.ctid = "
                  "u.latest AND r.tableoid = u.part OFFSET 0) t",
                  layout_select(layout, layout->all, "r"), layout->table->sql);
    ImageSink found = layout_sink(logbook, layout->all.count);
    found.has_places = found.is_counted = true;
    if (count && !logbook_ask(logbook, (Statement){ .text = buffer_text(&sql) }, &found.sink))
        return false;
    for (size_t i = 0; i < found.images.count; i++) {
        int64_t number = 0;
        number_to_integer(found.places.items[i], &number);
        size_t row = (size_t)(number < 0 ? -number : number) - 1;
        if (row < count)
            watched->rows[row].after = found.images.items[i];
        watched->moved_count += number > 0;
    }
    return true;
}

/* ---- Restoring */

/* Rows that are hidden from this role, or that a foreign key reaches after all, would show in the counts. */
static bool pg_undo_restore_counted(Logbook *logbook) {
    Vigil vigil = { .logbook = logbook };
    for (size_t i = 0; i < logbook->layout_count; i++)
        if (logbook->layouts[i]->images.row_count && ARENA_PUSH(logbook->arena, vigil.tables, vigil.table_count))
            vigil.tables[vigil.table_count - 1].layout = logbook->layouts[i];
    if (!pg_undo_tally(&vigil, -1) ||
        !logbook_ask(logbook, (Statement){ .text = STR("SET CONSTRAINTS ALL DEFERRED") }, NULL) ||
        !pg_order_restore(logbook) ||
        !logbook_ask(logbook, (Statement){ .text = STR("SET CONSTRAINTS ALL IMMEDIATE") }, NULL) ||
        !pg_undo_tally(&vigil, 1))
        return false;
    bool is_exact = !vigil.tally;
    for (size_t i = 0; i < vigil.table_count; i++) {
        UndoCounts counts = undo_table_counts(&vigil.tables[i].layout->images);
        is_exact &= vigil.tables[i].tallies[CHANGE_INSERT] - vigil.tables[i].tallies[CHANGE_DELETE] ==
                    counts.deleted - counts.inserted;
    }
    return is_exact || call_fail(logbook->session->call, ERROR_POLICY, "Nothing was changed.",
                                 "cannot undo the write: that would change rows which are not in its record");
}

static bool pg_undo_restore_rows(Logbook *logbook, Transaction *transaction) {
    return (!logbook->adoption ||
            transaction_ask_sql(transaction, arena_printf(logbook->arena, "SELECT %s", logbook->adoption), NULL,
                                NULL)) &&
           pg_triggers_switch(logbook, false) && pg_undo_restore_counted(logbook) && pg_triggers_switch(logbook, true);
}

const UndoMethods *undo_in_postgres(void) {
    static const UndoDialect dialect = {
        .methods = { sql_undo_foresee, sql_undo_capture, sql_undo_check, sql_undo_restore, pg_undo_show },
        .exact = pg_undo_exact,
        .add_literal = pg_undo_add_literal,
        .adopt_settings = pg_undo_adopt_settings,
        .length = pg_undo_length,
        .find_flaw = pg_undo_find_flaw,
        .most_rows_swept = 20000000,
        .place = "pg_catalog.concat({}.tableoid, ' ', {}.ctid)",
        .is_new = "xmin = (SELECT (txid_current() % 4294967296)::text::xid)",
        .step_lock = " FOR UPDATE OF {}",
        .before_reading = pg_undo_note_settings,
        .before_running = pg_undo_start_tallies,
        .follow = pg_undo_follow,
        .account = pg_undo_account,
        .find_record_flaw = pg_order_find_flaw,
        .lock = " FOR UPDATE",
        .insert = "INSERT INTO",
        .insert_option = "OVERRIDING SYSTEM VALUE",
        .keeps_links = true,
        .restore_rows = pg_undo_restore_rows,
    };
    return &dialect.methods;
}

#endif
