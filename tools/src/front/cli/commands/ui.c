/* agentdb ui: serves the page, and tells its secret address to the controlling terminal alone. */
#include "front/cli/commands.h"

#ifndef AGENTDB_OMIT_MAIN

#include "approval/origin.h"
#include "base/file.h"
#include "front/page/ui.h"
#include "tool/resolve_known.h"

#include <errno.h>
#include <unistd.h>

static bool ui_make_secret(Call *call, Ui *ui) {
    ui->secret = file_random_hex(&call->arena, UI_SECRET_BYTES);
    if (!ui->secret)
        return call_fail(call, ERROR_INTERNAL, NULL, "could not get random bytes: %s",
                         error_system_text(&call->arena, errno));
    return call_ok(call);
}

/* Starting in a project counts as using it. Starting anywhere else leaves the page with the last one used. */
static bool ui_choose_first_project(Call *call, Ui *ui) {
    Project project;
    Discovery found;
    if (!ui->first->state_folder)
        return call_fail(call, ERROR_VALIDATION, "Set HOME or AGENTDB_HOME.", "there is no state folder to watch");
    if (!known_discover(call, ui->first, &project, &found))
        return false;
    ui->first_root = project.root;
    if (found.count || ui->first->folder)
        origin_note_use(&call->arena, ui->first->state_folder, project.root);
    return true;
}

static bool ui_announce(Call *call, int terminal, int port, const Ui *ui) {
    const char *text = arena_printf(&call->arena,
                                    "The page is at\n\n    http://127.0.0.1:%d/%s/\n\n"
                                    "Whoever has this address can approve writes, so do not give it to an agent.\n"
                                    "Ctrl-C stops the page.\n",
                                    port, ui->secret);
    return call_ok(call) && (file_write_all(terminal, str_of(text)) ||
                             call_fail(call, ERROR_INTERNAL, NULL, "could not write to the terminal: %s",
                                       error_system_text(&call->arena, errno)));
}

static void ui_serve(Cli *cli, int terminal, int port) {
    Call *call = &cli->call;
    Ui ui = { .first = &cli->context, .lock = PTHREAD_MUTEX_INITIALIZER };
    if (!ui_choose_first_project(call, &ui) || !ui_make_secret(call, &ui) || !cli_catch_interrupts(cli))
        return;
    int listener = http_listen(call, &port);
    if (listener < 0)
        return;
    HttpSite site = ui_site(&ui);
    if (ui_announce(call, terminal, port, &ui))
        http_serve(call, listener, &site);
    close(listener);
    ui_close_projects(&ui);
}

static int ui_run(Cli *cli) {
    int64_t port = 0;
    int terminal = cli_integer_flag(cli, "port", 0, UINT16_MAX, &port) ? cli_open_terminal(cli, "ui") : -1;
    if (terminal >= 0) {
        ui_serve(cli, terminal, (int)port);
        close(terminal);
    }
    return cli_finish(cli);
}

const Command *ui_command(void) {
    static const Flag flags[] = {
        { "port", "N", "Listen on this port of 127.0.0.1 (default: a free one).", 'p' },
        { 0 },
    };
    static const Command command = {
        .name = "ui",
        .words = "",
        .summary = "Serve a page for approvals, tables and queries",
        .details = "The page shows waiting requests with Execute and Decline, tables, a query box, connections, the "
                   "audit log and the health checks. It follows the project in which agentdb was last used. Its "
                   "address holds a secret that "
                   "is new at each start, and is printed only on the controlling terminal.",
        .examples = "agentdb ui\nagentdb ui --port 7433",
        .flags = flags,
        .run = ui_run,
    };
    return &command;
}

#endif
