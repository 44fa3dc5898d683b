/* Records the time between a schedule's windows as launches of the kernel "(untraced)", so that
 * nothing takes it for idle time. A GPU runs behind its host: its traced time goes from the first
 * launch that a window has recorded to the end of the last. */
#ifndef CLI_RUN_UNTRACED_H
#define CLI_RUN_UNTRACED_H

#include "store/writer.h"

/* Of one GPU. Starts as {0}; free(self.windows) ends it. */
typedef struct {
    struct cli_traced_time *windows; /* those that have begun */
    size_t count;
    size_t first_changed;
} cli_untraced;

/* Of work that was traced. */
void cli_untraced_note_work(cli_untraced *self, const run_metadata *run, double start, double end);

/* Whether a recent time is within seconds of a window, or of the run's start. */
bool cli_untraced_is_near_window(const cli_untraced *self, const run_metadata *run, double time);

/* Brings the recording up to now. Records come late, so it corrects what it wrote before.
 * With `lacks_work`, a window that is still open is traced only as far as its records go. */
void cli_untraced_write(cli_untraced *self, const run_metadata *run, recording_writer *writer,
                        int64_t kernel, bool lacks_work);

#endif
