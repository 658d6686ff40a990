/* One reply, handed to the sink row by row as it arrives. */
#ifndef AGENTDB_ENGINE_REDIS_ROWS_H
#define AGENTDB_ENGINE_REDIS_ROWS_H

#include "engine/driver.h"
#include "engine/redis/wire.h"

/* Reads the reply to the run's command, and leaves the rest unread once the sink is full. If the reply is an
 * error, it delivers nothing and sets *refusal to the error's text. False is a failure of the reading itself. */
INTERNAL bool redis_deliver(Call *, RedisWire *, Run *, const char **refusal);

/* Adds a sentence to the run's notice. */
INTERNAL void redis_add_notice(Call *, Run *, const char *sentence);

#endif
