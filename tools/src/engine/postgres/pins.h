/* The settings under which PostgreSQL reads a statement as the classifier did, and writes values as we parse them. */
#ifndef AGENTDB_ENGINE_POSTGRES_PINS_H
#define AGENTDB_ENGINE_POSTGRES_PINS_H

#include "engine/postgres/link.h"

#ifndef AGENTDB_OMIT_POSTGRES
/* Readies the session for a write, with settings that last until postgres_tidy, and leaves an empty transaction open.
 */
INTERNAL bool postgres_pin_session(PostgresLink *);

/* After statements that may have changed them, brings back the settings for the link's modes. A lasting search path
 * is mended only if that is asked for. Returns the number of commands, which may be 0. */
INTERNAL int postgres_send_pins_again(PostgresLink *, bool mends_path);

/* The same for a read under a savepoint, which also makes it read-only. */
INTERNAL int postgres_send_read_pins(PostgresLink *);

/* After a file's setting: leaves the encoding and the formats of dates as that has chosen them. */
INTERNAL void postgres_adopt_formats(PostgresLink *);

/* After a file's setting that goes back to the server's defaults: sends one command for those that are the URI's and
 * the call's instead. Returns whether there were any. */
INTERNAL bool postgres_send_defaults(PostgresLink *, const Statement *);

/* Opens a read-only transaction with the settings in force. The number of commands goes to postgres_await_begin. */
INTERNAL int postgres_send_begin_read(PostgresLink *);
INTERNAL bool postgres_await_begin(PostgresLink *, int command_count);

/* The modes that the session is in, as the server last reported them. */
INTERNAL unsigned postgres_modes(const PostgresConn *);

/* The session's, or NULL. */
INTERNAL const char *postgres_time_zone(PostgresLink *);
#endif

#endif
