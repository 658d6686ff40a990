#include "tool/classification.h"

#include "guard/actions.h"
#include "guard/classify.h"

bool classification_of(Call *call, const char *engine, const char *action, Str text, Verdict *verdict) {
    static const char engines[] = "The engines are postgres, mysql, sqlite, mongodb, redis and oracle.";
    Statement statement = { .text = text };
    if (!engine)
        return call_fail(call, ERROR_VALIDATION, engines, "no engine is named");
    if (!engine_from_name(str_of(engine), &statement.engine))
        return call_fail(call, ERROR_VALIDATION, engines, "unknown engine \"%s\"", engine);
    if (action && !engine_in(statement.engine, ON_DOCUMENTS))
        return call_fail(call, ERROR_VALIDATION, "Leave it out.", "an action applies only to MongoDB");
    if (action && !action_choose(call, &statement, action))
        return false;
    classify(&call->arena, &statement, NULL);
    *verdict = statement.verdict;
    return call_ok(call);
}

void classification_add_members(Buffer *out, const Verdict *verdict) {
    json_add_string_member(out, "class", class_name(verdict->class));
    json_add_string_member(out, "reason", verdict->reason);
    json_add_string_member(out, "hint", verdict->hint);
}
