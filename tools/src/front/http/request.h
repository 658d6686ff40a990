/* The head of an HTTP/1.1 request, from bytes alone. Only GET and POST are accepted. */
#ifndef AGENTDB_FRONT_HTTP_REQUEST_H
#define AGENTDB_FRONT_HTTP_REQUEST_H

#include "base/base.h"

#ifndef AGENTDB_OMIT_MAIN

/* A head carries the cookies of every other program on localhost, so it gets generous room. */
enum { HTTP_MAX_HEAD_BYTES = 64 * 1024, HTTP_MAX_BODY_BYTES = 32 * 1024 * 1024 };

typedef enum {
    HTTP_INCOMPLETE = 0,
    HTTP_OK = 200,
    HTTP_ACCEPTED = 202,
    HTTP_BAD_REQUEST = 400,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_BAD_METHOD = 405,
    HTTP_LENGTH_REQUIRED = 411,
    HTTP_BODY_TOO_LARGE = 413,
    HTTP_HEAD_TOO_LARGE = 431,
    HTTP_INTERNAL_ERROR = 500,
    HTTP_BUSY = 503,
} HttpStatus;

/* It points into the bytes that were parsed. An absent header's ptr is NULL. */
typedef struct {
    bool is_post; /* else GET */
    Str path;     /* as sent, without the query */
    Str host, origin, authorization;
    Str mcp_version, mcp_session, mcp_method, mcp_name;
    size_t head_size, body_size;
} HttpRequest;

/* HTTP_OK once bytes begin with a whole, valid head; HTTP_INCOMPLETE while more bytes could make one; otherwise
 * the status to refuse it with. It allocates nothing and reads no body. */
INTERNAL HttpStatus http_parse_head(Str bytes, HttpRequest *);

/* Whether a Host header, or an origin without its scheme, is one of these names with any port. The list ends in NULL.
 * A tunnel may change the port; it is the name that a rebound domain cannot fake. */
INTERNAL bool http_host_is(Str host, const char *const *names);
#define HTTP_LOOPBACK_NAMES "127.0.0.1", "localhost", "[::1]"

/* In a time that does not tell how much of it was right. */
INTERNAL bool http_is_secret(Str given, Str secret);

#endif
#endif
