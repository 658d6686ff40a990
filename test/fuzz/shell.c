/* MongoDB's shell syntax: it gives arguments or a reason, its query is JSON, and JSON means in it what it did. */
#include "fuzz.h"

#include "guard/actions.h"
#include "guard/classify.h"
#include "guard/mongodb/shell.h"

static StatementClass class_of(Call *call, const Json *arguments) {
    Statement statement = { .engine = ENGINE_MONGODB, .text = json_get(arguments, "query")->text };
    if (!action_take_arguments(call, &statement, arguments))
        return CLASS_INVALID;
    classify(&call->arena, &statement, NULL);
    return statement.verdict.class;
}

static Str compact(Arena *arena, Str text) {
    Buffer out = { .arena = arena };
    const Json *value = json_parse(arena, text, NULL);
    EXPECT(value);
    json_add_value(&out, value);
    return buffer_text(&out);
}

static void fuzz(Call *call, Str input) {
    Arena *arena = &call->arena;
    const Json *arguments = action_read_shell(call, input);
    EXPECT(call_ok(call) || (!arguments && call->error.kind == ERROR_VALIDATION && call->error.hint));
    if (!arguments)
        return;
    Str query = json_get(arguments, "query")->text, before = compact(arena, query);
    EXPECT(class_of(call, arguments) != CLASS_UNKNOWN);
    const Json *again = call_ok(call) ? shell_to_arguments(call, query) : NULL;
    EXPECT(!again || str_equal(compact(arena, json_get(again, "query")->text), before));
}
