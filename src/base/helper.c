/* A helper has to exec, since CUDA cannot start in a copy of a process that has used it.
 *
 * A process that execs always sends SIGCHLD when it ends. So a go-between, cloned without an exit
 * signal, is the helper's parent; wait() and waitpid(-1) in the host do not see such a child. */
#include "base/helper.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef MFD_EXEC
#define MFD_EXEC 0x10U
#endif

/* Asks the go-between to kill the helper. No terminal or scheduler sends it to a whole group. */
#define END_SIGNAL SIGRTMIN

enum {
    STACK_BYTES = 256 * 1024,
    PROGRAM_DESCRIPTOR = ERGI_HELPER_DESCRIPTOR + 1,
    MOST_DESCRIPTORS = 8,
};

typedef struct {
    const char *const *arguments;
    bool is_installed; /* else it is in PROGRAM_DESCRIPTOR */
    const int *descriptors;
    int first, count; /* the numbers that those get */
    char *stacks;     /* one for each of the two processes */
} launch;

static erg_status fail(const char *action) {
    return ERGI_FAIL(ERG_ERROR_IO, "cannot %s the helper process: %s", action, strerror(errno));
}

/* These three run in copies of a threaded process, so they make only system calls. */
static int become_helper(void *argument) {
    const launch *what = argument;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    char *const *arguments = (char *const *)what->arguments;
    char *const *environment = environ ? environ : (char *[]){NULL};
    if (!what->is_installed) {
        fexecve(PROGRAM_DESCRIPTOR, arguments, environment);
        return 1;
    }
    setpgid(0, 0);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execve(arguments[0], arguments, environment);
    return 1;
}

/* Returns the status of waitpid(). SIGTERM lets an installed program delete its files. */
static int watch(const launch *what, pid_t helper) {
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, END_SIGNAL);
    int status = 0;
    while (waitpid(helper, &status, WNOHANG) == 0)
        if (sigwaitinfo(&awaited, NULL) == END_SIGNAL &&
            (!what->is_installed || kill(-helper, SIGTERM) != 0))
            kill(helper, SIGKILL);
    return status;
}

/* Its exit status says whether an installed program failed, or which signal ended a helper. */
static int go_between(void *argument) {
    const launch *what = argument;
    prctl(PR_SET_PDEATHSIG, what->is_installed ? END_SIGNAL : SIGKILL);
    signal(SIGCHLD, SIG_DFL);
    int copies[MOST_DESCRIPTORS], end = what->first + what->count;
    for (int i = 0; i < what->count; i++)
        copies[i] = fcntl(what->descriptors[i], F_DUPFD_CLOEXEC, end);
    for (int i = 0; i < what->count; i++)
        if (dup2(copies[i], what->first + i) < 0)
            return what->is_installed;
#ifdef SYS_close_range
    /* Copies of the host's pipes and sockets would keep them open. */
    syscall(SYS_close_range, end, ~0U, 0);
#endif
    pid_t helper = clone(become_helper, what->stacks + STACK_BYTES, SIGCHLD, argument);
    if (helper < 0)
        return what->is_installed;
    int status = watch(what, helper);
    return what->is_installed ? status != 0 : WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

static erg_status start_go_between(launch *what, pid_t *child) {
    what->stacks = malloc((size_t)2 * STACK_BYTES);
    if (!what->stacks)
        return ERGI_OUT_OF_MEMORY();
    /* No handler of the host's may run in the copies. */
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    *child = clone(go_between, what->stacks + (size_t)2 * STACK_BYTES, 0, what);
    erg_status status = *child < 0 ? fail("start") : ERG_OK;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    free(what->stacks);
    return status;
}

erg_status ergi_helper_start(const char *name, const char *start, const char *end, int descriptor,
                             pid_t *helper) {
    int program = memfd_create(name, MFD_CLOEXEC | MFD_EXEC);
    if (program < 0 && errno == EINVAL) /* before Linux 6.3 */
        program = memfd_create(name, MFD_CLOEXEC);
    if (program < 0)
        return fail("load");
    size_t bytes = (uintptr_t)end - (uintptr_t)start;
    launch what = {.arguments = (const char *[]){name, NULL},
                   .descriptors = (int[]){descriptor, program},
                   .first = ERGI_HELPER_DESCRIPTOR,
                   .count = 2};
    erg_status status =
        ergi_file_append(program, start, bytes) ? start_go_between(&what, helper) : fail("load");
    close(program);
    return status;
}

erg_status ergi_helper_run(const char *const *arguments, const int *descriptors, int count,
                           bool *has_succeeded) {
    launch what = {
        .arguments = arguments, .is_installed = true, .descriptors = descriptors, .count = count};
    pid_t child;
    ERGI_TRY(start_go_between(&what, &child));
    int status;
    if (TEMP_FAILURE_RETRY(waitpid(child, &status, (int)__WCLONE)) < 0)
        return fail("wait for");
    *has_succeeded = status == 0;
    return ERG_OK;
}

int ergi_helper_end(pid_t helper, double patience_seconds) {
    double deadline = erg_now() + patience_seconds;
    int status = 0;
    /* The go-between reaps the helper, which a host that is a subreaper would otherwise inherit. */
    kill(helper, END_SIGNAL);
    while (waitpid(helper, &status, (int)__WCLONE | WNOHANG) == 0) {
        if (erg_now() > deadline)
            kill(helper, SIGKILL);
        ergi_sleep_until(erg_now() + 0.0005);
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : SIGKILL;
}
