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

static void keep_if_sampled(recording_reader *reader, device_counts *device, erg_keyed_work work,
                            int64_t label) {
    while (device->next_sample < device->sample_count &&
           device->samples[device->next_sample].end <= work.start)
        device->next_sample++;
    if (device->next_sample == device->sample_count ||
        device->samples[device->next_sample].start >= work.end ||
        strcmp(recording_label(reader, label), ERG_UNTRACED_NAME) == 0)
        return;
    device->work = xgrow(device->work, device->work_count, sizeof *device->work);
    device->work[device->work_count++] = work;
}

static erg_count_costs costs_of(recording_reader *reader, const run_summary *summary, size_t id) {
    const erg_device_identity *identity = &summary->devices[id].identity;
    erg_count_costs costs;
    bool is_known = recording_read_costs(reader, id, &costs) ||
                    erg_costs_built_in(identity->name, identity->architecture, &costs);
    return is_known ? costs : (erg_count_costs){0};
}

/* One for each form's key, or NULL if no launch was sampled. */
static erg_activity *divide(kernel_profile *profile, device_counts *devices) {
    recording_reader *reader = profile->reader;
    size_t key_count = 0, sampled = 0;
    recording_cursor launches = recording_launches(reader, profile->kernel_count, false);
    for (recorded_launch launch; next_launch(&launches, &launch);) {
        const recorded_kernel *kernel = &profile->kernels[launch.kernel];
        size_t key =
            forms_add(&profile->forms[launch.kernel], &key_count, launch.end - launch.start);
        keep_if_sampled(reader, &devices[kernel->device],
                        (erg_keyed_work){key, launch.start, launch.end}, kernel->label);
    }
    erg_activity *keys = xalloc(key_count * sizeof *keys);
    for (size_t id = 0; id < profile->summary->device_count; id++) {
        const device_counts *device = &devices[id];
        erg_counted_run run = {device->samples, device->sample_count,
                               device->work,    device->work_count,
                               key_count,       costs_of(reader, profile->summary, id)};
        sampled += run.work_count;
        if (run.work_count > 0)
            recording_check(reader, erg_counts_divide(&run, keys));
    }
    if (sampled > 0)
        return keys;
    free(keys);
    return NULL;
}

static void split_kernels(kernel_profile *profile, const erg_activity *keys) {
    size_t most = 0;
    for (size_t i = 0; i < profile->recorded_count; i++)
        most += profile->forms[i].count + !profile->forms[i].count;
    profile->kernels = xresize(profile->kernels, most, sizeof *profile->kernels);
    profile->activities = xalloc(most * sizeof *profile->activities);
    for (size_t i = 0; i < profile->recorded_count; i++) {
        erg_activity parts[MOST_FORMS];
        const device_summary *device = &profile->summary->devices[profile->kernels[i].device];
        /* Boards idle at about a sixth of their limit. */
        size_t count =
            forms_join(profile->forms[i], keys, device->model.power_limit_watts * 5 / 6, parts);
        profile->forms[i].second_kernel = profile->kernel_count;
        profile->activities[i] = parts[0];
        for (size_t part = 1; part < count; part++) {
            profile->kernels[profile->kernel_count] = profile->kernels[i];
            profile->activities[profile->kernel_count++] = parts[part];
        }
    }
}

void counters_read(kernel_profile *profile) {
    size_t device_count = profile->summary->device_count;
    device_counts *devices = xalloc(device_count * sizeof *devices);
    profile->forms = xalloc(profile->recorded_count * sizeof *profile->forms);
    erg_activity *keys =
        read_samples(profile->reader, devices, device_count) ? divide(profile, devices) : NULL;
    if (keys)
        split_kernels(profile, keys);
    for (size_t i = 0; i < device_count; i++) {
        free(devices[i].samples);
        free(devices[i].work);
    }
    free(devices);
    free(keys);
}
