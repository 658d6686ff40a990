/* Who is in the way of a statement that waits for a lock. A server tells that only while the wait lasts, so a thread
 * asks on a second connection, once the statement has made no progress for a while. */
#ifndef AGENTDB_ENGINE_LOOKOUT_H
#define AGENTDB_ENGINE_LOOKOUT_H

#include "engine/session.h"

struct BlockerSource {
    const char *timeout_code; /* of the error that ends a wait */
    int64_t unit_ms;          /* the server counts a wait in these */
    int64_t (*session_id)(const Conn *);

    /* Reads that take that id and give a row of session, user, state and statement, of which all but the first may be
     * NULL; one that can only guess adds a column guess. They are tried in order, and end in NULL. */
    const char *const *(*queries)(const Conn *);
};

typedef struct Lookout Lookout;

/* For a connected session. NULL where there is nothing to look out for, which the others accept. It never fails. */
INTERNAL Lookout *lookout_begin(Session *, const Run *);
INTERNAL void lookout_note_progress(Lookout *);

/* If the call has failed in a wait for a lock, makes its error say so, and name the blocker. */
INTERNAL void lookout_end(Lookout *);

#endif
