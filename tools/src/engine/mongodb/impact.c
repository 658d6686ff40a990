/* What a write would do to a collection, from counts and pipelines that the guard takes for reads. */
#include "engine/mongodb/engine.h"

#ifndef AGENTDB_OMIT_MONGODB

#include "base/name_map.h"
#include "engine/change/impact.h"
#include "engine/mask/mask.h"
#include "engine/mongodb/change.h"
#include "engine/mongodb/forecast.h"
#include "engine/mongodb/indexes.h"
#include "guard/classify.h"
#include "guard/words.h"
#include "render/cell.h"

enum { MONGODB_SAMPLE_CHARS = 400, MONGODB_IDS_CHECKED = 1000 };

/* ---- Reading */

/* False, with a warning, where it is no read or fails. A collection that does not exist has no documents. */
static bool mongodb_impact_read(Impact *impact, MongoAction action, const char *collection, Str text, size_t limit,
                                Rows *rows) {
    Session *session = impact->session;
    Call *call = session->call;
    Statement read = { .engine = ENGINE_MONGODB, .text = text, .mongo = { action, .collection = collection } },
              judged = read;
    if (!call_ok(call))
        return false;
    classify(&call->arena, &judged, NULL);
    if (judged.verdict.class != CLASS_READ) {
        impact_warn(impact, "It cannot be worked out from reads alone: %s.", judged.verdict.reason);
        return false;
    }
    CallAside aside = call_begin_aside(call, IMPACT_COUNTING_MS);
    bool is_read = session_ask(session, read, limit, rows) || call->error.unknown == UNKNOWN_TABLE;
    Error error = call->error;
    call_end_aside(call, aside);
    if (!is_read) {
        call_fail_with(call, error);
        impact_forgive(impact);
    }
    return is_read;
}

static Basis mongodb_impact_count(Impact *impact, MongoAction action, const char *collection, Str text,
                                  int64_t *count) {
    Rows rows;
    *count = 0;
    if (!mongodb_impact_read(impact, action, collection, text, 1, &rows))
        return BASIS_UNKNOWN;
    if (rows.count)
        number_to_integer(row_text(rows.items, "count"), count);
    return BASIS_COUNTED;
}

static bool mongodb_is_volatile(const Json *root) {
    for (const Json *node = root; node; node = json_walk(root, node))
        if ((node->key.ptr && words_contain("$rand $samplerate $sample", node->key)) ||
            (node->type == JSON_STRING && words_contain("$$now $$cluster_time", node->text)))
            return true;
    return false;
}

static void mongodb_impact_add(Impact *impact, const char *collection, ImpactChange change) {
    change.table = change.name = collection;
    impact_add(impact, change);
}

/* ---- Samples */

/* A subdocument that is cut short becomes text, in which no masked field could be found any more. */
static void mongodb_add_field(Impact *impact, Buffer *out, const char *name, Value value) {
    Cell cell;
    if (value.kind == VALUE_JSON)
        value.text = mask_json_at(impact->session, impact->statement->mongo.collection, name, value.text);
    cell_set(&cell, out->arena, &value, MONGODB_SAMPLE_CHARS);
    json_add_key(out, name);
    cell_add_json(out, &cell);
}

static bool mongodb_shows_alike(const Value *a, const Value *b) {
    return a && b && a->kind == b->kind && str_equal(a->text, b->text);
}

/* The fields of a document, but for its _id and those that the other (or NULL) has alike. */
static Str mongodb_fields_of(Impact *impact, const Row *document, const Row *other) {
    Buffer out = { .arena = &impact->session->call->arena };
    buffer_add_char(&out, '{');
    for (size_t i = 0; i < document->count; i++) {
        const char *name = document->columns[i].name.ptr;
        if (strcmp(name, "_id") != 0 && !(other && mongodb_shows_alike(&document->values[i], row_get(other, name))))
            mongodb_add_field(impact, &out, name, document->values[i]);
    }
    buffer_add_char(&out, '}');
    return buffer_text(&out);
}

static void mongodb_add_sample(Impact *impact, const Row *before, const Row *after) {
    Arena *arena = &impact->session->call->arena;
    const char *collection = impact->statement->mongo.collection;
    const Value *id = row_get(before ? before : after, "_id");
    Buffer key = { .arena = arena };
    buffer_add_char(&key, '{');
    if (id)
        mongodb_add_field(impact, &key, "_id", *id);
    buffer_add_char(&key, '}');
    impact_add_sample(impact, (ImpactSample){ .table = collection,
                                              .name = collection,
                                              .key = buffer_text(&key),
                                              .before = before ? mongodb_fields_of(impact, before, after) : (Str){ 0 },
                                              .after = after ? mongodb_fields_of(impact, after, before) : (Str){ 0 } });
}

/* A pipeline's $match refuses these, though a write takes them. */
static const char *mongodb_find_nearness(const Json *filter) {
    for (const Json *node = filter; node; node = json_walk(filter, node))
        if (node->key.ptr && words_contain("$near $nearsphere", node->key))
            return node->key.ptr;
    return NULL;
}

static void mongodb_sample_change(Impact *impact, size_t wanted) {
    Arena *arena = &impact->session->call->arena;
    const MongoRequest *request = &impact->statement->mongo;
    bool deletes = mongodb_deletes(request->action);
    Buffer pipeline = { .arena = arena };
    buffer_add(&pipeline, STR("[{\"$match\":"));
    json_add_value(&pipeline, request->body);
    buffer_printf(&pipeline, "},{\"$limit\":%zu}", wanted);
    Str selection = str_of(arena_printf(arena, "%s]", buffer_text(&pipeline).ptr));
    const char *obscure = mongodb_find_nearness(request->body);
    if (!obscure && !deletes)
        obscure = mongodb_add_forecast(&pipeline, request);
    buffer_add_char(&pipeline, ']');
    Rows before, after = { 0 };
    if (obscure)
        impact_warn(impact, "There is no sample, since only the write itself can work out this %s.", obscure);
    if (obscure || !mongodb_impact_read(impact, MONGO_AGGREGATE, request->collection, selection, wanted, &before) ||
        (!deletes &&
         !mongodb_impact_read(impact, MONGO_AGGREGATE, request->collection, buffer_text(&pipeline), wanted, &after)))
        return;
    for (size_t i = 0; i < before.count; i++) {
        const Row *old = &before.items[i];
        if (deletes)
            mongodb_add_sample(impact, old, NULL);
        else if (i < after.count && (mongodb_shows_alike(row_get(old, "_id"), row_get(&after.items[i], "_id")) ||
                                     !row_get(&after.items[i], "_id")))
            mongodb_add_sample(impact, old, &after.items[i]);
    }
}

static void mongodb_sample_insert(Impact *impact, const Json *document) {
    Arena *arena = &impact->session->call->arena;
    Column *columns = ARENA_ARRAY(arena, Column, document->count + 1);
    Value *values = ARENA_ARRAY(arena, Value, document->count + 1);
    Row row = { columns, values, 0 };
    for (const Json *field = document->first; field && columns && values; field = field->next, row.count++) {
        columns[row.count].name = field->key;
        values[row.count] = field->type == JSON_STRING ? (Value){ VALUE_TEXT, field->text, false }
                                                       : (Value){ VALUE_JSON, json_compact(arena, field), false };
    }
    mongodb_add_sample(impact, NULL, &row);
}

/* ---- Actions */

static void mongodb_assess_insert(Impact *impact) {
    const MongoRequest *request = &impact->statement->mongo;
    bool is_list = request->body->type == JSON_ARRAY;
    Buffer taken = { .arena = &impact->session->call->arena };
    NameMap seen = { .arena = taken.arena };
    size_t ids = 0;
    bool repeats = false;
    buffer_add(&taken, STR("{\"_id\":{\"$in\":["));
    for (const Json *document = is_list ? request->body->first : request->body; document; document = document->next) {
        if (impact->sample_count < IMPACT_SAMPLE_ROWS && !impact->skips_sample)
            mongodb_sample_insert(impact, document);
        if (!json_get(document, "_id"))
            continue;
        Str id = json_compact(taken.arena, json_get(document, "_id"));
        repeats |= name_map_get(&seen, id) != NULL;
        name_map_put(&seen, id, 0);
        if (ids++ < MONGODB_IDS_CHECKED) {
            json_add_comma(&taken);
            buffer_add(&taken, id);
        }
    }
    buffer_add(&taken, STR("]}}"));
    int64_t existing = 0;
    /* Whether a masked _id is taken would confirm a guess. */
    bool is_secret = ids && mask_covers(impact->session, NULL, request->collection, "_id");
    if (ids && !is_secret)
        mongodb_impact_count(impact, MONGO_COUNT, request->collection, buffer_text(&taken), &existing);
    if (existing)
        impact_warn(impact, "%lld of its _id values %s taken, so the server will stop at the first such document.",
                    (long long)existing, existing == 1 ? "is" : "are");
    if (repeats)
        impact_warn(impact, "Two of its documents have the same _id, so the server will stop at the second.");
    mongodb_impact_add(impact, request->collection,
                       (ImpactChange){ .action = CHANGE_INSERT,
                                       .rows = is_list ? request->body->count : 1,
                                       .basis = existing || repeats || is_secret ? BASIS_ESTIMATED : BASIS_COUNTED,
                                       .is_ceiling = true });
}

static void mongodb_assess_change(Impact *impact) {
    const MongoRequest *request = &impact->statement->mongo;
    const char *collection = request->collection;
    bool is_many = mongodb_changes_many(request->action);
    Str filter = json_compact(&impact->session->call->arena, request->body);
    ImpactChange change = { .action = mongodb_deletes(request->action) ? CHANGE_DELETE : CHANGE_UPDATE };
    Rows one;
    if (is_many)
        change.basis = mongodb_impact_count(impact, MONGO_COUNT, collection, filter, &change.rows);
    else if (mongodb_impact_read(impact, MONGO_FIND, collection, filter, 1, &one))
        change = (ImpactChange){ .action = change.action, .rows = (int64_t)one.count, .basis = BASIS_COUNTED };
    if (!is_many && change.basis == BASIS_COUNTED && one.has_more)
        impact_warn(impact, "Several documents match, and the server chooses one of them.");

    int64_t all = -1;
    if (change.basis == BASIS_UNKNOWN || change.rows > 1)
        mongodb_impact_count(impact, MONGO_ESTIMATED_COUNT, collection, STR("{}"), &all);
    if (change.basis == BASIS_COUNTED && change.rows > 1 && change.rows == all)
        impact_warn(impact, "It selects every document of %s.", collection);
    if (change.basis == BASIS_COUNTED && change.rows && !impact->skips_sample)
        mongodb_sample_change(impact, is_many ? IMPACT_SAMPLE_ROWS : 1);

    if (change.basis == BASIS_UNKNOWN && (all > 0 || !is_many))
        change = (ImpactChange){
            .action = change.action, .rows = is_many ? all : 1, .basis = BASIS_ESTIMATED, .is_ceiling = true
        };
    else if (change.basis == BASIS_COUNTED && request->upsert && !change.rows)
        change = (ImpactChange){ .action = CHANGE_INSERT, .rows = 1, .basis = BASIS_COUNTED };
    if (change.basis == BASIS_COUNTED && mongodb_is_volatile(request->body))
        change.basis = BASIS_ESTIMATED;
    mongodb_impact_add(impact, collection, change);
}

/* $out replaces its target, and $merge updates it or inserts into it. */
static void mongodb_assess_write_stage(Impact *impact) {
    Arena *arena = &impact->session->call->arena;
    const MongoRequest *request = &impact->statement->mongo;
    Buffer source = { .arena = arena };
    const Json *stage = request->body->first;
    buffer_add_char(&source, '[');
    for (; stage && stage->next; stage = stage->next) {
        json_add_value(&source, stage);
        buffer_add_char(&source, ',');
    }
    buffer_add(&source, STR("{\"$count\":\"count\"}]"));
    const Json *out = json_get(stage, "$out"), *target = out ? out : json_get(stage, "$merge");
    target = json_get(target, "into") ? json_get(target, "into") : target;
    const char *database = json_string(json_get(target, "db"));
    const char *name = json_string(json_is(target, JSON_OBJECT) ? json_get(target, "coll") : target);
    if (!name)
        return;
    bool is_here = !database || str_is(str_of(impact->session->target->database), database);
    const char *table = is_here ? name : arena_printf(arena, "%s.%s", database, name);

    ImpactChange emptying = { .action = CHANGE_TRUNCATE, .kind = "collection" };
    if (out && is_here)
        emptying.basis = mongodb_impact_count(impact, MONGO_COUNT, name, STR("{}"), &emptying.rows);
    if (out && (emptying.rows || emptying.basis == BASIS_UNKNOWN))
        mongodb_impact_add(impact, table, emptying);
    ImpactChange filling = { .action = out ? CHANGE_INSERT : CHANGE_UPDATE, .is_ceiling = !out };
    filling.basis =
        mongodb_impact_count(impact, MONGO_AGGREGATE, request->collection, buffer_text(&source), &filling.rows);
    if (filling.basis == BASIS_COUNTED && (!out || mongodb_is_volatile(request->body)))
        filling.basis = BASIS_ESTIMATED;
    mongodb_impact_add(impact, table, filling);
    if (!out)
        impact_warn(impact, "$merge may insert the documents that it does not find.");
}

static void mongodb_assess_index(Impact *impact) {
    const MongoRequest *request = &impact->statement->mongo;
    impact_add(impact, (ImpactChange){ .table = mongodb_index_name(&impact->session->call->arena, request),
                                       .kind = "index",
                                       .action = request->action == MONGO_CREATE_INDEX ? CHANGE_CREATE : CHANGE_DROP,
                                       .basis = BASIS_COUNTED,
                                       .is_rowless = true });
}

bool impact_in_mongodb(Impact *impact) {
    const MongoRequest *request = &impact->statement->mongo;
    impact->unit = "document";
    if (request->action == MONGO_INSERT)
        mongodb_assess_insert(impact);
    else if (request->action > MONGO_INSERT && request->action <= MONGO_DELETE_ONE)
        mongodb_assess_change(impact);
    else if (request->action == MONGO_AGGREGATE && impact->statement->verdict.has_write_stage)
        mongodb_assess_write_stage(impact);
    else if (request->action == MONGO_CREATE_INDEX || request->action == MONGO_DROP_INDEX)
        mongodb_assess_index(impact);
    return call_ok(impact->session->call);
}

#endif
