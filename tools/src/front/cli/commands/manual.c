/* agentdb manual: the manual page, whose commands and flags come from the tables that help reads. */
#include "front/cli/commands.h"

#ifndef AGENTDB_OMIT_MAIN

#include "base/text.h"
#include "front/cli/flags.h"

static const char *const manual_template[] = {
    /* embed lines: front/cli/manual.roff */
    NULL,
};

/* So that no text is taken for a request, and what is copied from the page can be typed. */
static void manual_add_text(Buffer *page, Str text) {
    static const char *const escapes[128] = {
        ['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq", ['"'] = "\\(dq",
        ['`'] = "\\(ga", ['~'] = "\\(ti", ['^'] = "\\(ha",
    };
    if (str_starts_with(text, "."))
        buffer_add(page, STR("\\&"));
    while (text.len) {
        uint32_t code = 0;
        size_t len = utf8_decode(text, &code);
        if (code >= COUNT_OF(escapes))
            buffer_printf(page, "\\[u%04X]", (unsigned)code);
        else
            buffer_add(page, escapes[code] ? str_of(escapes[code]) : (Str){ text.ptr, len });
        text = str_skip(text, len ? len : 1);
    }
}

static void manual_add(Buffer *page, const char *before, const char *text, const char *after) {
    buffer_add_string(page, before);
    manual_add_text(page, str_of(text));
    buffer_add_string(page, after);
}

static void manual_add_lines(Buffer *page, const char *before_each, const char *text) {
    for (Str rest = str_of(text), line; str_next_field(&rest, '\n', &line);)
        if (line.len)
            manual_add(page, before_each, arena_string(page->arena, line), "\n");
}

static void manual_add_flag(Buffer *page, const Flag *flag) {
    buffer_add(page, STR(".TP\n"));
    if (flag->letter)
        buffer_printf(page, "\\fB\\-%c\\fR, ", flag->letter);
    manual_add(page, "\\fB\\-\\-", flag->name, "\\fR");
    if (flag->value)
        manual_add(page, " \\fI", flag->value, "\\fR");
    manual_add(page, "\n", flag->help, "\n");
}

static bool manual_is_common(Arena *arena, const Flag *flag) {
    KnownFlags common = cli_known_flags(arena, &(Command){ .name = "" });
    for (size_t i = 0; i < common.count; i++)
        if (strcmp(common.items[i].flag.name, flag->name) == 0)
            return true;
    return false;
}

static void manual_add_command(Buffer *page, const Command *command) {
    manual_add(page, ".SS \"agentdb ", command->name, *command->words ? " " : "");
    manual_add(page, "", command->words, "\"\n");
    manual_add(page, "", command->summary, ".\n");
    manual_add_lines(page, ".PP\n", command->details);

    KnownFlags flags = cli_known_flags(page->arena, command);
    for (size_t i = 0; i < flags.count; i++)
        if (!manual_is_common(page->arena, &flags.items[i].flag))
            manual_add_flag(page, &flags.items[i].flag);
    if (command->examples) {
        buffer_add(page, STR(".PP\n.RS 4\n.nf\n"));
        manual_add_lines(page, "", command->examples);
        buffer_add(page, STR(".fi\n.RE\n"));
    }
}

static void manual_add_commands(Buffer *page) {
    for (size_t i = 0; command_at(i); i++)
        manual_add_command(page, command_at(i));
}

static void manual_add_common_flags(Buffer *page) {
    KnownFlags flags = cli_known_flags(page->arena, &(Command){ .name = "" });
    for (size_t i = 0; i < flags.count; i++)
        manual_add_flag(page, &flags.items[i].flag);
}

static int manual_run(Cli *cli) {
    Buffer page = { .arena = &cli->call.arena };
    for (const char *const *line = manual_template; *line; line++) {
        if (strcmp(*line, "@COMMANDS@\n") == 0)
            manual_add_commands(&page);
        else if (strcmp(*line, "@COMMON_FLAGS@\n") == 0)
            manual_add_common_flags(&page);
        else
            buffer_add_string(&page, *line);
    }
    if (call_ok(&cli->call))
        cli_print(cli, buffer_text(&page));
    return cli_finish(cli);
}

const Command *manual_command(void) {
    static const Command command = {
        .name = "manual",
        .words = "",
        .summary = "Print the manual page, for man to show",
        .examples = "agentdb manual | man -l -\nagentdb manual > ~/.local/share/man/man1/agentdb.1",
        .run = manual_run,
    };
    return &command;
}

#endif
