#include "tool/arguments.h"

#include "base/number.h"

/* What callers bring along from other tools, where spelling alone would not find the meant name. */
static const struct {
    const char *foreign, *ours;
} argument_synonyms[] = {
    { "sql", "query" },         { "statement", "query" },
    { "command", "query" },     { "filter", "query" },
    { "pipeline", "query" },    { "documents", "query" },
    { "parameters", "params" }, { "args", "params" },
    { "values", "params" },     { "url", "uri" },
    { "dsn", "uri" },           { "connectionString", "uri" },
    { "dbname", "database" },   { "connection", "profile" },
    { "db", "database" },       { "write", "readOnly" },
    { "skip", "offset" },       { "operation", "action" },
    { "name", "table" },        { "tableName", "table" },
    { "timeoutMs", "timeout" },
};

bool argument_is_idle(const Json *value) {
    return !value || value->type == JSON_NULL || value->type == JSON_FALSE ||
           ((value->type == JSON_ARRAY || value->type == JSON_OBJECT) && !value->count);
}

bool argument_is_list_of_names(const Json *value) {
    bool is_list = json_is(value, JSON_ARRAY) && value->count;
    JSON_EACH (element, value)
        is_list &= json_string(element) != NULL;
    return is_list;
}

bool argument_integer(const Json *value, int64_t *integer) {
    double real;
    if (json_integer(value, integer))
        return true;
    if (!json_is(value, JSON_NUMBER) || !number_is_safe(value->text) || !number_to_double(value->text, &real) ||
        real > (double)NUMBER_MAX_SAFE || real < (double)-NUMBER_MAX_SAFE)
        return false;
    *integer = (int64_t)real;
    return (double)*integer == real;
}

int argument_choice(const char *const *choices, const Json *value) {
    for (int i = 0; json_is(value, JSON_STRING) && choices[i]; i++)
        if (str_is(value->text, choices[i]))
            return i;
    return -1;
}

const Argument *argument_named(const Tool *tool, Str name) {
    for (const Argument *argument = tool->arguments; argument->name; argument++)
        if (str_is(name, argument->name))
            return argument;
    return NULL;
}

static bool argument_refuse_unknown(Call *call, const Tool *tool, Str name) {
    Nearest nearest = { .wanted = name };
    Buffer names = { .arena = &call->arena };
    for (const Argument *argument = tool->arguments; argument->name; argument++) {
        nearest_offer(&nearest, str_of(argument->name));
        buffer_printf(&names, "%s%s", names.len ? ", " : "", argument->name);
    }
    for (size_t i = 0; i < COUNT_OF(argument_synonyms); i++)
        if (str_is_nocase(name, argument_synonyms[i].foreign) &&
            argument_named(tool, str_of(argument_synonyms[i].ours)))
            nearest.best = str_of(argument_synonyms[i].ours);
    const char *hint = nearest.best.ptr ? arena_printf(&call->arena, "Did you mean \"%.*s\"?", STR_ARG(nearest.best))
                                        : arena_printf(&call->arena, "%s takes %s.", tool->name,
                                                       names.len ? buffer_text(&names).ptr : "no arguments");
    return call_fail(call, ERROR_VALIDATION, hint, "unknown argument \"%s\"", text_to_quote(&call->arena, name));
}

static const char *argument_list_choices(Arena *arena, const char *const *choices) {
    Buffer list = { .arena = arena };
    for (size_t i = 0; choices[i]; i++)
        buffer_printf(&list, "%s%s", !i ? "one of " : choices[i + 1] ? ", " : " or ", choices[i]);
    return buffer_text(&list).ptr;
}

/* What the value should have been, or NULL if it is that. */
static const char *argument_expected(Arena *arena, const Argument *argument, const Json *value) {
    bool is_container = value->type == JSON_ARRAY || value->type == JSON_OBJECT;
    int64_t integer;
    switch (argument->type) {
    case ARGUMENT_STRING:
        return json_string(value) ? NULL : value->type == JSON_STRING ? "text without a NUL character" : "a string";
    case ARGUMENT_INTEGER:
        return argument_integer(value, &integer) && integer >= argument->min && integer <= argument->max
                   ? NULL
                   : arena_printf(arena, "a whole number from %lld to %lld", (long long)argument->min,
                                  (long long)argument->max);
    case ARGUMENT_BOOLEAN: return value->type == JSON_TRUE || value->type == JSON_FALSE ? NULL : "true or false";
    case ARGUMENT_CHOICE:
        return argument_choice(argument->choices(), value) >= 0 ? NULL
                                                                : argument_list_choices(arena, argument->choices());
    case ARGUMENT_NAMES:
        return json_string(value) || argument_is_list_of_names(value) ? NULL : "a name, or an array of names";
    case ARGUMENT_PARAMS: return value->type == JSON_ARRAY ? NULL : "an array of values";
    case ARGUMENT_JSON: return is_container || value->type == JSON_STRING ? NULL : "a JSON object, or its text";
    case ARGUMENT_STATEMENT: return is_container || value->type == JSON_STRING ? NULL : "a string";
    }
    return NULL;
}

static bool argument_check(Call *call, const Argument *argument, const Json *value) {
    const char *expected = value->type == JSON_NULL ? NULL : argument_expected(&call->arena, argument, value);
    if (!expected)
        return true;
    bool is_quoted = !call->speaks_flags && value->type == JSON_STRING && argument->type == ARGUMENT_BOOLEAN &&
                     (str_is(value->text, "true") || str_is(value->text, "false"));
    return call_fail(call, ERROR_VALIDATION, is_quoted ? "Send it without quotes." : "Correct it, and try again.",
                     "\"%s\" must be %s", call_argument_name(call, argument->name), expected);
}

const Json *arguments_parse(Call *call, Str text) {
    JsonError error = { "out of memory", 0 };
    const Json *arguments = json_parse(&call->arena, text, &error);
    if (!arguments)
        call_fail(call, ERROR_VALIDATION, "Send one JSON object, such as {\"query\":\"SELECT 1\"}.",
                  "the arguments are not valid JSON: %s at byte %zu", error.message, error.offset + 1);
    return arguments;
}

bool arguments_check(Call *call, const Tool *tool, const Json *arguments) {
    if (arguments && arguments->type != JSON_OBJECT && arguments->type != JSON_NULL)
        return call_fail(call, ERROR_VALIDATION, "Send an object, such as {\"query\":\"SELECT 1\"}.",
                         "the arguments must be a JSON object");
    uint64_t seen = 0; /* a bit for each row of the table */
    JSON_EACH (member, arguments) {
        const Argument *argument = argument_named(tool, member->key);
        if (!argument)
            return argument_refuse_unknown(call, tool, member->key);
        /* Readers disagree on which of two counts, so a client might show its user the other. */
        uint64_t bit = UINT64_C(1) << (argument - tool->arguments);
        if (seen & bit)
            return call_fail(call, ERROR_VALIDATION, "Give it once.", "\"%s\" is given twice",
                             call_argument_name(call, argument->name));
        seen |= bit;
        if (!argument_check(call, argument, member))
            return false;
    }
    for (const Argument *argument = tool->arguments; argument->name; argument++) {
        const Json *value = argument->is_required ? json_get(arguments, argument->name) : NULL;
        if (argument->is_required && (!value || value->type == JSON_NULL))
            return call_fail(call, ERROR_VALIDATION, argument->help, "\"%s\" is required",
                             call_argument_name(call, argument->name));
    }
    return true;
}

bool arguments_check_engine(Call *call, const Tool *tool, const Json *arguments, EngineId engine) {
    JSON_EACH (member, arguments) {
        const Argument *argument = argument_named(tool, member->key);
        if (engine_in(engine, argument->engines) || argument_is_idle(member))
            continue;
        bool pages_sql = engine_in(engine, ON_SQL) &&
                         (str_is(member->key, "limit") || str_is(member->key, "offset") || str_is(member->key, "sort"));
        return call_fail(call, ERROR_VALIDATION,
                         pages_sql ? "Write ORDER BY, LIMIT and OFFSET in the statement itself." : "Leave it out.",
                         "cannot use \"%s\" with %s, which would ignore it", call_argument_name(call, argument->name),
                         engine_title(engine));
    }
    return true;
}
