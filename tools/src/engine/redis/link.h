/* Bytes to and from one Redis server, over TCP, TLS or a Unix socket. No call here blocks past the deadline. */
#ifndef AGENTDB_ENGINE_REDIS_LINK_H
#define AGENTDB_ENGINE_REDIS_LINK_H

#include "connection/tls.h"

enum { REDIS_LINK_CHUNK = 16 * 1024 };

/* Zero is closed. A function that fails records only the cause: its caller knows what was being tried. */
typedef struct {
    bool is_open, is_shaking_hands;
    int fd;
    struct ssl_st *ssl; /* NULL without TLS */
    Str received;       /* what is left of chunk */
    char chunk[REDIS_LINK_CHUNK];
} RedisLink;

/* Connects to the target's first host. Close the link after a failure too. */
INTERNAL bool redis_link_open(Call *, RedisLink *, const Target *, const Tls *);

INTERNAL bool redis_link_send(Call *, RedisLink *, Str bytes);

/* Waits until received holds at least a byte. The caller takes what it wants off the front. */
INTERNAL bool redis_link_receive(Call *, RedisLink *);

/* Whether the link is open and nothing has arrived, not even its end. It does not wait. */
INTERNAL bool redis_link_is_quiet(const RedisLink *);

INTERNAL void redis_link_close(RedisLink *);

#endif
