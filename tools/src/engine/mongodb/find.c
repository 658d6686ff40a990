#include "engine/mongodb/find.h"

#ifndef AGENTDB_OMIT_MONGODB

#include "engine/mongodb/cursor.h"
#include "engine/mongodb/fetch.h"
#include "engine/mongodb/json.h"
#include "engine/mongodb/keyset.h"

typedef struct {
    MongodbTask *task;
    const char *obstacle; /* why no cursor can be promised, or NULL */
    MongodbOrder order;
    bool hides_id;      /* the projection does; we fetch it all the same */
    bool looks_up_keys; /* the projection may hide or change the other keys */
    bool is_continued;  /* after is the place that the cursor holds */
    MongodbValue after[MONGODB_MAX_SORT_KEYS];
    int64_t skip;

    int64_t taken;
    bool is_cut;
    MongodbValue *ids; /* of the documents taken, if keys are looked up */
    size_t id_count;
    MongodbValue last[MONGODB_MAX_SORT_KEYS]; /* the place of the last one */
    Arena last_memory;
} MongodbPage;

static const char mongodb_obstacle_id[] = "_id does not tell these documents apart";

/* ---- What the request allows */

static bool mongodb_sorts_by_distance(const Json *filter) {
    for (const Json *node = filter; node; node = json_walk(filter, node))
        if (str_is(node->key, "$near") || str_is(node->key, "$nearSphere") || str_is(node->key, "$geoNear"))
            return true;
    return false;
}

static bool mongodb_is_exclusion(const Json *setting) {
    double number = 1;
    return json_is(setting, JSON_FALSE) ||
           (json_is(setting, JSON_NUMBER) && number_to_double(setting->text, &number) && number == 0);
}

static bool mongodb_is_flag(const Json *setting) {
    return setting->type == JSON_TRUE || setting->type == JSON_FALSE || setting->type == JSON_NUMBER;
}

static Str mongodb_top_field(Str path) {
    Str top, rest;
    str_cut(path, '.', &top, &rest);
    return top;
}

/* Whether the documents are sure to come with the whole of a key's top-level field, unchanged. */
static bool mongodb_projection_keeps(const Json *projection, const char *path) {
    Str field = mongodb_top_field(str_of(path));
    bool is_included = false, drops_the_rest = false;
    JSON_EACH (setting, projection) {
        drops_the_rest |= !mongodb_is_exclusion(setting);
        if (!str_equal(mongodb_top_field(setting->key), field))
            continue;
        if (!str_equal(setting->key, field) || !mongodb_is_flag(setting) || mongodb_is_exclusion(setting))
            return false;
        is_included = true;
    }
    return is_included || !drops_the_rest || str_is(field, "_id");
}

static void mongodb_page_plan(MongodbPage *page) {
    const MongoRequest *request = page->task->request;
    bool excludes_id = mongodb_is_exclusion(json_get(request->projection, "_id"));
    if (!page->task->run->sink->fetch_rows && !request->cursor)
        page->obstacle = "the whole result was asked for";
    else if (!mongodb_order_of(request->sort, &page->order))
        page->obstacle = "the sort is not by fields alone";
    else if (!(request->sort && request->sort->count) && mongodb_sorts_by_distance(request->body))
        page->obstacle = "the documents are sorted by distance";
    else if (!excludes_id && !mongodb_projection_keeps(request->projection, "_id"))
        page->obstacle = "the projection changes _id";
    if (page->obstacle)
        return;
    page->hides_id = excludes_id;
    for (size_t i = 0; i + 1 < page->order.count; i++)
        page->looks_up_keys |= !mongodb_projection_keeps(request->projection, page->order.keys[i].path);
}

static bool mongodb_page_continue(MongodbPage *page) {
    if (page->obstacle || !mongodb_cursor_read(page->task, page->after, page->order.count))
        return mongodb_cursor_refuse(page->task);
    for (size_t i = 0; i < page->order.count; i++)
        if (!mongodb_is_comparable(page->after[i]))
            return mongodb_cursor_refuse(page->task);
    page->is_continued = true;
    page->skip = 0;
    return true;
}

/* ---- Commands */

static void mongodb_add_window(Buffer *out, int64_t skip, size_t limit) {
    if (skip)
        mongodb_add_integer(out, "skip", skip);
    if (limit)
        mongodb_add_integer(out, "limit", (int64_t)limit);
}

MongodbCommand mongodb_plain_find_command(MongodbTask *task) {
    const MongoRequest *request = task->request;
    MongodbCommand command = mongodb_command(task, "find", request->collection);
    mongodb_add_json(task->call, &command.bson, "filter", request->body);
    mongodb_add_json(task->call, &command.bson, "sort", request->sort);
    mongodb_add_json(task->call, &command.bson, "projection", request->projection);
    mongodb_add_window(&command.bson, request->offset, request->plan_only ? (size_t)request->planned_limit : 0);
    return command;
}

/* The caller's filter from the cursor on, and as far as a value of the first key if there is a bound. */
static MongodbCommand mongodb_page_command(MongodbPage *page, const MongodbValue *bound, size_t sort_key_count) {
    MongodbTask *task = page->task;
    MongodbCommand command = mongodb_command(task, "find", task->request->collection);
    Buffer *out = &command.bson;
    if (page->is_continued || bound) {
        size_t filter = mongodb_begin(out, "filter"), parts = mongodb_begin_array(out, "$and");
        MongodbIndex index = { 0 };
        mongodb_add_json(task->call, out, mongodb_next_index(&index), task->request->body);
        if (page->is_continued)
            mongodb_add_after(out, mongodb_next_index(&index), &page->order, page->after);
        if (bound)
            mongodb_add_up_to(out, mongodb_next_index(&index), page->order.keys[0], *bound);
        mongodb_end(out, parts);
        mongodb_end(out, filter);
    } else {
        mongodb_add_json(task->call, out, "filter", task->request->body);
    }
    size_t sort = mongodb_begin(out, "sort");
    for (size_t i = 0; i < sort_key_count; i++)
        mongodb_add_integer(out, page->order.keys[i].path, page->order.keys[i].is_descending ? -1 : 1);
    mongodb_end(out, sort);
    return command;
}

static void mongodb_page_add_projection(MongodbPage *page, Buffer *out) {
    size_t projection = mongodb_begin(out, "projection");
    JSON_EACH (setting, page->task->request->projection) {
        if (!(page->hides_id && str_is(setting->key, "_id")))
            mongodb_add_member(page->task->call, out, setting);
    }
    mongodb_end(out, projection);
}

/* Projects the keys' top-level fields, each once. */
static void mongodb_page_add_key_projection(MongodbPage *page, Buffer *out) {
    size_t projection = mongodb_begin(out, "projection");
    for (size_t i = 0; i < page->order.count; i++) {
        Str field = mongodb_top_field(str_of(page->order.keys[i].path));
        size_t first = 0;
        while (!str_equal(mongodb_top_field(str_of(page->order.keys[first].path)), field))
            first++;
        if (first == i)
            mongodb_add_integer(out, arena_string(out->arena, field), 1);
    }
    mongodb_end(out, projection);
}

/* With _id added, a sort that an index served would have the server sort all that matches. So this asks, in the
 * caller's own order, where the page ends. That is quick if there is such an index, and given up if not. */
static bool mongodb_page_find_bound(MongodbPage *page, MongodbValue *bound) {
    enum { PROBE_MAX_MS = 1000 };
    MongodbTask *task = page->task;
    Call *call = task->call;
    size_t size = task->run->sink->fetch_rows;
    if (page->order.count == 1 || !size)
        return false;
    MongodbCommand command = mongodb_page_command(page, NULL, page->order.count - 1);
    mongodb_page_add_key_projection(page, &command.bson);
    mongodb_add_window(&command.bson, page->skip + (int64_t)size - 1, 1);
    mongodb_add_boolean(&command.bson, "singleBatch", true);
    mongodb_add_integer(&command.bson, "maxTimeMS",
                        call->deadline ? BSON_MIN(call_time_left(call) / 8 + 1, PROBE_MAX_MS) : PROBE_MAX_MS);
    command.is_untimed = true;
    bson_t document;
    MongodbFetch fetch = mongodb_fetch(task, &command);
    bool is_found = mongodb_fetch_next(&fetch, &document);
    if (is_found)
        *bound = mongodb_key_value(&call->arena, &document, page->order.keys[0].path);
    if (!mongodb_fetch_end(&fetch) && call->error.kind == ERROR_TIMEOUT && !call_must_stop(call))
        call->error = (Error){ .kind = ERROR_NONE };
    return is_found && mongodb_is_comparable(*bound);
}

/* ---- The place where a page ends */

static bool mongodb_same_value(MongodbValue a, MongodbValue b) {
    return a.type == b.type && str_equal(a.bytes, b.bytes);
}

/* A document with an array for a key could come again by another of its elements. */
static void mongodb_page_read_keys(MongodbPage *page, const bson_t *document, Arena *arena, MongodbValue *place) {
    for (size_t i = 0; i < page->order.count; i++) {
        place[i] = mongodb_key_value(arena, document, page->order.keys[i].path);
        if (place[i].type == BSON_TYPE_ARRAY && !page->obstacle)
            page->obstacle =
                arena_printf(&page->task->call->arena, "the sort key \"%s\" holds arrays", page->order.keys[i].path);
    }
}

/* A view's documents need not have an _id, nor one of their own. */
static void mongodb_page_check_id(MongodbPage *page, const bson_t *document) {
    MongodbValue id = mongodb_key_value(&page->task->output.scratch, document, "_id");
    if (!bson_has_field(document, "_id") || (page->taken && mongodb_same_value(id, page->last[page->order.count - 1])))
        page->obstacle = mongodb_obstacle_id;
}

static void mongodb_page_note(MongodbPage *page, const bson_t *document) {
    Arena *arena = &page->task->call->arena;
    if (!page->looks_up_keys) {
        arena_reset(&page->last_memory);
        mongodb_page_read_keys(page, document, &page->last_memory, page->last);
        return;
    }
    MongodbValue *id = ARENA_PUSH(arena, page->ids, page->id_count);
    if (id)
        *id = page->last[page->order.count - 1] = mongodb_key_value(arena, document, "_id");
}

/* Reads the page's documents again, for their keys alone. */
static bool mongodb_page_look_up_keys(MongodbPage *page) {
    MongodbTask *task = page->task;
    MongodbCommand command = mongodb_command(task, "find", task->request->collection);
    Buffer *out = &command.bson;
    size_t filter = mongodb_begin(out, "filter"), id = mongodb_begin(out, "_id"), ids = mongodb_begin_array(out, "$in");
    for (MongodbIndex index = { 0 }; (size_t)index.count < page->id_count;) {
        MongodbValue value = page->ids[index.count];
        mongodb_add_value(out, mongodb_next_index(&index), value);
    }
    mongodb_end(out, ids);
    mongodb_end(out, id);
    mongodb_end(out, filter);
    mongodb_page_add_key_projection(page, out);
    mongodb_add_integer(out, "batchSize", mongodb_first_batch_size(task));

    size_t last_count = 0;
    MongodbFetch fetch = mongodb_fetch(task, &command);
    for (bson_t document; mongodb_fetch_next(&fetch, &document);) {
        MongodbValue place[MONGODB_MAX_SORT_KEYS] = { 0 };
        arena_reset(&task->output.scratch);
        mongodb_page_read_keys(page, &document, &task->output.scratch, place);
        if (mongodb_same_value(place[page->order.count - 1], page->ids[page->id_count - 1]) && !last_count++)
            mongodb_page_read_keys(page, &document, &page->last_memory, page->last);
    }
    if (last_count != 1)
        page->obstacle = last_count ? mongodb_obstacle_id : "the last document has just been deleted";
    return mongodb_fetch_end(&fetch);
}

static bool mongodb_page_issue_cursor(MongodbPage *page) {
    MongodbTask *task = page->task;
    Call *call = task->call;
    if (!page->obstacle && page->looks_up_keys && !mongodb_page_look_up_keys(page))
        return false;
    if (page->last_memory.exhausted || task->output.scratch.exhausted)
        return call_out_of_memory(call);
    for (size_t i = 0; !page->obstacle && i < page->order.count; i++)
        if (!mongodb_is_comparable(page->last[i]))
            page->obstacle = arena_printf(&call->arena, "no filter can compare with the last value of \"%s\"",
                                          page->order.keys[i].path);
    if (!page->obstacle && !mongodb_cursor_issue(task, page->last, page->order.count))
        page->obstacle = "the last document's sort keys are too long";
    if (page->obstacle)
        task->run->notice = arena_printf(&call->arena,
                                         "There is no cursor, because %s. Sort by other fields, or page with %s, which "
                                         "can repeat or skip documents while others are written.",
                                         page->obstacle, call_argument_name(call, "offset"));
    return call_ok(call);
}

/* ---- Running */

static bool mongodb_page_fill(MongodbPage *page, MongodbCommand *command) {
    static const char *const only_id[] = { "_id", NULL };
    MongodbTask *task = page->task;
    mongodb_add_integer(&command->bson, "batchSize", mongodb_first_batch_size(task));
    MongodbFetch fetch = mongodb_fetch(task, command);
    for (bson_t document; !page->is_cut && mongodb_fetch_next(&fetch, &document);) {
        if (!page->obstacle)
            mongodb_page_check_id(page, &document);
        page->is_cut = !mongodb_give(&task->output, &document, page->hides_id ? only_id : NULL);
        if (!page->is_cut && !page->obstacle)
            mongodb_page_note(page, &document);
        page->taken += !page->is_cut;
    }
    return mongodb_fetch_end(&fetch);
}

static bool mongodb_page_fill_in_order(MongodbPage *page, const MongodbValue *bound) {
    MongodbCommand command = mongodb_page_command(page, bound, page->order.count);
    mongodb_page_add_projection(page, &command.bson);
    mongodb_add_window(&command.bson, page->skip + page->taken, page->task->run->sink->fetch_rows);
    return mongodb_page_fill(page, &command);
}

static bool mongodb_page_run(MongodbPage *page) {
    if (page->obstacle) {
        MongodbCommand command = mongodb_plain_find_command(page->task);
        mongodb_add_window(&command.bson, 0, page->task->run->sink->fetch_rows);
        return mongodb_page_fill(page, &command);
    }
    MongodbValue bound;
    if (mongodb_page_find_bound(page, &bound) && !mongodb_page_fill_in_order(page, &bound))
        return false;
    /* A bounded page falls short only if documents were deleted meanwhile. */
    return page->is_cut || mongodb_page_fill_in_order(page, NULL);
}

bool mongodb_run_find(MongodbTask *task) {
    MongodbPage page = { .task = task, .skip = task->request->offset };
    mongodb_page_plan(&page);
    bool ok = (!task->request->cursor || mongodb_page_continue(&page)) && mongodb_page_run(&page);
    if (ok && page.is_cut && page.taken)
        ok = mongodb_page_issue_cursor(&page);
    else if (ok && !page.is_cut && !page.taken)
        ok = mongodb_matched_nothing(task);
    arena_free(&page.last_memory);
    return ok;
}

#endif
