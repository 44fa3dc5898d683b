/* libc's clocks and timed waits, on the clock of clock.h. Without one they are libc's own.
 *
 * Each wait is the real call, so that a sanitizer sees it, with a long timeout that the keeper cuts
 * short. */
/* NOLINTNEXTLINE(clang-diagnostic-reserved-*) */
#undef _FORTIFY_SOURCE /* its inline poll() would clash with ours */
#include "fakes/clock/clock.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved. */
/* NOLINTBEGIN(clang-diagnostic-reserved-*) */
int __sigaction(int number, const struct sigaction *action, struct sigaction *previous);
int __poll_chk(struct pollfd *files, nfds_t count, int milliseconds, size_t bytes);
/* NOLINTEND(clang-diagnostic-reserved-*) */

/* For tests/support/clock.py, which loads this library instead of preloading it. */
void fake_clock_attach(const char *path);
void fake_clock_shift(int64_t stepped, int64_t suspended);

/* The definition that ours hides. */
#define NEXT(name)                                                                                 \
    ({                                                                                             \
        static void *_Atomic next_;                                                                \
        if (!next_)                                                                                \
            next_ = dlsym(RTLD_NEXT, #name);                                                       \
        (__typeof__(&(name)))next_;                                                                \
    })

enum { READ_NANOSECONDS = 1000, MILLISECOND = 1000000 };

static fake_clock *shared;

static void give_up(const char *why) {
    dprintf(STDERR_FILENO, "%s: the simulated clock %s\n", program_invocation_name, why);
    _exit(EXIT_FAILURE);
}

static void do_nothing(int number) {
}

void fake_clock_attach(const char *path) {
    if (shared)
        munmap(shared, sizeof *shared);
    shared = NULL;
    if (!path)
        return;
    /* A sanitizer's own open() and mmap() may not be ready yet. */
    long file = syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC);
    long memory = syscall(SYS_mmap, NULL, sizeof *shared, (long)(PROT_READ | PROT_WRITE),
                          (long)MAP_SHARED, file, 0L);
    if (memory == -1)
        give_up("is out of reach");
    syscall(SYS_close, file);
    shared = (fake_clock *)memory; /* NOLINT(performance-no-int-to-ptr) */
    /* By this name TSan does not see the handler, which it would put off. */
    __sigaction(FAKE_CLOCK_SIGNAL,
                &(struct sigaction){.sa_handler = do_nothing, .sa_flags = SA_RESTART}, NULL);
}

__attribute__((constructor)) static void attach(void) {
    fake_clock_attach(getenv(FAKE_CLOCK_VARIABLE));
    /* Now, since signal handlers and forked children call these, where dlsym() is not safe. */
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &(struct timespec){0});
    ppoll(NULL, 0, &(struct timespec){0}, NULL);
}

void fake_clock_shift(int64_t stepped, int64_t suspended) {
    shared->stepped = stepped;
    shared->suspended = suspended;
}

static int64_t nanoseconds_of(const struct timespec *time) {
    const int64_t never = 4 * SECOND; /* in seconds; it leaves room for sums */
    return (time->tv_sec < never ? time->tv_sec : never) * SECOND + time->tv_nsec;
}

static struct timespec timespec_of(int64_t nanoseconds) {
    return (struct timespec){nanoseconds / SECOND, nanoseconds % SECOND};
}

static bool is_simulated(clockid_t clock) {
    return shared && clock >= 0 && clock != CLOCK_PROCESS_CPUTIME_ID &&
           clock != CLOCK_THREAD_CPUTIME_ID;
}

static int64_t ahead_of_monotonic(clockid_t clock) {
    if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI)
        return shared->epoch + shared->stepped + shared->suspended;
    return clock == CLOCK_BOOTTIME ? shared->suspended : 0;
}

static int64_t deadline_at(clockid_t clock, const struct timespec *time) {
    return nanoseconds_of(time) - ahead_of_monotonic(clock);
}

static int64_t deadline_after(const struct timespec *timeout) {
    return shared->now + nanoseconds_of(timeout);
}

static bool takes_time(const struct timespec *timeout) {
    return shared && timeout && nanoseconds_of(timeout) > 0;
}

typedef struct {
    fake_wait *entry;
    uint64_t blocked_signals;
} waiting;

static waiting begin_wait(int64_t deadline) {
    waiting wait = {shared->waits, 0};
    while (!atomic_compare_exchange_strong(&wait.entry->state, &(fake_wait_state){WAIT_FREE},
                                           WAIT_CLAIMED))
        if (++wait.entry == shared->waits + FAKE_CLOCK_MOST_WAITS)
            give_up("has no room for another wait");
    uint64_t ours = UINT64_C(1) << (FAKE_CLOCK_SIGNAL - 1);
    syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &ours, &wait.blocked_signals, sizeof ours);
    wait.entry->process = getpid();
    wait.entry->thread = gettid();
    wait.entry->deadline = deadline;
    wait.entry->was_signalled = wait.entry->has_had_its_turn = false;
    wait.entry->state = WAIT_ACTIVE;
    shared->waits_begun++;
    syscall(SYS_futex, &shared->waits_begun, FUTEX_WAKE, 1);
    return wait;
}

/* No signal of the keeper's comes after this, to interrupt some other call. It must not sleep
 * meanwhile, or the keeper would take it for blocked and move the clock on. */
static void end_wait(waiting *wait) {
    int error = errno;
    while (!atomic_compare_exchange_strong(&wait->entry->state, &(fake_wait_state){WAIT_ACTIVE},
                                           WAIT_FREE) &&
           !shared->is_over)
        syscall(SYS_sched_yield);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &wait->blocked_signals, NULL, sizeof(uint64_t));
    errno = error;
}

#define WAIT_UNTIL(deadline) __attribute__((cleanup(end_wait))) waiting wait = begin_wait(deadline)

static bool is_due(const waiting *wait) {
    return shared->now >= wait->entry->deadline;
}

/* It is finite only so that a process which its test left behind ends. */
static const struct timespec *real_timeout(const waiting *wait) {
    static const struct timespec none, some = {.tv_sec = 2};
    if (shared->is_over)
        give_up("has stopped");
    return is_due(wait) ? &none : &some;
}

static const struct timespec *real_deadline(const waiting *wait, clockid_t clock) {
    struct timespec *deadline = &wait->entry->timeout;
    syscall(SYS_clock_gettime, clock, deadline);
    deadline->tv_sec += real_timeout(wait)->tv_sec;
    return deadline;
}

/* For the calls that give 0 at their timeout, as the keeper's signal then has to. */
static bool goes_on(const waiting *wait, int *result) {
    if (*result < 0 && errno == EINTR && is_due(wait))
        *result = 0;
    return *result == 0 && !is_due(wait);
}

static const sigset_t *without_ours(const sigset_t *signals, sigset_t *copy) {
    if (!signals)
        return NULL;
    *copy = *signals;
    sigdelset(copy, FAKE_CLOCK_SIGNAL);
    return copy;
}

int ppoll(struct pollfd *files, nfds_t count, const struct timespec *timeout,
          const sigset_t *blocked) {
    __typeof__(&ppoll) next = NEXT(ppoll);
    if (!takes_time(timeout))
        return next(files, count, timeout, blocked);
    WAIT_UNTIL(deadline_after(timeout));
    int result;
    do
        result = next(files, count, real_timeout(&wait), without_ours(blocked, &(sigset_t){0}));
    while (goes_on(&wait, &result));
    return result;
}

int poll(struct pollfd *files, nfds_t count, int milliseconds) {
    struct timespec timeout = timespec_of((int64_t)milliseconds * MILLISECOND);
    return ppoll(files, count, milliseconds < 0 ? NULL : &timeout, NULL);
}

/* NOLINTNEXTLINE(clang-diagnostic-reserved-*) */
int __poll_chk(struct pollfd *files, nfds_t count, int milliseconds, size_t bytes) {
    return poll(files, count, milliseconds);
}

int pselect(int count, fd_set *readable, fd_set *writable, fd_set *failed,
            const struct timespec *timeout, const sigset_t *blocked) {
    if (!takes_time(timeout))
        return NEXT(pselect)(count, readable, writable, failed, timeout, blocked);
    fd_set *sets[] = {readable, writable, failed}, asked[3];
    for (int i = 0; i < 3; i++)
        asked[i] = sets[i] ? *sets[i] : (fd_set){0};
    WAIT_UNTIL(deadline_after(timeout));
    /* A signal leaves the sets as they were, so it takes one more call to clear them. */
    for (;;) {
        for (int i = 0; i < 3; i++)
            if (sets[i])
                *sets[i] = asked[i];
        bool is_last = is_due(&wait);
        int result = NEXT(pselect)(count, readable, writable, failed, real_timeout(&wait),
                                   without_ours(blocked, &(sigset_t){0}));
        bool is_interrupted = result < 0 && errno == EINTR && is_due(&wait);
        if (!is_interrupted && (result != 0 || is_last))
            return result;
    }
}

int select(int count, fd_set *readable, fd_set *writable, fd_set *failed, struct timeval *timeout) {
    struct timespec exact;
    if (timeout)
        TIMEVAL_TO_TIMESPEC(timeout, &exact);
    return pselect(count, readable, writable, failed, timeout ? &exact : NULL, NULL);
}

int epoll_wait(int set, struct epoll_event *events, int capacity, int milliseconds) {
    if (!shared || milliseconds <= 0)
        return NEXT(epoll_wait)(set, events, capacity, milliseconds);
    WAIT_UNTIL(shared->now + (int64_t)milliseconds * MILLISECOND);
    int result;
    do
        result = NEXT(epoll_wait)(set, events, capacity, 1000 * (int)real_timeout(&wait)->tv_sec);
    while (goes_on(&wait, &result));
    return result;
}

int sigtimedwait(const sigset_t *awaited, siginfo_t *info, const struct timespec *timeout) {
    if (!takes_time(timeout))
        return NEXT(sigtimedwait)(awaited, info, timeout);
    WAIT_UNTIL(deadline_after(timeout));
    int result;
    do {
        result =
            NEXT(sigtimedwait)(without_ours(awaited, &(sigset_t){0}), info, real_timeout(&wait));
        if (result < 0 && errno == EAGAIN)
            result = 0;
    } while (goes_on(&wait, &result));
    if (result == 0)
        errno = EAGAIN;
    return result ? result : -1;
}

int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time,
                    struct timespec *left) {
    if (!is_simulated(clock))
        return NEXT(clock_nanosleep)(clock, flags, time, left);
    int64_t deadline = flags & TIMER_ABSTIME ? deadline_at(clock, time) : deadline_after(time);
    struct timespec timeout = timespec_of(deadline - shared->now);
    int callers_error = errno;
    if (!takes_time(&timeout) || ppoll(NULL, 0, &timeout, NULL) == 0) {
        errno = callers_error;
        return 0;
    }
    int64_t now = shared->now;
    if (left && !(flags & TIMER_ABSTIME))
        *left = timespec_of(deadline > now ? deadline - now : 0);
    return EINTR;
}

int nanosleep(const struct timespec *time, struct timespec *left) {
    int error = clock_nanosleep(CLOCK_MONOTONIC, 0, time, left);
    if (error)
        errno = error;
    return error ? -1 : 0;
}

int usleep(useconds_t microseconds) {
    struct timespec time = timespec_of((int64_t)microseconds * 1000);
    return nanosleep(&time, NULL);
}

unsigned sleep(unsigned seconds) {
    struct timespec left = {.tv_sec = seconds};
    return nanosleep(&left, &left) ? (unsigned)left.tv_sec : 0;
}

int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock,
                           const struct timespec *time) {
    if (!shared)
        return NEXT(pthread_cond_clockwait)(condition, mutex, clock, time);
    WAIT_UNTIL(deadline_at(clock, time));
    int error = NEXT(pthread_cond_clockwait)(condition, mutex, CLOCK_MONOTONIC,
                                             real_deadline(&wait, CLOCK_MONOTONIC));
    /* A spurious wake-up, since to wait again could miss a real one. */
    return error == ETIMEDOUT && !is_due(&wait) ? 0 : error;
}

int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                           const struct timespec *time) {
    /* A condition does not tell its clock, but only one of the two has counted thirty years. */
    clockid_t clock = time->tv_sec < SECOND ? CLOCK_MONOTONIC : CLOCK_REALTIME;
    return pthread_cond_clockwait(condition, mutex, clock, time);
}

int pthread_timedjoin_np(pthread_t thread, void **result, const struct timespec *time) {
    if (!shared)
        return NEXT(pthread_timedjoin_np)(thread, result, time);
    WAIT_UNTIL(deadline_at(CLOCK_REALTIME, time));
    int error;
    do
        error = NEXT(pthread_timedjoin_np)(thread, result, real_deadline(&wait, CLOCK_REALTIME));
    while (error == ETIMEDOUT && !is_due(&wait));
    return error;
}

int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *time) {
    if (!shared)
        return NEXT(sem_clockwait)(semaphore, clock, time);
    WAIT_UNTIL(deadline_at(clock, time));
    int result;
    do {
        /* The form that TSan knows. */
        if (NEXT(sem_timedwait)(semaphore, real_deadline(&wait, CLOCK_REALTIME)) == 0)
            return 0;
        result = errno == ETIMEDOUT ? 0 : -1;
    } while (goes_on(&wait, &result));
    if (result == 0)
        errno = ETIMEDOUT;
    return -1;
}

int sem_timedwait(sem_t *semaphore, const struct timespec *time) {
    return sem_clockwait(semaphore, CLOCK_REALTIME, time);
}

int clock_gettime(clockid_t clock, struct timespec *time) {
    if (!is_simulated(clock))
        return NEXT(clock_gettime)(clock, time);
    if (shared->is_over)
        give_up("has stopped");
    while (shared->now >= shared->horizon)
        clock_nanosleep(CLOCK_MONOTONIC, 0, &(struct timespec){.tv_nsec = READ_NANOSECONDS}, NULL);
    *time = timespec_of((shared->now += READ_NANOSECONDS) + ahead_of_monotonic(clock));
    return 0;
}

int gettimeofday(struct timeval *restrict time, void *restrict zone) {
    struct timespec exact;
    clock_gettime(CLOCK_REALTIME, &exact);
    TIMESPEC_TO_TIMEVAL(time, &exact);
    return 0;
}

time_t time(time_t *copy) {
    struct timespec exact;
    clock_gettime(CLOCK_REALTIME, &exact);
    if (copy)
        *copy = exact.tv_sec;
    return exact.tv_sec;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
