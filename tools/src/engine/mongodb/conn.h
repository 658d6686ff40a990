/* A connection, and commands that end by the call's deadline. */
#ifndef AGENTDB_ENGINE_MONGODB_CONN_H
#define AGENTDB_ENGINE_MONGODB_CONN_H

#include "engine/driver.h"
#include "engine/mongodb/link.h"
#include "engine/mongodb/values.h"

#ifndef AGENTDB_OMIT_MONGODB

typedef struct {
    Conn base;
    mongoc_uri_t *uri;
    bool stays_local;
    MongodbLink *link; /* NULL once it has been abandoned */
    int32_t patience_ms;
    bool has_transactions;
    bool is_primary; /* when it was last greeted */
} MongodbConn;

typedef struct {
    int64_t number; /* 0 outside one */
    bool has_started;
} MongodbTransaction;

/* One run on a connection. */
typedef struct {
    Call *call;
    MongodbConn *conn;
    Run *run;
    const MongoRequest *request;
    const char *database;
    MongodbOutput output;
    MongodbTransaction transaction;
} MongodbTask;

typedef struct {
    Buffer bson;          /* a document that is still open */
    const char *database; /* NULL for the task's */
    MongodbRoute route;
    bool has_write_concern; /* the connection's applies to it */
    bool is_untimed;        /* it takes no maxTimeMS */
    bool was_sent;          /* set by mongodb_send: it has reached the server, or may have */
} MongodbCommand;

INTERNAL Conn *mongodb_open(Call *, const Target *, const Tls *);
INTERNAL void mongodb_close(Conn *);

/* arena_free(&task.output.scratch) ends it. The run needs only its target. */
INTERNAL MongodbTask mongodb_task(Call *, Conn *, Run *);

/* Before a task. For a write it makes sure that the primary is there, since a write gets no second try. */
INTERNAL bool mongodb_prepare(MongodbTask *, bool will_write);

/* Begins a command in the call's arena: its name, with a collection or else 1. */
INTERNAL MongodbCommand mongodb_command(MongodbTask *, const char *name, const char *collection);

/* Ends the command and sends it, once. The reply lasts until the next command. NULL, with the call failed, if
 * there was none or it was an error. */
INTERNAL const bson_t *mongodb_send(MongodbTask *, MongodbCommand *);

/* For a command that cleans up: it is sent even when the call is late, and its failure is not the call's. */
INTERNAL void mongodb_tidy(MongodbTask *, MongodbCommand *);

/* Fails the call with an error of the server's: a document with code and errmsg. */
INTERNAL bool mongodb_fail_with(MongodbTask *, const bson_t *error);

#endif
#endif
