/* MongoDB answers a misspelt field, or a $lookup from a misspelt collection, with no documents and no error. */
#include "engine/mongodb/engine.h"

#ifndef AGENTDB_OMIT_MONGODB

#include "base/number.h"
#include "engine/catalog/catalog.h"
#include "guard/words.h"

enum { REVIEW_MOST_NAMES = 32 };

static void review_keep(Arena *arena, Names *names, const char *name) {
    if (name && names->count < REVIEW_MOST_NAMES)
        names_add_once(arena, names, name);
}

/* ---- Fields */

/* Without the positions in arrays, as a sample has it. */
static const char *review_plain_path(Arena *arena, Str path) {
    Buffer plain = { .arena = arena };
    int64_t position;
    for (Str part; str_next_field(&path, '.', &part);)
        if (!plain.len || !number_to_integer(part, &position))
            buffer_printf(&plain, "%s%.*s", plain.len ? "." : "", STR_ARG(part));
    return buffer_text(&plain).ptr;
}

/* The parser's limit on depth bounds the recursion. */
static void review_add_filtered_fields(Arena *arena, Names *fields, const Json *filter) {
    if (!json_is(filter, JSON_OBJECT))
        return;
    JSON_EACH (member, filter)
        if (words_contain("$and $or $nor", member->key)) {
            JSON_EACH (branch, member)
                review_add_filtered_fields(arena, fields, branch);
        } else if (!str_starts_with(member->key, "$") && !str_is(member->key, "_id")) {
            review_keep(arena, fields, member->key.ptr);
        }
}

/* After any other stage than $match, a pipeline's fields may be its own. */
static Names review_stored_fields(Arena *arena, const MongoRequest *request) {
    Names fields = { 0 };
    review_keep(arena, &fields, request->field);
    review_add_filtered_fields(arena, &fields, request->body);
    const Json *stage = json_is(request->body, JSON_ARRAY) ? request->body->first : NULL;
    for (; stage && json_get(stage, "$match"); stage = stage->next)
        review_add_filtered_fields(arena, &fields, json_get(stage, "$match"));
    return fields;
}

static void review_field(Catalog *catalog, Names *notices, const CatalogTable *table, const char *field) {
    Nearest nearest = { .wanted = str_of(review_plain_path(catalog->arena, str_of(field))) };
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
    names_add(catalog->arena, notices,
              arena_printf(catalog->arena, "No document in a sample of %zu has the field \"%s\".%s", table->sampled,
                           field, offer));
}

/* A string that spells an ObjectId, or NULL. */
static const Json *review_find_plain_id(const Json *body) {
    enum { OBJECT_ID_DIGITS = 24 };
    for (const Json *node = body; node; node = json_walk(body, node))
        if (json_string(node) && node->text.len == OBJECT_ID_DIGITS && !str_is(node->key, "$oid") &&
            strspn(node->text.ptr, "0123456789abcdefABCDEF") == OBJECT_ID_DIGITS)
            return node;
    return NULL;
}

/* A view is not sampled, since that can cost a pass over all that it is made from. */
static void review_fields(Catalog *catalog, Names *notices, const char *collection, Names fields) {
    CatalogTable *table = catalog_look_up(catalog, "", collection);
    if (!table || table->is_view || !catalog_describe(catalog, table) || !table->sampled || table->omits_columns)
        return;
    for (size_t i = 0; i < fields.count; i++)
        review_field(catalog, notices, table, fields.items[i]);
}

/* ---- Collections */

static Names review_joined_collections(Arena *arena, const Json *pipeline) {
    Names names = { 0 };
    for (const Json *node = pipeline; node; node = json_walk(pipeline, node))
        if (str_is(node->key, "$lookup") || str_is(node->key, "$graphLookup"))
            review_keep(arena, &names, json_string(json_get(node, "from")));
        else if (str_is(node->key, "$unionWith"))
            review_keep(arena, &names, json_string(node->type == JSON_OBJECT ? json_get(node, "coll") : node));
    return names;
}

static void review_collection(Catalog *catalog, Names *notices, const char *name) {
    if (catalog_look_up(catalog, "", name))
        return;
    const char *offer = catalog_suggest(catalog, NULL, name);
    names_add(catalog->arena, notices,
              arena_printf(catalog->arena, "The pipeline reads collection \"%s\", which does not exist.%s%s", name,
                           offer ? " " : "", offer ? offer : ""));
}

/* ---- Databases */

static const char *review_missing_database(Session *session) {
    Call *call = session->call;
    Catalog catalog;
    Names others = catalog_open(session, &catalog) ? catalog_other_databases(&catalog) : (Names){ 0 };
    others.count = others.count < REVIEW_MOST_NAMES ? others.count : REVIEW_MOST_NAMES;
    return arena_printf(&call->arena, "The URI names no database, so this is about \"test\". Choose one with %s%s%s.",
                        call_argument_name(call, "database"), others.count ? ": " : "",
                        names_join(&call->arena, others, ", "));
}

Names review_in_mongodb(Session *session, const Run *run) {
    Arena *arena = &session->call->arena;
    Names notices = { 0 };
    const MongoRequest *request = &run->statement->mongo;
    Names fields = run->matched_nothing ? review_stored_fields(arena, request) : (Names){ 0 };
    Names joined = review_joined_collections(arena, request->action == MONGO_AGGREGATE ? request->body : NULL);
    if (request->action == MONGO_LIST_COLLECTIONS && !str_of(session->target->database).len)
        names_add(arena, &notices, review_missing_database(session));
    const Json *id = run->matched_nothing ? review_find_plain_id(request->body) : NULL;
    if (id)
        names_add(arena, &notices,
                  arena_printf(arena,
                               "Nothing matched, and a string never equals an ObjectId. If \"%s\" is one, write "
                               "{\"$oid\":\"%s\"}.",
                               id->text.ptr, id->text.ptr));
    if (!fields.count && !joined.count)
        return notices;
    CallAside aside = call_begin_aside(session->call, CATALOG_ASIDE_MS);
    Catalog catalog;
    if (catalog_list(session, &catalog)) {
        for (size_t i = 0; i < joined.count; i++)
            review_collection(&catalog, &notices, joined.items[i]);
        if (fields.count)
            review_fields(&catalog, &notices, request->collection, fields);
    }
    call_end_aside(session->call, aside);
    return notices;
}

#endif
