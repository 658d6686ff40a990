#include "front/cli/parse.h"

#ifndef AGENTDB_OMIT_MAIN

#include "connection/uri.h"
#include "front/cli/commands.h"
#include "front/cli/flags.h"

static void cli_add_word(Cli *cli, const char *word) {
    const char **added = ARENA_PUSH(&cli->call.arena, cli->words, cli->word_count);
    if (added)
        *added = word;
}

/* Whether it is -x… or --name[=…]. A statement that starts with a comment, and a negative number, are not. */
static bool cli_is_flag(const char *argument) {
    if (argument[0] != '-' || argument[1] != '-')
        return argument[0] == '-' && char_is_letter(argument[1]);
    const char *end = argument + 2;
    while (char_is_letter(*end) || *end == '-' || *end == '_')
        end++;
    return char_is_letter(argument[2]) && (!*end || *end == '=');
}

/* value becomes what is attached to the flag, as in --name=value and -xvalue; its ptr is NULL if nothing is. */
static const Flag *cli_find_flag(Cli *cli, const KnownFlags *known, const char *argument, Str *value) {
    Arena *arena = &cli->call.arena;
    bool is_long = argument[1] == '-';
    Str name = { argument + 1, 1 };
    if (is_long ? !str_cut(str_of(argument + 2), '=', &name, value) : !(*value = str_of(argument + 2)).len)
        value->ptr = NULL;

    Nearest nearest = { .wanted = name };
    for (size_t i = 0; i < known->count; i++) {
        const Flag *flag = &known->items[i].flag;
        if (is_long ? str_is(name, flag->name) : flag->letter == name.ptr[0])
            return flag;
        if (is_long)
            nearest_offer(&nearest, str_of(flag->name));
    }
    call_fail(&cli->call, ERROR_VALIDATION,
              nearest.best.ptr ? arena_printf(arena, "Did you mean --%.*s?", STR_ARG(nearest.best))
                               : arena_printf(arena, "\"agentdb help %s\" lists the flags.", cli->command->name),
              "unknown flag \"%s%.*s\"", is_long ? "--" : "-", STR_ARG(name));
    return NULL;
}

/* Returns the arguments that follow the flag. */
static char **cli_take_flag(Cli *cli, const KnownFlags *known, char **arguments) {
    Str value;
    const Flag *flag = cli_find_flag(cli, known, *arguments++, &value);
    if (!flag)
        return arguments;
    if (!flag->value && value.ptr)
        call_fail(&cli->call, ERROR_VALIDATION, "Give it alone, or leave it out.", "--%s takes no value", flag->name);
    else if (flag->value && !value.ptr && !*arguments)
        call_fail(&cli->call, ERROR_VALIDATION, flag->help, "--%s needs a value (%s)", flag->name, flag->value);
    GivenFlag *given = call_ok(&cli->call) ? ARENA_PUSH(&cli->call.arena, cli->flags, cli->flag_count) : NULL;
    if (given)
        *given = (GivenFlag){ flag->name, !flag->value ? "true" : value.ptr ? value.ptr : *arguments++ };
    return arguments;
}

static bool cli_check_words(Cli *cli) {
    const Command *command = cli->command;
    if (cli->word_count >= command->min_words && cli->word_count <= command->max_words)
        return true;
    bool has_too_many = cli->word_count > command->max_words;
    const char *advice = "";
    if (has_too_many && command->tool)
        advice = uri_is_meant(str_of(cli->words[0])) ? "Put -c before the connection. "
                                                     : "Put quotes around anything that holds spaces. ";
    return call_fail(&cli->call, ERROR_VALIDATION,
                     arena_printf(&cli->call.arena, "%sUsage: agentdb %s %s", advice, command->name, command->words),
                     "too %s arguments for \"%s\"", has_too_many ? "many" : "few", command->name);
}

/* Only -C may stand before the command. Returns the command's place. */
static char **cli_find_command(Cli *cli, char **arguments) {
    while (arguments[0] && arguments[1] && strcmp(arguments[0], "-C") == 0)
        arguments += 2;
    Str name = str_of(*arguments);
    if (!*arguments || str_is(name, "--help") || str_is(name, "-h"))
        cli->command = help_command();
    else if (str_is(name, "--version") || str_is(name, "-V"))
        cli->command = version_command();
    else if (name.ptr[0] == '-')
        call_fail(&cli->call, ERROR_VALIDATION, "Put flags after it, as in: agentdb query -c shop \"SELECT 1\"",
                  "the command must come first");
    else
        cli->command = command_named(&cli->call, name);
    return arguments;
}

bool cli_parse(Cli *cli, char **arguments) {
    char **command_place = cli_find_command(cli, arguments);
    if (!cli->command)
        return false;
    KnownFlags known = cli_known_flags(&cli->call.arena, cli->command);
    for (bool takes_flags = true; *arguments && call_ok(&cli->call);) {
        bool ends_flags = takes_flags && strcmp(*arguments, "--") == 0;
        takes_flags &= !ends_flags;
        if (ends_flags || arguments == command_place)
            arguments++;
        else if (takes_flags && cli_is_flag(*arguments))
            arguments = cli_take_flag(cli, &known, arguments);
        else
            cli_add_word(cli, *arguments++);
    }
    if (cli_flag(cli, "help")) {
        cli->word_count = 0;
        cli_add_word(cli, cli->command->name);
        cli->command = help_command();
    }
    return call_ok(&cli->call) && cli_check_words(cli);
}

#endif
