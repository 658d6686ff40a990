/* The settings under which PostgreSQL reads a statement as the classifier did, and writes values as we parse them. */
#ifndef AGENTDB_ENGINE_POSTGRES_PINS_H
#define AGENTDB_ENGINE_POSTGRES_PINS_H

#include "engine/postgres/link.h"

#ifndef AGENTDB_OMIT_POSTGRES
/* Both give the session our settings until postgres_tidy. The first makes a transaction of its own, and returns the
 * number of its commands. The second is one command, for a transaction that is open. */
INTERNAL int postgres_send_session_pins(PostgresLink *);
INTERNAL void postgres_send_pins_again(PostgresLink *);

/* Reads what is outstanding. If that leaves a transaction open, ends it and clears the session of what the call left
 * there. Until it ends, a pooler keeps us on the same server process, so the right one is cleared. */
INTERNAL void postgres_tidy(PostgresLink *);

/* The session's, or NULL. */
INTERNAL const char *postgres_time_zone(PostgresLink *);

/* Opens a read-only transaction with the settings in force. The number of commands goes to postgres_await_begin. */
INTERNAL int postgres_send_begin_read(PostgresLink *);
INTERNAL bool postgres_await_begin(PostgresLink *, int command_count);
#endif

#endif
