/* What a page shows beyond the result itself. */
#include "common/json.h"
#include "common/text.h"
#include "html/html.h"
#include "html/timeline.h"
#include "occupancy/occupancy.h"
#include "render/energy.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { KERNELS_WITH_CURVES = 30 };

static void add_timeline(json_t *result, const char *recording, const cli_summary *summary) {
    cli_timeline timeline = {.reader = cli_reader_open(recording),
                             .summary = summary,
                             .result = result,
                             .start = json_get_number(summary->metadata, "start_seconds"),
                             .devices = xalloc(summary->device_count * sizeof(json_t *))};
    timeline.seconds = json_get_number(summary->metadata, "stop_seconds") - timeline.start;
    json_t *object = json_set_object(result, "timeline");
    json_set_number(object, "seconds", timeline.seconds);
    json_t *devices = json_set_array(object, "devices");
    for (size_t i = 0; i < summary->device_count && timeline.seconds > 0; i++) {
        const cli_device_summary *device = &summary->devices[i];
        if (device->identity.kind == ERG_DEVICE_OTHER)
            continue;
        timeline.devices[i] = json_append_object(devices);
        timeline.shown_count++;
        json_set_identity(timeline.devices[i], &device->identity);
        json_set_number(timeline.devices[i], "idle_watts", device->energy.idle_watts);
        json_set_number(timeline.devices[i], "limit_watts", device->model.power_limit_watts);
        json_set_array(timeline.devices[i], "lanes");
    }
    cli_timeline_add_power(&timeline);
    cli_timeline_add_lanes(&timeline, json_set_object(object, "names"));
    char *failure = cli_reader_close(&timeline.reader);
    if (failure) {
        json_object_del(result, "timeline");
        json_warn(result, "no_timeline", "the timeline is left out: cannot read %s: %s", recording,
                  failure);
    }
    free(failure);
    free(timeline.devices);
}

static const char *architecture_of(const cli_summary *summary, const json_t *kernel) {
    for (size_t i = 0; i < summary->device_count; i++) {
        const erg_device_identity *identity = &summary->devices[i].identity;
        if (strcmp(identity->unique_id, json_get_string(kernel, "unique_id")) == 0)
            return identity->architecture;
    }
    return "";
}

static void add_curves(json_t *result, const cli_summary *summary) {
    size_t i, count = 0;
    json_t *kernel, *size;
    json_array_foreach(json_object_get(result, "kernels"), i, kernel) {
        erg_gpu_spec spec = ERG_INIT(erg_gpu_spec);
        if (isnan(json_get_number(kernel, "occupancy")) ||
            erg_gpu_spec_find(architecture_of(summary, kernel), &spec) != ERG_OK)
            continue;
        /* A kernel that has an occupancy has numbers that fit. */
        erg_kernel_demand demand = {.size = sizeof demand,
                                    .threads_per_block = 1,
                                    .registers = (int)json_get_count(kernel, "registers"),
                                    .barriers = -1,
                                    .shared_bytes = json_get_count(kernel, "shared_bytes")};
        size_t axis;
        json_array_foreach(json_object_get(kernel, "block"), axis, size) {
            demand.threads_per_block *= (int)json_integer_value(size);
        }
        cli_occupancy_add_curves(&spec, &demand, kernel);
        if (++count == KERNELS_WITH_CURVES)
            return;
    }
}

json_t *cli_html_enrich(const cli_arguments *arguments, const char *recording,
                        const cli_summary *summary, json_t *result) {
    if (arguments->format == FORMAT_HTML && recording) {
        add_timeline(result, recording, summary);
        add_curves(result, summary);
    }
    return result;
}
