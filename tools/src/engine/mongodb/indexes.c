#include "engine/mongodb/indexes.h"

#ifndef AGENTDB_OMIT_MONGODB

#include "engine/mongodb/json.h"
#include "guard/words.h"

/* The body is an index as listIndexes shows it, or its keys alone, none of which has an object for its value. */
static bool mongodb_index_has_options(const Json *body) {
    return json_is(json_get(body, "key"), JSON_OBJECT);
}

static const Json *mongodb_index_keys(const Json *body) {
    return mongodb_index_has_options(body) ? json_get(body, "key") : body;
}

/* {"name":"text"} is a text index on the field name. */
static const char *mongodb_index_given_name(const Json *body) {
    const char *name = json_string(json_get(body, "name"));
    return mongodb_index_has_options(body) || !words_contain("text hashed 2d 2dsphere", str_of(name)) ? name : NULL;
}

const char *mongodb_index_name(Arena *arena, const MongoRequest *request) {
    const char *given = mongodb_index_given_name(request->body);
    const Json *keys = mongodb_index_keys(request->body);
    Buffer name = { .arena = arena };
    JSON_EACH (key, keys)
        buffer_printf(&name, "%s%s_%.*s", name.len ? "_" : "", key->key.ptr, STR_ARG(key->text));
    return given ? given : buffer_text(&name).ptr;
}

static void mongodb_add_new_index(MongodbTask *task, Buffer *out) {
    const Json *body = task->request->body, *options = mongodb_index_has_options(body) ? body : NULL;
    size_t list = mongodb_begin_array(out, "indexes"), index = mongodb_begin(out, "0");
    mongodb_add_json(task->call, out, "key", mongodb_index_keys(body));
    mongodb_add_string(out, "name", mongodb_index_name(&task->call->arena, task->request));
    JSON_EACH (option, options)
        if (!str_is(option->key, "key") && !(str_is(option->key, "name") && json_string(option)))
            mongodb_add_member(task->call, out, option);
    mongodb_end(out, index);
    mongodb_end(out, list);
}

MongodbCommand mongodb_index_command(MongodbTask *task) {
    const MongoRequest *request = task->request;
    bool creates = request->action == MONGO_CREATE_INDEX;
    MongodbCommand command = mongodb_command(task, creates ? "createIndexes" : "dropIndexes", request->collection);
    const char *name = mongodb_index_given_name(request->body);
    command.route = MONGODB_TO_PRIMARY;
    if (creates)
        mongodb_add_new_index(task, &command.bson);
    else if (str_is(str_of(name), "*"))
        call_fail(task->call, ERROR_VALIDATION, "Drop one index a call.", "cannot drop every index at once");
    else if (name)
        mongodb_add_string(&command.bson, "index", name);
    else
        mongodb_add_json(task->call, &command.bson, "index", mongodb_index_keys(request->body));
    return command;
}

#endif
