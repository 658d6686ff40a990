#include "front/cli/commands.h"

#ifndef AGENTDB_OMIT_MAIN

/* One a line, so that additions merge. */
/* clang-format off */
static const Command *(*const commands[])(void) = {
    query_command,
    run_command,
    list_command,
    schema_command,
    tables_command,
    describe_command,
    preview_command,
    explain_command,
    health_command,
    mongo_command,
    undo_command,
    call_command,
    classify_command,
    add_command,
    remove_command,
    set_command,
    password_command,
    mask_command,
    approve_command,
    allow_command,
    ui_command,
    log_command,
    status_command,
    mcp_command,
    help_command,
    manual_command,
    completion_command,
    version_command,
};
/* clang-format on */

const Command *command_at(size_t index) {
    return index < COUNT_OF(commands) ? commands[index]() : NULL;
}

const Command *command_named(Call *call, Str name) {
    Nearest nearest = { .wanted = name };
    for (size_t i = 0; command_at(i); i++) {
        if (str_is(name, command_at(i)->name))
            return command_at(i);
        nearest_offer(&nearest, str_of(command_at(i)->name));
    }
    call_fail(call, ERROR_VALIDATION,
              nearest.best.ptr ? arena_printf(&call->arena, "Did you mean \"%.*s\"?", STR_ARG(nearest.best))
                               : "\"agentdb help\" lists the commands. A statement follows \"agentdb query\".",
              "unknown command \"%s\"", text_to_quote(&call->arena, name));
    return NULL;
}

#endif
