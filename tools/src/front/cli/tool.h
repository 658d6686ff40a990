/* Running a tool from the command line: flags become arguments, and the answer goes to the two streams. */
#ifndef AGENTDB_FRONT_CLI_TOOL_H
#define AGENTDB_FRONT_CLI_TOOL_H

#include "front/cli/cli.h"

#ifndef AGENTDB_OMIT_MAIN

/* Starts the arguments of the command's tool from its flags. The object is left open, so that the command can add
 * its words with json_add_string_member. A failure is in cli->call, and cli_run_tool reports it. */
INTERNAL Buffer cli_arguments(Cli *);

/* Adds the member "query": the word, standard input if that is "-", or the text of --file if word is NULL. */
INTERNAL void cli_add_statement(Cli *, Buffer *arguments, const char *word);

/* Closes the arguments, runs the tool, prints its answer, and returns the exit status. */
INTERNAL int cli_run_tool(Cli *, const Tool *, Buffer *arguments);

/* The same with the member "query" given apart, so that a long text is never copied. It must end in NUL. */
INTERNAL int cli_run_tool_on(Cli *, const Tool *, Buffer *arguments, Str query);

/* For a command that runs a job itself: one with the command line's context, hints, Ctrl-C, --wait and word
 * to the user when a person must be asked. */
INTERNAL Job cli_job(Cli *, const Tool *, const Json *arguments);

/* Prints the answer of a job that has run, ends the job, and returns the exit status. */
INTERNAL int cli_end_job(Cli *, Job *, bool as_envelope);

#endif
#endif
