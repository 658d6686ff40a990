#include "tool/schema/joins.h"

#include "engine/catalog/keys.h"
#include "guard/sql/names.h"
#include "tool/schema/joins_infer.h"

/* Which way a path went last. A step between rows that pair off one to one leaves it as it was. */
typedef enum { JOIN_LEVEL, JOIN_UP /* to a parent */, JOIN_DOWN, JOIN_HEADINGS } JoinHeading;

/* What a path pays, from the worst fault down. Through a parent that two tables share, such as a tenant, rows meet
 * that have nothing to do with each other. A table in between, with a key to both sides, at least means to relate them.
 */
#define JOIN_COST_SHARED_PARENT (UINT64_C(1) << 48)
#define JOIN_COST_BRIDGE (UINT64_C(1) << 32)
#define JOIN_COST_MANY (UINT64_C(1) << 16)

/* The cheapest way found so far to reach a table with some heading. */
typedef struct JoinArrival {
    const CatalogTable *table;
    JoinHeading heading;
    uint64_t cost;
    const CatalogLink *link;
    bool is_to_many, is_queued;
    struct JoinArrival *before, *next_queued;
} JoinArrival;

typedef struct {
    const CatalogTable *start, *goal;
    JoinArrival *arrivals; /* by place and heading */
    JoinArrival *last_queued;
} JoinSearch;

static void joins_offer(JoinSearch *search, JoinArrival *before, const CatalogLink *link, bool is_up) {
    const CatalogTable *next = is_up ? link->to : link->from;
    bool is_passable = next == search->goal || (next != search->start && !next->is_hidden && !next->is_view);
    if (!is_passable || link->to_columns.count != link->from_columns.count)
        return;
    /* MySQL lets a key lead to columns that are not unique. */
    bool has_one_parent = link->is_inferred || !link->to->index_count || catalog_is_unique(link->to, link->to_columns);
    bool has_one_child = catalog_is_unique(link->from, link->from_columns);
    bool is_to_many = is_up ? !has_one_parent : !has_one_child;
    JoinHeading heading = has_one_child && has_one_parent ? before->heading : is_up ? JOIN_UP : JOIN_DOWN;
    uint64_t cost = before->cost + 1;
    if (before->heading != JOIN_LEVEL && heading != before->heading)
        cost += is_up ? JOIN_COST_BRIDGE : JOIN_COST_SHARED_PARENT;
    /* A key between the very two tables is what is meant, whichever way it points. */
    if (is_to_many)
        cost += !before->link && next == search->goal ? 1 : JOIN_COST_MANY;
    JoinArrival *arrival = &search->arrivals[next->place * JOIN_HEADINGS + heading];
    if (arrival->table && arrival->cost <= cost)
        return;
    *arrival = (JoinArrival){ next, heading, cost, link, is_to_many, arrival->is_queued, before, arrival->next_queued };
    if (next != search->goal && !arrival->is_queued) {
        arrival->is_queued = true;
        arrival->next_queued = NULL;
        search->last_queued = search->last_queued->next_queued = arrival;
    }
}

/* The last arrival of the best path, or NULL if there is none. */
static const JoinArrival *joins_search(Catalog *catalog, const CatalogTable *start, const CatalogTable *goal) {
    JoinArrival *origin = ARENA_NEW(catalog->arena, JoinArrival);
    JoinSearch search = { start, goal, ARENA_ARRAY(catalog->arena, JoinArrival, catalog->count * JOIN_HEADINGS),
                          origin };
    if (!origin || !search.arrivals)
        return NULL;
    origin->table = start;
    for (JoinArrival *at = origin; at && (at == origin || start != goal); at = at->next_queued) {
        for (const CatalogLink *link = at->table->links_out; link; link = link->next_out)
            joins_offer(&search, at, link, true);
        for (const CatalogLink *link = at->table->links_in; link; link = link->next_in)
            joins_offer(&search, at, link, false);
        at->is_queued = false;
    }
    const JoinArrival *ends = &search.arrivals[goal->place * JOIN_HEADINGS], *best = NULL;
    for (const JoinArrival *end = ends; end < ends + JOIN_HEADINGS; end++)
        best = end->table && (!best || end->cost < best->cost) ? end : best;
    return best;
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

static bool joins_add_step(Catalog *catalog, JoinPath *path, NameMap *names, const JoinArrival *arrival) {
    Arena *arena = catalog->arena;
    const CatalogTable *table = arrival->table;
    const CatalogLink *link = arrival->link;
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
        step->is_to_many = arrival->is_to_many;
        step->follows_shared_parent = arrival->before->heading == JOIN_UP && arrival->heading == JOIN_DOWN;
        joins_note_alternatives(catalog, path, link);
    }
    return true;
}

bool joins_find(Catalog *catalog, CatalogTable *from, CatalogTable *to, JoinPath *path) {
    Call *call = catalog->session->call;
    *path = (JoinPath){ 0 };
    if (!catalog_read_links(catalog) || !catalog_read_indexes(catalog))
        return false;
    const JoinArrival *end = joins_search(catalog, from, to);
    if (!end && joins_infer_links(catalog))
        end = joins_search(catalog, from, to);
    if (!end)
        return call_fail(call, ERROR_DATABASE,
                         "No chain of foreign keys, or of columns named like customer_id, leads there. Look at both "
                         "tables for columns that hold the same values.",
                         "cannot find a join path from %s to %s", from->label, to->label);
    NameMap names = { .arena = catalog->arena };
    const JoinArrival **backwards = NULL;
    size_t count = 0;
    for (; end && ARENA_PUSH(catalog->arena, backwards, count); end = end->before)
        backwards[count - 1] = end;
    while (!end && count && joins_add_step(catalog, path, &names, backwards[--count]))
        continue;
    return call_ok(call);
}
