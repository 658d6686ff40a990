#include "engine/change/tables.h"

#include "base/number.h"
#include "engine/change/derive.h"
#include "engine/change/dialect.h"
#include "guard/sql/names.h"

static Arena *tables_arena(const ChangeTables *tables) {
    return &tables->session->call->arena;
}

bool change_tables_start(ChangeTables *tables) {
    Session *session = tables->session;
    if (!tables->dialect && session_connect(session)) {
        tables->dialect = session->engine->changes(session);
        tables->places.arena = tables_arena(tables);
    }
    return call_ok(session->call);
}

const char *change_quoted(const ChangeTables *tables, const char *name) {
    return sql_quoted(tables_arena(tables), tables->dialect->quote, name);
}

/* ---- Rows of the catalog */

const char *change_text(const Row *row, const char *column) {
    const Value *value = row_get(row, column);
    return value && value->kind != VALUE_NULL ? value->text.ptr : NULL;
}

static bool tables_flag(const Row *row, const char *column) {
    return words_contain("1 true", row_text(row, column));
}

Names change_list(Arena *arena, const Row *row, const char *column) {
    Names list = { 0 };
    const Json *array = change_text(row, column) ? json_parse(arena, row_text(row, column), NULL) : NULL;
    JSON_EACH (item, array)
        names_add(arena, &list, item->text.ptr);
    return list;
}

bool change_table_ask(ChangeTables *tables, const ChangeTable *table, const char *query, Rows *rows) {
    Arena *arena = tables_arena(tables);
    const char *const slots[] = { "{schema}", "{name}", "{quoted}", "{id}" };
    const char *const values[] = { table->schema, table->name, table->sql, table->id };
    Buffer params = { .arena = arena };
    buffer_add_char(&params, '[');
    for (size_t i = 0; i < COUNT_OF(slots); i++) {
        query = derive_fill(arena, query, slots[i], derive_mark(arena, i));
        json_add_comma(&params);
        json_add_string_or_null(&params, values[i]);
    }
    buffer_add_char(&params, ']');
    Statement bound = { .engine = tables->session->target->engine,
                        .params = json_parse(arena, buffer_text(&params), NULL) };
    return session_ask(tables->session, derive_statement(&(Source){ tables->session, arena, &bound }, query), 0, rows);
}

/* ---- Each table once */

static void tables_name(ChangeTables *tables, ChangeTable *table, const char *schema, const char *name) {
    Arena *arena = tables_arena(tables);
    EngineId engine = tables->session->target->engine;
    table->schema = schema;
    table->name = name;
    table->sql = change_quoted(tables, name);
    table->label = sql_name(arena, engine, name);
    if (schema)
        table->sql = arena_printf(arena, "%s.%s", change_quoted(tables, schema), table->sql);
    if (schema && !str_is(str_of(tables->home), schema))
        table->label = arena_printf(arena, "%s.%s", sql_name(arena, engine, schema), table->label);
}

static Str tables_place_of(const ChangeTables *tables, const ChangeTable *table) {
    return str_of(tables->folds_names ? str_lower(tables_arena(tables), str_of(table->sql)) : table->sql);
}

/* The one that goes by the model's name, which is a copy of the model if there was none. */
static ChangeTable *tables_intern(ChangeTables *tables, const ChangeTable *model) {
    Str place = tables_place_of(tables, model);
    const NameEntry *known = name_map_get(&tables->places, place);
    if (known)
        return tables->items[known->value];
    ChangeTable *table = ARENA_NEW(tables_arena(tables), ChangeTable);
    if (!table || !ARENA_PUSH(tables_arena(tables), tables->items, tables->count))
        return NULL;
    *table = *model;
    tables->items[tables->count - 1] = table;
    return name_map_put(&tables->places, place, tables->count - 1) ? table : NULL;
}

ChangeTable *change_table_of_row(ChangeTables *tables, const Row *row, const char *prefix) {
    Arena *arena = tables_arena(tables);
    const char *label = change_text(row, arena_printf(arena, "%s_label", prefix));
    ChangeTable model = { .id = change_text(row, arena_printf(arena, "%s_id", prefix)), .rows = -1 };
    tables_name(tables, &model, change_text(row, arena_printf(arena, "%s_schema", prefix)),
                row_text(row, arena_printf(arena, "%s_name", prefix)).ptr);
    model.label = label ? label : model.label;
    return tables_intern(tables, &model);
}

/* ---- Columns and keys */

const ChangeColumn *change_column(const ChangeTables *tables, const ChangeTable *table, const char *name) {
    for (size_t i = 0; i < table->column_count; i++)
        if ((tables->dialect->folds_columns ? str_is_nocase : str_is)(str_of(table->columns[i].name), name))
            return &table->columns[i];
    return NULL;
}

bool change_names_hold(const ChangeTables *tables, Names columns, const char *name) {
    for (size_t i = 0; i < columns.count; i++)
        if ((tables->dialect->folds_columns ? str_is_nocase : str_is)(str_of(columns.items[i]), name))
            return true;
    return false;
}

static bool tables_read_columns(ChangeTables *tables, ChangeTable *table) {
    Rows rows;
    if (!change_table_ask(tables, table, tables->dialect->columns, &rows))
        return false;
    table->columns = ARENA_ARRAY(tables_arena(tables), ChangeColumn, rows.count);
    for (size_t i = 0; table->columns && i < rows.count; i++) {
        const Row *row = &rows.items[i];
        table->columns[table->column_count++] = (ChangeColumn){
            .name = row_text(row, "name").ptr,
            .sql = change_quoted(tables, row_text(row, "name").ptr),
            .type = row_text(row, "type").ptr,
            .stored = change_text(row, "as_stored"),
            .nearest = change_text(row, "as_nearest"),
            .default_sql = change_text(row, "default_sql"),
            .is_nullable = tables_flag(row, "is_nullable"),
            .has_default = tables_flag(row, "has_default"),
            .is_generated = tables_flag(row, "is_generated"),
            .is_automatic = tables_flag(row, "is_automatic"),
            .is_stamped = tables_flag(row, "is_stamped"),
            .is_invisible = tables_flag(row, "is_invisible"),
        };
    }
    return true;
}

static bool tables_key_identifies(const ChangeTables *tables, const ChangeTable *table, const ChangeKey *key) {
    bool identifies = key->is_plain;
    for (size_t i = 0; identifies && i < key->columns.count; i++) {
        const ChangeColumn *column = change_column(tables, table, key->columns.items[i]);
        identifies = column && !column->is_nullable;
    }
    return identifies || key->is_primary;
}

static bool tables_read_keys(ChangeTables *tables, ChangeTable *table) {
    Arena *arena = tables_arena(tables);
    Rows rows;
    if (!change_table_ask(tables, table, tables->dialect->keys, &rows))
        return false;
    ChangeKey *key = NULL;
    for (size_t i = 0; i < rows.count; i++) {
        const Row *row = &rows.items[i];
        if (!key || !str_is(row_text(row, "name"), key->name)) {
            if (!(key = ARENA_PUSH(arena, table->keys, table->key_count)))
                return false;
            *key = (ChangeKey){ row_text(row, "name").ptr, .is_primary = tables_flag(row, "is_primary"),
                                .is_deferrable = tables_flag(row, "is_deferrable"), .is_plain = true };
        }
        names_add(arena, &key->columns, row_text(row, "column_name").ptr);
        names_add(arena, &key->collations, row_text(row, "collating").ptr);
        key->is_plain &= tables_flag(row, "is_plain");
    }
    for (size_t i = 0; i < table->key_count && !table->key.count; i++)
        if (tables_key_identifies(tables, table, &table->keys[i]))
            table->key = table->keys[i].columns;
    for (size_t i = 0, count = table->row_id.count ? 0 : table->key.count; i < count; i++)
        names_add(arena, &table->row_id, change_quoted(tables, table->key.items[i]));
    return true;
}

/* ---- Triggers */

static bool tables_read_triggers(ChangeTables *tables, ChangeTable *table) {
    Arena *arena = tables_arena(tables);
    Rows rows;
    if (!change_table_ask(tables, table, tables->dialect->triggers, &rows))
        return false;
    table->triggers = ARENA_ARRAY(arena, ChangeTrigger, rows.count);
    for (size_t i = 0; table->triggers && i < rows.count; i++) {
        const Row *row = &rows.items[i];
        ChangeTrigger *trigger = &table->triggers[table->trigger_count++];
        *trigger = (ChangeTrigger){ .name = row_text(row, "name").ptr,
                                    .columns = change_list(arena, row, "column_names"),
                                    .is_rule = tables_flag(row, "is_rule"),
                                    .is_before = tables_flag(row, "is_before"),
                                    .may_skip = tables_flag(row, "may_skip") };
        for (ChangeAction action = CHANGE_INSERT; action <= CHANGE_TRUNCATE; action++)
            trigger->actions |= (unsigned)str_is_nocase(row_text(row, "action"), change_action_name(action)) << action;
        if (tables->dialect->read_trigger)
            tables->dialect->read_trigger(arena, row_text(row, "definition").ptr, trigger);
    }
    return true;
}

/* ---- Foreign keys */

static LinkAction tables_link_action(Str rule) {
    return str_is_nocase(rule, "cascade")       ? LINK_CASCADES
           : str_is_nocase(rule, "set null")    ? LINK_SETS_NULL
           : str_is_nocase(rule, "set default") ? LINK_SETS_DEFAULT
                                                : LINK_REFUSES;
}

/* From the rows of its columns. */
static bool tables_read_link(ChangeTables *tables, const Row *rows, size_t count, ChangeLink *link) {
    Arena *arena = tables_arena(tables);
    *link = (ChangeLink){ .name = change_text(rows, "name"),
                          .child = change_table_of_row(tables, rows, "child"),
                          .parent = change_table_of_row(tables, rows, "parent"),
                          .on_delete = tables_link_action(row_text(rows, "on_delete")),
                          .on_update = tables_link_action(row_text(rows, "on_update")),
                          .parent_parts = change_text(rows, "parent_parts") };
    for (const Row *row = rows; row < rows + count; row++) {
        names_add(arena, &link->child_columns, row_text(row, "child_column").ptr);
        names_add(arena, &link->parent_columns, row_text(row, "parent_column").ptr);
        names_add(arena, &link->collations, row_text(row, "collating").ptr);
        if (!tables_flag(row, "is_kept"))
            names_add(arena, &link->cleared_columns, row_text(row, "child_column").ptr);
    }
    if (link->child && !link->name)
        link->name = arena_printf(arena, "%s(%s)", link->child->name, names_join(arena, link->child_columns, ", "));
    return link->child && link->parent;
}

/* Gives each to the tables at its ends: to all of them, or else only to that one. */
static bool tables_read_links(ChangeTables *tables, ChangeTable *only) {
    Arena *arena = tables_arena(tables);
    bool is_for_all = tables->dialect->lists_all_links;
    Rows rows;
    if (tables->has_all_links)
        return true;
    if (!change_table_ask(tables, only, tables->dialect->links, &rows))
        return false;
    tables->has_all_links = is_for_all;
    for (size_t first = 0, end; first < rows.count; first = end) {
        for (end = first + 1; end < rows.count && !tables_flag(&rows.items[end], "is_first");)
            end++;
        ChangeLink link;
        if (!tables_read_link(tables, &rows.items[first], end - first, &link))
            return false;
        ChangeTable *parent = link.parent, *child = link.child;
        if ((is_for_all || parent == only) && ARENA_PUSH(arena, parent->referrers, parent->referrer_count))
            parent->referrers[parent->referrer_count - 1] = link;
        if ((is_for_all || child == only) && ARENA_PUSH(arena, child->references, child->reference_count))
            child->references[child->reference_count - 1] = link;
    }
    return true;
}

/* ---- A whole table */

static void tables_take_facts(ChangeTables *tables, ChangeTable *table, const Row *row) {
    const char *label = change_text(row, "table_label");
    tables_name(tables, table, change_text(row, "table_schema"), row_text(row, "table_name").ptr);
    table->label = label ? label : table->label;
    table->id = change_text(row, "table_id");
    table->family = change_text(row, "family");
    table->storage = change_text(row, "storage");
    table->exists = true;
    table->is_view = tables_flag(row, "is_view");
    table->is_partitioned = tables_flag(row, "is_partitioned");
    table->has_heirs = tables_flag(row, "has_heirs");
    table->is_filtered = tables_flag(row, "is_filtered");
    table->can_roll_back = tables_flag(row, "can_roll_back");
    table->resolves_conflicts = tables_flag(row, "resolves_conflicts");
    if (!number_to_integer(row_text(row, "row_estimate"), &table->rows))
        table->rows = -1;
    table->row_id = change_list(tables_arena(tables), row, "row_id");
    for (size_t i = 0; i < table->row_id.count; i++)
        table->row_id.items[i] = change_quoted(tables, table->row_id.items[i]);
}

static bool tables_fill(ChangeTables *tables, ChangeTable *table, const Row *facts) {
    const ChangeDialect *dialect = tables->dialect;
    table->column_count = table->key_count = table->trigger_count = 0;
    table->keys = NULL;
    tables_take_facts(tables, table, facts);
    table->is_described =
        tables_read_columns(tables, table) && tables_read_keys(tables, table) && tables_read_triggers(tables, table) &&
        (!dialect->find_blind_spots || dialect->find_blind_spots(tables, table)) && tables_read_links(tables, table);
    return call_ok(tables->session->call);
}

bool change_table_describe(ChangeTables *tables, ChangeTable *table) {
    Rows rows;
    if (table->is_described || !change_table_ask(tables, table, tables->dialect->table, &rows))
        return call_ok(tables->session->call);
    table->is_described = !rows.count;
    return !rows.count || tables_fill(tables, table, rows.items);
}

static ChangeTable *tables_look_up(ChangeTables *tables, ChangeTable *wanted) {
    Rows rows;
    if (!change_table_ask(tables, wanted, tables->dialect->table, &rows))
        return NULL;
    if (!rows.count) {
        wanted->is_described = true;
        return tables_intern(tables, wanted);
    }
    tables->home = change_text(rows.items, "home");
    tables->folds_names = tables_flag(rows.items, "folds_names");
    tables->is_lenient = tables_flag(rows.items, "is_lenient");
    tables->replaces_in_place = tables_flag(rows.items, "replaces_in_place");
    tables->assigns_in_turn = tables_flag(rows.items, "assigns_in_turn");
    ChangeTable *table = change_table_of_row(tables, rows.items, "table");
    return table && (table->is_described || tables_fill(tables, table, rows.items)) ? table : NULL;
}

ChangeTable *change_table_named(ChangeTables *tables, const char *schema, const char *name) {
    Arena *arena = tables_arena(tables);
    if (!change_tables_start(tables))
        return NULL;
    ChangeTable wanted = { .rows = -1 };
    tables_name(tables, &wanted, schema ? arena_string(arena, str_of(schema)) : NULL,
                arena_string(arena, str_of(name)));
    const NameEntry *known = name_map_get(&tables->places, tables_place_of(tables, &wanted));
    if (known && tables->items[known->value]->is_described)
        return tables->items[known->value];
    ChangeTable *table = tables_look_up(tables, &wanted);
    known = table ? name_map_get(&tables->places, tables_place_of(tables, table)) : NULL;
    if (known)
        name_map_put(&tables->places, tables_place_of(tables, &wanted), known->value);
    return call_ok(tables->session->call) ? table : NULL;
}
