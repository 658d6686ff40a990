/* The engines, by name. MariaDB is MySQL here. */
#ifndef AGENTDB_BASE_ENGINES_H
#define AGENTDB_BASE_ENGINES_H

#include "base/base.h"

typedef enum {
    ENGINE_POSTGRES,
    ENGINE_MYSQL,
    ENGINE_SQLITE,
    ENGINE_MONGODB,
    ENGINE_REDIS,
    ENGINE_ORACLE,
    ENGINE_COUNT
} EngineId;

/* Sets of engines, for tables. */
enum {
    ON_POSTGRES = 1 << ENGINE_POSTGRES,
    ON_MYSQL = 1 << ENGINE_MYSQL,
    ON_SQLITE = 1 << ENGINE_SQLITE,
    ON_MONGODB = 1 << ENGINE_MONGODB,
    ON_REDIS = 1 << ENGINE_REDIS,
    ON_ORACLE = 1 << ENGINE_ORACLE,
};

/* Traits: the sets by which code that knows no engine tells them apart. */
enum {
    ON_SQL = ON_POSTGRES | ON_MYSQL | ON_SQLITE | ON_ORACLE,
    ON_DOCUMENTS = ON_MONGODB, /* a statement is an action on a collection, with JSON */
    ON_KEYS = ON_REDIS,        /* a statement is a command */
    ON_ALL = ON_SQL | ON_DOCUMENTS | ON_KEYS,
    ON_FILES = ON_SQLITE,                  /* a database is a path, without host, user or TLS */
    ON_DDL_COMMITS = ON_MYSQL | ON_ORACLE, /* a change of the schema commits itself and all before it */
    ON_HOMES = ON_POSTGRES,                /* a connection without a database goes to the one of its user's name */
    ON_NEIGHBOURS = ON_MYSQL,              /* a statement can name the tables of any database on the server */
    ON_LOCK_TIMEOUTS = ON_POSTGRES | ON_MYSQL | ON_SQLITE, /* a wait for a lock can be bounded */
};

INLINE bool engine_in(EngineId engine, unsigned set) {
    return set >> engine & 1;
}

INTERNAL const char *engine_name(EngineId);  /* "postgres", as in answers */
INTERNAL const char *engine_title(EngineId); /* "PostgreSQL", as in sentences */
INTERNAL int engine_default_port(EngineId);  /* 0 for SQLite */

/* Also takes the other common names, such as "postgresql" and "mariadb", in any case. */
INTERNAL bool engine_from_name(Str name, EngineId *);

#endif
