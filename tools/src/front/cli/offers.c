#include "front/cli/offers.h"

#ifndef AGENTDB_OMIT_MAIN

#include "base/text.h"
#include "front/cli/flags.h"
#include "tool/resolve.h"

#include <stdlib.h>

/* Names come from the project's files, and what is offered is typed into a shell. */
#define OFFERS_NEED_NO_QUOTES "_-./:=@+,"

typedef struct {
    Call *call;
    Context context;
    const Command *command;
    KnownFlags flags;
    Str word;          /* the one being typed */
    Str head;          /* its "--flag=" or "key=", which every offer repeats */
    const char *paths; /* that fit here */
    Buffer lines;
} Offers;

/* ---- Offering */

/* Of the meaning, only the first sentence is shown. */
static void offers_add(Offers *offers, Str word, const char *meaning) {
    Str whole = str_of(arena_printf(&offers->call->arena, "%.*s%.*s", STR_ARG(offers->head), STR_ARG(word)));
    if (!str_is_word(whole, OFFERS_NEED_NO_QUOTES) || !str_starts_with(whole, offers->word.ptr))
        return;
    const char *stop = strstr(meaning, ". ");
    size_t len = stop ? (size_t)(stop - meaning) : strlen(meaning) - str_ends_with(str_of(meaning), ".");
    buffer_printf(&offers->lines, "%s%s%.*s\n", whole.ptr, len ? "\t" : "", (int)len, meaning);
}

static void offers_add_commands(Offers *offers) {
    for (size_t i = 0; command_at(i); i++)
        offers_add(offers, str_of(command_at(i)->name), command_at(i)->summary);
}

static void offers_add_tools(Offers *offers) {
    for (size_t i = 0; tool_at(i); i++)
        offers_add(offers, str_of(tool_at(i)->name), tool_at(i)->title);
}

static void offers_add_connections(Offers *offers) {
    Call search = { 0 }; /* a project that cannot be read has no names to offer, and that is no failure */
    Discovery found;
    bool has_found = resolve_all(&search, &offers->context, &found);
    for (size_t i = 0; has_found && i < found.count; i++) {
        const Profile *profile = &found.profiles[i];
        const char *name = str_is_word(str_of(profile->name), OFFERS_NEED_NO_QUOTES) ? profile->name : profile->id;
        offers_add(offers, str_of(name), engine_title(profile->target.engine));
    }
    arena_free(&search.arena);
}

static void offers_add_files(Offers *offers) {
    offers->paths = "files";
}

static void offers_add_folders(Offers *offers) {
    offers->paths = "folders";
}

static void offers_add_flags(Offers *offers) {
    for (size_t i = 0; i < offers->flags.count; i++) {
        const Flag *flag = &offers->flags.items[i].flag;
        offers_add(offers, str_of(arena_printf(&offers->call->arena, "--%s", flag->name)), flag->help);
    }
}

static void offers_add_keys(Offers *offers) {
    Arena *arena = &offers->call->arena;
    KnownFlags keys = cli_assignment_flags(arena);
    for (size_t i = 0; i < keys.count; i++)
        offers_add(offers, str_of(arena_printf(arena, "%s=", keys.items[i].flag.name)), keys.items[i].flag.help);
}

/* ---- Values */

/* What help's placeholders stand for. A URI may be the path of a SQLite file. */
static const struct {
    const char *placeholder;
    void (*add)(Offers *);
} offers_placeholders[] = {
    { "COMMAND", offers_add_commands }, { "TOOL", offers_add_tools }, { "NAME", offers_add_connections },
    { "KEY=VALUE", offers_add_keys },   { "FILE", offers_add_files }, { "URI", offers_add_files },
    { "DIR", offers_add_folders },
};

/* As help shows it: "FILE", "NAME|URI" or "allow|ask|deny". */
static void offers_add_placeholder(Offers *offers, Str placeholder) {
    for (Str choice; str_next_field(&placeholder, '|', &choice);) {
        if (choice.len && *choice.ptr != char_upper(*choice.ptr))
            offers_add(offers, choice, "");
        for (size_t i = 0; i < COUNT_OF(offers_placeholders); i++)
            if (str_is(choice, offers_placeholders[i].placeholder))
                offers_placeholders[i].add(offers);
    }
}

static bool offers_add_choices(Offers *offers, const Argument *argument) {
    if (!argument || !argument->choices)
        return false;
    for (const char *const *choice = argument->choices(); *choice; choice++)
        offers_add(offers, str_of(*choice), "");
    return true;
}

/* A flag's help may open with its values, as in "table or jsonl (default: table)". */
static bool offers_add_listed(Offers *offers, const char *help) {
    const char *letters = "abcdefghijklmnopqrstuvwxyz-", *at = help + strspn(help, letters);
    while (strncmp(at, ", ", 2) == 0)
        at += 2 + strspn(at + 2, letters);
    if (at == help || strncmp(at, " or ", 4) != 0)
        return false;
    Str list = { help, (size_t)(at - help) };
    for (Str value; str_next_field(&list, ',', &value);)
        offers_add(offers, str_trim(value), "");
    offers_add(offers, (Str){ at + 4, strspn(at + 4, letters) }, "");
    return true;
}

static void offers_add_values(Offers *offers, const KnownFlag *known) {
    const Flag *flag = &known->flag;
    if (!flag->value || offers_add_choices(offers, known->argument) || offers_add_listed(offers, flag->help))
        return;
    /* --database NAME names no connection, and --password-command COMMAND none of our commands. */
    bool is_foreign =
        str_is(str_of(flag->value), "COMMAND") ||
        (str_is(str_of(flag->value), "NAME") && flag->letter != 'c' && strcmp(flag->name, "profile") != 0);
    if (!is_foreign)
        offers_add_placeholder(offers, str_of(flag->value));
}

/* The command's word at a position, from its usage: "NAME [URI] [KEY=VALUE]...". */
static void offers_add_positional(Offers *offers, size_t position) {
    Str usage = str_of(offers->command->words), shown;
    while (str_starts_with(usage, "[-")) { /* a flag worth showing there */
        str_next_field(&usage, ']', &shown);
        usage = str_trim(usage);
    }
    for (size_t i = 0; str_next_field(&usage, ' ', &shown); i++) {
        if (i != position && !(i < position && str_ends_with(shown, "...")))
            continue;
        str_take(&shown, "[");
        shown.len = strcspn(shown.ptr, "]. ");
        const Argument *argument = offers->command->tool ? offers->command->tool()->arguments : NULL;
        while (argument && argument->name && !str_is_nocase(shown, argument->name))
            argument++;
        if (!offers_add_choices(offers, argument))
            offers_add_placeholder(offers, shown);
    }
}

/* ---- Reading the line */

typedef struct {
    Str *items; /* each ends in NUL; the last is being typed, and may be empty */
    size_t count;
} OffersWords;

static Str offers_next_word(Arena *arena, Str *line) {
    Buffer word = { .arena = arena };
    size_t at = 0;
    for (char quote = 0; at < line->len && (quote || !char_is_space(line->ptr[at])); at++) {
        char c = line->ptr[at];
        if (c == '\\' && quote != '\'' && at + 1 < line->len)
            buffer_add_char(&word, line->ptr[++at]);
        else if (quote ? c == quote : c == '\'' || c == '"')
            quote = (char)(quote ? 0 : c);
        else
            buffer_add_char(&word, c);
    }
    *line = str_skip(*line, at);
    return buffer_text(&word);
}

static OffersWords offers_split(Arena *arena, Str line) {
    OffersWords words = { 0 };
    do {
        while (line.len && char_is_space(*line.ptr))
            line = str_skip(line, 1);
        Str *word = ARENA_PUSH(arena, words.items, words.count);
        if (!word)
            break;
        *word = offers_next_word(arena, &line);
    } while (line.len);
    return words;
}

static const Command *offers_find_command(Str name) {
    size_t i = 0;
    while (command_at(i) && !str_is(name, command_at(i)->name))
        i++;
    return command_at(i);
}

/* By "--name" or "-n"; NULL if there is none. */
static const KnownFlag *offers_find_flag(const Offers *offers, Str spelling) {
    for (size_t i = 0; i < offers->flags.count; i++) {
        const Flag *flag = &offers->flags.items[i].flag;
        if (str_starts_with(spelling, "--") ? str_is(str_skip(spelling, 2), flag->name)
                                            : spelling.len == 2 && spelling.ptr[1] == flag->letter)
            return &offers->flags.items[i];
    }
    return NULL;
}

/* The shell has not yet expanded the word. */
static void offers_note_value(Offers *offers, const KnownFlag *known, Str value) {
    if (known->flag.letter != 'C')
        return;
    const char *home = getenv("HOME");
    bool is_in_home = home && str_take(&value, "~/");
    offers->context.folder = is_in_home ? arena_printf(&offers->call->arena, "%s/%s", home, value.ptr) : value.ptr;
}

/* Returns the flag if the next word is its value. */
static const KnownFlag *offers_note_flag(Offers *offers, Str word) {
    Str name, value;
    bool has_value = str_cut(word, '=', &name, &value);
    const KnownFlag *known = offers_find_flag(offers, name);
    if (known && has_value)
        offers_note_value(offers, known, value);
    return known && known->flag.value && !has_value ? known : NULL;
}

/* Offers for the word being typed, which is no flag's separate value. */
static void offers_add_word(Offers *offers, size_t position) {
    Str name, value;
    bool is_flag = str_starts_with(offers->word, "-");
    if (!str_cut(offers->word, '=', &name, &value)) {
        if (is_flag)
            offers_add_flags(offers);
        else
            offers_add_positional(offers, position);
        return;
    }
    const char *spelling = arena_printf(&offers->call->arena, "%s%.*s", is_flag ? "" : "--", STR_ARG(name));
    const KnownFlag *known = offers_find_flag(offers, str_of(spelling));
    offers->head = (Str){ name.ptr, name.len + 1 };
    if (known && (is_flag || strstr(offers->command->words, "KEY=VALUE")))
        offers_add_values(offers, known);
}

static void offers_set_command(Offers *offers, const Command *command) {
    offers->command = command;
    offers->flags = cli_known_flags(&offers->call->arena, command);
}

/* words are those between the program's name and the one being typed. */
static void offers_add_after(Offers *offers, const Str *words, size_t count) {
    static const Command undecided = { .words = "COMMAND" };
    offers_set_command(offers, &undecided);
    const KnownFlag *awaiting = NULL;
    size_t position = 0;
    for (size_t i = 0; i < count; i++) {
        if (awaiting) {
            offers_note_value(offers, awaiting, words[i]);
            awaiting = NULL;
        } else if (words[i].len > 1 && *words[i].ptr == '-') {
            awaiting = offers_note_flag(offers, words[i]);
        } else if (offers->command != &undecided) {
            position++;
        } else {
            const Command *command = offers_find_command(words[i]);
            if (!command)
                return;
            offers_set_command(offers, command);
        }
    }
    if (awaiting)
        offers_add_values(offers, awaiting);
    else
        offers_add_word(offers, position);
}

Str cli_offers(Call *call, Context context, Str line) {
    Offers offers = { call, context, .word = STR(""), .head = STR(""), .paths = "none", .lines.arena = &call->arena };
    OffersWords words = offers_split(&call->arena, line);
    if (words.count > 1) {
        offers.word = words.items[words.count - 1];
        offers_add_after(&offers, words.items + 1, words.count - 2);
    }
    const char *word = str_is_word(offers.word, OFFERS_NEED_NO_QUOTES) ? offers.word.ptr : "";
    return str_of(arena_printf(&call->arena, "%s\t%s\n%s", offers.paths, word, buffer_text(&offers.lines).ptr));
}

#endif
