/* Records the time for which a process has yet to hand over its work as launches of the kernel
 * "(untraced)". If the process or the recording ends there, nothing takes it for idle time. */
#ifndef CLI_RUN_WITHHELD_H
#define CLI_RUN_WITHHELD_H

#include "store/writer.h"

/* Of one GPU. Starts as {0}. */
typedef struct {
    double lost_until; /* such time is recorded for good up to here */
    bool is_awaited;   /* a later launch stands for work that may yet come, */
    double awaited_start;
    int64_t kernel;
} cli_withheld;

/* Takes back what was awaited. */
void cli_withheld_clear(cli_withheld *self, recording_writer *writer);

/* Replaces what was awaited. */
void cli_withheld_write(cli_withheld *self, recording_writer *writer, int64_t kernel, double start,
                        double end, bool is_lost);

#endif
