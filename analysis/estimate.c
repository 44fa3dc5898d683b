#include "analysis/estimate.h"

#include "analysis/holds.h"
#include "analysis/sampling.h"
#include "common/arena.h"
#include "common/limits.h"
#include "store/contents.h"

#include <gpuerg_private.h>

#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

/* One whose regions ran in a hold. */
typedef struct {
    const char *label;
    double error;
} sampled_label;

typedef struct {
    erg_analysis *analysis;
    size_t whole_run; /* its span */
    sampling_filter filter;
    void *sampled_labels; /* a search tree */
} device_estimate;

typedef struct {
    recording_reader *reader;
    run_summary *summary;
    device_estimate *devices;
    recording_cursor spans;
    recorded_span next; /* the first that is yet to be added */
    bool has_next;
} estimate;

/* Bytes that are not UTF-8 were escaped, so a label may have outgrown the limit. */
static const char *name_of(estimate *self, int64_t label) {
    const char *name = recording_label(self->reader, label);
    return strlen(name) <= LIMIT_LABEL_BYTES
               ? name
               : intern_own(text_cut_short(name, LIMIT_LABEL_BYTES - strlen("…")));
}

static int by_label(const void *a, const void *b) {
    return strcmp(((const sampled_label *)a)->label, ((const sampled_label *)b)->label);
}

static sampled_label *find_sampled(const device_estimate *device, const char *label) {
    sampled_label **found =
        tfind(&(sampled_label){.label = label}, &device->sampled_labels, by_label);
    return found ? *found : NULL;
}

static void add_sampling_error(device_estimate *device, const char *label, double error) {
    sampled_label *sampled = find_sampled(device, label);
    if (!sampled) {
        sampled = xalloc(sizeof *sampled);
        sampled->label = label;
        if (!tsearch(sampled, &device->sampled_labels, by_label))
            out_of_memory();
    }
    sampled->error += error;
}

static void add_span(estimate *self, const recorded_span *span) {
    device_estimate *device = &self->devices[span->device];
    const char *label = name_of(self, span->label);
    recording_check(self->reader,
                    erg_analysis_add_span(device->analysis, label, span->start, span->end, NULL));
    double error =
        sampling_between(&self->summary->devices[span->device], span->start, span->end).error;
    if (error > 0)
        add_sampling_error(device, label, error);
}

static void add_spans_until(estimate *self, double time) {
    for (; self->has_next && self->next.start <= time;
         self->has_next = next_span(&self->spans, &self->next))
        add_span(self, &self->next);
}

static void add_replays(estimate *self) {
    recording_cursor replays = recording_replays(self->reader, self->summary->device_count);
    for (recorded_replay replay; next_replay(&replays, &replay);)
        recording_check(self->reader, erg_analysis_add_replay(self->devices[replay.device].analysis,
                                                              replay.start, replay.end));
}

static void add_readings_and_spans(estimate *self) {
    self->spans = recording_spans(self->reader, SPAN_REGION, self->summary->device_count);
    self->has_next = next_span(&self->spans, &self->next);
    recording_cursor readings = recording_readings(self->reader, self->summary->device_count);
    erg_reading reading;
    for (size_t device; next_reading(&readings, &device, &reading);) {
        add_spans_until(self, reading_end(&reading));
        sampling_leave_out(&self->devices[device].filter, &self->summary->devices[device],
                           &reading);
        summary_adopt(self->summary, &reading);
        recording_check(self->reader,
                        erg_analysis_add_readings(self->devices[device].analysis, &reading, 1));
    }
    add_spans_until(self, INFINITY);
}

static void collect_regions(estimate *self, size_t device) {
    erg_analysis *analysis = self->devices[device].analysis;
    size_t count = 0;
    recording_check(self->reader, erg_analysis_label_list(analysis, NULL, 0, &count));
    const char **labels = xresize(NULL, count, sizeof(char *));
    recording_check(self->reader, erg_analysis_label_list(analysis, labels, count, &count));
    for (size_t i = 0; i < count && !recording_has_failed(self->reader); i++) {
        erg_energy energy = unknown_energy(NAN);
        int64_t spans = 0;
        recording_check(self->reader,
                        erg_analysis_label_energy(analysis, labels[i], &energy, &spans));
        const sampled_label *sampled = find_sampled(&self->devices[device], labels[i]);
        sampling_widen(&energy, sampled ? sampled->error : 0);
        energy_row row = row_of(energy);
        row.tags[TAG_REGION] = intern(labels[i]);
        row.count = spans;
        row_place_on(&row, &self->summary->devices[device].identity);
        table_add(&self->summary->regions, &row);
    }
    free(labels);
}

static int by_device_and_label(const void *a, const void *b) {
    const char *const *left = ((const energy_row *)a)->tags, *const *right =
                                                                 ((const energy_row *)b)->tags;
    int order = strcmp(left[TAG_DEVICE], right[TAG_DEVICE]);
    return order ? order : strcmp(left[TAG_REGION], right[TAG_REGION]);
}

/* A label's energy is that of all its regions, so all of them have to be counted, and alike. */
static void add_units(estimate *self) {
    row_table *regions = &self->summary->regions;
    if (regions->count == 0)
        return;
    qsort(regions->rows, regions->count, sizeof(energy_row), by_device_and_label);
    recording_cursor cursor = recording_units(self->reader, self->summary->device_count);
    for (recorded_units units; next_units(&cursor, &units);) {
        energy_row key = {
            .tags = {[TAG_DEVICE] = self->summary->devices[units.device].identity.unique_id,
                     [TAG_REGION] = name_of(self, units.label)}};
        energy_row *row =
            bsearch(&key, regions->rows, regions->count, sizeof key, by_device_and_label);
        if (row && row->count == units.regions && units.count >= 0 && isfinite(units.count)) {
            row->work_count = units.count;
            row->work_unit = units.unit;
        } else if (row) {
            warnings_add(&row->warnings, "work_unknown",
                         "not all of its regions gave their work in one unit, so its joules per "
                         "unit are unknown");
        }
    }
}

char *estimate_run(const char *path, run_summary *summary) {
    recording_reader *reader = recording_open(path);
    recording_read_summary(reader, summary);
    holds_find(reader, summary);
    estimate self = {reader, summary, xalloc(summary->device_count * sizeof *self.devices),
                     .has_next = false};
    for (size_t i = 0; i < summary->device_count && !recording_has_failed(reader); i++) {
        device_estimate *device = &self.devices[i];
        if (recording_check(reader,
                            erg_analysis_create(&summary->devices[i].model, &device->analysis)))
            recording_check(reader, erg_analysis_add_span(
                                        device->analysis, NULL, summary->metadata.start_seconds,
                                        summary->metadata.stop_seconds, &device->whole_run));
    }
    if (metadata_is_replayed(&summary->metadata))
        add_replays(&self);
    add_readings_and_spans(&self);
    for (size_t i = 0; i < summary->device_count && !recording_has_failed(reader); i++) {
        recording_check(reader,
                        erg_analysis_own_energy(self.devices[i].analysis, self.devices[i].whole_run,
                                                &summary->devices[i].energy));
        sampling_widen(&summary->devices[i].energy, sampling_total(&summary->devices[i]).error);
        collect_regions(&self, i);
    }
    add_units(&self);
    for (size_t i = 0; i < summary->device_count; i++) {
        erg_analysis_destroy(self.devices[i].analysis);
        tdestroy(self.devices[i].sampled_labels, free);
    }
    free(self.devices);
    return recording_close(reader);
}
