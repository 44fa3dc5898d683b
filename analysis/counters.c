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
static erg_activity *divide(recording_reader *reader, const run_summary *summary,
                            device_counts *devices, const recorded_kernel *kernels,
                            size_t kernel_count, form_list *forms) {
    size_t key_count = 0, sampled = 0;
    recording_cursor launches = recording_launches(reader, kernel_count, false);
    for (recorded_launch launch; next_launch(&launches, &launch);) {
        const recorded_kernel *kernel = &kernels[launch.kernel];
        size_t key = forms_add(&forms[launch.kernel], &key_count, launch.end - launch.start);
        keep_if_sampled(reader, &devices[kernel->device],
                        (erg_keyed_work){key, launch.start, launch.end}, kernel->label);
    }
    erg_activity *keys = xalloc(key_count * sizeof *keys);
    for (size_t id = 0; id < summary->device_count; id++) {
        const device_counts *device = &devices[id];
        erg_counted_run run = {device->samples, device->sample_count,
                               device->work,    device->work_count,
                               key_count,       costs_of(reader, summary, id)};
        sampled += run.work_count;
        if (run.work_count > 0)
            recording_check(reader, erg_counts_divide(&run, keys));
    }
    if (sampled > 0)
        return keys;
    free(keys);
    return NULL;
}

static erg_activity *split_kernels(const run_summary *summary, const erg_activity *keys,
                                   recorded_kernel **kernels, size_t *kernel_count,
                                   form_list *forms) {
    size_t recorded_count = *kernel_count, most = recorded_count;
    for (size_t i = 0; i < recorded_count; i++)
        most += forms[i].count;
    recorded_kernel *all = *kernels = xresize(*kernels, most, sizeof *all);
    erg_activity *activities = xalloc(most * sizeof *activities);
    for (size_t i = 0; i < recorded_count; i++) {
        const erg_sensor_model *model = &summary->devices[all[i].device].model;
        double most_watts = model->power_limit_watts - erg_typical_idle_watts(model);
        erg_activity parts[MOST_FORMS];
        size_t count = forms_join(forms[i], keys, most_watts, parts);
        forms[i].second_kernel = *kernel_count;
        activities[i] = parts[0];
        for (size_t part = 1; part < count; part++) {
            all[*kernel_count] = all[i];
            activities[(*kernel_count)++] = parts[part];
        }
    }
    return activities;
}

erg_activity *counters_read(recording_reader *reader, const run_summary *summary,
                            recorded_kernel **kernels, size_t *kernel_count, form_list *forms) {
    size_t device_count = summary->device_count;
    device_counts *devices = xalloc(device_count * sizeof *devices);
    erg_activity *keys = read_samples(reader, devices, device_count)
                             ? divide(reader, summary, devices, *kernels, *kernel_count, forms)
                             : NULL;
    erg_activity *activities =
        keys ? split_kernels(summary, keys, kernels, kernel_count, forms) : NULL;
    for (size_t i = 0; i < device_count; i++) {
        free(devices[i].samples);
        free(devices[i].work);
    }
    free(devices);
    free(keys);
    return activities;
}
