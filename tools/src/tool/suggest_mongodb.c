/* MongoDB answers a misspelt field, or a $lookup from a misspelt collection, with no documents and no error. */
#include "tool/suggest.h"

#include "base/number.h"
#include "engine/catalog/catalog.h"
#include "guard/words.h"

enum { SUGGEST_MOST_NAMES = 32 };

static void suggest_keep(Arena *arena, Names *names, const char *name) {
    if (name && names->count < SUGGEST_MOST_NAMES && !names_contain(*names, name))
        names_add(arena, names, name);
}

/* ---- Fields */

/* Without the positions in arrays, as a sample has it. */
static const char *suggest_plain_path(Arena *arena, Str path) {
    Buffer plain = { .arena = arena };
    int64_t position;
    for (Str part; str_next_field(&path, '.', &part);)
        if (!plain.len || !number_to_integer(part, &position))
            buffer_printf(&plain, "%s%.*s", plain.len ? "." : "", STR_ARG(part));
    return buffer_text(&plain).ptr;
}

/* The parser's limit on depth bounds the recursion. */
static void suggest_add_filtered_fields(Arena *arena, Names *fields, const Json *filter) {
    if (!json_is(filter, JSON_OBJECT))
        return;
    JSON_EACH (member, filter)
        if (words_contain("$and $or $nor", member->key)) {
            JSON_EACH (branch, member)
                suggest_add_filtered_fields(arena, fields, branch);
        } else if (!str_starts_with(member->key, "$") && !str_is(member->key, "_id")) {
            suggest_keep(arena, fields, member->key.ptr);
        }
}

/* After any other stage than $match, a pipeline's fields may be its own. */
static Names suggest_stored_fields(Arena *arena, const MongoRequest *request) {
    Names fields = { 0 };
    suggest_keep(arena, &fields, request->field);
    suggest_add_filtered_fields(arena, &fields, request->body);
    const Json *stage = json_is(request->body, JSON_ARRAY) ? request->body->first : NULL;
    for (; stage && json_get(stage, "$match"); stage = stage->next)
        suggest_add_filtered_fields(arena, &fields, json_get(stage, "$match"));
    return fields;
}

static void suggest_field(Catalog *catalog, const CatalogTable *table, const char *field) {
    Nearest nearest = { .wanted = str_of(suggest_plain_path(catalog->arena, str_of(field))) };
    for (size_t i = 0; i < table->column_count; i++) {
        const char *name = table->columns[i].name;
        Str below = nearest.wanted;
        bool leads_to_it = str_take(&below, name) && (!below.len || below.ptr[0] == '.');
        if (strcmp(name, field) == 0 || (leads_to_it && !below.len))
            return;
        if (!leads_to_it)
            nearest_offer(&nearest, str_of(name));
    }
    const char *offer = nearest.best.ptr ? arena_printf(catalog->arena, " Did you mean %s?", nearest.best.ptr) : "";
    job_add_notice(catalog->session->owner,
                   arena_printf(catalog->arena, "No document in a sample of %zu has the field \"%s\".%s",
                                table->sampled, field, offer));
}

/* A view is not sampled, since that can cost a pass over all that it is made from. */
static void suggest_fields(Catalog *catalog, const char *collection, Names fields) {
    CatalogTable *table = catalog_look_up(catalog, "", collection);
    if (!table || table->is_view || !catalog_describe(catalog, table) || !table->sampled || table->omits_columns)
        return;
    for (size_t i = 0; i < fields.count; i++)
        suggest_field(catalog, table, fields.items[i]);
}

/* ---- Collections */

static Names suggest_joined_collections(Arena *arena, const Json *pipeline) {
    Names names = { 0 };
    for (const Json *node = pipeline; node; node = json_walk(pipeline, node))
        if (str_is(node->key, "$lookup") || str_is(node->key, "$graphLookup"))
            suggest_keep(arena, &names, json_string(json_get(node, "from")));
        else if (str_is(node->key, "$unionWith"))
            suggest_keep(arena, &names, json_string(node->type == JSON_OBJECT ? json_get(node, "coll") : node));
    return names;
}

static void suggest_collection(Catalog *catalog, const char *name) {
    if (catalog_look_up(catalog, "", name))
        return;
    const char *offer = catalog_suggest(catalog, NULL, name);
    job_add_notice(catalog->session->owner,
                   arena_printf(catalog->arena, "The pipeline reads collection \"%s\", which does not exist.%s%s", name,
                                offer ? " " : "", offer ? offer : ""));
}

void suggest_for_mongodb(Job *job, const Run *run) {
    Arena *arena = &job->call.arena;
    const MongoRequest *request = &run->statement->mongo;
    Names fields = run->matched_nothing ? suggest_stored_fields(arena, request) : (Names){ 0 };
    Names joined = suggest_joined_collections(arena, request->action == MONGO_AGGREGATE ? request->body : NULL);
    if (!fields.count && !joined.count)
        return;
    CallAside aside = call_begin_aside(&job->call, SUGGEST_TIMEOUT_MS);
    Catalog catalog;
    if (catalog_list(&job->session, &catalog)) {
        for (size_t i = 0; i < joined.count; i++)
            suggest_collection(&catalog, joined.items[i]);
        if (fields.count)
            suggest_fields(&catalog, request->collection, fields);
    }
    call_end_aside(&job->call, aside);
}
