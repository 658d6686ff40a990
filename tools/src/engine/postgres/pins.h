/* The settings under which PostgreSQL reads a statement as the classifier did, and writes values as we parse them. */
#ifndef AGENTDB_ENGINE_POSTGRES_PINS_H
#define AGENTDB_ENGINE_POSTGRES_PINS_H

#include "engine/postgres/link.h"

#ifndef AGENTDB_OMIT_POSTGRES
/* One command, whose settings end with the transaction. */
INTERNAL void postgres_send_local_pins(PostgresLink *);

/* A transaction of its own, whose settings last until a reset. Returns the number of commands. */
INTERNAL int postgres_send_session_pins(PostgresLink *);

/* Clears the session of everything, locks and prepared statements too. Not within a transaction. */
INTERNAL void postgres_send_reset(PostgresLink *);

/* Opens a read-only transaction with the settings in force. The number of commands goes to postgres_await_begin. */
INTERNAL int postgres_send_begin_read(PostgresLink *);
INTERNAL bool postgres_await_begin(PostgresLink *, int command_count);
#endif

#endif
