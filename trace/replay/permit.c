#include "replay/permit.h"

#include "base/text.h"
#include "log.h"
#include "schedule.h"

#include <stdatomic.h>

static _Atomic int64_t microseconds_left;
static _Atomic double overhead_seconds = 0.03;
static _Atomic(const char *) reason_to_stop;
static atomic_int captures;

void ergi_permit_set_budget(double seconds) {
    microseconds_left = (int64_t)(seconds * 1e6);
}

void ergi_permit_spend(double seconds) {
    microseconds_left -= (int64_t)(seconds * 1e6);
}

double ergi_permit_seconds_left(void) {
    return 1e-6 * (double)microseconds_left;
}

void ergi_permit_note_overhead(double seconds) {
    overhead_seconds = 0.75 * overhead_seconds + 0.25 * seconds;
}

double ergi_permit_overhead(void) {
    return overhead_seconds;
}

void ergi_permit_stop(const char *reason) {
    static atomic_flag has_stopped = ATOMIC_FLAG_INIT;
    static char kept[512];
    if (atomic_flag_test_and_set(&has_stopped))
        return;
    ERGI_COPY_STRING(kept, reason);
    reason_to_stop = kept;
    ergi_notify("replay_stopped", "replay stopped: %s", kept);
}

const char *ergi_permit_reason_to_stop(void) {
    return reason_to_stop;
}

bool ergi_permit_is_over(void) {
    return reason_to_stop || microseconds_left <= 0;
}

void ergi_permit_count_capture(int change) {
    captures += change;
}

const char *ergi_permit_obstacle(void) {
    if (reason_to_stop)
        return reason_to_stop;
    if (!ergi_schedule_has_traced_since(erg_now()))
        return "tracing ended before its turn";
    if (captures > 0)
        return "a graph was being captured whenever it was launched";
    return microseconds_left > 0 ? NULL : ERGI_OUT_OF_TIME;
}
