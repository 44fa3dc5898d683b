#include "core/interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <time.h>

enum { PATIENCE_MILLISECONDS = 1000 };

static atomic_llong first_milliseconds;

static void note_interrupt(int number) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    long long milliseconds = now.tv_sec * 1000LL + now.tv_nsec / 1000000, first = 0;
    if (!atomic_compare_exchange_strong(&first_milliseconds, &first, milliseconds) &&
        milliseconds - first >= PATIENCE_MILLISECONDS) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

static void catch_unless_ignored(int number) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN) {
        action = (struct sigaction){.sa_handler = note_interrupt, .sa_flags = SA_RESTART};
        sigaction(number, &action, NULL);
    }
}

void cli_catch_interrupts(void) {
    catch_unless_ignored(SIGINT);
    catch_unless_ignored(SIGTERM);
}

bool cli_was_interrupted(void) {
    return atomic_load(&first_milliseconds) != 0;
}
