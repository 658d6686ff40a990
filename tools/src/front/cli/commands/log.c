/* agentdb log: the audit log, as a table for a person or as JSON lines for a program. */
#include "front/cli/commands.h"

#ifndef AGENTDB_OMIT_MAIN

#include "approval/queue.h"
#include "approval/search.h"
#include "base/clock.h"
#include "base/number.h"
#include "discover/discover.h"
#include "guard/classify.h"
#include "render/result.h"

#include <stdio.h>
#include <unistd.h>

enum { LOG_TABLE_LIMIT = 50, LOG_CELL_CHARS = 60 };

static Str log_member(const Json *record, const char *key) {
    return json_text(json_get(record, key));
}

/* ---- Flags */

/* A day, or a day and a time down to its hours, minutes or seconds. */
static bool log_is_iso_time(Str text) {
    static const char pattern[] = "0000-00-00T00:00:00";
    if (text.len < strlen("0000-00-00") || text.len >= sizeof pattern || char_is_digit(pattern[text.len]))
        return false;
    for (size_t i = 0; i < text.len; i++)
        if (pattern[i] == '0' ? !char_is_digit(text.ptr[i]) : text.ptr[i] != pattern[i])
            return false;
    return true;
}

static bool log_read_since(Call *call, const char *given, Str *since) {
    static const struct {
        const char *unit;
        int64_t seconds;
    } units[] = { { "s", 1 }, { "m", 60 }, { "h", 3600 }, { "d", 86400 }, { "w", 604800 } };
    Str text = str_of(given);
    *since = (Str){ text.ptr, text.len - str_ends_with(text, "Z") };
    if (!given || log_is_iso_time(*since))
        return true;
    int64_t count, now = clock_wall_ms() / 1000;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (str_ends_with(text, units[i].unit) && number_to_integer((Str){ text.ptr, text.len - 1 }, &count) &&
            count >= 0) {
            Buffer time = { .arena = &call->arena };
            clock_add_iso(&time, count < now / units[i].seconds ? (now - count * units[i].seconds) * 1000 : 0);
            *since = utf8_prefix(buffer_text(&time), strlen("0000-00-00T00:00:00"));
            return true;
        }
    return call_fail(call, ERROR_VALIDATION,
                     "Give an age such as 30m, 2h or 7d, or a time in UTC such as 2025-01-31 or 2025-01-31T09:30.",
                     "cannot understand --since \"%s\"", given);
}

static bool log_check_class(Call *call, const char *name) {
    for (StatementClass class = CLASS_READ; name && class <= CLASS_INVALID; class ++)
        if (strcmp(name, class_name(class)) == 0)
            return true;
    return !name ||
           call_fail(call, ERROR_VALIDATION, "The classes are read, unproven, write, destructive, script and invalid.",
                     "unknown class \"%s\"", name);
}

static bool log_read_format(Cli *cli, bool *is_table) {
    const char *format = cli_flag(cli, "format");
    *is_table = format ? strcmp(format, "table") == 0 : isatty(STDOUT_FILENO);
    return !format || *is_table || strcmp(format, "jsonl") == 0 ||
           call_fail(&cli->call, ERROR_VALIDATION, "The formats are table and jsonl.",
                     "cannot show the log in format \"%s\"", format);
}

static bool log_read_outcomes(Call *call, const char *given, unsigned *outcomes) {
    Names known = { 0 };
    for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        names_add(&call->arena, &known, outcome_name(outcome));
    Str rest = str_of(given);
    for (Str name; str_next_field(&rest, ',', &name);) {
        Outcome outcome = outcome_named(name);
        if (outcome == OUTCOME_COUNT)
            return call_fail(call, ERROR_VALIDATION,
                             arena_printf(&call->arena, "The outcomes are %s.", names_join(&call->arena, known, ", ")),
                             "unknown outcome \"%.*s\"", STR_ARG(name));
        *outcomes |= 1U << outcome;
    }
    return true;
}

static bool log_read_filters(Cli *cli, Search *search) {
    search->connection = cli_flag(cli, "connection");
    search->asker = cli_flag(cli, "asker");
    search->class = cli_flag(cli, "class");
    search->words = str_of(cli_flag(cli, "search"));
    search->is_phrase = true;
    search->only_writes = cli_flag(cli, "writes");
    search->only_problems = cli_flag(cli, "failed");
    Project project;
    if (cli_flag(cli, "here") && project_find(&cli->call, cli->context.folder, &project))
        search->project = project.root;
    int64_t limit = (int64_t)search->limit;
    bool is_read = call_ok(&cli->call) && cli_integer_flag(cli, "limit", 1, INT32_MAX, &limit) &&
                   log_check_class(&cli->call, search->class) &&
                   log_read_outcomes(&cli->call, cli_flag(cli, "outcome"), &search->outcomes) &&
                   log_read_since(&cli->call, cli_flag(cli, "since"), &search->since);
    search->limit = (size_t)limit;
    return is_read;
}

/* ---- Output, oldest first */

static Value log_text(Str text) {
    return (Value){ .kind = VALUE_TEXT, .text = text };
}

static Value log_number(const Json *number) {
    return json_is(number, JSON_NUMBER) ? (Value){ .kind = VALUE_INTEGER, .text = number->text } : log_text(STR(""));
}

/* On one line, with MongoDB's action and collection in front. */
static Str log_statement(Arena *arena, const Json *record) {
    Str whole = str_of(arena_printf(arena, "%s %s %s", log_member(record, "action").ptr,
                                    log_member(record, "collection").ptr, log_member(record, "statement").ptr));
    Buffer line = { .arena = arena };
    whole = str_trim(whole);
    for (size_t i = 0; i < whole.len; i++)
        if (!char_is_space(whole.ptr[i]))
            buffer_add_char(&line, whole.ptr[i]);
        else if (!char_is_space(whole.ptr[i - 1]))
            buffer_add_char(&line, ' ');
    return buffer_text(&line);
}

/* The record's own word, but for a failure that is not the whole truth. */
static Str log_outcome(const Json *record) {
    Outcome outcome = outcome_of(record);
    return outcome == OUTCOME_PARTIAL || outcome == OUTCOME_UNKNOWN ? str_of(outcome_title(outcome))
           : outcome == OUTCOME_DONE                                ? STR("ok")
                                                                    : log_member(record, "outcome");
}

static void log_add_row(RowSink *sink, Arena *arena, const Json *record) {
    const Value values[] = {
        log_text(utf8_prefix(log_member(record, "time"), strlen("0000-00-00T00:00:00"))),
        log_text(log_member(record, "asker")),
        log_text(log_member(record, json_get(record, "connection") ? "connection" : "driver")),
        log_text(log_member(record, "class")),
        log_text(log_member(record, "decision")),
        log_text(log_outcome(record)),
        log_number(outcome_count(record)),
        log_number(json_get(record, "elapsedMs")),
        log_text(log_statement(arena, record)),
    };
    sink->row(sink, values);
}

static void log_print_table(Cli *cli, const Found *found) {
    static const char *const titles[] = { "time (UTC)", "asker", "connection", "class",    "decision",
                                          "outcome",    "rows",  "ms",         "statement" };
    Column columns[COUNT_OF(titles)];
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        columns[i] = (Column){ .name = str_of(titles[i]) };
    Result table;
    result_start(&table, &cli->call,
                 (ResultOptions){ .format = FORMAT_TABLE, .max_cell_chars = LOG_CELL_CHARS, .wants_text = true });
    table.sink.columns(&table.sink, columns, COUNT_OF(columns));
    Arena scratch = { 0 };
    for (size_t i = found->count; i-- > 0 && call_ok(&cli->call); arena_reset(&scratch))
        log_add_row(&table.sink, &scratch, json_parse(&scratch, found->lines[i], NULL));
    cli->call.arena.exhausted |= scratch.exhausted;
    arena_free(&scratch);
    if (result_finish(&table))
        cli_print(cli, table.text);
}

static void log_print_lines(Cli *cli, const Found *found) {
    Buffer text = { .arena = &cli->call.arena };
    for (size_t i = found->count; i-- > 0 && call_ok(&cli->call);) {
        buffer_add(&text, found->lines[i]);
        buffer_add_char(&text, '\n');
        if (i == 0 || text.len >= BUFSIZ) {
            cli_print(cli, buffer_text(&text));
            text.len = 0;
        }
    }
}

static int log_run(Cli *cli) {
    bool is_table;
    if (!log_read_format(cli, &is_table))
        return cli_finish(cli);
    Search search = { .limit = is_table ? LOG_TABLE_LIMIT : 0 };
    if (!log_read_filters(cli, &search))
        return cli_finish(cli);
    Call look = { 0 }; /* which logs the requests of dead askers; the log is shown even if it fails */
    queue_list(&look, cli->context.state_folder, &(Waiting){ 0 });
    arena_free(&look.arena);
    Found found;
    if (!search_log(&cli->call, cli->context.state_folder, &search, &found))
        return cli_finish(cli);

    if (!is_table)
        log_print_lines(cli, &found);
    else if (found.count)
        log_print_table(cli, &found);
    else
        cli_tell(cli, STR("No statements were found in the log.\n"));
    if (found.next && !cli_flag(cli, "limit"))
        cli_tell(cli, STR("Earlier statements are left out. --limit shows more.\n"));
    return cli_finish(cli);
}

const Command *log_command(void) {
    static const Flag flags[] = {
        { "limit", "N", "Only the latest N (default: 50 in a table, otherwise all).", 'n' },
        { "since", "WHEN", "Only since an age (30m, 2h, 7d) or a time in UTC (2025-01-31T09:30).", 0 },
        { "connection", "NAME", "Only on that connection.", 'c' },
        { "asker", "NAME", "Only from that asker.", 0 },
        { "outcome", "OUTCOMES", "Only with one of these, such as done or partial,unknown.", 0 },
        { "class", "CLASS", "Only of that class.", 0 },
        { "writes", NULL, "Only what is not a read.", 0 },
        { "failed", NULL, "Only what was refused, failed or has not ended.", 0 },
        { "here", NULL, "Only from this project.", 0 },
        { "search", "TEXT", "Only records that hold the text, in any case.", 0 },
        { "format", "FORMAT", "table or jsonl (default: table on a terminal).", 0 },
        { 0 },
    };
    static const Command command = {
        .name = "log",
        .words = "",
        .summary = "Show the audit log",
        .details =
            "Lists every statement that agentdb was given, refused ones too, oldest first. Literals stand as "
            "?, and parameters, rows and passwords are never recorded. The outcome \"started\" marks a write "
            "that is still running, or whose process ended before it could record more; --outcome running finds those.",
        .examples =
            "agentdb log\nagentdb log --writes --outcome done --since 2h\nagentdb log --failed --here --format jsonl",
        .flags = flags,
        .run = log_run,
    };
    return &command;
}

#endif
