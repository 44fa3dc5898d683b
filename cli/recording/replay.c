#include "recording/replay.h"

#include "core/result.h"
#include "core/text.h"
#include "core/times.h"
#include "recording/description.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    erg_analysis *analysis;
    size_t whole_run; /* its span */
} device_replay;

typedef struct {
    cli_reader reader;
    cli_summary *summary;
    device_replay *devices;
    sqlite3_stmt *spans; /* at the first that is yet to be added; NULL after the last */
} replay;

static void check(replay *self, erg_status status) {
    if (status != ERG_OK)
        cli_reader_fail(&self->reader, "it cannot be analysed: %s", erg_last_error());
}

/* The analysis of the device in a row's first column; NULL after a failure. */
static erg_analysis *analysis_of(replay *self, sqlite3_stmt *row, double start, double end) {
    double device = cli_column_number(row, 0);
    if (!(device >= 0 && device < (double)self->summary->device_count))
        cli_reader_fail(&self->reader, "it is damaged: a row names a device that is not there");
    else if (!cli_is_time_span(start, end))
        cli_reader_fail(&self->reader, "it is damaged: a row's times make no sense");
    else
        return self->devices[(size_t)device].analysis;
    return NULL;
}

static void next_span(replay *self) {
    if (!cli_reader_next(&self->reader, self->spans)) {
        sqlite3_finalize(self->spans);
        self->spans = NULL;
    }
}

static void add_spans_until(replay *self, double time) {
    while (self->spans && !(cli_column_number(self->spans, 1) > time)) {
        double start = cli_column_number(self->spans, 1);
        double end = cli_column_number(self->spans, 2);
        erg_analysis *analysis = analysis_of(self, self->spans, start, end);
        if (analysis)
            check(self, erg_analysis_add_span(analysis, cli_column_text(self->spans, 3), start, end,
                                              NULL));
        next_span(self);
    }
}

static void add_readings_and_spans(replay *self) {
    self->spans = cli_reader_query(&self->reader,
                                   "SELECT device, start_seconds, end_seconds, name FROM spans "
                                   "CROSS JOIN labels ON labels.rowid = spans.label "
                                   "WHERE labels.kind = 'region' ORDER BY start_seconds");
    next_span(self);
    sqlite3_stmt *rows = cli_reader_query(
        &self->reader, "SELECT device, kind, start_seconds, end_seconds, value FROM readings "
                       "WHERE kind BETWEEN 1 AND 5 ORDER BY rowid");
    while (cli_reader_next(&self->reader, rows)) {
        erg_reading reading = {(erg_reading_kind)sqlite3_column_int(rows, 1),
                               cli_column_number(rows, 2), cli_column_number(rows, 3),
                               cli_column_number(rows, 4)};
        /* Only a counter's reading has an end. */
        double end = reading.kind == ERG_READING_COUNTER ? reading.end : reading.start;
        erg_analysis *analysis = analysis_of(self, rows, reading.start, end);
        add_spans_until(self, end);
        if (analysis)
            check(self, erg_analysis_add_readings(analysis, &reading, 1));
    }
    sqlite3_finalize(rows);
    add_spans_until(self, INFINITY);
}

static void collect_regions(replay *self, size_t device) {
    erg_analysis *analysis = self->devices[device].analysis;
    cli_summary *summary = self->summary;
    size_t count = 0;
    check(self, erg_analysis_labels(analysis, NULL, 0, &count));
    const char **labels = cli_resize(NULL, count, sizeof(char *));
    check(self, erg_analysis_labels(analysis, labels, count, &count));
    summary->regions =
        cli_resize(summary->regions, summary->region_count + count, sizeof *summary->regions);
    for (size_t i = 0; i < count && !self->reader.failure; i++) {
        cli_region_summary *region = &summary->regions[summary->region_count++];
        *region =
            (cli_region_summary){cli_format("%s", labels[i]), device, 0, ERG_INIT(erg_energy)};
        check(self,
              erg_analysis_label_energy(analysis, labels[i], &region->energy, &region->count));
    }
    free(labels);
}

char *cli_replay(const char *path, cli_summary *summary) {
    replay self = {.reader = cli_reader_open(path), .summary = summary};
    cli_read_description(&self.reader, summary);
    double start = cli_get_number(summary->metadata, "start_seconds");
    double stop = cli_get_number(summary->metadata, "stop_seconds");
    self.devices = cli_allocate(summary->device_count * sizeof *self.devices);
    for (size_t i = 0; i < summary->device_count && !self.reader.failure; i++) {
        device_replay *device = &self.devices[i];
        check(&self, erg_analysis_create(&summary->devices[i].model, &device->analysis));
        if (device->analysis)
            check(&self,
                  erg_analysis_add_span(device->analysis, NULL, start, stop, &device->whole_run));
    }
    add_readings_and_spans(&self);
    for (size_t i = 0; i < summary->device_count && !self.reader.failure; i++) {
        check(&self, erg_analysis_span_energy(self.devices[i].analysis, self.devices[i].whole_run,
                                              &summary->devices[i].energy));
        collect_regions(&self, i);
    }
    for (size_t i = 0; i < summary->device_count; i++)
        erg_analysis_destroy(self.devices[i].analysis);
    free(self.devices);
    return cli_reader_close(&self.reader);
}
