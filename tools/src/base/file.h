/* Whole files and descriptors. Each function that returns false leaves the cause in errno. */
#ifndef AGENTDB_BASE_FILE_H
#define AGENTDB_BASE_FILE_H

#include "base/buffer.h"

/* Reads to the end. More than limit bytes is EFBIG. The text ends in NUL. */
INTERNAL bool file_read_all(Arena *, int fd, size_t limit, Str *text);

/* The same for a regular file; anything else (a FIFO, a device) is EINVAL, without waiting for it. */
INTERNAL bool file_read(Arena *, const char *path, size_t limit, Str *text);

INTERNAL bool file_write_all(int fd, Str bytes);

/* Puts an owner-only file at path. After a crash, path has its old bytes or the new ones. */
INTERNAL bool file_replace(Arena *, const char *path, Str bytes);

/* Makes an owner-only folder and its missing parents. */
INTERNAL bool file_make_folder(Arena *, const char *path);

/* A pipe that child processes do not inherit. */
INTERNAL bool file_open_pipe(int ends[2], bool nonblocking);

/* Unpredictable bytes from the system, at most 256. */
INTERNAL bool file_random_bytes(void *bytes, size_t count);
/* The same as two hex digits a byte, or NULL. */
INTERNAL const char *file_random_hex(Arena *, size_t count);

#endif
