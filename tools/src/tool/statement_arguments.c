#include "tool/statement_arguments.h"

#include "guard/classify.h"
#include "guard/words.h"
#include "tool/arguments.h"

#define STATEMENT_PAGING "limit offset cursor"
#define STATEMENT_OF_ACTIONS "collection sort projection field update document upsert " STATEMENT_PAGING

/* Of STATEMENT_OF_ACTIONS, what each of MongoDB's actions needs, and what else it heeds. */
static const struct {
    const char *needs, *heeds;
} statement_actions[] = {
    [MONGO_FIND] = { "collection", "sort projection " STATEMENT_PAGING },
    [MONGO_COUNT] = { "collection", "" },
    [MONGO_DISTINCT] = { "collection field", STATEMENT_PAGING },
    [MONGO_AGGREGATE] = { "collection", STATEMENT_PAGING },
    [MONGO_EXPLAIN] = { "collection", "sort projection" },
    [MONGO_LIST_COLLECTIONS] = { "", STATEMENT_PAGING },
    [MONGO_INSERT] = { "collection", "" },
    [MONGO_UPDATE] = { "collection update", "upsert" },
    [MONGO_UPDATE_ONE] = { "collection update", "upsert" },
    [MONGO_REPLACE] = { "collection document", "upsert" },
    [MONGO_DELETE] = { "collection", "" },
    [MONGO_DELETE_ONE] = { "collection", "" },
};

/* A tool is never asked for an argument that its table lacks. */
static bool statement_check_action(Job *job, MongoAction action) {
    Call *call = &job->call;
    const char *action_name = mongo_action_names()[action];
    for (const Argument *argument = job->tool->arguments; argument->name; argument++) {
        Str name = str_of(argument->name);
        const Json *value = job_argument(job, argument->name);
        bool is_needed = words_contain(statement_actions[action].needs, name);
        if (is_needed && !value)
            return call_fail(call, ERROR_VALIDATION, argument->help, "action \"%s\" needs \"%s\"", action_name,
                             call_argument_name(call, argument->name));
        if (!is_needed && !argument_is_idle(value) && words_contain(STATEMENT_OF_ACTIONS, name) &&
            !words_contain(statement_actions[action].heeds, name))
            return call_fail(call, ERROR_VALIDATION, "Leave it out, or choose the action that it belongs to.",
                             "cannot use \"%s\" with action \"%s\", which would ignore it",
                             call_argument_name(call, argument->name), action_name);
    }
    return true;
}

static const Json *statement_json_argument(Job *job, const char *name) {
    const Json *value = job_argument(job, name);
    return json_is(value, JSON_STRING) ? classify_parse_mongo_json(&job->call, name, value->text) : value;
}

static bool statement_read_mongo(Job *job, MongoRequest *request) {
    int action = argument_choice(mongo_action_names(), job_argument(job, "action"));
    request->action = action < 0 ? MONGO_FIND : (MongoAction)action;
    if (!statement_check_action(job, request->action))
        return false;
    request->collection = job_string(job, "collection");
    request->field = job_string(job, "field");
    request->cursor = job_string(job, "cursor");
    request->sort = statement_json_argument(job, "sort");
    request->projection = statement_json_argument(job, "projection");
    request->update = statement_json_argument(job, "update");
    request->document = statement_json_argument(job, "document");
    request->offset = job_integer(job, "offset", 0);
    request->upsert = job_boolean(job, "upsert", false);
    return call_ok(&job->call);
}

bool statement_from_arguments(Job *job, Statement *statement) {
    Call *call = &job->call;
    EngineId engine = job->profile.target.engine;
    const Json *query = job_argument(job, "query"), *params = job_argument(job, "params");
    bool is_text = query->type == JSON_STRING;
    *statement = (Statement){ .engine = engine,
                              .text = is_text ? utf8_without_bom(query->text) : arena_copy(&call->arena, query->text),
                              .params = argument_is_idle(params) ? NULL : params };
    if (!is_text && engine != ENGINE_MONGODB)
        return call_fail(call, ERROR_VALIDATION, "Send the statement as text. Only MongoDB takes JSON.",
                         "\"query\" must be a string for %s", engine_title(engine));
    if (engine == ENGINE_MONGODB && !statement_read_mongo(job, &statement->mongo))
        return false;
    classify(&call->arena, statement, job->profile.settings.trusted_functions);
    return call_ok(call);
}
