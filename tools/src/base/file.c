#include "base/file.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

static bool file_fail(int cause) {
    errno = cause;
    return false;
}

/* Closes fd and passes on the outcome of the work that was done with it. */
static bool file_close_after(int fd, bool done) {
    int cause = errno;
    bool closed = close(fd) == 0;
    return done ? closed : file_fail(cause);
}

bool file_read_all(Arena *arena, int fd, size_t limit, Str *text) {
    Buffer content = { .arena = arena };
    for (ssize_t got = -1; got != 0;) {
        char *room = buffer_reserve(&content, 1024);
        if (!room)
            return file_fail(ENOMEM);
        got = read(fd, room, content.capacity - content.len - 1);
        if (got < 0 && errno != EINTR)
            return false;
        content.len += got > 0 ? (size_t)got : 0;
        if (content.len > limit)
            return file_fail(EFBIG);
    }
    *text = buffer_text(&content);
    return true;
}

bool file_read(Arena *arena, const char *path, size_t limit, Str *text) {
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return false;
    struct stat status;
    bool done = fstat(fd, &status) == 0;
    if (done && !S_ISREG(status.st_mode))
        done = file_fail(S_ISDIR(status.st_mode) ? EISDIR : EINVAL);
    if (done && (uint64_t)status.st_size > limit)
        done = file_fail(EFBIG);
    return file_close_after(fd, done && file_read_all(arena, fd, limit, text));
}

bool file_write_all(int fd, Str bytes) {
    while (bytes.len) {
        ssize_t written = write(fd, bytes.ptr, bytes.len);
        if (written < 0 && errno != EINTR)
            return false;
        bytes = str_skip(bytes, written > 0 ? (size_t)written : 0);
    }
    return true;
}

bool file_replace(Arena *arena, const char *path, Str bytes) {
    Buffer draft = { .arena = arena };
    buffer_printf(&draft, "%s.draft.XXXXXX", path);
    if (arena->exhausted) /* the bytes may be incomplete too */
        return file_fail(ENOMEM);
    int fd = mkostemp(draft.data, O_CLOEXEC);
    if (fd < 0)
        return false;
    if (file_close_after(fd, file_write_all(fd, bytes) && fsync(fd) == 0) && rename(draft.data, path) == 0)
        return true;
    int cause = errno;
    unlink(draft.data);
    return file_fail(cause);
}

bool file_make_folder(Arena *arena, const char *path) {
    if (mkdir(path, 0700) == 0 || errno == EEXIST)
        return true;
    if (errno != ENOENT || !*path)
        return false;
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/'))
        if (mkdir(arena_string(arena, (Str){ path, (size_t)(slash - path) }), 0700) != 0 && errno != EEXIST)
            return false;
    return mkdir(path, 0700) == 0 || errno == EEXIST;
}

bool file_open_pipe(int ends[2], bool nonblocking) {
#ifdef __linux__
    return pipe2(ends, O_CLOEXEC | (nonblocking ? O_NONBLOCK : 0)) == 0;
#else
    if (pipe(ends) != 0)
        return false;
    for (int i = 0; i < 2; i++) {
        fcntl(ends[i], F_SETFD, FD_CLOEXEC);
        fcntl(ends[i], F_SETFL, nonblocking ? O_NONBLOCK : 0);
    }
    return true;
#endif
}

bool file_random_bytes(void *bytes, size_t count) {
    return getentropy(bytes, count) == 0;
}

const char *file_random_hex(Arena *arena, size_t count) {
    char bytes[256];
    if (!file_random_bytes(bytes, count))
        return NULL;
    Buffer hex = { .arena = arena };
    buffer_add_hex(&hex, (Str){ bytes, count });
    return buffer_text(&hex).ptr;
}
