#include "measure/wakefulness.h"

#include <math.h>
#include <time.h>

/* Of one core. It is over what a sleeping program's timers and gpuerg's own sampler take. */
static const double least_load = 0.3;

static double cpu_seconds_of(pid_t pid) {
    clockid_t clock;
    struct timespec time;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &time) != 0)
        return NAN;
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

bool ergi_wakefulness_watch(ergi_wakefulness *self, pid_t pid, double now, bool is_urgent,
                            double *start, double *end) {
    double cpu_seconds = cpu_seconds_of(pid);
    bool is_awake = self->watched_at > 0 &&
                    cpu_seconds - self->cpu_seconds > least_load * (now - self->watched_at);
    bool goes_on = is_awake && !is_urgent;
    *start = self->awake_since;
    *end = is_awake ? now : self->watched_at;
    *self = (ergi_wakefulness){now, cpu_seconds, goes_on ? *start : now};
    return !goes_on && *start < *end;
}
