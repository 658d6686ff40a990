/* An HTTP server on the loopback address, with one request to a connection.
 *
 * One thread reads all requests without blocking, and only a whole one that was admitted gets a thread of its own.
 * So a slow, oversized or unwelcome request holds up no other. */
#ifndef AGENTDB_FRONT_HTTP_SERVER_H
#define AGENTDB_FRONT_HTTP_SERVER_H

#include "base/call.h"
#include "front/http/request.h"

#ifndef AGENTDB_OMIT_MAIN

typedef struct {
    HttpStatus status; /* HTTP_INCOMPLETE after http_begin_stream: there is nothing more to send */
    const char *type;  /* NULL, and no body, for a line of text that explains the status */
    Str body;
} HttpResponse;

typedef struct {
    void *subject;
    const char *headers; /* sent with every response; each line ends in CR LF */
    /* Sees the head before any body is kept, and gives HTTP_OK or the refusal. It runs on the reading thread, so it
     * must not wait. */
    HttpResponse (*admit)(void *subject, const HttpRequest *);
    /* Runs on the request's own thread. The call is cancelled when the client hangs up or the server stops. */
    HttpResponse (*respond)(void *subject, Call *, const HttpRequest *, Str body);
    /* Either may be NULL. On the reading thread: a running request's client has hung up; the server is about to stop.
     */
    void (*on_hang_up)(void *subject);
    void (*on_stop)(void *subject);
} HttpSite;

/* For respond, with the call that it was given: a response of unknown length, which ends with the connection. headers
 * are further lines. */
INTERNAL void http_begin_stream(Call *, HttpStatus, const char *type, const char *headers);
INTERNAL void http_stream(Call *, Str bytes);

/* A socket that listens on 127.0.0.1, or -1 with the call failed. A *port of 0 becomes a free one. */
INTERNAL int http_listen(Call *, int *port);

/* Serves until the call, which must have a cancel, is cancelled. Every request has ended when it returns. */
INTERNAL bool http_serve(Call *, int listener, const HttpSite *);

#endif
#endif
