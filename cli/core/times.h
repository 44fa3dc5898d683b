/* Times that come from a file or from another process. */
#ifndef CLI_CORE_TIMES_H
#define CLI_CORE_TIMES_H

#include <stdbool.h>

#define CLI_LONGEST_UPTIME_SECONDS 1e10

/* Whether both can be times of erg_now(), in that order. */
static inline bool cli_is_time_span(double start, double end) {
    return start >= -CLI_LONGEST_UPTIME_SECONDS && start <= end &&
           end <= CLI_LONGEST_UPTIME_SECONDS;
}

#endif
