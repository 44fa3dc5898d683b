#include "run/intensity.h"

#include "common/text.h"

#include <math.h>
#include <stdlib.h>

#define STEP_SECONDS 1.0

static void weigh(cli_weighed_device *device, carbon_rates *carbon, cli_meter *meter,
                  size_t index) {
    double start = meter->summary.metadata.start_unix_seconds + cli_meter_suspended_seconds(meter);
    erg_energy total = ERG_INIT(erg_energy);
    if (erg_monitor_energy(meter->monitor, index, &total) != ERG_OK || isnan(total.joules) ||
        !(total.seconds > device->seconds))
        return;
    carbon_add_energy(carbon, &device->energy, start + device->seconds, start + total.seconds,
                      total.joules - device->energy.joules);
    device->seconds = total.seconds;
}

void cli_intensity_catch_up(cli_intensity *intensity, carbon_rates *carbon, cli_meter *meter) {
    const run_summary *summary = &meter->summary;
    if (!intensity->devices)
        intensity->devices = xalloc(summary->device_count * sizeof *intensity->devices);
    carbon->gpus = carbon->cpus = (weighted_energy){0};
    for (size_t i = 0; carbon->file && i < summary->device_count; i++) {
        weigh(&intensity->devices[i], carbon, meter, i);
        if (summary->devices[i].use != ERG_USE_COUNTS)
            continue;
        weighted_energy *sum = carbon_sum_of(carbon, summary->devices[i].identity.kind);
        sum->joules += intensity->devices[i].energy.joules;
        sum->weighted += intensity->devices[i].energy.weighted;
    }
    carbon_describe(carbon, &meter->summary.metadata);
    intensity->next_time = erg_now() + STEP_SECONDS;
}

void cli_intensity_free(cli_intensity *intensity) {
    free(intensity->devices);
}

double cli_intensity_step(cli_intensity *intensity, carbon_rates *carbon, cli_meter *meter) {
    if (!carbon->file)
        return INFINITY;
    if (erg_now() >= intensity->next_time)
        cli_intensity_catch_up(intensity, carbon, meter);
    return intensity->next_time - erg_now();
}
