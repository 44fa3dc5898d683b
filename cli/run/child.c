#include "run/child.h"

#include "common/text.h"
#include "core/message.h"
#include "store/secrets.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

sigset_t cli_handled_signals(void) {
    static const int numbers[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1,
                                  SIGUSR2, SIGALRM, SIGTSTP, SIGCONT, SIGCHLD};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(&set, numbers[i]);
    return set;
}

static _Noreturn void execute_when_released(const cli_child *child, int gate) {
    sigprocmask(SIG_SETMASK, &child->original_mask, NULL);
    if (child->has_budget)
        prctl(PR_SET_PDEATHSIG, (long)SIGTERM, 0L, 0L, 0L);
    char go;
    if (read(gate, &go, 1) != 1)
        _exit(CLI_EXIT_WRAPPER_FAILURE);
    execvp(child->command[0], child->command);
    int error = errno;
    send(gate, &error, sizeof error, MSG_NOSIGNAL);
    _exit(CLI_EXIT_CANNOT_EXECUTE);
}

static bool fork_child(cli_child *child) {
    int gate[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) != 0)
        return false;
    /* With SIGCHLD ignored we would never learn the status. */
    void (*inherited)(int) = signal(SIGCHLD, SIG_DFL);
    child->pid = fork();
    if (child->pid == 0) {
        close(gate[0]);
        signal(SIGCHLD, inherited);
        execute_when_released(child, gate[1]);
    }
    close(gate[1]);
    child->gate = gate[0];
    return child->pid > 0;
}

int cli_child_prepare(cli_child *child, char **command, bool has_budget) {
    *child = (cli_child){.command = command, .has_budget = has_budget};
    sigset_t handled = cli_handled_signals();
    sigprocmask(SIG_BLOCK, &handled, &child->original_mask);
    /* Orphans stay our descendants, so their work is not taken for another process's. */
    prctl(PR_SET_CHILD_SUBREAPER, 1L, 0L, 0L, 0L);
    child->signals = signalfd(-1, &handled, SFD_NONBLOCK | SFD_CLOEXEC);
    if (child->signals < 0)
        return cli_fail("cannot watch for signals: %s", strerror(errno));
    child->strangers = cli_list_children(0, NULL);
    if (!fork_child(child)) {
        free(child->strangers.items);
        return cli_fail("cannot start a process: %s", strerror(errno));
    }
    /* A closed pipe or a file-size limit is an error to report, after the program has ended. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    cli_sentinel_start(&child->sentinel);
    return CLI_EXIT_OK;
}

int cli_child_release(cli_child *child) {
    struct pollfd sources[] = {{.fd = child->gate, .events = POLLIN},
                               {.fd = child->signals, .events = POLLIN}};
    send(child->gate, "", 1, MSG_NOSIGNAL);
    child->was_released = true;
    /* Ctrl-Z may have stopped it while it was held back. */
    while (poll(sources, COUNT_OF(sources), -1) > 0 && !sources[0].revents)
        cli_child_handle_signals(child);
    int error;
    if (read(child->gate, &error, sizeof error) != sizeof error)
        return CLI_EXIT_OK; /* it runs, or a signal has ended it */
    const char *name = *secrets_redact((text_list){(const char *const *)child->command, 1}).items;
    cli_note("cannot run '%s': %s", name,
             error == ENOENT && !strchr(name, '/') ? "command not found" : strerror(error));
    if (error == ENOENT && strchr(name, ' '))
        cli_note("no shell reads the program's words: leave out the quotes, or use sh -c '...'");
    return error == ENOENT ? CLI_EXIT_NOT_FOUND : CLI_EXIT_CANNOT_EXECUTE;
}

static void reap(cli_child *child) {
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED)) > 0;) {
        bool has_ended = WIFEXITED(status) || WIFSIGNALED(status);
        if (pid == child->sentinel.pid && has_ended)
            cli_sentinel_ended(&child->sentinel, status);
        if (pid != child->pid || child->has_ended)
            continue;
        child->is_stopped = WIFSTOPPED(status);
        child->has_ended = has_ended;
        child->end_signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        child->exit_code =
            child->end_signal ? CLI_EXIT_SIGNAL_BASE + child->end_signal : WEXITSTATUS(status);
    }
}

static cli_pids list_orphans(const cli_child *child) {
    return cli_list_children(child->sentinel.pid, &child->strangers);
}

size_t cli_child_orphan_count(const cli_child *child) {
    cli_pids orphans = list_orphans(child);
    free(orphans.items);
    return orphans.count;
}

void cli_child_signal_family(const cli_child *child, int number) {
    cli_pids family = list_orphans(child); /* the program too, while it runs */
    cli_add_descendants(&family);
    if (family.count == 0 && !child->has_ended)
        kill(child->pid, number); /* without /proc */
    for (size_t i = 0; i < family.count; i++) {
        kill(family.items[i], number);
        kill(family.items[i], SIGCONT); /* a stopped process cannot act on it */
    }
    free(family.items);
}

static void signal_unless_reached(pid_t pid, int number, bool went_to_group) {
    if (!went_to_group || getpgid(pid) != getpgrp())
        kill(pid, number);
}

static void forward(cli_child *child, const struct signalfd_siginfo *info) {
    int number = (int)info->ssi_signo;
    /* The sentinel cannot show these two, so only the terminal's are known to be the group's. */
    bool went_to_group = number == SIGQUIT || number == SIGTSTP
                             ? info->ssi_code == SI_KERNEL
                             : cli_sentinel_saw(&child->sentinel, number);
    if (!child->has_ended) {
        signal_unless_reached(child->pid, number, went_to_group);
        return;
    }
    cli_pids orphans = list_orphans(child);
    for (size_t i = 0; i < orphans.count; i++)
        signal_unless_reached(orphans.items[i], number, went_to_group);
    free(orphans.items);
}

/* Returns once we are continued. */
static void stop_ourselves(void) {
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    raise(SIGTSTP);
    pthread_sigmask(SIG_UNBLOCK, &stop, NULL);
    pthread_sigmask(SIG_BLOCK, &stop, NULL);
}

bool cli_is_request_to_end(int number) {
    struct sigaction action;
    return (number == SIGHUP || number == SIGINT || number == SIGQUIT || number == SIGTERM) &&
           sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN;
}

void cli_child_handle_signals(cli_child *child) {
    struct signalfd_siginfo info;
    while (read(child->signals, &info, sizeof info) == sizeof info) {
        int number = (int)info.ssi_signo;
        if (number == SIGCHLD) {
            reap(child);
        } else if (number == SIGCONT) {
            reap(child);
            child->was_asked_to_stop = false;
            if (child->is_stopped)
                kill(child->pid, SIGCONT);
        } else {
            forward(child, &info);
            child->was_asked_to_stop |= number == SIGTSTP;
            child->was_asked_to_end |= cli_is_request_to_end(number);
        }
    }
    /* The shell takes the terminal back when we stop, so not before the program has. */
    if (child->was_asked_to_stop && (child->is_stopped || child->has_ended)) {
        child->was_asked_to_stop = false;
        stop_ourselves();
    }
}

void cli_child_see_out(cli_child *child) {
    if (child->was_released && !child->has_ended) {
        fprintf(stderr, "gpuerg: the program %s\n",
                child->has_budget ? "is ended, since its budget cannot be kept"
                                  : "goes on, unmeasured");
        if (child->has_budget)
            kill(child->pid, SIGTERM);
    }
    while (child->was_released && !child->has_ended) {
        poll(&(struct pollfd){.fd = child->signals, .events = POLLIN}, 1, -1);
        cli_child_handle_signals(child);
    }
    if (child->has_budget && child->was_released && child->gate >= 0)
        cli_kill_children(child->sentinel.pid, &child->strangers);
    cli_child_finish(child);
}

void cli_child_finish(cli_child *child) {
    if (child->gate < 0)
        return;
    close(child->gate);
    child->gate = -1;
    if (!child->has_ended)
        waitpid(child->pid, NULL, 0); /* it was never released, or could not be executed */
    cli_sentinel_stop(&child->sentinel);
    /* Signals that came while the program ended were meant for it. */
    struct signalfd_siginfo info;
    while (read(child->signals, &info, sizeof info) == sizeof info)
        continue;
    close(child->signals);
    free(child->strangers.items);
    pthread_sigmask(SIG_SETMASK, &child->original_mask, NULL);
}
