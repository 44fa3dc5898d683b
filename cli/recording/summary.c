#include "recording/summary.h"

#include "common/text.h"
#include "render/energy.h"

#include <math.h>
#include <stdlib.h>

cli_summary cli_summary_create(void) {
    return (cli_summary){.metadata = json_object()};
}

void cli_summary_destroy(cli_summary *summary) {
    for (size_t i = 0; i < summary->region_count; i++)
        free(summary->regions[i].label);
    free(summary->regions);
    free(summary->devices);
    json_decref(summary->metadata);
}

cli_device_summary *cli_summary_add_device(cli_summary *summary) {
    summary->devices =
        xresize(summary->devices, summary->device_count + 1, sizeof *summary->devices);
    cli_device_summary *device = &summary->devices[summary->device_count++];
    *device = (cli_device_summary){ERG_INIT(erg_device_identity), ERG_INIT(erg_sensor_model),
                                   unknown_energy(NAN)};
    return device;
}
