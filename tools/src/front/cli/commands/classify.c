/* agentdb classify: the verdict on a statement, without any connection. */
#include "front/cli/commands.h"

#ifndef AGENTDB_OMIT_MAIN

#include "base/file.h"
#include "tool/classification.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Appends the verdict as a line of JSON. */
static bool classify_answer(Call *call, Buffer *out, const char *engine, const char *action, Str text) {
    Verdict verdict;
    if (!classification_of(call, engine, action, text, &verdict))
        return false;
    buffer_add_char(out, '{');
    classification_add_members(out, &verdict);
    buffer_add_string(out, "}\n");
    return call_ok(call);
}

/* A line that cannot be understood is invalid, so that answers stay in step with lines. */
static bool classify_line(Cli *cli, Call *call, Str line) {
    Buffer out = { .arena = &call->arena };
    const Json *request = json_parse(&call->arena, utf8_without_bom(line), NULL);
    const Json *query = json_get(request, "query");
    const char *engine = json_string(json_get(request, "engine")), *action = json_string(json_get(request, "action"));
    if (!query || query->type < JSON_STRING)
        call_fail(call, ERROR_VALIDATION, NULL, "the line is not a JSON object with a \"query\"");
    else
        classify_answer(call, &out, engine ? engine : cli_flag(cli, "engine"),
                        action ? action : cli_flag(cli, "action"), arena_copy(&call->arena, query->text));
    if (call->error.kind == ERROR_VALIDATION) {
        buffer_add_string(&out, "{\"class\":\"invalid\"");
        json_add_string_member(&out, "reason", call->error.message);
        buffer_add_string(&out, "}\n");
    }
    return call->arena.exhausted ? call_out_of_memory(&cli->call) : cli_print(cli, buffer_text(&out));
}

static void classify_batch(Cli *cli) {
    Call call = { 0 };
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t len; (len = getline(&line, &capacity, stdin)) >= 0;) {
        Str text = str_trim((Str){ line, (size_t)len });
        if (text.len && !classify_line(cli, &call, text))
            break;
        arena_reset(&call.arena);
        call.error = (Error){ 0 };
    }
    if (!feof(stdin))
        call_fail(&cli->call, ERROR_INTERNAL, NULL, "could not read standard input: %s",
                  error_system_text(&cli->call.arena, errno));
    free(line);
    arena_free(&call.arena);
}

static void classify_one(Cli *cli) {
    Call *call = &cli->call;
    Buffer out = { .arena = &call->arena };
    Str text = str_of(cli->words[0]);
    if (str_is(text, "-") && !file_read_all(&call->arena, STDIN_FILENO, STATEMENT_MAX_BYTES, &text))
        call_fail(call, ERROR_VALIDATION, NULL, "cannot read the statement: %s",
                  errno == EFBIG ? "it is longer than the limit of 16 MiB" : error_system_text(&call->arena, errno));
    else if (classify_answer(call, &out, cli_flag(cli, "engine"), cli_flag(cli, "action"), utf8_without_bom(text)))
        cli_print(cli, buffer_text(&out));
}

static int classify_run(Cli *cli) {
    bool is_batch = cli_flag(cli, "batch") != NULL;
    if (is_batch == (cli->word_count == 1))
        call_fail(&cli->call, ERROR_VALIDATION, "Give a statement, or --batch and JSON lines on standard input.",
                  is_batch ? "--batch takes no statement" : "no statement is given");
    else if (is_batch)
        classify_batch(cli);
    else
        classify_one(cli);
    return cli_finish(cli);
}

const Command *classify_command(void) {
    static const Flag flags[] = {
        { "engine", "ENGINE", "postgres, mysql, sqlite, mongodb, redis or oracle.", 0 },
        { "action", "ACTION", "MongoDB's action; find by default.", 0 },
        { "batch", NULL, "Read JSON lines {engine, query, action}, and answer each with a line.", 0 },
        { 0 },
    };
    static const Command command = {
        .name = "classify",
        .words = "[STATEMENT]",
        .summary = "Say what a statement can do, and why, without running it",
        .details =
            "Prints {class, reason} as JSON, with a hint where there is one. The class is read, unproven, write, "
            "destructive, script or invalid; the exit status is 0 for all of them. A statement of - is read "
            "from standard input.",
        .examples = "agentdb classify --engine postgres \"SELECT nextval('ids')\"\n"
                    "agentdb classify --batch < statements.jsonl",
        .max_words = 1,
        .flags = flags,
        .run = classify_run,
    };
    return &command;
}

#endif
