/* One libmongoc client. The library blocks and cannot be interrupted, so whatever may wait is an errand for
 * watch_run_abandonable, and a link owns all the memory that its errands use. */
#ifndef AGENTDB_ENGINE_MONGODB_LINK_H
#define AGENTDB_ENGINE_MONGODB_LINK_H

#include "connection/tls.h"
#include "engine/mongodb/bson.h"

#ifndef AGENTDB_OMIT_MONGODB

#include <mongoc/mongoc.h>

typedef enum {
    MONGODB_TO_READER, /* the server that the read preference chooses */
    MONGODB_TO_PRIMARY,
    MONGODB_TO_SAME_SERVER, /* the one that had the last command: for cursors and transactions */
} MongodbRoute;

typedef struct {
    mongoc_uri_t *uri;
    bool stays_local;
    char *tunnel; /* the socket that leads to the one host, or NULL */
    mongoc_client_t *client;
    mongoc_client_session_t *session; /* NULL where the server has none */
    uint32_t server_id;
    int64_t transaction_count;

    char *database;
    bson_t *command;
    MongodbRoute route;
    bool has_write_concern;

    bool was_sent, has_succeeded;
    bool awaits_primary; /* no server was chosen, though members of a replica set answered */
    bool leads_away;     /* it must stay local, and a member is elsewhere */
    bson_t *reply;
    bson_error_t error;
} MongodbLink;

/* The library's form of a target, or NULL with the call failed. This initialises the library. */
INTERNAL mongoc_uri_t *mongodb_uri_new(Call *, const Target *, const Tls *);

/* Whether TLS is off only because the hosts are on this machine, so that no member elsewhere may be used. */
INTERNAL bool mongodb_must_stay_local(const Target *, const Tls *);

/* Connects to nothing yet. No single wait of its errands outlasts patience_ms. NULL when out of memory. */
INTERNAL MongodbLink *mongodb_link_new(const mongoc_uri_t *, bool stays_local, const char *tunnel, int32_t patience_ms);

/* Copies the command for the next errand. False if it is not a document. */
INTERNAL bool mongodb_link_load(MongodbLink *, const char *database, Str command, MongodbRoute);

/* Errands. Each takes a link. */
INTERNAL void mongodb_link_run(void *);
INTERNAL void mongodb_link_run_everywhere(void *);
INTERNAL void mongodb_link_end_session(void *);

/* Closes the sockets without a word, so it never waits. Accepts NULL. */
INTERNAL void mongodb_link_free(void *);

#endif
#endif
