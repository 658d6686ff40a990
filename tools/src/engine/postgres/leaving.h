/* Leaving nothing behind. A server process that is ours alone is simply cleared. One behind a pooler is shared with
 * other clients, so there we note what it holds when we come, and release only what we have added. */
#ifndef AGENTDB_ENGINE_POSTGRES_LEAVING_H
#define AGENTDB_ENGINE_POSTGRES_LEAVING_H

#include "engine/postgres/link.h"

#ifndef AGENTDB_OMIT_POSTGRES
/* One command, inside a transaction, whose result postgres_take_inventory reads. That for a read lists only what
 * outlives a rollback. */
INTERNAL void postgres_send_inventory(PostgresLink *, bool is_for_read);
INTERNAL void postgres_take_inventory(PostgresLink *);

/* What follows a read's statement, up to its rollback. Behind a pooler it fails where there is something to release,
 * which leaves that to postgres_tidy. */
INTERNAL void postgres_send_end_of_read(PostgresLink *);

/* Reads what is outstanding. If that leaves a transaction open, ends it and releases what the call has left in the
 * session. Until it ends, a pooler keeps us on the same server process. It records no error. */
INTERNAL void postgres_tidy(PostgresLink *);
#endif

#endif
