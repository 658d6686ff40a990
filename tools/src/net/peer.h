/* Plain blocking sockets and OpenSSL's checks of a server, for where a client library cannot do what we need. */
#ifndef AGENTDB_NET_PEER_H
#define AGENTDB_NET_PEER_H

#include "connection/tls.h"

#ifdef AGENTDB_HAS_OPENSSL

struct ssl_st;

/* A socket on which each operation gives up after that many seconds; or -1. Looking the name up has no limit, so this
 * belongs on a thread that can be left behind. */
INTERNAL int peer_connect(const Host *, unsigned seconds);

/* A client's side of TLS that is yet to be given a transport, and that checks the server as tls says, against the name
 * of the target's first host. NULL with the call failed, and only the cause recorded. */
INTERNAL struct ssl_st *peer_new_tls(Call *, const Target *, const Tls *);

/* Fails the call with OpenSSL's own reason. */
INTERNAL bool peer_fail(Call *, const char *hint, const char *what);

/* After a handshake has failed the call: says what was wrong with the certificate, and adds the hint. */
INTERNAL void peer_explain_handshake(Call *, struct ssl_st *, const Target *, const Tls *);

/* Shakes hands on a blocking socket, and gives the SHA-1 of the server's certificate in hex; NULL with the call failed.
 */
INTERNAL const char *peer_fingerprint(Call *, int fd, const Target *, const Tls *);

#endif
#endif
