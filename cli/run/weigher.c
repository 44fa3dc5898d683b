#include "run/weigher.h"

#include "common/json.h"
#include "common/text.h"

#include <math.h>

#define STEP_SECONDS 1.0

void cli_weigher_catch_up(cli_weigher *weigher, cli_carbon *carbon, cli_meter *meter) {
    static const erg_device_kind kinds[] = {ERG_DEVICE_GPU, ERG_DEVICE_CPU};
    double start = json_get_number(meter->summary.metadata, "start_unix_seconds") +
                   cli_meter_suspended_seconds(meter);
    for (size_t i = 0; carbon->file && i < COUNT_OF(kinds); i++) {
        erg_energy total = cli_meter_so_far(meter, kinds[i]);
        if (isnan(total.joules) || !(total.seconds > weigher->seconds[i]))
            continue;
        cli_carbon_weigh(carbon, kinds[i], start + weigher->seconds[i], start + total.seconds,
                         total.joules - weigher->joules[i]);
        weigher->seconds[i] = total.seconds;
        weigher->joules[i] = total.joules;
    }
    cli_carbon_describe(carbon, meter->summary.metadata);
    weigher->next_time = erg_now() + STEP_SECONDS;
}

double cli_weigher_step(cli_weigher *weigher, cli_carbon *carbon, cli_meter *meter) {
    if (!carbon->file)
        return INFINITY;
    if (erg_now() >= weigher->next_time)
        cli_weigher_catch_up(weigher, carbon, meter);
    return weigher->next_time - erg_now();
}
