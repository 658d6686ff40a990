/* agentdb, with allocations that fail on demand. Only its own do: the linker leaves the libraries' calls alone.
 *
 * Each line "FIRST LAST" on standard input runs the command line once, in a child whose allocations with those
 * numbers (from 1) fail, and is answered with the child's wait status. The child's streams are the files in, out and
 * err in $HOME. With "0 0" nothing fails, and the file trace gets each allocation's call stack as a line. */
#define ARENA_LARGE 1
#include "base/arena.c" /* NOLINT(bugprone-suspicious-include) */

int agentdb_main(int count, char **arguments);
#define main agentdb_main
#include "front/cli/main.c" /* NOLINT(bugprone-suspicious-include) */
#undef main

#include <execinfo.h>
#include <sys/wait.h>

enum { MAX_FRAMES = 64, HUNG_AFTER_SECONDS = 60 };

static atomic_long made;
static long first_to_fail, last_to_fail;
static FILE *trace;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*): the linker's names */
extern const char __executable_start[], etext[];
void *__real_malloc(size_t), *__real_calloc(size_t, size_t), *__real_realloc(void *, size_t);

static void trace_stack(void) {
    void *frames[MAX_FRAMES];
    int count = backtrace(frames, MAX_FRAMES);
    flockfile(trace);
    for (int i = 0; i < count; i++)
        if ((uintptr_t)frames[i] > (uintptr_t)__executable_start && (uintptr_t)frames[i] < (uintptr_t)etext)
            (void)fprintf(trace, "%tx ", (const char *)frames[i] - __executable_start - 1);
    (void)fputc('\n', trace);
    funlockfile(trace);
}

static bool must_fail(void) {
    long number = ++made;
    if (trace)
        trace_stack();
    if (number < first_to_fail || number > last_to_fail)
        return false;
    errno = ENOMEM;
    return true;
}

void *__wrap_malloc(size_t size) {
    return must_fail() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size) {
    return must_fail() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *old, size_t size) {
    return must_fail() ? NULL : __real_realloc(old, size);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */

static FILE *open_at_home(const char *name, const char *mode, FILE *replaced) {
    char path[4096];
    (void)snprintf(path, sizeof path, "%s/%s", getenv("HOME"), name);
    FILE *file = replaced ? freopen(path, mode, replaced) : fopen(path, mode);
    if (!file)
        abort();
    return file;
}

static int run_child(int count, char **arguments) {
    open_at_home("in", "r", stdin);
    open_at_home("out", "w", stdout);
    open_at_home("err", "w", stderr);
    (void)setvbuf(stderr, NULL, _IONBF, 0);
    trace = first_to_fail ? NULL : open_at_home("trace", "w", NULL);
    alarm(HUNG_AFTER_SECONDS);
    return agentdb_main(count, arguments);
}

int main(int count, char **arguments) {
    for (char line[64], *rest; fgets(line, sizeof line, stdin);) {
        first_to_fail = strtol(line, &rest, 10);
        last_to_fail = strtol(rest, NULL, 10);
        int status;
        pid_t child = fork();
        if (child == 0)
            return run_child(count, arguments);
        if (child < 0 || waitpid(child, &status, 0) < 0)
            return 1;
        (void)dprintf(STDOUT_FILENO, "%d\n", status);
    }
    return 0;
}
