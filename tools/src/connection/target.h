/* Where a database is and how to log in to it. */
#ifndef AGENTDB_CONNECTION_TARGET_H
#define AGENTDB_CONNECTION_TARGET_H

#include "base/call.h"
#include "base/engines.h"

typedef struct {
    const char *name; /* IPv6 without brackets; a Unix socket (PostgreSQL: its folder) starts with a slash */
    int port;         /* the engine's default where none was given; 0 for mongodb+srv and where unknown */
} Host;

/* What the configuration asked for. connection/tls.h decides what is done. */
typedef enum {
    SSLMODE_UNSET,
    SSLMODE_DISABLE,
    SSLMODE_NO_VERIFY,
    SSLMODE_PREFER,
    SSLMODE_REQUIRE,
    SSLMODE_VERIFY_CA,
    SSLMODE_VERIFY
} SslMode;

typedef struct {
    const char *name, *value;
} TargetOption;

/* Strings are decoded, hold no NUL, and are NULL where unknown. */
typedef struct {
    EngineId engine;
    Host *hosts; /* none for SQLite */
    size_t host_count;
    const char *database; /* SQLite: an absolute path or ":memory:"; Redis: its number; Oracle: the service */
    const char *user, *password;
    const char *search_path; /* schema names with commas between them */
    SslMode sslmode;
    const char *sslrootcert;
    const char *sslcert, *sslkey; /* a client certificate */
    /* Only listed options that cannot move the connection or weaken TLS, under the client library's own names:
     * authSource, replicaSet, target_session_attrs and the like. */
    TargetOption *options;
    size_t option_count;
    const char *login_database; /* MongoDB, once database has been changed: the URI's own, or "" for none */
    const char *ssh;            /* the setting: the hosts are as that machine sees them */
    Host tunnel;                /* with ssh, where to connect in place of the one host; a session sets it */
    bool is_srv;                /* mongodb+srv */
    bool is_sid;                /* Oracle: database is a SID */
    bool may_create;            /* SQLite: ?mode=rwc */
} Target;

/* The value of an option, or NULL. */
INTERNAL const char *target_option(const Target *, const char *name);

/* For messages, without the password: database "shop" at db.internal:5432 as user "app". */
INTERNAL const char *target_describe(Arena *, const Target *);

/* Fails the call (connection) with a message that names the host, user, database and cause. */
INTERNAL bool target_fail(Call *, const Target *, const char *cause, const char *hint);

/* Of a failure to connect: whether the server turned the user or the password down, and whether no server spoke. */
INTERNAL bool target_refused_login(const Error *);
INTERNAL bool target_was_not_reached(const Error *);

/* Text with the password, raw or percent-encoded, masked wherever it is not there by chance. NULL stays NULL. */
INTERNAL const char *target_mask_password(Arena *, const Target *, const char *text);

/* A text that two targets share exactly when a connection to one serves the other. It holds the password. */
INTERNAL Str target_key(Arena *, const Target *);

/* The same without the password and may_create: where a target leads, as whom and under which options. */
INTERNAL Str target_place(Arena *, Target);

/* A copy that shares no memory with the original. */
INTERNAL Target target_copy(Arena *, const Target *);

#endif
