#include "front/cli/tool.h"

#ifndef AGENTDB_OMIT_MAIN

#include "approval/queue.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/number.h"
#include "connection/uri.h"
#include "front/cli/flags.h"
#include "tool/answer.h"

#include <stdio.h>
#include <unistd.h>

enum { CLI_DEFAULT_MAX_ROWS = 500, CLI_STATUS_CUT = 7, CLI_PROGRESS_AFTER_MS = 500, CLI_PROGRESS_EVERY_MS = 200 };

/* ---- Flags as arguments */

/* JSON would replace the bytes, and so change what the user meant. */
static void cli_require_utf8(Cli *cli, const char *text) {
    if (!utf8_is_valid(str_of(text)))
        call_fail(&cli->call, ERROR_VALIDATION, "Send text as UTF-8, and bytes in the engine's own hex form.",
                  "an argument is not valid UTF-8");
}

static bool cli_is_plain_integer(Str text) {
    NumberText digits;
    int64_t integer;
    return number_to_integer(text, &integer) && str_equal(text, number_from_integer(&digits, integer));
}

/* A number only where no digit would be lost by it, so that 007 and 1.10 stay text. */
static void cli_add_param(Buffer *arguments, Str text) {
    NumberText digits;
    double real;
    bool is_literal = cli_is_plain_integer(text) || str_is(text, "true") || str_is(text, "false") ||
                      str_is(text, "null") ||
                      (number_to_double(text, &real) && str_equal(text, number_from_double(&digits, real)));
    json_add_comma(arguments);
    if (is_literal)
        buffer_add(arguments, text);
    else
        json_add_string(arguments, text);
}

static void cli_add_params(Cli *cli, Buffer *arguments) {
    json_open_array(arguments, "params");
    for (size_t i = 0; i < cli->flag_count; i++)
        if (strcmp(cli->flags[i].name, "param") == 0)
            cli_add_param(arguments, str_of(cli->flags[i].value));
    buffer_add_char(arguments, ']');
}

/* A value of the wrong kind goes as a string, which the tool then refuses in its own words. */
static void cli_add_argument(Buffer *arguments, const Argument *argument, Str text) {
    int64_t integer;
    json_add_key(arguments, argument->name);
    if (argument->type == ARGUMENT_INTEGER && number_to_integer(text, &integer))
        buffer_add_integer(arguments, integer);
    else if (argument->type == ARGUMENT_BOOLEAN ||
             (argument->type == ARGUMENT_PARAMS && json_is(json_parse(arguments->arena, text, NULL), JSON_ARRAY)))
        buffer_add(arguments, text);
    else
        json_add_string(arguments, text);
}

Buffer cli_arguments(Cli *cli) {
    Buffer arguments = { .arena = &cli->call.arena };
    for (size_t i = 0; i < cli->word_count; i++)
        cli_require_utf8(cli, cli->words[i]);
    for (size_t i = 0; i < cli->flag_count; i++)
        cli_require_utf8(cli, cli->flags[i].value);

    buffer_add_char(&arguments, '{');
    KnownFlags known = cli_known_flags(arguments.arena, cli->command);
    for (const KnownFlag *each = known.items; each < known.items + known.count; each++)
        if (each->argument && cli_flag(cli, each->flag.name))
            cli_add_argument(&arguments, each->argument, str_of(cli_flag(cli, each->flag.name)));
    const char *connection = cli_flag(cli, "connection");
    json_add_string_member(&arguments, uri_is_meant(str_of(connection)) ? "uri" : "profile", connection);
    if (cli_flag(cli, "write"))
        json_add_boolean_member(&arguments, "readOnly", false);
    if (cli_flag(cli, "param"))
        cli_add_params(cli, &arguments);
    return arguments;
}

void cli_add_statement(Cli *cli, Buffer *arguments, const char *word) {
    const char *file = cli_flag(cli, "file");
    Str text = str_of(word);
    if (!word == !file)
        call_fail(&cli->call, ERROR_VALIDATION, "Give it as one argument, or - for standard input, or --file FILE.",
                  word ? "cannot take both a statement and --file" : "no statement is given");
    else if (file || str_is(text, "-"))
        cli_read_text(cli, file ? file : "-", "the statement", STATEMENT_MAX_BYTES, &text);
    json_add_text_member(arguments, "query", call_ok(&cli->call) ? text : STR(""));
}

/* ---- While the job runs */

static void cli_on_queued(Job *job, const char *id, Str request) {
    (void)request;
    cli_tell(job->caller.front,
             str_of(arena_printf(&job->call.arena,
                                 "waiting: the user must approve this (request %s). Ask the user to answer with "
                                 "\"agentdb approve\" in their own terminal, or on the page of \"agentdb ui\".\n",
                                 id)));
}

static bool cli_progress_is_due(Cli *cli) {
    int64_t now = cli->progress_due ? clock_steady_ms() : 0;
    if (!cli->progress_due || now < cli->progress_due)
        return false;
    cli->progress_due = now + CLI_PROGRESS_EVERY_MS;
    return (cli->shows_progress = true);
}

static void cli_show_statements(void *front, size_t done, size_t count) {
    if (cli_progress_is_due(front))
        (void)fprintf(stderr, "\r%zu of %zu statements", done, count);
}

static bool cli_write_piece(void *front, Str piece, size_t rows_so_far) {
    Cli *cli = front;
    if (cli->prints_to_terminal && cli->shows_progress)
        cli->shows_progress = !file_write_all(STDERR_FILENO, STR("\r\033[K"));
    else if (!cli->prints_to_terminal && cli_progress_is_due(cli))
        (void)fprintf(stderr, "\r%zu rows", rows_so_far);
    return cli_print(cli, piece);
}

Job cli_job(Cli *cli, const Tool *tool, const Json *arguments) {
    int64_t wait_seconds = 0;
    cli_integer_flag(cli, "wait", 1, QUEUE_LIFETIME_MS / 1000, &wait_seconds);
    cli_catch_interrupts(cli);
    call_ok(&cli->call);
    return (Job){
        .call = { .error = cli->call.error, .cancel = cli->call.cancel, .speaks_flags = true },
        .context = &cli->context,
        .tool = tool,
        .arguments = arguments,
        .caller = { .front = cli,
                    .wants_text = true,
                    .approver = { .on_queued = cli_on_queued, .wait_ms = wait_seconds * 1000 } },
    };
}

/* ---- The answer */

static void cli_print_text(Cli *cli, Job *job) {
    Str text = job->answer.text;
    bool is_json_rows = job->tool->gives_rows && strcmp(answer_format(job), "json") == 0;
    if (cli_print(cli, text) && (is_json_rows || (text.len && !str_ends_with(text, "\n"))))
        cli_print(cli, STR("\n"));
}

int cli_end_job(Cli *cli, Job *job, bool as_envelope) {
    Buffer out = { .arena = &cli->call.arena };
    bool is_ok = call_ok(&job->call);
    int status = !is_ok                                                ? (int)job->call.error.kind
                 : job->answer.limit_reason && cli_flag(cli, "strict") ? CLI_STATUS_CUT
                                                                       : 0;
    cli->call.error = (Error){ .kind = ERROR_NONE }; /* the job has taken it over */
    if (cli->shows_progress)
        file_write_all(STDERR_FILENO, STR("\r\033[K"));
    if (as_envelope) {
        answer_add_json(&out, job);
        buffer_add_char(&out, '\n');
        cli_print(cli, buffer_text(&out));
    } else {
        if (is_ok)
            cli_print_text(cli, job);
        answer_add_notices(&out, job);
        cli_tell(cli, buffer_text(&out));
    }
    cli->call.effect = job->call.effect;
    if (is_ok && job->call.effect == EFFECT_COMMITTED && !call_ok(&cli->call))
        cli->call.error.hint = CALL_HINT_COMMITTED;
    job_end(job);
    return call_ok(&cli->call) ? status : cli_finish(cli);
}

int cli_run_tool(Cli *cli, const Tool *tool, Buffer *arguments) {
    return cli_run_tool_on(cli, tool, arguments, (Str){ NULL, 0 });
}

int cli_run_tool_on(Cli *cli, const Tool *tool, Buffer *arguments, Str query) {
    if (query.ptr)
        json_add_string_member(arguments, "query", "");
    buffer_add_char(arguments, '}');
    JsonError error = { "out of memory", 0 };
    const Json *parsed = json_parse(arguments->arena, buffer_text(arguments), &error);
    if (!parsed)
        call_fail(&cli->call, ERROR_VALIDATION, NULL, "cannot read the arguments: %s", error.message);
    else if (query.ptr)
        ((Json *)json_get(parsed, "query"))->text = query;
    bool as_envelope = cli_flag(cli, "envelope") != NULL;
    Job job = cli_job(cli, tool, parsed);
    job.caller.wants_rows = as_envelope;
    job.caller.default_format = cli->prints_to_terminal && !as_envelope ? "table" : "json";
    job.caller.default_max_rows = CLI_DEFAULT_MAX_ROWS;
    job.caller.lifts_caps = cli_flag(cli, "all") != NULL;
    job.caller.is_raw = cli_flag(cli, "raw") != NULL;
    job.caller.write_text = job.caller.lifts_caps && !as_envelope ? cli_write_piece : NULL;
    job.caller.show_progress = cli_show_statements;
    if ((job.caller.write_text || json_get(parsed, "script")) && isatty(STDERR_FILENO))
        cli->progress_due = clock_steady_ms() + CLI_PROGRESS_AFTER_MS;
    job_run(&job);
    return cli_end_job(cli, &job, as_envelope);
}

#endif
