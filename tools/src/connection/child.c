#include "connection/child.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHILD_MAX_OUTPUT = 65536, CHILD_NOT_STARTED = 127, CHILD_SIGNALLED = 128 };

/* In a process group of its own, with the signals that a program expects. -1 if it could not be started. */
static pid_t child_start(const Child *child, int input, int output) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    pid_t pid = -1;
    if (posix_spawn_file_actions_init(&actions) != 0)
        return -1;
    if (posix_spawnattr_init(&attributes) == 0) {
        if (posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO) ||
            posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) ||
            posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0) ||
            posix_spawnattr_setsigmask(&attributes, &none) || posix_spawnattr_setsigdefault(&attributes, &all) ||
            posix_spawnattr_setflags(&attributes,
                                     POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF) ||
            posix_spawnp(&pid, child->arguments[0], &actions, &attributes, (char *const *)child->arguments,
                         CHILD_ENVIRONMENT))
            pid = -1;
        posix_spawnattr_destroy(&attributes);
    }
    posix_spawn_file_actions_destroy(&actions);
    return pid;
}

static bool child_fail(Call *call, const Child *child) {
    return call_fail(call, ERROR_INTERNAL, NULL, "could not run %s: %s", child->arguments[0],
                     error_system_text(&call->arena, errno));
}

static bool child_read_output(Call *call, Child *child, int fd) {
    Buffer output = { .arena = &call->arena };
    for (ssize_t got = -1; got != 0;) {
        char *room = buffer_reserve(&output, 4096);
        if (!room || !call_wait(call, fd, POLLIN))
            return call_ok(call);
        got = read(fd, room, 4096);
        if (got < 0 && errno != EINTR)
            return child_fail(call, child);
        output.len += got > 0 ? (size_t)got : 0;
        if (output.len > CHILD_MAX_OUTPUT)
            return call_fail(call, ERROR_CONNECTION, "It should print the password alone.",
                             "the program that gives the password printed more than 64 KiB");
    }
    child->output = buffer_text(&output);
    return true;
}

static bool child_finish(Call *call, Child *child, pid_t pid, int output) {
    int status = 0;
    bool is_well = child_read_output(call, child, output);
    /* Where the host program ignores SIGCHLD there is no status to collect, and the output must speak alone. */
    while (is_well && waitpid(pid, &status, WNOHANG) == 0)
        is_well = call_sleep(call, 1);
    if (!is_well) {
        kill(-pid, SIGKILL);
        while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
        }
    }
    child->status = WIFEXITED(status) ? WEXITSTATUS(status) : CHILD_SIGNALLED + WTERMSIG(status);
    return is_well;
}

bool child_run(Call *call, Child *child) {
    int input[2], output[2];
    child->status = CHILD_NOT_STARTED;
    child->output = STR("");
    if (!call_ok(call))
        return false;
    if (!file_open_pipe(input, false))
        return child_fail(call, child);
    bool is_ready = file_write_all(input[1], child->input) && file_open_pipe(output, false);
    if (!is_ready)
        child_fail(call, child);
    close(input[1]);
    if (is_ready) {
        pid_t pid = child_start(child, input[0], output[1]);
        close(output[1]);
        is_ready = pid < 0 || child_finish(call, child, pid, output[0]);
        close(output[0]);
    }
    close(input[0]);
    return is_ready;
}
