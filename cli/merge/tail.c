/* Cutting the one-second totals is quick, but coarse. Where that would show in the result, the
 * estimator runs on the readings of the shorter side of the cut. */
#include "merge/tail.h"

#include "common/json.h"
#include "recording/rows.h"
#include "render/energy.h"

#include <math.h>

/* The error, as a part of the recording's energy, up to which the totals will do. */
#define TOLERATED_ERROR 0.001
/* A total is a difference of running estimates, whose newest moments the sensor has yet to show. */
#define UNSETTLED_SECONDS 0.5
/* Readings around a stretch inform its fit, and a driver hands samples over seconds late. */
#define MARGIN_SECONDS 6.0

/* Times are the recording's own. */
typedef struct {
    cli_reader reader;
    size_t device;
    const erg_sensor_model *model;
    const erg_energy *whole;
    double start;
    double cut;
    double end;
} source;

static sqlite3_stmt *query_device(source *self, const char *sql) {
    sqlite3_stmt *rows = cli_reader_query(&self->reader, sql);
    sqlite3_bind_int64(rows, 1, (int64_t)self->device);
    return rows;
}

/* The most that a cut in a row of that length can miss by: all its energy lies on one side. */
static double error_of_cut(const source *self, double row_seconds) {
    return self->whole->peak_watts *
           fmin(row_seconds / 4 + UNSETTLED_SECONDS, self->end - self->cut);
}

static bool cut_totals(source *self, erg_energy *tail) {
    double tolerance = TOLERATED_ERROR * self->whole->joules;
    if (!(error_of_cut(self, 0) <= tolerance))
        return false;
    sqlite3_stmt *rows = query_device(self, "SELECT start_seconds, end_seconds, joules FROM totals "
                                            "WHERE device = ? ORDER BY rowid DESC");
    double joules = 0, error = NAN;
    while (isnan(error) && cli_reader_next(&self->reader, rows)) {
        double start = cli_column_number(rows, 0), end = cli_column_number(rows, 1);
        if (!cli_reader_check_times(&self->reader, start, end))
            break;
        bool holds_cut = start < self->cut;
        double share = holds_cut ? fmax(end - self->cut, 0) / (end - start) : 1;
        joules += share * cli_column_number(rows, 2);
        error = holds_cut ? error_of_cut(self, end - start) : NAN;
    }
    sqlite3_finalize(rows);
    if (!(error <= tolerance) || !isfinite(joules))
        return false;
    tail->joules = fmin(joules, self->whole->peak_watts * tail->seconds);
    tail->joules_error = hypot(error, self->whole->joules_error);
    return true;
}

static int64_t last_reading_before(source *self, double time) {
    sqlite3_stmt *rows = query_device(self, "SELECT rowid FROM readings WHERE device = ? AND "
                                            "start_seconds < ? ORDER BY rowid DESC LIMIT 1");
    sqlite3_bind_double(rows, 2, time);
    int64_t id = cli_reader_next(&self->reader, rows) ? sqlite3_column_int64(rows, 0) : INT64_MIN;
    sqlite3_finalize(rows);
    return id;
}

static erg_energy analyse(source *self, double start, double end) {
    cli_reader *reader = &self->reader;
    erg_energy energy = unknown_energy(end - start);
    erg_analysis *analysis = NULL;
    size_t span = 0, device;
    if (cli_reader_check(reader, erg_analysis_create(self->model, &analysis)))
        cli_reader_check(reader, erg_analysis_add_span(analysis, NULL, start, end, &span));
    double earliest = start - MARGIN_SECONDS;
    int64_t first = earliest > self->start ? last_reading_before(self, earliest) : INT64_MIN;
    sqlite3_stmt *rows = query_device(
        self, "SELECT device, kind, start_seconds, end_seconds, value FROM readings "
              "WHERE device = ? AND rowid >= ? AND kind BETWEEN 1 AND 6 ORDER BY rowid");
    sqlite3_bind_int64(rows, 2, first);
    erg_reading reading;
    bool is_beyond = false;
    while (!is_beyond && cli_next_reading(reader, rows, self->device + 1, &device, &reading)) {
        cli_reader_check(reader, erg_analysis_add_readings(analysis, &reading, 1));
        is_beyond = reading.start > end + MARGIN_SECONDS;
    }
    sqlite3_finalize(rows);
    if (!reader->failure)
        cli_reader_check(reader, erg_analysis_span_energy(analysis, span, &energy));
    erg_analysis_destroy(analysis);
    return energy;
}

static void cut_readings(source *self, erg_energy *tail) {
    if (self->whole->coverage == 1 && self->cut - self->start < self->end - self->cut) {
        erg_energy head = analyse(self, self->start, self->cut);
        tail->joules = self->whole->joules - head.joules;
        tail->joules_error = hypot(self->whole->joules_error, head.joules_error);
        if (head.coverage == 1)
            return;
    }
    erg_energy found = analyse(self, self->cut, self->end);
    tail->joules = found.joules;
    tail->joules_error = found.joules_error;
    tail->coverage = found.coverage;
}

char *cli_tail_energy(const cli_part *part, size_t device, double skipped, erg_energy *tail) {
    const erg_energy *whole = &part->summary.devices[device].energy;
    double start = json_get_number(part->summary.metadata, "start_seconds");
    source self = {.reader = cli_reader_open(part->path),
                   .device = device,
                   .model = &part->summary.devices[device].model,
                   .whole = whole,
                   .start = start,
                   .cut = start + skipped,
                   .end = start + whole->seconds};
    *tail = *whole;
    tail->seconds -= skipped;
    if (!(part->has_totals && whole->coverage == 1 && cut_totals(&self, tail)))
        cut_readings(&self, tail);
    if (self.reader.failure || isnan(tail->joules)) {
        *tail = unknown_energy(whole->seconds - skipped);
    } else {
        tail->joules = fmax(tail->joules, 0);
        tail->sample_count = llround((double)whole->sample_count * tail->seconds / whole->seconds);
    }
    return cli_reader_close(&self.reader);
}
