#include "engine/catalog/sql.h"

#include "base/number.h"
#include "engine/mask/mask.h"
#include "guard/sql/names.h"

/* ---- Cells */

/* The cells of a row, read one after another. Past the last they are all NULL. */
typedef struct {
    const Value *next, *end;
} CatalogCells;

static CatalogCells catalog_cells(const Row *row) {
    return (CatalogCells){ row->values, row->values + row->count };
}

/* NULL for the empty string too, as in Oracle. */
static const char *catalog_take_text(CatalogCells *cells) {
    const Value *value = cells->next < cells->end ? cells->next++ : NULL;
    return value && value->text.len ? value->text.ptr : NULL;
}

static const char *catalog_take_name(CatalogCells *cells) {
    return str_of(catalog_take_text(cells)).ptr;
}

static bool catalog_take_flag(CatalogCells *cells) {
    Str text = str_of(catalog_take_text(cells));
    return str_is(text, "1") || str_is(text, "true");
}

static int64_t catalog_take_count(CatalogCells *cells) {
    int64_t count;
    return number_to_integer(str_of(catalog_take_text(cells)), &count) ? count : -1;
}

static Names catalog_take_list(Catalog *catalog, CatalogCells *cells) {
    const char *text = catalog_take_text(cells);
    const Json *list = text ? json_parse(catalog->arena, str_of(text), NULL) : NULL;
    Names names = { 0 };
    JSON_EACH (element, list)
        names_add(catalog->arena, &names, element->text.ptr);
    return names;
}

/* ---- Queries */

/* Reads about one table, or given no name about all: those in home, if there is one. */
static bool catalog_ask(Catalog *catalog, const char *query, const char *home, const char *name, Rows *rows) {
    const CatalogQueries *queries = catalog->source->queries;
    Buffer sql = { .arena = catalog->arena }, params = { .arena = catalog->arena };
    int param_count = 0;
    buffer_add_char(&params, '[');
    for (Str rest = str_of(query), before; rest.len;) {
        bool has_marker = str_cut(rest, '{', &before, &rest);
        buffer_add(&sql, before);
        if (!has_marker)
            break;
        bool is_schema = str_take(&rest, "schemas}");
        str_take(&rest, "names}");
        if (!(is_schema ? home : name)) {
            buffer_add_string(&sql, is_schema ? queries->user_schemas : "IS NOT NULL");
            continue;
        }
        buffer_printf(&sql, "= %s", queries->placeholder);
        param_count++;
        if (queries->placeholder[0] != '?')
            buffer_add_integer(&sql, param_count);
        json_add_comma(&params);
        json_add_string(&params, str_of(is_schema ? home : name));
    }
    buffer_add_char(&params, ']');
    mask_lift(catalog->session);
    bool is_done =
        session_ask_sql(catalog->session, buffer_text(&sql).ptr, param_count ? buffer_text(&params).ptr : NULL, rows);
    mask_lower(catalog->session);
    return is_done;
}

typedef void CatalogTaker(Catalog *, CatalogTable *, CatalogCells *);

/* Rows about other tables are dropped: a server may compare names loosely, and tables come and go meanwhile. */
static bool catalog_read(Catalog *catalog, const char *query, CatalogTable *only, CatalogTaker *take) {
    Rows rows = { 0 };
    if (query && !catalog_ask(catalog, query, only ? only->home : NULL, only ? only->name : NULL, &rows))
        return false;
    for (size_t i = 0; i < rows.count; i++) {
        CatalogCells cells = catalog_cells(&rows.items[i]);
        const char *home = catalog_take_name(&cells), *name = catalog_take_name(&cells);
        CatalogTable *table = catalog_get(catalog, home, name);
        if (table && (!only || table == only))
            take(catalog, table, &cells);
    }
    return call_ok(catalog->session->call);
}

/* ---- Tables */

bool catalog_sql_look_up(Catalog *catalog, const char *home, const char *name) {
    Rows rows;
    if (!catalog_ask(catalog, catalog->source->queries->tables, home, name, &rows))
        return false;
    for (size_t i = 0; i < rows.count; i++) {
        CatalogCells cells = catalog_cells(&rows.items[i]);
        const char *its_home = catalog_take_name(&cells), *its_name = catalog_take_name(&cells);
        const char *kind = catalog_take_name(&cells);
        if (catalog_get(catalog, its_home, its_name))
            continue;
        CatalogTable *table = catalog_add(catalog, its_home, its_name, kind, catalog_take_flag(&cells));
        if (!table)
            continue;
        table->is_hidden = catalog_take_flag(&cells) || home;
        table->rows = catalog_take_count(&cells);
        table->has_row_security = catalog_take_flag(&cells);
    }
    return call_ok(catalog->session->call);
}

bool catalog_sql_list(Catalog *catalog) {
    return catalog_sql_look_up(catalog, NULL, NULL);
}

static void catalog_take_measures(Catalog *catalog, CatalogTable *table, CatalogCells *cells) {
    (void)catalog;
    table->rows = catalog_take_count(cells);
    table->comment = catalog_take_text(cells);
    table->definition = catalog_take_text(cells);
}

bool catalog_sql_measure(Catalog *catalog, CatalogTable *table) {
    return catalog_read(catalog, catalog->source->queries->measures, table, catalog_take_measures);
}

/* ---- Columns */

static void catalog_take_column(Catalog *catalog, CatalogTable *table, CatalogCells *cells) {
    CatalogColumn *column = ARENA_PUSH(catalog->arena, table->columns, table->column_count);
    if (!column)
        return;
    column->name = catalog_take_name(cells);
    column->type = catalog_take_name(cells);
    column->is_nullable = catalog_take_flag(cells);
    const char *default_value = catalog_take_text(cells);
    column->default_value = default_value ? arena_string(catalog->arena, str_trim(str_of(default_value))) : NULL;
    column->generated = catalog_take_text(cells);
    column->comment = catalog_take_text(cells);
    column->values = catalog_take_list(catalog, cells);
}

static void catalog_add_key_column(Catalog *catalog, CatalogTable *table, const char *name) {
    names_add_once(catalog->arena, &table->primary_key, name);
}

static void catalog_take_key_column(Catalog *catalog, CatalogTable *table, CatalogCells *cells) {
    catalog_add_key_column(catalog, table, catalog_take_name(cells));
}

bool catalog_sql_add_columns(Catalog *catalog, const char *query, CatalogTable *table) {
    return catalog_read(catalog, query, table, catalog_take_column);
}

bool catalog_sql_read_columns(Catalog *catalog) {
    const CatalogQueries *queries = catalog->source->queries;
    return catalog_sql_add_columns(catalog, queries->columns, NULL) &&
           catalog_read(catalog, queries->primary_keys, NULL, catalog_take_key_column);
}

/* ---- Foreign keys */

static const char *catalog_take_action(Catalog *catalog, CatalogCells *cells) {
    Str action = str_of(catalog_take_text(cells));
    return !action.len || str_is_nocase(action, "no action") ? NULL : str_lower(catalog->arena, action);
}

static CatalogLink *catalog_add_link(Catalog *catalog, CatalogTable *from, const char *home, const char *name) {
    CatalogTable *to = catalog_get(catalog, home, name);
    if (!to && (to = catalog_add(catalog, home, name, "table", !catalog->source->has_one_schema)))
        to->is_hidden = true;
    CatalogLink *link = to ? ARENA_NEW(catalog->arena, CatalogLink) : NULL;
    if (link) {
        *link = (CatalogLink){ .from = from, .to = to, .next_out = from->links_out, .next_in = to->links_in };
        from->links_out = to->links_in = link;
    }
    return link;
}

static void catalog_take_link_column(Catalog *catalog, CatalogTable *table, CatalogCells *cells) {
    const char *name = catalog_take_text(cells);
    bool is_first = catalog_take_count(cells) == 1;
    const char *column = catalog_take_name(cells), *to_home = catalog_take_name(cells);
    const char *to_name = catalog_take_name(cells), *to_column = catalog_take_text(cells);
    CatalogLink *link = is_first ? catalog_add_link(catalog, table, to_home, to_name) : table->links_out;
    if (!link || link->to != catalog_get(catalog, to_home, to_name)) /* it leads to a hidden table */
        return;
    link->name = name;
    link->on_delete = catalog_take_action(catalog, cells);
    link->on_update = catalog_take_action(catalog, cells);
    const char *root_home = catalog_take_name(cells), *root_name = catalog_take_text(cells);
    table->root = root_name ? catalog_get(catalog, root_home, root_name) : NULL;
    names_add(catalog->arena, &link->from_columns, column);
    if (to_column)
        names_add(catalog->arena, &link->to_columns, to_column);
}

static bool catalog_has_link_like(Arena *arena, const CatalogTable *table, const CatalogLink *model) {
    for (const CatalogLink *link = table->links_out; link; link = link->next_out)
        if (link->to == model->to &&
            strcmp(names_join(arena, link->from_columns, "\1"), names_join(arena, model->from_columns, "\1")) == 0)
            return true;
    return false;
}

/* Statements name the partitioned table, so it gets the keys that its partitions declare. */
static void catalog_lift_links(Catalog *catalog, const CatalogTable *partition) {
    for (const CatalogLink *link = partition->links_out; link; link = link->next_out) {
        CatalogLink *lifted = catalog_has_link_like(catalog->arena, partition->root, link)
                                  ? NULL
                                  : catalog_add_link(catalog, partition->root, link->to->home, link->to->name);
        if (!lifted)
            continue;
        lifted->from_columns = link->from_columns;
        lifted->to_columns = link->to_columns;
        lifted->on_delete = link->on_delete;
        lifted->on_update = link->on_update;
        lifted->is_on_partitions = true;
    }
}

bool catalog_sql_read_links(Catalog *catalog) {
    catalog_read(catalog, catalog->source->queries->links, NULL, catalog_take_link_column);
    for (size_t i = 0; i < catalog->count; i++)
        if (catalog->tables[i]->root)
            catalog_lift_links(catalog, catalog->tables[i]);
    return call_ok(catalog->session->call);
}

/* ---- Triggers, policies and routines */

unsigned catalog_sql_events(Str text) {
    static const char *const names[] = { "insert", "update", "delete", "truncate" };
    unsigned events = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        events |= (unsigned)str_contains_nocase(text, str_of(names[i])) << i;
    return events;
}

static void catalog_take_trigger(Catalog *catalog, CatalogTable *table, CatalogCells *cells) {
    CatalogTrigger *trigger = ARENA_PUSH(catalog->arena, table->triggers, table->trigger_count);
    if (!trigger)
        return;
    trigger->name = catalog_take_name(cells);
    trigger->timing = str_lower(catalog->arena, str_of(catalog_take_text(cells)));
    trigger->events = catalog_sql_events(str_of(catalog_take_text(cells)));
    trigger->is_rule = catalog_take_flag(cells);
    trigger->is_disabled = catalog_take_flag(cells);
    trigger->definition = catalog_take_text(cells);
}

bool catalog_sql_read_triggers(Catalog *catalog) {
    return catalog_read(catalog, catalog->source->queries->triggers, NULL, catalog_take_trigger);
}

static void catalog_take_policy(Catalog *catalog, CatalogTable *table, CatalogCells *cells) {
    table->row_security = catalog_take_name(cells);
    const char *name = catalog_take_text(cells);
    CatalogPolicy *policy = name ? ARENA_PUSH(catalog->arena, table->policies, table->policy_count) : NULL;
    if (!policy)
        return;
    policy->name = name;
    policy->command = catalog_take_name(cells);
    policy->roles = catalog_take_list(catalog, cells);
    policy->is_restrictive = catalog_take_flag(cells);
    policy->applies = catalog_take_flag(cells);
    policy->filter = catalog_take_text(cells);
    policy->check = catalog_take_text(cells);
}

bool catalog_sql_read_policies(Catalog *catalog) {
    return catalog_read(catalog, catalog->source->queries->policies, NULL, catalog_take_policy);
}

bool catalog_sql_read_routines(Catalog *catalog, const char *home, const char *name, CatalogRoutines *routines) {
    const CatalogQueries *queries = catalog->source->queries;
    Buffer definition = { .arena = catalog->arena };
    Rows rows;
    if (!catalog_ask(catalog, name ? queries->routine_definitions : queries->routines, home, name, &rows))
        return false;
    for (size_t i = 0; i < rows.count; i++) {
        CatalogCells cells = catalog_cells(&rows.items[i]);
        CatalogRoutine routine = { .home = catalog_take_name(&cells) };
        routine.name = catalog_take_name(&cells);
        routine.schema = catalog_take_flag(&cells) ? routine.home : NULL;
        routine.label = catalog_label(catalog, routine.schema, routine.name);
        routine.kind = str_lower(catalog->arena, str_of(catalog_take_text(&cells)));
        routine.arguments = catalog_take_text(&cells);
        routine.returns = catalog_take_text(&cells);
        routine.language = catalog_take_text(&cells);
        const char *piece = catalog_take_text(&cells);
        if (!catalog_take_flag(&cells) || !i) {
            definition = (Buffer){ .arena = catalog->arena };
            if (!ARENA_PUSH(catalog->arena, routines->items, routines->count))
                break;
        }
        buffer_add_string(&definition, piece);
        routine.definition = definition.len ? buffer_text(&definition).ptr : NULL;
        routines->items[routines->count - 1] = routine;
    }
    return call_ok(catalog->session->call);
}

void catalog_sql_list_databases(Catalog *catalog, Names *others) {
    const char *query = catalog->source->queries->databases;
    Rows rows;
    if (!query || !session_ask_sql(catalog->session, query, NULL, &rows))
        return;
    for (size_t i = 0; i < rows.count; i++)
        names_add(catalog->arena, others, rows.items[i].values[0].text.ptr);
}

/* ---- The rest of a table */

static void catalog_take_index_part(Catalog *catalog, CatalogTable *table, CatalogCells *cells) {
    Arena *arena = catalog->arena;
    const char *name = catalog_take_name(cells);
    if (catalog_take_count(cells) == 1)
        ARENA_PUSH(arena, table->indexes, table->index_count);
    if (!table->index_count)
        return;
    CatalogIndex *index = &table->indexes[table->index_count - 1];
    const char *column = catalog_take_name(cells), *expression = catalog_take_text(cells);
    const char *part = expression ? expression : sql_name(arena, catalog->engine, column);
    names_add(arena, &index->parts, arena_printf(arena, "%s%s", part, catalog_take_name(cells)));
    index->name = name;
    index->is_unique = catalog_take_flag(cells);
    index->is_primary = catalog_take_flag(cells);
    index->detail = catalog_take_text(cells);
    index->is_constraint = catalog_take_flag(cells);
    names_add(arena, &index->columns, column);
    if (index->is_primary)
        catalog_add_key_column(catalog, table, column);
}

bool catalog_sql_read_indexes(Catalog *catalog, CatalogTable *table) {
    const CatalogQueries *queries = catalog->source->queries;
    return catalog_read(catalog, queries->indexes_show_keys ? NULL : queries->primary_keys, table,
                        catalog_take_key_column) &&
           catalog_read(catalog, queries->indexes, table, catalog_take_index_part);
}

static void catalog_take_constraint(Catalog *catalog, CatalogTable *table, CatalogCells *cells) {
    CatalogConstraint *constraint = ARENA_PUSH(catalog->arena, table->constraints, table->constraint_count);
    if (constraint) {
        constraint->name = catalog_take_text(cells);
        constraint->definition = catalog_take_name(cells);
    }
}

bool catalog_sql_describe(Catalog *catalog, CatalogTable *table) {
    const CatalogQueries *queries = catalog->source->queries;
    return catalog_sql_add_columns(catalog, queries->described_columns, table) &&
           catalog->source->read_indexes(catalog, table) &&
           catalog_read(catalog, queries->constraints, table, catalog_take_constraint);
}

/* ---- Rows */

const char *catalog_sql_limit(const Catalog *catalog, int64_t rows) {
    bool is_standard = catalog->source->queries->fetches_first;
    return arena_printf(catalog->arena, is_standard ? "FETCH FIRST %lld ROWS ONLY" : "LIMIT %lld", (long long)rows);
}
