/* One call of a tool, from any front: fill in a Job, run it, show its answer, end it. */
#ifndef AGENTDB_TOOL_JOB_H
#define AGENTDB_TOOL_JOB_H

#include "base/names.h"
#include "render/messages.h"
#include "render/rows.h"
#include "tool/context.h"
#include "tool/tool.h"

/* How a front takes part when a person must be asked. All of it is optional; it runs on the job's thread. */
typedef struct {
    /* Decides instead of the queue. request is a JSON object with all that a person would be shown. */
    bool (*decide)(Job *, Str request);
    /* The request is in the queue under that id, and the job is about to wait. */
    void (*on_queued)(Job *, const char *id, Str request);
    int64_t wait_ms; /* gives up sooner than the queue would; 0 for no sooner */
    bool is_at_hand; /* the person is the caller, and is asked even where a grant would answer */
    bool defers;     /* asks nobody and records nothing: the call fails as pending, for the front to run it anew */
} Approver;

/* What differs between fronts. Zero gives the defaults of MCP, with no form of the rows wanted. */
typedef struct {
    const char *asker; /* who is calling, for the person and the log; NULL: the parent process */
    void *front;       /* for the callbacks */
    bool wants_rows;   /* the rows as JSON, for answer_add_json */
    bool wants_text;   /* the text form */
    const char *default_format;
    int64_t default_max_rows, default_max_bytes;
    bool lifts_caps; /* no default caps, MongoDB limit or timeout; ceilings still hold */
    bool reveals;    /* a person at the page asked for the real values behind the masks */
    bool is_raw;     /* no quote before text that a spreadsheet would run */
    /* Takes the text form piece by piece, so that it is not kept. False stops the call. */
    bool (*write_text)(void *front, Str piece, size_t rows_so_far);
    /* Takes each row as a JSON object, so that rows are not kept. False means no more are wanted. */
    bool (*take_row)(void *front, Str row);
    /* Holds the job back until the front has room for it. Its timeout is running by then. False fails the call. */
    bool (*await_turn)(Job *);
    /* After each statement of a file. */
    void (*show_progress)(void *front, size_t done, size_t count);
    Approver approver;
} Caller;

typedef struct {
    Buffer fields; /* the tool's own JSON members, written with json_add_key */
    Str text;      /* the text form, without notices */
    Str rows;      /* db_query: a JSON array; ptr is NULL for null */
    size_t row_count, bytes;
    int64_t elapsed_us;
    const char *limit_reason; /* the cap that left something out, or NULL */
    const char *hint;         /* what to do next, after a cut or about something noteworthy */
    const char *next_cursor;
    const char *approval; /* the id of the request that a person was asked */
    const char *undo;     /* the id of the record that takes the write back */
    const char *undoes;   /* db_undo: the id of the record that it uses */
    Names notices;        /* sentences for standard error, and "notices" in the answer */
    Messages messages;    /* the server's */
} Answer;

struct Job {
    Call call;
    const Context *context;
    const Tool *tool;
    const Json *arguments; /* an object, or NULL for none */
    Caller caller;

    Profile profile;
    bool is_resolved;
    bool asks_to_create; /* the URI has mode=rwc, which the target heeds only once a write has been let through */
    int64_t started_us;
    Session session;
    struct Ticket *ticket;     /* once a person has been asked */
    const struct Grant *grant; /* the one that answered for them, or NULL */
    Answer answer;
};

/* Validates, resolves and runs, unless the call has failed already. Success or failure, the job then has an answer
 * and holds no connection. A job must not move. */
INTERNAL bool job_run(Job *);
INTERNAL void job_end(Job *);

/* For tools. Arguments have been validated, and null is absent. */
INTERNAL const Json *job_argument(const Job *, const char *name);
INTERNAL const char *job_string(const Job *, const char *name);
INTERNAL int64_t job_integer(const Job *, const char *name, int64_t absent);
INTERNAL bool job_boolean(const Job *, const char *name, bool absent);

/* A value held under the connection's and the front's ceilings; 0 is no limit throughout. */
INTERNAL int64_t job_ceiling(int64_t value, int64_t connection_ceiling, int64_t front_ceiling);

/* The most rows that a write may change, by the argument and the ceilings; negative for no limit. */
INTERNAL int64_t job_max_affected_rows(const Job *);

/* After a wait for a person: takes the settings that are in force by now. Fails if the connection leads elsewhere. */
INTERNAL bool job_resolve_again(Job *);

/* Starts the timeout and the elapsed time afresh. */
INTERNAL void job_start_clock(Job *);

INTERNAL void job_add_notice(Job *, const char *sentence);

#endif
