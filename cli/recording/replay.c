#include "recording/replay.h"

#include "common/json.h"
#include "common/limits.h"
#include "common/text.h"
#include "recording/description.h"
#include "recording/kernels.h"
#include "recording/rows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    erg_analysis *analysis;
    size_t whole_run; /* its span */
} device_replay;

typedef struct {
    cli_reader reader;
    cli_summary *summary;
    device_replay *devices;
    sqlite3_stmt *spans; /* at the first that is yet to be added; NULL after the last */
    sqlite3_stmt *label_query;
    int64_t label; /* of the span before */
    char *name;    /* that label's */
} replay;

static void check(replay *self, erg_status status) {
    cli_reader_check(&self->reader, status);
}

static void next_span(replay *self) {
    if (!cli_reader_next(&self->reader, self->spans)) {
        sqlite3_finalize(self->spans);
        self->spans = NULL;
    }
}

/* Read apart from the spans, so that their sort does not hold a copy of it for each. */
static const char *name_of(replay *self, int64_t label) {
    if (!self->name || label != self->label) {
        free(self->name);
        char *name = cli_read_label(&self->reader, &self->label_query, label);
        /* Bytes that are not UTF-8 were escaped, so a label may have outgrown the limit. */
        bool fits = strlen(name) <= LIMIT_LABEL_BYTES;
        self->name = text_cut_short(name, LIMIT_LABEL_BYTES - (fits ? 0 : strlen("…")));
        free(name);
        self->label = label;
    }
    return self->name;
}

static void add_spans_until(replay *self, double time) {
    while (self->spans && !(cli_column_number(self->spans, 1) > time)) {
        double start = cli_column_number(self->spans, 1);
        double end = cli_column_number(self->spans, 2);
        size_t device;
        if (cli_column_index(&self->reader, self->spans, 0, self->summary->device_count, "device",
                             &device) &&
            cli_reader_check_times(&self->reader, start, end))
            check(self, erg_analysis_add_span(self->devices[device].analysis,
                                              name_of(self, sqlite3_column_int64(self->spans, 3)),
                                              start, end, NULL));
        next_span(self);
    }
}

static void add_readings_and_spans(replay *self) {
    self->spans = cli_reader_query(&self->reader,
                                   "SELECT device, start_seconds, end_seconds, label FROM spans "
                                   "CROSS JOIN labels ON labels.rowid = spans.label "
                                   "WHERE labels.kind = 'region' ORDER BY start_seconds");
    next_span(self);
    sqlite3_stmt *rows = cli_query_readings(&self->reader);
    erg_reading reading;
    size_t device;
    while (cli_next_reading(&self->reader, rows, self->summary->device_count, &device, &reading)) {
        add_spans_until(self, cli_reading_end(&reading));
        check(self, erg_analysis_add_readings(self->devices[device].analysis, &reading, 1));
    }
    sqlite3_finalize(rows);
    add_spans_until(self, INFINITY);
    sqlite3_finalize(self->label_query);
    free(self->name);
}

static void collect_regions(replay *self, size_t device) {
    erg_analysis *analysis = self->devices[device].analysis;
    cli_summary *summary = self->summary;
    size_t count = 0;
    check(self, erg_analysis_label_list(analysis, NULL, 0, &count));
    const char **labels = xresize(NULL, count, sizeof(char *));
    check(self, erg_analysis_label_list(analysis, labels, count, &count));
    summary->regions =
        xresize(summary->regions, summary->region_count + count, sizeof *summary->regions);
    for (size_t i = 0; i < count && !self->reader.failure; i++) {
        cli_region_summary *region = &summary->regions[summary->region_count++];
        *region =
            (cli_region_summary){text_format("%s", labels[i]), device, 0, ERG_INIT(erg_energy)};
        check(self,
              erg_analysis_label_energy(analysis, labels[i], &region->energy, &region->count));
    }
    free(labels);
}

char *cli_replay(const char *path, cli_summary *summary) {
    replay self = {.reader = cli_reader_open(path), .summary = summary};
    cli_read_description(&self.reader, summary);
    double start = json_get_number(summary->metadata, "start_seconds");
    double stop = json_get_number(summary->metadata, "stop_seconds");
    self.devices = xalloc(summary->device_count * sizeof *self.devices);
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
