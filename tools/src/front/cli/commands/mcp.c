/* agentdb mcp: the tools, for an agent's MCP client. */
#include "discover/discover.h"
#include "front/cli/commands.h"

#ifndef AGENTDB_OMIT_MAIN

#include "approval/queue.h"
#include "front/http/server.h"
#include "front/mcp/http.h"
#include "front/mcp/stdio.h"
#include "tool/caps.h"

#include <stdlib.h>
#include <unistd.h>

/* Clients give up on a call after a minute. */
enum { MCP_DEFAULT_WAIT_SECONDS = 45 };

static bool mcp_read_writes_flag(Cli *cli) {
    const char *writes = cli_flag(cli, "writes");
    return !writes || writes_from_name(str_of(writes), &cli->context.writes) ||
           call_fail(&cli->call, ERROR_VALIDATION, "Use allow, ask or deny.", "unknown value \"%s\" for --writes",
                     writes);
}

static void mcp_run_on_streams(Cli *cli, McpOptions options) {
    Project project;
    options.follows_roots = !cli_flag(cli, "project") && project_find(&cli->call, NULL, &project) &&
                            !discover_is_project(&cli->call, &project);
    if (isatty(STDIN_FILENO))
        cli_tell(cli,
                 STR("This server is for an MCP client to start; \"agentdb help mcp\" shows how. Ctrl-D ends it.\n"));
    if (call_ok(&cli->call))
        mcp_serve_stdio(&cli->call, options);
}

static void mcp_run_on_port(Cli *cli, McpOptions options, int port) {
    Call *call = &cli->call;
    const char *token = arena_string(&call->arena, str_trim(str_of(getenv("AGENTDB_MCP_TOKEN"))));
    unsetenv("AGENTDB_MCP_TOKEN"); /* ssh and password commands have no use for it */
    if (!*token) {
        call_fail(
            call, ERROR_VALIDATION,
            "Set it to a long random text, such as \"openssl rand -hex 32\" prints, and give the client the same.",
            "cannot serve HTTP without a token in AGENTDB_MCP_TOKEN");
        return;
    }
    int listener = http_listen(call, &port);
    if (listener < 0)
        return;
    cli_tell(cli, str_of(arena_printf(&call->arena, "Serving MCP at http://127.0.0.1:%d/mcp\n", port)));
    mcp_serve_http(call, options, listener, token);
    close(listener);
}

static int mcp_command_run(Cli *cli) {
    Context *context = &cli->context;
    int64_t wait_seconds = MCP_DEFAULT_WAIT_SECONDS, port = -1;
    if (!mcp_read_writes_flag(cli) || !cli_integer_flag(cli, "http", 0, UINT16_MAX, &port) ||
        !cli_integer_flag(cli, "max-rows", 1, CAPS_MAX_ROWS, &context->ceilings.max_rows) ||
        !cli_integer_flag(cli, "max-bytes", 1, CAPS_MAX_BYTES, &context->ceilings.max_bytes) ||
        !cli_integer_flag(cli, "wait", 1, QUEUE_LIFETIME_MS / 1000, &wait_seconds) || !cli_catch_interrupts(cli))
        return cli_finish(cli);
    context->refuses_uris = cli_flag(cli, "no-uri") != NULL;
    McpOptions options = { .context = context,
                           .is_compact = cli_flag(cli, "compact") != NULL,
                           .wait_ms = wait_seconds * 1000 };
    if (!context_keep_warm(context) || !pool_start_sweeping(context->pool))
        call_out_of_memory(&cli->call);
    else if (port < 0)
        mcp_run_on_streams(cli, options);
    else
        mcp_run_on_port(cli, options, (int)port);
    context_close(context);
    return cli_finish(cli);
}

const Command *mcp_command(void) {
    static const Flag flags[] = {
        { "http", "PORT", "Serve at /mcp on this port of 127.0.0.1, to those who bear AGENTDB_MCP_TOKEN.", 0 },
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
        .summary = "Serve the tools to an agent, over MCP",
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
