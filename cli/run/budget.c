#include "run/budget.h"

#include "render/energy.h"

#include <gpuerg_private.h>

#include <math.h>

#define DEFAULT_GRACE_SECONDS 5.0
#define RETRY_SECONDS 0.1
/* What outlives SIGKILL for this long is another user's, or stuck in a driver. */
#define KILL_PATIENCE_SECONDS 5.0

cli_budget cli_budget_create(void) {
    return (cli_budget){.joules = NAN, .grace_seconds = DEFAULT_GRACE_SECONDS, .ending_since = NAN};
}

static const char *parse_energy(const char *text, void *target) {
    static const cli_unit units[] = {{"", 1},      {"J", 1},       {"kJ", 1e3}, {"MJ", 1e6},
                                     {"Wh", 3600}, {"kWh", 3.6e6}, {0}};
    double value = *(double *)target = cli_parse_quantity(text, units);
    return value > 0 ? NULL : "an energy above 0 in J, kJ, MJ, Wh or kWh, such as 500J";
}

cli_option cli_budget_options(cli_budget *budget) {
    const cli_option options[] = {
        {"budget", 0, "ENERGY",
         "end the program, and exit 124, once the GPUs have used 500J, 2kWh, ...", parse_energy,
         &budget->joules},
        {"grace", 0, "TIME", "from the budget's SIGTERM to its SIGKILL (default: 5s)",
         cli_parse_duration, &budget->grace_seconds},
        {0}};
    return cli_option_group(options);
}

/* A GPU that nobody reads could use any amount. */
static const char *why_unmeasured(warning_list warnings) {
    static const char *const codes[] = {"no_sensor", "gpu_unreadable", "backend_failed"};
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (warnings_find(warnings, codes[i]))
            return warnings_find(warnings, codes[i])->message;
    return NULL;
}

static double joules_for_this_run(const cli_budget *budget) {
    return budget->joules - (budget->spent ? *budget->spent : 0);
}

int cli_budget_start(cli_budget *budget, cli_meter *meter) {
    if (isnan(budget->joules))
        return CLI_EXIT_OK;
    const char *cause = why_unmeasured(meter->summary.metadata.warnings);
    if (cause)
        return cli_fail(
            "--budget needs a sensor on every visible GPU, or on those of --device, and "
            "the program was not started: %s",
            cause);
    meter->summary.metadata.budget_joules = budget->joules;
    erg_budget_options options = {.size = sizeof options, .monitor = meter->monitor};
    return erg_budget_start(joules_for_this_run(budget), &options, &budget->left) == ERG_OK
               ? CLI_EXIT_OK
               : cli_library_failure();
}

bool cli_budget_governs(const cli_budget *budget) {
    return budget->left || !isnan(budget->ending_since);
}

void cli_budget_end_family(cli_budget *budget, const cli_child *child) {
    cli_child_signal_family(child, SIGTERM);
    budget->ending_since = erg_now();
    budget->next_look = budget->ending_since + budget->grace_seconds;
}

static void look(cli_budget *budget, cli_meter *meter, const cli_child *child) {
    double pause = RETRY_SECONDS;
    erg_budget_poll(budget->left, &pause);
    budget->next_look = erg_now() + pause;
    if (pause > 0)
        return;
    cli_budget_end_family(budget, child);
    budget->is_reached = true;
    run_metadata *metadata = &meter->summary.metadata;
    metadata->budget_reached_seconds = budget->ending_since - metadata->start_seconds;
    warnings_add(&metadata->warnings, "budget_reached",
                 "the budget of %s was reached after %s, and the program was ended",
                 spell_quantity(budget->joules, "J").text,
                 spell_quantity(metadata->budget_reached_seconds, "s").text);
}

double cli_budget_step(cli_budget *budget, cli_meter *meter, const cli_child *child) {
    if (!cli_budget_governs(budget))
        return INFINITY;
    bool is_ending = !isnan(budget->ending_since);
    if (!is_ending && child->has_ended && child->was_asked_to_end) {
        cli_budget_end_family(budget, child); /* they would go on without a budget */
    } else if (erg_now() >= budget->next_look && is_ending) {
        cli_child_signal_family(child, SIGKILL);
        budget->next_look = erg_now() + RETRY_SECONDS;
    } else if (erg_now() >= budget->next_look) {
        look(budget, meter, child);
    }
    return budget->next_look - erg_now();
}

bool cli_budget_awaits_family(const cli_budget *budget, const cli_child *child) {
    return !(erg_now() > budget->ending_since + budget->grace_seconds + KILL_PATIENCE_SECONDS) &&
           cli_child_orphan_count(child) > 0;
}

void cli_budget_stop(cli_budget *budget, cli_meter *meter) {
    if (!budget->left)
        return;
    if (erg_budget_stop(budget->left) == ERG_ERROR_OVER_BUDGET && !budget->is_reached)
        warnings_add(&meter->summary.metadata.warnings, "budget_exceeded",
                     "the program ended by itself just after it reached the budget of %s",
                     spell_quantity(budget->joules, "J").text);
    double left = NAN;
    erg_budget_left(budget->left, &left, NULL);
    if (budget->spent)
        *budget->spent = budget->joules - (isnan(left) ? 0 : left);
}

void cli_budget_release(cli_budget *budget) {
    erg_budget_destroy(budget->left);
    budget->left = NULL;
}
