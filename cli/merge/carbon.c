#include "merge/carbon.h"

#include "carbon/result.h"
#include "common/json.h"

#include <string.h>

/* Of one joule. The first ones grow with the energy. */
static const char *const rates[CLI_CARBON_RATES] = {"co2_grams", "cost", CLI_CARBON_KEY, "pue",
                                                    "price_per_kwh"};
enum { AMOUNTS = 2 };

static void add_share(cli_job_carbon *self, const json_t *metadata, erg_device_kind kind,
                      double joules) {
    json_t *unit = json_object();
    json_set_number(unit, "joules", 1);
    cli_set_carbon(unit, metadata, kind);
    for (size_t i = 0; i < CLI_CARBON_RATES; i++)
        self->weighted[i] += joules * json_get_number(unit, rates[i]);
    self->joules += joules;
    self->has_many_sources |= strcmp(json_get_string(self->first, CLI_CARBON_SOURCE_KEY),
                                     json_get_string(metadata, CLI_CARBON_SOURCE_KEY)) != 0;
    json_decref(unit);
}

void cli_job_carbon_add(cli_job_carbon *self, const cli_node_device *device) {
    self->first = self->first ? self->first : device->watches->part->summary.metadata;
    for (size_t i = 0; i < device->watch_count; i++) {
        const cli_watch *watch = &device->watches[i];
        if (watch->counted_joules > 0)
            add_share(self, watch->part->summary.metadata, device->identity->kind,
                      watch->counted_joules);
    }
}

void cli_set_job_carbon(json_t *total, const cli_job_carbon *self, erg_device_kind kind) {
    cli_set_carbon(total, self->first, kind);
    for (size_t i = 0; i < CLI_CARBON_RATES && self->joules > 0; i++)
        json_set_number(total, rates[i], self->weighted[i] / (i < AMOUNTS ? 1 : self->joules));
    if (self->has_many_sources)
        json_set_string(total, CLI_CARBON_SOURCE_KEY, "the mean of the ranks' own, by energy");
}
