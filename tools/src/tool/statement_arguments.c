#include "tool/statement_arguments.h"

#include "guard/actions.h"
#include "guard/classify.h"
#include "tool/arguments.h"

/* A tool is never asked for an argument that its table lacks. */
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

static bool statement_read_action(Job *job, Statement *statement) {
    const char *action = job_string(job, "action");
    return (!action || action_choose(&job->call, statement, action)) && statement_check_action(job, statement) &&
           action_take_arguments(&job->call, statement, job->arguments);
}

bool statement_from_arguments(Job *job, Statement *statement) {
    Call *call = &job->call;
    EngineId engine = job->profile.target.engine;
    const Json *query = job_argument(job, "query"), *params = job_argument(job, "params");
    bool is_text = query->type == JSON_STRING;
    *statement = (Statement){ .engine = engine,
                              .text = is_text ? utf8_without_bom(query->text) : arena_copy(&call->arena, query->text),
                              .params = argument_is_idle(params) ? NULL : params };
    if (!is_text && !engine_in(engine, ON_DOCUMENTS))
        return call_fail(call, ERROR_VALIDATION, "Send the statement as text. Only MongoDB takes JSON.",
                         "\"query\" must be a string for %s", engine_title(engine));
    if (engine_in(engine, ON_DOCUMENTS) && !statement_read_action(job, statement))
        return false;
    classify(&call->arena, statement, job->profile.settings.trusted_functions);
    return call_ok(call);
}
