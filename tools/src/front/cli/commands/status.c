/* agentdb status: one short line for a shell prompt or tmux. */
#include "front/cli/commands.h"

#ifndef AGENTDB_OMIT_MAIN

#include "approval/queue.h"
#include "tool/resolve.h"

static int status_run(Cli *cli) {
    Discovery found;
    Waiting waiting;
    if (resolve_all(&cli->call, &cli->context, &found) && queue_list(&cli->call, cli->context.state_folder, &waiting))
        cli_print(cli, str_of(arena_printf(&cli->call.arena, "%zu connection%s, %zu waiting\n", found.count,
                                           found.count == 1 ? "" : "s", waiting.count)));
    return cli_finish(cli);
}

const Command *status_command(void) {
    static const Command command = {
        .name = "status",
        .words = "",
        .summary = "Count the connections and the waiting requests, in one line",
        .details = "For a shell prompt or tmux. It counts this project's connections and every project's waiting "
                   "requests, and connects to nothing.",
        .examples = "agentdb status\nagentdb status -C ~/shop",
        .run = status_run,
    };
    return &command;
}

#endif
