/* Masks on MongoDB. A read of a collection with masked fields runs as a pipeline that replaces them first. */
#include "engine/mongodb/engine.h"

#ifndef AGENTDB_OMIT_MONGODB

#include "engine/mask/rules.h"
#include "engine/mongodb/mask_pipeline.h"
#include "engine/mongodb/mask_stages.h"
#include "guard/words.h"

#define MASKS_MONGO_ADVICE \
    "Choose the documents by fields that are not masked, such as _id, and give masked ones plain values with $set."

/* ---- What runs on the real values */

static const char *masks_mongo_met(Names paths, Str field) {
    for (size_t i = 0; i < paths.count; i++)
        if (mask_path_meets(str_of(paths.items[i]), field, true))
            return paths.items[i];
    return NULL;
}

/* The masked path or the operator by which a filter could tell a masked value, or NULL.
 * NOLINTNEXTLINE(misc-no-recursion): JSON_MAX_DEPTH */
static const char *masks_mongo_filter_reads(Names paths, const Json *filter) {
    const char *found = NULL;
    JSON_EACH (member, filter) {
        if (!member->key.ptr || words_contain("$and $or $nor", member->key))
            found = masks_mongo_filter_reads(paths, member);
        else if (member->key.ptr[0] != '$')
            found = masks_mongo_met(paths, member->key);
        else if (!str_is(member->key, "$comment"))
            found = member->key.ptr;
        if (found)
            break;
    }
    return found;
}

static const char *masks_mongo_update_reads(Names paths, const Json *update) {
    if (json_is(update, JSON_ARRAY))
        return "an update pipeline";
    JSON_EACH (change, update)
        JSON_EACH (field, words_contain("$set $unset $setoninsert", change->key) ? NULL : change) {
            const char *met = masks_mongo_met(paths, field->key);
            if (met || (str_is(change->key, "$rename") && (met = masks_mongo_met(paths, field->text))))
                return met;
        }
    return NULL;
}

static void masks_mongo_judge_change(Veil *veil, Names paths) {
    const Statement *statement = veil->statement;
    const MongoRequest *request = &statement->mongo;
    bool has_filter = request->action != MONGO_INSERT && request->action != MONGO_DROP_INDEX;
    const char *way = has_filter ? masks_mongo_filter_reads(paths, request->body) : NULL;
    way = way ? way : masks_mongo_update_reads(paths, request->update);
    if (request->action == MONGO_CREATE_INDEX && !way)
        way = masks_mongo_filter_reads(paths, json_get(request->body, "key"));
    if (request->action == MONGO_CREATE_INDEX && !way)
        way = masks_mongo_filter_reads(paths, json_get(request->body, "partialFilterExpression"));
    veil->gives_values = request->action == MONGO_INSERT || request->action == MONGO_REPLACE;
    JSON_EACH (change, request->update)
        JSON_EACH (field, change)
            veil->gives_values |= field->key.ptr && masks_mongo_met(paths, field->key);
    if (way)
        veil_object(veil, MASKS_MONGO_ADVICE, "it reads masked fields of \"%s\", through %s", request->collection, way);
    const Json *parts[] = { request->body, request->update, request->document };
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i] && str_contains(parts[i]->text, "\"" MASK_PREFIX))
            veil_object(veil, MASKS_MONGO_ADVICE, "it holds a pseudonym, which a write would take for a real value");
}

/* The collection of $out or $merge, in each of their forms. */
static void masks_mongo_judge_output(MaskedPipeline *pipeline, const Json *stages) {
    JSON_EACH (stage, stages)
        JSON_EACH (member, stage) {
            const Json *into = json_get(member, "into") ? json_get(member, "into") : member;
            const char *name = json_string(into->type == JSON_OBJECT ? json_get(into, "coll") : into);
            if (words_contain("$out $merge", member->key) && name)
                masked_pipeline_open(pipeline, name);
        }
}

/* ---- Reads as pipelines */

static void masks_mongo_add_stage(MaskedPipeline *pipeline, const char *name, const Json *value) {
    Arena *arena = pipeline->veil->arena;
    if (!value || (value->type == JSON_OBJECT && !value->count))
        return;
    const char *stage = arena_printf(arena, "[{\"%s\":%.*s}]", name, STR_ARG(value->text));
    masked_pipeline_add(pipeline, (Names){ 0 }, json_parse(arena, str_of(stage), NULL));
}

/* With _id last, the order is the same for each page. */
static void masks_mongo_add_find(MaskedPipeline *pipeline, const MongoRequest *request) {
    Buffer sort = { .arena = pipeline->veil->arena };
    buffer_add_char(&sort, '{');
    JSON_EACH (key, request->sort) {
        json_add_key(&sort, key->key.ptr);
        json_add_value(&sort, key);
    }
    if (!json_get(request->sort, "_id"))
        json_add_integer_member(&sort, "_id", 1);
    buffer_add_char(&sort, '}');
    masks_mongo_add_stage(pipeline, "$sort", json_parse(sort.arena, buffer_text(&sort), NULL));
    masks_mongo_add_stage(pipeline, "$project", request->projection);
}

/* Each array on the way to the field is unwound, as distinct would. */
static void masks_mongo_add_distinct(Buffer *out, Str field) {
    for (size_t end = 1; end <= field.len; end++) {
        if (end < field.len && field.ptr[end] != '.')
            continue;
        buffer_add(out, STR(",{\"$unwind\":{\"preserveNullAndEmptyArrays\":true,\"path\":\"$"));
        json_add_escaped(out, (Str){ field.ptr, end });
        buffer_add(out, STR("\"}}"));
    }
    buffer_add(out, STR(",{\"$replaceWith\":{\"value\":\"$"));
    json_add_escaped(out, field);
    buffer_add(out, STR("\"}},{\"$match\":{\"value\":{\"$exists\":true}}},{\"$group\":{\"_id\":\"$value\"}},"
                        "{\"$sort\":{\"_id\":1}},{\"$replaceWith\":{\"value\":\"$_id\"}}"));
}

/* Find and distinct have some forms that a pipeline lacks, or reads otherwise. */
static void masks_mongo_check_forms(Veil *veil, const MongoRequest *request) {
    if (json_get(request->sort, "$natural"))
        veil_object(veil, "Sort by _id.", "a collection with masked fields has no $natural order");
    JSON_EACH (field, request->projection) {
        const Json *slice = json_get(field, "$slice");
        if (json_get(field, "$elemMatch") || str_ends_with(field->key, ".$") || json_is(slice, JSON_NUMBER) ||
            (json_is(slice, JSON_ARRAY) && json_is(slice->first, JSON_NUMBER)))
            veil_object(veil, "Write it as an expression, such as {\"$slice\":[\"$tags\",2]} or one with $filter.",
                        "it projects \"%s\" in a form that only find has", field->key.ptr);
    }
    for (Str rest = str_of(request->field), part; str_next_field(&rest, '.', &part);)
        if (part.ptr != request->field && part.len && strspn(part.ptr, "0123456789") == part.len)
            veil_object(veil, "Use a pipeline with $group, and $arrayElemAt for a place in an array.",
                        "a number in the path \"%s\" may be a place in an array", request->field);
}

static void masks_mongo_add_read(MaskedPipeline *pipeline, const MongoRequest *request, Names paths) {
    bool has_stages = json_is(request->body, JSON_ARRAY);
    masked_pipeline_add(pipeline, paths, has_stages ? request->body : NULL);
    if (has_stages || !paths.count)
        return;
    masks_mongo_check_forms(pipeline->veil, request);
    masks_mongo_add_stage(pipeline, "$match", request->body);
    if (request->action == MONGO_COUNT)
        buffer_add(
            &pipeline->out,
            STR(",{\"$facet\":{\"all\":[{\"$count\":\"n\"}]}},{\"$replaceWith\":{\"count\":{\"$sum\":\"$all.n\"}}}"));
    else if (request->action == MONGO_DISTINCT)
        masks_mongo_add_distinct(&pipeline->out, str_of(request->field));
    else
        masks_mongo_add_find(pipeline, request);
}

static bool masks_mongo_judge_read(MaskedPipeline *pipeline, Names paths) {
    Veil *veil = pipeline->veil;
    const MongoRequest *request = &veil->statement->mongo;
    buffer_add_char(&pipeline->out, '[');
    masks_mongo_add_read(pipeline, request, paths);
    buffer_add_char(&pipeline->out, ']');
    if (veil->statement->verdict.has_write_stage)
        masks_mongo_judge_output(pipeline, request->body);
    if (pipeline->masked && (!veil->is_read || veil->statement->verdict.class != CLASS_READ))
        veil_object(veil, "Use only read stages and built-in operators, which then see pseudonyms.",
                    "it is no plain read, and uses collection \"%s\", which has masked fields", pipeline->masked);
    if (!pipeline->masked || veil->objection)
        return call_ok(veil->session->call);
    Statement statement = *veil->statement;
    veil->shows_plan = request->plan_only || request->action == MONGO_EXPLAIN;
    statement.mongo = (MongoRequest){ .action = MONGO_AGGREGATE,
                                      .plan_only = veil->shows_plan,
                                      .is_timed = request->is_timed,
                                      .collection = request->collection,
                                      .offset = request->offset,
                                      .cursor = request->cursor };
    return veil_rewrite(veil, statement, buffer_text(&pipeline->out));
}

/* ---- Rules that match nothing */

/* Whether one of the first documents has the path, or the server will not say. */
static bool masks_mongo_has_path(Session *session, const char *collection, Str path) {
    Buffer stages = { .arena = &session->call->arena };
    Rows rows;
    if (memchr(path.ptr, '*', path.len))
        return true;
    buffer_add(&stages, STR("[{\"$limit\":10000},{\"$match\":{"));
    json_add_string(&stages, path);
    buffer_add(&stages, STR(":{\"$exists\":true}}},{\"$limit\":1},{\"$count\":\"n\"}]"));
    mask_lift(session);
    bool is_done = session_ask(
        session,
        (Statement){ .text = buffer_text(&stages), .mongo = { .action = MONGO_AGGREGATE, .collection = collection } },
        0, &rows);
    mask_lower(session);
    return is_done ? rows.count > 0 : call_forgive_refusal(session->call);
}

static bool masks_mongo_matches(Session *session, const NameMap *collections, Str rule, bool hides, bool looks_inside) {
    for (size_t i = 0; i < collections->capacity; i++) {
        Str name = collections->entries[i].name,
            path = name.ptr && !hides ? mask_path_of_rule(session, rule, name.ptr) : (Str){ NULL, 0 };
        if (hides ? name.ptr && mask_rule_matches(rule, (const Str[]){ str_of(session->target->database), name }, 2)
                  : path.ptr && (!looks_inside || masks_mongo_has_path(session, name.ptr, path)))
            return true;
    }
    return false;
}

static bool masks_mongo_find_unmatched(Session *session, bool looks_inside) {
    const NameMap *collections = masked_collections(session);
    const char *lists[] = { veil_mask_rules(session), session->settings->hide };
    Arena *arena = &session->call->arena;
    session->masks.unmatched = (Names){ 0 };
    for (size_t i = 0; collections && i < COUNT_OF(lists); i++)
        MASK_RULES_EACH(rule, lists[i])
    if (!masks_mongo_matches(session, collections, rule, i == 1, looks_inside))
        names_add(arena, &session->masks.unmatched, arena_string(arena, rule));
    return call_ok(session->call);
}

static bool masks_mongo_check_rules(Session *session) {
    return masks_mongo_find_unmatched(session, true);
}

/* ---- The methods */

static bool masks_mongo_judge(Veil *veil) {
    const MongoRequest *request = &veil->statement->mongo;
    MaskedPipeline pipeline = { .veil = veil, .out.arena = veil->arena };
    MongoAction action = request->action;
    if (action == MONGO_OPERATIONS)
        return veil_object(veil, NULL, "$currentOp can show other sessions' commands");
    if (action == MONGO_LIST_COLLECTIONS && veil->hide)
        veil->name_column = "name";
    if (!request->collection || action == MONGO_LIST_COLLECTIONS)
        return true;
    if (action == MONGO_LIST_INDEXES || action == MONGO_STATS || action == MONGO_ESTIMATED_COUNT)
        return !masked_collection_is_hidden(veil->session, NULL, request->collection) ||
               veil_forbid(veil, "collection", request->collection);
    if (!masks_mongo_find_unmatched(veil->session, false))
        return false;
    Names paths = masked_pipeline_open(&pipeline, request->collection);
    /* These stages give figures about the collection, and none of its documents. */
    const Json *first = json_is(request->body, JSON_ARRAY) && request->body->first ? request->body->first->first : NULL;
    if (first && action == MONGO_AGGREGATE && (str_is(first->key, "$indexStats") || str_is(first->key, "$collStats"))) {
        paths = veil->session->masks.touched = (Names){ 0 };
        pipeline.masked = NULL;
    }
    if (action <= MONGO_EXPLAIN)
        return masks_mongo_judge_read(&pipeline, paths);
    veil->gives_only_counts = true;
    if (paths.count)
        masks_mongo_judge_change(veil, paths);
    return call_ok(veil->session->call);
}

static bool masks_mongo_covers(Session *session, const char *schema, const char *collection, const char *field) {
    (void)schema;
    MASK_RULES_EACH(rule, veil_mask_rules(session)) {
        Str path = mask_path_of_rule(session, rule, collection);
        if (path.ptr && (!field || mask_path_meets(path, str_of(field), false)))
            return true;
    }
    return false;
}

static const char *masks_mongo_clean_message(Arena *arena, const char *code, const char *message) {
    const char *key = strstr(message, " dup key:"), *start = strstr(message, "E11000");
    if (key && start && start < key)
        return arena_string(arena, (Str){ message, (size_t)(key - message) });
    return words_contain("9 13 26 27 40 85 86 unauthorized", str_of(code)) ? message : NULL;
}

const MaskMethods *masks_of_mongodb(void) {
    static const MaskMethods methods = { .judge = masks_mongo_judge,
                                         .hides = masked_collection_is_hidden,
                                         .covers = masks_mongo_covers,
                                         .check_rules = masks_mongo_check_rules,
                                         .clean_message = masks_mongo_clean_message,
                                         .hashes_otherwise = true };
    return &methods;
}

#endif
