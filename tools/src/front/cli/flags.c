#include "front/cli/flags.h"

#ifndef AGENTDB_OMIT_MAIN

#include "connection/saved.h"

/* Where an argument's flags are not just its name in kebab case, with its own help. */
static const struct {
    const char *argument;
    Flag flag;
} cli_stand_ins[] = {
    { "query", { "file", "FILE", "Read the statement from a file.", 0 } },
    { "params",
      { "param", "VALUE", "Bind the next placeholder: a plain number, true, false, null, or else text. Repeatable.",
        0 } },
    { "params", { "params", "JSON", "Bind all placeholders from a JSON array.", 0 } },
    { "profile", { "connection", "NAME|URI", "A name from \"agentdb list\", a URI, or a SQLite file.", 'c' } },
    { "profile", { "profile", "NAME", "The same, always taken as a name or id.", 0 } },
    { "uri", { "uri", "URI", "The same, always taken as a URI or file.", 0 } },
    { "format",
      { "format", "FORMAT", "json, jsonl, csv, tsv, markdown or table (default: table on a terminal, else json).",
        0 } },
    { "format", { "raw", NULL, "In csv and tsv, put no ' before text that a spreadsheet would run.", 0 } },
    { "maxRows", { "max-rows", "N", "Rows to return (default 500).", 0 } },
    { "maxRows", { "all", NULL, "Lift the caps and the default timeout, and stream.", 0 } },
    { "readOnly", { "write", NULL, "Needed for anything but a proven read.", 0 } },
    { "readOnly", { "wait", "SECONDS", "Give up waiting for approval after this long (default 900).", 0 } },
};

static const Flag cli_answer_flags[] = {
    { "envelope", NULL, "Print the whole answer as JSON.", 0 },
    { "strict", NULL, "Exit with status 7 if the result was cut.", 0 },
    { 0 },
};

static const Flag cli_common_flags[] = {
    { "project", "DIR", "Work as if started in this folder.", 'C' },
    { "help", NULL, "Show this help.", 'h' },
    { 0 },
};

static void cli_know_flag(Arena *arena, KnownFlags *known, Flag flag, const Argument *argument) {
    for (size_t i = 0; i < known->count; i++)
        if (strcmp(known->items[i].flag.name, flag.name) == 0)
            return;
    KnownFlag *added = ARENA_PUSH(arena, known->items, known->count);
    if (added)
        *added = (KnownFlag){ flag, argument };
}

static void cli_know_flags(Arena *arena, KnownFlags *known, const Flag *flags) {
    for (; flags && flags->name; flags++)
        cli_know_flag(arena, known, *flags, NULL);
}

static void cli_know_argument(Arena *arena, KnownFlags *known, const Argument *argument) {
    static const char *const values[] = {
        [ARGUMENT_STRING] = "TEXT", [ARGUMENT_NAMES] = "TEXT",  [ARGUMENT_INTEGER] = "N", [ARGUMENT_BOOLEAN] = NULL,
        [ARGUMENT_CHOICE] = "WORD", [ARGUMENT_PARAMS] = "JSON", [ARGUMENT_JSON] = "JSON", [ARGUMENT_STATEMENT] = "TEXT",
    };
    const char *name = text_in_kebab_case(arena, argument->name);
    bool has_stand_in = false;
    for (size_t i = 0; i < COUNT_OF(cli_stand_ins); i++)
        if (strcmp(cli_stand_ins[i].argument, argument->name) == 0) {
            const Flag *flag = &cli_stand_ins[i].flag;
            cli_know_flag(arena, known, *flag, strcmp(flag->name, name) == 0 ? argument : NULL);
            has_stand_in = true;
        }
    if (has_stand_in)
        return;
    Buffer help = { .arena = arena };
    buffer_add_string(&help, argument->help);
    for (const char *const *choice = argument->choices ? argument->choices() : NULL; choice && *choice; choice++)
        buffer_printf(&help, "%s%s%s", choice == argument->choices() ? " One of: " : ", ", *choice,
                      choice[1] ? "" : ".");
    cli_know_flag(arena, known, (Flag){ name, values[argument->type], buffer_text(&help).ptr, 0 }, argument);
}

static bool cli_is_implied(const Command *command, const Argument *argument) {
    for (Str names = str_of(command->implied), name; str_next_field(&names, ' ', &name);)
        if (str_is(name, argument->name))
            return true;
    return false;
}

KnownFlags cli_assignment_flags(Arena *arena) {
    KnownFlags known = { 0 };
    Property property;
    for (size_t i = 0; saved_property_at(i, &property); i++)
        if (property.help)
            cli_know_flag(arena, &known,
                          (Flag){ text_in_kebab_case(arena, property.name), property.placeholder, property.help, 0 },
                          NULL);
    return known;
}

KnownFlags cli_known_flags(Arena *arena, const Command *command) {
    KnownFlags known = command->assigns ? cli_assignment_flags(arena) : (KnownFlags){ 0 };
    cli_know_flags(arena, &known, command->flags);
    if (command->tool) {
        for (const Argument *argument = command->tool()->arguments; argument->name; argument++)
            if (!cli_is_implied(command, argument))
                cli_know_argument(arena, &known, argument);
        cli_know_flags(arena, &known, cli_answer_flags);
    }
    cli_know_flags(arena, &known, cli_common_flags);
    return known;
}

#endif
