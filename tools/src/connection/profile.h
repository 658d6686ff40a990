/* A connection that has a name: found in the project's files, saved by its owner, or both. */
#ifndef AGENTDB_CONNECTION_PROFILE_H
#define AGENTDB_CONNECTION_PROFILE_H

#include "base/names.h"
#include "connection/secret.h"
#include "connection/target.h"
#include "guard/gates.h"

/* Upper bounds that no call can pass; 0 for none. */
typedef struct {
    int64_t max_rows, max_bytes, timeout_ms, max_affected_rows;
} Ceilings;

typedef enum { UNDO_UNSET, UNDO_OFF, UNDO_ON } UndoSetting;
typedef enum { GUARD_UNSET, GUARD_STRICT } GuardSetting;
typedef enum { HIDDEN_UNSET, HIDDEN_TRUE } HiddenSetting;

/* What a connection's owner decided. Never read from the project's files. Zero is all unset. Each member has a row
 * in settings.c. */
typedef struct {
    Writes writes;
    Ceilings ceilings;
    SslMode sslmode;
    const char *sslrootcert;
    const char *trusted_functions, *mask, *hide; /* lists, with commas */
    HiddenSetting hidden;
    UndoSetting undo;
    GuardSetting guard;
    const char *ssh; /* [user@]host[:port] */
} Settings;

/* Fields that are needed and are written nowhere, or only as a reference or a placeholder. */
enum { MISSING_HOST = 1, MISSING_PORT = 2, MISSING_DATABASE = 4, MISSING_USER = 8, MISSING_PASSWORD = 16 };

typedef enum { STAGE_DEVELOPMENT, STAGE_TEST, STAGE_PRODUCTION } Stage;

/* What the project's files tell about a connection beyond its address. None of it counts towards the id. */
typedef struct {
    unsigned unwritten;  /* those of the missing fields for which not even a reference or a placeholder stands */
    bool has_no_host;    /* localhost is only assumed */
    bool is_unpublished; /* a compose service without a fixed published port */
    bool is_junior;      /* known only from a lesser kind of file: it never renames another, or unsettles the default */
    const char *database; /* named beside a URL that has none; or NULL */
    Names packages;       /* the folders of the applications that use it, from the project's root */
} Findings;

typedef struct {
    const char *name; /* NULL for a call's own uri */
    const char *id;
    const char *source; /* the file that it was found in, from the project's root */
    Target target;
    unsigned missing;
    Stage stage;
    Findings findings;
    Settings settings;
    Secret secret;          /* where its owner keeps the password, which then replaces the target's */
    Names borrowed_rules;   /* the mask and hide rules that are those of other databases on its server */
    bool rules_are_dormant; /* it has no others, and the call names none of those databases */
    const char *caveat;     /* a sentence that every answer from it should carry, or NULL */
} Profile;

/* The name of the field behind one MISSING_ bit; NULL past the last. */
INTERNAL const char *profile_field_name(unsigned bit);

/* Derived from the project (NULL: none) and the address, so that a password follows a moved file and never a changed
 * host. A SQLite file under root counts by its path from there. name, or NULL, tells apart those that share an
 * address. Stored passwords and saved settings hang on the result, so it must never change. */
INTERNAL const char *profile_id(Arena *, const char *project, const char *root, const Target *, const char *name);

/* A copy that shares no memory with the original. */
INTERNAL Profile profile_copy(Arena *, const Profile *);

#endif
