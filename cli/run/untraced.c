#include "run/untraced.h"

#include "common/memory.h"

#include <math.h>

struct cli_traced_time {
    erg_schedule_window window;
    double start, end; /* NaN without work */
    double written;    /* the start of the untraced time before it, as recorded; or NaN */
};

/* The last is yet to begin, and stands for the time after the others. */
static void open_windows(cli_untraced *self, const run_metadata *run) {
    erg_schedule schedule = metadata_schedule(run);
    while (self->count == 0 || self->windows[self->count - 1].window.start <= erg_now()) {
        self->windows = xgrow(self->windows, self->count, sizeof *self->windows);
        self->windows[self->count] =
            (struct cli_traced_time){erg_schedule_window_at(&schedule, self->count), NAN, NAN, NAN};
        self->count++;
    }
}

void cli_untraced_note_work(cli_untraced *self, const run_metadata *run, double start, double end) {
    if (self->count == 0 || self->windows[self->count - 1].window.start <= start)
        open_windows(self, run);
    size_t index = self->count - 1;
    /* The clocks of the GPU and the host agree no better. */
    while (index > 0 && self->windows[index].window.start > start + 1e-3)
        index--;
    struct cli_traced_time *traced = &self->windows[index];
    traced->start = fmin(traced->start, start);
    traced->end = fmax(traced->end, end);
    self->first_changed = index < self->first_changed ? index : self->first_changed;
}

bool cli_untraced_is_near_window(const cli_untraced *self, const run_metadata *run, double time) {
    const double margin = 3;
    bool is_near = time < run->start_seconds + margin;
    for (size_t i = self->count > 2 ? self->count - 2 : 0; i < self->count; i++) {
        const struct cli_traced_time *traced = &self->windows[i];
        is_near |= time > traced->window.start - margin &&
                   time < fmax(traced->window.end, traced->end) + margin;
    }
    return is_near;
}

void cli_untraced_write(cli_untraced *self, const run_metadata *run, recording_writer *writer,
                        int64_t kernel, bool lacks_work) {
    open_windows(self, run);
    double now = fmin(erg_now(), run->stop_seconds), from = run->start_seconds;
    size_t changed = self->first_changed;
    for (size_t i = changed; i < self->count; i++) {
        if (!isnan(self->windows[i].written))
            writer_remove_launch(writer, self->windows[i].written, kernel, 0);
        self->windows[i].written = NAN;
    }
    for (size_t i = 0; i < self->count; i++) {
        struct cli_traced_time *traced = &self->windows[i];
        bool is_last = i + 1 == self->count;
        /* Nothing can have been queued before the run, or after a window that is still open. */
        double start = traced->window.start <= run->start_seconds ? from
                       : is_last                                  ? now
                                                                  : traced->start;
        if (isnan(start))
            continue;
        if (i >= changed && start > from) {
            writer_add_launch(writer,
                              &(recorded_launch){.start = from, .end = start, .kernel = kernel});
            traced->written = from;
        }
        bool is_open = !is_last && traced->window.end >= now && !lacks_work;
        from = is_open ? now : fmax(from, traced->end);
        if (!is_last)
            self->first_changed = i;
    }
}
