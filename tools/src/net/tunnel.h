/* The way to a server through the system's ssh, for one connection. */
#ifndef AGENTDB_NET_TUNNEL_H
#define AGENTDB_NET_TUNNEL_H

#include "connection/tls.h"

typedef struct Tunnel Tunnel;

/* Logs in to target->ssh without a prompt. NULL with the call failed. */
INTERNAL Tunnel *tunnel_open(Call *, const Target *, const Tls *);

/* Where to connect: a socket that only this user can open, unless the engine's client library needs a port. */
INTERNAL Host tunnel_entrance(Arena *, const Tunnel *);

/* After a failure to connect through it: if ssh could not reach the server, makes that the error. */
INTERNAL void tunnel_explain_failure(Call *, Tunnel *, const Target *);

/* Accepts NULL. */
INTERNAL void tunnel_close(Tunnel *);

#endif
