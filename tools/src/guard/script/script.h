/* A file of SQL, split as psql, mysql and sqlite3 split it. Nothing is kept for each statement: whoever needs them
 * goes through the file again, and gets what classify saw. */
#ifndef AGENTDB_GUARD_SCRIPT_SCRIPT_H
#define AGENTDB_GUARD_SCRIPT_SCRIPT_H

#include "guard/statement.h"

typedef enum {
    ROLE_STATEMENT,
    ROLE_BEGIN,
    ROLE_COMMIT,
    ROLE_ROLLBACK,
    ROLE_SAVEPOINT, /* sets one, releases one or rolls back to one */
    ROLE_SETTING,   /* SET, RESET, USE, a PRAGMA with a value, LOCK TABLES, PREPARE: it only shapes the session */
} ScriptRole;

/* Transaction control and harmless settings are of class read, although they are no queries. */
typedef struct {
    Statement statement; /* classified for good, with a text of its own and the modes that the file has set by then */
    Str span;            /* of the file's text, with COPY's data */
    size_t line;         /* of its first token, from 1 */
    ScriptRole role;
    const char *savepoint;    /* its name, for that role */
    bool chains;              /* COMMIT or ROLLBACK AND CHAIN: a new transaction begins at once */
    bool refuses_transaction; /* inside one it fails or does nothing: VACUUM, CONCURRENTLY */
    bool commits_implicitly;  /* the engine commits what came before, and this too: MySQL's and Oracle's DDL */
    bool sets_autocommit;     /* MySQL */
    bool moves_names;         /* USE or search_path: later names may mean other tables */
    bool may_change_modes;    /* perhaps unseen: compare the server's with the next statement's before that runs */
    Str copy_data;            /* COPY … FROM stdin: its lines in the file, without the last \. ; otherwise NULL */
} ScriptStep;

typedef struct Script Script;

/* For classify: the verdict and the summary of a file without NUL. */
INTERNAL void script_classify(Arena *, Statement *file, const char *trusted_functions);

/* For a statement with is_file, whose wants_no_outline holds for its steps too. The script lives in the arena, and is
 * small. NULL when memory runs out. */
INTERNAL Script *script_open(Arena *, const Statement *file, const char *trusted_functions);

/* Gives the next statement, in scratch, which the caller may reset before each call. False at the end, and after a
 * step of class invalid, which a file of any other class does not hold. */
INTERNAL bool script_next(Script *, Arena *scratch, ScriptStep *);

#endif
