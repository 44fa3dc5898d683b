/* Tells a signal that was sent to our whole process group, which the child has had already, from
 * one that was sent to us alone. Linux does not say which it was. So a sentinel waits in the
 * group: if the signal ended it too, it went to the group. The sentinel is `cat`, since a copy of
 * this program would also get the signals that are sent to it by name. */
#ifndef CLI_RUN_SENTINEL_H
#define CLI_RUN_SENTINEL_H

#include <stdbool.h>
#include <sys/types.h>

typedef struct {
    pid_t pid; /* 0 for none: every signal then counts as ours alone */
    int input; /* it ends when this closes */
    int last_signal;
    double last_time;
} cli_sentinel;

void cli_sentinel_start(cli_sentinel *sentinel);
void cli_sentinel_stop(cli_sentinel *sentinel);

/* For a caller that has reaped it. Starts another. */
void cli_sentinel_ended(cli_sentinel *sentinel, int wait_status);

/* For a signal that has just arrived, and that by default ends a process without a core dump. */
bool cli_sentinel_saw(cli_sentinel *sentinel, int signal_number);

#endif
