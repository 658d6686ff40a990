/* agentdb completion: a short script for each shell, and the answers that those scripts ask for. */
#include "front/cli/commands.h"

#ifndef AGENTDB_OMIT_MAIN

#include "base/text.h"
#include "front/cli/offers.h"

#include <stdio.h>

enum { COMPLETION_MAX_LINE = 1 << 16 };

static const char *const completion_for_bash[] = {
    /* embed: front/cli/completion/agentdb.bash */
    NULL,
};

static const char *const completion_for_zsh[] = {
    /* embed: front/cli/completion/agentdb.zsh */
    NULL,
};

static const char *const completion_for_fish[] = {
    /* embed: front/cli/completion/agentdb.fish */
    NULL,
};

static const struct {
    const char *shell;
    const char *const *script;
} completion_shells[] = {
    { "bash", completion_for_bash },
    { "zsh", completion_for_zsh },
    { "fish", completion_for_fish },
};

static bool completion_print_script(Cli *cli, const char *shell) {
    for (size_t i = 0; i < COUNT_OF(completion_shells); i++) {
        if (strcmp(shell, completion_shells[i].shell) != 0)
            continue;
        Buffer script = { .arena = &cli->call.arena };
        for (const char *const *piece = completion_shells[i].script; *piece; piece++)
            buffer_add_string(&script, *piece);
        return cli_print(cli, buffer_text(&script));
    }
    return call_fail(&cli->call, ERROR_VALIDATION, "Name bash, zsh or fish.", "cannot complete for the shell \"%s\"",
                     shell);
}

/* The line may hold a password, so it comes on standard input and not among the arguments. */
static bool completion_print_offers(Cli *cli) {
    char *line = arena_alloc(&cli->call.arena, COMPLETION_MAX_LINE);
    size_t len = line ? fread(line, 1, COMPLETION_MAX_LINE, stdin) : 0;
    if (len == COMPLETION_MAX_LINE)
        return call_fail(&cli->call, ERROR_VALIDATION, NULL, "cannot complete a line of 64 KiB or more");
    return call_ok(&cli->call) && cli_print(cli, cli_offers(&cli->call, cli->context, (Str){ line, len }));
}

static int completion_run(Cli *cli) {
    if (cli_flag(cli, "line"))
        completion_print_offers(cli);
    else if (cli->word_count)
        completion_print_script(cli, cli->words[0]);
    else
        call_fail(&cli->call, ERROR_VALIDATION, "Name bash, zsh or fish.", "the shell's name is missing");
    return cli_finish(cli);
}

const Command *completion_command(void) {
    static const Flag flags[] = {
        { "line", NULL, "For the scripts: read a command line from standard input, and print what may come next.", 0 },
        { 0 },
    };
    static const Command command = {
        .name = "completion",
        .words = "bash|zsh|fish",
        .summary = "Print a shell's script for completing with Tab",
        .details = "It completes commands, flags, their values and the names of this project's connections, and "
                   "connects to nothing. Put one of these lines in the shell's start-up file; in zsh, after compinit.",
        .examples = "eval \"$(agentdb completion bash)\"\n"
                    "eval \"$(agentdb completion zsh)\"\n"
                    "agentdb completion fish | source",
        .max_words = 1,
        .flags = flags,
        .run = completion_run,
    };
    return &command;
}

#endif
