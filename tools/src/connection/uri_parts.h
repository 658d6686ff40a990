/* What the readers of the parts of a URI share. Only connection/uri*.c include this. */
#ifndef AGENTDB_CONNECTION_URI_PARTS_H
#define AGENTDB_CONNECTION_URI_PARTS_H

#include "base/text.h"
#include "connection/target.h"

typedef struct {
    Call *call;
    const char *folder;
    Target *target;
    SslMode switched;    /* by the scheme or an on/off option; an option that names a mode outranks it */
    bool accepts_anyone; /* an option says not to check the certificate */
    bool names_hosts;    /* an option has replaced the hosts before the path */
    int port;            /* from an option, for every host; or 0 */
} UriReader;

/* Fails the call with a problem that must quote nothing of the URI. A NULL hint shows the usual form. */
INTERNAL bool uri_refuse(UriReader *, const char *problem, const char *hint);

/* Percent-decodes, unless some % starts no escape: such text was written raw. An encoded NUL fails the call. */
INTERNAL const char *uri_decode(UriReader *, Str text);

/* Appends hosts with commas between them, each with or without a port. False if they are malformed, which
 * does not fail the call. */
INTERNAL bool uri_read_hosts(UriReader *, Str hosts);

/* Options from their leading ? or ; on. */
INTERNAL bool uri_read_options(UriReader *, Str options);
INTERNAL bool uri_option_is_known(EngineId, Str name);

/* Once all options are read: works out what they say about TLS together. */
INTERNAL void uri_settle_tls(UriReader *);

/* What follows jdbc:oracle:thin: */
INTERNAL bool uri_read_oracle(UriReader *, Str rest);

#endif
