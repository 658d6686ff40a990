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
    const char *values = catalog_take_text(cells);
    const Json *list = values ? json_parse(catalog->arena, str_of(values), NULL) : NULL;
    JSON_EACH (value, list)
        names_add(catalog->arena, &column->values, value->text.ptr);
}

static void catalog_take_key_column(Catalog *catalog, CatalogTable *table, CatalogCells *cells) {
    names_add(catalog->arena, &table->primary_key, catalog_take_name(cells));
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
    if (!link)
        return;
    link->name = name;
    link->on_delete = catalog_take_action(catalog, cells);
    link->on_update = catalog_take_action(catalog, cells);
    names_add(catalog->arena, &link->from_columns, column);
    if (to_column)
        names_add(catalog->arena, &link->to_columns, to_column);
}

bool catalog_sql_read_links(Catalog *catalog) {
    return catalog_read(catalog, catalog->source->queries->links, NULL, catalog_take_link_column);
}

/* ---- Triggers */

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
           catalog_read(catalog, queries->primary_keys, table, catalog_take_key_column) &&
           catalog_read(catalog, queries->indexes, table, catalog_take_index_part) &&
           catalog_read(catalog, queries->constraints, table, catalog_take_constraint);
}

/* ---- Rows */

const char *catalog_sql_limit(const Catalog *catalog, int64_t rows) {
    bool is_standard = catalog->source->queries->fetches_first;
    return arena_printf(catalog->arena, is_standard ? "FETCH FIRST %lld ROWS ONLY" : "LIMIT %lld", (long long)rows);
}
