/* Idle connections, kept warm between calls. Safe from any thread. */
#ifndef AGENTDB_ENGINE_POOL_H
#define AGENTDB_ENGINE_POOL_H

#include "engine/driver.h"

typedef struct Pool Pool;

INTERNAL Pool *pool_new(void);
INTERNAL void pool_free(Pool *);

/* Starts a thread that closes each connection once it has been idle for 30 seconds. Without it, they are closed when
 * the pool is next used. */
INTERNAL bool pool_start_sweeping(Pool *);

/* Closes a connection, and then its tunnel. */
INTERNAL void pool_discard(const Driver *, Conn *);

/* An idle connection that was put under this key and still seems alive, or NULL. */
INTERNAL Conn *pool_take(Pool *, Str key);

/* The pool now owns the connection, and may close it or an older one. */
INTERNAL void pool_put(Pool *, Str key, const Driver *, Conn *);

#endif
