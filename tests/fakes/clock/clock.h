/* A simulated clock for one tree of processes: `simulate COMMAND...`, or pytest's fixture `clock`.
 *
 * The processes preload libfake-clock.so, which answers their questions about the time and puts the
 * deadlines of their waits into shared memory. A keeper process watches their threads in /proc.
 * Once all are blocked, on anything at all, it moves the clock to the next deadline and interrupts
 * that wait. So waiting costs next to no real time, and a busy machine makes no thread late.
 *
 * Work takes no time, with two exceptions that let busy loops end. A read of the clock takes 1 us.
 * And once the processes have computed for 6 s on end, or 20 s under the fixture, the clock
 * follows their processor time.
 *
 * alarm(), interval timers, timeouts of sockets and the times of files stay real. A process that
 * is given a new environment needs LD_PRELOAD and SIMULATED_CLOCK in it. */
#ifndef TESTS_FAKES_CLOCK_CLOCK_H
#define TESTS_FAKES_CLOCK_CLOCK_H

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* Names the file that holds the fake_clock. */
#define FAKE_CLOCK_VARIABLE "SIMULATED_CLOCK"

/* Interrupts a wait that is due. Nobody else uses it, and by default it is ignored. */
#define FAKE_CLOCK_SIGNAL SIGURG

/* All times are in nanoseconds. */
#define SECOND INT64_C(1000000000)

enum { FAKE_CLOCK_MOST_WAITS = 256 };

typedef enum { WAIT_FREE, WAIT_CLAIMED, WAIT_ACTIVE, WAIT_SIGNALLING } fake_wait_state;

typedef struct {
    _Atomic fake_wait_state state;
    int process, thread;
    int64_t deadline;
    /* For the calls that go back to sleep after a signal, and then read their timeout again. It is
     * on the real clock, and the keeper zeroes it. */
    struct timespec timeout;
    bool was_signalled;
    bool has_had_its_turn; /* it was signalled while it was surely asleep */
} fake_wait;

typedef struct {
    _Atomic int64_t now;          /* CLOCK_MONOTONIC, which always starts at the same time */
    _Atomic int64_t horizon;      /* a read that gets here waits for the other threads */
    int64_t epoch;                /* CLOCK_REALTIME at time 0 */
    _Atomic int64_t stepped;      /* added to CLOCK_REALTIME */
    _Atomic int64_t suspended;    /* added to it and to CLOCK_BOOTTIME */
    _Atomic uint32_t waits_begun; /* the futex on which the keeper sleeps */
    atomic_bool is_over;
    fake_wait waits[FAKE_CLOCK_MOST_WAITS];
} fake_clock;

#endif
