#include "engine/mongodb/mask_pipeline.h"

#ifndef AGENTDB_OMIT_MONGODB

#include "engine/mask/rules.h"
#include "engine/mask/secret.h"
#include "engine/mask/survey.h"
#include "engine/mongodb/mask_stages.h"
#include "guard/words.h"

/* NOLINTBEGIN(misc-no-recursion): JSON_MAX_DEPTH deep, in each of at most MASKED_MOST_VIEWS views */
enum { MASKED_MOST_VIEWS = 20 };

/* They show other sessions' commands, or what was planned for them. */
#define MASKED_TELLING_STAGES "$currentop $plancachestats $querystats $querysettings $listsampledqueries $changestream"

/* They read a collection's indexes or storage directly, before any stage of ours. */
#define MASKED_DIRECT_OPERATORS                                                                                     \
    "$text $meta $geonear $near $nearsphere $search $searchmeta $vectorsearch $rankfusion $scorefusion $collstats " \
    "$indexstats"

/* ---- Collections and views */

static bool masked_ask(Session *session, MongoAction action, const char *collection, Rows *rows) {
    mask_lift(session);
    bool is_done = session_ask(
        session, (Statement){ .text = STR("{}"), .mongo = { .action = action, .collection = collection } }, 0, rows);
    mask_lower(session);
    return is_done;
}

const NameMap *masked_collections(Session *session) {
    MaskSurvey *survey = survey_kept(session);
    Arena *memory = &session->masks.survey_memory;
    Rows rows;
    if (!survey || survey->schemas.count)
        return survey ? &survey->names : NULL;
    if (!masked_ask(session, MONGO_LIST_COLLECTIONS, NULL, &rows))
        return NULL;
    for (const Row *row = rows.items; row && row < rows.items + rows.count; row++)
        name_map_put(&survey->names, arena_copy(memory, row_text(row, "name")),
                     str_is(row_text(row, "type"), "view") ? NAME_IS_DERIVED : NAME_IS_TABLE);
    names_add(memory, &survey->schemas, "");
    if (!memory->exhausted)
        return &survey->names;
    survey->rules = NULL;
    call_out_of_memory(session->call);
    return NULL;
}

bool masked_collection_is_hidden(Session *session, const char *schema, const char *collection) {
    (void)schema;
    return mask_rules_match_table(session->settings->hide,
                                  session->target->database ? session->target->database : "test", collection);
}

static void masked_follow_view(MaskedPipeline *pipeline, const char *name) {
    Veil *veil = pipeline->veil;
    Rows rows;
    if (!masked_ask(veil->session, MONGO_DESCRIBE, name, &rows) || !rows.count ||
        !str_is(row_text(rows.items, "type"), "view"))
        return;
    const Json *options = json_parse(veil->arena, row_text(rows.items, "options"), NULL);
    const char *source = json_string(json_get(options, "viewOn"));
    MaskedPipeline inner = { .veil = veil,
                             .out.arena = veil->arena,
                             .view = pipeline->view ? pipeline->view : name,
                             .view_depth = pipeline->view_depth + 1 };
    if (!source || inner.view_depth > MASKED_MOST_VIEWS) {
        veil_object(veil, NULL, "the catalog does not show where the documents of view \"%s\" come from", name);
        return;
    }
    masked_pipeline_add(&inner, masked_pipeline_open(&inner, source), json_get(options, "pipeline"));
    if (inner.masked)
        veil_object(veil, arena_printf(veil->arena, "Run its pipeline on collection \"%s\" itself.", source),
                    "view \"%s\" reads collection \"%s\", which has masked fields", name, inner.masked);
}

Names masked_pipeline_open(MaskedPipeline *pipeline, const char *collection) {
    Veil *veil = pipeline->veil;
    Session *session = veil->session;
    if (masked_collection_is_hidden(session, NULL, collection)) {
        veil_forbid(veil, pipeline->view ? "a collection behind" : "collection",
                    pipeline->view ? pipeline->view : collection);
        return (Names){ 0 };
    }
    if (str_starts_with(str_of(collection), "system.") ||
        words_contain("local config", str_of(session->target->database)))
        veil_object(veil, NULL, "the server's own collection \"%s\" can hold real values", collection);
    const NameMap *known = masked_collections(session);
    const NameEntry *entry = known ? name_map_get(known, str_of(collection)) : NULL;
    if (known && (!entry || entry->value != NAME_IS_TABLE))
        masked_follow_view(pipeline, collection);
    Names paths = mask_paths_of(session, collection);
    if (paths.count && !pipeline->masked)
        pipeline->masked = collection;
    veil->touches_masks |= paths.count > 0;
    for (size_t i = 0; veil->is_read && !pipeline->view_depth && i < paths.count; i++)
        veil_touch(veil, collection, paths.items[i]);
    return paths;
}

/* ---- Stages that read another collection */

static void masked_add_json(MaskedPipeline *, const Json *, bool is_masked);

static bool masked_paths_meet(Names paths, const Json *field) {
    for (size_t i = 0; field && i < paths.count; i++)
        if (mask_path_meets(str_of(paths.items[i]), field->text, true))
            return true;
    return false;
}

/* The collection that a stage names under this key. What we would read otherwise than the server does is refused. */
static Names masked_open_other(MaskedPipeline *pipeline, const Json *stage, const char *key) {
    const Json *name = stage->type == JSON_STRING ? stage : json_get(stage, key);
    bool is_plain = (!name || json_string(name)) && !json_get(stage, "db");
    JSON_EACH (member, stage)
        is_plain &= member->key.ptr && json_get(stage, member->key.ptr) == member && member->key.ptr[0] != '$';
    if (!is_plain)
        veil_object(pipeline->veil, "Name a collection of this database, as a string, and give each option once.",
                    "it is not plain which collection %s reads", stage->key.ptr);
    return is_plain && name ? masked_pipeline_open(pipeline, name->text.ptr) : (Names){ 0 };
}

static void masked_add_members_but(MaskedPipeline *pipeline, const Json *object, const char *left_out) {
    JSON_EACH (member, object)
        if (!words_contain(left_out, member->key)) {
            json_add_key(&pipeline->out, member->key.ptr);
            masked_add_json(pipeline, member, false);
        }
}

static void masked_add_as_array(Buffer *out, Str path) {
    buffer_add(out, STR("{\"$let\":{\"vars\":{\"keys\":{\"$ifNull\":[\"$$ROOT."));
    json_add_escaped(out, path);
    buffer_add(out, STR("\",null]}},\"in\":{\"$cond\":[{\"$isArray\":[\"$$keys\"]},\"$$keys\",[\"$$keys\"]]}}}"));
}

/* The server compares localField with foreignField before the pipeline, so with a masked one we compare them after. */
static void masked_add_lookup(MaskedPipeline *pipeline, const Json *stage, Names paths) {
    Buffer *out = &pipeline->out;
    const Json *local = json_get(stage, "localField"), *foreign = json_get(stage, "foreignField");
    bool compares = local && masked_paths_meet(paths, foreign);
    /* An expression follows a path through arrays otherwise than a join does. */
    if (compares && (str_contains(local->text, ".") || str_contains(foreign->text, ".")))
        veil_object(pipeline->veil, "Compare the two fields with let and $expr in its pipeline.",
                    "$lookup joins a path with dots to a masked field");
    if (stage->type == JSON_STRING)
        json_add_string_member(out, "coll", stage->text.ptr);
    masked_add_members_but(pipeline, stage, compares ? "pipeline let localfield foreignfield" : "pipeline");
    if (compares) {
        buffer_add(out, STR(",\"let\":{"));
        masked_add_members_but(pipeline, json_is(json_get(stage, "let"), JSON_OBJECT) ? json_get(stage, "let") : NULL,
                               "");
        json_add_key(out, "agentdb_local");
        masked_add_as_array(out, local->text);
        buffer_add_char(out, '}');
    }
    buffer_add(out, STR(",\"pipeline\":["));
    masked_pipeline_add(pipeline, paths, NULL);
    if (compares) {
        buffer_add(out,
                   STR(",{\"$match\":{\"$expr\":{\"$gt\":[{\"$size\":{\"$setIntersection\":[\"$$agentdb_local\","));
        masked_add_as_array(out, foreign->text);
        buffer_add(out, STR("]}},0]}}}"));
    }
    JSON_EACH (each, json_get(stage, "pipeline")) {
        json_add_comma(out);
        masked_add_json(pipeline, each, true);
    }
    buffer_add_char(out, ']');
}

/* It has no pipeline, so it may only follow fields that are not masked, and what it finds is masked after it. */
static void masked_add_graph_stages(MaskedPipeline *pipeline, const Json *stage) {
    Names paths = masked_open_other(pipeline, stage, "from");
    const char *under = json_string(json_get(stage, "as"));
    if (!paths.count)
        return;
    if (!under || strchr(under, '*') || json_get(stage, "restrictSearchWithMatch") ||
        masked_paths_meet(paths, json_get(stage, "connectFromField")) ||
        masked_paths_meet(paths, json_get(stage, "connectToField")) ||
        masked_paths_meet(paths, json_get(stage, "depthField")))
        veil_object(pipeline->veil,
                    "Connect by fields that are not masked and leave out restrictSearchWithMatch, or use $lookup.",
                    "$graphLookup would search the real values of \"%s\"", json_get(stage, "from")->text.ptr);
    else
        mask_add_stages(&pipeline->out, mask_secret(pipeline->veil->session), under, paths);
}

/* ---- All else */

/* is_masked: the documents here come straight from a collection with masked fields. */
static void masked_check_key(MaskedPipeline *pipeline, const Json *member, bool is_masked) {
    if (words_contain(MASKED_TELLING_STAGES, member->key))
        veil_object(pipeline->veil, "db_health shows what the server is doing.", "%s can show other sessions' commands",
                    member->key.ptr);
    else if (is_masked && words_contain(MASKED_DIRECT_OPERATORS, member->key))
        veil_object(pipeline->veil, "Leave it out. $regex, $geoWithin and the action stats work here.",
                    "%s reads a collection with masked fields directly", member->key.ptr);
}

static void masked_add_json(MaskedPipeline *pipeline, const Json *value, bool is_masked) {
    Buffer *out = &pipeline->out;
    Str key = value->key.ptr ? value->key : STR("");
    bool is_lookup = str_is(key, "$lookup");
    Names paths = is_lookup || str_is(key, "$unionWith")
                      ? masked_open_other(pipeline, value, is_lookup ? "from" : "coll")
                      : (Names){ 0 };
    if (!paths.count && value->type != JSON_OBJECT && value->type != JSON_ARRAY) {
        json_add_value(out, value);
        return;
    }
    buffer_add_char(out, value->type == JSON_ARRAY ? '[' : '{');
    if (paths.count)
        masked_add_lookup(pipeline, value, paths);
    JSON_EACH (member, paths.count ? NULL : value) {
        json_add_comma(out);
        if (member->key.ptr) {
            masked_check_key(pipeline, member, is_masked);
            json_add_string(out, member->key);
            buffer_add_char(out, ':');
        }
        masked_add_json(pipeline, member, is_masked || pipeline->masked);
    }
    buffer_add_char(out, value->type == JSON_ARRAY ? ']' : '}');
    JSON_EACH (member, json_is(value->parent, JSON_ARRAY) ? value : NULL)
        if (member->key.ptr && str_is(member->key, "$graphLookup"))
            masked_add_graph_stages(pipeline, member);
}

void masked_pipeline_add(MaskedPipeline *pipeline, Names paths, const Json *stages) {
    if (paths.count)
        mask_add_stages(&pipeline->out, mask_secret(pipeline->veil->session), NULL, paths);
    JSON_EACH (stage, stages) {
        json_add_comma(&pipeline->out);
        masked_add_json(pipeline, stage, paths.count);
    }
}
/* NOLINTEND(misc-no-recursion) */

#endif
