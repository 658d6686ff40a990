/* What the commands of the command line share. Each command is a row of data and a function. */
#ifndef AGENTDB_FRONT_CLI_CLI_H
#define AGENTDB_FRONT_CLI_CLI_H

#include "tool/job.h"

#ifndef AGENTDB_OMIT_MAIN

typedef struct {
    const char *name;  /* without its dashes */
    const char *value; /* what help calls its value, or NULL for a switch */
    const char *help;
    char letter; /* its short form, or 0 */
} Flag;

typedef struct Cli Cli;

typedef struct {
    const char *name;
    const char *words;    /* as help shows them: "NAME [URI]" */
    const char *summary;  /* one line */
    const char *details;  /* paragraphs for its own help, or NULL */
    const char *examples; /* whole command lines, one a line */
    size_t min_words, max_words;
    const Flag *flags;         /* ending in a row without a name, or NULL; -C and --help need no row */
    bool assigns;              /* each field and setting of a connection is a flag too */
    const Tool *(*tool)(void); /* if set, this tool's arguments are flags too */
    const char *implied;       /* but for these, named with spaces between them, which the command itself decides */
    int (*run)(Cli *);         /* returns the exit status */
} Command;

typedef struct {
    const char *name, *value; /* a switch's value is "true" */
} GivenFlag;

struct Cli {
    Call call;       /* lives as long as the process; Ctrl-C cancels it once cli_catch_interrupts was called */
    Context context; /* from the environment and -C */
    const Command *command;
    const char **words;
    size_t word_count;
    GivenFlag *flags; /* in the order given */
    size_t flag_count;
    bool prints_to_terminal;
    int64_t progress_due; /* when to count the rows on standard error next; 0 for never */
    bool shows_progress;
    bool has_lost_reader; /* standard output is a closed pipe */
};

/* In help's order; NULL past the last. */
INTERNAL const Command *command_at(size_t index);

/* NULL, with the call failed and the nearest name offered, if there is none. */
INTERNAL const Command *command_named(Call *, Str name);

/* The last value given for a flag, or NULL. */
INTERNAL const char *cli_flag(const Cli *, const char *name);

/* Leaves value alone if the flag is absent; fails cli->call unless it is a number within the bounds. */
INTERNAL bool cli_integer_flag(Cli *, const char *name, int64_t min, int64_t max, int64_t *value);

/* From here on SIGINT, SIGTERM and SIGHUP request cli->call.cancel; a second signal ends the process. */
INTERNAL bool cli_catch_interrupts(Cli *);

/* Writes to standard output, on a terminal with control characters made visible. If that fails, so does cli->call,
 * and errno says why; after a closed pipe the process ends quietly. */
INTERNAL bool cli_print(Cli *, Str text);

/* Writes lines to standard error, with control characters made visible. */
INTERNAL void cli_tell(Cli *, Str text);

/* Tells cli->call's error, if it has one, and returns the exit status. */
INTERNAL int cli_finish(Cli *);

/* Ends the process by the signal that stopped the command, if one did, as a shell expects. */
INTERNAL void cli_pass_signal_on(const Cli *);

/* Reads a file of UTF-8 text, or standard input for "-". what names it in a failure (validation). */
INTERNAL bool cli_read_text(Cli *, const char *path, const char *what, size_t limit, Str *text);

/* The same for text that may hold other bytes, as a dump does. */
INTERNAL bool cli_read_bytes(Cli *, const char *path, const char *what, size_t limit, Str *text);

/* The controlling terminal, open for reading and writing. Without one: -1, and cli->call fails (policy) with a
 * message that `what` needs a terminal and a hint to ask the user. */
INTERNAL int cli_open_terminal(Cli *, const char *what);

/* One line typed at a terminal, without its end. */
enum { CLI_MAX_LINE = 16384 };
INTERNAL bool cli_read_line(Call *, int terminal, Str *line);

/* Asks at the controlling terminal about a change that has this consequence ("lets writes run"). Anything but a yes
 * fails the call (policy). front is the Cli. */
INTERNAL bool cli_confirm(void *front, const char *consequence);

#endif
#endif
