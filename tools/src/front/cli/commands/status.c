/* agentdb status: one short line for a shell prompt or tmux. */
#include "front/cli/commands.h"

#ifndef AGENTDB_OMIT_MAIN

#include "approval/grants.h"
#include "approval/queue.h"
#include "base/clock.h"
#include "render/terminal.h"
#include "tool/resolve.h"

static int status_run(Cli *cli) {
    Call *call = &cli->call;
    Discovery found;
    Waiting waiting;
    Grants grants;
    if (!resolve_all(call, &cli->context, &found) || !queue_list(call, cli->context.state_folder, &waiting) ||
        !grants_list(call, cli->context.state_folder, &grants))
        return cli_finish(cli);
    Buffer line = { .arena = &call->arena };
    buffer_printf(&line, "%zu connection%s, %zu waiting", found.count, found.count == 1 ? "" : "s", waiting.count);
    if (grants.count)
        buffer_printf(&line, ", %zu grant%s", grants.count, grants.count == 1 ? "" : "s");
    for (size_t i = 0; i < grants.count; i++) {
        buffer_add_string(&line, i ? "; " : " (");
        terminal_add_line(&line, str_of(grants.items[i].connection));
        buffer_printf(&line, " for %s",
                      grant_duration_text(&call->arena, grants.items[i].expires_at - clock_wall_ms()));
    }
    buffer_add_string(&line, grants.count ? ")\n" : "\n");
    cli_print(cli, buffer_text(&line));
    return cli_finish(cli);
}

const Command *status_command(void) {
    static const Command command = {
        .name = "status",
        .words = "",
        .summary = "Count the connections, waiting requests and grants, in one line",
        .details = "For a shell prompt or tmux. It counts this project's connections and every project's waiting "
                   "requests and live grants, and connects to nothing.",
        .examples = "agentdb status\nagentdb status -C ~/shop",
        .run = status_run,
    };
    return &command;
}

#endif
