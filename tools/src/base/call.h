/* One piece of work: its memory, its first error, its deadline, and the means to stop it. */
#ifndef AGENTDB_BASE_CALL_H
#define AGENTDB_BASE_CALL_H

#include "base/arena.h"

#include <stdatomic.h>

/* The first six are also the command line's exit statuses. */
typedef enum {
    ERROR_NONE,
    ERROR_DATABASE,
    ERROR_VALIDATION,
    ERROR_POLICY,
    ERROR_CONNECTION,
    ERROR_TIMEOUT, /* a cancelled call too */
    ERROR_INTERNAL,
    ERROR_PENDING,
} ErrorKind;

/* What a server said does not exist, so that the nearest real name can be offered. */
typedef enum { UNKNOWN_NOTHING, UNKNOWN_TABLE, UNKNOWN_COLUMN } UnknownKind;

/* What a write that failed has left behind. */
typedef enum { REMAINS_NOTHING, REMAINS_SOME, REMAINS_UNKNOWN } Remains;

typedef struct {
    ErrorKind kind;
    const char *message; /* lower case, quoting the offending name */
    const char *hint;    /* full sentences that say what to do next, or NULL */
    const char *code;    /* the server's, or NULL */
    const char *detail;  /* the server's, or NULL */
    size_t position;     /* the character of the statement that it is about, from 1; 0 if unknown */
    UnknownKind unknown;
    const char *unknown_name; /* as the server gave it, perhaps qualified */
    Remains remains;
} Error;

/* A request to stop, which a waiting thread can poll for. */
typedef struct {
    atomic_bool requested;
    int pipe[2]; /* pipe[0] is readable once requested */
} Cancel;

INTERNAL bool cancel_open(Cancel *);
/* Safe from any thread and from a signal handler. */
INTERNAL void cancel_request(Cancel *);
/* Makes it usable for the next call. */
INTERNAL void cancel_clear(Cancel *);
INTERNAL void cancel_close(Cancel *);

/* What a call has changed for good. An error says so in its own words, but running out of memory replaces those. */
typedef enum { EFFECT_NONE, EFFECT_POSSIBLE, EFFECT_COMMITTED, EFFECT_SAVED } CallEffect;

#define CALL_HINT_NO_MEMORY "Ask for fewer rows or columns."
#define CALL_HINT_POSSIBLE "The write may or may not have been applied. Read the data before you repeat it."
#define CALL_HINT_COMMITTED "The statement ran and was committed; only its output was lost."

/* Zero is a call without deadline that cannot be cancelled. arena_free(&call->arena) ends it. */
typedef struct {
    Arena arena;
    Error error;
    Cancel *cancel;     /* or NULL */
    int64_t timeout_ms; /* as asked for; 0 for none */
    int64_t deadline;   /* on clock_steady_ms; 0 for none */
    bool speaks_flags;  /* hints name --max-rows rather than maxRows */
    CallEffect effect;
} Call;

/* Records a failure and returns false. The first is kept, since later ones are usually its consequences.
 * hint may be NULL, and must live as long as the call. */
INTERNAL bool call_fail(Call *, ErrorKind, const char *hint, const char *format, ...) PRINTF_LIKE(4, 5);
INTERNAL bool call_fail_with(Call *, Error);
INTERNAL bool call_out_of_memory(Call *);

/* What to tell a caller whose answer was lost for want of memory. It needs none. */
INTERNAL const char *call_memory_hint(const Call *);

/* False once anything has failed. An exhausted arena becomes the error here, whatever was recorded. */
INTERNAL bool call_ok(Call *);

/* Starts the clock; 0 removes the deadline. */
INTERNAL void call_set_timeout(Call *, int64_t timeout_ms);

/* Milliseconds left, as poll takes them: 0 when late, -1 without a deadline. */
INTERNAL int call_time_left(const Call *);

/* Whether the call is cancelled or late. It changes nothing, so a watching thread may ask. */
INTERNAL bool call_must_stop(const Call *);

/* If the call must stop, records why and returns false. */
INTERNAL bool call_continues(Call *);

/* One poll of fd (ignored if negative), for at most ms (-1: no bound), the time left, or until a cancel. Whether
 * fd has one of the events. */
INTERNAL bool call_poll(Call *, int fd, short events, int ms);

/* Waits until fd has one of poll's events (or an error); false, with the reason recorded, if the call must
 * stop first. */
INTERNAL bool call_wait(Call *, int fd, short events);

/* Sleeps; false, with the reason recorded, if the call must stop first. */
INTERNAL bool call_sleep(Call *, int ms);

/* Forgets the failure, if it is the server's refusal of a statement. Returns whether the call can go on. */
INTERNAL bool call_forgive_refusal(Call *);

/* Between these two the call does optional work on a short clock of its own, and whatever fails is forgotten. */
typedef struct {
    Error error;
    int64_t timeout_ms, deadline;
} CallAside;
INTERNAL CallAside call_begin_aside(Call *, int64_t timeout_ms);
INTERNAL void call_end_aside(Call *, CallAside);

/* A tool's argument in the caller's own terms: maxRows, or --max-rows. */
INTERNAL const char *call_argument_name(Call *, const char *argument);

INTERNAL const char *error_kind_name(ErrorKind);

/* "partial", "unknown", or NULL where nothing remains. */
INTERNAL const char *error_remains_name(Remains);

/* The system's text for an errno value. Safe from any thread. */
INTERNAL const char *error_system_text(Arena *, int number);

#endif
