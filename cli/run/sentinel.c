#include "run/sentinel.h"

#include <gpuerg/core.h>

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

/* A scheduler signals a job's processes one by one; timeout(1) signals us and then our group. */
enum { GRACE_MILLISECONDS = 30 };
#define SAME_SIGNAL_SECONDS 0.1

static pid_t spawn_sentinel(int input) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t all, blocked;
    sigfillset(&all);
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGQUIT);
    sigaddset(&blocked, SIGTSTP);
    if (posix_spawn_file_actions_init(&actions) != 0)
        return 0;
    pid_t pid = 0;
    if (posix_spawnattr_init(&attributes) == 0) {
        if (posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO) ||
            posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0) ||
            posix_spawnattr_setsigdefault(&attributes, &all) ||
            posix_spawnattr_setsigmask(&attributes, &blocked) ||
            posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK) ||
            posix_spawn(&pid, "/bin/cat", &actions, &attributes, (char *[]){"cat", NULL},
                        (char *[]){NULL}))
            pid = 0;
        posix_spawnattr_destroy(&attributes);
    }
    posix_spawn_file_actions_destroy(&actions);
    return pid;
}

void cli_sentinel_start(cli_sentinel *sentinel) {
    int ends[2];
    sentinel->pid = 0;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    sentinel->pid = spawn_sentinel(ends[0]);
    sentinel->input = ends[1];
    close(ends[0]);
    if (!sentinel->pid)
        close(ends[1]);
}

/* An earlier fatal signal keeps its place in the status, however slow the sentinel is to die. */
static int kill_sentinel(pid_t pid) {
    int status = 0;
    kill(pid, SIGKILL);
    waitpid(pid, &status, 0);
    return status;
}

void cli_sentinel_stop(cli_sentinel *sentinel) {
    if (!sentinel->pid)
        return;
    kill_sentinel(sentinel->pid);
    close(sentinel->input);
    sentinel->pid = 0;
}

static bool is_crash(int number) {
    return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGABRT ||
           number == SIGSYS;
}

void cli_sentinel_ended(cli_sentinel *sentinel, int wait_status) {
    close(sentinel->input);
    sentinel->pid = 0;
    if (!WIFSIGNALED(wait_status) || is_crash(WTERMSIG(wait_status)))
        return; /* it does not work here */
    sentinel->last_signal = WTERMSIG(wait_status);
    cli_sentinel_start(sentinel);
    sentinel->last_time = erg_now();
}

bool cli_sentinel_saw(cli_sentinel *sentinel, int signal_number) {
    if (sentinel->last_signal == signal_number &&
        erg_now() - sentinel->last_time < SAME_SIGNAL_SECONDS)
        return true;
    if (!sentinel->pid)
        return false;
    /* Its end of the pipe closes when it dies. */
    poll(&(struct pollfd){.fd = sentinel->input}, 1, GRACE_MILLISECONDS);
    int status = kill_sentinel(sentinel->pid);
    cli_sentinel_ended(sentinel, status);
    return WIFSIGNALED(status) && WTERMSIG(status) == signal_number;
}
