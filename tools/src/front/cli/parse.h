/* From the process's arguments to a command with its words and flags. */
#ifndef AGENTDB_FRONT_CLI_PARSE_H
#define AGENTDB_FRONT_CLI_PARSE_H

#include "front/cli/cli.h"

#ifndef AGENTDB_OMIT_MAIN

/* arguments are those after the program's name, ending in NULL. With --help, the command is help. */
INTERNAL bool cli_parse(Cli *, char **arguments);

#endif
#endif
