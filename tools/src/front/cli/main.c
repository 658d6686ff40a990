#include "front/cli/parse.h"

#ifndef AGENTDB_OMIT_MAIN

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

/* Were a standard stream closed, a database file or socket would get its number, and then our output. */
static void main_occupy_standard_streams(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            (void)open("/dev/null", O_RDONLY);
}

static bool main_enter_project(Cli *cli) {
    const char *folder = cli_flag(cli, "project");
    return !folder || chdir(folder) == 0 ||
           call_fail(&cli->call, ERROR_VALIDATION, "-C takes a folder; a connection goes after -c.",
                     "could not enter \"%s\": %s", text_to_quote(&cli->call.arena, str_of(folder)),
                     error_system_text(&cli->call.arena, errno));
}

int main(int count, char **arguments) {
    /* A write that fails is reported where it is made, after the work on the server has been stopped. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    main_occupy_standard_streams();

    Cli cli = { .call.speaks_flags = true, .prints_to_terminal = isatty(STDOUT_FILENO) };
    bool is_ready = cli_parse(&cli, arguments + (count > 0)) && main_enter_project(&cli) &&
                    context_read_environment(&cli.call, &cli.context);
    int status = is_ready ? cli.command->run(&cli) : cli_finish(&cli);
    cli_pass_signal_on(&cli);
    arena_free(&cli.call.arena);
    return status;
}

#endif
