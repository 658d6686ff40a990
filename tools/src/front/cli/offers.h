/* What may come next on a command line that is still being typed. All of it derives from the commands' tables. */
#ifndef AGENTDB_FRONT_CLI_OFFERS_H
#define AGENTDB_FRONT_CLI_OFFERS_H

#include "front/cli/cli.h"

#ifndef AGENTDB_OMIT_MAIN

/* line is the text before the cursor, the program's name included, quoted as for a shell.
 *
 * The answer's first line says which paths fit (none, files or folders) and, after a tab, the word being typed. Each
 * further line has a word that starts with it and needs no quoting and, after a tab, what that word means. */
INTERNAL Str cli_offers(Call *, Context, Str line);

#endif
#endif
