#include "approval/audit.h"

#include "base/clock.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    AUDIT_FILE_COUNT = 10,
    AUDIT_FILE_BYTES = 16 * 1024 * 1024,
    AUDIT_BLOCK_BYTES = 256 * 1024,
    AUDIT_HEAD_BYTES = 80, /* hold a record's version, time and id */
    AUDIT_KEEP_MS = 1000,
};

/* Every record starts with this, in every version. Quotes being escaped, no string can hold it. */
#define AUDIT_MARK "{\"version\":"

/* Age 0 is the file that is being written. */
static const char *audit_path(Arena *arena, const char *state_folder, int age) {
    return age ? arena_printf(arena, "%s/audit.%d.jsonl", state_folder, age)
               : arena_printf(arena, "%s/audit.jsonl", state_folder);
}

/* ---- Writing */

void audit_start_record(Buffer *record) {
    buffer_add(record, STR(AUDIT_MARK "1,\"time\":\""));
    clock_add_iso(record, clock_wall_ms());
    buffer_add_char(record, '"');
}

void audit_close(AuditFile *file) {
    int cause = errno;
    if (file->is_open)
        close(file->fd);
    *file = (AuditFile){ 0 };
    errno = cause;
}

/* A file that was kept open serves again, unless it is full, or may since have been deleted or moved. */
static bool audit_open(AuditFile *file, Arena *arena, const char *state_folder, struct stat *status) {
    int64_t now = clock_steady_ms();
    if (file->is_open && now - file->opened_at < AUDIT_KEEP_MS && fstat(file->fd, status) == 0 &&
        status->st_nlink > 0 && status->st_size < AUDIT_FILE_BYTES)
        return true;
    audit_close(file);

    const char *path = audit_path(arena, state_folder, 0);
    int flags = O_RDWR | O_APPEND | O_CREAT | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
    int fd = open(path, flags, 0600);
    if (fd < 0 && errno == ENOENT && file_make_folder(arena, state_folder))
        fd = open(path, flags, 0600);
    *file = (AuditFile){ .is_open = fd >= 0, .fd = fd, .opened_at = now };
    if (fd < 0 || fstat(fd, status) != 0)
        return false;
    errno = EINVAL;
    return S_ISREG(status->st_mode) && ((status->st_mode & 077) == 0 || fchmod(fd, 0600) == 0);
}

/* Of all who find the file full, the one that holds its lock while it still has the current name moves it.
 * The others carry on with the file that they have open, so no record is lost and nobody waits. */
static void audit_rotate(Arena *arena, const char *state_folder, int fd, const struct stat *full) {
    const char *paths[AUDIT_FILE_COUNT];
    for (int age = 0; age < AUDIT_FILE_COUNT; age++)
        paths[age] = audit_path(arena, state_folder, age);
    struct stat current;
    if (arena->exhausted || flock(fd, LOCK_EX | LOCK_NB) != 0 || stat(paths[0], &current) != 0 ||
        current.st_ino != full->st_ino)
        return;
    for (int age = AUDIT_FILE_COUNT - 1; age > 0; age--)
        if (rename(paths[age - 1], paths[age]) != 0 && errno != ENOENT)
            return;
}

/* Whether a crash or a full disk left the last line unfinished. One that is being written goes on growing. */
static bool audit_is_torn(int fd, off_t size) {
    char last;
    if (pread(fd, &last, 1, size - 1) != 1 || last == '\n')
        return false;
    poll(NULL, 0, 20);
    return lseek(fd, 0, SEEK_END) == size;
}

/* One write, so that records never mix. The rest of a short one is not sent after it, for the same reason. */
static bool audit_write(int fd, Str line) {
    ssize_t written = write(fd, line.ptr, line.len);
    if (written >= 0 && (size_t)written < line.len)
        errno = ENOSPC;
    return written >= 0 && (size_t)written == line.len;
}

static void audit_sync_folder(const char *state_folder) {
    int folder = open(state_folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0) {
        fsync(folder); /* not every file system can */
        close(folder);
    }
}

static bool audit_append_to(AuditFile *file, const char *state_folder, Buffer *record, bool is_durable) {
    struct stat status;
    errno = ENOMEM;
    if (record->arena->exhausted || !audit_open(file, record->arena, state_folder, &status))
        return false;
    int fd = file->fd;
    if (status.st_size != file->whole_size && audit_is_torn(fd, status.st_size) && !audit_write(fd, STR("\n")))
        return false;
    if (!audit_write(fd, buffer_text(record)) || (is_durable && fsync(fd) != 0))
        return false;
    file->whole_size = status.st_size + (int64_t)record->len;
    if (is_durable && status.st_size == 0)
        audit_sync_folder(state_folder);
    if (status.st_size >= AUDIT_FILE_BYTES) {
        audit_rotate(record->arena, state_folder, fd, &status);
        audit_close(file);
    }
    return true;
}

bool audit_append(AuditFile *kept, const char *state_folder, Buffer *record, bool is_durable) {
    AuditFile once = { 0 }, *file = kept ? kept : &once;
    buffer_add(record, STR("}\n"));
    bool is_appended = audit_append_to(file, state_folder, record, is_durable);
    if (!kept || !is_appended)
        audit_close(file);
    return is_appended;
}

/* ---- Reading, backwards */

typedef struct {
    Call *call;
    AuditVisitor *visit;
    void *subject;
    bool is_done;
    char *block;
    uint32_t *starts; /* of the records in the block */
    ino_t files_read[AUDIT_FILE_COUNT];
    uint64_t *ended; /* the writes whose last record has been seen, but not yet their first */
    size_t ended_count, ended_capacity;
} AuditReader;

Str audit_member(Str line, Str opening) {
    const char *found = memmem(line.ptr, line.len, opening.ptr, opening.len);
    if (!found)
        return STR("");
    Str rest = str_skip(line, (size_t)(found - line.ptr) + opening.len);
    size_t end = 0;
    while (end < rest.len && rest.ptr[end] != '"')
        end += rest.ptr[end] == '\\' ? 2 : 1;
    return end < rest.len ? (Str){ rest.ptr, end } : STR("");
}

uint64_t audit_number(Str digits) {
    uint64_t number = 0;
    for (size_t i = 0; i < digits.len; i++)
        number = number * 16 + (uint64_t)char_hex_value(digits.ptr[i]);
    return number;
}

/* A write has two records with one id, and the first counts only where the second is missing or torn. */
static bool audit_is_superseded(AuditReader *reader, Str line) {
    Str id = AUDIT_MEMBER(((Str){ line.ptr, line.len < AUDIT_HEAD_BYTES ? line.len : AUDIT_HEAD_BYTES }), "id");
    Str outcome = id.len && str_ends_with(line, "}") ? AUDIT_MEMBER(line, "outcome") : STR("");
    if (!outcome.len)
        return false;
    uint64_t key = audit_number(id);
    if (!str_is(outcome, "started")) {
        if (reader->ended_count < reader->ended_capacity ||
            ARENA_PUSH(&reader->call->arena, reader->ended, reader->ended_capacity))
            reader->ended[reader->ended_count++] = key;
        return false;
    }
    for (size_t i = reader->ended_count; i-- > 0;)
        if (reader->ended[i] == key) {
            reader->ended[i] = reader->ended[--reader->ended_count];
            return true;
        }
    return false;
}

/* Visits the records that start in text, last first. Going by marks rather than by lines finds a record even
 * straight after a torn one. Returns where the first of them starts, or text.len. */
static size_t audit_visit_block(AuditReader *reader, Str text, AuditPlace block) {
    size_t count = 0, end = text.len;
    for (const char *at = text.ptr; (at = memchr(at, '{', (size_t)(text.ptr + end - at))); at++)
        if (str_starts_with(str_skip(text, (size_t)(at - text.ptr)), AUDIT_MARK))
            reader->starts[count++] = (uint32_t)(at - text.ptr);
    while (count > 0 && !reader->is_done) {
        size_t start = reader->starts[--count];
        Str line, rest;
        str_cut((Str){ text.ptr + start, end - start }, '\n', &line, &rest);
        if (!audit_is_superseded(reader, line))
            reader->is_done = !reader->visit(reader->subject, line, (AuditPlace){ block.file, block.offset + start });
        end = start;
    }
    return end;
}

static bool audit_visit_file(AuditReader *reader, int fd, const struct stat *status) {
    for (off_t end = status->st_size; end > 0 && !reader->is_done && call_continues(reader->call);) {
        off_t start = end > AUDIT_BLOCK_BYTES ? end - AUDIT_BLOCK_BYTES : 0;
        ssize_t got = pread(fd, reader->block, (size_t)(end - start), start);
        if (got < 0)
            return false;
        size_t first = audit_visit_block(reader, (Str){ reader->block, (size_t)got },
                                         (AuditPlace){ (uint64_t)status->st_ino, (uint64_t)start });
        /* What precedes the first mark is the end of a record, and is read again with its start. */
        end = start > 0 && first < (size_t)got ? start + (off_t)first : start;
    }
    return true;
}

/* A rotation meanwhile only ever moves a file to a name that is still to come, so it would be read twice. */
static bool audit_is_new_file(AuditReader *reader, int age, ino_t file) {
    reader->files_read[age] = file;
    while (age-- > 0)
        if (reader->files_read[age] == file)
            return false;
    return true;
}

static void audit_visit_age(AuditReader *reader, const char *state_folder, int age) {
    Call *call = reader->call;
    const char *path = audit_path(&call->arena, state_folder, age);
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat status;
    bool is_read = fd < 0 ? errno == ENOENT
                          : fstat(fd, &status) == 0 && (!audit_is_new_file(reader, age, status.st_ino) ||
                                                        audit_visit_file(reader, fd, &status));
    if (!is_read)
        call_fail(call, ERROR_INTERNAL, "Check that file, and AGENTDB_HOME.", "could not read \"%s\": %s", path,
                  error_system_text(&call->arena, errno));
    if (fd >= 0)
        close(fd);
}

bool audit_read(Call *call, const char *state_folder, AuditVisitor *visit, void *subject) {
    AuditReader reader = { .call = call, .visit = visit, .subject = subject, .is_done = !state_folder };
    reader.block = arena_alloc(&call->arena, AUDIT_BLOCK_BYTES);
    reader.starts = ARENA_ARRAY(&call->arena, uint32_t, AUDIT_BLOCK_BYTES / strlen(AUDIT_MARK));
    for (int age = 0; age < AUDIT_FILE_COUNT && !reader.is_done && call_ok(call); age++)
        audit_visit_age(&reader, state_folder, age);
    return call_ok(call);
}

uint64_t audit_stamp(Arena *arena, const char *state_folder) {
    struct stat status;
    return stat(audit_path(arena, state_folder, 0), &status) == 0
               ? (uint64_t)status.st_ino << 32 ^ (uint64_t)status.st_size
               : 0;
}
