/* agentdb mcp: the tools, for an agent's MCP client. */
#include "front/cli/commands.h"

#ifndef AGENTDB_OMIT_MAIN

#include "approval/queue.h"
#include "front/mcp/stdio.h"
#include "tool/caps.h"

#include <unistd.h>

/* Clients give up on a call after a minute. */
enum { MCP_DEFAULT_WAIT_SECONDS = 45 };

static bool mcp_read_writes_flag(Cli *cli) {
    const char *writes = cli_flag(cli, "writes");
    return !writes || writes_from_name(str_of(writes), &cli->context.writes) ||
           call_fail(&cli->call, ERROR_VALIDATION, "Use allow, ask or deny.", "unknown value \"%s\" for --writes",
                     writes);
}

static int mcp_command_run(Cli *cli) {
    Context *context = &cli->context;
    int64_t wait_seconds = MCP_DEFAULT_WAIT_SECONDS;
    if (!mcp_read_writes_flag(cli) ||
        !cli_integer_flag(cli, "max-rows", 1, CAPS_MAX_ROWS, &context->ceilings.max_rows) ||
        !cli_integer_flag(cli, "max-bytes", 1, CAPS_MAX_BYTES, &context->ceilings.max_bytes) ||
        !cli_integer_flag(cli, "wait", 1, QUEUE_LIFETIME_MS / 1000, &wait_seconds) || !cli_catch_interrupts(cli))
        return cli_finish(cli);
    context->refuses_uris = cli_flag(cli, "no-uri") != NULL;
    if (isatty(STDIN_FILENO))
        cli_tell(cli,
                 STR("This server is for an MCP client to start; \"agentdb help mcp\" shows how. Ctrl-D ends it.\n"));

    McpOptions options = { .context = context,
                           .is_compact = cli_flag(cli, "compact") != NULL,
                           .wait_ms = wait_seconds * 1000 };
    if (context_keep_warm(context) && pool_start_sweeping(context->pool))
        mcp_serve_stdio(&cli->call, options);
    else
        call_out_of_memory(&cli->call);
    context_close(context);
    return cli_finish(cli);
}

const Command *mcp_command(void) {
    static const Flag flags[] = {
        { "compact", NULL, "Answer in text only, with 32768 as the default maxBytes. Best for most agents.", 0 },
        { "writes", "MODE", "allow, ask or deny, in place of the defaults. A stricter saved setting still wins.", 0 },
        { "no-uri", NULL, "Refuse the uri argument, so that only listed connections can be reached.", 0 },
        { "max-rows", "N", "A ceiling on maxRows for every call.", 0 },
        { "max-bytes", "N", "A ceiling on maxBytes for every call.", 0 },
        { "wait", "SECONDS", "How long a call waits for approval before it answers pending (default 45).", 0 },
        { 0 },
    };
    static const Command command = {
        .name = "mcp",
        .words = "",
        .summary = "Serve the tools to an agent, over MCP on standard input and output",
        .details = "An MCP client starts it in the project's folder. To set one up:\n"
                   "  claude mcp add agentdb -- agentdb mcp --compact\n"
                   "  codex mcp add agentdb -- agentdb mcp --compact",
        .examples = "agentdb mcp --compact\nagentdb mcp --writes deny --no-uri --max-rows 200",
        .flags = flags,
        .run = mcp_command_run,
    };
    return &command;
}

#endif
