/* What is to be run, and what the classifier made of it. */
#ifndef AGENTDB_GUARD_STATEMENT_H
#define AGENTDB_GUARD_STATEMENT_H

#include "base/engines.h"
#include "base/json.h"
#include "guard/server.h"
#include "guard/sql/outline.h"

enum { STATEMENT_MAX_BYTES = 16 * 1024 * 1024 };

/* Only a file has data for a COPY, and nothing takes its output. */
#define COPY_REFUSAL "cannot COPY to or from the client"
#define COPY_REFUSAL_HINT "Use SELECT to get rows. Add them with INSERT, or in a file with the data after the COPY."

/* From lenient to strict, but for zero, which refuses: a forgotten field can never let a statement run. */
typedef enum {
    CLASS_UNKNOWN,
    CLASS_READ,
    CLASS_UNPROVEN,
    CLASS_WRITE,
    CLASS_DESTRUCTIVE,
    CLASS_SCRIPT,
    CLASS_INVALID,
} StatementClass;

typedef struct {
    StatementClass class;
    const char *reason;    /* the cause, for every class: lower case, quoting what it is about */
    const char *hint;      /* how to rewrite it, in full sentences, or NULL; the gates add their own */
    const char *verb;      /* SQL: the main statement's, in lower case ("insert" for WITH … INSERT), or NULL */
    bool is_query;         /* SQL: SELECT, WITH … SELECT, VALUES or TABLE, which a cursor can wrap */
    bool lacks_where;      /* an UPDATE or DELETE of every row */
    bool has_write_stage;  /* MongoDB: $out or $merge */
    bool has_nested_write; /* SQL: a WITH list holds a write, whose rows the server does not count */
    bool is_plannable; /* SQL: a query or a write in which nothing but the writing is unproven, so that planning it runs
                          nothing */
    Str body;          /* SQL: the text from its first token to its last, without the semicolon; not a script's */

    /* SQL: something is unproven besides a write's own verb and missing WHERE, which planning does not touch. */
    bool has_doubt;
    /* SQL: it is unproven only for those of its outline's functions that are neither built in nor trusted. */
    bool doubts_only_functions;

    bool controls_session; /* a file's statement whose class is left to the file: BEGIN, SET and the like */

    bool depends_on_release; /* MySQL: another server could read it otherwise, whatever its modes */
    unsigned depends_on;     /* the modes under which the text would be read otherwise */
    bool may_ease;           /* under one of them, its class would be more lenient */
} Verdict;

typedef enum {
    MONGO_FIND,
    MONGO_COUNT,
    MONGO_DISTINCT,
    MONGO_AGGREGATE,
    MONGO_EXPLAIN,
    MONGO_LIST_COLLECTIONS,
    MONGO_INSERT,
    MONGO_UPDATE,
    MONGO_UPDATE_ONE,
    MONGO_REPLACE,
    MONGO_DELETE,
    MONGO_DELETE_ONE,
    MONGO_LIST_INDEXES,
    MONGO_STATS,
    MONGO_CREATE_INDEX,
    MONGO_DROP_INDEX,
    /* Reads for agentdb's own use, which no caller can name. */
    MONGO_OPERATIONS,        /* the body is a pipeline that starts with $currentOp */
    MONGO_LIST_DATABASES,    /* the reply to listDatabases for names alone, as one document */
    MONGO_DESCRIBE,          /* the whole entry of listCollections for one collection, if it exists */
    MONGO_ESTIMATED_COUNT,   /* one row: count, from the collection's metadata */
    MONGO_BUILD_INFO,        /* the reply to buildInfo, as one document */
    MONGO_CONNECTION_STATUS, /* the reply to connectionStatus with showPrivileges, as one document */
} MongoAction;

/* What was not given is NULL or 0. */
typedef struct {
    MongoAction action;
    bool plan_only; /* explain the action, whichever it is, instead of running it */
    bool is_timed;  /* and yet run it, for the plan's real rows and times; only a read */
    const char *collection, *field, *cursor;
    const Json *body; /* the statement's text, parsed by the classifier: what was judged is what is sent */
    const Json *sort, *projection, *update, *document;
    int64_t offset;
    int64_t planned_limit; /* for a plan; a run is limited by its sink */
    bool upsert;
} MongoRequest;

/* One Redis command, split by the classifier: what was judged is what is sent. */
typedef struct {
    Str *words;
    size_t count;
} RedisCommand;

/* What a file holds as a whole. A line is that of the first such statement, or 0. */
typedef struct {
    size_t count;           /* of statements; a file of comments has none, and is a read */
    size_t control_line;    /* BEGIN, COMMIT or ROLLBACK, or MySQL's SET autocommit */
    size_t refusing_line;   /* cannot run in a transaction */
    size_t committing_line; /* commits by itself */
    size_t unended_line;    /* begins a transaction that the file never ends */
} FileSummary;

typedef enum {
    FRAMING_ALONE,
    FRAMING_IN_FILE,
    FRAMING_DELIMITED, /* in a file, before a delimiter of its own, to which a routine's body may reach */
} Framing;

typedef struct Statement {
    EngineId engine;
    Str text;           /* followed by a NUL */
    const Json *params; /* SQL: an array of values to bind, or NULL */
    MongoRequest mongo;
    bool is_file; /* SQL: the text is a whole file; see guard/script/script.h */
    Framing framing;
    bool wants_no_outline; /* the verdict is enough */
    ServerReading server;  /* what it is classified for */
    bool is_settled;       /* that is known to be the session's */

    /* Filled in by classify. */
    Verdict verdict;
    const Outline *outline; /* never NULL; for anything but one valid SQL statement, empty and unplaced */
    RedisCommand redis;
    FileSummary file;
    struct Statement *parts; /* a script's statements, each with its own text and verdict */
    size_t part_count;
} Statement;

#endif
