#include "guard/mongodb/shell.h"

#include "guard/mongodb/shell_values.h"
#include "guard/words.h"

/* The parameters are db_query's names for a method's arguments, in order. One that ends in ? may be left out. */
typedef struct {
    const char *name, *action, *parameters;
    const char *implied; /* more of db_query's arguments */
} ShellMethod;

static const ShellMethod shell_methods[] = {
    { "find", "find", "query? projection?", NULL },
    { "findOne", "find", "query? projection?", "\"limit\":1" },
    { "countDocuments", "count", "query?", NULL },
    { "count", "count", "query?", NULL },
    { "estimatedDocumentCount", "count", "", NULL },
    { "distinct", "distinct", "field query?", NULL },
    { "aggregate", "aggregate", "query", NULL },
    { "getIndexes", "listIndexes", "", NULL },
    { "stats", "stats", "", NULL },
    { "insertOne", "insert", "query", NULL },
    { "insertMany", "insert", "query", NULL },
    { "updateOne", "updateOne", "query update options?", NULL },
    { "updateMany", "update", "query update options?", NULL },
    { "replaceOne", "replace", "query document options?", NULL },
    { "deleteOne", "deleteOne", "query", NULL },
    { "deleteMany", "delete", "query", NULL },
    { "createIndex", "createIndex", "keys specification?", NULL },
    { "dropIndex", "dropIndex", "keys", NULL },
    { 0 },
};

static const ShellMethod shell_database_methods[] = {
    { "getCollectionNames", "listCollections", "", NULL },
    { 0 },
};

/* Those that follow another. Whether the action heeds what they add is judged as for any argument. */
static const ShellMethod shell_cursor_methods[] = {
    { "sort", NULL, "sort", NULL },
    { "limit", NULL, "limit", NULL },
    { "skip", NULL, "offset", NULL },
    { "projection", NULL, "projection", NULL },
    { "count", "count", "", NULL },
    { "explain", "explain", "", NULL },
    { "toArray", NULL, "", NULL },
    { "pretty", NULL, "", NULL },
    { 0 },
};

typedef struct {
    ShellReader reader;
    Buffer members; /* all but the action and the query */
    const char *action;
    Str query;
} ShellCall;

/* ---- Arguments */

static bool shell_take_options(ShellCall *shell, const Json *options) {
    if (options->type != JSON_OBJECT || options->count != (json_get(options, "upsert") != NULL))
        return shell_fail(&shell->reader, "The only option of an update is {upsert: true}.", "an unknown option");
    if (options->count)
        json_add_value_member(&shell->members, "upsert", options->first);
    return true;
}

/* An index is given as listIndexes shows it: its key, or its name, with the options beside. */
static bool shell_take_index(ShellCall *shell, const Json *keys) {
    Buffer index = { .arena = shell->members.arena };
    if (keys->next && keys->next->type != JSON_OBJECT)
        return shell_fail(&shell->reader, "Write them as in {unique: true}.", "options that are no object");
    buffer_add_string(&index, keys->type == JSON_STRING ? "{\"name\":" : "{\"key\":");
    json_add_value(&index, keys);
    if (keys->next && keys->next->count)
        buffer_printf(&index, ",%.*s", STR_ARG(str_skip(keys->next->text, 1)));
    else
        buffer_add_char(&index, '}');
    shell->query = buffer_text(&index);
    return true;
}

static bool shell_take_argument(ShellCall *shell, Str parameter, const Json *value) {
    if (str_is(parameter, "options"))
        return shell_take_options(shell, value);
    if (str_is(parameter, "keys"))
        return shell_take_index(shell, value);
    bool lifts_limit = str_is(parameter, "limit") && str_is(value->text, "0");
    if (str_is(parameter, "query")) {
        if (value->type != JSON_OBJECT && value->type != JSON_ARRAY)
            return shell_fail(&shell->reader, "Write a filter as in {_id: 7}.", "expected an object or an array");
        shell->query = value->text;
    } else if (!str_is(parameter, "specification") && !lifts_limit) {
        json_add_value_member(&shell->members, arena_string(shell->members.arena, parameter), value);
    }
    return true;
}

/* ---- Methods */

static bool shell_refuse_method(ShellReader *reader, const ShellMethod *methods, Str name) {
    Arena *arena = &reader->call->arena;
    Buffer known = { .arena = arena };
    for (const ShellMethod *method = methods; method->name; method++)
        buffer_printf(&known, "%s%s", known.len ? ", " : "The methods that can stand there are: ", method->name);
    reader->at = name.ptr;
    return shell_fail(reader, arena_printf(arena, "%s.", buffer_text(&known).ptr),
                      arena_printf(arena, "the unknown method \"%s\"", text_to_quote(arena, name)));
}

static bool shell_refuse_arguments(ShellReader *reader, const ShellMethod *method) {
    Arena *arena = &reader->call->arena;
    const char *hint = str_is(str_of(method->name), "explain")
                           ? "For real rows and times, give the query to db_explain with analyze."
                           : arena_printf(arena, "Here it takes (%s), and nothing after that.", method->parameters);
    return shell_fail(reader, hint, arena_printf(arena, "the wrong number of arguments for %s", method->name));
}

static bool shell_read_method(ShellCall *shell, const ShellMethod *methods, Str name) {
    ShellReader *reader = &shell->reader;
    const ShellMethod *method = methods;
    while (method->name && !str_is(name, method->name))
        method++;
    if (!method->name)
        return shell_refuse_method(reader, methods, name);
    bool is_cursor = str_is(str_of(shell->action), "find") || str_is(str_of(shell->action), "aggregate");
    if (shell->action && method->action && !is_cursor)
        return shell_fail(reader, "It can follow only find or aggregate.", "a misplaced method");
    const Json *arguments = shell_read_arguments(reader);
    if (!arguments)
        return false;
    shell->action = method->action ? method->action : shell->action;
    if (method->implied)
        buffer_printf(&shell->members, ",%s", method->implied);
    const Json *value = arguments->first;
    for (Str rest = str_of(method->parameters), parameter; str_next_field(&rest, ' ', &parameter);) {
        bool is_optional = str_ends_with(parameter, "?");
        if (!value)
            return is_optional || shell_refuse_arguments(reader, method);
        if (!shell_take_argument(shell, (Str){ parameter.ptr, parameter.len - is_optional }, value))
            return false;
        value = value->next;
    }
    return !value || shell_refuse_arguments(reader, method);
}

/* db.a.b, db["a b"] or db.getCollection("a b"), through the name of the method that follows. */
static bool shell_read_collection(ShellReader *reader, Buffer *collection, Str *method) {
    for (;;) {
        const Json *name;
        if (shell_take(reader, '[')) {
            name = shell_read_value(reader);
            if (!name || !shell_expect(reader, ']'))
                return false;
        } else {
            if (!shell_expect(reader, '.'))
                return false;
            *method = shell_take_word(reader);
            if (shell_peek(reader) != '(' && method->len) {
                buffer_printf(collection, "%s%.*s", collection->len ? "." : "", STR_ARG(*method));
                continue;
            }
            if (collection->len || !str_is(*method, "getCollection"))
                return true;
            name = shell_read_arguments(reader);
            name = name && name->count == 1 ? name->first : NULL;
        }
        if (!json_string(name) || !name->text.len)
            return shell_fail(reader, "Write it as in db.users.find({}).", "expected a collection's name");
        buffer_printf(collection, "%s%s", collection->len ? "." : "", name->text.ptr);
    }
}

static bool shell_read_call(ShellCall *shell) {
    ShellReader *reader = &shell->reader;
    Buffer collection = { .arena = shell->members.arena };
    Str method = STR("");
    if (!shell_read_collection(reader, &collection, &method))
        return false;
    json_add_string_member(&shell->members, "collection", collection.len ? buffer_text(&collection).ptr : NULL);
    bool is_read = shell_read_method(shell, collection.len ? shell_methods : shell_database_methods, method);
    while (is_read && shell_take(reader, '.'))
        is_read = shell_read_method(shell, shell_cursor_methods, shell_take_word(reader));
    return is_read;
}

static bool shell_read_statement(ShellCall *shell) {
    ShellReader *reader = &shell->reader;
    Str word = shell_take_word(reader);
    if (str_is(word, "db"))
        return shell_read_call(shell);
    if (str_is(word, "show") || str_is(word, "SHOW")) {
        word = shell_take_word(reader);
        shell->action = "listCollections";
        return str_is_nocase(word, "collections") || str_is_nocase(word, "tables") ||
               shell_fail(reader, "db_schema lists the collections and the other databases.",
                          "an unknown thing to show");
    }
    reader->at = word.ptr;
    if (words_contain("select with insert update delete describe", word))
        return shell_fail(
            reader,
            "MongoDB takes no SQL. Write it as in db.users.find({age: {$gt: 30}}); db_schema lists the collections.",
            "an SQL statement");
    const Json *value = shell_read_value(reader);
    return value && shell_take_argument(shell, STR("query"), value);
}

const Json *shell_to_arguments(Call *call, Str text) {
    ShellCall shell = { .reader = { .call = call, .text = text, .at = text.ptr, .keys.arena = &call->arena },
                        .members.arena = &call->arena,
                        .query = STR("{}") };
    buffer_add_char(&shell.members, '{');
    if (!shell_read_statement(&shell))
        return NULL;
    shell_take(&shell.reader, ';');
    if (shell_peek(&shell.reader)) {
        shell_fail(&shell.reader, "Send one statement a call. It is read as data, and never run as JavaScript.",
                   "more after the end");
        return NULL;
    }
    json_add_string_member(&shell.members, "action", shell.action);
    json_add_text_member(&shell.members, "query", shell.query);
    buffer_add_char(&shell.members, '}');
    const Json *arguments = json_parse(&call->arena, buffer_text(&shell.members), NULL);
    if (!arguments)
        call_out_of_memory(call);
    return arguments;
}
