/* The helper has to exec, since CUDA cannot start in a copy of a process that has used it. Its
 * program is embedded here, so that it need not be found from a static library or a wheel.
 *
 * A process that execs always sends SIGCHLD when it ends. So a go-between, cloned without an exit
 * signal, is the helper's parent; wait() and waitpid(-1) in the host do not see such a child. */
#include "device/cuda_helper.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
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

__asm__(".pushsection .rodata\n"
        ".globl ergi_cuda_helper_start, ergi_cuda_helper_end\n"
        ".hidden ergi_cuda_helper_start, ergi_cuda_helper_end\n"
        "ergi_cuda_helper_start:\n"
        ".incbin \"" ERGI_CUDA_HELPER_FILE "\"\n"
        "ergi_cuda_helper_end:\n"
        ".popsection");
extern const char ergi_cuda_helper_start[], ergi_cuda_helper_end[];

#define HELPER_NAME "gpuerg-cuda-order"

enum { STACK_BYTES = 256 * 1024, PROGRAM_DESCRIPTOR = ERGI_CUDA_ANSWER_DESCRIPTOR + 1 };

typedef struct {
    int program;
    int answer;
    char *stacks; /* one for each of the two processes */
} launch;

static erg_status fail(const char *action) {
    return ERGI_FAIL(ERG_ERROR_IO, "cannot %s the helper process: %s", action, strerror(errno));
}

/* These two run in copies of a threaded process, so they make only system calls. */
static int become_helper(void *unused) {
    (void)unused;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    fexecve(PROGRAM_DESCRIPTOR, (char *[]){HELPER_NAME, NULL},
            environ ? environ : (char *[]){NULL});
    return 1;
}

static int go_between(void *argument) {
    const launch *what = argument;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    int answer = fcntl(what->answer, F_DUPFD_CLOEXEC, PROGRAM_DESCRIPTOR + 1);
    int program = fcntl(what->program, F_DUPFD_CLOEXEC, PROGRAM_DESCRIPTOR + 1);
    if (dup2(answer, ERGI_CUDA_ANSWER_DESCRIPTOR) < 0 || dup2(program, PROGRAM_DESCRIPTOR) < 0)
        return 1;
#ifdef SYS_close_range
    /* Copies of the host's pipes and sockets would keep them open. */
    syscall(SYS_close_range, PROGRAM_DESCRIPTOR + 1, ~0U, 0);
#endif
    pid_t helper = clone(become_helper, what->stacks + STACK_BYTES, SIGCHLD, NULL);
    return helper > 0 && waitpid(helper, NULL, 0) == helper ? 0 : 1;
}

static pid_t start(launch *what) {
    what->stacks = malloc((size_t)2 * STACK_BYTES);
    if (!what->stacks)
        return -1;
    /* No handler of the host's may run in the copies. */
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pid_t child = clone(go_between, what->stacks + (size_t)2 * STACK_BYTES, 0, what);
    int cause = errno;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    free(what->stacks);
    errno = cause;
    return child;
}

static erg_status receive(int pipe, double timeout_seconds, ergi_cuda_answer *answer) {
    double deadline = erg_now() + timeout_seconds;
    for (size_t got = 0; got < sizeof *answer;) {
        double left = deadline - erg_now();
        if (left <= 0)
            return ERGI_FAIL(ERG_ERROR_TIMEOUT, "CUDA did not answer the helper process in time");
        if (poll(&(struct pollfd){.fd = pipe, .events = POLLIN}, 1, (int)ceil(left * 1e3)) <= 0)
            continue;
        ssize_t bytes = read(pipe, (char *)answer + got, sizeof *answer - got);
        if (bytes == 0 || (bytes < 0 && errno != EINTR))
            return ERGI_FAIL(ERG_ERROR_IO, "the helper process ended without an answer");
        got += bytes > 0 ? (size_t)bytes : 0;
    }
    return ERG_OK;
}

static erg_status run(int program, double timeout_seconds, ergi_cuda_answer *answer) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail("connect to");
    pid_t child = start(&(launch){.program = program, .answer = ends[1]});
    erg_status status = child < 0 ? fail("start") : ERG_OK;
    close(ends[1]);
    if (child > 0) {
        status = receive(ends[0], timeout_seconds, answer);
        /* Otherwise it is left to reap the helper, which a host that is a subreaper would inherit.
         */
        if (status == ERG_ERROR_TIMEOUT)
            kill(child, SIGKILL);
        while (waitpid(child, NULL, (int)__WCLONE) < 0 && errno == EINTR) {
        }
    }
    close(ends[0]);
    return status;
}

erg_status ergi_cuda_helper_ask(double timeout_seconds, ergi_cuda_answer *answer) {
    int program = memfd_create(HELPER_NAME, MFD_CLOEXEC | MFD_EXEC);
    if (program < 0 && errno == EINVAL) /* before Linux 6.3 */
        program = memfd_create(HELPER_NAME, MFD_CLOEXEC);
    if (program < 0)
        return fail("load");
    size_t bytes = (uintptr_t)ergi_cuda_helper_end - (uintptr_t)ergi_cuda_helper_start;
    erg_status status = write(program, ergi_cuda_helper_start, bytes) == (ssize_t)bytes
                            ? run(program, timeout_seconds, answer)
                            : fail("load");
    close(program);
    return status;
}
