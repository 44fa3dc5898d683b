#include "analysis/counters.h"

#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    erg_channel_counts *samples;
    size_t sample_count;
    size_t next_sample; /* the first that later work can overlap */
    erg_keyed_work *work;
    size_t work_count;
} device_counts;

static bool read_samples(recording_reader *reader, device_counts *devices, size_t device_count) {
    recording_cursor cursor = recording_counts(reader, device_count);
    erg_channel_counts sample;
    size_t count = 0;
    for (size_t id; next_counts(&cursor, &id, &sample); count++) {
        device_counts *device = &devices[id];
        device->samples = xgrow(device->samples, device->sample_count, sizeof sample);
        device->samples[device->sample_count++] = sample;
    }
    return count > 0;
}

static void keep_if_sampled(recording_reader *reader, device_counts *device,
                            const recorded_launch *launch, int64_t label) {
    while (device->next_sample < device->sample_count &&
           device->samples[device->next_sample].end <= launch->start)
        device->next_sample++;
    if (device->next_sample == device->sample_count ||
        device->samples[device->next_sample].start >= launch->end ||
        strcmp(recording_label(reader, label), ERG_UNTRACED_NAME) == 0)
        return;
    device->work = xgrow(device->work, device->work_count, sizeof *device->work);
    device->work[device->work_count++] =
        (erg_keyed_work){(size_t)launch->kernel, launch->start, launch->end};
}

static erg_count_costs costs_of(recording_reader *reader, const run_summary *summary, size_t id) {
    const erg_device_identity *identity = &summary->devices[id].identity;
    erg_count_costs costs;
    bool is_known = recording_read_costs(reader, id, &costs) ||
                    erg_costs_built_in(identity->name, identity->architecture, &costs);
    return is_known ? costs : (erg_count_costs){0};
}

static erg_activity *divide(recording_reader *reader, const run_summary *summary,
                            device_counts *devices, const recorded_kernel *kernels,
                            size_t kernel_count) {
    recording_cursor launches = recording_launches(reader, kernel_count, false);
    for (recorded_launch launch; next_launch(&launches, &launch);)
        keep_if_sampled(reader, &devices[kernels[launch.kernel].device], &launch,
                        kernels[launch.kernel].label);
    erg_activity *activities = xalloc(kernel_count * sizeof *activities);
    size_t sampled = 0;
    for (size_t id = 0; id < summary->device_count; id++) {
        const device_counts *device = &devices[id];
        erg_counted_run run = {device->samples, device->sample_count,
                               device->work,    device->work_count,
                               kernel_count,    costs_of(reader, summary, id)};
        sampled += run.work_count;
        if (run.work_count > 0)
            recording_check(reader, erg_counts_divide(&run, activities));
    }
    if (sampled > 0)
        return activities;
    free(activities);
    return NULL;
}

erg_activity *counters_read(recording_reader *reader, const run_summary *summary,
                            const recorded_kernel *kernels, size_t kernel_count) {
    size_t device_count = summary->device_count;
    device_counts *devices = xalloc(device_count * sizeof *devices);
    erg_activity *activities = read_samples(reader, devices, device_count)
                                   ? divide(reader, summary, devices, kernels, kernel_count)
                                   : NULL;
    for (size_t i = 0; i < device_count; i++) {
        free(devices[i].samples);
        free(devices[i].work);
    }
    free(devices);
    return activities;
}
