#include "tool/statement_arguments.h"

#include "guard/actions.h"
#include "guard/classify.h"
#include "tool/arguments.h"

/* It checks only what this tool's table has: db_explain lacks some arguments that an action needs in order to run. */
static bool statement_check_action(Job *job, const Statement *statement) {
    Call *call = &job->call;
    for (const Argument *argument = job->tool->arguments; argument->name; argument++) {
        const Json *value = job_argument(job, argument->name);
        ActionUse use = action_use_of(statement, argument->name);
        if (use == ACTION_NEEDS && !value)
            return call_fail(call, ERROR_VALIDATION, argument->help, "action \"%s\" needs \"%s\"",
                             action_name_of(statement), call_argument_name(call, argument->name));
        if (use == ACTION_IGNORES && !argument_is_idle(value))
            return call_fail(call, ERROR_VALIDATION, "Leave it out, or choose the action that it belongs to.",
                             "cannot use \"%s\" with action \"%s\", which would ignore it",
                             call_argument_name(call, argument->name), action_name_of(statement));
    }
    return true;
}

/* From here on, nothing can tell shell syntax from the arguments that it stands for. */
static bool statement_expand_shell(Job *job) {
    Call *call = &job->call;
    const Json *query = job_argument(job, "query");
    const Json *written = query->type == JSON_STRING ? action_read_shell(call, utf8_without_bom(query->text)) : NULL;
    if (!written || !arguments_check(call, query_tool(), written))
        return call_ok(call);
    Buffer merged = { .arena = &call->arena };
    buffer_add(&merged, (Str){ written->text.ptr, written->text.len - 1 });
    JSON_EACH (given, job->arguments) {
        const Json *rival = json_get(written, given->key.ptr);
        if (rival && given != query && !argument_is_idle(given) && !str_equal(given->text, rival->text))
            return call_fail(call, ERROR_VALIDATION, "A query in shell syntax says it all. Leave that argument out.",
                             "\"%s\" differs from what the query says", call_argument_name(call, given->key.ptr));
        if (!rival)
            json_add_value_member(&merged, given->key.ptr, given);
    }
    buffer_add_char(&merged, '}');
    written = json_parse(&call->arena, buffer_text(&merged), NULL);
    job->arguments = written ? written : job->arguments;
    return written || call_out_of_memory(call);
}

bool statement_from_arguments(Job *job, Statement *statement) {
    Call *call = &job->call;
    EngineId engine = job->profile.target.engine;
    if (engine_in(engine, ON_DOCUMENTS) && !statement_expand_shell(job))
        return false;
    const Json *query = job_argument(job, "query"), *params = job_argument(job, "params");
    bool is_text = query->type == JSON_STRING;
    *statement = (Statement){ .engine = engine,
                              .text = is_text ? utf8_without_bom(query->text) : arena_copy(&call->arena, query->text),
                              .params = argument_is_idle(params) ? NULL : params };
    if (!is_text && !engine_in(engine, ON_DOCUMENTS))
        return call_fail(call, ERROR_VALIDATION, "Send the statement as text. Only MongoDB takes JSON.",
                         "\"query\" must be a string for %s", engine_title(engine));
    if (engine_in(engine, ON_DOCUMENTS) &&
        !(action_take_arguments(call, statement, job->arguments) && statement_check_action(job, statement)))
        return false;
    statement->is_file = job_boolean(job, "script", false);
    classify(&call->arena, statement, job->profile.settings.trusted_functions);
    return call_ok(call);
}
