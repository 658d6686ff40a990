#include "guard/mongodb/documents.h"

#include "guard/actions.h"
#include "guard/words.h"

/* In lower case like every list; the server itself refuses a stage that is spelled in the wrong case. */
static const char documents_read_stages[] =
    "$match $project $group $sort $limit $skip $unwind $lookup $addfields $set $unset $count $facet $bucket "
    "$bucketauto $sortbycount $replaceroot $replacewith $unionwith $graphlookup $sample $redact $geonear $densify "
    "$fill $setwindowfields $documents $collstats $indexstats $plancachestats $currentop $listsessions "
    "$listlocalsessions $listsearchindexes $listsampledqueries $listclustercatalog $querysettings $querystats "
    "$shardeddatadistribution $search $searchmeta $vectorsearch $rankfusion $scorefusion $score";

const char *documents_syntax_hint(Str text) {
    text = str_trim(utf8_without_bom(text));
    if (str_starts_with(text, "```"))
        return "Send the JSON alone, without the Markdown fence around it.";
    if (str_contains(text, "“") || str_contains(text, "‘"))
        return "Replace curly quotes with straight double quotes.";
    return "Write one value in strict JSON, with keys and strings in double quotes. Or put the whole call in the query "
           "in mongo shell syntax, as in db.users.find({}).sort({name: 1}).";
}

static bool documents_has_key(const Json *node, const char *keys) {
    return node && node->key.ptr && words_contain(keys, node->key);
}

/* Whether the server takes this array's elements for stages. */
static bool documents_is_pipeline(const Json *array) {
    if (!json_is(array, JSON_ARRAY))
        return false;
    const Json *holder = array->parent;
    return !holder || documents_has_key(holder, "$facet") ||
           (documents_has_key(array, "pipeline") && documents_has_key(holder, "$lookup $unionwith")) ||
           (documents_has_key(holder, "pipelines") && documents_has_key(holder->parent, "input"));
}

/* is_data: documents to store, in which no key is an operator. */
static void documents_judge_keys(Arena *arena, Verdict *verdict, const Json *root, bool is_data) {
    for (const Json *node = root; node; node = json_walk(root, node)) {
        Str key = node->key;
        if (node == root || !key.ptr)
            continue;
        if (memchr(key.ptr, '\0', key.len))
            verdict_raise(arena, verdict, CLASS_INVALID, "Remove it from the key.", "a key holds a NUL character");
        if (is_data)
            continue;
        if (str_is(key, "$out") || str_is(key, "$merge")) {
            verdict->has_write_stage = true;
            verdict_raise(arena, verdict, CLASS_DESTRUCTIVE, NULL, "the stage \"%s\" writes to a collection", key.ptr);
        } else if (key.ptr[0] == '$' && words_contain("$where $function $accumulator $_internaljs*", key)) {
            verdict_raise(arena, verdict, CLASS_UNPROVEN, "Use $expr and the built-in operators instead.",
                          "\"%s\" runs JavaScript on the server", key.ptr);
        } else if (documents_is_pipeline(node->parent->parent) && !words_contain(documents_read_stages, key)) {
            verdict_raise(arena, verdict, CLASS_UNPROVEN, NULL, "\"%.*s\" is not a known read stage",
                          STR_ARG(verdict_excerpt(key)));
        }
    }
}

/* Whether a filter tests anything: $comment does not, nor do $and and $or of filters that do not. */
static bool documents_has_condition(const Json *filter) {
    const Json *node = json_walk(filter, filter);
    while (node && (!node->key.ptr || documents_has_key(node, "$and $or $comment"))) {
        if (documents_has_key(node, "$comment"))
            while (node->first)
                for (node = node->first; node->next;)
                    node = node->next;
        node = json_walk(filter, node);
    }
    return node != NULL;
}

static const char *documents_wanted_shape(MongoAction action, const Json *body) {
    bool is_array = json_is(body, JSON_ARRAY), is_list = is_array;
    JSON_EACH (element, body)
        is_list &= json_is(element, JSON_OBJECT);
    bool is_object = json_is(body, JSON_OBJECT);
    switch (action) {
    case MONGO_LIST_INDEXES:
    case MONGO_STATS: return is_object && !body->count ? NULL : "no filter: send {}";
    case MONGO_CREATE_INDEX:
        return is_object && body->count ? NULL
                                        : "the keys, as in {\"email\":1} or {\"key\":{\"email\":1},\"unique\":true}";
    case MONGO_DROP_INDEX:
        return is_object && body->count ? NULL : "the keys or the name, as in {\"email\":1} or {\"name\":\"email_1\"}";
    case MONGO_OPERATIONS:
    case MONGO_AGGREGATE: return is_list ? NULL : "a pipeline: an array of stages";
    case MONGO_EXPLAIN: return is_list || is_object ? NULL : "a filter or a pipeline";
    case MONGO_INSERT: return (is_list && body->count) || is_object ? NULL : "a document, or an array of documents";
    default:
        return is_object  ? NULL
               : is_array ? "a filter object; a pipeline needs the action aggregate"
                          : "a filter object";
    }
}

static bool documents_parse_body(Arena *arena, Statement *statement) {
    MongoRequest *request = &statement->mongo;
    bool is_empty = str_trim(statement->text).len == 0;
    bool needs_none = request->action == MONGO_LIST_COLLECTIONS || request->action == MONGO_LIST_INDEXES ||
                      request->action == MONGO_STATS || !action_name_of(statement);
    JsonError error = { "out of memory", 0 };
    request->body = json_parse(arena, is_empty && needs_none ? STR("{}") : statement->text, &error);
    if (!request->body && is_empty)
        verdict_raise(arena, &statement->verdict, CLASS_INVALID, "Send {} to match every document.",
                      "the query is empty");
    else if (!request->body)
        verdict_raise(arena, &statement->verdict, CLASS_INVALID, documents_syntax_hint(statement->text),
                      "the query is not valid JSON: %s at byte %zu", error.message, error.offset + 1);
    return request->body != NULL;
}

void documents_classify(Arena *arena, Statement *statement) {
    const MongoRequest *request = &statement->mongo;
    Verdict *verdict = &statement->verdict;
    if (!documents_parse_body(arena, statement))
        return;
    const char *action = action_name_of(statement) ? action_name_of(statement) : "list";
    const char *shape = documents_wanted_shape(request->action, request->body);
    if (shape)
        verdict_raise(arena, verdict, CLASS_INVALID, arena_printf(arena, "The action %s takes %s.", action, shape),
                      "the query has the wrong shape for \"%s\"", action);
    if ((request->action == MONGO_UPDATE || request->action == MONGO_DELETE) && !documents_has_condition(request->body))
        verdict_raise(arena, verdict, CLASS_INVALID, "Give a filter that selects the documents to change.",
                      "cannot %s with an empty filter, which matches every document", action);

    if (request->action == MONGO_CREATE_INDEX || request->action == MONGO_DROP_INDEX)
        verdict_raise(arena, verdict, CLASS_DESTRUCTIVE, NULL, "\"%s\" changes the schema", action);
    else if (request->action < MONGO_INSERT || request->action > MONGO_DELETE_ONE)
        verdict_raise(arena, verdict, CLASS_READ, NULL, "\"%s\" only reads, and runs no code", action);
    else if (request->plan_only)
        verdict_raise(arena, verdict, CLASS_UNPROVEN, NULL, "it is the plan of a write (%s)", action);
    else
        verdict_raise(arena, verdict, CLASS_WRITE, NULL, "\"%s\" changes data", action);

    documents_judge_keys(arena, verdict, request->body, request->action == MONGO_INSERT);
    documents_judge_keys(arena, verdict, request->sort, false);
    documents_judge_keys(arena, verdict, request->projection, false);
    documents_judge_keys(arena, verdict, request->update, false);
    documents_judge_keys(arena, verdict, request->document, true);
}
