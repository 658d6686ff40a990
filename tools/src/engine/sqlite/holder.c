#include "engine/sqlite/holder.h"

#ifndef AGENTDB_OMIT_SQLITE

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"

#include <sys/stat.h>
#include <unistd.h>

enum { LITE_LOCK_LIST_BYTES = 4 * 1024 * 1024 };

/* A line reads "1: POSIX  ADVISORY  WRITE 812 08:01:5531 0 EOF", where 5531 is the file's inode. */
static int64_t lite_holder_in(Arena *arena, Str locks, const char *path, const char *kind) {
    enum { KIND = 3, PROCESS, FILE_ID, FIELD_COUNT };
    struct stat status;
    if (stat(path, &status) != 0)
        return 0;
    const char *inode = arena_printf(arena, ":%llu", (unsigned long long)status.st_ino);
    for (Str line; str_next_field(&locks, '\n', &line);) {
        Str fields[FIELD_COUNT];
        size_t count = 0;
        while (count < FIELD_COUNT && str_next_field(&line, ' ', &fields[count]))
            count += fields[count].len > 0;
        int64_t process;
        if (count == FIELD_COUNT && str_is(fields[KIND], kind) && str_ends_with(fields[FILE_ID], inode) &&
            number_to_integer(fields[PROCESS], &process) && process > 0 && process != getpid())
            return process;
    }
    return 0;
}

/* Asking by fcntl would mean opening and closing the file, which drops every lock that this process has on it. */
const char *lite_find_lock_holder(Arena *arena, const char *path) {
    Str locks, name;
    if (!file_read(arena, "/proc/locks", LITE_LOCK_LIST_BYTES, &locks))
        return NULL;
    int64_t process = lite_holder_in(arena, locks, arena_printf(arena, "%s-shm", path), "WRITE");
    process = process ? process : lite_holder_in(arena, locks, path, "WRITE");
    process = process ? process : lite_holder_in(arena, locks, path, "READ");
    if (!process)
        return NULL;
    if (!file_read(arena, arena_printf(arena, "/proc/%lld/comm", (long long)process), 256, &name))
        return arena_printf(arena, "process %lld", (long long)process);
    return arena_printf(arena, "process %lld (%.*s)", (long long)process, STR_ARG(str_trim(name)));
}

#endif
