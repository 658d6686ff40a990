/* agentdb mask */
#include "front/cli/commands.h"

#ifndef AGENTDB_OMIT_MAIN

#include "connection/uri.h"
#include "front/cli/tool.h"
#include "tool/mask/mask.h"

static int mask_command_run(Cli *cli) {
    Buffer arguments = cli_arguments(cli);
    if (cli->word_count)
        json_add_string_member(&arguments, uri_is_meant(str_of(cli->words[0])) ? "uri" : "profile", cli->words[0]);
    return cli_run_tool(cli, mask_tool(), &arguments);
}

const Command *mask_command(void) {
    static const Command command = {
        .name = "mask",
        .words = "[NAME]",
        .summary = "Show a connection's masks, and suggest columns that look personal",
        .details = "A masked column reaches an agent only as pseudonyms, whatever the statement. This looks at the "
                   "columns' names and at the first 200 rows of each table. It prints no value, and changes nothing "
                   "without --apply.\n"
                   "\"agentdb set\" adds and removes single rules, with mask+=, mask-=, hide+= and hide-=.",
        .examples = "agentdb mask\n"
                    "agentdb mask shop --apply",
        .max_words = 1,
        .tool = mask_tool,
        .run = mask_command_run,
    };
    return &command;
}

#endif
