/* simulate COMMAND...  becomes the command, on a clock of its own; see clock.h
 * simulate             keeps a clock for its parent, and prints the clock's path, until its
 *                      standard input is closed */
#include "fakes/clock/clock.h"
#include "fakes/clock/threads.h"

#include <err.h>
#include <linux/futex.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static const int64_t start = 1000 * SECOND;
/* Under TSan, many threads compute for over a second on end. Once the clock follows them, they
 * never catch up. */
static int64_t free_work = 6 * SECOND;
/* Interpreters, compilers and sanitizers compute for long, and their speed must not show. */
static const int64_t free_work_for_parent = 20 * SECOND;
/* For each thread that waits beyond a few, a wait may end this much late, and so together with
 * others. That keeps many threads cheap, and lets them race. */
static const int64_t timer_slack = SECOND / 20000, punctual_waits = 6;
/* How far a thread that spins on the clock may get ahead of the others. */
static const int64_t lead = SECOND / 1000;
/* A long wait goes by in steps, with a pause after each. The kernel may still be passing something
 * on, as to a terminal, and that must not look like a timeout. */
static const int64_t longest_step = SECOND / 10, pause_after_step = SECOND / 2000;
static const int64_t long_step = SECOND / 100;
static const int64_t shortest_pause = SECOND / 25000, longest_pause = SECOND / 125;

static fake_clock *shared;
static int64_t paid_work; /* the processor time up to which the clock stands */
static char path[] = "/dev/shm/gpuerg-clock-XXXXXX";

static int64_t least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static void create_clock(void) {
    if (access("/proc/thread-self/schedstat", R_OK) || access("/proc/thread-self/children", R_OK))
        errx(EXIT_FAILURE, "the kernel needs CONFIG_SCHED_INFO and CONFIG_PROC_CHILDREN");
    int file = mkstemp(path);
    if (file < 0 || ftruncate(file, sizeof *shared) != 0)
        err(EXIT_FAILURE, "cannot make the clock");
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (shared == MAP_FAILED)
        err(EXIT_FAILURE, "cannot map the clock");
    shared->now = start;
    shared->horizon = start + lead;
    shared->epoch = time(NULL) * SECOND - start;
    close(file);
}

/* Interrupts the waits that are due. Returns whether that was news to any. */
static bool signal_due_waits(bool are_asleep) {
    bool is_news = false;
    for (fake_wait *wait = shared->waits; wait < shared->waits + FAKE_CLOCK_MOST_WAITS; wait++) {
        if (wait->state != WAIT_ACTIVE || wait->deadline > shared->now ||
            !atomic_compare_exchange_strong(&wait->state, &(fake_wait_state){WAIT_ACTIVE},
                                            WAIT_SIGNALLING))
            continue;
        /* The entry may have passed to another wait since the first look. */
        if (wait->deadline <= shared->now && threads_include(wait->thread)) {
            is_news |= are_asleep ? !wait->has_had_its_turn : !wait->was_signalled;
            wait->was_signalled = true;
            wait->has_had_its_turn |= are_asleep;
            wait->timeout = (struct timespec){0};
            tgkill(wait->process, wait->thread, FAKE_CLOCK_SIGNAL);
        }
        wait->state = WAIT_ACTIVE;
    }
    return is_news;
}

/* That of a wait which has had its turn is past: its thread is stopped, or wants a lock. */
static int64_t next_deadline(int *waits) {
    int64_t next = INT64_MAX;
    for (fake_wait *wait = shared->waits; wait < shared->waits + FAKE_CLOCK_MOST_WAITS; wait++) {
        if (wait->state != WAIT_ACTIVE)
            continue;
        ++*waits;
        int thread = wait->thread;
        if (threads_include(thread)) {
            next = wait->has_had_its_turn ? next : least(next, wait->deadline);
        } else if (tgkill(wait->process, thread, 0) == 0) {
            threads_watch(wait->process); /* an orphan, or a thread that has just begun */
            next = least(next, shared->now);
        } else if (wait->state == WAIT_ACTIVE && wait->thread == thread) {
            wait->state = WAIT_FREE; /* killed in its sleep */
        }
    }
    return next;
}

static void advance(int64_t step) {
    shared->horizon = (shared->now += step) + lead;
}

/* Moves the clock if it may move. Returns how long to pause, given the last pause. */
static int64_t keep_time(int64_t pause) {
    bool are_blocked = threads_are_blocked();
    int waits = 0;
    int64_t next = next_deadline(&waits);
    int64_t ahead = next - shared->now;
    int64_t lateness = (waits - least(waits, punctual_waits)) * timer_slack;
    /* A thread that has woken another and is leaving its processor shows no new work as yet, so one
     * look can miss both. A long step is worth a second look. */
    if (are_blocked && next != INT64_MAX && ahead > long_step) {
        int64_t work = threads_work();
        are_blocked =
            !threads_include_preempted() && threads_are_blocked() && threads_work() == work;
    }
    if (are_blocked) {
        if (ahead > timer_slack) /* a shorter wait is no rest */
            paid_work = threads_work() + free_work;
        if (next != INT64_MAX && ahead > 0)
            advance(least(ahead + lateness, longest_step));
    } else if (threads_work() > paid_work) {
        /* A wait that is due holds nothing up here, since it may never get a quiet moment. */
        int64_t step = least(threads_work() - paid_work, ahead > lead ? ahead : lead);
        paid_work += step;
        advance(step);
    }
    if (signal_due_waits(are_blocked))
        return 4 * shortest_pause;
    return are_blocked && next != INT64_MAX ? pause_after_step : least(2 * pause, longest_pause);
}

/* Until the descriptor `end` is readable. */
static void keep_clock(int root, int end) {
    /* Whatever ends the test, the processes that it leaves have to learn of that. */
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    prctl(PR_SET_TIMERSLACK, 1000);
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    threads_watch(root);
    paid_work = free_work;
    for (int64_t pause = shortest_pause; poll(&(struct pollfd){end, POLLIN, 0}, 1, 0) == 0;) {
        uint32_t begun = shared->waits_begun;
        pause = keep_time(pause);
        syscall(SYS_futex, &shared->waits_begun, FUTEX_WAIT, begun,
                &(struct timespec){.tv_nsec = pause});
        if (shared->waits_begun != begun)
            pause = shortest_pause / 2;
    }
    shared->is_over = true;
    unlink(path);
}

/* The keeper is neither the command's child nor in its group, where a test would find it. */
static void start_keeper(void) {
    int root = getpid(), status = -1;
    int root_has_ended = (int)syscall(SYS_pidfd_open, root, 0);
    if (root_has_ended >= 0 && fork() == 0) {
        pid_t keeper = setsid() > 0 ? fork() : -1;
        if (keeper == 0) {
            close(STDIN_FILENO);
            close(STDOUT_FILENO);
            keep_clock(root, root_has_ended);
        }
        _exit(keeper < 0);
    }
    if (wait(&status) < 0 || status != 0)
        errx(EXIT_FAILURE, "cannot start the keeper");
}

int main(int count, char **arguments) {
    create_clock();
    if (count == 1) {
        free_work = free_work_for_parent;
        dprintf(STDOUT_FILENO, "%s\n", path);
        keep_clock(getppid(), STDIN_FILENO);
        return EXIT_SUCCESS;
    }
    start_keeper();
    char *preload;
    const char *others = getenv("LD_PRELOAD");
    if (asprintf(&preload, "%s:%s", FAKE_CLOCK_LIBRARY, others ? others : "") < 0 ||
        setenv("LD_PRELOAD", preload, true) != 0 || setenv(FAKE_CLOCK_VARIABLE, path, true) != 0)
        err(EXIT_FAILURE, "cannot set the environment");
    execvp(arguments[1], arguments + 1);
    err(EXIT_FAILURE, "%s", arguments[1]);
}
