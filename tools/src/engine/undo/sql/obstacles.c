#include "engine/undo/sql/obstacles.h"

#include "engine/undo/sql/dialect.h"

/* Parents that were not found under their own spelling are asked for one by one, up to this many. */
enum { OBSTACLES_MOST_DOUBTS = 200 };

/* The values that some columns have in a table's rows, each with the index of a row that has it. */
typedef struct {
    NameMap rows;
    Images values;
} ValueSet;

typedef enum { IMAGE_BEFORE, IMAGE_AFTER } ImageSide;

static Str obstacles_part(const Layout *layout, size_t row, ImageSide side, ColumnSet columns) {
    const UndoRow *images = &layout->images.rows[row];
    return layout_part(layout->logbook->arena, side == IMAGE_AFTER ? images->after : images->before, columns);
}

static void obstacles_note(ValueSet *set, Str value, size_t row) {
    if (!name_map_get(&set->rows, value) && name_map_put(&set->rows, value, row))
        images_add(set->rows.arena, &set->values, value);
}

/* With only_changed, a value that its row has on both sides is left out. So is one in except, which may be NULL. */
static ValueSet obstacles_values(const Layout *layout, ImageSide side, ColumnSet columns, bool only_changed,
                                 const ValueSet *except) {
    ValueSet set = { .rows = { .arena = layout->logbook->arena } };
    for (size_t i = 0; columns.count && i < layout->images.row_count; i++) {
        Str value = obstacles_part(layout, i, side, columns);
        if (value.ptr && !(only_changed && str_equal(value, obstacles_part(layout, i, !side, columns))) &&
            !(except && name_map_get(&except->rows, value)))
            obstacles_note(&set, value, i);
    }
    return set;
}

/* Describes images that have only some of a table's columns, all of which then name the row. */
static const UndoTable *obstacles_describe(const Layout *layout, ColumnSet columns) {
    Arena *arena = layout->logbook->arena;
    UndoTable *table = ARENA_NEW(arena, UndoTable);
    if (!table)
        return &layout->images;
    *table = (UndoTable){ .schema = layout->images.schema,
                          .name = layout->images.name,
                          .label = layout->images.label,
                          .key = { layout->all.at, columns.count } };
    for (size_t i = 0; i < columns.count; i++) {
        names_add(arena, &table->columns, layout->columns[columns.at[i]].name);
        names_add(arena, &table->types, layout->columns[columns.at[i]].type);
    }
    return table;
}

/* ---- Rows that the record does not have */

typedef struct {
    ImageSink sink;
    ValueSet own; /* the keys of those that it has */
    size_t count;
} Strangers;

static bool obstacles_wants_stranger(ImageSink *sink, Str key) {
    Strangers *strangers = (Strangers *)sink;
    return !name_map_get(&strangers->own.rows, key) && ++strangers->count <= OBSTACLES_NAMED;
}

static bool obstacles_find_strangers(Match match, Images values, ObstacleKind kind, Obstacles *obstacles) {
    const Layout *layout = match.layout;
    if (!values.count || !match.columns.count)
        return true;
    ColumnSet shown = layout->images.key.count ? layout->images.key : match.columns;
    Strangers strangers = { layout_sink(layout->logbook, shown.count),
                            obstacles_values(layout, IMAGE_AFTER, shown, false, NULL), 0 };
    strangers.sink.wants = obstacles_wants_stranger;
    if (!layout_fetch(match, values, shown, layout->logbook->dialect->shared_lock, &strangers.sink))
        return false;
    for (size_t i = 0; i < strangers.sink.images.count; i++)
        obstacles_add(obstacles, kind, obstacles_describe(layout, shown), strangers.sink.images.items[i]);
    obstacles->count += strangers.count - strangers.sink.images.count;
    return true;
}

/* ---- The record's own rows */

typedef struct {
    ImageSink sink;
    const Layout *layout;
    ValueSet keys;
    bool *is_there;
    Obstacles *obstacles;
    Buffer key;
} Comparison;

static bool obstacles_compare(ImageSink *sink, Str image) {
    Comparison *comparison = (Comparison *)sink;
    const UndoTable *images = &comparison->layout->images;
    comparison->key.len = 0;
    image_add_part(&comparison->key, image, images->key);
    const NameEntry *row = name_map_get(&comparison->keys.rows, buffer_text(&comparison->key));
    if (row && !comparison->is_there[row->value]) {
        comparison->is_there[row->value] = true;
        if (!layout_agree(comparison->layout, image, images->rows[row->value].after))
            obstacles_add(comparison->obstacles, OBSTACLE_CHANGED, images, images->rows[row->value].after);
    }
    return false;
}

static bool obstacles_find_changed(const Layout *layout, Obstacles *obstacles) {
    Logbook *logbook = layout->logbook;
    const UndoTable *images = &layout->images;
    Comparison comparison = { .sink = layout_sink(logbook, layout->all.count),
                              .layout = layout,
                              .keys = obstacles_values(layout, IMAGE_AFTER, images->key, false, NULL),
                              .is_there = ARENA_ARRAY(logbook->arena, bool, images->row_count + 1),
                              .obstacles = obstacles,
                              .key = { .arena = logbook->arena } };
    comparison.sink.wants = obstacles_compare;
    if (!call_ok(logbook->session->call) || !layout_fetch(layout_by_key(layout), comparison.keys.values, layout->all,
                                                          logbook->dialect->lock, &comparison.sink))
        return false;
    for (size_t i = 0; i < images->row_count; i++)
        if (images->rows[i].after.ptr && !comparison.is_there[i])
            obstacles_add(obstacles, OBSTACLE_GONE, images, images->rows[i].after);
    return true;
}

/* One row may hold several of the keys, so the first key that is taken ends the search. */
static bool obstacles_find_taken(const Layout *layout, Obstacles *obstacles) {
    size_t count = obstacles->count;
    for (size_t i = 0; i < layout->table->key_count && obstacles->count == count; i++) {
        const ChangeKey *key = &layout->table->keys[i];
        ColumnSet columns = key->is_plain || key->is_primary ? layout_columns(layout, key->columns) : (ColumnSet){ 0 };
        if (!obstacles_find_strangers((Match){ layout, columns, layout, columns },
                                      obstacles_values(layout, IMAGE_BEFORE, columns, true, NULL).values,
                                      OBSTACLE_TAKEN, obstacles))
            return false;
    }
    return true;
}

bool obstacles_find_in_rows(Logbook *logbook, Obstacles *obstacles) {
    for (size_t i = 0; i < logbook->layout_count; i++) {
        const Layout *layout = logbook->layouts[i];
        if (layout->images.row_count &&
            (!obstacles_find_changed(layout, obstacles) || !obstacles_find_taken(layout, obstacles)))
            return false;
    }
    return call_ok(logbook->session->call);
}

/* ---- Foreign keys */

static bool obstacles_find_later(Layout *parent, const ChangeLink *link, Obstacles *obstacles) {
    ColumnSet columns = layout_columns(parent, link->parent_columns);
    if (!obstacles_values(parent, IMAGE_AFTER, columns, true, NULL).values.count)
        return true;
    /* A value that passes from one row to another stays, unless its children would follow the first. */
    ValueSet staying = obstacles_values(parent, IMAGE_BEFORE, columns, false, NULL);
    ValueSet leaving =
        obstacles_values(parent, IMAGE_AFTER, columns, true, link->on_update == LINK_REFUSES ? &staying : NULL);
    const Layout *child = logbook_layout(parent->logbook, link->child);
    return child &&
           obstacles_find_strangers((Match){ child, layout_columns(child, link->child_columns), parent, columns },
                                    leaving.values, OBSTACLE_LATER, obstacles);
}

static bool obstacles_wants_parent(ImageSink *sink, Str value) {
    NameEntry *wanted = name_map_get(sink->subject, value);
    if (wanted)
        wanted->value = SIZE_MAX;
    return false;
}

static bool obstacles_find_orphans(Layout *child, const ChangeLink *link, Obstacles *obstacles) {
    Logbook *logbook = child->logbook;
    ColumnSet columns = layout_columns(child, link->child_columns);
    ValueSet needed = obstacles_values(child, IMAGE_BEFORE, columns, true, NULL);
    if (!needed.values.count)
        return true;
    const Layout *parent = logbook_layout(logbook, link->parent);
    Match match = { parent, parent ? layout_columns(parent, link->parent_columns) : (ColumnSet){ 0 }, child, columns };
    if (!match.columns.count)
        return parent != NULL;
    ValueSet restored = obstacles_values(parent, IMAGE_BEFORE, match.columns, false, NULL);
    Images outside = { 0 };
    for (size_t i = 0; i < needed.values.count; i++)
        if (!name_map_get(&restored.rows, needed.values.items[i]))
            images_add(logbook->arena, &outside, needed.values.items[i]);

    ImageSink found = layout_sink(logbook, columns.count);
    found.wants = obstacles_wants_parent;
    found.subject = &needed.rows;
    if (!layout_fetch(match, outside, match.columns, logbook->dialect->shared_lock, &found))
        return false;
    for (size_t i = 0, doubts = 0; i < outside.count; i++) {
        size_t row = name_map_get(&needed.rows, outside.items[i])->value;
        if (row == SIZE_MAX)
            continue;
        ImageSink alike = layout_sink(logbook, columns.count);
        if (doubts++ < OBSTACLES_MOST_DOUBTS && !layout_fetch(match, (Images){ &outside.items[i], 1 }, match.columns,
                                                              logbook->dialect->shared_lock, &alike))
            return false;
        if (!alike.images.count)
            obstacles_add(obstacles, OBSTACLE_ORPHAN, &child->images, child->images.rows[row].before);
    }
    return true;
}

/* Is shown what stands in the way of one link in one direction. The name is stored in records. */
typedef void LinkJudge(void *subject, const char *name, const Obstacles *);

static bool obstacles_judge_links(Logbook *logbook, LinkJudge *judge, void *subject) {
    for (size_t t = 0; t < logbook->layout_count; t++) {
        Layout *layout = logbook->layouts[t];
        const ChangeTable *table = layout->table;
        for (size_t i = 0; layout->images.row_count && i < table->referrer_count + table->reference_count; i++) {
            bool is_parent = i < table->referrer_count;
            const ChangeLink *link = is_parent ? &table->referrers[i] : &table->references[i - table->referrer_count];
            Obstacles found = { 0 };
            if (!(is_parent ? obstacles_find_later : obstacles_find_orphans)(layout, link, &found))
                return false;
            if (found.count)
                judge(subject,
                      arena_printf(logbook->arena, "%s %s %s", is_parent ? "later" : "orphans", link->child->sql,
                                   link->name),
                      &found);
        }
    }
    return call_ok(logbook->session->call);
}

typedef struct {
    const Json *excuses;
    Obstacles *obstacles;
} Hearing;

static void obstacles_hear(void *subject, const char *name, const Obstacles *found) {
    Hearing *hearing = subject;
    int64_t excused = 0;
    json_integer(json_get(hearing->excuses, name), &excused);
    if ((int64_t)found->count <= excused)
        return;
    size_t named = found->count < OBSTACLES_NAMED ? found->count : OBSTACLES_NAMED;
    for (size_t i = 0; i < named; i++)
        obstacles_add(hearing->obstacles, found->first[i].kind, found->first[i].table, found->first[i].image);
    hearing->obstacles->count += found->count - named;
}

bool obstacles_find_in_links(Logbook *logbook, const Json *settings, Obstacles *obstacles) {
    return obstacles_judge_links(logbook, obstacles_hear, &(Hearing){ json_get(settings, "excused"), obstacles });
}

typedef struct {
    Buffer settings;
    const char *later; /* a table with rows that the undo would meet */
} Excuses;

static void obstacles_excuse(void *subject, const char *name, const Obstacles *found) {
    Excuses *excuses = subject;
    json_add_integer_member(&excuses->settings, name, (int64_t)found->count);
    if (found->first[0].kind == OBSTACLE_LATER)
        excuses->later = found->first[0].table->label;
}

bool obstacles_note_excuses(Logbook *logbook, const char **settings, const char **why_not) {
    Excuses excuses = { .settings = { .arena = logbook->arena } };
    buffer_printf(&excuses.settings, "{\"session\":%s,\"excused\":{",
                  logbook->session_settings ? logbook->session_settings : "{}");
    if (!obstacles_judge_links(logbook, obstacles_excuse, &excuses))
        return false;
    buffer_add(&excuses.settings, STR("}}"));
    *settings = buffer_text(&excuses.settings).ptr;
    if (excuses.later && logbook->dialect->keeps_links)
        *why_not =
            arena_printf(logbook->arena, "its undo would reach rows of %s that it did not change", excuses.later);
    return call_ok(logbook->session->call);
}
