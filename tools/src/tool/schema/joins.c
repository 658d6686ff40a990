#include "tool/schema/joins.h"

#include "guard/sql/names.h"
#include "tool/schema/joins_infer.h"

static CatalogTable *joins_other_end(const CatalogLink *link, const CatalogTable *table) {
    return link->from == table ? link->to : link->from;
}

/* A search outwards from the goal, so that following `toward` from any table that it reached walks the path. */
typedef struct {
    const CatalogTable *start, *goal;
    const CatalogLink **toward; /* by place */
    CatalogTable **queue;
    size_t queued;
} JoinSearch;

static void joins_visit(JoinSearch *search, const CatalogLink *link, CatalogTable *next) {
    bool is_passable = next == search->start || (next != search->goal && !next->is_hidden && !next->is_view);
    if (is_passable && link->to_columns.count == link->from_columns.count && !search->toward[next->place]) {
        search->toward[next->place] = link;
        search->queue[search->queued++] = next;
    }
}

/* NULL if there is no path. */
static const CatalogLink **joins_search(Catalog *catalog, const CatalogTable *start, CatalogTable *goal) {
    JoinSearch search = { start, goal, ARENA_ARRAY(catalog->arena, const CatalogLink *, catalog->count),
                          ARENA_ARRAY(catalog->arena, CatalogTable *, catalog->count + 1), 0 };
    if (!search.toward || !search.queue)
        return NULL;
    search.queue[search.queued++] = goal;
    size_t most_visited = start == goal ? 1 : SIZE_MAX;
    for (size_t i = 0; i < search.queued && i < most_visited && !search.toward[start->place]; i++) {
        for (const CatalogLink *link = search.queue[i]->links_in; link; link = link->next_in)
            joins_visit(&search, link, link->from);
        for (const CatalogLink *link = search.queue[i]->links_out; link; link = link->next_out)
            joins_visit(&search, link, link->to);
    }
    return search.toward[start->place] ? search.toward : NULL;
}

static const char *joins_qualifier(const JoinStep *step) {
    return step->alias ? step->alias : step->table->label;
}

static const char *joins_condition(Catalog *catalog, const CatalogLink *link, const JoinStep *step) {
    const JoinStep *before = step - 1;
    bool points_here = link->from == before->table;
    Names here = points_here ? link->to_columns : link->from_columns;
    Names there = points_here ? link->from_columns : link->to_columns;
    Buffer text = { .arena = catalog->arena };
    for (size_t i = 0; i < here.count && i < there.count; i++)
        buffer_printf(&text, "%s%s.%s = %s.%s", i ? " AND " : "", joins_qualifier(step),
                      sql_name(catalog->arena, catalog->engine, here.items[i]), joins_qualifier(before),
                      sql_name(catalog->arena, catalog->engine, there.items[i]));
    return buffer_text(&text).ptr;
}

/* Such as an order's billing address, where the path took its shipping address. */
static void joins_note_alternatives(Catalog *catalog, JoinPath *path, const CatalogLink *taken) {
    const JoinStep *step = &path->steps[path->count - 1];
    const CatalogTable *ends[] = { step->table, step[-1].table };
    for (size_t i = 0; i < (ends[0] == ends[1] ? 1U : 2U); i++)
        for (const CatalogLink *link = ends[i]->links_out; link; link = link->next_out)
            if (link != taken && link->to == ends[1 - i])
                names_add(catalog->arena, &path->alternatives, joins_condition(catalog, link, step));
}

static bool joins_add_step(Catalog *catalog, JoinPath *path, NameMap *names, const CatalogTable *table,
                           const CatalogLink *link) {
    Arena *arena = catalog->arena;
    JoinStep *step = ARENA_PUSH(arena, path->steps, path->count);
    if (!step)
        return false;
    step->table = table;
    Str name = str_of(str_lower(arena, str_of(table->name)));
    if (name_map_get(names, name))
        step->alias = sql_name(arena, catalog->engine, arena_printf(arena, "%s_%zu", table->name, path->count));
    name_map_put(names, name, 0);
    if (link) {
        step->condition = joins_condition(catalog, link, step);
        step->is_inferred = link->is_inferred;
        joins_note_alternatives(catalog, path, link);
    }
    return true;
}

bool joins_find(Catalog *catalog, CatalogTable *from, CatalogTable *to, JoinPath *path) {
    Call *call = catalog->session->call;
    *path = (JoinPath){ 0 };
    if (!catalog_read_links(catalog))
        return false;
    const CatalogLink **toward = joins_search(catalog, from, to);
    if (!toward && joins_infer_links(catalog))
        toward = joins_search(catalog, from, to);
    if (!toward)
        return call_fail(call, ERROR_DATABASE,
                         "No chain of foreign keys, or of columns named like customer_id, leads there. Look at both "
                         "tables for columns that hold the same values.",
                         "cannot find a join path from %s to %s", from->label, to->label);
    NameMap names = { .arena = catalog->arena };
    bool goes_on = joins_add_step(catalog, path, &names, from, NULL);
    for (const CatalogTable *table = from; goes_on;) {
        const CatalogLink *link = toward[table->place];
        table = joins_other_end(link, table);
        goes_on = joins_add_step(catalog, path, &names, table, link) && table != to;
    }
    return call_ok(call);
}
