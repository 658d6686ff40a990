#include "front/cli/commands.h"

#ifndef AGENTDB_OMIT_MAIN

#include "front/cli/tool.h"
#include "render/format.h"

static int list_command_run(Cli *cli) {
    const char *format = cli_flag(cli, "format");
    if (format && !format_from_name(str_of(format), &(Format){ 0 })) {
        call_fail(&cli->call, ERROR_VALIDATION, "Use json, jsonl, csv, tsv, markdown or table.",
                  "unknown format \"%s\"", format);
        return cli_finish(cli);
    }
    Job job = cli_job(cli, list_tool(), NULL);
    job.caller.default_format = format ? format : cli->prints_to_terminal ? "table" : "json";
    job_run(&job);
    return cli_end_job(cli, &job, cli_flag(cli, "envelope") != NULL);
}

const Command *list_command(void) {
    static const Flag flags[] = {
        { "format", "FORMAT", "json, jsonl, csv, tsv, markdown or table (default: table on a terminal, else json).",
          0 },
        { "envelope", NULL, "Print the whole answer as JSON.", 0 },
        { 0 },
    };
    static const Command command = {
        .name = "list",
        .words = "",
        .summary = "Show the project's connections and the saved ones",
        .details = "Reads the project's configuration files. It connects to nothing and shows no password.",
        .examples = "agentdb list\nagentdb list -C ~/code/shop --format json",
        .flags = flags,
        .run = list_command_run,
    };
    return &command;
}

#endif
