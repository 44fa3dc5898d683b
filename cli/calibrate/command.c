#include "calibrate/costs.h"
#include "calibrate/loads.h"
#include "commands.h"
#include "common/arena.h"
#include "core/devices.h"
#include "core/interrupt.h"
#include "core/output.h"
#include "render/calibration.h"
#include "render/terminal.h"

#include <gpuerg/builtin.h>
#include <gpuerg_private.h>

#include <limits.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    bool shows;
    bool forces;
    bool runs_loads;
    calibration_report result;
    bool has_failed;
} session;

static bool show_progress(const char *stage, void *name) {
    terminal_progress("Calibrating %s: %s", (const char *)name, stage);
    return !cli_was_interrupted();
}

static const char *code_of_load_failure(erg_status status) {
    switch (status) {
    case ERG_ERROR_NOT_FOUND: return "not_calibrated";
    case ERG_ERROR_NOT_READY: return "calibration_stale";
    case ERG_ERROR_UNSUPPORTED: return "calibration_too_new";
    default: return "calibration_unreadable";
    }
}

static void learn_costs(session *self, erg_device *device, char *description) {
    erg_device_identity identity = cli_identity_of(device);
    if (!cli_costs_are_learnable(&identity) || !show_progress("counters", description))
        return;
    char *failure = cli_costs_learn(&identity, &(erg_count_costs){0});
    if (failure)
        warnings_add(&self->result.warnings, "no_counters",
                     "%s: the counters' costs were not learnt: %s", description, failure);
    free(failure);
}

static void add_calibration(session *self, erg_device *device, const erg_calibration *calibration,
                            bool is_stored) {
    erg_device_identity identity = cli_identity_of(device);
    char path[PATH_MAX];
    bool has_path = is_stored && erg_calibration_path(device, path, sizeof path) == ERG_OK;
    erg_count_costs costs;
    bool has_costs = erg_costs_load(identity.name, &costs) == ERG_OK;
    calibrated_device added = {identity, *calibration,
                               has_costs ? arena_copy(&costs, sizeof costs) : NULL,
                               intern(has_path ? path : "")};
    calibration_report *result = &self->result;
    calibration_warn(&result->warnings, &added);
    result->devices = xgrow(result->devices, result->device_count, sizeof added);
    result->devices[result->device_count++] = added;
}

static void show(session *self, erg_device *device, const char *description) {
    erg_calibration calibration = ERG_INIT(erg_calibration);
    erg_status status = erg_calibration_load(device, &calibration);
    if (status == ERG_OK)
        add_calibration(self, device, &calibration, true);
    else
        warnings_add(&self->result.warnings, code_of_load_failure(status), "%s: %s", description,
                     erg_last_error());
}

static void calibrate(session *self, erg_device *device, char *description) {
    erg_calibration_options options = ERG_INIT(erg_calibration_options);
    options.force = self->forces;
    options.progress = show_progress;
    options.user = description;
    erg_calibration calibration = ERG_INIT(erg_calibration);
    erg_status status = erg_calibrate(device, &options, &calibration);
    if (status == ERG_OK)
        learn_costs(self, device, description);
    terminal_progress_clear();
    if (status != ERG_OK) {
        self->has_failed = true;
        warnings_add(&self->result.warnings, "calibration_failed", "%s: %s", description,
                     erg_last_error());
    }
    if (!isnan(calibration.unix_seconds))
        add_calibration(self, device, &calibration, status == ERG_OK);
}

/* A device that cannot run the kernels fails the command only if it was asked for. */
static void visit(session *self, erg_device *device, bool is_selected) {
    char description[2 * ERG_NAME_SIZE];
    erg_device_describe(device, description, sizeof description);

    erg_framework framework;
    if (is_selected || erg_builtin_framework(device, &framework) == ERG_OK) {
        if (self->shows)
            show(self, device, description);
        else
            calibrate(self, device, description);
    } else if (cli_identity_of(device).kind != ERG_DEVICE_CPU) {
        warnings_add(&self->result.warnings, "no_framework", "%s is left out: %s", description,
                     erg_last_error());
    }
}

static erg_status visit_all(session *self, const char *selector) {
    cli_devices all;
    erg_status status =
        selector ? cli_devices_find(selector, &all) : cli_devices_list(ERG_DEVICES_ALL, &all);
    for (size_t i = 0; status == ERG_OK && i < all.count && !cli_was_interrupted(); i++)
        visit(self, all.items[i], selector != NULL);
    cli_devices_free(&all);
    return status;
}

static erg_status rank(calibration_report *result, erg_bound bound) {
    cli_devices ranked;
    erg_status status = cli_devices_rank(bound, &ranked);
    ranked_device *places = arena_keep(xresize(NULL, ranked.count + 1, sizeof *places));
    for (size_t i = 0; i < ranked.count && status == ERG_OK; i++) {
        places[i] = (ranked_device){cli_identity_of(ranked.items[i]), ERG_INIT(erg_efficiency)};
        status = erg_device_get_efficiency(ranked.items[i], bound, &places[i].efficiency);
    }
    result->rankings[bound].places = places;
    result->rankings[bound].count = ranked.count;
    cli_devices_free(&ranked);
    return status;
}

/* With no figure to show, the warnings are the causes of the failure. */
static int fail_with_warnings(warning_list warnings) {
    if (warnings.count == 0)
        cli_fail("%s", cli_was_interrupted() ? "interrupted"
                                             : "no device can run the built-in kernels; `gpuerg "
                                               "devices --verbose` says what to install");
    for (size_t i = 0; i < warnings.count; i++)
        cli_fail("%s", warnings.items[i].message);
    return CLI_EXIT_FAILURE;
}

static int report(session *self, const cli_arguments *arguments) {
    calibration_report *result = &self->result;
    if (!self->shows)
        cli_catch_interrupts();
    if (visit_all(self, arguments->device) != ERG_OK || rank(result, ERG_BOUND_COMPUTE) != ERG_OK ||
        rank(result, ERG_BOUND_MEMORY) != ERG_OK)
        return cli_library_failure();
    if (result->device_count == 0 && (!self->shows || result->rankings->count == 0))
        return fail_with_warnings(result->warnings);
    int status = cli_output(arguments, render_calibration, result);
    return self->has_failed || cli_was_interrupted() ? CLI_EXIT_FAILURE : status;
}

static int run_loads(const char *selector) {
    erg_device *device = NULL;
    bool has_run = erg_device_find(selector, &device) == ERG_OK && cli_loads_run(device) == ERG_OK;
    int status = has_run ? CLI_EXIT_OK : cli_library_failure();
    erg_device_release(device);
    return status;
}

static int run(int argc, char **argv) {
    session self = {0};
    const cli_option options[] = {
        {"show", 0, NULL, "measure nothing: show what is stored, and the ranking", cli_parse_flag,
         &self.shows},
        {"force", 0, NULL, "calibrate a busy device too, and replace any stored file",
         cli_parse_flag, &self.forces},
        {CLI_LOADS_OPTION, 0, NULL, NULL, cli_parse_flag, &self.runs_loads},
        {0},
    };
    cli_arguments arguments = cli_parse_arguments(&cli_calibrate_command, options, argc, argv);
    if (arguments.operand_count)
        return cli_usage_error("unexpected argument '%s'; select a device with --device",
                               arguments.operands[0]);
    if (self.runs_loads)
        return run_loads(arguments.device);
    if (self.shows && self.forces)
        return cli_usage_error("--show measures nothing, so --force does not go with it");
    int status = cli_output_check(&arguments);
    if (status == CLI_EXIT_OK)
        status = report(&self, &arguments);
    free(self.result.devices);
    return status;
}

const cli_command cli_calibrate_command = {
    .name = "calibrate",
    .summary = "measure each device's power and efficiency, and rank the devices",
    .usage = "[OPTIONS]",
    .details = "Loads each device for under 10 s, and stores its idle, active and peak power, its\n"
               "work per joule and its sensor's period and lag. In every command, --device\n"
               "efficient:compute or efficient:memory then selects the best of the ranking.\n"
               "On an NVIDIA GPU without built-in costs of its hardware counters, 10 s more learn\n"
               "those, for `gpuerg profile`.\n",
    .run = run,
};
