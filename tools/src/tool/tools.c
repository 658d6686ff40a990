#include "tool/tool.h"

static const Tool *(*const tools[])(void) = {
    list_tool, schema_tool, query_tool, explain_tool, health_tool, undo_tool,
};

const Tool *tool_at(size_t index) {
    return index < COUNT_OF(tools) ? tools[index]() : NULL;
}

const Tool *tool_named(Call *call, Str name) {
    Nearest nearest = { .wanted = name };
    Buffer names = { .arena = &call->arena };
    for (size_t i = 0; tool_at(i); i++)
        if (str_is(name, tool_at(i)->name))
            return tool_at(i);
    for (size_t i = 0; tool_at(i); i++) {
        nearest_offer(&nearest, str_of(tool_at(i)->name));
        buffer_printf(&names, "%s%s", i ? ", " : "", tool_at(i)->name);
    }
    call_fail(call, ERROR_VALIDATION,
              nearest.best.ptr ? arena_printf(&call->arena, "Did you mean %.*s?", STR_ARG(nearest.best))
                               : arena_printf(&call->arena, "The tools are %s.", buffer_text(&names).ptr),
              "unknown tool \"%s\"", text_to_quote(&call->arena, name));
    return NULL;
}
