#include "run/budget.h"

#include "common/json.h"
#include "render/energy.h"

#include <math.h>

#define DEFAULT_GRACE_SECONDS 5.0
/* The monitor's total may be 1.5 s old. With less than this left at the highest power, every tick
 * is read. */
#define NEAR_SECONDS 3.0
#define NEAR_LOOK_SECONDS 0.02
#define FAR_LOOK_SECONDS 10.0
/* A board may pass its power limit for a moment, and the limit may be unknown. */
#define LIMIT_MARGIN 1.5
#define ASSUMED_LIMIT_WATTS 1500.0
#define KILL_AGAIN_SECONDS 0.1
/* What outlives SIGKILL for this long is another user's, or stuck in a driver. */
#define KILL_PATIENCE_SECONDS 5.0

cli_budget cli_budget_create(void) {
    return (cli_budget){.joules = NAN, .grace_seconds = DEFAULT_GRACE_SECONDS, .reached_at = NAN};
}

static const char *parse_energy(const char *text, void *target) {
    static const cli_unit units[] = {{"", 1},      {"J", 1},       {"kJ", 1e3}, {"MJ", 1e6},
                                     {"Wh", 3600}, {"kWh", 3.6e6}, {0}};
    double value = *(double *)target = cli_parse_quantity(text, units);
    return value > 0 ? NULL : "an energy above 0 in J, kJ, MJ, Wh or kWh, such as 500J";
}

cli_option cli_budget_option(cli_budget *budget) {
    return (cli_option){
        "budget",     0,
        "ENERGY",     "end the program, and exit 124, once the GPUs have used 500J, 2kWh, ...",
        parse_energy, &budget->joules};
}

cli_option cli_grace_option(cli_budget *budget) {
    return (cli_option){"grace",
                        0,
                        "TIME",
                        "from the budget's SIGTERM to its SIGKILL (default: 5s)",
                        cli_parse_duration,
                        &budget->grace_seconds};
}

static double limit_watts(const device_summary *device) {
    double limit = device->model.power_limit_watts;
    return limit > 0 ? limit : ASSUMED_LIMIT_WATTS;
}

/* Of the GPUs together; 0 without any. */
static double highest_watts(const run_summary *summary) {
    double watts = 0;
    for (size_t i = 0; i < summary->device_count; i++)
        if (summary->devices[i].identity.kind == ERG_DEVICE_GPU)
            watts += LIMIT_MARGIN * limit_watts(&summary->devices[i]);
    return watts;
}

int cli_budget_start(cli_budget *budget, cli_meter *meter) {
    run_metadata *metadata = &meter->summary.metadata;
    if (isnan(budget->joules))
        return CLI_EXIT_OK;
    if (highest_watts(&meter->summary) == 0)
        return cli_fail("--budget needs a sensor, and the program was not started: %s",
                        metadata->warnings.count ? metadata->warnings.items->message : "");
    if (warnings_find(metadata->warnings, "gpu_unreadable") ||
        warnings_find(metadata->warnings, "backend_failed"))
        cli_note("the budget leaves out a GPU that cannot be read; `gpuerg devices` says why");
    metadata->budget_joules = budget->joules;
    return CLI_EXIT_OK;
}

bool cli_budget_is_reached(const cli_budget *budget) {
    return !isnan(budget->reached_at);
}

/* Time for which a sensor has not answered counts at the mean power of the rest, or at the power
 * limit if it never has, so that a failed sensor does not lift the budget. */
static double joules_spent(const cli_meter *meter) {
    double joules = 0;
    double elapsed = erg_now() - meter->summary.metadata.start_seconds;
    for (size_t i = 0; i < meter->summary.device_count; i++) {
        const device_summary *device = &meter->summary.devices[i];
        erg_energy energy = ERG_INIT(erg_energy);
        if (device->identity.kind != ERG_DEVICE_GPU)
            continue;
        if (erg_monitor_energy(meter->monitor, i, &energy) == ERG_OK && !isnan(energy.joules))
            joules += fmax(energy.joules, energy.mean_watts * energy.seconds);
        else if (elapsed > NEAR_SECONDS && !(energy.warnings & ERG_WARNING_ASLEEP))
            joules += elapsed * limit_watts(device);
    }
    return joules;
}

static void end_program(cli_budget *budget, cli_meter *meter, const cli_child *child) {
    cli_child_signal_family(child, SIGTERM);
    budget->reached_at = erg_now();
    budget->next_look = budget->reached_at + budget->grace_seconds;
    run_metadata *metadata = &meter->summary.metadata;
    double seconds = budget->reached_at - metadata->start_seconds;
    metadata->budget_reached_seconds = seconds;
    warnings_add(&metadata->warnings, "budget_reached",
                 "the budget of %s was reached after %s, and the program was ended",
                 spell_quantity(budget->joules, "J").text, spell_quantity(seconds, "s").text);
}

static void look(cli_budget *budget, cli_meter *meter, const cli_child *child) {
    double left = budget->joules - budget->earlier_joules - joules_spent(meter);
    if (left <= 0) {
        end_program(budget, meter, child);
        return;
    }
    double safe_seconds = left / highest_watts(&meter->summary) - NEAR_SECONDS;
    if (safe_seconds < NEAR_LOOK_SECONDS)
        erg_monitor_set_every_tick(meter->monitor, true);
    budget->next_look = erg_now() + fmin(fmax(safe_seconds, NEAR_LOOK_SECONDS), FAR_LOOK_SECONDS);
}

double cli_budget_step(cli_budget *budget, cli_meter *meter, const cli_child *child) {
    if (isnan(budget->joules))
        return INFINITY;
    if (erg_now() >= budget->next_look && cli_budget_is_reached(budget)) {
        cli_child_signal_family(child, SIGKILL);
        budget->next_look = erg_now() + KILL_AGAIN_SECONDS;
    } else if (erg_now() >= budget->next_look) {
        look(budget, meter, child);
    }
    return budget->next_look - erg_now();
}

bool cli_budget_awaits_family(const cli_budget *budget, const cli_child *child) {
    return erg_now() < budget->reached_at + budget->grace_seconds + KILL_PATIENCE_SECONDS &&
           cli_child_orphan_count(child) > 0;
}

void cli_budget_stop(const cli_budget *budget, cli_meter *meter) {
    double spent = budget->earlier_joules + cli_meter_so_far(meter, ERG_DEVICE_GPU).joules;
    if (spent > budget->joules && !cli_budget_is_reached(budget))
        warnings_add(&meter->summary.metadata.warnings, "budget_exceeded",
                     "the program ended by itself just after it reached the budget of %s",
                     spell_quantity(budget->joules, "J").text);
}
