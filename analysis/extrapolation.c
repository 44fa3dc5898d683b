#include "analysis/extrapolation.h"

#include "common/memory.h"

#include <math.h>

/* More than a schedule has within the longest run; a damaged recording could ask for any number. */
enum { MOST_WINDOWS = 1 << 11 };

struct weighted_window {
    double start;
    double weight; /* the time that it stands for, over its own */
};

window_sample window_sample_create(const run_metadata *run) {
    erg_schedule schedule = metadata_schedule(run);
    window_sample self = {0};
    if (!(schedule.period > schedule.window && schedule.window > 0))
        return self;
    double end = fmin(schedule.end, run->stop_seconds);
    erg_schedule_window window = erg_schedule_window_at(&schedule, 0);
    self.seconds = end - fmax(window.period_start, run->start_seconds);
    while (window.end < end && self.count < MOST_WINDOWS) {
        erg_schedule_window next = erg_schedule_window_at(&schedule, self.count + 1);
        /* A window that the end cuts short stands only for itself. */
        double until = next.end < end ? next.period_start : fmin(next.start, end);
        double weight = (until - fmax(window.period_start, run->start_seconds)) / schedule.window;
        self.windows = xgrow(self.windows, self.count, sizeof *self.windows);
        self.windows[self.count++] = (struct weighted_window){window.start, weight};
        self.weights += weight;
        self.squared_weights += weight * weight;
        window = next;
    }
    self.whole_count = self.count;
    if (self.count > 0) {
        self.windows = xgrow(self.windows, self.count, sizeof *self.windows);
        self.windows[self.count++] = (struct weighted_window){window.start, 1};
    }
    return self;
}

static void close_window(const window_sample *self, sampled_work *work) {
    if (work->window < self->whole_count) {
        double squared = pow(self->windows[work->window].weight, 2);
        work->sum += squared * work->window_seconds;
        work->squares += squared * pow(work->window_seconds, 2);
    }
    work->window_seconds = 0;
}

void window_sample_add(window_sample *self, sampled_work *work, double start, double end) {
    if (self->count == 0)
        return;
    while (self->current + 1 < self->count && self->windows[self->current + 1].start <= start)
        self->current++;
    if (work->window != self->current)
        close_window(self, work);
    work->window = self->current;
    work->window_seconds += end - start;
    work->calls += self->windows[self->current].weight;
    work->seconds += self->windows[self->current].weight * (end - start);
}

double window_sample_error(const window_sample *self, const sampled_work *work) {
    sampled_work all = *work;
    close_window(self, &all);
    double count = pow(self->weights, 2) / self->squared_weights;
    double mean = all.seconds / self->weights;
    double squares = all.squares - 2 * mean * all.sum + mean * mean * self->squared_weights;
    double spread =
        erg_student_t95(count - 1) * sqrt(fmax(squares, 0) * count / fmax(count - 1, 1));
    /* Windows that all agree can still have missed what takes up to 3 / N of the time. */
    return hypot(spread, all.seconds * fmin(1, 3 / count));
}
