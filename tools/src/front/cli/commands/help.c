/* agentdb help and version. */
#include "front/cli/commands.h"

#ifndef AGENTDB_OMIT_MAIN

#include "agentdb.h"
#include "front/cli/flags.h"

enum { HELP_WIDTH = 100, HELP_SUMMARY_COLUMN = 14, HELP_FLAG_COLUMN = 30 };

/* Starts a line with a label, and fills it and further lines with the text's words from that column on. */
static void help_add_entry(Buffer *out, Str label, size_t column, Str text) {
    buffer_add(out, label);
    size_t used = label.len;
    for (Str word; str_next_field(&text, ' ', &word);) {
        bool starts_text = used == label.len;
        if (starts_text ? column && used >= column : used + 1 + utf8_count(word) > HELP_WIDTH) {
            buffer_add_char(out, '\n');
            used = 0;
        }
        size_t gap = used < column ? column - used : used > 0;
        buffer_add_repeated(out, ' ', gap);
        buffer_add(out, word);
        used += gap + utf8_count(word);
    }
    buffer_add_char(out, '\n');
}

static void help_add_overview(Buffer *out) {
    buffer_add_string(
        out, "agentdb finds a project's databases and runs proven reads on them at once.\n"
             "A write needs --write, and by default waits for a person.\n\nUsage: agentdb COMMAND [FLAGS]\n\n");
    for (size_t i = 0; command_at(i); i++)
        help_add_entry(out, str_of(arena_printf(out->arena, "  %s", command_at(i)->name)), HELP_SUMMARY_COLUMN,
                       str_of(command_at(i)->summary));
    buffer_add_string(out, "\nStart with \"agentdb list\". \"agentdb help COMMAND\" gives flags and examples.\n"
                           "Exit status: 0 done, 1 database, 2 validation, 3 policy, 4 connection, 5 timeout, "
                           "6 internal,\nand with --strict 7 for a cut result.\n");
}

static void help_add_flag(Buffer *out, const Flag *flag) {
    Buffer label = { .arena = out->arena };
    if (flag->letter)
        buffer_printf(&label, "  -%c, --%s", flag->letter, flag->name);
    else
        buffer_printf(&label, "      --%s", flag->name);
    if (flag->value)
        buffer_printf(&label, " %s", flag->value);
    help_add_entry(out, buffer_text(&label), HELP_FLAG_COLUMN, str_of(flag->help));
}

static void help_add_command(Buffer *out, const Command *command) {
    buffer_printf(out, "Usage: agentdb %s%s%s\n\n%s.\n", command->name, *command->words ? " " : "", command->words,
                  command->summary);
    for (Str details = str_of(command->details), paragraph; str_next_field(&details, '\n', &paragraph);)
        if (paragraph.len) {
            buffer_add_char(out, '\n');
            help_add_entry(out, STR(""), 0, paragraph);
        }
    buffer_add_string(out, "\nFlags:\n");
    KnownFlags known = cli_known_flags(out->arena, command);
    for (size_t i = 0; i < known.count; i++)
        help_add_flag(out, &known.items[i].flag);
    buffer_add_string(out, "\nExamples:\n");
    for (Str examples = str_of(command->examples), line; str_next_field(&examples, '\n', &line);)
        buffer_printf(out, "  %.*s\n", STR_ARG(line));
}

static int help_run(Cli *cli) {
    Buffer out = { .arena = &cli->call.arena };
    const Command *command = cli->word_count ? command_named(&cli->call, str_of(cli->words[0])) : NULL;
    if (command)
        help_add_command(&out, command);
    else
        help_add_overview(&out);
    if (call_ok(&cli->call))
        cli_print(cli, buffer_text(&out));
    return cli_finish(cli);
}

const Command *help_command(void) {
    static const Command command = {
        .name = "help",
        .words = "[COMMAND]",
        .summary = "List the commands, or describe one",
        .examples = "agentdb help query",
        .max_words = 1,
        .run = help_run,
    };
    return &command;
}

static int version_run(Cli *cli) {
    cli_print(cli, STR("agentdb " AGENTDB_VERSION "\n"));
    return cli_finish(cli);
}

const Command *version_command(void) {
    static const Command command = {
        .name = "version",
        .words = "",
        .summary = "Print the version",
        .examples = "agentdb version",
        .run = version_run,
    };
    return &command;
}

#endif
