#include "run/intensity.h"

#include "common/json.h"
#include "common/text.h"

#include <math.h>

#define STEP_SECONDS 1.0

void cli_intensity_catch_up(cli_intensity *intensity, carbon_rates *carbon, cli_meter *meter) {
    static const erg_device_kind kinds[] = {ERG_DEVICE_GPU, ERG_DEVICE_CPU};
    double start = meter->summary.metadata.start_unix_seconds + cli_meter_suspended_seconds(meter);
    for (size_t i = 0; carbon->file && i < COUNT_OF(kinds); i++) {
        erg_energy total = cli_meter_so_far(meter, kinds[i]);
        if (isnan(total.joules) || !(total.seconds > intensity->seconds[i]))
            continue;
        carbon_add_energy(carbon, kinds[i], start + intensity->seconds[i], start + total.seconds,
                          total.joules - intensity->joules[i]);
        intensity->seconds[i] = total.seconds;
        intensity->joules[i] = total.joules;
    }
    carbon_describe(carbon, &meter->summary.metadata);
    intensity->next_time = erg_now() + STEP_SECONDS;
}

double cli_intensity_step(cli_intensity *intensity, carbon_rates *carbon, cli_meter *meter) {
    if (!carbon->file)
        return INFINITY;
    if (erg_now() >= intensity->next_time)
        cli_intensity_catch_up(intensity, carbon, meter);
    return intensity->next_time - erg_now();
}
