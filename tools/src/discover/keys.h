/* What a key means, whether it is DB_USER, spring.datasource.username or MongoDb.DatabaseName. */
#ifndef AGENTDB_DISCOVER_KEYS_H
#define AGENTDB_DISCOVER_KEYS_H

#include "discover/variables.h"
#include "discover/words.h"

typedef enum {
    FIELD_URL,
    FIELD_DRIVER,
    FIELD_HOST,
    FIELD_SOCKET,
    FIELD_PORT,
    FIELD_DATABASE,
    FIELD_NAME, /* the database, unless a key says so more plainly */
    FIELD_PATH,
    FIELD_USER,
    FIELD_PASSWORD,
    FIELD_ROOT_USER,
    FIELD_ROOT_PASSWORD,
    FIELD_SCHEMA,
    FIELD_SSLMODE,
    FIELD_SSLROOTCERT,
    FIELD_AUTH_SOURCE,
    FIELD_ENABLED,
    FIELD_NONE
} Field;

typedef struct {
    Field field;
    char group[VARIABLE_KEY_LIMIT * 2]; /* the same for all keys of one connection */
    EngineId engine;                    /* the one that its other words name */
    bool is_about_database;             /* they name an engine, or say "db" or the like */
} KeyMeaning;

/* The field that a whole name stands for, in any case and with any punctuation, as in "User ID". */
INTERNAL Field key_field(Str name);

/* The part of key_interpret that is quick. */
INTERNAL Field key_field_at_end(Str key);
INTERNAL void key_interpret(Str key, KeyMeaning *);

#endif
