/* Other threads may have held any lock at the fork, so the forked processes use system calls alone. */
#include "net/keeper.h"

#include "base/file.h"
#include "connection/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/prctl.h>
#include <sys/syscall.h>
#endif

enum { KEEPER_MAX_DESCRIPTORS = 65536 };

_Noreturn static void keeper_become_program(const KeeperPlan *plan) {
    sigset_t none;
    setsid();
#ifdef __linux__
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* for when the keeper is killed as well */
#endif
    dup2(STDOUT_FILENO, STDIN_FILENO);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    CHILD_ENVIRONMENT = (char **)plan->environment;
    execvp(plan->arguments[0], (char *const *)plan->arguments);
    file_write_all(STDERR_FILENO, STR(KEEPER_NOT_STARTED));
    _exit(1);
}

/* Any other descriptor would hold a connection, a lock or another keeper's lifeline open. */
static void keeper_keep_only(int input, int errors) {
    input = fcntl(input, F_DUPFD, STDERR_FILENO + 1);
    errors = fcntl(errors, F_DUPFD, STDERR_FILENO + 1);
    dup2(open("/dev/null", O_RDWR), STDOUT_FILENO);
    dup2(input, STDIN_FILENO);
    dup2(errors, STDERR_FILENO);
#ifdef SYS_close_range
    if (syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0) == 0)
        return;
#endif
    for (int fd = STDERR_FILENO + 1; fd < KEEPER_MAX_DESCRIPTORS; fd++)
        close(fd);
}

_Noreturn static void keeper_keep(const KeeperPlan *plan, int lifeline, int complaints) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL); /* the program's id is ours until we wait */
    setsid();
    keeper_keep_only(lifeline, complaints);
    pid_t program = fork();
    if (program == 0)
        keeper_become_program(plan);
    close(STDERR_FILENO);
    for (char byte; program > 0 && read(STDIN_FILENO, &byte, 1) < 0 && errno == EINTR;) {
    }
    if (program > 0) {
        kill(program, SIGKILL);
        kill(-program, SIGKILL);
        waitpid(program, NULL, 0);
    }
    for (const char *const *path = plan->litter; *path; path++)
        if (unlink(*path) != 0)
            rmdir(*path);
    _exit(0);
}

bool keeper_start(Keeper *keeper, const KeeperPlan *plan) {
    int lifeline[2], complaints[2] = { -1, -1 };
    if (!file_open_pipe(lifeline, false))
        return false;
    pid_t pid = file_open_pipe(complaints, true) ? fork() : -1;
    if (pid == 0)
        keeper_keep(plan, lifeline[0], complaints[1]);
    int cause = errno;
    *keeper = (Keeper){ pid, lifeline[1], complaints[0] };
    close(lifeline[0]);
    close(complaints[1]);
    if (pid < 0) {
        close(keeper->lifeline);
        close(keeper->complaints);
    }
    errno = cause;
    return pid > 0;
}

void keeper_stop(Keeper *keeper) {
    /* A host program's own fork may hold the lifeline too, so closing it would not be enough. The write cannot raise
     * SIGPIPE while the keeper lives. */
    if (waitpid(keeper->pid, NULL, WNOHANG) == 0) {
        file_write_all(keeper->lifeline, STR("."));
        while (waitpid(keeper->pid, NULL, 0) < 0 && errno == EINTR) {
        }
    }
    close(keeper->lifeline);
    close(keeper->complaints);
}
