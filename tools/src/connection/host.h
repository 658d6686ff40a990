/* What a host's name says about where it is. Nothing here asks a name server. */
#ifndef AGENTDB_CONNECTION_HOST_H
#define AGENTDB_CONNECTION_HOST_H

#include "base/buffer.h"
#include "connection/target.h"

INLINE bool host_is_socket(const Host *host) {
    return host->name && host->name[0] == '/';
}

/* Whether it is a name, an address or a socket's path, and nothing that a client library could read as more. */
INTERNAL bool host_name_is_valid(Str name);

/* Whether it is an IPv4 or IPv6 address in its usual spelling. */
INTERNAL bool host_is_address(const char *name);

/* Where to connect in order to reach one of a target's hosts. A certificate is still for that host. */
INLINE const Host *host_way_to(const Target *target, const Host *host) {
    return target->ssh ? &target->tunnel : host;
}

/* Exactly localhost, 127.0.0.1 or ::1: the hosts that need no TLS. */
INTERNAL bool host_is_loopback(const Host *);

/* What to connect to, where that can differ from the name to verify: localhost, which a static binary may be
 * unable to look up, is 127.0.0.1. */
INTERNAL const char *host_address(const Host *);

/* Without a host, PostgreSQL's clients take the local socket, where a login often needs no password. NULL without one.
 */
INTERNAL const char *host_usual_socket(Arena *, EngineId, int port);

/* db.internal:5432, [::1]:5432, or a socket's path. */
INTERNAL void host_add_text(Buffer *, const Host *);

/* Whether every host is loopback or a socket. */
INTERNAL bool hosts_are_local(const Target *);

/* Whether two targets may reach one server or one SQLite file. Settings are inherited by this, so it knows
 * every spelling of an address and says yes when in doubt. */
INTERNAL bool hosts_overlap(const Target *, const Target *);

#endif
