#include "front/cli/cli.h"

#ifndef AGENTDB_OMIT_MAIN

#include "base/file.h"
#include "base/number.h"
#include "render/terminal.h"
#include "tool/answer.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

/* ---- Flags */

const char *cli_flag(const Cli *cli, const char *name) {
    for (size_t i = cli->flag_count; i-- > 0;)
        if (strcmp(cli->flags[i].name, name) == 0)
            return cli->flags[i].value;
    return NULL;
}

bool cli_integer_flag(Cli *cli, const char *name, int64_t min, int64_t max, int64_t *value) {
    const char *text = cli_flag(cli, name);
    return !text || (number_to_integer(str_of(text), value) && *value >= min && *value <= max) ||
           call_fail(&cli->call, ERROR_VALIDATION, "Correct it, and try again.",
                     "\"--%s\" must be a whole number from %lld to %lld", name, (long long)min, (long long)max);
}

/* ---- Signals. A handler can reach only static memory. */

static Cancel cli_cancel;
static volatile sig_atomic_t cli_caught_signal;

static void cli_end_by(int number) {
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static void cli_on_interrupt(int number) {
    if (cli_caught_signal)
        cli_end_by(number);
    int saved_errno = errno;
    cli_caught_signal = number;
    cancel_request(&cli_cancel);
    errno = saved_errno;
}

bool cli_catch_interrupts(Cli *cli) {
    static const int numbers[] = { SIGINT, SIGTERM, SIGHUP };
    if (cli->call.cancel)
        return true;
    if (!cancel_open(&cli_cancel))
        return call_fail(&cli->call, ERROR_INTERNAL, NULL, "could not open a pipe: %s",
                         error_system_text(&cli->call.arena, errno));
    cli->call.cancel = &cli_cancel;
    struct sigaction catching = { .sa_handler = cli_on_interrupt, .sa_flags = SA_RESTART }, inherited;
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (sigaction(numbers[i], &catching, &inherited) == 0 && inherited.sa_handler == SIG_IGN) /* by nohup */
            sigaction(numbers[i], &inherited, NULL);
    return true;
}

void cli_pass_signal_on(const Cli *cli) {
    if (cli_caught_signal || cli->has_lost_reader)
        cli_end_by(cli_caught_signal ? cli_caught_signal : SIGPIPE);
}

/* ---- The streams */

static bool cli_write_visibly(int fd, Str text) {
    Arena arena = { 0 };
    Buffer visible = { .arena = &arena };
    terminal_add_lines(&visible, text);
    errno = ENOMEM;
    bool is_written = !arena.exhausted && file_write_all(fd, buffer_text(&visible));
    int cause = errno;
    arena_free(&arena);
    errno = cause;
    return is_written;
}

bool cli_print(Cli *cli, Str text) {
    if (cli->prints_to_terminal ? cli_write_visibly(STDOUT_FILENO, text) : file_write_all(STDOUT_FILENO, text))
        return true;
    int cause = errno;
    cli->has_lost_reader = cause == EPIPE;
    call_fail(&cli->call, ERROR_INTERNAL, "The output is incomplete.", "could not write to standard output: %s",
              error_system_text(&cli->call.arena, cause));
    errno = cause;
    return false;
}

void cli_tell(Cli *cli, Str text) {
    if (text.len && !cli->has_lost_reader && !cli_write_visibly(STDERR_FILENO, text) && errno == ENOMEM)
        call_out_of_memory(&cli->call);
}

int cli_finish(Cli *cli) {
    if (call_ok(&cli->call))
        return 0;
    Buffer lines = { .arena = &cli->call.arena };
    answer_add_error(&lines, &cli->call.error);
    if (!cli->call.arena.exhausted)
        cli_tell(cli, buffer_text(&lines));
    if (!call_ok(&cli->call) && cli->call.arena.exhausted)
        (void)fprintf(stderr, "error (internal): out of memory\nhint: %s\n", call_memory_hint(&cli->call));
    return (int)cli->call.error.kind;
}

bool cli_read_bytes(Cli *cli, const char *path, const char *what, size_t limit, Str *text) {
    Call *call = &cli->call;
    bool is_input = strcmp(path, "-") == 0;
    int fd = is_input ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    bool is_read = fd >= 0 && file_read_all(&call->arena, fd, limit, text);
    int cause = errno;
    if (!is_input && fd >= 0)
        close(fd);
    if (!is_read && cause == EFBIG)
        return call_fail(call, ERROR_VALIDATION, "Split it into smaller ones.",
                         "%s is longer than the limit of %zu MiB", what, limit >> 20);
    if (!is_read)
        return call_fail(call, ERROR_VALIDATION, "Check the path.", "could not read %s from \"%s\": %s", what,
                         text_to_quote(&call->arena, str_of(path)), error_system_text(&call->arena, cause));
    *text = utf8_without_bom(*text);
    bool is_wide = str_starts_with(*text, "\xff\xfe") || str_starts_with(*text, "\xfe\xff");
    return !is_wide || call_fail(call, ERROR_VALIDATION, "Save it as UTF-8.", "%s is UTF-16, not UTF-8", what);
}

bool cli_read_text(Cli *cli, const char *path, const char *what, size_t limit, Str *text) {
    return cli_read_bytes(cli, path, what, limit, text) &&
           (utf8_is_valid(*text) ||
            call_fail(&cli->call, ERROR_VALIDATION, "Save it as UTF-8.", "%s is not valid UTF-8", what));
}

int cli_open_terminal(Cli *cli, const char *what) {
    int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);
    if (terminal < 0)
        call_fail(&cli->call, ERROR_POLICY, "Ask the user to run this command in their own terminal.",
                  "%s needs a terminal, and this process has none", what);
    return terminal;
}

bool cli_read_line(Call *call, int terminal, Str *line) {
    char *room = arena_alloc(&call->arena, CLI_MAX_LINE);
    ssize_t got = room && call_wait(call, terminal, POLLIN) ? read(terminal, room, CLI_MAX_LINE) : 0;
    *line = got > 0 ? (Str){ room, (size_t)got - (room[got - 1] == '\n') } : STR("");
    return call_ok(call);
}

bool cli_confirm(void *front, const char *consequence) {
    Cli *cli = front;
    Arena *arena = &cli->call.arena;
    int terminal = cli_open_terminal(cli, arena_printf(arena, "a change that %s", consequence));
    if (terminal < 0)
        return false;
    Buffer question = { .arena = arena };
    buffer_add(&question, STR("This "));
    terminal_add_line(&question, str_of(consequence));
    buffer_add(&question, STR(".\nGo ahead? [y/N] "));
    Str answer = STR("");
    if (call_ok(&cli->call) && file_write_all(terminal, buffer_text(&question)))
        cli_read_line(&cli->call, terminal, &answer);
    close(terminal);
    return str_is_nocase(str_trim(answer), "y") || str_is_nocase(str_trim(answer), "yes") ||
           call_fail(&cli->call, ERROR_POLICY, NULL, "not confirmed; nothing was changed");
}

#endif
