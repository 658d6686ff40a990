/* The commands that look at a database before it is queried: schema, its short forms, explain and health. */
#include "front/cli/commands.h"

#ifndef AGENTDB_OMIT_MAIN

#include "front/cli/tool.h"
#include "tool/schema/preview.h"

/* The command's tool, with the words, if there are any, for its table. */
static int table_command_run(Cli *cli) {
    Buffer arguments = cli_arguments(cli);
    if (cli->word_count == 1)
        json_add_string_member(&arguments, "table", cli->words[0]);
    else
        names_add_json(&arguments, "table", (Names){ cli->words, cli->word_count });
    return cli_run_tool(cli, cli->command->tool(), &arguments);
}

const Command *schema_command(void) {
    static const Command command = {
        .name = "schema",
        .words = "[TABLE...]",
        .summary = "Show the tables with their columns and keys, named ones in full, or a join path",
        .details = "In the summary, PK marks the primary key and -> a foreign key. What would pass --max-bytes is "
                   "given in less detail, with a notice. MongoDB's fields and Redis's key patterns come from a sample. "
                   "TABLE may also be a function or procedure. --detail values adds what the columns hold.",
        .examples = "agentdb schema\n"
                    "agentdb schema -c shop.db orders\n"
                    "agentdb schema --search email\n"
                    "agentdb schema orders customers --detail values\n"
                    "agentdb schema customers --join-to products",
        .max_words = SIZE_MAX,
        .tool = schema_tool,
        .implied = "table collection",
        .run = table_command_run,
    };
    return &command;
}

static int tables_command_run(Cli *cli) {
    Buffer arguments = cli_arguments(cli);
    json_add_string_member(&arguments, "detail", "names");
    return cli_run_tool(cli, schema_tool(), &arguments);
}

const Command *tables_command(void) {
    static const Command command = {
        .name = "tables",
        .words = "",
        .summary = "List the tables, collections or key patterns",
        .details = "One name a line, as a statement would spell it. The kind follows in brackets, unless it is a plain "
                   "table or collection.",
        .examples = "agentdb tables\nagentdb tables -c shop.db --search order",
        .tool = schema_tool,
        .implied = "table collection detail joinTo",
        .run = tables_command_run,
    };
    return &command;
}

const Command *describe_command(void) {
    static const Command command = {
        .name = "describe",
        .words = "TABLE",
        .summary = "Show one table in full",
        .details = "Its columns, defaults, indexes, constraints, triggers, policies, comments, estimated rows, and "
                   "foreign keys in both "
                   "directions. TABLE may have a schema before it, and needs no SQL quotes.",
        .examples = "agentdb describe orders\nagentdb describe -c shop.db 'order items' --search price",
        .min_words = 1,
        .max_words = 1,
        .tool = schema_tool,
        .implied = "table collection detail joinTo",
        .run = table_command_run,
    };
    return &command;
}

const Command *preview_command(void) {
    static const Command command = {
        .name = "preview",
        .words = "TABLE",
        .summary = "Show a table's first rows",
        .details = "TABLE may also be a collection, a Redis key, or a key pattern, whose keys are then listed.",
        .examples = "agentdb preview orders\nagentdb preview -c shop.db customers --limit 5 --format csv",
        .min_words = 1,
        .max_words = 1,
        .tool = preview_tool,
        .implied = "table",
        .run = table_command_run,
    };
    return &command;
}

static int explain_command_run(Cli *cli) {
    Buffer arguments = cli_arguments(cli);
    cli_add_statement(cli, &arguments, cli->word_count ? cli->words[0] : NULL);
    return cli_run_tool(cli, explain_tool(), &arguments);
}

const Command *explain_command(void) {
    static const Command command = {
        .name = "explain",
        .words = "STATEMENT",
        .summary = "Show a statement's plan without running it",
        .details = "A write is planned too, and needs no --write. A notice points out full scans of large tables, "
                   "with an index where one would help. --analyze runs a read, for its real rows and times. A "
                   "statement of - is read from standard input.",
        .examples = "agentdb explain \"SELECT * FROM orders WHERE customer_id = 7\"\n"
                    "agentdb explain -c shop.db \"DELETE FROM orders WHERE id = ?\" --param 3\n"
                    "agentdb explain --collection orders '{\"state\":\"open\"}'",
        .max_words = 1,
        .tool = explain_tool,
        .run = explain_command_run,
    };
    return &command;
}

const Command *health_command(void) {
    static const Command command = {
        .name = "health",
        .words = "",
        .summary = "Check a connection and its role, or find out what is slow",
        .details =
            "Shows the server's version, the latency, TLS and the role. If that role can write, the statements "
            "that would make a read-only one follow. Nothing is written to find out.\n"
            "With --check it looks for faults instead: activity (what runs now), locks (who blocks whom), slow (the "
            "costliest statements), indexes or storage. A fix is shown and never run.",
        .examples =
            "agentdb health\nagentdb health --check locks\nagentdb health -c postgres://app@localhost/shop --envelope",
        .tool = health_tool,
        .run = table_command_run,
    };
    return &command;
}

#endif
