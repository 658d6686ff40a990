/* The one rule for when a connection is encrypted, and against which roots it is verified. */
#ifndef AGENTDB_CONNECTION_TLS_H
#define AGENTDB_CONNECTION_TLS_H

#include "connection/target.h"

/* The strictest first. TLS_AUTHORITY checks who signed the certificate, but not the name in it. Whatever is not TLS_OFF
 * must never fall back to plain text. */
typedef enum { TLS_VERIFIED, TLS_AUTHORITY, TLS_UNVERIFIED, TLS_OFF } TlsLevel;

typedef struct {
    TlsLevel level;
    const char *roots_file; /* where the authority is checked, a PEM file that stays readable while the process lives */
} Tls;

INLINE bool tls_checks_authority(const Tls *tls) {
    return tls->level <= TLS_AUTHORITY;
}

INTERNAL bool tls_decide(Call *, const Target *, Tls *);

typedef enum {
    TLS_FAULT_UNKNOWN_CA,
    TLS_FAULT_WRONG_NAME,
    TLS_FAULT_NOT_OFFERED,
    TLS_FAULT_DEMANDED,
    TLS_FAULT_OTHER
} TlsFault;

/* Ends a hint that is about a setting, for whoever knows the connection's name to replace. */
#define TLS_HINT_END " Such settings go in the URI, or the user saves them with \"agentdb set\"."

/* A hint that names the setting which would mend the fault. DEMANDED: the server refuses plain text. */
INTERNAL const char *tls_hint(Call *, const Target *, TlsFault);

/* The rule alone, which touches no file. */
INTERNAL TlsLevel tls_level(const Target *);

/* Heeds a client library's switch such as rejectUnauthorized: false. That turns TLS neither on nor off, and gives way
 * to a mode that asks for verification by name. */
INTERNAL void tls_accept_anyone(Target *);

/* libpq's word for a mode; NULL for unset. */
INTERNAL const char *tls_mode_name(SslMode);

/* Also takes other drivers' words, such as VERIFY_IDENTITY and false. */
INTERNAL bool tls_mode_from_name(Str, SslMode *);

#endif
