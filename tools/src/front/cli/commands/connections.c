/* add, remove, set and password: words and flags become a Change, and the terminal confirms it. */
#include "front/cli/commands.h"

#ifndef AGENTDB_OMIT_MAIN

#include "base/file.h"
#include "front/cli/flags.h"
#include "tool/manage/manage.h"

#include <errno.h>
#include <termios.h>
#include <unistd.h>

enum { CONNECTIONS_MAX_WORDS = 64 };

/* Ctrl-C only cancels the wait, so that the echo comes back whatever happens. */
static bool connections_read_unseen(Cli *cli, const char *prompt, struct termios usual, Str *secret) {
    struct termios quiet = usual;
    quiet.c_lflag = (quiet.c_lflag & ~(tcflag_t)ECHO) | ECHONL | ICANON;
    if (!cli_catch_interrupts(cli))
        return false;
    if (tcsetattr(STDIN_FILENO, TCSANOW, &quiet) != 0)
        return call_fail(&cli->call, ERROR_INTERNAL, "Pipe it to standard input.", "could not turn off the echo");
    file_write_all(STDERR_FILENO, str_of(prompt));
    cli_read_line(&cli->call, STDIN_FILENO, secret);
    tcsetattr(STDIN_FILENO, TCSANOW, &usual);
    return call_ok(&cli->call);
}

/* Typed without echo, or else all of standard input but its last line end. */
static bool connections_read_secret(Cli *cli, const char *prompt, Str *secret) {
    struct termios usual;
    if (tcgetattr(STDIN_FILENO, &usual) == 0)
        return connections_read_unseen(cli, prompt, usual, secret);
    if (!file_read_all(&cli->call.arena, STDIN_FILENO, CLI_MAX_LINE, secret))
        return call_fail(&cli->call, ERROR_VALIDATION, NULL, "could not read standard input: %s",
                         error_system_text(&cli->call.arena, errno));
    *secret = utf8_without_bom(*secret);
    secret->len -= str_ends_with(*secret, "\r\n") ? 2 : str_ends_with(*secret, "\n");
    return true;
}

/* The flags that name settings, and from the word at first on, KEY=VALUE or KEY VALUE. */
static bool connections_collect(Cli *cli, size_t first, Change *change) {
    Assignment *all = ARENA_ARRAY(&cli->call.arena, Assignment, cli->flag_count + cli->word_count);
    size_t count = 0;
    if (!all)
        return call_ok(&cli->call);
    KnownFlags keys = cli_assignment_flags(&cli->call.arena);
    for (size_t i = 0; i < keys.count; i++) {
        const char *key = keys.items[i].flag.name;
        if (cli_flag(cli, key))
            all[count++] = (Assignment){ str_of(key), str_of(cli_flag(cli, key)) };
    }
    for (size_t i = first; i < cli->word_count; i++, count++) {
        if (str_cut(str_of(cli->words[i]), '=', &all[count].key, &all[count].value))
            continue;
        if (++i == cli->word_count)
            return call_fail(&cli->call, ERROR_VALIDATION, "Write KEY=VALUE, or KEY= to unset it.",
                             "the last setting has no value");
        all[count].value = str_of(cli->words[i]);
    }
    change->assignments = all;
    change->assignment_count = count;
    return true;
}

static int connections_apply(Cli *cli, Change change) {
    const char *report;
    change.name = cli->words[0];
    change.confirm = cli_confirm;
    change.front = cli;
    if (call_ok(&cli->call) && manage_apply(&cli->call, &cli->context, &change, &report))
        cli_tell(cli, str_of(report));
    return cli_finish(cli);
}

static int connections_add(Cli *cli) {
    Change change = { .kind = CHANGE_ADD, .is_global = cli_flag(cli, "global") != NULL };
    change.uri = cli->word_count > 1 ? str_of(cli->words[1]) : STR("-");
    if (connections_collect(cli, 2, &change) && str_is(change.uri, "-"))
        connections_read_secret(cli, "URI (not shown): ", &change.uri);
    return connections_apply(cli, change);
}

static int connections_remove(Cli *cli) {
    return connections_apply(cli, (Change){ .kind = CHANGE_REMOVE });
}

static int connections_set(Cli *cli) {
    Change change = { .kind = CHANGE_SET };
    if (connections_collect(cli, 1, &change) && !change.assignment_count)
        call_fail(&cli->call, ERROR_VALIDATION, "Write KEY=VALUE after the name; \"agentdb help set\" lists the keys.",
                  "there is nothing to set");
    return connections_apply(cli, change);
}

static int connections_password(Cli *cli) {
    bool forgets = cli_flag(cli, "forget") != NULL, needs_none = cli_flag(cli, "none") != NULL;
    Change change = { .kind = forgets      ? CHANGE_FORGET_PASSWORD
                              : needs_none ? CHANGE_NO_PASSWORD
                                           : CHANGE_STORE_PASSWORD };
    if (cli->word_count > 1)
        call_fail(&cli->call, ERROR_VALIDATION, "Leave it out and type it when asked, or pipe it to standard input.",
                  "cannot take a password as an argument, which other users and the shell's history would see");
    else if (forgets && needs_none)
        call_fail(&cli->call, ERROR_VALIDATION, "Give only one of them.", "cannot take both --forget and --none");
    else if (change.kind == CHANGE_STORE_PASSWORD && manage_check_name(&cli->call, &cli->context, cli->words[0]))
        connections_read_secret(cli, "Password: ", &change.password);
    return connections_apply(cli, change);
}

const Command *add_command(void) {
    static const Flag flags[] = { { "global", NULL, "For every project, not just this one.", 0 }, { 0 } };
    static const Command command = {
        .name = "add",
        .words = "NAME [URI] [KEY=VALUE]...",
        .summary = "Save a connection under a name",
        .details = "Without a URI, or with -, it is read unseen from the terminal or from standard input. A password "
                   "in it goes to the system's store, never into a file. A new name for a known server starts from "
                   "that server's restrictions.",
        .examples = "agentdb add reports postgres://ana@db.internal/shop --writes deny\n"
                    "agentdb add notes ./notes.db\n"
                    "agentdb add ci mysql://app@127.0.0.1/shop --password-env DB_PASSWORD",
        .min_words = 1,
        .max_words = CONNECTIONS_MAX_WORDS,
        .flags = flags,
        .assigns = true,
        .run = connections_add,
    };
    return &command;
}

const Command *remove_command(void) {
    static const Command command = {
        .name = "remove",
        .words = "NAME",
        .summary = "Forget a saved connection, with its settings and password",
        .details = "A connection from the project's files stays, without what was saved for it. Where this lifts a "
                   "restriction, it must be confirmed at a terminal.",
        .examples = "agentdb remove reports",
        .min_words = 1,
        .max_words = 1,
        .run = connections_remove,
    };
    return &command;
}

const Command *set_command(void) {
    static const Command command = {
        .name = "set",
        .words = "NAME [KEY=VALUE]...",
        .summary = "Change a connection's settings, or fill in what is missing",
        .details = "Each flag is a KEY too, and an empty value unsets it. KEY+=VALUE adds to a list, and KEY-=VALUE "
                   "takes from it. A change that loosens or removes a setting, "
                   "moves the connection or names a password command must be confirmed at a terminal.",
        .examples = "agentdb set shop writes=deny maxRows=200\n"
                    "agentdb set shop mask+=users.email\n"
                    "agentdb set shop host=127.0.0.1 user=app\n"
                    "agentdb set shop --password-command 'pass show shop/db'",
        .min_words = 1,
        .max_words = CONNECTIONS_MAX_WORDS,
        .assigns = true,
        .run = connections_set,
    };
    return &command;
}

const Command *password_command(void) {
    static const Flag flags[] = {
        { "none", NULL, "The connection logs in without a password.", 0 },
        { "forget", NULL, "Take the password out of the store.", 0 },
        { 0 },
    };
    static const Command command = {
        .name = "password",
        .words = "NAME",
        .summary = "Keep a connection's password in the system's store",
        .details = "It is read unseen from the terminal, or from standard input. The store is the desktop's keyring, "
                   "the macOS keychain, or else the Linux kernel's keyring, which lasts until reboot.",
        .examples = "agentdb password shop\npass show shop/db | agentdb password shop",
        .min_words = 1,
        .max_words = 2, /* a second is refused here, where it is not quoted */
        .flags = flags,
        .run = connections_password,
    };
    return &command;
}

#endif
