#include "analysis/advice/edges.h"

#include "common/memory.h"

#include <math.h>
#include <stdlib.h>

/* From a window's last work to its end, the GPU waits. Before its first work, in its head, the GPU
 * may still run what was queued earlier. */
struct cut_wait {
    role_tally *tally;
    double seconds, kernel_seconds_before;
    bool is_head;
};

void edges_add(window_edges *self, role_tally *tally, double start, double end,
               double kernel_seconds_before) {
    double overhang = 0;
    for (size_t i = self->window; i < self->window_count; i++) {
        erg_schedule_window window = erg_schedule_window_at(&self->schedule, i);
        if (window.start >= end)
            break;
        self->window = i;
        struct cut_wait wait = {tally, fmin(window.end, end) - fmax(window.start, start),
                                kernel_seconds_before, window.start > start};
        overhang = wait.is_head ? overhang : start - window.end;
        if (wait.seconds > 0) {
            self->waits = xgrow(self->waits, self->wait_count, sizeof wait);
            self->waits[self->wait_count++] = wait;
        }
    }
    self->backlog = fmax(self->backlog, overhang);
}

void edges_finish(window_edges *self, double least, double most) {
    double tails = 0, heads = 0, beyond_backlog = 0;
    size_t kept = 0;
    for (size_t i = 0; i < self->wait_count; i++) {
        struct cut_wait wait = self->waits[i];
        if (!(wait.kernel_seconds_before > least && wait.kernel_seconds_before < most))
            continue;
        self->waits[kept++] = wait;
        *(wait.is_head ? &heads : &tails) += wait.seconds;
        beyond_backlog += wait.is_head ? fdim(wait.seconds, self->backlog) : 0;
    }
    /* A window is as likely to begin in a wait as to end in one. */
    double waited = fmax(beyond_backlog, fmin(heads, tails));
    for (const struct cut_wait *wait = self->waits; wait && wait < self->waits + kept; wait++)
        role_count(wait->tally, ROLE_CUT_WAIT,
                   wait->seconds * (wait->is_head ? waited / heads : 1));
    free(self->waits);
}
