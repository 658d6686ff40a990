#include "engine/catalog/source.h"

#include "engine/mask/mask.h"
#include "guard/sql/names.h"

#include <stdlib.h>

/* ---- Tables by name */

/* Valid until the next one. */
static Str catalog_key(Catalog *catalog, const char *home, const char *name) {
    Buffer *key = &catalog->key;
    key->len = 0;
    buffer_add(key, (Str){ home, strlen(home) + 1 });
    buffer_add_string(key, name);
    for (size_t i = 0; catalog->source->name_case == CATALOG_CASE_IGNORED && i < key->len; i++)
        key->data[i] = char_lower(key->data[i]);
    return buffer_text(key);
}

CatalogTable *catalog_get(Catalog *catalog, const char *home, const char *name) {
    const NameEntry *entry = name_map_get(&catalog->places, catalog_key(catalog, home, name));
    return entry ? catalog->tables[entry->value] : NULL;
}

const char *catalog_label(const Catalog *catalog, const char *schema, const char *name) {
    name = sql_name(catalog->arena, catalog->engine, name);
    return schema ? arena_printf(catalog->arena, "%s.%s", sql_name(catalog->arena, catalog->engine, schema), name)
                  : name;
}

CatalogTable *catalog_add(Catalog *catalog, const char *home, const char *name, const char *kind, bool needs_schema) {
    if (mask_binds(catalog->session) && mask_hides(catalog->session, *home ? home : NULL, name))
        return NULL;
    CatalogTable *table = ARENA_NEW(catalog->arena, CatalogTable);
    if (!table || !ARENA_PUSH(catalog->arena, catalog->tables, catalog->count))
        return NULL;
    const char *schema = needs_schema ? home : NULL;
    *table = (CatalogTable){ .home = home,
                             .schema = schema,
                             .name = name,
                             .label = catalog_label(catalog, schema, name),
                             .kind = kind,
                             .is_view = str_ends_with(str_of(kind), "view"),
                             .rows = -1,
                             .place = catalog->count - 1 };
    catalog->tables[table->place] = table;
    Str key = arena_copy(catalog->arena, catalog_key(catalog, home, name));
    return name_map_put(&catalog->places, key, table->place) ? table : NULL;
}

static int catalog_compare(const void *left, const void *right) {
    const CatalogTable *a = *(CatalogTable *const *)left, *b = *(CatalogTable *const *)right;
    int order = strcmp(a->schema ? a->schema : "", b->schema ? b->schema : "");
    return order ? order : strcmp(a->name, b->name);
}

static void catalog_sort(Catalog *catalog) {
    if (catalog->count)
        qsort((void *)catalog->tables, catalog->count, sizeof *catalog->tables, catalog_compare);
    for (size_t i = 0; i < catalog->count; i++) {
        CatalogTable *table = catalog->tables[i];
        NameEntry *entry = name_map_get(&catalog->places, catalog_key(catalog, table->home, table->name));
        table->place = i;
        if (entry)
            entry->value = i;
    }
}

/* ---- Reading */

bool catalog_open(Session *session, Catalog *catalog) {
    Arena *arena = &session->call->arena;
    *catalog = (Catalog){
        .session = session, .arena = arena, .engine = session->target->engine, .places.arena = arena, .key.arena = arena
    };
    if (!session_connect(session))
        return false;
    catalog->source = session->engine->catalog(session);
    return call_ok(session->call);
}

bool catalog_list(Session *session, Catalog *catalog) {
    if (!catalog_open(session, catalog) || !catalog->source->list(catalog))
        return false;
    catalog_sort(catalog);
    return call_ok(session->call);
}

static bool catalog_read_once(Catalog *catalog, bool (*read)(Catalog *), bool *is_read) {
    if (read && !*is_read)
        read(catalog);
    *is_read = true;
    return call_ok(catalog->session->call);
}

bool catalog_read_columns(Catalog *catalog) {
    return catalog_read_once(catalog, catalog->source->read_columns, &catalog->has_columns);
}

bool catalog_read_links(Catalog *catalog) {
    return catalog_read_once(catalog, catalog->source->read_links, &catalog->has_links);
}

bool catalog_read_triggers(Catalog *catalog) {
    return catalog_read_once(catalog, catalog->source->read_triggers, &catalog->has_triggers);
}

bool catalog_read_policies(Catalog *catalog) {
    for (size_t i = 0; i < catalog->count; i++)
        if (catalog->tables[i]->has_row_security)
            return catalog_read_once(catalog, catalog->source->read_policies, &catalog->has_policies);
    return true;
}

bool catalog_read_indexes(Catalog *catalog) {
    for (size_t i = 0; i < catalog->count; i++)
        catalog->tables[i]->index_count = 0;
    return !catalog->source->read_indexes || catalog->source->read_indexes(catalog, NULL);
}

Names catalog_other_databases(Catalog *catalog) {
    Names others = { 0 };
    CallAside aside = call_begin_aside(catalog->session->call, CATALOG_ASIDE_MS);
    if (catalog->source->list_databases)
        catalog->source->list_databases(catalog, &others);
    call_end_aside(catalog->session->call, aside);
    return others;
}

bool catalog_measure(Catalog *catalog, CatalogTable *table) {
    return (!catalog->source->measure || catalog->source->measure(catalog, table)) && call_ok(catalog->session->call);
}

/* A masked column's default is a value too, and a view's may be its table's. */
static bool catalog_mask_defaults(Catalog *catalog) {
    for (size_t t = 0; mask_binds(catalog->session) && t < catalog->count; t++) {
        const CatalogTable *table = catalog->tables[t];
        for (CatalogColumn *column = table->columns; column && column < table->columns + table->column_count; column++)
            if (column->default_value &&
                (table->is_view || mask_covers(catalog->session, table->home, table->name, column->name)))
                column->default_value = MASK_PREFIX;
    }
    return call_ok(catalog->session->call);
}

bool catalog_describe(Catalog *catalog, CatalogTable *table) {
    for (size_t i = 0; i < catalog->count; i++) {
        CatalogTable *each = catalog->tables[i];
        if (!table || each == table) {
            each->column_count = each->index_count = each->constraint_count = 0;
            each->primary_key = (Names){ 0 };
        }
    }
    catalog->has_columns |= !table;
    return catalog_measure(catalog, table) && catalog->source->describe(catalog, table) &&
           catalog_read_links(catalog) && catalog_mask_defaults(catalog);
}

const char *catalog_noun(const Catalog *catalog) {
    return catalog->source->noun;
}

/* ---- Finding */

CatalogTable *catalog_look_up(Catalog *catalog, const char *home, const char *name) {
    if (!catalog_get(catalog, home, name) && catalog->source->look_up)
        catalog->source->look_up(catalog, home, name);
    return catalog_get(catalog, home, name);
}

/* 0 for no match. The exact case counts for most, and then that the name needs no schema. */
static int catalog_likeness(const CatalogTable *table, const char *schema, const char *name) {
    if (!str_is_nocase(str_of(name), table->name) || (schema && !str_is_nocase(str_of(schema), table->home)))
        return 0;
    bool is_exact = strcmp(name, table->name) == 0 && (!schema || strcmp(schema, table->home) == 0);
    return 1 + 2 * is_exact + (!schema && !table->schema);
}

CatalogTable *catalog_match(const Catalog *catalog, const char *schema, const char *name) {
    CatalogTable *best = NULL;
    int best_likeness = catalog->source->name_case == CATALOG_CASE_DECIDES ? 2 : 0;
    for (size_t i = 0; i < catalog->count; i++) {
        int likeness = catalog_likeness(catalog->tables[i], schema, name);
        if (likeness >= best_likeness)
            best = likeness > best_likeness ? catalog->tables[i] : NULL;
        if (likeness > best_likeness)
            best_likeness = likeness;
    }
    return best;
}

static bool catalog_may_offer(const CatalogTable *table, const char *schema) {
    return schema ? str_is_nocase(str_of(schema), table->home) : !table->is_hidden;
}

static const char *catalog_suggest_within(const Catalog *catalog, const char *schema, const char *name) {
    enum { MOST_OFFERED = 5 };
    Nearest nearest = { .wanted = str_of(name) };
    for (size_t i = 0; i < catalog->count; i++)
        if (catalog_may_offer(catalog->tables[i], schema))
            nearest_offer(&nearest, str_of(catalog->tables[i]->name));
    Buffer labels = { .arena = catalog->arena };
    for (size_t i = 0, offered = 0; nearest.best.ptr && i < catalog->count && offered < MOST_OFFERED; i++)
        if (catalog_may_offer(catalog->tables[i], schema) && str_is_nocase(nearest.best, catalog->tables[i]->name))
            buffer_printf(&labels, "%s%s", offered++ ? " or " : "", catalog->tables[i]->label);
    return labels.len ? arena_printf(catalog->arena, "Did you mean %s?", buffer_text(&labels).ptr) : NULL;
}

static bool catalog_lists_schema(const Catalog *catalog, const char *schema) {
    for (size_t i = 0; i < catalog->count; i++)
        if (!catalog->tables[i]->is_hidden && catalog_may_offer(catalog->tables[i], schema))
            return true;
    return false;
}

const char *catalog_suggest(Catalog *catalog, const char *schema, const char *name) {
    if (schema && catalog->source->look_up && !catalog_lists_schema(catalog, schema))
        catalog->source->look_up(catalog, schema, NULL);
    const char *nearest = schema ? catalog_suggest_within(catalog, schema, name) : NULL;
    return nearest ? nearest : catalog_suggest_within(catalog, NULL, name);
}

const char *catalog_advise(Catalog *catalog, const char *schema, const char *name) {
    const char *nearest = catalog_suggest(catalog, schema, name);
    return nearest ? nearest
                   : arena_printf(catalog->arena, "No %s has a name like it. %s lists them.", catalog_noun(catalog),
                                  catalog->session->call->speaks_flags ? "\"agentdb tables\"" : "db_schema");
}

/* As SQL would read the text or, failing that, with whatever follows its first dot for the name. */
static NamedTable catalog_split(const Catalog *catalog, const char *text) {
    NamedTable named;
    Str schema, name;
    if (sql_parse_table(catalog->arena, catalog->engine, text, &named))
        return named;
    if (engine_in(catalog->engine, ON_SQL) && str_cut(str_of(text), '.', &schema, &name))
        return (NamedTable){ .schema = arena_string(catalog->arena, schema), .name = name.ptr };
    return (NamedTable){ .name = text };
}

CatalogTable *catalog_try_to_find(Catalog *catalog, const char *name) {
    for (size_t i = 0; i < catalog->count; i++)
        if (strcmp(catalog->tables[i]->label, name) == 0)
            return catalog->tables[i];
    NamedTable named = catalog_split(catalog, name);
    CatalogTable *table = catalog_match(catalog, NULL, name);
    if (!table)
        table = catalog_match(catalog, named.schema, named.name);
    if (!table && (named.schema || catalog->source->lists_samples))
        table = catalog_look_up(catalog, named.schema ? named.schema : "", named.name);
    return table;
}

CatalogTable *catalog_find(Catalog *catalog, const char *name) {
    CatalogTable *table = catalog_try_to_find(catalog, name);
    if (table)
        return table;
    NamedTable named = catalog_split(catalog, name);
    call_fail(catalog->session->call, ERROR_DATABASE, catalog_advise(catalog, named.schema, named.name),
              "cannot find %s \"%s\"", catalog_noun(catalog), name);
    return NULL;
}

/* ---- Routines */

static bool catalog_read_routines(Catalog *catalog, const char *home, const char *name, CatalogRoutines *routines) {
    return !catalog->source->read_routines || catalog->source->read_routines(catalog, home, name, routines);
}

bool catalog_search_routines(Catalog *catalog, const char *text, CatalogRoutines *found) {
    if (!catalog_read_routines(catalog, NULL, NULL, found))
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < found->count; i++)
        if (str_contains_nocase(str_of(found->items[i].label), str_of(text)))
            found->items[kept++] = found->items[i];
    found->count = kept;
    return true;
}

/* The list is sorted, so overloads stand together. */
bool catalog_find_routines(Catalog *catalog, const char *name, CatalogRoutines *found) {
    NamedTable named = catalog_split(catalog, name);
    CatalogRoutines all = { 0 };
    catalog_read_routines(catalog, NULL, NULL, &all);
    found->caveat = all.caveat;
    for (size_t i = 0; i < all.count; i++) {
        const CatalogRoutine *routine = &all.items[i];
        bool is_meant = str_is(str_of(name), routine->name) ||
                        (str_is_nocase(str_of(named.name), routine->name) &&
                         (!named.schema || str_is_nocase(str_of(named.schema), routine->home)));
        if (is_meant && !(i && strcmp(routine[-1].label, routine->label) == 0))
            catalog_read_routines(catalog, routine->home, routine->name, found);
    }
    return call_ok(catalog->session->call);
}
