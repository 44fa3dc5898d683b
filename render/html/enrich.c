#include "render/html/enrich.h"

#include "analysis/profile_tables.h"
#include "common/json.h"
#include "render/energy.h"
#include "render/html/flame.h"
#include "render/html/timeline.h"
#include "render/occupancy_plot.h"

#include <math.h>
#include <stdlib.h>

enum { KERNELS_WITH_CURVES = 30 };

static void add_timeline(json_t *result, const char *recording, const run_summary *summary) {
    html_timeline timeline = {.reader = recording_open(recording),
                              .summary = summary,
                              .result = result,
                              .start = summary->metadata.start_seconds,
                              .devices = xalloc(summary->device_count * sizeof(json_t *))};
    timeline.seconds = summary->metadata.stop_seconds - timeline.start;
    json_t *object = json_set_object(result, "timeline");
    json_set_number(object, "seconds", timeline.seconds);
    json_t *devices = json_set_array(object, "devices");
    for (size_t i = 0; i < summary->device_count && timeline.seconds > 0; i++) {
        const device_summary *device = &summary->devices[i];
        if (device->identity.kind == ERG_DEVICE_OTHER)
            continue;
        timeline.devices[i] = json_append_object(devices);
        timeline.shown_count++;
        json_set_identity(timeline.devices[i], &device->identity);
        json_set_number(timeline.devices[i], "idle_watts", device->energy.idle_watts);
        json_set_number(timeline.devices[i], "limit_watts", device->model.power_limit_watts);
        json_set_array(timeline.devices[i], "lanes");
    }
    timeline_add_power(&timeline);
    timeline_add_lanes(&timeline, json_set_object(object, "names"));
    char *failure = recording_close(timeline.reader);
    if (failure) {
        json_object_del(result, "timeline");
        json_warn(result, "no_timeline", "the timeline is left out: cannot read %s: %s", recording,
                  failure);
    }
    free(failure);
    free(timeline.devices);
}

static void add_curves(json_t *kernels, const row_table *rows, const run_summary *summary) {
    for (size_t i = 0, count = 0; i < rows->count && count < KERNELS_WITH_CURVES; i++) {
        const energy_row *row = &rows->rows[i];
        const device_summary *device = summary_find_device(summary, row->tags[TAG_DEVICE]);
        erg_gpu_spec spec;
        erg_kernel_demand demand;
        if (!isnan(row->occupancy) &&
            kernel_row_demand(row, device->identity.architecture, &spec, &demand)) {
            occupancy_add_curves(&spec, &demand, json_array_get(kernels, i));
            count++;
        }
    }
}

void html_enrich(json_t *root, const energy_result *result, const char *recording,
                 const run_summary *summary, const kernel_profile *profile) {
    add_timeline(root, recording, summary);
    if (profile) {
        const period_list *steady = &profile->steps.cycles.steady;
        json_t *timeline = json_object_get(root, "timeline");
        if (timeline && steady->count > 0)
            json_set_number(timeline, "step_start",
                            steady->items[steady->count / 2].start -
                                summary->metadata.start_seconds);
        html_add_flames(root, result, profile);
    }
    add_curves(json_object_get(root, "kernels"), &result->tables[TABLE_KERNELS], summary);
}
