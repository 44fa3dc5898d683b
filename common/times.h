/* Times that come from a file or from another process. */
#ifndef COMMON_TIMES_H
#define COMMON_TIMES_H

#include <stdbool.h>

#define LONGEST_UPTIME_SECONDS 1e10

/* Whether both can be times of erg_now(), in that order. */
static inline bool is_time_span(double start, double end) {
    return start >= -LONGEST_UPTIME_SECONDS && start <= end && end <= LONGEST_UPTIME_SECONDS;
}

#endif
