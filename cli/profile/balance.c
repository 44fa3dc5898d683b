#include "profile/balance.h"

#include "common/json.h"
#include "render/energy.h"

#include <math.h>

/* The part of the energy from which it is worth a warning. */
#define NOTABLE_UNTRACED 0.05

cli_balance cli_balance_create(void) {
    erg_energy unknown = unknown_energy(NAN);
    return (cli_balance){.work = unknown, .idle = unknown, .replay = unknown};
}

cli_balance cli_balance_of(const cli_profiled_device *device) {
    cli_balance self = {.work = device->work, .idle = device->idle, .replay = device->replay};
    if (!(device->work.joules > 0))
        return self;
    self.replayed_seconds = device->result.replayed_share * device->work.seconds;
    self.unresolved_joules = device->result.unresolved_share * device->work.joules;
    if (!isnan(device->result.closure)) {
        self.closed_joules = device->result.closure * device->work.joules;
        self.closable_joules = device->work.joules;
    }
    return self;
}

/* Less than its seconds where the sensor had a gap. */
static double seen_seconds(const erg_energy *energy) {
    return energy->joules > 0 && energy->mean_watts > 0 ? energy->joules / energy->mean_watts
                                                        : energy->seconds;
}

static void add_energy(erg_energy *sum, const erg_energy *part) {
    if (isnan(part->joules))
        return;
    if (isnan(sum->joules)) {
        *sum = *part;
        return;
    }
    double seen = seen_seconds(sum) + seen_seconds(part);
    sum->joules += part->joules;
    sum->joules_error = hypot(sum->joules_error, part->joules_error);
    sum->dynamic_joules += part->dynamic_joules;
    sum->seconds += part->seconds;
    sum->mean_watts = sum->joules / seen;
    sum->idle_watts = (sum->joules - sum->dynamic_joules) / seen;
    sum->coverage = fmin(sum->coverage, part->coverage);
}

void cli_balance_add(cli_balance *sum, const cli_balance *part) {
    add_energy(&sum->work, &part->work);
    add_energy(&sum->idle, &part->idle);
    add_energy(&sum->replay, &part->replay);
    sum->closed_joules += part->closed_joules;
    sum->closable_joules += part->closable_joules;
    sum->replayed_seconds += part->replayed_seconds;
    sum->unresolved_joules += part->unresolved_joules;
}

static void set_part(json_t *result, const char *key, const erg_energy *energy,
                     const char *share_key, double share) {
    if (!energy) {
        json_object_set_new(result, key, json_null());
        return;
    }
    json_t *part = json_set_object(result, key);
    json_set_energy(part, energy);
    json_set_number(part, share_key, share);
}

void cli_set_balance(json_t *result, const cli_balance *sum, bool has_work, bool is_replayed) {
    double total = json_get_number(result, "joules");
    set_part(result, "work", has_work ? &sum->work : NULL, "share", sum->work.joules / total);
    set_part(result, "idle", has_work ? &sum->idle : NULL, "share", sum->idle.joules / total);
    set_part(result, "replay", has_work && is_replayed ? &sum->replay : NULL, "replayed_share",
             sum->replayed_seconds / sum->work.seconds);
    json_set_number(result, "closure", sum->closed_joules / sum->closable_joules);
    json_set_number(result, "unresolved_share", sum->unresolved_joules / sum->work.joules);
}

void cli_warn_of_untraced_work(json_t *result, const cli_balance *sum) {
    if (sum->idle.dynamic_joules > NOTABLE_UNTRACED * (sum->idle.joules + sum->work.joules))
        json_warn(result, CLI_UNTRACED_WORK,
                  "%s of the idle energy is above idle power: work that was not traced, such as "
                  "another process's, may have run",
                  spell_quantity(sum->idle.dynamic_joules, "J").text);
}
