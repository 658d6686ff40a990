#include "tool/classification.h"

#include "guard/actions.h"
#include "guard/classify.h"

/* False if the verdict is in already: shell syntax that is not understood is invalid. */
static bool classification_expand_shell(Call *call, Statement *statement) {
    const Json *written = action_read_shell(call, statement->text);
    if (written && action_take_arguments(call, statement, written))
        statement->text = json_get(written, "query")->text;
    if (call_ok(call))
        return true;
    statement->verdict = (Verdict){ .class = CLASS_INVALID, .reason = call->error.message, .hint = call->error.hint };
    call->error = (Error){ .kind = ERROR_NONE };
    return false;
}

bool classification_of(Call *call, const char *engine, const char *action, Str text, Verdict *verdict) {
    static const char engines[] = "The engines are postgres, mysql, sqlite, mongodb, redis and oracle.";
    Statement statement = { .text = text, .wants_no_outline = true };
    if (!engine)
        return call_fail(call, ERROR_VALIDATION, engines, "no engine is named");
    if (!engine_from_name(str_of(engine), &statement.engine))
        return call_fail(call, ERROR_VALIDATION, engines, "unknown engine \"%s\"", engine);
    if (action && !engine_in(statement.engine, ON_DOCUMENTS))
        return call_fail(call, ERROR_VALIDATION, "Leave it out.", "an action applies only to MongoDB");
    if (action && !action_choose(call, &statement, action))
        return false;
    if (!engine_in(statement.engine, ON_DOCUMENTS) || classification_expand_shell(call, &statement))
        classify(&call->arena, &statement, NULL);
    *verdict = statement.verdict;
    return call_ok(call);
}

void classification_add_members(Buffer *out, const Verdict *verdict) {
    json_add_string_member(out, "class", class_name(verdict->class));
    json_add_string_member(out, "reason", verdict->reason);
    json_add_string_member(out, "hint", verdict->hint);
}
