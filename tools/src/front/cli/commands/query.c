/* agentdb query, run, mongo and call: four ways to write down a tool's arguments. */
#include "front/cli/commands.h"

#ifndef AGENTDB_OMIT_MAIN

#include "front/cli/tool.h"
#include "tool/arguments.h"

enum { CALL_MAX_ARGUMENT_BYTES = 32 * 1024 * 1024 };

static int query_command_run(Cli *cli) {
    Buffer arguments = cli_arguments(cli);
    cli_add_statement(cli, &arguments, cli->word_count ? cli->words[0] : NULL);
    return cli_run_tool(cli, query_tool(), &arguments);
}

const Command *query_command(void) {
    static const Command command = {
        .name = "query",
        .words = "[-c NAME|URI] STATEMENT",
        .summary = "Run one SQL statement or Redis command",
        .details = "A proven read runs at once. Anything else needs --write, perhaps --allow-destructive too, and on "
                   "a connection whose writes setting is ask, a person's approval. A statement of - is read from "
                   "standard input. --dry-run shows what a write would change, and runs nothing.\n"
                   "Rows go to standard output, notices and errors to standard error.",
        .examples = "agentdb query \"SELECT * FROM orders LIMIT 10\"\n"
                    "agentdb query -c shop.db \"SELECT name FROM customers WHERE id = ?\" --param 7\n"
                    "agentdb query -c redis://localhost \"HGETALL session:42\"\n"
                    "agentdb query --all --format csv --file report.sql > report.csv\n"
                    "agentdb query --dry-run \"DELETE FROM orders WHERE id = 3\"\n"
                    "agentdb query --write --max-affected-rows 1 \"DELETE FROM orders WHERE id = 3\"",
        .max_words = 1,
        .tool = query_tool,
        .implied = "approval",
        .run = query_command_run,
    };
    return &command;
}

static int run_command_run(Cli *cli) {
    Buffer arguments = cli_arguments(cli);
    Str text = STR("");
    json_add_boolean_member(&arguments, "script", true);
    bool is_read = cli_read_bytes(cli, cli->words[0], "the file", STATEMENT_MAX_BYTES, &text);
    return cli_run_tool_on(cli, query_tool(), &arguments, is_read ? text : STR(""));
}

const Command *run_command(void) {
    static const Command command = {
        .name = "run",
        .words = "[-c NAME|URI] FILE",
        .summary = "Run a file of SQL: a migration, a data fix or a dump",
        .details =
            "The file is read as psql, mysql or sqlite3 would read it, and needs what its strictest statement "
            "needs. Without BEGIN and COMMIT of its own it is one transaction, where the engine allows. It stops "
            "at the first failure, and the error says which statements stay applied. A FILE of - is standard "
            "input.",
        .examples = "agentdb run reports.sql\n"
                    "agentdb run --dry-run fix-prices.sql\n"
                    "agentdb run --write --allow-destructive --lock-timeout 2000 migration.sql\n"
                    "pg_dump old | agentdb run -c new --write --allow-destructive --timeout 600000 -",
        .min_words = 1,
        .max_words = 1,
        .tool = query_tool,
        .implied = "approval query script params collection action sort projection limit offset cursor field update "
                   "document upsert allowWriteStages",
        .run = run_command_run,
    };
    return &command;
}

static int mongo_command_run(Cli *cli) {
    Buffer arguments = cli_arguments(cli);
    const char *action = cli->words[0];
    size_t next = 1;
    json_add_string_member(&arguments, "action", action);
    if (next < cli->word_count && (strcmp(action, "listCollections") != 0 || cli->word_count > 2))
        json_add_string_member(&arguments, "collection", cli->words[next++]);

    /* Only a read goes without JSON: a forgotten filter must not pick a document to change. */
    const char *everything = str_is(str_of(action), "aggregate") ? "[]" : "{}";
    bool is_optional = !cli_flag(cli, "file") && !cli_flag(cli, "write");
    cli_add_statement(cli, &arguments, next < cli->word_count ? cli->words[next] : is_optional ? everything : NULL);
    return cli_run_tool(cli, query_tool(), &arguments);
}

const Command *mongo_command(void) {
    static const Command command = {
        .name = "mongo",
        .words = "ACTION COLLECTION [JSON]",
        .summary = "Run one MongoDB action",
        .details =
            "Reads are find, count, distinct, aggregate, explain, listIndexes, stats and listCollections, which takes "
            "no collection. Writes are insert, update, updateOne, replace, delete and deleteOne. createIndex and "
            "dropIndex are destructive. JSON is a filter, a pipeline, what to insert or an index, in Extended JSON "
            "or as the shell writes it; - reads it from standard input. A whole call such as db.orders.find() "
            "goes to agentdb query.",
        .examples = "agentdb mongo find orders '{\"state\":\"open\"}' --sort '{\"placed\":-1}' --limit 20\n"
                    "agentdb mongo distinct orders --field state\n"
                    "agentdb mongo listCollections\n"
                    "agentdb mongo updateOne orders '{\"_id\":7}' --update '{\"$set\":{\"state\":\"void\"}}' --write",
        .min_words = 1,
        .max_words = 3,
        .tool = query_tool,
        .implied = "approval action collection params script lockTimeout",
        .run = mongo_command_run,
    };
    return &command;
}

static const Json *call_command_arguments(Cli *cli) {
    Str text = cli->word_count > 1 ? str_of(cli->words[1]) : STR("{}");
    if (str_is(text, "-") && !cli_read_text(cli, "-", "the JSON", CALL_MAX_ARGUMENT_BYTES, &text))
        return NULL;
    return arguments_parse(&cli->call, text);
}

static int call_command_run(Cli *cli) {
    const Tool *tool = tool_named(&cli->call, str_of(cli->words[0]));
    Job job = cli_job(cli, tool, tool ? call_command_arguments(cli) : NULL);
    job.call.speaks_flags = false;
    job.caller.wants_rows = true;
    job_run(&job);
    return cli_end_job(cli, &job, true);
}

const Command *call_command(void) {
    static const Flag flags[] = {
        { "wait", "SECONDS", "Give up waiting for approval after this long (default 900).", 0 },
        { "strict", NULL, "Exit with status 7 if the result was cut.", 0 },
        { 0 },
    };
    static const Command command = {
        .name = "call",
        .words = "TOOL [JSON]",
        .summary = "Call one tool with MCP's arguments and defaults, and print its answer",
        .details =
            "The tools are db_query, db_list, db_schema, db_explain, db_health and db_undo. The answer is one line of "
            "JSON, on failure too. JSON of - is read from standard input.",
        .examples = "agentdb call db_query '{\"uri\":\"shop.db\",\"query\":\"SELECT ? AS n\",\"params\":[1]}'\n"
                    "agentdb call db_list",
        .min_words = 1,
        .max_words = 2,
        .flags = flags,
        .run = call_command_run,
    };
    return &command;
}

#endif
