/* agentdb as a library. Compile agentdb.c with -DAGENTDB_OMIT_MAIN; tools/docs/library.md has an example.
 *
 * The library never exits, prints or changes a signal handler, and its results do not depend on the locale. All
 * text is UTF-8 and ends in NUL; text that is passed in is not kept. */
#ifndef AGENTDB_H
#define AGENTDB_H

#define AGENTDB_VERSION "1.1.0"
#define AGENTDB_VERSION_NUMBER 1001000 /* major * 1000000 + minor * 1000 + patch */

#ifdef __cplusplus
extern "C" {
#endif

/* The codes are also the command line's exit statuses. Later versions may add more. */
enum {
    AGENTDB_OK,
    AGENTDB_DATABASE,   /* the server refused the statement */
    AGENTDB_VALIDATION, /* the arguments or the statement are malformed */
    AGENTDB_POLICY,     /* a gate, a setting or a person said no */
    AGENTDB_CONNECTION,
    AGENTDB_TIMEOUT, /* a cancelled call too */
    AGENTDB_INTERNAL /* out of memory, among others */
};

/* The AGENTDB_VERSION that the library was compiled with. */
const char *agentdb_version(void);

/* ---- Handles. Use each from one thread at a time, but for agentdb_cancel. */

typedef struct agentdb agentdb;

/* A handle on the database at uri, and on no other. With NULL, each call names its own "uri" or "profile".
 * It connects on first use and keeps connections warm. Returns NULL only if memory or descriptors run out; every
 * function accepts that NULL, and fails with AGENTDB_INTERNAL. */
agentdb *agentdb_open(const char *uri);

/* Closes its connections. Results stay valid. */
void agentdb_close(agentdb *);

/* Sets an option for later calls, or with a NULL value unsets it. All start unset.
 *
 *   "project"   a folder: the connections in its project's files can be named as "profile"
 *   "state"     a folder for saved connections, the approval queue, the audit log and undo records;
 *               "" is the user's own
 *   "writes"    "allow", "ask" or "deny"
 *   "maxRows", "maxBytes", "timeout", "maxAffectedRows"   ceilings that no call can pass, in decimal digits
 *
 * Returns AGENTDB_OK, AGENTDB_VALIDATION for an unknown option or a bad value, or AGENTDB_INTERNAL. */
int agentdb_configure(agentdb *, const char *option, const char *value);

/* Where "writes" is "ask", decide is asked instead of the approval queue, on the calling thread. request is a JSON
 * object with all that a person should see. Only a return of 1 lets the statement run. */
void agentdb_set_approver(agentdb *, int (*decide)(void *user, const char *request), void *user);

/* Stops the call that is running on the handle, on the server too; it then fails with AGENTDB_TIMEOUT. With no
 * call running it does nothing. Safe from any thread and from a signal handler, until agentdb_close. */
void agentdb_cancel(agentdb *);

/* ---- Calls. None returns NULL, even when memory runs out: check agentdb_result_code, and free each result once. */

typedef struct agentdb_result agentdb_result;

/* Calls "db_query", "db_list", "db_schema", "db_explain", "db_health" or "db_undo". arguments is a JSON object, or
 * NULL. */
agentdb_result *agentdb_call(agentdb *, const char *tool, const char *arguments);

/* db_query, with the statement apart so that it needs no quoting. Anything but a proven read is refused, and never
 * reaches the server, unless arguments open the gates. */
agentdb_result *agentdb_query(agentdb *, const char *statement, const char *arguments);

/* The same, but each row goes to on_row as a JSON object, valid during that call, and none is kept. Only the caps
 * and the timeout that arguments name apply. on_row returns 0 for more; anything else ends the rows as a cap would.
 * It must not use the handle, except to cancel. */
agentdb_result *agentdb_stream(agentdb *, const char *statement, const char *arguments,
                               int (*on_row)(void *user, const char *row), void *user);

/* Says what a statement can do, without a connection: the result has the fields "class" and "reason". engine is
 * "postgres", "mysql", "sqlite", "mongodb", "redis" or "oracle"; action is MongoDB's, or NULL. */
agentdb_result *agentdb_classify(const char *engine, const char *statement, const char *action);

/* ---- Results. Their strings stay valid until agentdb_result_free. Use each from one thread at a time. */

int agentdb_result_code(const agentdb_result *);

/* The whole answer as one JSON object, on failure too. */
const char *agentdb_result_json(const agentdb_result *);

/* The text form: rows in their format, a schema, a class. Empty on failure. */
const char *agentdb_result_text(const agentdb_result *);

/* Lines with all that the text form lacks: the error or the cut, and what to do next. Empty if it lacks nothing. */
const char *agentdb_result_notices(const agentdb_result *);

/* A member of the answer, such as "truncated", "nextCursor" or "error.message": a string's own text, anything else
 * as JSON. NULL if there is none, or if memory runs out. */
const char *agentdb_result_field(agentdb_result *, const char *path);

void agentdb_result_free(agentdb_result *);

#ifdef __cplusplus
}
#endif

#endif
