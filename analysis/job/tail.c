/* Cutting the one-second totals is quick, but coarse. Where that would show in the result, the
 * estimator runs on the readings of the shorter side of the cut. */
#include "analysis/job/tail.h"

#include "analysis/sampling.h"
#include "store/contents.h"

#include <gpuerg_private.h>

#include <math.h>

/* The error, as a part of the recording's energy, up to which the totals will do. */
#define TOLERATED_ERROR 0.001
/* A total is a difference of running estimates, whose newest moments the sensor has yet to show. */
#define UNSETTLED_SECONDS 0.5
/* Readings around a stretch inform its fit, and a driver hands samples over seconds late. */
#define MARGIN_SECONDS 6.0

/* Times are the recording's own. */
typedef struct {
    recording_reader *reader;
    size_t device;
    const run_summary *run;
    const device_summary *summary;
    const erg_energy *whole;
    double start;
    double cut;
    double end;
} source;

/* The most that a cut in a row of that length can miss by: all its energy lies on one side. */
static double error_of_cut(const source *self, double row_seconds) {
    return self->whole->peak_watts *
           fmin(row_seconds / 4 + UNSETTLED_SECONDS, self->end - self->cut);
}

static bool cut_totals(source *self, erg_energy *tail) {
    double tolerance = TOLERATED_ERROR * self->whole->joules;
    if (!(error_of_cut(self, 0) <= tolerance))
        return false;
    recording_cursor totals = recording_last_totals(self->reader, self->device);
    double joules = 0, error = NAN;
    for (recorded_amount total; isnan(error) && next_amount(&totals, &total);) {
        bool holds_cut = total.start < self->cut;
        double seconds = total.end - total.start;
        joules += total.value * (holds_cut ? fmax(total.end - self->cut, 0) / seconds : 1);
        error = holds_cut ? error_of_cut(self, seconds) : NAN;
    }
    if (!(error <= tolerance) || !isfinite(joules))
        return false;
    tail->joules = fmin(joules, self->whole->peak_watts * tail->seconds);
    tail->joules_error = hypot(error, self->whole->joules_error);
    return true;
}

static erg_energy analyse(source *self, double start, double end) {
    recording_reader *reader = self->reader;
    erg_energy energy = unknown_energy(end - start);
    erg_analysis *analysis = NULL;
    size_t span = 0, device;
    if (recording_check(reader, erg_analysis_create(&self->summary->model, &analysis)))
        recording_check(reader, erg_analysis_add_span(analysis, NULL, start, end, &span));
    double earliest = start - MARGIN_SECONDS;
    recording_cursor readings = recording_readings_from(
        reader, self->device, earliest > self->start ? earliest : -INFINITY);
    erg_reading reading;
    sampling_filter filter = {0};
    bool is_beyond = false;
    while (!is_beyond && next_reading(&readings, &device, &reading)) {
        sampling_leave_out(&filter, self->summary, &reading);
        summary_adopt(self->run, &reading);
        recording_check(reader, erg_analysis_add_readings(analysis, &reading, 1));
        is_beyond = reading.start > end + MARGIN_SECONDS;
    }
    if (!recording_has_failed(reader))
        recording_check(reader, erg_analysis_own_energy(analysis, span, &energy));
    sampling_widen(&energy, sampling_between(self->summary, start, end).error);
    erg_analysis_destroy(analysis);
    return energy;
}

static void cut_readings(source *self, erg_energy *tail) {
    if (self->whole->coverage == 1 && self->cut - self->start < self->end - self->cut) {
        erg_energy head = analyse(self, self->start, self->cut);
        tail->joules = self->whole->joules - head.joules;
        tail->board_joules = fdim(self->whole->board_joules, fmax(head.board_joules, head.joules));
        tail->joules_error = hypot(self->whole->joules_error, head.joules_error);
        if (head.coverage == 1)
            return;
    }
    erg_energy found = analyse(self, self->cut, self->end);
    tail->joules = found.joules;
    tail->board_joules = found.board_joules;
    tail->joules_error = found.joules_error;
    tail->coverage = found.coverage;
}

char *tail_energy(const job_part *part, size_t device, double skipped, erg_energy *tail) {
    const erg_energy *whole = &part->summary.devices[device].energy;
    double start = part->summary.metadata.start_seconds;
    source self = {.reader = recording_open(part->path),
                   .device = device,
                   .run = &part->summary,
                   .summary = &part->summary.devices[device],
                   .whole = whole,
                   .start = start,
                   .cut = start + skipped,
                   .end = start + whole->seconds};
    *tail = *whole;
    tail->seconds -= skipped;
    if (!(part->has_totals && whole->coverage == 1 && cut_totals(&self, tail)))
        cut_readings(&self, tail);
    if (recording_has_failed(self.reader) || isnan(tail->joules)) {
        *tail = unknown_energy(whole->seconds - skipped);
    } else {
        tail->joules = fmax(tail->joules, 0);
        tail->mean_watts = tail->joules / (tail->seconds * tail->coverage);
        tail->sample_count = llround((double)whole->sample_count * tail->seconds / whole->seconds);
    }
    return recording_close(self.reader);
}
