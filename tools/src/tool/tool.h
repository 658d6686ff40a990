/* The tools, and the one table of arguments from which validation, MCP schemas and flags derive. */
#ifndef AGENTDB_TOOL_TOOL_H
#define AGENTDB_TOOL_TOOL_H

#include "base/call.h"
#include "base/engines.h"
#include "base/json.h"

typedef enum {
    ARGUMENT_STRING,  /* without NUL */
    ARGUMENT_INTEGER, /* from min to max */
    ARGUMENT_BOOLEAN,
    ARGUMENT_CHOICE,    /* one of choices() */
    ARGUMENT_NAMES,     /* a string, or an array of them */
    ARGUMENT_PARAMS,    /* an array of values */
    ARGUMENT_JSON,      /* an object or array, or its text */
    ARGUMENT_STATEMENT, /* text, or for MongoDB an object or array */
} ArgumentType;

typedef struct {
    const char *name;
    ArgumentType type;
    unsigned engines; /* those that heed it; given for another, it is refused */
    const char *help; /* one or two short sentences, with the default; serves MCP and --help alike */
    int64_t min, max;
    const char *const *(*choices)(void); /* ending in NULL */
    bool is_required;
} Argument;

/* The rows that every tool which connects has in its table. */
// clang-format off
#define CONNECTION_ARGUMENTS                                                                                   \
    { "profile", ARGUMENT_STRING, ON_ALL, .help = "A name or id from db_list; optional if there is only one." }, \
    { "uri", ARGUMENT_STRING, ON_ALL, .help = "A connection URI or SQLite file, instead of profile." },          \
    { "database", ARGUMENT_STRING, ON_ALL & ~ON_FILES, .help = "Another database on that server." },             \
    { "timeout", ARGUMENT_INTEGER, ON_ALL, .help = "Milliseconds (default 30000).", .min = 1, .max = 86400000 }

/* MCP's schema declares these as strings. The help corrects that, since a number sent as text can compare wrongly. */
#define PARAMS_ARGUMENT                                                                                        \
    { "params", ARGUMENT_PARAMS, ON_SQL,                                                                       \
      .help = "Values for $1 (PostgreSQL), ? (MySQL, SQLite) or :1 (Oracle). Send numbers and null unquoted." }
// clang-format on

typedef struct Job Job;

/* A member of the answer, for the output schema. */
typedef struct {
    const char *name;
    const char *schema; /* JSON, such as {"type":"string"} */
} AnswerField;

typedef struct {
    const char *name, *title, *description;
    const Argument *arguments;       /* ending in a row without a name */
    const AnswerField *fields;       /* those beyond what every answer has (tool/answer.h), ending likewise */
    bool connects;                   /* job->profile is resolved and the timeout runs before run is called */
    bool (*needs_connection)(Job *); /* whether this call does, after all; it may complete the arguments. Or NULL */
    bool can_write;
    bool gives_rows; /* every answer has format, rowCount, bytes and rows */
    bool (*run)(Job *);
} Tool;

/* In a stable order; NULL past the last. */
INTERNAL const Tool *tool_at(size_t index);

/* NULL, with the call failed and the nearest name offered, if there is none. */
INTERNAL const Tool *tool_named(Call *, Str name);

INTERNAL const Tool *query_tool(void);
INTERNAL const Tool *list_tool(void);
INTERNAL const Tool *schema_tool(void);
INTERNAL const Tool *explain_tool(void);
INTERNAL const Tool *health_tool(void);
INTERNAL const Tool *undo_tool(void);

#endif
