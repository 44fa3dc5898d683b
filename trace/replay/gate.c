#include "replay/gate.h"

#include "base/clock.h"

#include <stdatomic.h>

static const double poll_seconds = 0.0005;

static atomic_bool is_closed;
static atomic_int threads_inside;
static _Thread_local int depth;

bool ergi_gate_enter(void) {
    if (depth++ > 0)
        return false;
    for (threads_inside++; is_closed; threads_inside++) {
        threads_inside--;
        while (is_closed)
            ergi_sleep_until(erg_now() + poll_seconds);
    }
    return true;
}

void ergi_gate_leave(void) {
    if (depth > 0 && --depth == 0)
        threads_inside--;
}

bool ergi_gate_is_outermost(void) {
    return depth == 1;
}

bool ergi_gate_close(double deadline) {
    if (atomic_exchange(&is_closed, true))
        return false;
    while (threads_inside > 1) {
        if (erg_now() > deadline) {
            is_closed = false;
            return false;
        }
        ergi_sleep_until(erg_now() + poll_seconds);
    }
    return true;
}

void ergi_gate_open(void) {
    is_closed = false;
}
