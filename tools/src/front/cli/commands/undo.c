/* agentdb undo */
#include "front/cli/commands.h"

#ifndef AGENTDB_OMIT_MAIN

#include "front/cli/tool.h"

static int undo_command_run(Cli *cli) {
    Buffer arguments = cli_arguments(cli);
    json_add_string_member(&arguments, "id", cli->word_count ? cli->words[0] : NULL);
    return cli_run_tool(cli, undo_tool(), &arguments);
}

const Command *undo_command(void) {
    static const Command command = {
        .name = "undo",
        .words = "[ID]",
        .summary = "Take a write back, or list those that can be",
        .details = "A write that a person approved, or that ran with --keep-undo, leaves a record for 7 days. Without "
                   "an id, this lists the project's records. With one, it puts every row back as it was, or changes "
                   "nothing: it refuses if any of them has changed since.\n"
                   "An undo is a write, so it needs --write, and on a connection whose writes setting is ask, a "
                   "person's approval.",
        .examples = "agentdb undo\n"
                    "agentdb undo 1a2b3c4d5e6f7a8b --dry-run\n"
                    "agentdb undo 1a2b3c4d5e6f7a8b --write",
        .max_words = 1,
        .tool = undo_tool,
        .implied = "approval id",
        .run = undo_command_run,
    };
    return &command;
}

#endif
