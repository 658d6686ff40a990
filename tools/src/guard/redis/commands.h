/* Classifies Redis commands, by command, subcommand and option. */
#ifndef AGENTDB_GUARD_REDIS_COMMANDS_H
#define AGENTDB_GUARD_REDIS_COMMANDS_H

#include "guard/verdict.h"

/* Splits the text as redis-cli would, and judges the words. */
INTERNAL void key_commands_classify(Arena *, Statement *);

/* How many of the first words are known to name the command, rather than to be keys or values. */
INTERNAL size_t key_commands_name_length(const RedisCommand *);

#endif
