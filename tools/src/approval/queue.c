#include "approval/queue.h"

#include "approval/fate.h"
#include "base/clock.h"
#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    QUEUE_VERSION = 1,
    QUEUE_TIME_DIGITS = 12,
    QUEUE_POLL_MS = 40,
    QUEUE_LOCK_PATIENCE_MS = 10000,
    QUEUE_MAX_FILE_BYTES = 256 * 1024 * 1024, /* the longest script, shown twice and escaped */
};

/* ---- Names: ID.waiting, then ID.approved-DIGEST, ID.declined, ID.expired or ID.withdrawn */

static QueueName queue_name(const char *id, const char *state, const char *digest) {
    QueueName name;
    (void)snprintf(name.text, sizeof name.text, "%.*s.%s%s", QUEUE_ID_LENGTH, id, state, digest);
    return name;
}

static QueueName queue_waiting_name(const char *id) {
    return queue_name(id, "waiting", "");
}

static QueueName queue_decided_name(const char *id, bool approves, const char *digest) {
    return approves ? queue_name(id, "approved-", digest) : queue_name(id, "declined", "");
}

/* Whether text is that many hexadecimal digits and then `next`. */
static bool queue_is_hex(const char *text, size_t digits, char next) {
    return strspn(text, "0123456789abcdef") == digits && text[digits] == next;
}

bool queue_is_id(const char *text) {
    return queue_is_hex(text, QUEUE_ID_LENGTH, '\0');
}

static int64_t queue_time_of(const char *id) {
    int64_t ms = 0;
    for (int i = 0; i < QUEUE_TIME_DIGITS; i++)
        ms = ms * 16 + char_hex_value(id[i]);
    return ms;
}

static bool queue_has_expired(const char *id) {
    return clock_wall_ms() >= queue_time_of(id) + QUEUE_LIFETIME_MS;
}

/* NULL for one that waits. */
static const char *queue_decision_in(const char *name) {
    static const char *const decisions[] = { "approved", "declined", "expired", "withdrawn" };
    for (size_t i = 0; i < COUNT_OF(decisions); i++)
        if (str_starts_with(str_of(name + QUEUE_ID_LENGTH + 1), decisions[i]))
            return decisions[i];
    return NULL;
}

static bool queue_make_id(RequestId *id) {
    uint32_t random;
    if (!file_random_bytes(&random, sizeof random))
        return false;
    unsigned long long time = (unsigned long long)clock_wall_ms() & 0xFFFFFFFFFFFF;
    (void)snprintf(id->text, sizeof id->text, "%012llx%08x", time, (unsigned)random);
    return true;
}

/* ---- Files. Those that fail leave the cause in errno. */

static void queue_close(int fd) {
    int cause = errno;
    if (fd >= 0)
        close(fd);
    errno = cause;
}

static const char *queue_path(Arena *arena, const char *state_folder) {
    return arena_printf(arena, "%s/queue", state_folder);
}

static int queue_open_folder(Arena *arena, const char *state_folder) {
    errno = ENOENT;
    return state_folder ? open(queue_path(arena, state_folder), O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
}

/* Whoever can rename files in the folder can approve, so it must be this user's alone. */
static bool queue_make_private(int folder) {
    struct stat status;
    if (fstat(folder, &status) != 0)
        return false;
    errno = EPERM;
    return status.st_uid == geteuid() && ((status.st_mode & 077) == 0 || fchmod(folder, 0700) == 0);
}

static bool queue_asker_lives(int file) {
    return flock(file, LOCK_SH | LOCK_NB) != 0;
}

static int queue_open_file(int folder, const char *name) {
    return openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

/* Opens a request's file if its asker lives. */
static int queue_open_live(int folder, const char *name) {
    int file = queue_open_file(folder, name);
    if (file < 0 || queue_asker_lives(file))
        return file;
    close(file);
    errno = ENOENT;
    return -1;
}

static int queue_open_waiting(int folder, const char *id) {
    if (folder < 0)
        return -1;
    QueueName name = queue_waiting_name(id);
    bool may_wait = queue_is_id(id) && !queue_has_expired(id);
    errno = ENOENT;
    return may_wait ? queue_open_live(folder, name.text) : -1;
}

/* A file's first line is the request. The second, once there is one, is the outcome. */
static bool queue_read_lines(Arena *arena, int file, Str *request, Str *outcome) {
    Str text;
    return lseek(file, 0, SEEK_SET) == 0 && file_read_all(arena, file, QUEUE_MAX_FILE_BYTES, &text) &&
           str_cut(text, '\n', request, outcome);
}

static bool queue_fail(Call *call, const char *state_folder) {
    const char *cause = error_system_text(&call->arena, errno);
    return call_fail(call, ERROR_INTERNAL,
                     "Nothing ran. Ask the user to make that folder writable, or to name another in AGENTDB_HOME.",
                     "could not use the approval queue in \"%s\" (AGENTDB_HOME): %s", state_folder, cause);
}

/* ---- The approver's side */

static int queue_compare_ids(const void *a, const void *b) {
    return memcmp(a, b, sizeof(RequestId));
}

/* Many may find it at once. All keep the same outcome, and the one that removes the file writes the log. */
static void queue_clear_away(const char *state_folder, int folder, const char *name, int file) {
    Arena arena = { 0 };
    Str request, outcome;
    const char *id = arena_string(&arena, (Str){ name, QUEUE_ID_LENGTH }), *decision = queue_decision_in(name);
    decision = decision ? decision : "abandoned";
    bool has_died = queue_read_lines(&arena, file, &request, &outcome) && !outcome.len;
    if (has_died)
        fate_keep(&arena, state_folder, id, request, fate_without_asker(&arena, decision));
    if (!arena.exhausted && unlinkat(folder, name, 0) == 0 && has_died)
        fate_log(&arena, state_folder, id, request, decision);
    arena_free(&arena);
}

/* The name of the next request whose asker lives, or NULL. */
static const char *queue_next_live(DIR *entries, const char *state_folder) {
    for (const struct dirent *entry; (entry = readdir(entries));) {
        const char *name = entry->d_name;
        int file = queue_is_hex(name, QUEUE_ID_LENGTH, '.') ? queue_open_file(dirfd(entries), name) : -1;
        bool lives = file >= 0 && queue_asker_lives(file);
        if (file >= 0 && !lives)
            queue_clear_away(state_folder, dirfd(entries), name, file);
        queue_close(file);
        if (lives)
            return name;
        if (file < 0 && errno == ENOENT && queue_is_hex(name, QUEUE_ID_LENGTH, '.'))
            rewinddir(entries); /* it was renamed just now, and must not be missed */
    }
    return NULL;
}

static void queue_add_id(Arena *arena, RequestId **ids, size_t *count, const char *name) {
    for (size_t i = 0; i < *count; i++)
        if (memcmp((*ids)[i].text, name, QUEUE_ID_LENGTH) == 0)
            return;
    RequestId *id = ARENA_PUSH(arena, *ids, *count);
    if (id)
        memcpy(id->text, name, QUEUE_ID_LENGTH);
}

bool queue_list(Call *call, const char *state_folder, Waiting *waiting) {
    *waiting = (Waiting){ 0 };
    DIR *entries = state_folder ? opendir(queue_path(&call->arena, state_folder)) : NULL;
    if (!entries)
        return !state_folder || errno == ENOENT ? call_ok(call) : queue_fail(call, state_folder);
    for (const char *name; (name = queue_next_live(entries, state_folder));)
        if (queue_decision_in(name) || queue_has_expired(name))
            queue_add_id(&call->arena, &waiting->decided, &waiting->decided_count, name);
        else
            queue_add_id(&call->arena, &waiting->ids, &waiting->count, name);
    closedir(entries);
    if (waiting->count)
        qsort(waiting->ids, waiting->count, sizeof *waiting->ids, queue_compare_ids);
    return call_ok(call);
}

/* The name that a live request has now, or NULL. */
static const char *queue_find(Arena *arena, const char *state_folder, const char *id) {
    DIR *entries = state_folder && queue_is_id(id) ? opendir(queue_path(arena, state_folder)) : NULL;
    if (!entries)
        return NULL;
    const char *name;
    while ((name = queue_next_live(entries, state_folder)) && memcmp(name, id, QUEUE_ID_LENGTH) != 0) {
    }
    name = name ? arena_string(arena, str_of(name)) : NULL;
    closedir(entries);
    return arena->exhausted ? NULL : name;
}

const char *queue_decision(Arena *arena, const char *state_folder, const char *id) {
    const char *name = queue_find(arena, state_folder, id), *decision = name ? queue_decision_in(name) : NULL;
    return name && !decision && queue_has_expired(id) ? "expired" : decision;
}

bool queue_is_waiting(const char *state_folder, const char *id) {
    Arena arena = { 0 };
    int folder = queue_open_folder(&arena, state_folder);
    int file = queue_open_waiting(folder, id);
    queue_close(file);
    queue_close(folder);
    arena_free(&arena);
    return file >= 0;
}

bool queue_read(Arena *arena, const char *state_folder, const char *id, Request *request) {
    int folder = queue_open_folder(arena, state_folder);
    int file = queue_open_waiting(folder, id);
    const char *decided = file < 0 ? queue_find(arena, state_folder, id) : NULL;
    if (decided)
        file = queue_open_live(folder, decided);
    Str bytes, outcome;
    bool is_read = file >= 0 && queue_read_lines(arena, file, &bytes, &outcome);
    queue_close(file);
    queue_close(folder);
    if (!is_read)
        return false;

    *request = (Request){ .json = json_parse(arena, bytes, NULL), .digest = sha256_of(bytes) };
    memcpy(request->id.text, id, QUEUE_ID_LENGTH);
    int64_t version;
    return json_integer(json_get(request->json, "version"), &version) && version == QUEUE_VERSION;
}

bool queue_answer(Call *call, const char *state_folder, const char *id, const char *digest, bool approves) {
    if (!queue_is_hex(digest, sizeof(Sha256) - 1, '\0'))
        return call_fail(call, ERROR_VALIDATION, NULL, "an answer needs the digest of the request that was shown");
    int folder = queue_open_folder(&call->arena, state_folder);
    int file = queue_open_waiting(folder, id);
    QueueName from = queue_waiting_name(id), to = queue_decided_name(id, approves, digest);
    bool has_won = file >= 0 && renameat(folder, from.text, folder, to.text) == 0;
    queue_close(folder);
    queue_close(file);
    if (has_won)
        return true;
    if (errno != ENOENT)
        return queue_fail(call, state_folder);
    return call_fail(call, ERROR_POLICY, "It was answered elsewhere, it expired, or its asker gave up.",
                     "the request is no longer waiting");
}

/* ---- The asker's side */

static Str queue_stamp(Arena *arena, const char *id, const Asking *asking, int64_t lifetime_ms) {
    Buffer request = { .arena = arena };
    buffer_add_char(&request, '{');
    json_add_integer_member(&request, "version", QUEUE_VERSION);
    json_add_string_member(&request, "id", id);
    json_add_time_member(&request, "askedAt", queue_time_of(id));
    json_add_time_member(&request, "expiresAt", queue_time_of(id) + lifetime_ms);
    if (asking->record.len) {
        json_add_key(&request, "record");
        buffer_add(&request, asking->record);
    }
    json_add_comma(&request);
    buffer_add(&request, str_skip(asking->description, 1));
    return buffer_text(&request);
}

/* Askers enter one at a time, which keeps the limit exact. Closing the result lets the next one in. */
static int queue_take_turn(Call *call, int folder) {
    int turn = openat(folder, "lock", O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    int64_t patience = clock_steady_ms() + QUEUE_LOCK_PATIENCE_MS;
    while (turn >= 0 && flock(turn, LOCK_EX | LOCK_NB) != 0)
        if (errno != EWOULDBLOCK || clock_steady_ms() > patience || !call_sleep(call, 2)) {
            queue_close(turn);
            return -1;
        }
    return turn;
}

static bool queue_has_room(Call *call, const char *state_folder) {
    Waiting waiting;
    if (!queue_list(call, state_folder, &waiting))
        return false;
    return waiting.count < QUEUE_MAX_WAITING ||
           call_fail(call, ERROR_POLICY, "Nothing ran. Ask the user to answer the waiting requests first.",
                     "cannot queue the request: the limit of %d waiting approvals is reached", QUEUE_MAX_WAITING);
}

/* The file is locked and whole before it has a name that approvers look at. */
static bool queue_publish(Ticket *ticket) {
    ticket->name = queue_waiting_name(ticket->id.text);
    unlinkat(ticket->folder, "draft", 0);
    ticket->file = openat(ticket->folder, "draft", O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);
    if (ticket->file >= 0 && flock(ticket->file, LOCK_EX | LOCK_NB) == 0 &&
        file_write_all(ticket->file, ticket->request) && file_write_all(ticket->file, STR("\n")) &&
        renameat(ticket->folder, "draft", ticket->folder, ticket->name.text) == 0)
        return true;
    int cause = errno;
    unlinkat(ticket->folder, "draft", 0);
    queue_close(ticket->file);
    errno = cause;
    return false;
}

bool queue_enter(Call *call, const char *state_folder, Asking asking, Ticket *ticket) {
    int64_t lifetime_ms = asking.wait_ms && asking.wait_ms < QUEUE_LIFETIME_MS ? asking.wait_ms : QUEUE_LIFETIME_MS;
    *ticket = (Ticket){ .state_folder = state_folder, .steady_expiry = clock_steady_ms() + lifetime_ms };
    if (!call_ok(call))
        return false;
    if (!queue_make_id(&ticket->id) || !file_make_folder(&call->arena, queue_path(&call->arena, state_folder)))
        return queue_fail(call, state_folder);
    ticket->request = queue_stamp(&call->arena, ticket->id.text, &asking, lifetime_ms);
    ticket->folder = queue_open_folder(&call->arena, state_folder);
    int turn = ticket->folder >= 0 && queue_make_private(ticket->folder) ? queue_take_turn(call, ticket->folder) : -1;
    ticket->is_queued = turn >= 0 && queue_has_room(call, state_folder) && queue_publish(ticket);
    queue_close(turn);
    if (ticket->is_queued)
        return true;
    queue_close(ticket->folder);
    return queue_fail(call, state_folder);
}

/* False once the file has been decided, removed, or replaced by one that approvers would take for dead. */
static bool queue_is_in_place(const Ticket *ticket, const char *name) {
    struct stat named, own;
    return fstatat(ticket->folder, name, &named, AT_SYMLINK_NOFOLLOW) == 0 && fstat(ticket->file, &own) == 0 &&
           named.st_ino == own.st_ino;
}

static bool queue_take_decision(Ticket *ticket, bool approves) {
    Sha256 digest = sha256_of(ticket->request);
    ticket->name = queue_decided_name(ticket->id.text, approves, digest.hex);
    return queue_is_in_place(ticket, ticket->name.text);
}

/* The steady clock stands still while the machine sleeps, and the wall clock can be set back: either ends it. */
static bool queue_is_too_late(const Ticket *ticket) {
    return clock_steady_ms() >= ticket->steady_expiry || queue_has_expired(ticket->id.text);
}

TicketState queue_wait(Call *call, Ticket *ticket) {
    QueueName waiting = ticket->name;
    bool gives_up = false;
    while (!gives_up && queue_is_in_place(ticket, waiting.text))
        gives_up = !call_sleep(call, QUEUE_POLL_MS) || queue_is_too_late(ticket);

    /* This races fairly with an approver's rename: one of the two fails. */
    ticket->name = queue_name(ticket->id.text, queue_is_too_late(ticket) ? "expired" : "withdrawn", "");
    bool is_undecided = renameat(ticket->folder, waiting.text, ticket->folder, ticket->name.text) == 0;
    if (!is_undecided && queue_take_decision(ticket, true))
        ticket->state = queue_is_too_late(ticket) ? TICKET_EXPIRED : TICKET_APPROVED;
    else if (!is_undecided && queue_take_decision(ticket, false))
        ticket->state = TICKET_DECLINED;
    else
        ticket->state = is_undecided && gives_up ? TICKET_EXPIRED : TICKET_ALTERED;
    if (!call_continues(call))
        ticket->state = TICKET_WITHDRAWN;
    return ticket->state;
}

void queue_leave(Ticket *ticket, Str outcome) {
    if (!ticket->is_queued)
        return;
    Arena arena = { 0 };
    fate_keep(&arena, ticket->state_folder, ticket->id.text, ticket->request, outcome);
    arena_free(&arena);
    /* The second line shows that the asker did not die. An older approver, who has the file open, reads it too. */
    (void)file_write_all(ticket->file, outcome.len ? outcome : STR("{}"));
    unlinkat(ticket->folder, ticket->name.text, 0);
    close(ticket->file);
    close(ticket->folder);
    ticket->is_queued = false;
}
