/* Requests that wait for a person, as files in the state folder: any process can ask and any can answer.
 *
 * A request is one file, which its asker keeps locked, so it dies with the asker. A decision renames the file,
 * so exactly one wins. The new name holds the digest of the bytes that the person saw, and the asker goes on
 * only if those are the bytes that it queued. Every function is safe between threads as between processes. */
#ifndef AGENTDB_APPROVAL_QUEUE_H
#define AGENTDB_APPROVAL_QUEUE_H

#include "base/call.h"
#include "base/json.h"
#include "base/sha256.h"

enum { QUEUE_MAX_WAITING = 100, QUEUE_LIFETIME_MS = 15 * 60 * 1000, QUEUE_ID_LENGTH = 20 };

/* Hexadecimal: the time of asking, then random digits. So ids sort from oldest to newest. */
typedef struct {
    char text[QUEUE_ID_LENGTH + 1];
} RequestId;

/* Of a request's file. */
typedef struct {
    char text[QUEUE_ID_LENGTH + sizeof ".approved-" + sizeof(Sha256)];
} QueueName;

/* ---- The asker's side */

typedef enum {
    TICKET_WITHDRAWN, /* cancelled, or never queued */
    TICKET_APPROVED,
    TICKET_DECLINED,
    TICKET_EXPIRED,
    TICKET_ALTERED, /* the file was changed or removed, so a decision was about something else */
} TicketState;

typedef struct Ticket {
    TicketState state; /* once queue_wait has returned */
    RequestId id;
    Str request; /* the bytes that were queued; sha256_of them is the digest */
    bool is_queued;
    int folder, file;
    QueueName name;
    const char *state_folder;
    int64_t steady_expiry;
} Ticket;

typedef struct {
    Str description; /* a JSON object with at least one member */
    Str record;      /* a JSON object, or nothing: what the audit log is to say of it, should the asker die */
    int64_t wait_ms; /* gives up sooner than the queue would; 0 for no sooner */
} Asking;

/* On success, queue_leave must follow. */
INTERNAL bool queue_enter(Call *, const char *state_folder, Asking, Ticket *);

/* Waits for a decision, until the request expires, or until the call must stop, which is recorded in the call.
 * Whichever it is, nobody can decide afterwards. */
INTERNAL TicketState queue_wait(Call *, Ticket *);

/* Keeps outcome (a JSON object, or nothing) for approvers, and takes the request off the disk. */
INTERNAL void queue_leave(Ticket *, Str outcome);

/* ---- The approver's side */

typedef struct {
    RequestId *ids; /* oldest first */
    size_t count;
    RequestId *decided; /* those that wait no more, but whose askers are still at work */
    size_t decided_count;
} Waiting;

/* Reads no live request, so it is cheap enough to poll. Records and clears away those whose askers have died. */
INTERNAL bool queue_list(Call *, const char *state_folder, Waiting *);

/* Whether a person can still answer it. */
INTERNAL bool queue_is_waiting(const char *state_folder, const char *id);

/* What was decided about a request whose asker is still at work: "approved", "declined", "expired" or "withdrawn".
 * NULL if it waits or is gone. */
INTERNAL const char *queue_decision(Arena *, const char *state_folder, const char *id);

INTERNAL bool queue_is_id(const char *text);

typedef struct {
    RequestId id;
    const Json *json;
    Sha256 digest; /* of the very bytes that json was parsed from */
} Request;

/* False, without failing the call, if it has left the queue or is not a request that this version can show. */
INTERNAL bool queue_read(Arena *, const char *state_folder, const char *id, Request *);

/* Decides. digest is that of what the person was shown: Request.digest, or for an asker's own prompt sha256_of
 * the request that on_queued was given. Fails (policy) if the request no longer waits, for whatever reason.
 * fate_of tells what comes of it. */
INTERNAL bool queue_answer(Call *, const char *state_folder, const char *id, const char *digest, bool approves);

#endif
