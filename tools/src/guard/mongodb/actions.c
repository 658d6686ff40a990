#include "guard/actions.h"

#include "base/json_reader.h"
#include "base/number.h"
#include "guard/mongodb/documents.h"
#include "guard/mongodb/shell.h"
#include "guard/words.h"

#define ACTION_PAGING "limit offset cursor"
#define ACTION_ARGUMENTS "collection sort projection field update document upsert " ACTION_PAGING

/* Of ACTION_ARGUMENTS, what each action needs, and what else it heeds. */
static const struct {
    const char *needs, *heeds;
} action_arguments[] = {
    [MONGO_FIND] = { "collection", "sort projection " ACTION_PAGING },
    [MONGO_COUNT] = { "collection", "" },
    [MONGO_DISTINCT] = { "collection field", ACTION_PAGING },
    [MONGO_AGGREGATE] = { "collection", ACTION_PAGING },
    [MONGO_EXPLAIN] = { "collection", "sort projection" },
    [MONGO_LIST_COLLECTIONS] = { "", ACTION_PAGING },
    [MONGO_INSERT] = { "collection", "" },
    [MONGO_UPDATE] = { "collection update", "upsert" },
    [MONGO_UPDATE_ONE] = { "collection update", "upsert" },
    [MONGO_REPLACE] = { "collection document", "upsert" },
    [MONGO_DELETE] = { "collection", "" },
    [MONGO_DELETE_ONE] = { "collection", "" },
    [MONGO_LIST_INDEXES] = { "collection", "limit" },
    [MONGO_STATS] = { "collection", "" },
    [MONGO_CREATE_INDEX] = { "collection", "" },
    [MONGO_DROP_INDEX] = { "collection", "" },
};

const char *const *action_names(void) {
    static const char *const names[COUNT_OF(action_arguments) + 1] = {
        [MONGO_FIND] = "find",
        [MONGO_COUNT] = "count",
        [MONGO_DISTINCT] = "distinct",
        [MONGO_AGGREGATE] = "aggregate",
        [MONGO_EXPLAIN] = "explain",
        [MONGO_LIST_COLLECTIONS] = "listCollections",
        [MONGO_INSERT] = "insert",
        [MONGO_UPDATE] = "update",
        [MONGO_UPDATE_ONE] = "updateOne",
        [MONGO_REPLACE] = "replace",
        [MONGO_DELETE] = "delete",
        [MONGO_DELETE_ONE] = "deleteOne",
        [MONGO_LIST_INDEXES] = "listIndexes",
        [MONGO_STATS] = "stats",
        [MONGO_CREATE_INDEX] = "createIndex",
        [MONGO_DROP_INDEX] = "dropIndex",
    };
    return names;
}

const char *action_name_of(const Statement *statement) {
    bool has_name = engine_in(statement->engine, ON_DOCUMENTS) && statement->mongo.action < COUNT_OF(action_arguments);
    return has_name ? action_names()[statement->mongo.action] : NULL;
}

const char *action_collection_of(const Statement *statement) {
    return statement->mongo.collection;
}

bool action_find(Str name, MongoAction *action) {
    for (size_t i = 0; action_names()[i]; i++)
        if (str_is(name, action_names()[i])) {
            *action = (MongoAction)i;
            return true;
        }
    return false;
}

bool action_choose(Call *call, Statement *statement, const char *name) {
    if (action_find(str_of(name), &statement->mongo.action))
        return true;
    Buffer known = { .arena = &call->arena };
    for (size_t i = 0; action_names()[i]; i++)
        buffer_printf(&known, "%s%s", i ? ", " : "The actions are: ", action_names()[i]);
    return call_fail(call, ERROR_VALIDATION, buffer_text(&known).ptr, "unknown action \"%s\"", name);
}

ActionUse action_use_of(const Statement *statement, const char *argument) {
    Str name = str_of(argument);
    if (words_contain(action_arguments[statement->mongo.action].needs, name))
        return ACTION_NEEDS;
    bool is_heeded = words_contain(action_arguments[statement->mongo.action].heeds, name);
    return is_heeded || !words_contain(ACTION_ARGUMENTS, name) ? ACTION_HEEDS : ACTION_IGNORES;
}

/* It may come as a value or as its text. */
static const Json *action_json_argument(Call *call, const Json *arguments, const char *name) {
    const Json *given = json_get(arguments, name);
    if (!json_is(given, JSON_STRING))
        return json_is(given, JSON_NULL) ? NULL : given;
    JsonError error = { "out of memory", 0 };
    const Json *value = json_parse(&call->arena, given->text, &error);
    if (!value)
        call_fail(call, ERROR_VALIDATION, documents_syntax_hint(given->text),
                  "\"%s\" is not valid JSON: %s at byte %zu", call_argument_name(call, name), error.message,
                  error.offset + 1);
    return value;
}

/* Some clients send 10 as 10.0. */
static int64_t action_count_argument(const Json *arguments, const char *name) {
    double count = json_get_number(arguments, name, 0);
    return count > 0 && count <= (double)NUMBER_MAX_SAFE ? (int64_t)count : 0;
}

bool action_take_arguments(Call *call, Statement *statement, const Json *arguments) {
    MongoRequest *request = &statement->mongo;
    const char *action = json_string(json_get(arguments, "action"));
    if (action && !action_choose(call, statement, action))
        return false;
    request->collection = json_string(json_get(arguments, "collection"));
    request->field = json_string(json_get(arguments, "field"));
    request->cursor = json_string(json_get(arguments, "cursor"));
    request->sort = action_json_argument(call, arguments, "sort");
    request->projection = action_json_argument(call, arguments, "projection");
    request->update = action_json_argument(call, arguments, "update");
    request->document = action_json_argument(call, arguments, "document");
    request->offset = action_count_argument(arguments, "offset");
    request->planned_limit = action_count_argument(arguments, "limit");
    request->upsert = json_is(json_get(arguments, "upsert"), JSON_TRUE);
    return call_ok(call);
}

/* ---- Shell syntax */

static bool action_text_is_json(Str text) {
    JsonReader reader = { .source = text };
    for (JsonToken token; json_read(&reader, &token);)
        continue;
    return !reader.error;
}

/* Whatever would be wrong with the text in any language is left for the classifier to say. */
const Json *action_read_shell(Call *call, Str text) {
    Str words = str_trim(text);
    bool is_text = words.len && text.len <= STATEMENT_MAX_BYTES && !memchr(text.ptr, '\0', text.len) &&
                   utf8_is_valid(text) && utf8_without_bom(text).len == text.len;
    bool is_fenced = str_starts_with(words, "`") || str_starts_with(words, "~~~");
    return is_text && !is_fenced && !action_text_is_json(text) ? shell_to_arguments(call, text) : NULL;
}
